"""The sets of columns that matter given all the others."""

from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.discovery.covariates import covariate_basis
from featpick.discovery.likelihood import MOST_CLASSES
from featpick.discovery.posterior import Draws, most_terms, prepare_sampler
from featpick.discovery.sets import Candidate, choose_sets
from featpick.discovery.terms import NORMAL_SCORE, Dictionary
from featpick.discovery.whitening import one_row_a_group
from featpick.memory import require

# The model is never quite right, so the expected errors get only this share of the rate asked. At a rate
# of 0.1, 4 to 6% of the sets were then false on planted targets on real columns; 0.7 added 0.01 of power.
_MARGIN = 0.5
# The chains run again, four times as long, if a probability's standard error is above the limit.
_EFFORTS, _MOST_ERROR = (1, 4), 0.1


@dataclass(frozen=True, eq=False)
class Found:
    """The outcome of `find_sets`. Columns are given by their places among the candidates."""

    sets: list[Candidate]
    probabilities: Floats
    """For each column, the share of draws that use it."""
    settled: bool = True
    notes: tuple[str, ...] = ()


def find_sets(data: Dataset, columns: Ints, covariates: Ints, fdr: float, seed: int) -> Found:
    """Return disjoint sets of ``columns``, of which about a share ``fdr`` at most hold none that matters."""
    rows = one_row_a_group(data)
    basis, notes = covariate_basis(rows.take(columns=covariates), curved=True), _notes_on_rows(data, rows)
    rows, rng = rows.take(columns=columns), np.random.default_rng(seed)
    _require_memory(rows)
    dictionary, probabilities = Dictionary.of(rows), np.zeros(len(columns))
    sampler, n_unpaired = prepare_sampler(rows, dictionary, basis, rng)
    if sampler is None:
        return Found([], probabilities, notes=tuple(notes))
    for effort in _EFFORTS:
        draws = sampler.draws(effort, rng)
        scores = dictionary.terms(dictionary.of_kind(draws.columns, NORMAL_SCORE)).values
        sets = choose_sets(np.concatenate(draws.uses), np.abs(scores @ scores.T) / rows.n_rows, _MARGIN * fdr)
        if agree := _largest_error(draws, sets) < _MOST_ERROR:
            break
    if not agree:
        notes.append(
            "The sampling has not settled: its chains disagree about some columns, so another seed may give "
            "other sets, and the false discovery rate is in doubt."
        )
    if draws.is_full:
        notes.append(
            "The sampling has not settled: more columns matter than a model can hold, so some are missed, "
            "and others may be found in their place."
        )
    if n_unpaired:
        notes.append(
            f"Interactions were sought among the {len(columns) - n_unpaired:,} most promising columns."
        )
    probabilities[draws.columns] = draws.uses.mean(axis=(0, 1))
    sets = [each._replace(members=tuple(draws.columns[list(each.members)].tolist())) for each in sets]
    return Found(sets, probabilities, agree and not draws.is_full, tuple(notes))


def _require_memory(data: Dataset) -> None:
    """The dictionary takes five bytes a cell and a few numbers a term; the pool is held several times."""
    needed = (5 * data.n_rows + 1500) * data.n_columns
    needed += 20 * data.n_rows * min(most_terms(data.n_rows), 25 * data.n_columns)
    what = f"A search of all {data.n_rows:,} x {data.n_columns:,} cells"
    require(needed, what, "Exclude some columns, or take a sample of the rows", data.memory)


def _largest_error(draws: Draws, sets: list[Candidate]) -> float:
    """Return the largest standard error, between chains, of a set's or another column's probability."""
    others = np.delete(draws.uses, [j for each in sets for j in each.members], axis=2)
    present = np.dstack([others, *(draws.uses[..., each.members].any(axis=2) for each in sets)])
    return float(present.mean(axis=1).std(axis=0, ddof=1).max(initial=0) / np.sqrt(len(present)))


def _notes_on_rows(data: Dataset, rows: Dataset) -> list[str]:
    notes = []
    if rows is not data:
        notes.append(
            f"The target is the same within each group, so sets rest on the means of {rows.n_rows:,} groups."
        )
    if len(data.target.contrasts()) > MOST_CLASSES and data.n_classes:
        notes.append(f"For the sets, all but the {MOST_CLASSES - 1} largest classes count as one.")
    return notes
