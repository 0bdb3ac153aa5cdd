"""What screening reports."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featpick.arrays import Ints
from featpick.data.dataset import Dataset

Kind = Literal[
    "constant", "copy", "identifier", "row_counter", "free_text", "leak", "subject", "unusable", "excluded"
]
Related = Literal["any", "subjects", "none"]
"""In which ways rows may be found to depend on each other."""


@dataclass(frozen=True)
class Finding:
    """Why a column is set aside. ``twin`` is the position of the column that it copies."""

    kind: Kind
    reason: str
    twin: int | None = None


IDENTIFIER = Finding("identifier", "identifier")
COUNTER = Finding("row_counter", "row counter")
SUBJECT = Finding("subject", "names subjects")
IDENTIFYING = (IDENTIFIER, COUNTER, SUBJECT)
"""The findings on columns that say which row is which."""


@dataclass(frozen=True)
class Question:
    """Something that only the user can settle, about the column at a position or about the whole table."""

    column: int | None
    text: str


Verdict = Finding | Question


@dataclass(frozen=True, eq=False)
class Screening:
    """The outcome of `screen`. Columns are given by their positions in ``data``.

    Attributes
    ----------
    data : Dataset
        The rows and columns that were screened. Missing-value codes read as NaN, and ``groups`` keeps
        together the rows of a subject and the copies of a row.
    set_aside : dict of int to Finding
        The columns that are no features.
    missing_codes : dict of int to tuple of float
        The values that count as missing in each column that has any.
    questions : tuple of Question
        Doubts about columns that were kept, and about the rows.
    notes : tuple of str
        What was treated as missing, and what the split is by.
    doubt : int or None
        A column that may or may not name subjects, where the values cannot decide.
    """

    data: Dataset
    set_aside: dict[int, Finding]
    missing_codes: dict[int, tuple[float, ...]]
    questions: tuple[Question, ...]
    notes: tuple[str, ...]
    doubt: int | None = None

    @property
    def usable(self) -> Ints:
        """The positions of the columns that are not set aside."""
        return np.delete(np.arange(self.data.n_columns), list(self.set_aside))
