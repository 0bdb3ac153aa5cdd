"""The advice in plain words, from the table's own figures."""

import numpy as np

from featpick.advice.meta_dataset import USUAL, MetaDataset
from featpick.advice.meta_features import LOGARITHMIC, MetaFeatures
from featpick.advice.recipes import Recipe, studied_sizes
from featpick.arrays import Floats
from featpick.phrases import capital

# What is said of a meta-feature, and how its value is written.
_WORDING = {
    "rows": ("the table has {} rows", ",.0f"),
    "columns": ("the table has {} usable columns", ",.0f"),
    "classes": ("there are {} classes", ",.0f"),
    "balance": ("the classes are {} as even as they could be", ".0%"),
    "nominal_share": ("{} of the columns are nominal", ".0%"),
    "two_valued_share": ("{} of the better columns and levels are yes-or-no", ".0%"),
    "kurtosis": ("the tails of the {k} best columns have kurtosis {}", ",.1f"),
    "correlation": ("the mean correlation between columns is {}", ".2f"),
    "overlap": ("each of the {k} best columns correlates by about {} with a better one", ".2f"),
    "best": ("the best column alone explains {} of {target}", ".0%"),
    "leaders": ("the {k} best columns together explain {} of {target}", ".0%"),
    "search_gain": ("a search for {k} columns cuts the best ones' error by {}, net of chance", ".0%"),
    "naive_loss": ("treating the {k} best columns as independent loses {} of {target}", ".0%"),
    "bends": ("a bend in one column explains {} of {target} that a straight line misses", ".0%"),
    "concentration": ("the {k} best columns hold {} of the single columns' signal", ".0%"),
}
_WORTH_SAYING = 0.1  # points
_N_NEIGHBOURS = 20
_FAR_BEYOND = 2.0


def reasons(known: MetaDataset, meta_features: MetaFeatures, kind: str, task: str) -> list[tuple[str, ...]]:
    """Return each recipe's reasons: its summary, the meta-features for and against it, and its record."""
    typical, results = np.median(known.meta_features, axis=0), known.results(kind)[:, USUAL]

    def leads(values: Floats) -> Floats:
        expected = known.expected(values, kind)
        return np.median(expected) - expected

    # A meta-feature's effect is how far the lead over the median method falls when it is set to its median.
    altered = np.where(np.eye(len(meta_features), dtype=bool), typical, meta_features)
    effects = leads(np.array(meta_features)) - np.array([leads(values) for values in altered])
    nearest = np.argsort(known.distances(meta_features), kind="stable")[:_N_NEIGHBOURS]
    close, means = (results[nearest] <= 1).sum(axis=0), known.shares @ results
    said = []
    for r, name in enumerate(known.recipes):
        sentences = [f"{Recipe.named(name).method.summary}."]
        for side, effect in (("In its favour", effects[:, r]), ("Against it", -effects[:, r])):
            if effect[t := int(effect.argmax())] >= _WORTH_SAYING:
                fact, spec = _fact(meta_features, t, task)
                sentences.append(
                    f"{side}, by {effect[t]:.1f} points: {fact} (typically {typical[t]:{spec}})."
                )
        sentences += [
            f"On average it trails a table's best method by {means[r]:.1f} points; the middling one does by"
            f" {np.median(means):.1f}.",
            f"It came within a point of the best on {close[r]} of the {len(nearest)} most similar tables.",
        ]
        said.append(tuple(sentences))
    return said


def unfamiliar(known: MetaDataset, meta_features: MetaFeatures, task: str) -> tuple[str, ...]:
    """Say how a table is unlike those of the study. Those were sampled, so a larger size is no news."""
    sentences = []
    low, high = known.meta_features.min(axis=0), known.meta_features.max(axis=0)
    for t, name in enumerate(MetaFeatures._fields):
        if name in LOGARITHMIC:
            ceiling = high[t] * (50 if name in ("rows", "columns") else _FAR_BEYOND)
            beyond = not low[t] / _FAR_BEYOND <= meta_features[t] <= ceiling
        else:
            beyond = not low[t] - 0.1 <= meta_features[t] <= high[t] + 0.1
        if beyond:
            fact, spec = _fact(meta_features, t, task)
            sentences.append(f"{capital(fact)}; known tables run from {low[t]:{spec}} to {high[t]:{spec}}.")
    if not sentences and known.distances(meta_features).min() > known.unfamiliar_distance:
        fact = _fact(meta_features, int(np.abs(known.place(meta_features)).argmax()), task)[0]
        sentences.append(f"No known table has this mix of traits. The least usual is that {fact}.")
    return tuple(sentences)


def _fact(meta_features: MetaFeatures, t: int, task: str) -> tuple[str, str]:
    wording, spec = _WORDING[MetaFeatures._fields[t]]
    target = "the table" if task == "unsupervised" else "the target"
    k = studied_sizes(int(meta_features.columns))["usual"]
    return wording.format(format(meta_features[t], spec), k=k, target=target), spec
