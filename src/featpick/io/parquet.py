"""Parquet. The file has types already; those that have no counterpart in text are mapped to ones that do."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from featpick.errors import InputError
from featpick.io import limits
from featpick.io.grid import ROW_NAMES, distinct_names
from featpick.io.options import ReadOptions
from featpick.io.spelling import HAS_UNIT
from featpick.io.table import Cells, Log, shown

_FEW_LEVELS = 20


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The file is not Parquet, or it is damaged: {str(error).splitlines()[0]}") from None


def plain_name(stored: str, number: int) -> str:
    return ROW_NAMES if stored == "__index_level_0__" else stored.strip() or f"column_{number}"


def read_parquet(raw: bytes, options: ReadOptions, log: Log) -> Cells:
    with reporting_damage():
        scan = pl.scan_parquet(io.BytesIO(raw))
        limits.check_shape(scan.select(pl.len()).collect().item(), scan.collect_schema().len())
        stored = scan.collect()
    log.how.insert(0, "Parquet")
    flat = [c for c in stored.get_columns() if not (c.dtype.is_nested() or c.dtype in (pl.Binary, pl.Object))]
    if len(flat) < stored.width:
        left_out = set(stored.columns).difference(column.name for column in flat)
        log.note_each("Left out the columns of lists, records or bytes: {}.", [*map(shown, sorted(left_out))])
        stored = pl.DataFrame(flat)
    if stored.is_empty():
        raise InputError("The file has no rows of data.")
    stored.columns = distinct_names((plain_name(name, j) for j, name in enumerate(stored.columns, 1)), log)
    columns = stored.get_columns()
    return Cells(
        pl.DataFrame([_plain(column) for column in columns]),
        written=lambda: stored,
        nominal=frozenset(column.name for column in columns if _is_nominal(column)),
    )


def _plain(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype.is_decimal() or dtype == pl.Null:
        return column.cast(pl.Float64)
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    return column if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime) else column.cast(pl.String)


def _is_nominal(column: pl.Series) -> bool:
    """Take the file's word that a column is text, unless it holds dates, measures or many fractions."""
    if column.dtype != pl.String:
        return not (column.dtype.is_numeric() or column.dtype.is_temporal())
    head = column.drop_nulls().head(1000)
    if head.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}").any():
        return False
    if 2 * head.str.contains(HAS_UNIT).sum() > len(head):
        return False
    return head.n_unique() <= _FEW_LEVELS or not head.str.contains("[0-9][.,/][0-9]").any()
