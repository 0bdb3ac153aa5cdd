"""Columns that name the subject, such as the patient, from which several rows come."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.screening.findings import Question
from featpick.screening.names import hint
from featpick.screening.relevance import is_relevant
from featpick.stats import resemblance
from featpick.stats.survey import Survey, column, positions, spread

_FEWEST_LEVELS, MANY_LEVELS = 5, 15
_FEW_ROWS_EACH = 10
_MOST_ROWS, _MOST_CELLS, _MOST_EXAMINED = 50_000, 400_000, 6
_SURE = 3.0  # standard errors
# Resemblance in a typical column times that in the target. Of the corpus's nominal predictors, few reach it.
_FLATTERING = 0.06
_PLAIN = 0.3  # asked of a measurement, since a split by a real predictor makes models extrapolate
_FIXED = 0.9


@dataclass(frozen=True, eq=False)
class Suspect:
    """A column whose levels gather related rows, or may."""

    column: int
    verdict: Literal["sure", "likely", "possible"]
    """Rows are split by it unless it is only possible, and the user is asked unless it is sure."""
    strength: float
    named: bool
    form: Literal["label", "number", "measurement"]
    """A label only names the subjects. A number may: it says nothing of their targets. A measurement of each
    subject, such as the height, stays a feature."""


def find_subjects(data: Dataset, survey: Survey, among: Mask, features: Mask) -> list[Suspect]:
    """Judge the columns ``among`` by how alike the rows of a level are; the strongest comes first."""
    sample = data if data.n_rows <= _MOST_ROWS else data.take(rows=spread(np.arange(data.n_rows), _MOST_ROWS))
    among = among & (survey.distinct >= _FEWEST_LEVELS) & (survey.distinct < survey.known)
    among &= 2 * survey.known > data.n_rows
    labels = positions(among & (survey.nominal | survey.whole)) if data.table.given_names else []
    named = [j for j in labels if _is_named(data.names[j], survey, j)][:_MOST_EXAMINED]
    among &= (survey.nominal | survey.numeric) & (4 * survey.distinct <= 3 * survey.known)
    examined = dict.fromkeys([*named, *_most_suspect(sample, survey, among)])
    suspects = (judge(sample, survey, j, features, j in named) for j in examined)
    return sorted(
        filter(None, suspects),
        key=lambda suspect: (not suspect.named, suspect.form != "label", -suspect.strength),
    )


def judge(
    data: Dataset, survey: Survey, j: int, features: Mask, named: bool = False, apart: Ints | None = None
) -> Suspect | None:
    """Test one column, on pairs of rows that the groups ``apart`` do not already keep together."""
    values = column(data, j)
    _, first_rows, sizes = np.unique(values[~np.isnan(values)], return_index=True, return_counts=True)
    # An amount that is mostly 0, or a count of a word, has many values but hardly more than one level.
    if sizes.sum() ** 2 < (_FEWEST_LEVELS - 1) * (sizes @ sizes):
        return None
    many, nominal = len(sizes) >= MANY_LEVELS, bool(survey.nominal[j])
    pairs = _pairs(values)
    pairs = pairs if apart is None else pairs[:, apart[pairs[0]] != apart[pairs[1]]]
    if pairs.shape[1] < 2:
        return None
    # Equal measurements make rows alike, but neighbouring ones do so too. Only what equality adds counts.
    beyond_size = pairs[:2] if nominal else pairs
    target, jumps = (resemblance.of_target(data, each) for each in (pairs[:2], beyond_size))
    supervised = data.task != "unsupervised"
    if supervised and not named and jumps.at_least(_SURE / 2) <= 0 and target.mean < _FIXED:
        return None
    others = resemblance.witnesses(survey, features & (np.arange(data.n_columns) != j))
    alike = resemblance.of_features(data, others, beyond_size)
    in_features = alike.at_least(_SURE) > 0
    in_target = target.mean if supervised else alike.typical
    strength = in_features * max(alike.typical, 0) * in_target
    # A column that was set aside as the target under another name has no need of subjects to fix it.
    fixes_target = target.mean >= _FIXED and features[j] and (named or (jumps.mean >= _FIXED / 2 and many))
    target_jumps = jumps.at_least(_SURE) > 0
    # A name tips a close call, but makes no subjects of a number whose size the target follows.
    tipped = named and (
        in_features or fixes_target or (many and (nominal or target_jumps or not is_relevant(data, j)))
    )
    in_some_columns = in_features * alike.mean * in_target >= _FLATTERING * (1.5 if many else 3)
    verdict: Literal["sure", "likely", "possible"]
    if tipped or (many and strength >= _FLATTERING):
        verdict = "sure"
    elif fixes_target:
        verdict = "likely"
    elif in_some_columns or (named and target_jumps):
        verdict = "possible"
    else:
        return None
    numbered = survey.whole[j] and survey.high[j] - survey.low[j] < 1.3 * survey.distinct[j]
    one_row_each = data.take(rows=np.flatnonzero(~np.isnan(values))[first_rows])
    if nominal or named or numbered:
        return Suspect(j, verdict, strength, named, "label")
    if survey.whole[j] and verdict != "possible" and not is_relevant(one_row_each, j):
        return Suspect(j, verdict, strength, named, "number")
    return Suspect(j, verdict, strength, named, "measurement") if strength >= _PLAIN and many else None


def question_subjects(name: str, j: int, is_split_by: bool) -> Question:
    if is_split_by:
        return Question(j, f"Each level of {name} has one target. Is it a feature? If so, keep it.")
    return Question(
        j, f"The rows of each level of {name} are alike. Does it name subjects? If so, give it as the groups."
    )


def as_groups(data: Dataset, j: int) -> Ints:
    """Number a column's values in order. Rows without one may belong together, so they form one group."""
    return np.unique(column(data, j), return_inverse=True)[1]


