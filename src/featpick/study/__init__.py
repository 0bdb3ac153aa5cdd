"""Experiments over a corpus of tables: the two papers', and those that the advice is learned from."""
