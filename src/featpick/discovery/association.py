"""Each column's own association with the target, given the covariates and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit
from scipy.stats import false_discovery_control

from featpick.arrays import Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.data.survival import Survival
from featpick.discovery.covariates import beyond, covariate_basis, orthonormal
from featpick.discovery.regression import inverse_gram, logistic_test, partial_out, pillai_test
from featpick.discovery.whitening import along_time, membership
from featpick.execution import run, spans
from featpick.stats.bins import level_codes
from featpick.stats.survey import ranks, standardised
from featpick.validation.metrics import positive_class_of

_BLOCK_CELLS = 1 << 18
_LEVEL_CELLS, _MOST_LEVELS = 1 << 24, 250
_MOST_PERIODS, _FEWEST_PERIODS = 50, 10
_FEWEST_EXPECTED = 5  # Cochran's rule
_PER_DEVIATION = "per standard deviation"


def associations(
    data: Dataset, columns: Sequence[int] | Ints, covariates: Sequence[int] | Ints = ()
) -> pl.DataFrame:
    """Test each of ``columns`` in a model of its own with the ``covariates``; both are positions in ``data``.

    Return a row for each: ``name``, ``effect``, the ``low`` and ``high`` ends of its 95% interval, the
    ``contrast`` that it is for, ``p_value`` and ``q_value``. `effect_unit` names the unit. A column is tested
    on the rows where it is known, and has nulls if it cannot be. Row weights play no part.

    >>> data = Dataset.of([[0], [0], [0], [1], [1], [1]], [0.5, 1.5, 2.5, 4.5, 5.5, 6.5])
    >>> found = associations(data, [0]).row(0, named=True)
    >>> round(found["effect"], 6), found["contrast"], round(found["p_value"], 3)
    (4.0, '1 against 0', 0.008)
    """
    tested = data.take(columns=np.asarray(columns, np.intp))
    tests = _Tests(tested, covariate_basis(data.take(columns=np.asarray(covariates, np.intp))))
    plain = np.flatnonzero(tested.n_levels <= 2)
    size = _BLOCK_CELLS // (data.n_rows * max(len(tests.basis), len(tests.outcome)))
    batches = [
        *(plain[span] for span in spans(len(plain), size)),
        *np.flatnonzero(tested.n_levels > 2)[:, None],
    ]
    figures, contrasts = np.empty((4, tested.n_columns)), np.empty(tested.n_columns, object)
    for batch, (found, named) in zip(batches, run(tests.of, batches), strict=True):
        figures[:, batch], contrasts[batch] = found, named
    q_values, is_tested = figures[3].copy(), ~np.isnan(figures[3])
    contrasts[~is_tested] = None
    if is_tested.any():
        q_values[is_tested] = false_discovery_control(q_values[is_tested])
    frame = pl.DataFrame(
        {
            "name": pl.Series(tested.names, dtype=pl.String),
            **dict(zip(("effect", "low", "high"), figures, strict=False)),
            "contrast": pl.Series(contrasts.tolist(), dtype=pl.String),
            "p_value": figures[3],
            "q_value": q_values,
        }
    )
    return frame.fill_nan(None)


def effect_unit(data: Dataset) -> str:
    """Name what the effects of `associations` measure."""
    if (positive := positive_class_of(data, None)) is not None:
        return f"log odds ratio of class {data.target.classes[positive]}"
    if data.n_classes:
        return "log odds ratio"
    if isinstance(data.target, Survival):
        return "change in Gehan's score of risk"
    what = {"original": "the target", "log": "the target's logarithm", "rank": "the target's rank"}
    return f"change in {what[data.target.scale]}"


class _Batch(NamedTuple):
    terms: Floats  # (n_columns, n_terms, n_rows)
    known: Mask
    contrasts: list[list[str]]


@dataclass(frozen=True)
class _Clustered:
    p_value: Floats
    inflation: Floats
    """The robust variance over the variance for independent rows, for each term and output."""
    freedom: Floats


class _Tests:
    """What the tests of all columns share."""

    def __init__(self, data: Dataset, basis: Floats) -> None:
        self.data, self.basis, self.outcome = data, basis, data.target.contrasts()
        if positive_class_of(data, None) == 0:
            self.outcome = 1 - self.outcome
        self.filter = None if data.time is None else along_time(data, beyond(basis, self.outcome))
        self.filtered = (
            (basis, self.outcome)
            if self.filter is None
            else (orthonormal(self.filter(basis)), self.filter(self.outcome))
        )
        self.clusterings = [] if data.groups is None else [membership(data.groups)]
        if data.time is not None:
            n_periods = min(_MOST_PERIODS, int(np.sqrt(data.n_rows)))
            periods = membership((ranks(data.time) * n_periods / data.n_rows).astype(np.intp))
            # A few visits of each subject are no series, and the groups already cover them.
            if data.groups is None or periods.shape[1] >= _FEWEST_PERIODS:
                self.clusterings.append(periods)

    @cached_property
    def _of_whole_outcome(self) -> tuple[Floats, Ints]:
        """It takes the cube of the classes, and serves every column without a missing cell."""
        return inverse_gram(beyond(*self.filtered)[None])

    def of(self, columns: Ints) -> tuple[Floats, list[str]]:
        """Return the effects, the ends of their intervals and the p-values, and name the contrasts."""
        data = self.data
        batch = _levels(data, columns[0]) if data.n_levels[columns[0]] > 2 else _numbers(data, columns)
        with np.errstate(divide="ignore", invalid="ignore"):
            figures, term, output = self._test(batch)
        named = [contrasts[t] for contrasts, t in zip(batch.contrasts, term, strict=True)]
        if data.n_classes > 2:
            present = np.unique(data.y)[-len(self.outcome) :]
            classes = [data.target.classes[c] for c in present[output]]
            named = [f"{each}, for class {label}" for each, label in zip(named, classes, strict=True)]
        return figures, named

    def _test(self, batch: _Batch) -> tuple[Floats, Ints, Ints]:
        basis, outcome = self.filtered
        terms, outcome, freedom = partial_out(basis, batch.known, self._along_time(batch), outcome)
        cross, own = terms @ outcome.mT, (terms**2).sum(axis=2)[..., None]
        own[own < 1e-12 * terms.shape[2]] = np.nan
        totals = (outcome**2).sum(axis=2)[:, None]
        # The effect is that of the level and the class that stand out most.
        strength = np.nan_to_num(cross**2 / (own * totals), nan=-1, posinf=-1).reshape(len(terms), -1)
        term, output = np.divmod(strength.argmax(axis=1), outcome.shape[1])
        best = np.arange(len(terms)), term, output
        of_outcome = self._of_whole_outcome if batch.known.all() else None
        p_value, spare = pillai_test(terms, outcome, freedom, of_outcome), freedom - 1.0
        is_tested = ~np.isnan(p_value)
        if self.data.n_classes:
            fit = logistic_test(self.basis, batch.known, batch.terms[best[:2]], self.outcome[output])
            effect, error, spare = fit.slope, fit.error, np.full(len(terms), np.inf)
            # The joint test fails when a rare value meets a rare class, so the best contrast must then agree.
            support = np.nanmin(own[..., 0] ** 2 / (np.square(terms**2)).sum(axis=2), axis=1, initial=np.inf)
            rarest = min(self.outcome.mean(axis=1).min(), 1 - self.outcome.mean(axis=1).max())
            floor = np.minimum(fit.p_value * strength.shape[1], 1) * (support * rarest < _FEWEST_EXPECTED)
            p_value = fit.p_value if strength.shape[1] == 1 else np.fmax(p_value, floor)
        else:
            unit = np.ptp(self.data.y) / np.ptp(self.outcome) if self.outcome.any() else np.nan
            effect = unit * (cross / own)[best]
            error = unit * np.sqrt(np.maximum(totals - cross**2 / own, 0) / own)[best] / np.sqrt(spare)
        if self.clusterings:
            found = [_clustered(members, basis, batch.known, terms, outcome) for members in self.clusterings]
            p_value = np.max([each.p_value for each in found], axis=0)
            error = error * np.sqrt(np.max([each.inflation[best] for each in found], axis=0))
            spare = np.min([each.freedom[best] for each in found], axis=0)
        reach = error * stdtrit(np.minimum(spare, 1e9), 0.975)
        return np.where(is_tested, [effect, effect - reach, effect + reach, p_value], np.nan), term, output

    def _along_time(self, batch: _Batch) -> Floats:
        """Filter the terms as the outcome was. A missing cell is interpolated, for the rows after it."""
        if self.filter is None or self.data.time is None:
            return batch.terms
        terms, time = batch.terms.copy(), self.data.time
        for j in np.flatnonzero(batch.known.any(axis=1) & ~batch.known.all(axis=1)):
            rows = np.flatnonzero(batch.known[j])
            rows = rows[np.argsort(time[rows], kind="stable")]
            for term in terms[j]:
                term[~batch.known[j]] = np.interp(time[~batch.known[j]], time[rows], term[rows])
        return self.filter(terms.reshape(-1, terms.shape[2])).reshape(terms.shape)


def _clustered(members: Any, basis: Floats, known: Mask, terms: Floats, outcome: Floats) -> _Clustered:
    """A t test of the clusters' scores, with Bonferroni's correction for several terms or outputs."""

    def by_cluster(values: Floats) -> Floats:
        return (values.reshape(-1, values.shape[-1]) @ members).reshape(*values.shape[:-1], -1)

    sizes, own = members.sum(axis=0), (terms**2).sum(axis=2)[..., None]
    n_clusters = np.count_nonzero(by_cluster(1.0 * known), axis=1)[:, None, None]
    # A covariate that is constant in each cluster takes a degree of freedom from terms that are so too.
    between = (by_cluster(terms) ** 2 / sizes).sum(axis=2)[..., None] / own
    freedom = n_clusters - 1 - between * ((by_cluster(basis) ** 2 / sizes).sum() - 1)
    scores = np.stack([by_cluster(terms * outcome[:, c, None]) for c in range(outcome.shape[1])], axis=2)
    total = scores.sum(axis=3)
    variance = ((scores**2).sum(axis=3) - total**2 / n_clusters) * n_clusters / freedom
    freedom = np.where((freedom >= 1) & (own > 1e-12 * terms.shape[2]), freedom, np.nan) + 0 * total
    p_values = 2 * stdtr(freedom, -np.abs(total) / np.sqrt(np.maximum(variance, 0)))
    p_values = p_values.reshape(len(terms), -1)
    p_value = np.minimum(np.fmin.reduce(p_values, axis=1) * np.isfinite(p_values).sum(axis=1), 1)
    plain = (own * (outcome**2).sum(axis=2)[:, None] - total**2) / known.sum(axis=1)[:, None, None]
    return _Clustered(p_value, variance / plain, freedom)


def _numbers(data: Dataset, columns: Ints) -> _Batch:
    """A number counts in standard deviations, and a column of two values from one to the other."""
    block = data.block(columns)
    known = ~np.isnan(block)
    low, high = (extreme.reduce(block, axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    terms, contrasts = standardised(block), [[_PER_DEVIATION]] * len(columns)
    for j in np.flatnonzero(((block == low) | (block == high) | ~known).all(axis=1) & (low < high)[:, 0]):
        terms[j] = block[j] == high[j]
        contrasts[j] = [" against ".join(value_name(data, columns[j], end[j, 0]) for end in (high, low))]
    terms[(low == high)[:, 0]] = 0
    return _Batch(terms[:, None], known, contrasts)


def _levels(data: Dataset, column: int) -> _Batch:
    values = data.block(np.array([column]))[0]
    codes, n_codes = level_codes(values, most=max(2, min(_MOST_LEVELS, _LEVEL_CELLS // data.n_rows)))
    terms, names = codes == np.arange(n_codes)[:, None], []
    for rows in terms:
        levels = np.unique(values[rows])
        names.append(value_name(data, column, levels[0]) if len(levels) == 1 else "the rare levels")
    return _Batch(
        1.0 * terms[None], ~np.isnan(values)[None], [[f"{name} against the rest" for name in names]]
    )


def value_name(data: Dataset, column: int, value: float) -> str:
    """Return a cell as the user wrote it."""
    if data.n_levels[column]:
        return str(data.table.levels[int(data.columns[column])][int(value)])
    return f"{value:g}"