def _is_named(name: str, survey: Survey, j: int) -> bool:
    """Whether a name speaks for subjects. ``store_id`` with many rows a level is more likely a category."""
    kind = hint(name)
    few_rows_each = survey.known[j] <= _FEW_ROWS_EACH * survey.distinct[j]
    return kind in ("subject", "person") or (kind == "id" and bool(few_rows_each))


def _pairs(values: Floats) -> Ints:
    """Pair each row with another of its level, and with a control from a neighbouring level."""
    known = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(values)))
    order = known[np.argsort(values[known], kind="stable")]
    _, starts, level, sizes = np.unique(values[order], True, True, True)
    places = np.flatnonzero(np.diff(level) == 0)
    neighbour = np.abs(level[places] - 1)
    return order[np.array([places, places + 1, starts[neighbour] + places % sizes[neighbour]])]


def _most_suspect(data: Dataset, survey: Survey, among: Mask) -> list[int]:
    """Return the few columns whose equal cells most often go with equal targets."""
    rows = np.random.default_rng(0).permutation(data.n_rows)[:4000]
    columns = np.flatnonzero(among)
    in_runs = survey.rises[columns] + survey.falls[columns] < 2 * survey.distinct[columns]
    from_an_end = np.minimum(columns, data.n_columns - 1 - columns)
    columns = columns[np.lexsort((from_an_end, ~survey.nominal[columns], ~in_runs))][
        : _MOST_CELLS // len(rows)
    ]
    if data.task == "unsupervised" or len(columns) <= _MOST_EXAMINED:
        return columns[:_MOST_EXAMINED].tolist()
    sample = data.take(rows=rows)
    block = sample.block(columns)
    order = block.argsort(axis=1)
    equal = np.diff(np.take_along_axis(block, order, axis=1)) == 0
    steps = np.abs(np.diff((sample.y if data.n_classes else sample.y.argsort().argsort())[order]))
    steps = steps > 0 if data.n_classes else steps
    unlike = ((steps * equal).sum(axis=1) + 3 * steps.mean()) / (equal.sum(axis=1) + 3)
    return columns[np.argsort(unlike, kind="stable")[:_MOST_EXAMINED]].tolist()
