"""Columns that name the subject, such as the patient, from which several rows come."""

from typing import Literal, NamedTuple

import numpy as np

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.screening.names import hint
from featpick.screening.relevance import is_relevant
from featpick.stats import resemblance
from featpick.stats.survey import Survey, in_sorting_order, positions, spread

FEWEST_LEVELS, MANY_LEVELS = 5, 15
_FEW_ROWS_EACH = 10
_MOST_ROWS, _MOST_CELLS, _MOST_EXAMINED = 50_000, 400_000, 6
_SURE = 3.0  # standard errors
# Strength is the resemblance in a typical column times that in the target. Generated subjects gave false
# signals from the first limit up, and few of the corpus's nominal predictors reach it.
_FLATTERING, PLAIN = 0.06, 0.3
_FIXED = 0.9

Verdict = Literal["sure", "likely", "possible"]
"""Rows are split unless it is only possible, and the user is asked unless it is sure."""


class Suspect(NamedTuple):
    """Levels that gather related rows, or may."""

    verdict: Verdict
    strength: float
    values: Floats
    column: int | None = None
    named: bool = False
    form: Literal["label", "number", "measurement"] = "label"
    """A label only names the subjects. So may a number that says nothing of their targets. A measurement of
    each subject, such as the height, stays a feature."""

    @property
    def groups(self) -> Ints:
        """Rows without a value may belong together, so they form one group."""
        return np.unique(self.values, return_inverse=True)[1]


def find_subjects(data: Dataset, survey: Survey, among: Mask, features: Mask, rows: Ints) -> list[Suspect]:
    """Judge the columns ``among`` on these rows, by how alike a level's are. The surest comes first."""
    among = among & (survey.distinct >= FEWEST_LEVELS) & (survey.distinct < survey.known)
    among &= 2 * survey.known > data.n_rows
    labels = positions(among & (survey.nominal | survey.whole)) if data.table.given_names else []
    named = [j for j in labels if _is_named(data.names[j], survey, j)][:_MOST_EXAMINED]
    among &= (survey.nominal | survey.numeric) & (4 * survey.distinct <= 3 * survey.known)
    suspects = []
    for j in dict.fromkeys([*named, *_most_suspect(data, survey, among)]):
        if suspect := judge(data, survey, features, rows, in_sorting_order(data, j), j, j in named):
            suspects += _with_form(suspect, data, survey, j)
    return sorted(suspects, key=lambda each: (not each.named, each.form != "label", -each.strength))


def judge(
    data: Dataset,
    survey: Survey,
    features: Mask,
    rows: Ints,
    values: Floats,
    j: int | None = None,
    named: bool = False,
    apart: Ints | None = None,
) -> Suspect | None:
    """Test the levels ``values``, on pairs of rows that the groups ``apart`` do not already keep together."""
    rows = spread(rows[~np.isnan(values[rows])], _MOST_ROWS)
    sizes = np.unique(values[rows], return_counts=True)[1]
    # An amount that is mostly 0, or a count of a word, has many values but hardly more than one level.
    if sizes.sum() ** 2 <= (FEWEST_LEVELS - 1) * (sizes @ sizes):
        return None
    pairs, many = rows[resemblance.pairs_by_level(values[rows])], len(sizes) >= MANY_LEVELS
    pairs = pairs if apart is None else pairs[:, apart[pairs[0]] != apart[pairs[1]]]
    if pairs.shape[1] < 2:
        return None
    # Equal ages or hours make rows alike, but neighbouring ones do so too. Only what equality adds counts.
    target, jumps = resemblance.of_target(data, pairs[:2]), resemblance.of_target(data, pairs)
    if data.supervised and not named and jumps.at_least(_SURE / 2) <= 0 and target.mean < _FIXED:
        return None
    others = resemblance.witnesses(survey, features & (np.arange(data.n_columns) != j))
    alike = resemblance.of_features(data, others, pairs)
    in_features, target_jumps = alike.at_least(_SURE) > 0, jumps.at_least(_SURE) > 0
    in_target = target.mean if data.supervised else alike.typical
    strength = in_features * max(alike.typical, 0) * in_target
    # A column that was set aside as the target under another name needs no subjects to fix it.
    fixes_target = target.mean >= _FIXED and (j is None or features[j]) and (named or (target_jumps and many))
    # A name tips a close call, but makes no subjects of a number whose size the target follows.
    tipped = named and (in_features or fixes_target)
    if named and many and j is not None:
        tipped = tipped or survey.nominal[j] or target_jumps or not is_relevant(data, j)
    verdict: Verdict
    if tipped or (many and strength >= _FLATTERING and target.mean >= _FIXED):
        verdict = "sure"
    elif fixes_target or (many and strength >= _FLATTERING):
        # With a time of their own, users may well predict the later rows of known subjects.
        verdict = "likely" if data.time is None or fixes_target else "possible"
    elif in_features * alike.mean * in_target >= _FLATTERING * (1.5 if many else 3) or (
        named and target_jumps
    ):
        verdict = "possible"
    else:
        return None
    return Suspect(verdict, strength, values, j, named)


def _with_form(suspect: Suspect, data: Dataset, survey: Survey, j: int) -> list[Suspect]:
    numbered = survey.whole[j] and survey.high[j] - survey.low[j] < 1.3 * survey.distinct[j]
    if survey.nominal[j] or suspect.named or numbered:
        return [suspect]
    one_row_each = data.take(rows=np.unique(suspect.values, return_index=True)[1])
    if suspect.verdict != "possible" and survey.whole[j] and not is_relevant(one_row_each, j):
        return [suspect._replace(form="number")]
    # A split by a real predictor makes models extrapolate, so it takes more evidence.
    is_plain = suspect.verdict != "possible" and suspect.strength >= PLAIN
    return [suspect._replace(form="measurement")] * is_plain


def _is_named(name: str, survey: Survey, j: int) -> bool:
    """Whether a name speaks for subjects. ``store_id`` with many rows a level is more likely a category."""
    kind, few_rows_each = hint(name), survey.known[j] <= _FEW_ROWS_EACH * survey.distinct[j]
    return kind in ("subject", "person") or (kind == "id" and bool(few_rows_each))


def _most_suspect(data: Dataset, survey: Survey, among: Mask) -> list[int]:
    """Return the few columns whose equal cells most often go with equal targets."""
    rows, columns = spread(np.arange(data.n_rows), 4000), np.flatnonzero(among)
    in_runs = survey.rises[columns] + survey.falls[columns] < 2 * survey.distinct[columns]
    from_an_end = np.minimum(columns, data.n_columns - 1 - columns)
    columns = columns[np.lexsort((from_an_end, ~survey.nominal[columns], ~in_runs))][
        : _MOST_CELLS // len(rows)
    ]
    if data.supervised and len(columns) > _MOST_EXAMINED:
        sample = data.take(np.random.default_rng(0).permutation(rows), columns)
        columns = columns[np.argsort(resemblance.disagreement_within_levels(sample), kind="stable")]
    return columns[:_MOST_EXAMINED].tolist()
