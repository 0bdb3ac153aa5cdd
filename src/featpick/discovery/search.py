"""The sets of columns that matter given all the others."""

from dataclasses import dataclass

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.discovery.covariates import covariate_basis
from featpick.discovery.posterior import prepare_sampler
from featpick.discovery.sets import Candidate, choose_sets
from featpick.discovery.terms import NORMAL_SCORE, Dictionary
from featpick.discovery.whitening import one_row_a_group

_MARGIN = 0.5
_EFFORTS = (1, 4)
_MOST_ERROR = 0.1


@dataclass(frozen=True, eq=False)
class Found:
    sets: list[Candidate]
    probabilities: Floats
    settled: bool
    notes: tuple[str, ...]


def find_sets(data: Dataset, columns: Ints, covariates: Ints, fdr: float, seed: int) -> Found:
    rows = one_row_a_group(data)
    basis = covariate_basis(rows.take(columns=covariates), curved=True)
    rows, rng = rows.take(columns=columns), np.random.default_rng(seed)
    dictionary = Dictionary.of(rows)
    sampler, n_paired = prepare_sampler(rows, dictionary, basis, rng)
    for effort in _EFFORTS:
        draws = sampler.draws(effort, rng)
        uses = draws.uses.reshape(draws.uses.shape[0] * draws.uses.shape[1], -1)
        scores = dictionary.terms(dictionary.of_kind(draws.columns, NORMAL_SCORE)).values
        sets = choose_sets(uses, np.abs(scores @ scores.T) / rows.n_rows, _MARGIN * fdr)
        errors = [draws.uses[..., s.members].any(axis=2).mean(axis=1).std(ddof=1) / np.sqrt(len(draws.uses)) for s in sets]
        if settled := max(errors, default=0) < _MOST_ERROR:
            break
    return Found([Candidate(tuple(draws.columns[list(s.members)]), s.probability) for s in sets], uses.mean(0), settled, ())
