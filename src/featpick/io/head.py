"""The first rows of a table, and whether each looks like a title, a header or data."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from featpick.data.parsing.spelling import MISSING, Kind, kind_of
from featpick.errors import InputError, Option
from featpick.io import limits

HEAD_ROWS = 200
_HEAD_CELLS = 50_000
_JUDGED_COLUMNS = 120  # of a wide table: half from each end
_FEWEST_TO_COMPARE = 10  # rows
_COMMENT = ("#", "%", "//", "!", "```")
_BOUND = re.compile(r"[<>≤≥~]=? ?[0-9.,]+")  # as for a value below the limit of detection
LABEL_NAME = re.compile(r"(?i)class|labels?|target|group|type|category|condition|diagnosis|status")
_ID_NAME = re.compile(r"(?i)(.*[ _.])?(id|name|sample|gene|country|region|year|date|subject|wavelength)s?")


@dataclass(frozen=True)
class Row:
    above: int
    cells: list[str]

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def is_marked(self) -> bool:
        """Whether the row starts as a comment does. An error of a spreadsheet, such as #N/A, does not."""
        return self.cells[0].startswith(_COMMENT) and self.cells[0].lower() not in MISSING


def read_head(rows: Iterable[tuple[int, list[str]]]) -> list[Row]:
    """Return the first rows that are not empty, without padding."""
    head: list[Row] = []
    n_cells = n_rows = 0
    for above, cells in rows:
        limits.check_shape(1, len(cells))
        if (row := Row(above, [cell.strip() for cell in cells])).filled:
            head.append(row)
            if not row.cells[0].startswith(("# ", "##", "!")):
                n_cells, n_rows = n_cells + len(cells), n_rows + 1
        if n_rows >= HEAD_ROWS or (n_rows >= 10 and n_cells > _HEAD_CELLS) or len(head) >= 10 * HEAD_ROWS:
            break
    if not head:
        raise InputError("The file is empty, or ", Option("skip_rows"), " leaves nothing of it.")
    return head


