"""Weka's ARFF, dense and sparse, and KEEL's variant of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from featpick.errors import InputError
from featpick.io import limits
from featpick.io.delimited import grid_of_rows
from featpick.io.grid import distinct_names
from featpick.io.options import ReadOptions
from featpick.io.table import Cells, Log, shown
from featpick.phrases import counted

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(
    rf"(?i)@attribute\s*({_QUOTED}|[^{{]+?)\s*"
    r"(?:\{(.*)\}|(?<=[\s'\"])(numeric|real|integer|string|date|relational)\b(\s*[\[(%'\"].*|\s+[yMdH].*)?)\s*(?:%.*)?$"
)
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,'\"][^,]*|)\s*(,|$|%.*)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_PAIR = re.compile(rf"\s*([0-9]{{1,9}})\s+({_QUOTED}|[^,]+)\s*(?:,|$)")
_NEEDS_CARE = re.compile(r"['\"%{]")
_WEIGHT = re.compile(r",\s*\{[-+.\deE\s]+\}$")
_MISSING = ("?", "<null>", "")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    # What a sparse row leaves out: zero, or the first of the declared labels.
    default: str | None


def read_arff(text: bytes, options: ReadOptions, log: Log) -> Cells:
    numbered = enumerate((line.decode().strip() for line in text.splitlines()), start=1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = _read_header(lines, log)
    body = list(lines)
    if not body:
        raise InputError("The file has attributes but no rows of data.")
    limits.check_shape(len(body), len(attributes))
    if any(line.endswith("}") and _WEIGHT.search(line) for _, line in body):
        log.notes.append("The weights of the rows are not used.")
        body = [(number, _WEIGHT.sub("", line)) for number, line in body]

    sparse = any(line.startswith("{") for _, line in body)
    log.how.insert(0, "sparse ARFF" if sparse else "ARFF")
    width = len(attributes)
    frame = (
        _sparse(body, attributes) if sparse else grid_of_rows((_dense(*row, width) for row in body), width)
    )
    frame.columns = distinct_names((attribute.name for attribute in attributes), log)
    nominal = (
        name for name, a in zip(frame.columns, attributes, strict=True) if a.kind in ("nominal", "string")
    )
    return Cells(frame, nominal=frozenset(nominal))


def _read_header(lines: Lines, log: Log) -> list[_Attribute]:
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
            attributes.append(_attribute(number, line, log))
        elif not keyword.startswith(("@relation", "@input", "@output")):
            raise _fault(number, f"should start with @attribute or @data, not {shown(line)}")
    raise InputError("The ARFF file has no @data line.")


def _attribute(number: int, line: str, log: Log) -> _Attribute:
    if not (match := _ATTRIBUTE.match(line)):
        raise _fault(number, f"should give an attribute's name and type, not {shown(line)}")
    name, labels, kind, detail = match.groups()
    name = _unquoted(name).strip()
    if labels is not None:
        return _Attribute(name, "nominal", _values(number, labels)[0])
    kind = kind.lower()
    if kind == "relational":
        raise _fault(number, "declares a relational attribute, which does not fit in a table")
    if kind == "date" and (order := re.match(r"\W*(d+\WM|M+\Wd)", detail or "")):
        log.guessed["date_order"] = "dmy" if order[1][0] == "d" else "mdy"
    return _Attribute(name, kind, None if kind in ("string", "date") else "0")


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


def _values(number: int, line: str) -> list[str | None]:
    values, position = [], 0
    while match := _VALUE.match(line, position):
        word, comment, _ = (match[1], "", "") if match[1].startswith(("'", '"')) else match[1].partition(" %")
        values.append(_value(word.strip()))
        if match[2] != "," or comment:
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
    numbers = words.cast(pl.Float64, strict=False)
    is_word = (numbers.is_null() & words.is_not_null()).to_numpy()
    columns = {}
    for j, attribute in enumerate(attributes):
        numeric = attribute.kind in ("numeric", "real", "integer") and not is_word[matrix[j]].any()
        columns[str(j)] = (numbers if numeric else words).gather(matrix[j])
    return pl.DataFrame(columns)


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
