"""Information measures written the obvious way, for the tests to compare with."""

from collections import Counter
from math import log2


def entropy(*columns):
    n = len(columns[0])
    return -sum(count / n * log2(count / n) for count in Counter(zip(*columns, strict=True)).values())


def information(a, b):
    return entropy(a) + entropy(b) - entropy(a, b)


def conditional_information(a, b, given):
    return entropy(a, given) + entropy(b, given) - entropy(a, b, given) - entropy(given)


def uncertainty(a, b):
    return 2 * information(a, b) / (entropy(a) + entropy(b) or 1)
