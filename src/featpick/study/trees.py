"""Decision trees that name a table's winner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from featpick.arrays import Floats, Ints, Mask
from featpick.study.findings import Node, Tree


def winners(scores: Floats) -> Mask:
    """Mark the best methods (columns) on each table (row); there may be several."""
    return scores >= scores.max(axis=1, keepdims=True) - 1e-9


def grow(features: Floats, won: Mask) -> Any:
    """Fit a small tree. A table with several winners is shared among them."""
    tables, methods = np.nonzero(won)
    tree = DecisionTreeClassifier(max_depth=3, min_weight_fraction_leaf=0.06, random_state=0)
    return tree.fit(features[tables], methods, sample_weight=1 / won.sum(axis=1)[tables])


def held_out_guesses(features: Floats, won: Mask, families: Sequence[str]) -> Ints:
    """Return the guess for each table of a tree that was grown on the other families."""
    guesses = np.zeros(len(won), np.intp)
    for family in set(families):
        own = np.array(families) == family
        guesses[own] = grow(features[~own], won[~own]).predict(features[own])
    return guesses


def winner_tree(
    title: str,
    features: Floats,
    names: Sequence[str],
    won: Mask,
    methods: Sequence[str],
    families: Sequence[str],
) -> Tree:
    """Grow a tree on all tables, and measure how well such trees do on families that they have not seen."""
    model = grow(features, won)
    fitted, inside = model.tree_, model.decision_path(features).toarray().astype(bool)

    def node(i: int) -> Node:
        best = model.classes_[fitted.value[i].argmax()]
        leaf = methods[best], int(inside[:, i].sum()), float(won[inside[:, i], best].mean())
        if fitted.children_left[i] < 0:
            return Node(*leaf)
        below, above = node(fitted.children_left[i]), node(fitted.children_right[i])
        if below.feature is None and above.feature is None and below.label == above.label:
            return Node(*leaf)
        return Node(*leaf, names[fitted.feature[i]], float(f"{fitted.threshold[i]:.4g}"), below, above)

    root, tables = node(0), np.arange(len(won))
    accuracy = float(won[tables, held_out_guesses(features, won, families)].mean())
    # Over all tables: of two that nearly tie, leaving a table out would name the one that loses on it.
    baseline = float(won.mean(axis=0).max())
    return Tree(title, root, tuple(root.rules()), accuracy, baseline)
