"""A profile as the user gets it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from featpick.errors import unknown_name
from featpick.measures.calibration import Calibration
from featpick.measures.figure import KEYS, Figure
from featpick.rendering import Renderable

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Renderable):
    """The answer of `profile`: the characteristics of a table.

    The value of every figure is also an attribute, named by its key, such as ``mvs``, ``group``, ``k_index``,
    ``sdr`` or ``feature_noise``. It is None where the figure is undefined, and `figure` then says why.

    Attributes
    ----------
    figures : tuple of Figure
        All the figures. Every profile has the same keys in the same order.
    histogram : tuple of 10 floats
        The share of the pairs of columns whose association is in [0, 0.1), ..., [0.9, 1].
    columns : polars.DataFrame
        A row for each column: ``name``, ``type``, ``missing_share``, ``skewness``, ``kurtosis``, ``entropy``,
        ``su``, ``partner`` and ``partner_strength``. A field is null where it does not apply.
    skewed : tuple of str
        The columns whose absolute skewness is 15 or more, the most skewed first.
    duplicates : tuple of tuple of str
        The groups of near-duplicate columns.
    task, correlation : str
        The task that was measured for, and the kind of correlation.
    calibration : Calibration
        The weights and limits behind ``mvs`` and ``group``.
    notes : tuple of str
        How missing and infinite values were treated.

    Examples
    --------
    >>> from featpick import profile
    >>> found = profile([[1, 2], [2, 4], [3, 6], [4, 8]])
    >>> found.n_rows, found.duplicates
    (4, (('x0', 'x1'),))
    """

    task: str
    correlation: str
    calibration: Calibration
    figures: tuple[Figure, ...]
    histogram: tuple[float, ...]
    skewed: tuple[str, ...]
    duplicates: tuple[tuple[str, ...], ...]
    notes: tuple[str, ...]
    _by_column: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name not in KEYS:
            raise AttributeError(f"'Profile' object has no attribute {name!r}")
        return self.figure(name).value

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *KEYS]

    def __repr__(self) -> str:
        return f"<Profile: {self.n_rows:,} x {self.n_features:,}, {self.figure('group').text}>"

    def figure(self, key: str) -> Figure:
        """Return one figure, with its meaning and its error.

        Parameters
        ----------
        key : str
            The figure's key, such as "mvs".

        Returns
        -------
        Figure
            Its value, and a sentence on what that means for this table.
        """
        if key not in KEYS:
            raise unknown_name("figure", key, KEYS)
        return self.figures[KEYS.index(key)]

    @cached_property
    def columns(self) -> "pl.DataFrame":
        import polars as pl

        text = ("name", "type", "partner")
        types = {key: str if key in text else float for key in self._by_column}
        return pl.DataFrame(self._by_column, types, nan_to_null=True)

    def to_dict(self) -> dict[str, Any]:
        rows = zip(*map(_plain, self._by_column.values()), strict=True)
        return {
            "task": self.task,
            "correlation": self.correlation,
            **{figure.key: figure.value for figure in self.figures},
            "histogram": list(self.histogram),
            "skewed": list(self.skewed),
            "duplicates": [list(group) for group in self.duplicates],
            "figures": [figure.to_dict() for figure in self.figures],
            "columns": [dict(zip(self._by_column, row, strict=True)) for row in rows],
            "notes": list(self.notes),
        }


def _plain(cells: Any) -> list[Any]:
    if not isinstance(cells, np.ndarray):
        return cells
    return [None if math.isnan(cell) else cell for cell in cells.tolist()]
