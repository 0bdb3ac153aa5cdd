"""A table that keeps its zeros left out. Imported only when needed, as SciPy is slow to load."""

from collections.abc import Sequence
from typing import Any, Self

import polars as pl
from scipy.sparse import csc_array


class NamedMatrix(csc_array):
    """A sparse matrix with as much of a frame's interface as it takes to pick columns by name.

    What SciPy derives from it, such as a slice, has no names.
    """

    columns: Sequence[str] = ()

    @classmethod
    def of(cls, matrix: Any, columns: list[str]) -> Self:
        named = cls(matrix)
        named.columns = columns
        return named

    def drop(self, name: str) -> Self:
        others = [j for j, other in enumerate(self.columns) if other != name]
        return self.of(self[:, others], [self.columns[j] for j in others])

    def select(self, names: Sequence[str]) -> pl.DataFrame:
        """Return these columns with their zeros."""
        positions = {name: j for j, name in enumerate(self.columns)}
        cells = self[:, [positions[name] for name in names]].T.toarray(order="C")
        return pl.DataFrame(dict(zip(names, cells, strict=True)))
