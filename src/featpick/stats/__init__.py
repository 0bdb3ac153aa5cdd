"""Statistics of a dataset that several layers share."""
