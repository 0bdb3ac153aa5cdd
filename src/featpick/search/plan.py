"""What is asked of a choice, and what comes of it."""

from dataclasses import dataclass
from typing import Any

from featpick.arrays import Ints
from featpick.search.race import Lane
from featpick.search.size import CurvePoint


@dataclass(frozen=True)
class Plan:
    """What is asked. The problem's first ``n_fixed`` units must be kept; ``k`` None chooses the size."""

    k: int | None
    n_fixed: int
    model: Any
    margin: float
    method: Any = "auto"
    knowledge: Any = None


@dataclass(frozen=True, eq=False)
class Choice:
    """The chosen units, the most useful first, and how they came about."""

    units: list[int]
    order: Ints
    """Every unit: the chosen ones, then the others by their votes."""
    method: str
    reason: str = ""
    lanes: tuple[Lane, ...] = ()
    leader_units: tuple[int, ...] = ()
    """What the leading method alone would have kept."""
    curve: tuple[CurvePoint, ...] = ()
    n_rows: int = 0
