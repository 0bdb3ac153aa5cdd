"""The boosting kernel against a plain twin that tries every split of every leaf."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, softmax

from featpick.kernels.boosting import Columns, Settings, boost

N_TRAIN, N_CODES = 150, 5
SETTINGS = Settings(n_rounds=3, learning_rate=0.4, n_leaves=4, fewest_rows=10, penalty=2.0)


def plain_tree(codes, gradient, curvature):
    """Return each row's step. The last code is that of a missing cell, which may go to either side."""

    def score(rows):
        return gradient[rows[:N_TRAIN]].sum() ** 2 / (curvature[rows[:N_TRAIN]].sum() + SETTINGS.penalty)

    def splits(leaf):
        least = (SETTINGS.fewest_rows - 0.5) * curvature[leaf[:N_TRAIN]].mean()
        for column, cut, missing_left in itertools.product(codes.T, range(N_CODES - 1), (False, True)):
            left = leaf & ((column <= cut) | (missing_left & (column == N_CODES - 1)))
            sides = left, leaf & ~left
            if min(curvature[side[:N_TRAIN]].sum() for side in sides) >= least:
                yield sum(map(score, sides)) - score(leaf), sides

    leaves = [np.ones(len(codes), bool)]
    while len(leaves) < SETTINGS.n_leaves:
        options = [(*option, place) for place, leaf in enumerate(leaves) for option in splits(leaf)]
        _, sides, place = max(options, key=lambda option: option[0])
        leaves[place : place + 1] = sides
    steps = [
        gradient[leaf[:N_TRAIN]].sum() / (curvature[leaf[:N_TRAIN]].sum() + SETTINGS.penalty)
        for leaf in leaves
    ]
    return SETTINGS.learning_rate * np.array(steps) @ np.array(leaves)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_boosting_equals_its_plain_twin(rng, n_classes):
    codes = rng.integers(N_CODES, size=(N_TRAIN + 50, 3), dtype=np.uint8)
    codes[N_TRAIN:] = codes[:50]
    latent = (codes[:N_TRAIN] % (N_CODES - 1)) @ [1, -0.7, 0.3] + rng.normal(size=N_TRAIN)
    labels = np.digitize(latent, np.quantile(latent, np.arange(1, n_classes) / (n_classes or 1)))
    targets = {0: latent[None], 2: 1.0 * labels[None], 3: 1.0 * (labels == np.arange(3)[:, None])}[n_classes]
    weights, (scores, expected) = rng.uniform(0.5, 1.5, N_TRAIN), np.zeros((2, len(targets), len(codes)))
    columns = Columns(codes, N_CODES * np.arange(4, dtype=np.uint32), np.zeros(3, bool))
    gains = boost(columns, targets, weights, n_classes > 0, SETTINGS, scores)
    for _ in range(SETTINGS.n_rounds):
        fitted = {0: expected, 2: expit(expected), 3: softmax(expected, axis=0)}[n_classes][
            :, :N_TRAIN
        ].copy()
        for c, own in enumerate(fitted):
            expected[c] += plain_tree(
                codes, (targets[c] - own) * weights, (own * (1 - own) if n_classes else 1) * weights
            )
    assert scores == pytest.approx(expected)
    assert gains.argmax() == 0


def test_one_split_parts_any_set_of_levels(rng):
    codes = rng.integers(12, size=(600, 1), dtype=np.uint8)
    targets, scores = np.isin(codes.T, [1, 4, 5, 9]) - 0.3, np.zeros((1, 600))
    columns = Columns(codes, np.array([0, 13], np.uint32), np.ones(1, bool))
    boost(columns, targets[:, :500].copy(), np.ones(500), False, Settings(1, 1.0, 2, 5, 1e-9), scores)
    assert scores == pytest.approx(targets)
