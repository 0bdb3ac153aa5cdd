"""The reasons: for the method, for the splits, and for every column's fate."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from featpick.api.result import Standing
from featpick.api.verify import Subset, Verifier
from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.sampling import sample_rows
from featpick.execution import spans
from featpick.models.least_squares import rebuilding_errors
from featpick.phrases import MODEL_NAMES, capital, listed
from featpick.screening.prepare import Prepared
from featpick.search.plan import Choice, Plan
from featpick.search.race import TIE, Lane
from featpick.stats.association import association
from featpick.validation.stability import frequencies

_REPEATS = 0.7
_ROWS_COMPARED = 5000
_PAIRS_A_BLOCK = 1 << 22
_SCHEMA = {
    **dict.fromkeys(("name", "type", "status", "reason", "stand_in"), pl.String),
    **dict.fromkeys(("frequency", "rebuilt"), pl.Float64),
}


def standings(lanes: Sequence[Lane], scale: float) -> tuple[Standing, ...]:
    def standing(lane: Lane) -> Standing:
        behind, reach, ran = lane.behind / scale, TIE * lane.error / scale, bool(lane.losses)
        method = lane.entrant.selector.method
        return Standing(
            method.key,
            method.title,
            behind if ran else None,
            (behind - reach, behind + reach) if ran else None,
            lane.ties,
            len(lane.losses),
            lane.seconds,
            lane.failure,
        )

    return tuple(map(standing, lanes))


def method_reason(choice: Choice, plan: Plan) -> str:
    if not choice.lanes:
        return choice.reason
    leader, *others = (lane for lane in choice.lanes if lane.losses)
    model = type(plan.model).__name__
    if isinstance(plan.model, str):
        model = "both a linear and a tree model" if plan.model == "auto" else MODEL_NAMES[plan.model]
    sentences = [f"It led a race of {len(choice.lanes)} methods, judged by {model}."]
    if ties := [_title(lane) for lane in others if lane.ties]:
        verb = "ties" if len(ties) == 1 else "tie"
        sentences.append(f"{capital(listed(ties, len(ties)))} {verb} with it.")
    if losers := [lane for lane in others if not lane.ties and lane.behind > 0]:
        last = max(losers, key=lambda lane: lane.behind)
        sentences.append(f"{capital(_title(last))} trails most{_blind_spot(last, leader)}.")
    n_changed = len(set(choice.units) - set(choice.leader_units))
    changed = f"replaced {n_changed} of its picks" if n_changed else "confirmed its picks"
    return " ".join([*sentences, f"Pooling the leaders and refining {changed}."])


def _title(lane: Lane) -> str:
    return lane.entrant.selector.method.title


def _blind_spot(loser: Lane, leader: Lane) -> str:
    own, best = loser.entrant.selector.method, leader.entrant.selector.method
    if best.sees_redundancy and not own.sees_redundancy:
        return ": it cannot see that columns repeat each other"
    if best.sees_interactions and not own.sees_interactions:
        return ": it cannot see columns that matter only together"
    return ""


def split_in_words(verifier: Verifier) -> str:
    data, splitter = verifier.problem.data, verifier.problem.splitter
    words = f"{len(verifier.splits)} folds"
    if data.time is not None:
        words += ", each tested on later rows than it was trained on"
        words += f" with a gap of {splitter.gap} steps" if splitter.gap else ""
    return words + ("" if data.groups is None else ", with no group on both sides")


def column_table(
    prepared: Prepared, choice: Choice, subsets: list[Subset], signal: bool | None, verifier: Verifier
) -> pl.DataFrame:
    """Give every input column its one status and its reason."""
    data, n_columns = prepared.data, prepared.data.n_columns
    status, reasons = ["dropped"] * n_columns, ["adds too little to the kept columns"] * n_columns
    stand_ins: list[str | None] = [None] * n_columns
    shares, rebuilt = np.full((2, n_columns), np.nan)
    candidates = prepared.columns_of(range(len(prepared.units)))
    for j in np.setdiff1d(np.arange(n_columns), candidates).tolist():
        reasons[j] = "not on the shortlist"
    if subsets:
        shares[candidates] = frequencies([prepared.columns_of(subset) for subset in subsets], n_columns)[
            candidates
        ]
    if data.task == "unsupervised" and verifier.splits:
        rebuilt[candidates] = np.repeat(_rebuilt(verifier, choice.units), list(map(len, prepared.units)))

    if signal is False:
        reasons = ["no subset beat chance"] * n_columns
    else:
        kept, fixed = prepared.columns_of(choice.units), prepared.columns_of(range(prepared.n_fixed))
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
        status[j], reasons[j] = "set_aside", finding.reason
        stand_ins[j] = None if finding.twin is None else data.names[finding.twin]
    values = (data.names, data.types, status, reasons, stand_ins, shares, rebuilt)
    return pl.DataFrame(dict(zip(_SCHEMA, values, strict=True)), _SCHEMA, nan_to_null=True)


def clustered(data: Dataset, columns: Ints) -> tuple[Ints, Floats]:
    """Return an order that puts like columns side by side, and their associations in that order."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    strengths = np.nan_to_num(association(sample_rows(data, _ROWS_COMPARED, 0), columns, columns))
    distances = np.clip(1 - strengths[np.triu_indices(len(columns), 1)], 0, 1)
    order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    return order, strengths[np.ix_(order, order)]


def _rebuilt(verifier: Verifier, units: Subset) -> Floats:
    """Each unit's held-out R² when rebuilt from ``units``; NaN for those."""
    problem, totals = verifier.problem, np.zeros((2, verifier.problem.n_units))
    for split in verifier.splits:
        totals += np.array(rebuilding_errors(problem, units, split)) @ problem.weights[split.test]
    return 1 - totals[0] / np.where(totals[1] > 0, totals[1], np.nan)
