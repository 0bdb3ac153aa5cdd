"""A folder of Parquet files as one table, with a column for each level of key=value subfolders."""

import os
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from featpick.data.parsing.context import shown
from featpick.errors import InputError

_SUFFIXES = (".parquet", ".parq", ".pq")
_NO_KEY = ("", "__HIVE_DEFAULT_PARTITION__")
_PATH = "__featpick_path__"
# These formats keep the files that they have replaced, and only their logs say which still count.
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}


def is_parquet(file: Path) -> bool:
    # A pipe would lose the bytes that were looked at.
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):  # noqa: PTH113 (Path.is_file raises for some names)
        return False
    with file.open("rb") as content:
        return content.read(4) == b"PAR1"


def files_in(folder: Path) -> list[Path]:
    """Return each Parquet file once, whatever its suffix, and also if a link leads to it."""

    def unreadable(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename!r}: {error.strerror}.")

    def counts(name: str) -> bool:
        return name[0] not in "._" or "=" in name  # Writers keep their bookkeeping under such names.

    files: dict[str, Path] = {}
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        for pattern, kind in _LOGS.items():
            if any(Path(parent).glob(pattern)):
                raise InputError(
                    f"{parent!r} is {kind} table, whose files may hold replaced rows. "
                    "Read it with that format's own library, and save it as plain Parquet."
                )
        visited.add(os.path.realpath(parent))
        folders[:] = [
            n for n in sorted(folders) if counts(n) and os.path.realpath(Path(parent, n)) not in visited
        ]
        for file in (Path(parent, name) for name in sorted(names) if counts(name)):
            if file.suffix.lower() in _SUFFIXES or is_parquet(file):
                files.setdefault(os.path.realpath(file), file)
    if not files:
        raise InputError(f"{str(folder)!r} is a folder with no Parquet file in it.")
    return sorted(files.values())


def scan_folder(files: list[Path], folder: Path) -> pl.LazyFrame:
    """Scan the files in their order. Where their types differ, a column gets one that holds them all."""
    schemas = [pl.scan_parquet(file, glob=False, hive_partitioning=False).collect_schema() for file in files]
    for file, schema in zip(files, schemas, strict=True):
        if differing := set(schema).symmetric_difference(schemas[0]):
            raise InputError(
                f"{shown(file.name)} and {shown(files[0].name)} differ in the column "
                f"{shown(min(differing))}. The files of a folder must have the same columns."
            )
    keys = {name: values for name, values in _keys(files, folder).items() if name not in schemas[0]}
    paths = [file.absolute().as_posix() for file in files]
    scans = [
        pl.scan_parquet(
            [path for path, _ in run],
            glob=False,
            hive_partitioning=False,
            include_file_paths=_PATH if keys else None,
        )
        for _, run in groupby(zip(paths, schemas, strict=True), lambda pair: list(pair[1].items()))
    ]
    frame = scans[0] if len(scans) == 1 else pl.concat(scans, how="diagonal_relaxed")
    columns = [pl.col(_PATH).replace_strict(paths, values).alias(name) for name, values in keys.items()]
    return frame.with_columns(columns).drop(_PATH) if keys else frame


def _keys(files: list[Path], folder: Path) -> dict[str, pl.Series]:
    """Return the value of each key for each file. Folder names escape characters as URLs do."""
    pairs = (
        (part.split("=", 1) for part in file.parent.relative_to(folder).parts if "=" in part)
        for file in files
    )
    keys = [{unquote(name): unquote(value) for name, value in own} for own in pairs]
    usual = max(keys, key=len)
    for file, own in zip(files, keys, strict=True):
        if lacked := usual.keys() - own.keys():
            raise InputError(
                f"{shown(str(file.relative_to(folder)))} is in no '{min(lacked)}=' folder, "
                "as other files of the table are. Move it into one, or out of the table."
            )
    return {name: _typed([None if own[name] in _NO_KEY else own[name] for own in keys]) for name in usual}


def _typed(values: list[str | None]) -> pl.Series:
    """Return the values in a type in which each is spelled as in its folder's name.

    >>> [_typed(values).dtype for values in (["1", "10"], ["1.1", "1.10"], ["2021-02-01"], ["01-02-2021"])]
    [Int64, String, Date, String]
    """
    text = pl.Series(values, dtype=pl.String)
    readings = [text.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64)]
    readings.append(text.str.to_date("%Y-%m-%d", strict=False))
    return next((read for read in readings if read.cast(pl.String).equals(text)), text)
