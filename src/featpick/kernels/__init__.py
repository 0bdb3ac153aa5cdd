"""Numba functions on plain arrays. Each has a slow, obvious twin in the tests."""
