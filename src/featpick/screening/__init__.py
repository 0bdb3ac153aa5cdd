"""Finding columns that are no features, cells that are no values, and rows that belong together."""

from featpick.screening.checks import screen
from featpick.screening.findings import IDENTIFYING, SUBJECT, Finding, Kind, Question, Related, Screening
from featpick.screening.repeats import group_repeated_rows
from featpick.screening.subjects import as_groups

__all__ = [
    "IDENTIFYING",
    "SUBJECT",
    "Finding",
    "Kind",
    "Question",
    "Related",
    "Screening",
    "as_groups",
    "group_repeated_rows",
    "screen",
]
