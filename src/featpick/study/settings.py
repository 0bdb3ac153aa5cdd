"""What a study holds fixed. Its caps are sizes, not seconds, so every run gives the same scores."""

from dataclasses import dataclass

from featpick.selectors.base import check_count


@dataclass(frozen=True)
class Settings:
    """The protocol of a study.

    Attributes
    ----------
    n_folds, n_repeats : int
        Of the cross-validation. Tables of under 600 rows, whose scores are noisy, get twice the repeats.
    most_rows, most_columns, most_cells : int
        A larger table is scored on a random sample of its rows, and then of its columns.
    most_classes : int
        Only the commonest classes are kept, and none with fewer rows than there are folds.
    most_timed_cells : int
        Methods are timed on this much of a table, so that forecasts reach beyond the scored sizes.
    n_derived, n_generated : int
        The "derived" part makes so many tasks from each table, and generates so many tables besides.
    seed : int
    """

    n_folds: int = 5
    n_repeats: int = 2
    most_rows: int = 2000
    most_columns: int = 2000
    most_cells: int = 1_000_000
    most_classes: int = 16
    most_timed_cells: int = 5_000_000
    seed: int = 0
    n_derived: int = 10
    n_generated: int = 256

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_count(name, value, least=0 if name in ("seed", "n_derived", "n_generated") else 2)
