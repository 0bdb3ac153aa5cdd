"""A series, array or list of any type becomes one column of numbers."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from featpick.arrays import EXACT_WHOLE, Array, Floats, Ints
from featpick.errors import InputError

ColumnType = Literal["numeric", "nominal", "boolean", "date", "other"]

NO_COMPLEX = "Complex data not supported: give the real and imaginary parts as two columns."

_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType"})
_TRUTHS = (False, True)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MANY_LEVELS, _PROBED_LEVELS = 33, 12
_BOUNDS = ("<", ">", "≤", "≥", "=")
_MOST_CODES, _ROWS_A_CODE = 250, 5


class Column(NamedTuple):
    """One column as numbers, NaN where missing.

    Levels are numbered as they first appear, so nothing depends on their spelling or declared order.
    Dates are in seconds. Integers too large for a float to tell apart count from the lowest.
    A type that has no use as a feature, such as lists, is "other" and all missing.
    """

    values: Floats
    type: ColumnType = "numeric"
    levels: tuple[Any, ...] = ()


def is_frame(cells: Any) -> bool:
    # narwhals takes long to rule out an array: a tenth of a quick selector's fit.
    return not isinstance(cells, np.ndarray) and nw.dependencies.is_into_dataframe(cells)


def is_series(cells: Any) -> bool:
    return not isinstance(cells, np.ndarray) and nw.dependencies.is_into_series(cells)


def as_array(cells: Any) -> Array:
    """Return an array in which numbers beside text stay numbers and masked cells are missing."""
    if isinstance(cells, np.ma.MaskedArray):
        if cells.dtype.kind in "mM":
            return cells.filled(cells.dtype.type("NaT"))
        return np.ma.filled(cells.astype(float if cells.dtype.kind in "fiub" else object), np.nan)
    try:
        values = np.asarray(cells)
    except ValueError as error:
        raise InputError("The rows do not all have the same number of cells.") from error
    return np.array(cells, object) if values.dtype.kind == "U" and isinstance(cells, list | tuple) else values


def as_column(cells: Any) -> Column:
    """Convert one series, array or list."""
    if nw.dependencies.is_pandas_series(cells):
        column = _from_pandas(cells)
    elif is_series(cells):
        column = _from_series(cells)
    else:
        column = _from_array(cells := as_array(cells))
    if column.type == "numeric" and np.fmin.reduce(column.values, initial=np.nan) >= EXACT_WHOLE:
        return _from_objects(cells.to_pylist() if hasattr(cells, "to_pylist") else list(cells))
    return column


def as_columns(series: list[Any]) -> list[Column]:
    """Convert the series of one frame. Those of polars that hold labels go together, which is quicker."""
    labelled: dict[int, Column] = {}
    if series and nw.dependencies.is_polars_series(series[0]):
        import polars as pl

        kinds = (pl.String, pl.Categorical, pl.Enum)
        if labels := {j: each for j, each in enumerate(series) if isinstance(each.dtype, kinds)}:
            labelled = dict(zip(labels, _from_polars_labels(list(labels.values())), strict=True))
    return [labelled.get(j) or as_column(each) for j, each in enumerate(series)]


def as_written(column: Column, fewest: int = _MANY_LEVELS) -> tuple[Column, list[Any]] | None:
    """Read many labels as the measurements or dates that they spell; return also the stray words.

    The parser is that of files. Labels that it finds ambiguous stay labels.

    >>> column, words = as_written(as_column(["n/a", *(f"{n}.5" for n in range(40))]))
    >>> column.values[:3], words
    (array([nan, 0.5, 1.5]), ['n/a'])
    """
    if column.type != "nominal" or len(column.levels) < fewest:
        return None
    levels = column.levels
    probed = [str(level) for level in levels[:: max(1, len(levels) // _PROBED_LEVELS)]]
    if 2 * sum(any(map(str.isdigit, level)) for level in probed) < len(probed):
        return None
    import polars as pl

    from featpick.data.parsing.columns import parse_columns
    from featpick.data.parsing.context import Conventions, Log

    # Each level counts as often as it occurs, as the cells of a file do.
    codes = pl.Series(column.values, nan_to_null=True).cast(pl.UInt32)
    cells = pl.Series("cell", list(map(str, levels)), pl.String).gather(codes)
    if (read := parse_columns([cells], Conventions(needed=()), Log()).get("cell")) is None:
        return None
    parsed = as_column(read)
    of_levels, known = np.full(len(levels), np.nan), ~np.isnan(column.values)
    of_levels[column.values[known].astype(np.intp)] = parsed.values[known]
    if parsed.type == "numeric" and _may_be_codes(levels, of_levels, len(column.values)):
        return None
    return parsed, [level for level, value in zip(levels, of_levels, strict=True) if np.isnan(value)]


def _may_be_codes(levels: tuple[Any, ...], numbers: Floats, n_rows: int) -> bool:
    """Postcodes are mostly whole, and diagnoses or versions few enough for each to repeat often."""
    if any(isinstance(cell, Real) for cell in levels):
        return False
    # Without a word that kept a reader from making numbers of them, they are text on purpose.
    on_purpose = not np.isnan(numbers).any() and not any(str(cell).startswith(_BOUNDS) for cell in levels)
    repeat_often = len(levels) <= _MOST_CODES and n_rows >= _ROWS_A_CODE * len(levels)
    return (on_purpose and repeat_often) or bool(np.mean(numbers % 1 > 0) < 0.5)


def _from_array(values: Array) -> Column:
    kind = values.dtype.kind
    if kind == "c":
        raise InputError(NO_COMPLEX)
    if kind in "fiu":
        return Column(values.astype(np.float64))
    if kind == "b":
        return Column(values.astype(np.float64), "boolean", _TRUTHS)
    if kind in "mM":
        elapsed = values - np.datetime64(0, "s") if kind == "M" else values
        if np.datetime_data(elapsed.dtype)[0] in "YM":
            elapsed = elapsed.astype("m8[s]")
        return Column(elapsed / np.timedelta64(1, "s"), "date")
    return _from_objects(values.tolist())


def _from_pandas(series: Any) -> Column:
    # Narwhals would take a column of objects for text by its first cells.
    if series.dtype.kind in "fiub":
        values = series.to_numpy(np.float64, na_value=np.nan)
        return Column(values, "boolean", _TRUTHS) if series.dtype.kind == "b" else Column(values)
    if series.dtype.kind in "mM":
        return _from_series(series)
    try:
        codes, levels = series.array.factorize()
    except (TypeError, NotImplementedError):  # Lists and the like have no hash.
        return _other(len(series))
    if series.dtype.name == "category" or series.dtype.type is str:
        return Column(_looked_up(np.arange(len(levels)), codes), "nominal", tuple(levels.tolist()))
    return _from_levels(levels.tolist(), codes)


def _from_series(native: Any) -> Column:
    series = nw.from_native(native, series_only=True).alias("")  # polars takes some names for patterns.
    dtype = series.dtype
    if dtype.is_numeric():
        return Column(_as_floats(series))
    if dtype == nw.Boolean:
        return Column(_as_floats(series), "boolean", _TRUTHS)
    if dtype in (nw.Date, nw.Datetime):
        return Column(_as_floats(series.dt.timestamp("us")) / 1e6, "date")
    if dtype == nw.Duration:
        return Column(_as_floats(series.dt.total_microseconds()) / 1e6, "date")
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        if series.implementation.is_pyarrow():
            return _from_arrow_labels(native)
        return _from_polars_labels([series.to_polars()])[0]
    if dtype in (nw.Time, nw.Object, nw.Unknown):
        return _from_objects(series.to_list())
    return _other(len(series))


def _as_floats(series: nw.Series[Any]) -> Floats:
    if series.implementation.is_pyarrow():  # Its safe cast refuses to round.
        return np.asarray(series.to_native().cast("float64", safe=False))
    return np.asarray(series.cast(nw.Float64).to_numpy(), np.float64)


def _from_arrow_labels(labels: Any) -> Column:
    plain = labels.cast(getattr(labels.type, "value_type", labels.type))
    coded = plain.dictionary_encode().combine_chunks()
    return Column(np.asarray(coded.indices, np.float64), "nominal", tuple(coded.dictionary.to_pylist()))


def _from_polars_labels(series: list[Any]) -> list[Column]:
    import polars as pl

    labels = pl.DataFrame({str(j): each for j, each in enumerate(series)})
    levels = labels.select(pl.all().unique(maintain_order=True).drop_nulls().cast(str).implode()).row(0)
    enums: dict[Any, Any] = dict(zip(labels.columns, map(pl.Enum, levels), strict=True))
    codes = labels.lazy().cast(pl.String).cast(enums).select(pl.all().to_physical().cast(float)).collect()
    return [Column(each, "nominal", tuple(own)) for each, own in zip(codes.to_numpy().T, levels, strict=True)]


def _from_objects(cells: list[Any]) -> Column:
    try:
        codes = dict.fromkeys(cells, -1)
    except TypeError:
        return _other(len(cells))
    levels = [cell for cell in codes if type(cell).__name__ not in _MISSING_TYPES and cell == cell]
    codes.update(zip(levels, range(len(levels)), strict=True))
    return _from_levels(levels, np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells)))


def _from_levels(levels: list[Any], codes: Ints) -> Column:
    """Type a column by its distinct objects. The code of a missing value is -1."""
    kinds = set(map(type, levels))

    def all_are(*wanted: Any) -> bool:
        return all(issubclass(kind, wanted) for kind in kinds)

    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise InputError(NO_COMPLEX)
    if kinds and all_are(bool, np.bool_):
        return Column(_looked_up(levels, codes), "boolean", _TRUTHS)
    if {kind.__name__ for kind in kinds} == {"Period"}:
        return Column(_looked_up([_seconds(level.start_time) for level in levels], codes), "date")
    if kinds and all_are(date, time, timedelta, np.datetime64, np.timedelta64):
        return Column(_looked_up(list(map(_seconds, levels)), codes), "date")
    if not all_are(Real, Decimal):
        return Column(_looked_up(np.arange(len(levels)), codes), "nominal", tuple(levels))
    is_whole = all_are(Integral) or (all_are(Decimal) and all(cell == cell.to_integral() for cell in levels))
    if kinds and is_whole and (low := int(min(levels))) >= EXACT_WHOLE > int(max(levels)) - low:
        levels = [int(level) - low for level in levels]
    try:
        return Column(_looked_up(levels, codes))
    except OverflowError:
        raise InputError("A number is too large: the limit is about 1.8e308.") from None


def _seconds(cell: Any) -> float:
    if isinstance(cell, np.generic):
        return float(_from_array(np.array([cell])).values[0])
    if isinstance(cell, time):
        cell = datetime.combine(_EPOCH, cell, UTC)
    if isinstance(cell, datetime):
        return (cell if cell.tzinfo else cell.replace(tzinfo=UTC)).timestamp()
    return (cell - _EPOCH.date() if isinstance(cell, date) else cell).total_seconds()


def _looked_up(numbers: Any, codes: Ints) -> Floats:
    table = np.full(len(numbers) + 1, np.nan)
    table[:-1] = numbers
    return table[codes]


def _other(n_rows: int) -> Column:
    return Column(np.full(n_rows, np.nan), "other")
