"""Weka's ARFF, dense and sparse, and KEEL's variant of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime

import numpy as np
import polars as pl

from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.dates import in_one_century
from featpick.errors import InputError
from featpick.io import limits
from featpick.io.grid import distinct_names
from featpick.io.options import ReadOptions
from featpick.io.table import Cells
from featpick.phrases import counted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"(?i)@attribute\s*({_QUOTED}|[^{{]+?)\s*"
    r"(?:\{(.*)\}|(?<=[\s'\"])(numeric|real|integer|string|date|relational)\b(\s*[\[('\"].*|\s+[yMdHE].*)?)\s*$"
)
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,'\"][^,]*|)\s*(,|$)")
_BEFORE_COMMENT = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_PAIR = re.compile(rf"\s*([0-9]{{1,9}})\s+({_QUOTED}|[^,]+)\s*(?:,|$)")
_NEEDS_CARE = re.compile(r"['\"{]")
_WEIGHT = re.compile(r",\s*\{[-+.\deE\s]+\}$")
_MISSING = ("?", "<null>", "")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
# The letters of Java's SimpleDateFormat. The longest run that is listed counts.
_DATE_CODES = {"yyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"}
_DATE_CODES |= {"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"}
_DATE_CODES |= {"Z": "%z", "X": "%z", "z": "%Z"}
_YEARS_AHEAD = 20  # Java reads a two-digit year as at most this far in the future.

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    labels: tuple[str, ...] = ()
    date_pattern: str = ""

    @property
    def default(self) -> str | None:
        """What a sparse row leaves out: zero, or the first of the declared labels."""
        return self.labels[0] if self.labels else "0" if self.kind in ("numeric", "real", "integer") else None


def read_arff(text: bytes, options: ReadOptions, log: Log) -> Cells:
    numbered = enumerate((_uncommented(line.decode()) for line in text.splitlines()), start=1)
    lines = ((number, line) for number, line in numbered if line)
    attributes = _read_header(lines)
    body = list(lines)
    if not body:
        raise InputError("The file has attributes but no rows of data.")
    limits.check_shape(len(body), len(attributes))
    if any(line.endswith("}") and _WEIGHT.search(line) for _, line in body):
        log.notes.append("The weights of the rows are not used.")
        body = [(number, _WEIGHT.sub("", line)) for number, line in body]

    sparse = any(line.startswith("{") for _, line in body)
    log.how.insert(0, "sparse ARFF" if sparse else "ARFF")
    frame = _sparse(body, attributes) if sparse else _all_dense(body, len(attributes))
    frame.columns = distinct_names((attribute.name for attribute in attributes), log)
    declared = dict(zip(frame.columns, attributes, strict=True))
    for name, attribute in declared.items():
        if attribute.labels and not (known := frame[name].is_in(attribute.labels)).all():
            row = (~known).arg_true()[0]
            raise _fault(
                body[row][0], f"has {shown(frame[row, name])}, which is no declared label of {shown(name)}"
            )
    dates = [
        _dates(frame[name], each.date_pattern, body) for name, each in declared.items() if each.date_pattern
    ]
    return Cells(
        frame.with_columns(dates),
        written=lambda: frame,
        nominal=frozenset(name for name, each in declared.items() if each.kind == "string"),
        labelled=frozenset(name for name, each in declared.items() if each.labels),
    )


def _uncommented(line: str) -> str:
    """Outside quotes, a percent sign starts a comment."""
    return (match[0] if "%" in line and (match := _BEFORE_COMMENT.match(line)) else line).strip()


def _dates(cells: pl.Series, pattern: str, body: list[tuple[int, str]]) -> pl.Series:
    def translated(match: re.Match[str]) -> str:
        if match[0][0] == "'":
            return match[0][1:-1].replace("%", "%%") or "'"
        runs = [run for run in _DATE_CODES if match[0].startswith(run)]
        return _DATE_CODES[runs[0]] if runs else match[0]

    spelling, moments = re.sub(r"'[^']*'|([A-Za-z])\1*", translated, pattern), {}
    for cell in cells.drop_nulls().unique(maintain_order=True):
        try:
            moment = datetime.strptime(cell, spelling)
        except (ValueError, re.error):
            number = body[(cells == cell).arg_true()[0]][0]
            raise _fault(number, f"has {shown(cell)}, which is no date like {shown(pattern)}") from None
        moments[cell] = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    dates = pl.Series(cells.name, [moments.get(cell) for cell in cells], pl.Datetime("us"))
    return in_one_century(dates, date.today().year + _YEARS_AHEAD) if "%y" in spelling else dates


def _read_header(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        keyword = line[:10].lower()
        if keyword.startswith("@data"):
            if not attributes:
                raise _fault(number, "starts the data, but no @attribute came before it")
            return attributes
        if keyword.startswith("@attribute"):
            # A long list of labels may run over several lines.
            while "{" in line and "}" not in line and (more := next(lines, None)):
                line += " " + more[1]
            attributes.append(_attribute(number, line))
        elif not keyword.startswith(("@relation", "@input", "@output")):
            raise _fault(number, f"should start with @attribute or @data, not {shown(line)}")
    raise InputError("The ARFF file has no @data line.")


def _attribute(number: int, line: str) -> _Attribute:
    if not (match := _ATTRIBUTE.match(line)):
        raise _fault(number, f"should give an attribute's name and type, not {shown(line)}")
    name, labels, kind, detail = match.groups()
    name = _unquoted(name).strip()
    if labels is not None:
        return _Attribute(name, "nominal", tuple(filter(None, _values(number, labels, missing=()))))
    kind = kind.lower()
    if kind == "relational":
        raise _fault(number, "declares a relational attribute, which does not fit in a table")
    # Without a pattern a date is ISO 8601, which needs none.
    return _Attribute(name, kind, date_pattern=_unquoted((detail or "").strip()) if kind == "date" else "")


def _all_dense(body: list[tuple[int, str]], width: int) -> pl.DataFrame:
    cells, step = pl.Series(dtype=pl.String), max(1, 2**20 // width)
    for start in range(0, len(body), step):  # Few Python strings are held at a time.
        batch = [cell for row in body[start : start + step] for cell in _dense(*row, width)]
        cells.append(pl.Series(batch, dtype=pl.String))
    cells = cells.rechunk()
    return pl.DataFrame({str(j): cells.gather_every(width, j) for j in range(width)})


def _dense(number: int, line: str, width: int) -> list[str | None]:
    if _NEEDS_CARE.search(line):
        row = _values(number, line)
    else:
        row = [None if (value := cell.strip()) in _MISSING else value for cell in line.split(",")]
    if len(row) == width:
        return row
    # Weka also takes spaces and tabs between values, and ignores extra commas.
    if len(words := _WORD.findall(line)) == width:
        return [_value(word) for word in words]
    raise _fault(
        number, f"has {counted(len(row), 'value')}, but the file declares {counted(width, 'attribute')}"
    )


def _values(number: int, line: str, missing: tuple[str, ...] = _MISSING) -> list[str | None]:
    values, position = [], 0
    while match := _VALUE.match(line, position):
        values.append(None if (word := match[1].strip()) in missing else _unquoted(word))
        if match[2] != ",":
            return values
        position = match.end()
    if "," not in line:
        return [_value(word) for word in _WORD.findall(line)]
    raise _fault(number, "has a quote that is not closed, or text after a closing quote")


def _sparse(body: list[tuple[int, str]], attributes: list[_Attribute]) -> pl.DataFrame:
    """Fill a matrix with codes of the distinct values, then look each column up."""
    codes: dict[str | None, int] = {}
    defaults = [codes.setdefault(attribute.default, len(codes)) for attribute in attributes]
    matrix = np.repeat(np.array(defaults, np.uint32)[:, None], len(body), axis=1)
    for row, (number, line) in enumerate(body):
        for column, value in _entries(number, line, len(attributes)):
            matrix[column, row] = codes.setdefault(value, len(codes))
    words = pl.Series(list(codes), dtype=pl.String)
    return pl.DataFrame({str(j): words.gather(matrix[j]) for j in range(len(attributes))})


def _entries(number: int, line: str, width: int) -> Iterator[tuple[int, str | None]]:
    if not line.startswith("{"):
        yield from enumerate(_dense(number, line, width))
        return
    if "}" not in line:
        raise _fault(number, "lacks the closing brace")
    pairs, position = line[1 : line.rindex("}")].strip(), 0
    while position < len(pairs):
        if not (match := _PAIR.match(pairs, position)):
            raise _fault(number, f"should have an index and a value at {shown(pairs[position:])}")
        if int(match[1]) >= width:
            raise _fault(number, f"has the index {match[1]}, but the last attribute is number {width - 1}")
        yield int(match[1]), _value(match[2].strip())
        position = match.end()


def _value(word: str) -> str | None:
    return None if word in _MISSING else _unquoted(word)


def _unquoted(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"" or word[-1] != word[0]:
        return word
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), word[1:-1])


def _fault(number: int, fault: str) -> InputError:
    return InputError(f"Line {number:,} {fault}.")
