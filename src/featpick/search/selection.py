"""What comes of a search."""

from collections.abc import Sequence
from dataclasses import dataclass

from featpick.arrays import Floats, Ints
from featpick.data.space import Subset
from featpick.search.race import Contender
from featpick.search.size import CurvePoint


@dataclass(frozen=True)
class CostPoint:
    """One subset's result on the inner folds."""

    cost: float
    size: int
    score: float | None
    """The metric, for the proxy model."""
    loss_behind: float
    """Its loss behind the best subset that was tried, as a share of the null loss."""


@dataclass(frozen=True, eq=False)
class Selection:
    """The chosen feature groups, the most useful first, and how they came about."""

    groups: Subset
    order: Ints
    """Every group: the chosen ones, then the others by their votes."""
    method: str
    reason: str = ""
    """Why there was no race."""
    scores: Floats | None = None
    """If one method chose, its score of each group of the reduced problem."""
    contenders: tuple[Contender, ...] = ()
    finalists: Sequence[Subset] = ()
    """What the leading method alone would have kept, and what the votes alone."""
    curve: tuple[CurvePoint, ...] = ()
    null_loss: float = 1.0
    """The scale of the contenders' losses."""
    n_rows: int = 0
    loss_margin: float = 0.0
    """The margin as a share of the null loss."""
    cost_curve: tuple[CostPoint, ...] = ()
