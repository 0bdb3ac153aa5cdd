"""Where a table starts: titles, column names, a row of units, the first row of data."""

import re
from dataclasses import dataclass
from itertools import pairwise

from featpick.errors import InputError
from featpick.io.head import LABEL_NAME, Body, Row
from featpick.io.options import ReadOptions
from featpick.io.table import Log, shown


@dataclass(frozen=True)
class Layout:
    names: list[str] | None
    start: int  # the number of lines above the data
    width: int


def find_layout(head: list[Row], options: ReadOptions, log: Log) -> Layout:
    """Find the names and the start of the data by comparing the top rows with those further down."""
    body = Body(head)
    first = _first_row(head, body, options)
    top, below = head[first], head[first + 1 :]
    has_header = options.header if options.header is not None else body.is_header(top)
    _note_skipped(head[:first], "above the table", "--skip-rows", log)
    log.guessed.update(skip_rows=top.above, header=has_header)
    if not has_header:
        log.how.append("no header")
        return Layout(
            None, top.above, max(body.width, len(top.cells)) if options.broken_rows == "pad" else body.width
        )

    if options.header_rows is not None:
        extra = below[: options.header_rows - 1]
    else:
        extra = below[: next((n for n, row in enumerate(below) if not body.is_annotation(row)), 0)]
    if options.transpose is None:
        _refuse_labels_in_rows(extra)
    _note_skipped(extra, "below the column names", "--header-rows", log)
    if len(below) == len(extra):
        raise InputError("The file has column names but no rows of data.")
    names = body.aligned(top)
    if len(names) > len(top.cells):
        log.notes.append(
            "The header is one name short, so the first column is taken for row names, as R writes them."
        )
    if body.is_comment(top) and (name := re.sub(r"^#+\s+(?!of )", "", names[0])):
        names = [name, *names[1:]]
    return Layout(names, below[len(extra)].above, len(names))


def find_grid(head: list[Row], options: ReadOptions, log: Log) -> tuple[list[str], Layout]:
    """Return the first row and the layout of the rest, for a table that is yet to be transposed."""
    body = Body(head)
    first = 0
    if options.skip_rows is None:
        first = next((n for n, row in enumerate(head) if body.is_full(row) and not body.is_comment(row)), 0)
    _note_skipped(head[:first], "above the table", "--skip-rows", log)
    if first + 1 == len(head):
        raise InputError("The file has only one row, so there is nothing to --transpose.")
    top = body.aligned(head[first])
    return top, Layout(None, head[first + 1].above, len(top))


def _first_row(head: list[Row], body: Body, options: ReadOptions) -> int:
    """Return the position of the header or, without one, of the first row of data."""
    if options.skip_rows is not None:
        return 0
    start = _after_preamble(head, body)
    rows = range(start, len(head))
    data = next((n for n in rows if body.is_full(head[n]) and body.is_data(head[n])), start)
    if options.header is not False:
        named = [n for n in range(start, data) if body.is_full(head[n]) and body.is_header(head[n])]
        # Group names above the header and units below it repeat themselves; column names do not.
        plain = [n for n in named if not body.is_comment(head[n])]
        if plain:
            return max(plain, key=lambda n: len(set(head[n].cells) - {""}))
        if named and len(body.aligned(head[named[-1]])) == body.width and not body.is_header(head[data]):
            return named[-1]  # numpy.savetxt puts the names in a comment
    while data > start and body.is_sparse_data(head[data - 1]):
        data -= 1
    # A header that names few of the columns is still a header.
    lone = head[data - 1]
    if (
        data > start
        and options.header is not False
        and not body.is_header(head[data])
        and body.names_some(lone)
    ):
        return data - 1
    return data


def _after_preamble(head: list[Row], body: Body) -> int:
    """Pass a short block, such as the details of an export, that an empty line parts from a header."""
    for n, (last, row) in enumerate(pairwise(head[: min(12, len(head) // 2 + 1)]), start=1):
        is_new = all(row.cells != earlier.cells and row.filled >= earlier.filled for earlier in head[:n])
        if row.above > last.above + 1 and is_new and body.is_full(row) and body.is_annotation(row):
            return n
    return 0


def _refuse_labels_in_rows(rows: list[Row]) -> None:
    for row in rows:
        cells = [cell for cell in row.cells if cell]
        prefixed = len(cells) > 3 and len({cell.partition(": ")[0] for cell in cells}) == 1 < len(set(cells))
        if prefixed or (LABEL_NAME.fullmatch(row.cells[0]) and len(set(cells[1:])) > 1):
            raise InputError(
                f"Line {row.above + 1} holds labels ({shown(cells[0])}, ...), "
                "so each column seems to be a sample. "
                "Pass --transpose if it is, or --no-transpose to skip the line."
            )


def _note_skipped(rows: list[Row], where: str, option: str, log: Log) -> None:
    if rows:
        log.note_skipped(len(rows), where, rows[0].cells, option)
