"""From a path to bytes: unpack them, tell their format, and recode text as UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import math
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer

from featpick.data.parsing.context import Log, shown
from featpick.errors import InputError, Option
from featpick.io import limits
from featpick.io.options import Format
from featpick.phrases import listed

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PACKERS = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_SIGNATURES: dict[bytes, Format] = {
    rb"PAR1(?:.{0,200}\0)": "parquet",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "xlsx",
    rb"ARROW1\0\0|\xff{4}": "arrow",
    rb"\$FL[23]@\(#\)": "spss",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": "stata",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB": "sas",
    rb"\x89HDF\r\n": "h5ad",
    rb"MATLAB \d\.\d MAT-file": "mat",
}
BINARY_FORMATS = frozenset(_SIGNATURES.values())
_OTHER_FORMATS = {
    rb"RD[XA][23]\n|X\n\0\0": "an R data",
    rb"FEA1\0": "a Feather version 1",
    rb"%PDF-": "a PDF",
    rb"SQLite format": "an SQLite",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "an HTML or XML",
    rb'\s*(\[\s*)?\{\s*"': "a JSON",
}
_ARFF_START = re.compile(rb"(?i)\s*@(relation|attribute)\b")
_LIBSVM_ROW = re.compile(rb"\s*[-+.,\deE]+(\s+qid:\d+)?\s+\d+:[-+.\deE]+(\s|$)")


def read_bytes(path: Path | None) -> bytes:
    """Return the unpacked content of a file, or of standard input if `path` is None."""
    try:
        if path is None:
            raw = _drain(sys.stdin.buffer, limits.check_bytes)
        elif path.is_dir():
            raise InputError(f"{str(path)!r} is a folder, not a file.")
        elif path.is_file():
            limits.check_bytes(path.stat().st_size)
            raw = path.read_bytes()
        else:
            with path.open("rb") as pipe:
                raw = _drain(pipe, limits.check_bytes)
    except OSError as error:
        raise InputError(f"Cannot read {str(path or '-')!r}: {error.strerror}.") from None
    try:
        return _unpack(raw)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"The compressed file is damaged or cut short: {error}.") from None


def _drain(stream: IO[bytes] | io.BufferedIOBase, check_size: Callable[[int], None]) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**24):
        content.write(block)
        check_size(content.tell())
    return content.getvalue()


def _unpack(raw: bytes) -> bytes:
    def check_size(size: int) -> None:
        limits.check_unpacked(size, len(raw))

    for signature, unpacker in _PACKERS.items():
        if re.match(signature, raw):
            return _drain(unpacker(io.BytesIO(raw)), check_size)  # type: ignore[operator]
    if not raw.startswith(b"PK\x03\x04"):
        return raw
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
        if _WORKBOOK_PARTS.intersection(names):
            return raw
        if len(names) != 1:
            raise InputError(
                f"The archive must hold one table, not {listed([*map(shown, names)])}. Unpack it."
            )
        return _drain(archive.open(names[0]), check_size)


def binary_format(raw: bytes) -> Format | None:
    """Return the format that the first bytes announce, or None for text."""
    for signature, format in _SIGNATURES.items():
        if re.match(signature, raw[:256], re.DOTALL):
            return format
    for signature, name in _OTHER_FORMATS.items():
        if re.match(signature, raw[:200]):
            raise InputError(f"This is {name} file. Save the table as CSV, Parquet or xlsx.")
    return None


def text_format(text: bytes) -> Format:
    """Tell the text formats apart by their first lines that are not comments."""
    lines = [*islice((line for line in text[: 2**18].splitlines() if line.strip()[:1] not in b"%#"), 20)]
    if text.startswith(b"!Series_") and b"\n!series_matrix_table_begin" in text:
        return "geo"
    if any(map(_ARFF_START.match, lines[:3])):
        return "arff"
    # A libsvm row whose features are all zero is a bare label.
    rows = [row for line in lines if len((row := line.partition(b"#")[0]).split(maxsplit=1)) > 1]
    starts_with_label = bool(rows) and _LIBSVM_ROW.match(lines[0].partition(b"#")[0] + b" 1:0")
    return (
        "libsvm" if starts_with_label and 2 * len([*filter(_LIBSVM_ROW.match, rows)]) > len(rows) else "csv"
    )


def _find_encoding(raw: bytes) -> str:
    matches = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf)
    # Its own ranking puts Windows-1252 first for a short UTF-8 file with a symbol such as the degree sign.
    if not (fitting := [match.encoding for match in matches]):
        raise wrong_encoding("UTF-8, UTF-16 or Windows-1252")
    return min(fitting, key=_ENCODINGS.index)


def wrong_encoding(encoding: str) -> InputError:
    fault = f"The file is not {encoding} text throughout. If it is text, name its "
    return InputError(fault, Option("encoding"), ".")


def as_utf8(raw: bytes, encoding: str | None, log: Log) -> bytes:
    """Return text as UTF-8 without a byte-order mark, which is what polars reads."""
    encoding = encoding or _find_encoding(raw)
    try:
        name = codecs.lookup(encoding).name
        text = raw if name == "utf-8" else raw.decode(encoding).encode()
    except LookupError:
        raise InputError("There is no ", Option("encoding"), f" {encoding!r}.") from None
    except UnicodeError:
        raise wrong_encoding(encoding) from None
    if text.count(b"\0", 0, 1000) * 4 > len(text[:1000]):
        fault = "The file does not look like text. If it is, name its "
        raise InputError(fault, Option("encoding"), ", such as utf-16-le.")
    log.guessed["encoding"] = name
    if name != "utf-8":
        log.how.append(name)
    # DOS programs end a file with Ctrl-Z.
    return text.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
