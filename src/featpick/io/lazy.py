"""Parquet files and folders that stay on disk."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from featpick import memory
from featpick.errors import InputError
from featpick.io.grid import distinct_names
from featpick.io.options import ReadOptions
from featpick.io.parquet import plain_name, reporting_damage
from featpick.io.reading import load
from featpick.io.table import Log, Table
from featpick.phrases import counted

_SUFFIXES = (".parquet", ".parq", ".pq")
_MAGIC = b"PAR1"


@dataclass(frozen=True)
class LazyTable:
    """Parquet that has been opened but not read. The attributes are those of `Table`, and its ``n_rows``.

    Columns have the types that the files give them.
    """

    frame: pl.LazyFrame
    summary: str
    notes: tuple[str, ...]
    options: ReadOptions
    sources: tuple[Path, ...]
    n_rows: int


def open_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Table | LazyTable:
    """Load a file as `load` does, but leave a large Parquet file, or a folder of them, on disk.

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> for name in ("a.parquet", "b.parquet"):
    ...     pl.DataFrame({"x": [1, 2, 3]}).write_parquet(folder / name)
    >>> open_table(folder).summary
    '6 rows, 1 column; 2 Parquet files.'
    """
    options, file = options or ReadOptions(), Path(path).expanduser()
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
    return load(path, options)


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


def _scan(files: list[Path], folder: Path | None = None) -> LazyTable:
    # polars would also take keys from the folders above, and put them over stored columns of those names.
    hive = folder is not None and any("=" in str(file.parent.relative_to(folder)) for file in files)
    above = {part.partition("=")[0] for part in folder.absolute().parts if "=" in part} if folder else set()
    with reporting_damage():
        own = pl.scan_parquet(files[0], glob=False).collect_schema().names() if hive and above else []
        if clash := above.intersection(own):
            raise InputError(f"A folder above the table is named '{min(clash)}=', like a column. Rename it.")
        frame = pl.scan_parquet([file.absolute() for file in files], glob=False, hive_partitioning=hive)
        stored, n_rows = frame.collect_schema().names(), frame.select(pl.len()).collect().item()
    if n_rows == 0:
        raise InputError("The file has no rows of data.")
    log = Log()
    names = distinct_names((plain_name(name, j) for j, name in enumerate(stored, start=1)), log)
    if names != stored:
        frame = frame.select(pl.nth(j).alias(name) for j, name in enumerate(names))
    how = counted(len(files), "Parquet file") if folder else "Parquet"
    summary = f"{counted(n_rows, 'row')}, {counted(len(names), 'column')}; {how}."
    return LazyTable(frame, summary, tuple(log.notes), ReadOptions(format="parquet"), tuple(files), n_rows)
