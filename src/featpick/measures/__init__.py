"""The characteristics of a table that bear on the choice of a selection method."""
