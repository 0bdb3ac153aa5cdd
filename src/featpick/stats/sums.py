"""Sums over the blocks of a table that is too large to copy whole."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from featpick.arrays import Floats
from featpick.execution import run, spans

Block = TypeVar("Block")

_PARTIAL_SUMS = 8


def add_up(term: Callable[[Block], Floats], blocks: Sequence[Block]) -> Floats:
    """Return the sum of ``term(block)``, in parallel and in a fixed order. The terms may be overwritten.

    >>> import numpy as np
    >>> add_up(lambda block: np.full(2, block), range(101))
    array([5050, 5050])
    """

    def partial_sum(group: slice) -> Floats:
        first, *rest = blocks[group]
        total = term(first)
        for block in rest:
            total += term(block)
        return total

    total, *others = run(partial_sum, spans(len(blocks), -(-len(blocks) // _PARTIAL_SUMS)))
    for other in others:
        total += other
    return total
