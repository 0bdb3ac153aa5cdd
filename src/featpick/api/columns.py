"""Every input column's status and reason."""

import numpy as np
import polars as pl

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sampling import sample_rows
from featpick.data.space import Subset
from featpick.execution import spans
from featpick.models.least_squares import rebuilding_errors
from featpick.prepare import Prepared
from featpick.stats.association import association
from featpick.validation.nested import OuterFolds

_REPEATS = 0.7
_ROWS_COMPARED = 5000
_PAIRS_A_BLOCK = 1 << 22
_SCHEMA = {
    **dict.fromkeys(("name", "type", "status", "reason", "stand_in"), pl.String),
    **dict.fromkeys(("frequency", "rebuilt"), pl.Float64),
}


def column_table(
    prepared: Prepared, chosen: Subset, subsets: list[Subset], signal: bool | None, folds: OuterFolds
) -> pl.DataFrame:
    """Give every input column its one status and its reason."""
    data, space, n_columns = prepared.data, prepared.space, prepared.data.n_columns
    status, reasons = ["dropped"] * n_columns, ["adds too little to the kept columns"] * n_columns
    stand_ins: list[str | None] = [None] * n_columns
    shares, rebuilt = np.full((2, n_columns), np.nan)
    candidates = space.columns
    for j in np.setdiff1d(np.arange(n_columns), candidates).tolist():
        reasons[j] = "not on the shortlist"
    if subsets:
        picks = np.concatenate([space.columns_of(subset) for subset in subsets])
        shares[candidates] = np.bincount(picks, minlength=n_columns)[candidates] / len(subsets)
    if not data.supervised and folds.splits:
        rebuilt[candidates] = np.repeat(_rebuilt(folds, chosen), space.widths)

    if signal is False:
        reasons = ["no subset beat chance"] * n_columns
    else:
        kept, fixed = space.columns_of(chosen), space.columns_of(space.forced)
        for j in np.flatnonzero(np.isfinite(rebuilt)).tolist():
            reasons[j] = f"rebuilt from the kept columns with R² {rebuilt[j]:.2f}"
        dropped, sample = np.setdiff1d(candidates, kept), sample_rows(data, _ROWS_COMPARED, 0)
        for span in spans(len(dropped), _PAIRS_A_BLOCK // len(kept)):
            strengths = np.nan_to_num(association(sample, dropped[span], kept))
            for j, best, strength in zip(
                dropped[span], strengths.argmax(axis=1), strengths.max(axis=1), strict=True
            ):
                if strength >= _REPEATS:
                    stand_ins[j] = data.names[kept[best]]
                    reasons[j] = f"repeats {stand_ins[j]} (association {strength:.2f})"
        for j in kept:
            picked = (
                f"picked in {round(shares[j] * len(subsets))} of {len(subsets)} folds"
                if subsets
                else "picked"
            )
            status[j], reasons[j] = "kept", "kept on request" if j in fixed else picked
    for j, finding in prepared.set_aside.items():
        status[j], reasons[j] = "set_aside", str(finding.text)
        stand_ins[j] = finding.facts.get("twin")
    values = (data.names, data.types, status, reasons, stand_ins, shares, rebuilt)
    return pl.DataFrame(dict(zip(_SCHEMA, values, strict=True)), _SCHEMA, nan_to_null=True)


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
