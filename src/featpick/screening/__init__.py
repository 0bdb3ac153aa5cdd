"""Finding columns that are no features, cells that are no values, and rows that belong together."""
