"""Which method suits a table, said before any is run."""
