"""One measured figure, in the form that every renderer shows."""

import math
from dataclasses import asdict, dataclass
from typing import Any

Value = float | int | str | None


@dataclass(frozen=True)
class Figure:
    """A figure of a profile and what it means for this table.

    Attributes
    ----------
    key, label : str
        The figure's name for programs and for people.
    value : float, int, str or None
        None if it is undefined.
    meaning : str
        One plain sentence. That of an undefined figure starts with "Undefined because".
    sample : str or None
        What the figure was estimated from, if not the whole table.
    error : float or None
        The standard error of such an estimate.
    section : str
        The heading that the figure belongs under.

    Examples
    --------
    >>> Figure("mvs", "MVS", 3.14159, "Pairs of columns have little in common.", "200 columns", 0.02).text
    '3.142 ± 0.02'
    """

    key: str
    label: str
    value: Value
    meaning: str
    sample: str | None = None
    error: float | None = None
    section: str = ""

    @classmethod
    def undefined(cls, key: str, label: str, because: str) -> "Figure":
        return cls(key, label, None, f"Undefined because {because}.")

    @property
    def text(self) -> str:
        """The value as it is shown, with its error if it has one."""
        if self.value is None:
            return "undefined"
        if isinstance(self.value, str):
            return self.value.replace("_", " ")
        shown = f"{self.value:,.0f}" if 1000 <= abs(self.value) < 1e12 else f"{self.value:.4g}"
        return shown if self.error is None else f"{shown} ± {self.error:.2g}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def finite(value: Any) -> Any:
    """Return None in place of NaN or infinity, which JSON lacks."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """Put a number before a noun.

    >>> counted(1, "row"), counted(2000, "class", "classes")
    ('1 row', '2,000 classes')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
