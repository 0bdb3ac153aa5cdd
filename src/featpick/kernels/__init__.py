"""Numba functions on plain arrays.

A kernel calls only kernels of its own file: Numba's disk cache does not notice that a callee in another
file has changed. Each has a slow, obvious twin in the tests.
"""
