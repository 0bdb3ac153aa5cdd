"""Change points: where, in a series of related rows, one run of them ends and the next begins."""

import numpy as np

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.stats.resemblance import target_terms

_MOST_STRETCHES, _FOLDS, _FEW_VALUES = 50, 5, 15


def stretches(data: Dataset, terms: Floats, by_target: bool, is_strong: bool) -> Ints | None:
    """Cut the rows where the standardised ``terms`` jump; return each row's stretch.

    Return None if the rows drift strongly without such jumps, and so must be tested forward in time. Rows
    that drift a little, or are sorted by the target, are cut at their widest jumps into a few stretches.
    """
    from scipy.ndimage import maximum_filter1d

    reach, n_rows = reach_of(terms), data.n_rows
    within, jumps = _lagged(terms, 1), _jumps(terms, reach) / len(terms)
    # The jump at a run's end is twice the resemblance, on top of the noise in two means of ``reach`` rows.
    least = within + 2 * (1 - within) / reach
    if not by_target:
        jumps += within * _jumps(target_terms(data), reach) / 2
    ends = np.flatnonzero((jumps == maximum_filter1d(jumps, 2 * reach + 1)) & (jumps > least))
    in_runs = len(ends) >= 2 * _FOLDS and _across(terms, ends, 0) < within / 2
    in_runs = in_runs and _across(terms, ends, reach) < within / 4
    if is_strong and not (in_runs or by_target):
        return None
    cuts = [np.flatnonzero(np.diff(data.y)) + 1 if by_target and has_few_values(data) else ends[:0]]
    for part in np.split(np.arange(n_rows), cuts[0]):
        own = ends[(ends >= part[0] + reach) & (ends <= part[-1] + 1 - reach)]
        if in_runs and len(own):
            cuts.append(
                own[np.argsort(-jumps[own])[: max(2 * _FOLDS, _MOST_STRETCHES * len(part) // n_rows)]]
            )
        else:
            n_pieces = max(_FOLDS, 3 * _FOLDS * len(part) // n_rows)
            windows = np.array_split(part, 2 * n_pieces + 1)[2:-1:2]
            cuts.append(np.array([each[jumps[each].argmax()] for each in windows if len(each)], np.intp))
    return np.searchsorted(np.unique(np.concatenate(cuts)), np.arange(n_rows), "right")


def has_few_values(data: Dataset) -> bool:
    return data.n_classes > 0 or len(np.unique(data.y)) <= _FEW_VALUES


def reach_of(terms: Floats) -> int:
    """Return how many rows apart the resemblance is still half as strong as between neighbours."""
    half, lag = _lagged(terms, 1) / 2, 1
    while (further := max(lag + 1, lag * 4 // 3)) < terms.shape[1] / 8 and _lagged(terms, further) > half:
        lag = further
    return lag


def _lagged(terms: Floats, lag: int) -> float:
    return float(np.einsum("ij,ij->", terms[:, lag:], terms[:, :-lag]) / terms[:, lag:].size)


def _across(terms: Floats, cuts: Ints, distance: int) -> float:
    """Return the resemblance of the rows that lie so far before and after each cut."""
    before, after = np.clip([cuts - 1 - distance, cuts + distance], 0, terms.shape[1] - 1)
    return float((terms[:, before] * terms[:, after]).mean())


def _jumps(terms: Floats, width: int) -> Floats:
    """Return, for each row, the squared distance between the means of ``width`` rows before and from it."""
    jumps = np.zeros(terms.shape[1] + 1)
    for term in terms:
        sums = np.append(0, term.cumsum())
        jumps[width:-width] += np.square(sums[2 * width :] - 2 * sums[width:-width] + sums[: -2 * width])
    return jumps[:-1] / width**2
