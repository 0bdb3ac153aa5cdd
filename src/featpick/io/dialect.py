"""How separated text is split into cells, and how to tell from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from featpick.errors import InputError
from featpick.io.options import SEPARATORS, ReadOptions
from featpick.io.spelling import Kind, is_number, kind_of

_SAMPLE_LINES = 120
_SAMPLE_CHARACTERS = 2**16


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None

    def __str__(self) -> str:
        names = {mark: name for name, mark in SEPARATORS.items()}
        return f"{names.get(self.separator, repr(self.separator))}-separated"

    def reader(self, lines: Iterator[str], strict: bool = False) -> Any:
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def rows(self, text: bytes, skip_lines: int = 0) -> Iterator[tuple[int, list[str]]]:
        """Yield each row with the number of lines above it."""
        spanned: list[str] = []

        def recorded() -> Iterator[str]:
            for line in islice(_lines(text), skip_lines, None):
                spanned.append(line)
                yield line

        above = skip_lines
        try:
            for row in self.reader(recorded()):
                if len(spanned) > 1:
                    # A stray quote is harmless within a line, but across lines it would swallow rows.
                    list(self.reader(iter(spanned), strict=True))
                yield above, row
                above += len(spanned)
                spanned.clear()
        except csv.Error:
            if len(spanned) == 1:
                raise InputError(
                    f"Line {above + 1:,} has a cell of more than {csv.field_size_limit():,} characters. "
                    "Is --separator right?"
                ) from None
            raise InputError(
                f"Line {above + 1:,} opens a quote that is not closed. "
                "Fix the line, or pass --quote none if quotes are ordinary characters."
            ) from None


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def find_dialect(text: bytes, options: ReadOptions) -> tuple[Dialect, int]:
    """Return the dialect, and the number of lines that are no part of the table."""
    announced = re.match(rb'(?i)"?sep=([^\w\r\n])"?[,;\t]*[\r\n]', text)
    skip_lines = max(options.skip_rows or 0, bool(announced))
    sample, size = [], 0
    for line in islice(_lines(text), skip_lines, skip_lines + 10 * _SAMPLE_LINES):
        sample.append(line)
        size += len(line) * (not line.startswith("#"))
        if size > _SAMPLE_CHARACTERS and len(sample) >= 8:
            break
    sample = ([line for line in sample if not line.startswith("#")] or sample)[:_SAMPLE_LINES]

    start = "".join(sample)[:_SAMPLE_CHARACTERS]
    quote = {None: _find_quote(start), "none": None}.get(options.quote, options.quote)
    # R's write.table puts a backslash before a quote within a cell. A path may end in one too.
    escape = "\\" if quote and re.search(rf"\\{re.escape(quote)}[^\s,;|{re.escape(quote)}]", start) else None
    separator = options.separator or (announced and announced[1].decode("latin-1"))
    if separator == quote and separator is not None:
        raise InputError("--separator and --quote must differ.")
    dialect = Dialect(separator or ",", quote, escape)
    return (dialect if separator else _find_separator(sample, dialect)), skip_lines


def _find_quote(sample: str) -> str:
    def count(quote: str) -> int:
        return len(re.findall(rf"(?m)(?:^|[,;\t| ]){quote}[^{quote}\n]*{quote}(?=[,;\t| \r]|$)", sample))

    return "'" if '"' not in sample and count("'") * 2 > 0.9 * sample.count("'") > sample.count("\n") else '"'


@dataclass(frozen=True)
class _Split:
    """What one separator makes of the sample."""

    dialect: Dialect
    width: int
    regular: float  # the share of rows that have this width
    numbers: float  # the share of cells that are numbers
    first: int  # the first row that has this width
    lone_name: bool  # a single cell stands above all the rest


def _find_separator(sample: list[str], dialect: Dialect) -> Dialect:
    """Choose the separator that gives rows of one length, from the top, and leaves numbers whole."""
    # Runs of tabs count as spaces.
    marks = [
        mark
        for mark in SEPARATORS.values()
        if any(mark in line or (mark == " " and "\t" in line) for line in sample)
    ]
    splits = [_split(sample, replace(dialect, separator=mark)) for mark in marks]
    tables = [split for split in splits if split and _is_table(split)]
    if not tables:
        # A single column. Decimal commas must not split it.
        return replace(dialect, separator="\t" if any("," in line for line in sample) else ",")
    if exact := [split for split in tables if split.regular == 1 and split.dialect.separator != " "]:
        # Spaces must do much better than a separator that fits every row.
        least = exact[0].numbers + 0.4
        tables = [split for split in tables if split.dialect.separator != " " or split.numbers > least]
    top = min((split.first for split in tables if split.regular == 1), default=len(sample))
    return max(
        tables, key=lambda split: split.regular * (1 + split.numbers) / (1 + (split.first > top))
    ).dialect


def _split(sample: list[str], dialect: Dialect) -> _Split | None:
    try:
        rows = [row for row in dialect.reader(iter(sample)) if len(row) > 1 or "".join(row).strip()]
    except csv.Error:
        return None
    if not rows:
        return None
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width] * min(width, 3), width))
    if width < 2 or (dialect.separator == "," and _is_column_with_commas(rows)):
        return None
    cells = [cell.strip() for row in rows[-20:] for cell in row[:50]]
    numbers = sum(kind_of(cell) is Kind.NUMBER for cell in cells) / len(cells)
    first = next(index for index, row in enumerate(rows) if len(row) == width)
    # R leaves out the name of the first column.
    fitting = widths[width] + (first > 0 and len(rows[first - 1]) == width - 1 > 1)
    return _Split(dialect, width, fitting / len(rows), numbers, first, first == len(rows[0]) == 1)


def _is_column_with_commas(rows: list[list[str]]) -> bool:
    """Tell whether one name heads lines such as 1,5 or 1,200."""
    return len(rows[0]) == 1 and all(len(row) <= 3 and is_number(",".join(row)[:60]) for row in rows[1:])


def _is_table(split: _Split) -> bool:
    """Spaces are common within cells, so they need more proof than other separators."""
    if split.dialect.separator != " ":
        return True
    if split.lone_name and split.width < 5 and split.numbers <= 0.5:
        return False
    return split.regular > 0.6 and (split.numbers > 0.3 or (split.width > 2 and split.regular > 0.95))
