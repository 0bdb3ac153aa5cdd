"""Numbers that stand for "missing", such as -999.

A wrong guess loses nothing in a feature, because models see each code as a state of its own.
"""

import re

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.findings import Finding
from featpick.phrases import listed
from featpick.stats.survey import Survey, each_column, positions

_SPELLED_LIKE_A_CODE = re.compile(r"-?(9*[6-9]|9{2,}\.9+|(\d)\2{2,}|77|88)|-\d0*")
_MOST_CODES_AN_END = 3
_FEWEST_CELLS = 3
_VARIED = 10

Codes = dict[int, tuple[float, ...]]


def find_codes(data: Dataset, survey: Survey, among: Mask) -> Codes:
    """Return the missing-value codes of each column that has any."""
    suspects = among & survey.numeric & (survey.distinct > 2) & ~survey.follows_class
    # Evenly spaced whole numbers, such as -1, 0 and 1, have nothing far outside.
    suspects &= ~survey.whole | (survey.high >= survey.low + survey.distinct)
    suspects &= survey.leaps | ((survey.low < 0) & (survey.low % 1 == 0))
    # Columns of distinct numbers can hold a code only once, which counts only if it is spelled like one.
    suspects &= (survey.distinct < survey.known) | (survey.low % 1 == 0) | (survey.high % 1 == 0)
    columns = zip(positions(suspects), each_column(data, np.flatnonzero(suspects)), strict=True)
    tallies = {j: np.unique(values[~np.isnan(values)], return_counts=True) for j, values in columns}
    found = {j: _outlying(*tally) for j, tally in tallies.items()}
    # A code that is plain in one column needs less evidence in the others.
    if proven := _proven(found):
        found = {j: _outlying(*tally, proven) for j, tally in tallies.items()}
    return {j: codes for j, codes in found.items() if codes}


def describe_codes(data: Dataset, codes: Codes) -> list[Finding]:
    names: dict[float, list[str]] = {}
    for j, found in codes.items():
        for code in found:
            names.setdefault(code, []).append(data.names[j])
    notes = [
        Finding("code", None, {"code": _spelled(code), "names": listed(own)}) for code, own in names.items()
    ]
    return notes + [Finding("codes_are_states")] * bool(notes)


def without_coded_targets(data: Dataset, codes: Codes) -> tuple[Dataset, list[Finding]]:
    """Leave out the rows whose target is a code that the features use too; only ask about any other."""
    if data.task != "regression" or not any(map(_is_spelled_like_a_code, (data.y.min(), data.y.max()))):
        return data, []
    proven = _proven(codes)
    own = list(filter(_is_spelled_like_a_code, _outlying(*np.unique(data.y, return_counts=True), proven)))
    shared = [code for code in own if code in proven]
    coded, n_columns = (
        np.isin(data.y, shared),
        sum(not set(shared).isdisjoint(each) for each in codes.values()),
    )
    # One feature may be the last round's outcome, so it is too little evidence against many of the rows.
    if shared and (coded.mean() < 1 / 4 or n_columns > 2):
        note = Finding("coded_rows", None, {"codes": _either(shared), "count": int(coded.sum())})
        return data.take(rows=np.flatnonzero(~coded)), [note]
    return data, [Finding("coded_target", None, {"codes": _either(own)})] * bool(own)


def _proven(found: Codes) -> frozenset[float]:
    codes = {code for codes in found.values() for code in codes}
    return frozenset(code for code in codes if abs(code) > 9 and _is_spelled_like_a_code(code))


def _either(codes: list[float]) -> str:
    return " or ".join(map(_spelled, codes))


def _spelled(value: float) -> str:
    # Seven digits undo float32's rounding of codes such as 99.9.
    return f"{value:.0f}" if abs(value) < 1e15 and value == round(value) else f"{value:.7g}"


def _is_spelled_like_a_code(value: float) -> bool:
    return _SPELLED_LIKE_A_CODE.fullmatch(_spelled(value)) is not None


def _outlying(values: Floats, counts: Ints, proven: frozenset[float] = frozenset()) -> tuple[float, ...]:
    """Return the codes at both ends of a column's sorted distinct values."""

    def could_be(end: int) -> bool:
        fewest = 2 if abs(values[end]) > 9 and _is_spelled_like_a_code(values[end]) else _FEWEST_CELLS
        return bool(values[end] in proven or (counts[end] >= fewest and values[end] != 0))

    ends = range(min(_MOST_CODES_AN_END, len(values) - 2))
    n_low, n_high = (
        [*map(could_be, side), False].index(False) for side in (ends, [-1 - end for end in ends])
    )
    # A code at one end would hide the one at the other, so the most that can go together is tried first.
    choices = [(low, high) for low in range(n_low + 1) for high in range(n_high + 1) if low + high]
    for low, high in sorted(choices, key=sum, reverse=True):
        stop = len(values) - high
        codes, rest = (*values[:low].tolist(), *values[stop:].tolist()), slice(low, stop)
        if stop - low >= 2 and all(_lies_apart(code, values[rest], counts[rest], proven) for code in codes):
            return codes
    return ()


def _lies_apart(code: float, rest: Floats, counts: Ints, proven: frozenset[float]) -> bool:
    distance, extent = min(abs(code - rest[0]), abs(code - rest[-1])), rest[-1] - rest[0]
    if code in proven and distance > 3 * extent / len(rest):
        return True
    is_spelled = _is_spelled_like_a_code(code) and not 0 < code < rest[0]
    if abs(code) <= 9 and len(rest) < _VARIED and (rest % 1).any():
        return False  # The end of a rescaled range.
    if 2 * counts.max() > counts.sum() and not (is_spelled and code < 0):
        # The few large values of an amount that is mostly 0 can lie anywhere.
        return is_spelled and bool(distance > 10 * extent)
    if not is_spelled:
        return code % 1 == 0 and bool(distance > (2 if len(rest) >= _VARIED else 10) * extent)
    return bool(distance >= 2 * np.median(np.diff(rest)) and (distance > extent / 2 or code < 0 <= rest[0]))
