"""Whether each class follows a multivariate normal distribution."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from featpick.arrays import Floats, Ints
from featpick.data.dataset import Dataset
from featpick.data.shape import column_shape
from featpick.execution import run, spans
from featpick.measures.covariance import FLAT, LEVEL, Space
from featpick.measures.figure import Figure, undefined
from featpick.phrases import counted

MOST_ROWS = 1000

_ROWS_A_DIMENSION = 4
_STRIP = 96
_KEYS = ("normality", "henze_zirkler", "mardia_skewness", "mardia_kurtosis")


@dataclass(frozen=True)
class Statistic:
    """A test statistic, its mean and standard deviation on normal data, and its p-value."""

    value: float
    expected: float
    deviation: float
    p_value: float


@dataclass(frozen=True)
class NormalityTests:
    """The tests of one class."""

    n_rows: int
    n_dimensions: int
    henze_zirkler: Statistic
    mardia_skewness: Statistic
    mardia_kurtosis: Statistic

    @property
    def p_value(self) -> float:
        """The smallest of the p-values, times their number."""
        tests = [self.mardia_skewness, self.mardia_kurtosis]
        # With hardly more rows than dimensions, Henze and Zirkler's approximation rejects normal data.
        if self.n_rows >= 2 * self.n_dimensions:
            tests.append(self.henze_zirkler)
        return min(1.0, len(tests) * min(test.p_value for test in tests))


def normality_tests(points: Floats) -> NormalityTests | None:
    """Apply the tests of Henze and Zirkler (1990) and of Mardia (1970); None if the points are too few.

    ``points`` has shape (n_dimensions, n_rows). The time grows with the square of the rows.

    >>> points = np.random.default_rng(0).normal(size=(3, 200))
    >>> normality_tests(points).p_value > 0.05, normality_tests(np.exp(points)).p_value > 0.05
    (True, False)
    """
    n = points.shape[1]
    centred = points - points.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(centred @ centred.T / n)
    varies = variances > FLAT / 100 * variances[-1]
    d = int(varies.sum())
    if d == 0 or n <= max(d + 1, 3):
        return None
    white = centred.T @ (axes[:, varies] / np.sqrt(variances[varies]))
    radii = np.einsum("ij,ij->i", white, white)
    smoothing = (n * (2 * d + 1) / 4) ** (2 / (d + 4)) / 2
    cubes, closeness = _pair_sums(white, radii, smoothing)

    skewness = max(0.0, (cubes + float((radii**3).sum())) / n**2)
    freedom = d * (d + 1) * (d + 2) / 6
    mean = d * (d + 2) * ((n + 1) * (d + 1) - 6) / ((n + 1) * (n + 3))
    lean = Statistic(
        skewness, mean, mean * math.sqrt(2 / freedom), float(chdtrc(freedom, skewness * freedom / mean))
    )

    kurtosis, mean = float(radii @ radii) / n, d * (d + 2) * (n - 1) / (n + 1)
    variance = 8 * d * (d + 2) * (n - 3) * (n - d - 1) * (n - d + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    p_value = math.erfc(abs(kurtosis - mean) / math.sqrt(2 * variance))
    tails = Statistic(kurtosis, mean, math.sqrt(variance), p_value)
    return NormalityTests(n, d, _henze_zirkler(radii, closeness, d, smoothing), lean, tails)


def normality_figures(data: Dataset, space: Space | str, random_state: int) -> list[Figure]:
    """Test every class, on a sample of its rows if it is large."""
    if isinstance(space, str):
        return undefined(space, *_KEYS)
    most = max(MOST_ROWS, _ROWS_A_DIMENSION * space.n_dimensions)

    def test(view: Dataset) -> NormalityTests | None:
        return normality_tests(space.points(view, _rows_to_test(view, space, most, random_state)))

    tested = [tests for tests in run(test, space.classes) if tests]
    if not tested:
        return undefined("there are too few distinct rows for a test", *_KEYS)
    by_class = data.n_classes > 0
    sample = None
    if any(view.n_rows > most for view in space.classes):
        sample = f"{most:,} random rows{' of each larger class' if by_class else ''}"
    n_normal = sum(tests.p_value >= LEVEL / len(tested) for tests in tested)
    if by_class:
        verdict = (
            f"Of {counted(len(tested), 'class', 'classes')} tested, {n_normal:,} could be jointly normal"
        )
    else:
        verdict = f"The columns {'could be' if n_normal else 'are not'} jointly normal"

    def average(key: str, departure: str) -> Figure:
        statistics = [getattr(tests, key) for tests in tested]
        value, expected = np.mean([(each.value, each.expected) for each in statistics], axis=0).tolist()
        error = math.hypot(*(each.deviation for each in statistics)) / len(tested) if sample else None
        meaning = f"Normal data would give about {expected:,.6g}; {departure}."
        return Figure(key, value, meaning, sample and f"{sample}; the error is that of normal data", error)

    level = sample and f"{sample}, tested at the {LEVEL:.0%} level"
    return [
        Figure("normality", n_normal / len(tested), f"{verdict}{space.scope}.", level),
        average("henze_zirkler", "any other shape raises it"),
        average("mardia_skewness", "a lopsided cloud raises it"),
        average("mardia_kurtosis", "heavy tails and outliers raise it"),
    ]


def _rows_to_test(view: Dataset, space: Space, most: int, random_state: int) -> Ints:
    rows = np.random.default_rng(random_state).permutation(view.n_rows)
    incomplete = space.columns[column_shape(view).n_known[space.columns] < view.n_rows]
    if len(incomplete):
        # Missing values filled with the mean are a spike that no normal has, so complete rows are preferred.
        candidates = rows[: _ROWS_A_DIMENSION * most]
        whole = candidates[~np.isnan(view.take(rows=candidates).block(incomplete)).any(axis=0)]
        if len(whole) >= _ROWS_A_DIMENSION * space.n_dimensions:
            rows = whole
    return np.sort(rows[:most])


def _pair_sums(white: Floats, radii: Floats, smoothing: float) -> tuple[float, float]:
    """Sum the cubed inner products, and the Gaussian kernels, over ordered pairs of different rows."""
    cubes = closeness = 0.0
    for strip in spans(len(white), _STRIP):
        inner = white[strip] @ white[strip.start :].T
        repeated = np.tri(len(inner), dtype=bool)
        inner[:, : len(inner)][repeated] = 0
        cubes += float(np.vdot(inner * inner, inner))
        inner[:, : len(inner)][repeated] = -np.inf
        inner -= radii[strip, None] / 2
        inner -= radii[strip.start :] / 2
        inner *= smoothing
        # The floor changes no sum and keeps exp off its slow path for results that underflow.
        closeness += float(np.exp(np.maximum(inner, -700, out=inner), out=inner).sum())
    return 2 * cubes, 2 * closeness


def _henze_zirkler(radii: Floats, closeness: float, d: int, b2: float) -> Statistic:
    """``b2`` is the paper's beta squared. In many dimensions all is near 1, so the excess is carried."""
    n, a, w = len(radii), 1 + 2 * b2, (1 + b2) * (1 + 3 * b2)
    to_centre = float(np.exp(-b2 / (2 * (1 + b2)) * radii).sum())
    excess = closeness / n - 2 * (1 + b2) ** (-d / 2) * to_centre + n * a ** (-d / 2)
    mean_excess = -(a ** (-d / 2)) * (1 + d * b2 / a + d * (d + 2) * b2**2 / (2 * a**2))
    variance = (
        2 * (1 + 4 * b2) ** (-d / 2)
        + 2 * a**-d * (1 + 2 * d * b2**2 / a**2 + 3 * d * (d + 2) * b2**4 / (4 * a**4))
        - 4 * w ** (-d / 2) * (1 + 3 * d * b2**2 / (2 * w) + d * (d + 2) * b2**4 / (2 * w**2))
    )
    log_variance = math.log1p(variance / (1 + mean_excess) ** 2)
    log_excess = math.log1p(excess) - math.log1p(mean_excess) + log_variance / 2
    p_value = math.erfc(log_excess / math.sqrt(2 * log_variance)) / 2
    return Statistic(1 + excess, 1 + mean_excess, math.sqrt(variance), p_value)
