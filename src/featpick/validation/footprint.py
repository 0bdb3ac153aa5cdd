"""The memory that classes and levels add to a search, where each takes a number in every row."""

from contextlib import AbstractContextManager

from featpick.data.dataset import Dataset
from featpick.data.several import Several
from featpick.data.sparse import MOST_RANKED_COLUMNS
from featpick.execution import count_workers, workers
from featpick.memory import require
from featpick.stats.design import design_width

BYTES_A_SEARCHED_CELL = 48
_BYTES_AN_OUTPUT = 64
_SHARE_OF_CAP = 0.5  # The rest is for the table's own cells, and their statistics.
_FEWEST_ROWS, _FEWEST_ROWS_A_CLASS = 1000, 4


def expanded_bytes(data: Dataset) -> int:
    """Guess what one thread needs for the outputs and the indicators."""
    searched = data.take(columns=slice(MOST_RANKED_COLUMNS))
    n_indicators = design_width(searched) - searched.n_columns
    n_outputs = int(data.target.starts[-1]) if isinstance(data.target, Several) else max(1, data.n_classes)
    return data.n_rows * (BYTES_A_SEARCHED_CELL * n_indicators + _BYTES_AN_OUTPUT * n_outputs)


def affordable_rows(data: Dataset) -> int:
    """Return how many rows can be searched and scored within the cap. Refuse if they are too few."""
    a_row = expanded_bytes(data) / data.n_rows / _SHARE_OF_CAP
    fewest = min(data.n_rows, max(_FEWEST_ROWS, _FEWEST_ROWS_A_CLASS * data.n_classes))
    of_what = f"for {data.n_classes:,} classes" if data.n_classes > 2 else f"from {data.n_columns:,} columns"
    require(fewest * a_row, f"Choosing {of_what}", "Pass fewer classes, targets or levels", data.memory)
    return int(data.memory / a_row)


def affordable_workers(data: Dataset) -> AbstractContextManager[None]:
    """Use no more threads than can each hold the outputs and the indicators."""
    most = int(_SHARE_OF_CAP * data.memory / expanded_bytes(data))
    return workers(max(1, min(most, count_workers(None))))