class Body:
    """What the rows of the table look like, judged by the lower part of the head."""

    def __init__(self, head: list[Row]) -> None:
        self._marked = sum(row.is_marked for row in head[-10:]) > 0.8 * len(head[-10:])
        rows = [row for row in head if not self.is_comment(row)] or head
        widths = Counter(len(row.cells) for row in rows)
        self.width = max(widths, key=lambda width: (widths[width] * min(width, 3), width))
        regular = [row for row in rows if len(row.cells) == self.width]
        self._rows = regular[len(regular) // 3 :] if len(regular) > 2 else regular[-1:]
        self._all = regular
        self._filled = median(row.filled for row in self._rows)
        half = _JUDGED_COLUMNS // 2
        self._judged = [j for j in range(self.width) if j < half or j >= self.width - half]
        self._kinds = {j: self._kind(j) for j in self._judged}
        self._measured = [j for j, kind in self._kinds.items() if kind in (Kind.NUMBER, Kind.DATE)]

    def _kind(self, column: int) -> Kind:
        cells = [row.cells[column] for row in self._rows if row.cells[column]][-40:]
        kinds = Counter(map(kind_of, cells))
        del kinds[Kind.BLANK]
        return max(kinds, key=lambda kind: (kinds[kind], -kind.value), default=Kind.BLANK)

    def aligned(self, row: Row) -> list[str]:
        """Return the cells of a header, with a blank for R's row names, which have no name."""
        cells = row.cells
        if len(cells) == self.width + 1 and cells[0] in ("#", "%"):
            return cells[1:]
        # Under a single name, the two cells may be the halves of a number with a decimal comma.
        if len(cells) == self.width - 1 > 1 and any(other.cells[-1] for other in self._rows):
            firsts = [other.cells[0] for other in self._rows]
            if len(set(firsts)) == len(firsts) and all(number.is_integer() for number in _floats(firsts)):
                return ["", *cells]
        return cells

    def is_comment(self, row: Row) -> bool:
        return not self._marked and row.is_marked

    def is_full(self, row: Row) -> bool:
        """Tell a row of the table from a title or a "key: value" line."""
        if row.cells[0].endswith(":") and row.filled <= 2:
            return False
        if row.filled == self.width - 1 and not self.aligned(row)[0]:
            return True
        return row.filled >= self._filled or row.filled > max(2, self._filled / 2)

    def is_data(self, row: Row) -> bool:
        return not self.is_comment(row) and not self._words(row)

    def is_sparse_data(self, row: Row) -> bool:
        """Tell whether a row with few cells is data all the same."""
        if len(row.cells) != self.width or not self.is_data(row) or row.cells[0].endswith(":"):
            return False
        return bool(self._recurring(row)) or any(row.cells[j] for j in self._measured if row.filled > 1)

    def names_some(self, row: Row) -> bool:
        fits = len(row.cells) in (self.width, self.width - 1)
        return fits and not self.is_comment(row) and len(self._words(row)) > 1

    def is_annotation(self, row: Row) -> bool:
        """Tell whether a row holds words, such as units, where the others hold measurements."""
        words, cells = self._words(row), self.aligned(row)
        measurements = [j for j in self._measured if j < len(cells) and kind_of(cells[j]) is self._kinds[j]]
        if any(_BOUND.fullmatch(cells[j]) for j in words):
            return False
        # A dash stands for "no unit", and a row of dashes underlines the names.
        alone = sum(bool(cell.strip("-=:")) for cell in cells) == sum(
            bool(cells[j].strip("-=:")) for j in words
        )
        if alone or not words:
            return alone and bool(self._measured)
        bracketed = all(cells[j][0] in "([" for j in words)
        return not measurements and (len(words) > 1 or bracketed) and not self._recurring(row)

    def is_unlike_data(self, row: Row) -> bool:
        """Tell whether a row under the header holds something else, such as roles or a second axis."""
        below = [other for other in self._all if other.above > row.above]
        if len(below) < _FEWEST_TO_COMPARE or len(row.cells) != self.width or row.cells[0].startswith("# "):
            return False
        if any(other.cells == row.cells for other in self._all if other.above < row.above):
            return False  # The header again.
        if len(self._measured) >= 4 and self._is_axis(row, False, strictly=True):
            return True
        verdicts: Counter[str] = Counter()
        for j in self._judged:
            verdicts[self._compare(row.cells[j], j, [other.cells[j] for other in below])] += 1
            if 5 * verdicts["fits"] > len(self._judged):
                return False
        # The name of pandas' index stands alone in a row of its own.
        lone_name = row.filled == 1 and row.cells[0] and verdicts["blank"] == self.width - 1 > 1
        if lone_name and not any(map(str.isdigit, row.cells[0])):
            return True
        odd = verdicts["new"] + (verdicts["far"] if verdicts["far"] >= 4 else 0)
        return odd > 4 * verdicts["fits"] and odd + verdicts["blank"] >= 2

    def _compare(self, cell: str, column: int, below: list[str]) -> str:
        """Say how a cell stands to those below it: it fits, is blank, new or far off, or tells nothing."""
        if not cell:
            return "blank" if all(below) else ""
        if cell in below:
            return "fits"
        kind = kind_of(cell)
        if self._kinds[column] is Kind.WORD:
            # A new label stands out only where hardly any other label occurs just once.
            once = sum(count == 1 for count in Counter(below).values())
            return "new" if kind is not Kind.BLANK and 50 * once <= len(below) else ""
        if kind is Kind.WORD and column in self._measured and not _BOUND.fullmatch(cell):
            return "new"
        numbers, own = _floats(below[:30] + below[-10:]), _floats([cell])
        if (
            own
            and len(set(numbers)) > 4
            and abs(own[0] - median(numbers)) > 10 * (max(numbers) - min(numbers))
        ):
            return "far"
        return "fits"

    def is_header(self, row: Row) -> bool:
        if self._words(row) or len(self._all) == 1:
            return any(kind_of(cell) is Kind.WORD for cell in row.cells) or bool(self._words(row))
        levels = [j for j in self._judged if self._kinds[j] is Kind.WORD and self._has_levels(j)]
        if levels and 2 * len(self._recurring(row)) >= len(levels) + (
            not self._measured and len(levels) == 2
        ):
            return False
        return not self._measured or self._is_numbered_header(row, new_labels=bool(levels))

    def _others(self, row: Row, column: int) -> list[str]:
        return [
            other.cells[column] for other in self._all if other.above > row.above and other.cells != row.cells
        ]

    def _has_levels(self, column: int) -> bool:
        return 2 * len({row.cells[column] for row in self._all}) <= len(self._all) + 2

    def _recurring(self, row: Row) -> list[int]:
        """Return the text columns in which the row's word comes again further down."""
        cells = self.aligned(row)
        text = [j for j in self._judged if j < len(cells) and self._kinds[j] is Kind.WORD]
        return [j for j in text if cells[j] and cells[j] in self._others(row, j)]

    def _words(self, row: Row) -> list[int]:
        """Return the columns of numbers or dates in which the row has something else, and new."""
        cells = self.aligned(row)
        odd = [
            j
            for j in self._measured
            if j < len(cells) and kind_of(cells[j]) not in (Kind.BLANK, self._kinds[j])
        ]
        if 2 * len(odd) <= len(self._measured):
            numbers = _floats(cells[j] for j in self._measured if j < len(cells))
            unlike_names = len(set(numbers)) < len(numbers) or not all(map(float.is_integer, numbers))
            if unlike_names and len(numbers) > len(odd) and (len(numbers) < 3 or not _is_monotone(numbers)):
                return []  # a slip in a row of data
            odd = [j for j in odd if cells[j] not in self._others(row, j)]
        return odd

    def _is_numbered_header(self, row: Row, new_labels: bool) -> bool:
        """Tell years, wavelengths or 0, 1, 2, ... above the columns from a first row of data."""
        cells = self.aligned(row)
        if not cells[0] and all(cells[1:]) and all(self._others(row, 0)):
            return kind_of(cells[-1]) is Kind.WORD or len(set(self._others(row, 0))) == len(
                self._others(row, 0)
            )
        words = [cell for cell in cells if kind_of(cell) is Kind.WORD]
        if any(_ID_NAME.fullmatch(word) or LABEL_NAME.fullmatch(word) for word in words):
            return True
        return self._is_axis(row, new_labels)

    def _is_axis(self, row: Row, new_labels: bool, strictly: bool = False) -> bool:
        """Tell whether the row's numbers rise or fall as those of the data do not; `strictly`, never do."""
        cells = self.aligned(row)
        columns = [j for j in self._measured if j < len(cells) and self._kinds[j] is Kind.NUMBER]
        numbers = _floats(cells[j] for j in columns)
        if not numbers and new_labels:
            return all(cells[j] for j in self._measured if j < len(cells))
        if len(numbers) < max(4 if strictly else 2, len(columns)) or not _is_monotone(numbers):
            return False
        below = [_floats(self._others(row, j)) for j in columns]
        apart = all(
            values and abs(number - median(values)) > 2 * (max(values) - min(values))
            for number, values in zip(numbers, below, strict=True)
        )
        whole = all(cells[j].isdigit() for j in columns)
        years = whole and _are_years(numbers) and not any(map(_are_years, below))
        if years or (apart and len(self._all) > 3):
            return True
        rows = [other for other in self._rows if other is not row]
        n_monotone = sum(_is_monotone(_floats(other.cells[j] for j in columns)) for other in rows)
        if n_monotone > (0 if strictly else len(rows) / 5):
            return False
        counts = whole and len(numbers) > 2 and len({b - a for a, b in pairwise(numbers)}) == 1
        fractions = any(not value.is_integer() for values in below for value in values)
        return (
            len(numbers) >= 8
            or years
            or (counts and (fractions or new_labels or numbers[:4] == [0, 1, 2, 3]))
        )


def _floats(cells: Iterable[str]) -> list[float]:
    plain = (cell.replace(",", ".") for cell in cells)
    return [
        float(cell)
        for cell in plain
        if re.fullmatch(r"[-+]?([0-9]+\.?|\.[0-9])[0-9]*([eE][-+]?[0-9]+)?", cell)
    ]


def _are_years(numbers: list[float]) -> bool:
    return all(1900 <= number <= 2100 for number in numbers)


def _is_monotone(numbers: list[float]) -> bool:
    return all(a < b for a, b in pairwise(numbers)) or all(a > b for a, b in pairwise(numbers))
