"""Finding columns that are no features, cells that are no values, and rows that belong together."""

from featpick.data.screening.checks import screen
from featpick.data.screening.findings import IDENTIFYING, SUBJECT, Finding, Kind, Question, Related, Screening
from featpick.data.screening.repeats import group_repeated_rows
from featpick.data.screening.subjects import as_groups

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
