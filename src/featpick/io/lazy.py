"""Parquet files and folders that stay on disk."""

import os
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import polars as pl

from featpick import memory
from featpick.data.parsing.context import Log
from featpick.errors import InputError
from featpick.io.arrow import reporting_damage, well_named, without_extensions
from featpick.io.destination import expanded
from featpick.io.folder import files_in, is_parquet, scan_folder
from featpick.io.options import ReadOptions
from featpick.io.reading import load_compactly
from featpick.io.table import AnyTable, LazyTable
from featpick.phrases import counted


def open_table(
    path: str | os.PathLike[str], options: ReadOptions | None = None, *, needed: Collection[str] | None = None
) -> AnyTable:
    """Load a file as `load` does, but leave a large Parquet file, or a folder of them, on disk.

    A sparse matrix stays sparse, unless it is a small libsvm file. The library takes each kind's ``frame``.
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
        return _scan(files_in(file), file)
    if plain and is_parquet(file):
        table = _scan([file])
        if table.n_rows * table.frame.collect_schema().len() > memory.loadable_cells():
            return table
    return load_compactly(path, options, needed)


def _scan(files: list[Path], folder: Path | None = None) -> LazyTable:
    log = Log()
    with reporting_damage():
        stored = well_named(scan_folder(files, folder or files[0].parent), log)
        n_rows, width = stored.select(pl.len()).collect().item(), stored.collect_schema().len()
    if n_rows == 0:
        raise InputError("The file has no rows of data.")
    how = counted(len(files), "Parquet file") if folder else "Parquet"
    return LazyTable(
        without_extensions(stored),
        stored,
        n_rows,
        summary=f"{counted(n_rows, 'row')}, {counted(width, 'column')}; {how}.",
        notes=tuple(log.notes),
        options=ReadOptions(format="parquet"),
        sources=(*files, folder) if folder else tuple(files),
    )
