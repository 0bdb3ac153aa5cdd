"""Parquet, Arrow and Feather. Types that have no counterpart in text are mapped to ones that do."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from featpick.data.parsing.context import Log, shown
from featpick.data.parsing.spelling import HAS_UNIT
from featpick.errors import InputError
from featpick.io import limits
from featpick.io.grid import ROW_NAMES, distinct_names
from featpick.io.options import ReadOptions
from featpick.io.table import Cells

_FEW_LEVELS = 20
# Dask numbers the rows of each part anew, so its index tells the parts apart and nothing else.
_DASK_INDEX = "__null_dask_index__"
# pandas counts periods from 1970, and weeks from the one before.
_PERIODS = {"Y": "y", "A": "y", "Q": "q", "M": "mo", "W": "w", "D": "d", "h": "h", "min": "m", "s": "s"}


@contextmanager
def reporting_damage(name: str = "Parquet") -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The file is not {name}, or it is damaged: {str(error).splitlines()[0]}") from None


def read_arrow(raw: bytes, options: ReadOptions, log: Log) -> Cells:
    name, content = "Parquet" if options.format == "parquet" else "Arrow", io.BytesIO(raw)
    with reporting_damage(name):
        if name == "Parquet":
            scan = pl.scan_parquet(content)
        else:
            scan = pl.scan_ipc(content) if raw.startswith(b"ARROW1") else pl.read_ipc_stream(content).lazy()
        limits.check_shape(scan.select(pl.len()).collect().item(), scan.collect_schema().len())
        stored = well_named(scan, log).collect()
    log.how.insert(0, name)
    columns = without_extensions(stored.lazy()).collect().get_columns()
    flat = [c for c in columns if not (c.dtype.is_nested() or c.dtype in (pl.Binary, pl.Object))]
    if len(flat) < stored.width:
        left_out = set(stored.columns).difference(column.name for column in flat)
        log.note_each("Left out the columns of lists, records or bytes: {}", [*map(shown, sorted(left_out))])
        stored = pl.DataFrame([stored[column.name] for column in flat])
    return typed_cells(flat, stored)


def typed_cells(columns: list[pl.Series], stored: pl.DataFrame) -> Cells:
    """Return the cells of a file that states its types."""
    if stored.is_empty():
        raise InputError("The file has no rows of data.")
    nominal = frozenset(column.name for column in columns if _is_nominal(column))
    return Cells(
        pl.DataFrame([*map(_plain, columns)]), lambda: stored, nominal, typed=frozenset(stored.columns)
    )


def well_named(scan: pl.LazyFrame, log: Log) -> pl.LazyFrame:
    """Give every column a usable name, and leave out an index that Dask wrote."""
    stored = scan.collect_schema().names()
    kept = {j: name.strip() or f"column_{j + 1}" for j, name in enumerate(stored) if name != _DASK_INDEX}
    names = distinct_names(
        (ROW_NAMES if name == "__index_level_0__" else name for name in kept.values()), log
    )
    if len(names) < len(stored):
        log.note("Left out the index that Dask wrote")
    return (
        scan if names == stored else scan.select(pl.nth(j).alias(n) for j, n in zip(kept, names, strict=True))
    )


def without_extensions(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Replace each extension type by what stores it, and a period of pandas by a moment in it."""
    plain = []
    for j, (name, dtype) in enumerate(frame.collect_schema().items()):
        if isinstance(dtype, pl.Extension):
            cells = pl.nth(j).ext.storage()
            if dtype.ext_name() == "pandas.period":
                frequency = json.loads(dtype.ext_metadata() or "{}").get("freq", "")
                unit, _, anchor = frequency.partition("-")
                # A fiscal year or another kind of week stays a number, which keeps the order.
                if unit in _PERIODS and anchor in ("", "DEC", "SUN"):
                    start = pl.datetime(1969, 12, 22) if unit == "W" else pl.datetime(1970, 1, 1)
                    cells = start.dt.offset_by(cells.cast(pl.String) + _PERIODS[unit])
                    cells = cells if unit.islower() else cells.dt.date()
            plain.append(cells.alias(name))
    return frame.with_columns(plain) if plain else frame


def _plain(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.Decimal):
        if not (column == column.round(0)).all():
            return column.cast(pl.Float64)
        # Long ids must stay apart, if need be as text.
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.count() == column.count() else column.cast(pl.String)
    if dtype == pl.Null:
        return column.cast(pl.Float64)
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime) else column.cast(pl.String)


def _is_nominal(column: pl.Series) -> bool:
    """Take the file's word that a column is text, unless it holds dates, measures or many fractions."""
    if column.dtype.is_decimal():
        return True  # It is text only if no number can hold it.
    if column.dtype != pl.String:
        return not (column.dtype.is_numeric() or column.dtype.is_temporal())
    head = column.drop_nulls().head(1000)
    if head.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}").any():
        return False
    if 2 * head.str.contains(HAS_UNIT).sum() > len(head):
        return False
    return head.n_unique() <= _FEW_LEVELS or not head.str.contains("[0-9][.,/][0-9]").any()
