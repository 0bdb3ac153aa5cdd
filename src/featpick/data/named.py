"""A sparse table with names. Import this only when it is needed, as SciPy is slow to load."""

from collections.abc import Sequence
from typing import Any, Self

import polars as pl
from scipy.sparse import csc_array


class NamedMatrix(csc_array):
    """A sparse matrix with as much of a frame's interface as it takes to pick columns by name.

    ``annotations`` holds columns that are no features, such as the target. What SciPy derives from the
    matrix, such as a slice, has neither names nor annotations.
    """

    columns: Sequence[str] = ()
    annotations = pl.DataFrame()

    @classmethod
    def of(cls, matrix: Any, columns: list[str], annotations: pl.DataFrame = annotations) -> Self:
        named = cls(matrix)
        named.columns, named.annotations = columns, annotations
        return named

    @property
    def all_names(self) -> list[str]:
        return [*self.annotations.columns, *self.columns]

    def drop(self, name: str) -> Self:
        others = [j for j, other in enumerate(self.columns) if other != name]
        return self.of(self[:, others], [self.columns[j] for j in others], self.annotations)

    def select(self, names: Sequence[str]) -> pl.DataFrame:
        """Return these columns, or annotations, with their zeros."""
        positions = {name: j for j, name in enumerate(self.columns)}
        stored = [name for name in names if name in positions]
        cells = self[:, [positions[name] for name in stored]].T.toarray(order="C")
        columns = self.annotations.to_dict() | dict(zip(stored, cells, strict=True))
        return pl.DataFrame({name: columns[name] for name in names})
