"""Every input column's status and reason."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from featpick.api.contributions import Contribution
from featpick.api.score import defined
from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sampling import sample_rows
from featpick.data.space import Subset
from featpick.execution import spans
from featpick.models.least_squares import rebuilding_errors
from featpick.prepare import Prepared
from featpick.stats.association import association
from featpick.stats.evidence import evidence_alone
from featpick.validation.nested import OuterFolds

_REPEATS = 0.7
_ROWS_COMPARED = 5000
_PAIRS_A_BLOCK = 1 << 22
_SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("name", "type", "status", "reason", "stand_in"), pl.String),
    **dict.fromkeys(("frequency", "rebuilt", "loss_without"), pl.Float64),
    "direction": pl.String,
    "substitutes": pl.List(pl.String),
    "substitute_costs": pl.List(pl.Float64),
}
_ADDS_LITTLE = "adds too little to the kept columns"
_UNRELATED = math.log(0.05)


def column_table(
    prepared: Prepared,
    chosen: Subset,
    subsets: list[Subset],
    signal: bool | None,
    folds: OuterFolds,
    worth: dict[int, Contribution],
    directions: dict[int, str],
) -> pl.DataFrame:
    """Give every input column its one status and its reason, and each kept one its worth."""
    data, space, names = prepared.data, prepared.space, prepared.data.names
    cells: dict[str, Any] = {key: [None] * data.n_columns for key in _SCHEMA}
    cells |= {"name": names, "type": data.types, "status": ["dropped"] * data.n_columns}
    cells["reason"] = [
        "no subset beat chance" if signal is False else "not on the shortlist"
    ] * data.n_columns
    cells["frequency"], cells["rebuilt"] = np.full((2, data.n_columns), np.nan)

    def enter(j: int, **values: Any) -> None:
        for key, value in values.items():
            cells[key][j] = value

    if subsets:
        picks = np.bincount(
            np.concatenate([space.columns_of(each) for each in subsets]), minlength=data.n_columns
        )
        cells["frequency"][space.columns] = picks[space.columns] / len(subsets)
    if not data.supervised and folds.splits:
        cells["rebuilt"][space.columns] = np.repeat(_rebuilt(folds, chosen), space.widths)
    if signal is not False:
        kept = space.columns_of(chosen)
        for j, reason, stand_in in _why_dropped(
            data, np.setdiff1d(space.columns, kept), kept, cells["rebuilt"]
        ):
            enter(j, reason=reason, stand_in=stand_in)
        for j in kept.tolist():
            picked = f"picked in {picks[j]} of {len(subsets)} folds" if subsets else "picked"
            enter(j, status="kept", reason=picked, direction=directions.get(j))
        for j in space.columns_of(space.forced).tolist():
            enter(j, reason="kept on request")
    for group, (loss, substitutes) in worth.items():
        costs = {names[other]: defined(cost) for other, cost in substitutes.items()}
        enter(
            group, loss_without=defined(loss), substitutes=list(costs), substitute_costs=list(costs.values())
        )
        for other, cost in substitutes.items():
            if cells["stand_in"][other] is None and math.isfinite(cost):
                reason = f"resembles {names[group]}; in its place the score changes by {-cost:+.3f}"
                enter(other, stand_in=names[group], reason=reason)
    for j in space.columns_of(prepared.covariates).tolist():
        enter(j, status="covariate", reason="adjusted for")
    for j, finding in prepared.set_aside.items():
        enter(j, status="set_aside", reason=str(finding.text), stand_in=finding.facts.get("twin"))
    if space.costs is None:
        return pl.DataFrame(cells, _SCHEMA, nan_to_null=True)
    cells["cost"] = np.full(data.n_columns, np.nan)
    cells["cost"][space.groups] = space.costs[space.groups]
    for j in space.columns_of(space.without(space.within_reach)).tolist():
        enter(j, reason="costs more than the budget allows")
    cells["reason"] = [
        f"{_ADDS_LITTLE} for its price" if own == _ADDS_LITTLE else own for own in cells["reason"]
    ]
    return pl.DataFrame(cells, _SCHEMA | {"cost": pl.Float64}, nan_to_null=True)


def _why_dropped(
    data: Dataset, dropped: Ints, kept: Ints, rebuilt: Floats
) -> Iterator[tuple[int, str, str | None]]:
    """Yield each dropped column with its reason, and the kept column that it repeats, if any."""
    sample = sample_rows(data, _ROWS_COMPARED, 0)
    # Only where the sample is the whole table can it show that a column says nothing.
    is_tested = data.supervised and sample is data and len(dropped)
    log_p = evidence_alone(sample.take(columns=dropped)) if is_tested else np.full(len(dropped), -np.inf)
    for span in spans(len(dropped), _PAIRS_A_BLOCK // len(kept)):
        strengths = np.nan_to_num(association(sample, dropped[span], kept))
        closest = kept[strengths.argmax(axis=1)].tolist(), strengths.max(axis=1).tolist()
        for j, own_log_p, best, strength in zip(dropped[span].tolist(), log_p[span], *closest, strict=True):
            if strength >= _REPEATS:
                yield j, f"repeats {data.names[best]} (association {strength:.2f})", data.names[best]
            elif math.isfinite(rebuilt[j]):
                yield j, f"rebuilt from the kept columns with R² {rebuilt[j]:.2f}", None
            elif own_log_p > _UNRELATED:
                yield j, "shows no association with the target", None
            else:
                yield j, _ADDS_LITTLE, None


def clustered(data: Dataset, columns: Ints) -> tuple[Ints, Floats]:
    """Return an order that puts like columns side by side, and their associations in that order."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    strengths = np.nan_to_num(association(sample_rows(data, _ROWS_COMPARED, 0), columns, columns))
    distances = np.clip(1 - strengths[np.triu_indices(len(columns), 1)], 0, 1)
    order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    return order, strengths[np.ix_(order, order)]


def _rebuilt(folds: OuterFolds, groups: Subset) -> Floats:
    """Each group's held-out R² when rebuilt from ``groups``; NaN for those."""
    problem, totals = folds.problem, np.zeros((2, len(folds.problem.space)))
    for split in folds.splits:
        totals += np.array(rebuilding_errors(problem, groups, split)) @ problem.weights[split.test]
    return 1 - totals[0] / np.where(totals[1] > 0, totals[1], np.nan)
