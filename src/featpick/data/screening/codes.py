"""Numbers that stand for "missing", such as -999."""

import re
from dataclasses import dataclass, replace

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.cache import Cache
from featpick.data.dataset import Dataset
from featpick.data.screening.findings import Question
from featpick.data.screening.survey import Survey, each_column, positions
from featpick.data.sources import Source, SparseSource
from featpick.phrases import listed

_CODE = re.compile(
    r"-?(9+[6-9]|9{2,}\.9+|7{2,}|8{2,}|[89]|3276[78]|214748364[78]|(1|9\.9+\d*|3\.40\d*)e\+[23]\d)"
    r"|-(\d|\d00+|999\.25|1{4,}|2{4,}|3{4,}|5{4,}|6{4,}|9\.223372e\+18)"
    r"|255|65535|365243|4294967295|-?1\.797693e\+308|1000+"
)
_NEGATIVE_NINES = tuple(1 - 10.0**digits for digits in range(1, 10))
_MOST_CODES_AN_END = 4
_FULL_BYTE = 255
_FEWEST_STRAYS = 3


@dataclass(frozen=True, eq=False)
class CodedSource:
    """A source in which some values of some columns read as NaN."""

    source: Source
    codes: dict[int, tuple[float, ...]]

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def row_major(self) -> bool:
        return False

    def by_column(self, rows: Ints, columns: Ints) -> Floats:
        return self._blanked(self.source.by_column(rows, columns), columns)

    def by_row(self, rows: Ints, columns: Ints) -> Floats:
        return self._blanked(self.source.by_row(rows, columns).T, columns).T

    def _blanked(self, block: Floats, columns: Ints) -> Floats:
        for j, origin in enumerate(columns.tolist()):
            for code in self.codes.get(origin, ()):
                block[j, block[j] == code] = np.nan
        return block


def find_codes(data: Dataset, survey: Survey, among: Mask) -> dict[int, tuple[float, ...]]:
    """Return the missing-value codes of each column that has any."""
    suspects = among & survey.numeric & (survey.distinct > 2) & ~survey.follows_class
    suspects &= survey.leaps | np.isin(survey.low, _NEGATIVE_NINES)
    # Evenly spaced whole numbers, such as -1, 0 and 1, have nothing far outside.
    suspects &= ~survey.whole | (survey.high >= survey.low + survey.distinct)
    strays = _with_repeated_end(data, survey, suspects)
    suspects[suspects] = _are_codes(survey.low[suspects]) | _are_codes(survey.high[suspects])
    suspects |= strays
    tallies = {}
    for j, values in zip(positions(suspects), each_column(data, np.flatnonzero(suspects)), strict=True):
        tallies[j] = np.unique(values[~np.isnan(values)], return_counts=True)
    found = {j: _outlying_codes(*tally, set()) for j, tally in tallies.items()}
    # A code that is plain in one column needs less evidence in the others.
    if proven := {code for codes in found.values() for code in codes if abs(code) > 9} - {_FULL_BYTE}:
        found = {j: _outlying_codes(*tally, proven) for j, tally in tallies.items()}
    # Where most columns that end at 255 reach it without a leap, as pixels do, it is the top of their scale.
    n_full = np.count_nonzero(survey.numeric & (survey.high == _FULL_BYTE))
    if 2 * sum(_FULL_BYTE in codes for codes in found.values()) < n_full:
        found = {j: tuple(code for code in codes if code != _FULL_BYTE) for j, codes in found.items()}
    for j in positions(strays):
        values, counts = tallies[j]
        if stray := _stray_code(values, counts, found[j]):
            # It may have hidden a code at the other end.
            others = values != stray[0]
            found[j] = (*(found[j] or _outlying_codes(values[others], counts[others], proven)), *stray)
    return {j: codes for j, codes in found.items() if codes}


def _could_be_strays(values: Floats) -> Mask:
    """Caps, fees and time limits are round, end in 99, have decimals, or are powers of two."""
    size = np.abs(values)
    return (size > 100) & (size % 1 == 0) & (size % 5 != 0) & (size % 100 != 99) & (np.frexp(size)[0] != 0.5)


def _with_repeated_end(data: Dataset, survey: Survey, among: Mask) -> Mask:
    """Shortlist the columns for `_stray_code`, without a sort."""
    ends = np.where(survey.high > -survey.low, survey.high, survey.low)
    found = among & (survey.distinct > 10) & _could_be_strays(ends)
    columns = each_column(data, np.flatnonzero(found))
    found[found] = [
        np.count_nonzero(values == end) >= _FEWEST_STRAYS
        for values, end in zip(columns, ends[found], strict=True)
    ]
    return found


def _stray_code(values: Floats, counts: Ints, known: tuple[float, ...]) -> tuple[float, ...]:
    """Return the largest value if it is a code by its distance alone: ten times the range of the others."""
    end = int(np.argmax(np.abs(values)))
    others = ~np.isin(values, [values[end], *known])
    rest, n_cells = values[others], counts[others]
    # The few large values of an amount that is mostly zero can lie anywhere.
    if values[end] in known or len(rest) < 10 or 2 * n_cells.max() > n_cells.sum():
        return ()
    # In a joined or panel column every value repeats. Ages repeat too, but because they fill their range.
    fills_range = not (rest % 1).any() and len(rest) > 0.8 * np.ptp(rest)
    if not fills_range and counts[end] < _FEWEST_STRAYS * np.quantile(n_cells, 0.75):
        return ()
    far = np.abs(rest - values[end]).min() > 10 * np.ptp(rest) and abs(values[end]) > 2 * np.abs(rest).max()
    return (float(values[end]),) if far else ()


