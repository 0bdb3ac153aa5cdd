"""Parquet files and folders that stay on disk."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import polars as pl

from featpick import memory
from featpick.errors import InputError
from featpick.io.destination import expanded
from featpick.io.grid import distinct_names
from featpick.io.options import ReadOptions
from featpick.io.parquet import plain_name, reporting_damage
from featpick.io.reading import load_compactly
from featpick.io.table import Log, SparseTable, Table, shown
from featpick.phrases import counted

_SUFFIXES = (".parquet", ".parq", ".pq")
_MAGIC = b"PAR1"
_NO_KEY = ("", "__HIVE_DEFAULT_PARTITION__")


@dataclass(frozen=True)
class LazyTable:
    """Parquet that has been opened but not read. The attributes are those of `Table`, and its ``n_rows``.

    Columns have the types that the files give them. The last of a folder's ``sources`` is the folder.
    """

    frame: pl.LazyFrame
    summary: str
    notes: tuple[str, ...]
    options: ReadOptions
    sources: tuple[Path, ...]
    n_rows: int


AnyTable: TypeAlias = Table | LazyTable | SparseTable


def open_table(
    path: str | os.PathLike[str], options: ReadOptions | None = None, *, needed: Collection[str] | None = None
) -> AnyTable:
    """Load a file as `load` does, but leave a large Parquet file, or a folder of them, on disk.

    A large libsvm file that is nearly all zeros stays sparse. The library takes the ``frame`` of each kind.
    If `needed` names some columns, an ambiguous cell in another one does not stop the reading.

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> for name in ("a.parquet", "b.parquet"):
    ...     pl.DataFrame({"x": [1, 2, 3]}).write_parquet(folder / name)
    >>> open_table(folder).summary
    '6 rows, 1 column; 2 Parquet files.'
    """
    options, file = options or ReadOptions(), expanded(path)
    plain = replace(options, format=None) == ReadOptions() and options.format in (None, "parquet")
    if os.path.isdir(file):  # noqa: PTH112 (Path.is_dir raises for some names)
        if not plain:
            raise InputError(
                "A folder of Parquet files is read as it is: the options for reading do not apply."
            )
        return _scan(_files_in(file), file)
    if plain and _is_parquet(file):
        table = _scan([file])
        if table.n_rows * table.frame.collect_schema().len() > memory.loadable_cells():
            return table
    return load_compactly(path, options, needed)


def _is_parquet(file: Path) -> bool:
    # A pipe would lose the bytes that were looked at.
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):  # noqa: PTH113
        return False
    with file.open("rb") as content:
        return content.read(len(_MAGIC)) == _MAGIC


def _files_in(folder: Path) -> list[Path]:
    """Writers keep their own bookkeeping under names that start with a dot or an underscore."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any(part[0] in "._" and "=" not in part for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{str(folder)!r} is a folder with no Parquet file in it.")
    return files


def _with_keys(files: list[Path], folder: Path) -> pl.LazyFrame:
    """Scan files whose folders are named key=value."""
    paths = [file.absolute() for file in files]
    stored = pl.scan_parquet(paths[0], glob=False).collect_schema()
    # polars also takes keys from the folders above, and puts them over stored columns of those names.
    above = {part.partition("=")[0] for part in folder.absolute().parts if "=" in part}
    if clash := above.intersection(stored):
        raise InputError(f"A folder above the table is named '{min(clash)}=', like a column. Rename it.")
    keys = [
        dict(part.split("=", 1) for part in file.parent.relative_to(folder).parts if "=" in part)
        for file in files
    ]
    usual = max(keys, key=len)
    for file, own in zip(files, keys, strict=True):
        if lacked := usual.keys() - own.keys():
            raise InputError(
                f"{shown(str(file.relative_to(folder)))} is in no '{min(lacked)}=' folder, "
                "as other files of the table are. Move it into one, or out of the table."
            )
    types: dict[str, pl.DataType] = dict.fromkeys(above, pl.String())
    types |= {key: _key_type({own[key] for own in keys}) for key in usual}
    types |= {key: stored[key] for key in usual if key in stored}
    frame = pl.scan_parquet(paths, glob=False, hive_partitioning=True, hive_schema=types)
    return frame.drop(above.difference(usual), strict=False)


def _key_type(values: set[str]) -> pl.DataType:
    """Return a type in which every value is spelled as in its folder's name.

    >>> [_key_type(values) for values in ({"1", "10"}, {"1.1", "1.10"}, {"2021-02-01"}, {"01-02-2021"})]
    [Int64, String, Date, String]
    """
    text = pl.Series(list(values.difference(_NO_KEY)), dtype=pl.String)
    readings = [text.cast(dtype, strict=False) for dtype in (pl.Int64, pl.Float64)]
    readings.append(text.str.to_date("%Y-%m-%d", strict=False))
    return next((read.dtype for read in readings if read.cast(pl.String).equals(text)), text.dtype)


def _scan(files: list[Path], folder: Path | None = None) -> LazyTable:
    with reporting_damage():
        if folder and any("=" in str(file.parent.relative_to(folder)) for file in files):
            frame = _with_keys(files, folder)
        else:
            frame = pl.scan_parquet([file.absolute() for file in files], glob=False, hive_partitioning=False)
        stored, n_rows = frame.collect_schema().names(), frame.select(pl.len()).collect().item()
    if n_rows == 0:
        raise InputError("The file has no rows of data.")
    log = Log()
    names = distinct_names((plain_name(name, j) for j, name in enumerate(stored, start=1)), log)
    if names != stored:
        frame = frame.select(pl.nth(j).alias(name) for j, name in enumerate(names))
    how = counted(len(files), "Parquet file") if folder else "Parquet"
    summary = f"{counted(n_rows, 'row')}, {counted(len(names), 'column')}; {how}."
    sources = (*files, folder) if folder else tuple(files)
    return LazyTable(frame, summary, tuple(log.notes), ReadOptions(format="parquet"), sources, n_rows)
