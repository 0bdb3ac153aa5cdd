"""Slow, obvious versions of the measures."""

import numpy as np
import pandas as pd
from scipy import stats


def association(a, b):
    both = a.notna() & b.notna()
    nominal = [not pd.api.types.is_numeric_dtype(column) for column in (a, b)]
    a, b, n = a[both], b[both], both.sum()
    if n < 3 or a.nunique() < 2 or b.nunique() < 2:
        return np.nan
    if not any(nominal):
        return abs(np.corrcoef(a, b)[0, 1])
    if all(nominal):
        table = pd.crosstab(a, b).to_numpy()
        squared, k = stats.contingency.association(table, correction=False) ** 2, max(table.shape)
    else:
        labels, numbers = (a, b) if nominal[0] else (b, a)
        squared, k = numbers.groupby(labels).transform("mean").var() / numbers.var(), labels.nunique()
    return np.sqrt(max(0, 1 - (1 - squared) * (n - 2) / (n - k))) if n > k else np.nan


def mvs(strengths):
    weights = [0.318, 1.967, 2.814, 3.495, 4.128, 4.711, 5.148, 5.324, 5.684, 5.791]
    shares = np.histogram(strengths, np.linspace(0, 1, 11))[0] / len(strengths)
    return sum(weight * 2**i * share for i, (weight, share) in enumerate(zip(weights, shares, strict=True)))


def pairs(X):
    return np.abs(np.corrcoef(X.T))[np.triu_indices(X.shape[1], 1)]


def k_index(correlations):
    eigenvalues, d = np.linalg.eigvalsh(correlations), len(correlations)
    return np.abs(eigenvalues / eigenvalues.sum() - 1 / d).sum() / (2 * (d - 1) / d)


def box(X, y):
    classes = [X[y == label] for label in np.unique(y)]
    (n, d), c = X.shape, len(classes)
    pooled = sum((len(rows) - 1) * np.cov(rows.T) for rows in classes) / (n - c)
    excess = sum(1 / (len(rows) - 1) for rows in classes) - 1 / (n - c)
    gamma = 1 - (2 * d**2 + 3 * d - 1) / (6 * (d + 1) * (c - 1)) * excess
    ratios = [np.linalg.det(pooled) / np.linalg.det(np.cov(rows.T)) for rows in classes]
    m = gamma * sum((len(rows) - 1) * np.log(ratio) for rows, ratio in zip(classes, ratios, strict=True))
    return m, np.exp(m / (d * (n - c)))


def normality(X):
    """Return the statistics of Henze and Zirkler, and Mardia's two."""
    (n, d), centred = X.shape, X - X.mean(axis=0)
    inner = centred @ np.linalg.inv(np.cov(X.T, bias=True)) @ centred.T
    radii = np.diag(inner)
    beta = (n * (2 * d + 1) / 4) ** (1 / (d + 4)) / np.sqrt(2)
    between = np.exp(-(beta**2) / 2 * (radii[:, None] + radii - 2 * inner)).mean()
    centre = (1 + beta**2) ** (-d / 2) * np.exp(-(beta**2) / (2 + 2 * beta**2) * radii).mean()
    return n * (between - 2 * centre + (1 + 2 * beta**2) ** (-d / 2)), (inner**3).mean(), (radii**2).mean()


def mixed_table(rng, n_rows=120, missing=0.1):
    hidden = rng.normal(size=n_rows)

    def noisy():
        return hidden + rng.normal(size=n_rows)

    def labelled(letters):
        return pd.qcut(noisy(), len(letters), labels=list(letters)).astype(object)

    frame = pd.DataFrame(
        {"a": noisy(), "three": labelled("xyz"), "b": np.exp(noisy()), "two": labelled("pq")}
    )
    frame["five"] = labelled("jklmn")
    return frame.mask(rng.random(frame.shape) < missing).assign(whole=noisy())
