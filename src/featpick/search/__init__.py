"""From a search space to a subset."""
