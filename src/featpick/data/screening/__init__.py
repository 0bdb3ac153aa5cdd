"""Finding columns that are no features, cells that are no values, and rows that belong together."""

from featpick.data.screening.checks import screen
from featpick.data.screening.codes import without_coded_targets
from featpick.data.screening.findings import IDENTIFYING, Finding, Kind, Question, Screening
from featpick.data.screening.repeats import group_repeated_rows

__all__ = [
    "IDENTIFYING",
    "Finding",
    "Kind",
    "Question",
    "Screening",
    "group_repeated_rows",
    "screen",
    "without_coded_targets",
]