def without_codes(data: Dataset, codes: dict[int, tuple[float, ...]]) -> Dataset:
    source, by_origin = data.table.source, {int(data.columns[j]): found for j, found in codes.items()}
    if isinstance(source, SparseSource):
        source = SparseSource(source.matrix.copy())
        for j, found in by_origin.items():
            entries = source.matrix.data[source.matrix.indptr[j] : source.matrix.indptr[j + 1]]
            entries[np.isin(entries, found)] = np.nan
    else:
        source = CodedSource(source, by_origin)
    table = replace(data.table, source=source, complete=False)
    return replace(data, table=table, cache=Cache(data.cache.capacity))


def describe_codes(data: Dataset, codes: dict[int, tuple[float, ...]]) -> list[str]:
    names: dict[float, list[str]] = {}
    for j, found in codes.items():
        for code in found:
            names.setdefault(code, []).append(data.names[j])
    return [f"{_spelled(code)} is treated as missing in {listed(where)}." for code, where in names.items()]


def without_coded_targets(data: Dataset) -> tuple[Dataset, tuple[str, ...]]:
    """Leave out the rows whose regression target is a missing-value code; return a view and notes.

    >>> data, notes = without_coded_targets(Dataset.of(np.eye(30), [-999, -999, *range(28)]))
    >>> data.n_rows, notes
    (28, ('Rows left out because their target is -999, a code for missing: 2.',))
    """
    if not (codes := _target_codes(data)):
        return data, ()
    coded = np.isin(data.y, codes)
    note = f"Rows left out because their target is {_either(codes)}, a code for missing: {coded.sum():,}."
    return data.take(rows=np.flatnonzero(~coded)), (note,)


def question_coded_target(data: Dataset) -> list[Question]:
    if not (codes := _target_codes(data)):
        return []
    text = f"The target is {_either(codes)} in some rows, far from its other values. Does that mean missing?"
    return [Question(None, text)]


def _target_codes(data: Dataset) -> tuple[float, ...]:
    if data.task != "regression" or not (_is_code(data.y.min()) or _is_code(data.y.max())):
        return ()
    return _outlying_codes(*np.unique(data.y, return_counts=True), set())


def _either(codes: tuple[float, ...]) -> str:
    return " or ".join(map(_spelled, codes))


def _spelled(value: float) -> str:
    # Seven digits undo float32's rounding of codes such as 99.9.
    return f"{value:.0f}" if abs(value) < 1e15 and value == round(value) else f"{value:.7g}"


def _are_codes(values: Floats) -> Mask:
    fractions = np.abs(values) % 1
    plausible = np.unique(values[(fractions == 0) | ((np.abs(values) > 99) & (np.abs(values) % 10 > 9))])
    return np.isin(values, [value for value in plausible.tolist() if _is_code(value)])


def _is_code(value: float) -> bool:
    return _CODE.fullmatch(_spelled(value)) is not None


def _outlying_codes(values: Floats, counts: Ints, proven: set[float]) -> tuple[float, ...]:
    """Return the codes at both ends of a column's sorted distinct values."""
    n_low, n_high = _count_codes(values), _count_codes(values[::-1])
    # A code at one end would hide the one at the other, so the most that can go together is tried first.
    choices = [(low, high) for low in range(n_low + 1) for high in range(n_high + 1) if low + high]
    for low, high in sorted(choices, key=sum, reverse=True):
        stop = len(values) - high
        ends = [end for end in (slice(low), slice(stop, None)) if len(values[end])]
        if stop - low >= 2 and all(
            _stand_apart(values[end], int(counts[end].sum()), values[low:stop], counts[low:stop], proven)
            for end in ends
        ):
            return (*values[:low].tolist(), *values[stop:].tolist())
    return ()


def _count_codes(values: Floats) -> int:
    return [*map(_is_code, values[:_MOST_CODES_AN_END]), False].index(False)


def _stand_apart(codes: Floats, n_cells: int, rest: Floats, counts: Ints, proven: set[float]) -> bool:
    """Whether the codes at one end, which fill ``n_cells``, lie far outside the other values."""
    below = codes[0] < rest[0]
    code, edge = (codes[-1], rest[0]) if below else (codes[0], rest[-1])
    gap, extent, varied = abs(code - edge), rest[-1] - rest[0], len(rest) >= 10
    spacing = extent / len(rest)
    if below and code > 0:
        return False
    if code == _FULL_BYTE and (
        rest[0] < 0 or (rest % 1).any() or (rest[0] == 0 and counts[0] > 0.75 * counts.sum())
    ):
        return False  # No byte, or a pixel that is mostly dark.
    if code in proven and gap > max(extent / 20, 3 * spacing):
        return True
    one_digit = abs(code) <= 9
    if n_cells < (max(3, counts.sum() / 200) if one_digit else 2):
        return False
    if one_digit and rest[0] in (0, 1) and rest[-1] <= 10 and (np.diff(rest) == 1).all():
        # Counts thin out towards their highest value; the answers on a scale do not.
        return gap >= 2 and (below or (9 in codes and counts[-1] >= max(3, counts.sum() / 50)))
    if code < 0 <= edge and varied:
        return code in _NEGATIVE_NINES or gap > max(extent / 10, 5 * spacing)
    if one_digit or np.mean(np.round(rest) % 10 == 9) > 0.5:  # Prices end in 9.
        return False
    if code > 0 and code % 1000 == 0:
        return varied and gap > 100 * extent
    if not varied:
        return gap > 2 * extent
    # A long tail can reach its cap in one leap, above all in an amount that is mostly zero.
    lower, median, upper = rest[np.searchsorted(counts.cumsum(), counts.sum() * np.array([0.25, 0.5, 0.75]))]
    if abs(edge - median) <= 5 * (upper - lower):
        return gap > extent / 2
    return gap > extent * (2 if upper > lower else 10)
