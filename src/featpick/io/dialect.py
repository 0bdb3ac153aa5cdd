"""How separated text is split into cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from clevercsv import Sniffer

from featpick.errors import InputError, Option
from featpick.io.options import SEPARATORS, ReadOptions

_SAMPLE_LINES, _FEWEST_LINES, _SAMPLE_CHARACTERS = 100, 12, 2**13
# A very long line is sampled by its first hundred cells, so that a wide table is as quick as any.
_LONG_LINE = 2**13
_FIRST_CELLS = re.compile("|".join(f"(?:[^{mark}]*[{mark}]){{99}}[^{mark}]*" for mark in SEPARATORS.values()))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    # Spaces after a separator are no part of the cell.
    padded: bool = False

    def __str__(self) -> str:
        names = {mark: name for name, mark in SEPARATORS.items()}
        return f"{names.get(self.separator, repr(self.separator))}-separated"

    def reader(self, lines: Iterator[str], strict: bool = False) -> Any:
        if self.separator == " ":
            lines = (_tabs_as_spaces(line).strip() + "\n" for line in lines)
        if self.escape:
            # Before any other character, as in C:\data or MySQL's \N, a backslash is itself.
            marks = re.escape(f"\\{self.separator}{self.quote}\r\n")
            lines = (re.sub(rf"(\\[{marks}])|\\", lambda m: m[1] or r"\\", line) for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=self.padded,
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
                fault = f"Line {above + 1:,} has a cell of more than {csv.field_size_limit():,} characters."
                raise InputError(fault, " Is ", Option("separator"), " right?") from None
            fault = f"Line {above + 1:,} opens a quote that is not closed. Fix the line, or pass "
            raise InputError(fault, Option("quote", "none"), " if quotes are ordinary characters.") from None


def _tabs_as_spaces(line: str) -> str:
    return re.sub(r'("[^"]*")|\t', lambda match: match[1] or " ", line) if "\t" in line else line


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def find_dialect(text: bytes, options: ReadOptions) -> tuple[Dialect, int]:
    """Return the dialect, and the number of lines that are no part of the table."""
    announced = re.match(rb'(?i)"?sep=([^\w\r\n])"?[,;\t]*[\r\n]', text)
    skip_lines = max(options.skip_rows or 0, bool(announced))
    stated = options.separator or (announced and announced[1].decode("latin-1"))
    sample = _sample(text, skip_lines)
    first, _, rest = sample.strip().partition("\n")
    # A space that only the first line has is part of a name.
    marks = [mark for mark in SEPARATORS.values() if mark != " " or " " in (rest or first)]
    found = Sniffer().sniff(sample, delimiters=[stated] if stated else marks)
    if found is None and not stated and any(mark in first for mark in marks):
        raise InputError("It is not clear what separates the cells. Name the ", Option("separator"), ".")
    # A single column has no separator, and its commas must not split it.
    separator = stated or (found and found.delimiter) or ("\t" if "," in sample else ",")
    # Where the sample has no quotes, a later row may.
    quote = options.quote or ("'" if found and found.quotechar == "'" else '"')
    if separator == quote:
        raise InputError(Option("separator"), " and ", Option("quote"), " must differ.")
    escape = "\\" if found and found.escapechar == "\\" and quote != "none" else None
    mark, around = re.escape(separator), re.escape(quote)
    unquoted = re.sub(f"(?m)(?:^|(?<={mark}))(?:{around}[^{around}]*{around})+", "", sample)
    padded = separator == " " or bool(re.search(f"{mark} +{around}", unquoted))
    return Dialect(separator, None if quote == "none" else quote, escape, padded), skip_lines


def _sample(text: bytes, skip_lines: int) -> str:
    """Return the first lines, without comments if there is anything else."""
    lines: list[str] = []
    comments: list[str] = []
    for line in islice(_lines(text), skip_lines, skip_lines + 10 * _SAMPLE_LINES):
        start = _FIRST_CELLS.match(line) if len(line) > _LONG_LINE else None
        (comments if line.startswith("#") else lines).append(
            start[0].rstrip("\r\n") + "\n" if start else line
        )
        beyond = len(lines) - (_FEWEST_LINES if sum(map(len, lines)) > _SAMPLE_CHARACTERS else _SAMPLE_LINES)
        # Cut off within a cell of several lines, the sample would seem to have no quoting.
        if beyond >= _FEWEST_LINES or (beyond >= 0 and "".join(lines).count('"') % 2 == 0):
            break
    return "".join(lines or comments[:_FEWEST_LINES]).replace("\0", "")  # clevercsv refuses this byte.
