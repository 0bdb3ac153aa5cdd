"""Where a table starts: titles, column names, a row of units, the first row of data."""

import re
from dataclasses import dataclass
from itertools import pairwise

from featpick.data.parsing.context import Log, shown
from featpick.errors import InputError, Option
from featpick.io import orange
from featpick.io.head import LABEL_NAME, Body, Row
from featpick.io.options import ReadOptions


@dataclass(frozen=True)
class Layout:
    names: list[str] | None
    start: int  # the number of lines above the data
    width: int
    # The positions of the columns that the header declares to be labels, and to be no features.
    nominal: tuple[int, ...] = ()
    annotations: tuple[int, ...] = ()


def find_layout(head: list[Row], options: ReadOptions, log: Log) -> Layout:
    """Find the names and the start of the data by comparing the top rows with those further down."""
    if options.header is not False and options.header_rows is None and orange.has_header(head):
        log.how.append("Orange's rows of types and roles")
        return Layout(head[0].cells, head[0].above + 3, len(head[0].cells), *orange.declared_columns(head))
    body = Body(head)
    first = _first_row(head, body, options)
    if first and _names_what_is_blank(head[first - 1], head[first], body, options):
        if options.header_rows in (None, 1):
            raise InputError(
                f"Lines {head[first].above:,} and {head[first].above + 1:,} both hold column names. Pass ",
                Option("header_rows", 2),
                " to use the upper ones, or ",
                Option("skip_rows", head[first].above),
                " to use the lower.",
            )
        first -= 1
    top, below = head[first], head[first + 1 :]
    has_header = options.header if options.header is not None else body.is_header(top)
    _note_skipped(head[:first], "above the table", "skip_rows", log)
    log.guessed.update(skip_rows=top.above, header=has_header)
    if first and options.header is None and options.separator is None:
        _refuse_unsplit_names(head[first - 1], top, body, has_header)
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
    _note_skipped(extra, "below the column names", "header_rows", log)
    if len(below) == len(extra):
        raise InputError("The file has column names but no rows of data.")
    if options.header_rows is None and body.is_unlike_data(odd := below[len(extra)]):
        raise InputError(
            f"Line {odd.above + 1:,} ({shown(next(filter(None, odd.cells)))}, ...) "
            "is unlike the rows below it. Pass ",
            Option("header_rows", len(extra) + 2),
            " if it belongs to the header, or ",
            Option("header_rows", len(extra) + 1),
            " if it is data.",
        )
    names = body.aligned(top)
    if len(names) > len(top.cells):
        log.note("The header is one name short, so the first column is taken for row names, as R writes them")
    if body.is_comment(top) and (name := re.sub(r"^#+\s+(?!of )", "", names[0])):
        names = [name, *names[1:]]
    return Layout(names, below[len(extra)].above, len(names))


def find_grid(head: list[Row], options: ReadOptions, log: Log) -> tuple[list[str], Layout]:
    """Return the first row and the layout of the rest, for a table that is yet to be transposed."""
    body = Body(head)
    first = 0
    if options.skip_rows is None:
        first = next((n for n, row in enumerate(head) if body.is_full(row) and not body.is_comment(row)), 0)
        # The names of the samples may stand in a comment, as after "#OTU ID".
        above = head[first - 1]
        if first and body.is_full(above) and len(above.cells) == body.width:
            is_prose = above.cells[0].startswith("# ") and body.is_header(head[first])
            first -= not (is_prose or body.is_annotation(head[first]))
    _note_skipped(head[:first], "above the table", "skip_rows", log)
    if first + 1 == len(head):
        raise InputError("The file has only one row, so there is nothing to transpose.")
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


def _names_what_is_blank(upper: Row, lower: Row, body: Body, options: ReadOptions) -> bool:
    """Tell the first of two rows of names, such as questions above their options, from a title or groups."""
    if options.header is False or upper.above + 1 != lower.above or len(upper.cells) != len(lower.cells):
        return False
    if (
        upper.filled < 2
        or body.is_comment(upper)
        or upper.cells[0].endswith(":")
        or not body.is_header(lower)
    ):
        return False
    named = [j for j, name in enumerate(upper.cells) if name and not lower.cells[j]]
    # Over the row names there may be a title, unless the row goes on to name other columns.
    return bool(named) and (named != [0] or upper.filled > 2)


def _refuse_unsplit_names(above: Row, top: Row, body: Body, has_header: bool) -> None:
    """Stop where a line just above the data has not been split: it may be a header, and the split wrong."""
    if len(above.cells) > 1 or above.above + 1 < top.above or body.is_comment(above):
        return
    marks = re.findall(r"[,;\t|](?=\S)", above.cells[0])
    # Under a real title, the names would not hold its separator too.
    in_names = any(mark in cell for mark in marks for cell in top.cells)
    if in_names if has_header else body.width <= 3 or marks:
        raise InputError(
            f"Line {above.above + 1:,} has one cell, but the lines below it have {body.width:,}. Pass ",
            Option("skip_rows", top.above),
            " if it is a title, or name the ",
            Option("separator"),
            " if it is the header.",
        )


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
                "so each column seems to be a sample. Pass ",
                Option("transpose", True),
                " if it is, or ",
                Option("transpose", False),
                " to skip the line.",
            )


def _note_skipped(rows: list[Row], where: str, option: str, log: Log) -> None:
    if rows:
        log.note_skipped(len(rows), where, rows[0].cells, option)
