"""A target of more than one column, as the user gave it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A time and an event, or several targets. Each column is its cells, or its name in the table."""

    columns: dict[str, Any]
    is_censored: bool = False
