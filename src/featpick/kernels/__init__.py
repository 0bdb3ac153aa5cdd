"""Numba functions on plain arrays. Each has a slow, obvious twin in the tests.

Numba's disk cache notices a change only in a kernel's own file. After editing a function that another file
calls, touch that file too.
"""
