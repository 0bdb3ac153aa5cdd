"""Columns that predict suspiciously well. They are kept, and questioned."""

import math

import numpy as np

from featpick.arrays import Array, Floats, Ints, Mask
from featpick.data.dataset import Dataset
from featpick.findings import Finding
from featpick.phrases import listed
from featpick.screening.leaks import MOST_QUESTIONS, could_match_by_luck
from featpick.screening.relevance import beyond_chance
from featpick.stats.survey import Survey, each_column, ranks, spread, standardised, target_rows

_SHORTLIST = 5
_LEAST_PROMISE = 0.15
_MOST_ROWS = 20_000
_MOST_WITH_ZEROS = 20
_FEW_VALUES = 10
_MOST_TERMS = 100
# Scores run from 0 (chance) to 1; AUC 0.9 is 0.8.
_STRONG, _NEARLY_PERFECT = 0.8, 0.98


def question_strong_columns(data: Dataset, survey: Survey, among: Mask) -> list[Finding]:
    """Ask about columns that are nearly perfect alone, or strong and far ahead of the rest."""
    if data.target.parts():  # They are asked about one by one.
        return []
    shortlist = _most_promising(survey, among & (survey.promise > _LEAST_PROMISE), _SHORTLIST)
    if len(shortlist) == 0 or (data.n_classes and could_match_by_luck(data.y, data.n_columns)):
        return []
    sample = data if data.n_rows <= _MOST_ROWS else data.take(rows=target_rows(data, _MOST_ROWS))
    scored = [
        (*_score(sample, values, survey.nominal[j]), j)
        for j, values in zip(shortlist.tolist(), sample.block(shortlist), strict=True)
    ]
    scored.sort(key=lambda entry: -entry[0])
    scores = [entry[0] for entry in scored] + [0.0]
    n_asked = 0
    for i, score in enumerate(scores[:-1][:MOST_QUESTIONS]):
        if score >= _NEARLY_PERFECT or (score >= _STRONG and 1 - scores[i + 1] > 2 * (1 - score)):
            n_asked = i + 1
    return [
        Finding("strong", j, {"name": data.names[j], "figure": figure}) for _, figure, j in scored[:n_asked]
    ]


def question_telling_zeros(data: Dataset, survey: Survey, among: Mask) -> list[Finding]:
    """Ask about amounts and codes whose 0, as in "does not apply", all but fixes the class."""
    if not data.n_classes:
        return []
    amounts = among & survey.numeric & (survey.low == 0) & (survey.distinct > _FEW_VALUES)
    shortlist = _most_promising(survey, amounts, _MOST_WITH_ZEROS)
    sizes, questions = np.bincount(data.y), []
    for j, values in zip(shortlist.tolist(), each_column(data, shortlist), strict=True):
        zeros = np.bincount(data.y[values == 0], minlength=len(sizes))
        label = int(zeros.argmax())
        inside, outside = zeros[label], zeros.sum() - zeros[label]
        if (
            inside >= max(_FEW_VALUES, sizes[label] / 4)
            and outside <= min(0.01 * (data.n_rows - sizes[label]), 0.05 * inside)
            and beyond_chance(
                _correlation(1.0 * (values == 0), 1.0 * (data.y == label)) * math.sqrt(data.n_rows - 1),
                data.n_columns,
            )
        ):
            facts = {"name": data.names[j], "inside": inside, "total": inside + outside}
            questions.append(Finding("telling_zeros", j, facts))
    # Where many columns do so, that is how the classes differ.
    return questions if len(questions) <= MOST_QUESTIONS else []


def question_exact_sum(data: Dataset, survey: Survey, among: Mask) -> list[Finding]:
    """Ask whether a target that is a linear function of several columns was computed from them."""
    if data.task != "regression":
        return []
    usable = among & survey.numeric & (survey.known >= 0.9 * data.n_rows)
    terms = np.sort(_most_promising(survey, usable, min(_MOST_TERMS, data.n_rows - 10)))
    if len(terms) < 2:
        return []
    # A few rows refute nearly every table; more are needed to see columns that are seldom other than 0.
    few, many = (spread(np.arange(data.n_rows), n_rows) for n_rows in (2 * len(terms) + 20, 2000))
    if _exact_weights(data.take(few, terms)) is None:
        return []
    if (weights := _exact_weights(data.take(many, terms))) is None:
        return []
    names = [data.names[j] for j in terms[weights != 0]]
    if len(names) < 2:
        return []
    kind = "sum" if np.allclose(weights[weights != 0], 1, atol=0.01) else "weighted sum"
    return [Finding("exact_sum", None, {"kind": kind, "names": listed(names)})]


def _exact_weights(data: Dataset) -> Floats | None:
    block = np.vstack([data.block(), data.y])
    missing = np.isnan(block)
    # Scattered missing cells leave no complete row, and a total often counts a blank as 0.
    complete = ~missing.any(axis=0)
    block = block[:, complete] if complete.sum() >= len(block) + 8 else np.where(missing, 0, block)
    scaled = standardised(block)
    products = scaled @ scaled.T / scaled.shape[1]
    weights = np.linalg.solve(products[:-1, :-1] + 1e-10 * np.eye(data.n_columns), products[:-1, -1])
    if products[-1, -1] == 0 or np.std(scaled[-1] - weights @ scaled[:-1]) > 1e-3:
        return None
    extents = np.ptp(block, axis=1) / np.maximum(np.ptp(scaled, axis=1), 1e-12)
    return np.divide(weights * extents[-1], extents[:-1], np.zeros_like(weights), where=abs(weights) > 1e-3)


def _most_promising(survey: Survey, among: Mask, most: int) -> Ints:
    columns = np.flatnonzero(among)
    return columns[np.argsort(-survey.promise[columns], kind="stable")[: max(0, most)]]


def _score(data: Dataset, values: Floats, nominal: bool) -> tuple[float, str]:
    """Return how well one column predicts, and that in words; 0 if the best of many could be luck."""
    if data.n_classes > 2:
        accuracy = _recall_by_majority(_levels(values, nominal, data.n_classes), data.y)
        return (accuracy * data.n_classes - 1) / (
            data.n_classes - 1
        ), f"a balanced accuracy of {accuracy:.2f}"
    known = ~np.isnan(values)
    scores = []
    if not nominal and known.mean() > 0.5:
        scores.append(_score_order(data, values[known], data.y[known]))
    # Levels see what an order cannot: telling blanks, and a class that lies between two parts of the other.
    if not (scores and scores[0][0] >= _STRONG):
        predictions = _means_of_others(_levels(values, nominal, data.n_classes), data.y)
        if _correlation(predictions, 1.0 * data.y) > 0:
            scores.append(_score_order(data, predictions, data.y))
    return max(scores, default=(0.0, ""))


def _score_order(data: Dataset, values: Floats, y: Array) -> tuple[float, str]:
    places = ranks(values)
    by_rank = _correlation(places, ranks(y) if data.task == "regression" else 1.0 * y)
    if not beyond_chance(by_rank * math.sqrt(len(y) - 1), data.n_columns):
        return 0.0, ""
    if data.task == "regression":
        explained = _correlation(values, y) ** 2
        if explained >= by_rank**2 - 0.02:
            return min(explained, by_rank**2 + 0.02), f"R² {explained:.2f}"
        return by_rank**2, f"a rank correlation of {abs(by_rank):.2f}"
    lead = abs(places[y == 1].mean() - places[y == 0].mean()) / len(y)
    return 2 * lead, f"AUC {0.5 + lead:.2f}"


def _correlation(first: Floats, second: Floats) -> float:
    scaled = standardised(np.array([first, second]))
    return float(scaled[0] @ scaled[1]) / len(first)


def _levels(values: Floats, nominal: bool, n_classes: int) -> Ints:
    """Number a column's levels or quantile bins; missing cells get 0."""
    if not nominal:
        n_bins = max(8 * n_classes, math.isqrt(len(values)))
        values = ranks(values) * n_bins // len(values)
    return np.nan_to_num(values, nan=-1).astype(np.int64) + 1


def _means_of_others(levels: Ints, y: Floats) -> Floats:
    """Predict each row from the rows of its level in the other half, so that rare levels earn nothing."""
    halves = np.arange(len(y)) % 2
    cells, n_cells = 2 * levels + halves, 2 * levels.max() + 2
    means = np.bincount(cells, y - y.mean(), n_cells) / (np.bincount(cells, minlength=n_cells) + 0.1)
    return means[cells ^ 1]


def _recall_by_majority(levels: Ints, y: Ints) -> float:
    """Return the mean recall of the rule "the commonest class among the other rows of this level"."""
    sizes = np.bincount(y)
    cells, counts = np.unique(levels * len(sizes) + y, return_counts=True)
    level, label = np.divmod(cells, len(sizes))
    order = np.lexsort((-counts, level))
    level, label, counts = level[order], label[order], counts[order]
    leads = np.diff(level, prepend=-1) > 0
    runner_up = np.where(np.diff(level, append=-1) == 0, np.roll(counts, -1), 0)
    right = leads & (counts - 1 > runner_up)
    return float((counts[right] / sizes[label[right]]).sum() / np.count_nonzero(sizes))
