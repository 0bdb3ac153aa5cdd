"""What the columns are like, one at a time: their shape, and what each says about the target."""

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.shape import VERY_SKEWED, column_shape
from featpick.measures.figure import Figure, percent, undefined
from featpick.phrases import counted
from featpick.stats.information import information

_INFORMATION_KEPT = 0.9


def shape_figures(data: Dataset, missing_share: Floats) -> list[Figure]:
    """Summarise the types, missing values and distributions of the columns."""
    shape, d = column_shape(data), data.n_columns
    n_nominal, n_constant = int(np.count_nonzero(data.n_levels)), int((shape.deviation == 0).sum())
    missing, entropy = float(missing_share.mean()), float(shape.entropy.mean())
    where_missing = (
        f"The gaps are {percent(missing)} of the cells, in {_some(np.count_nonzero(missing_share))}."
    )
    figures = [
        Figure("nominal_share", n_nominal / d, f"Nominal or boolean values are found in {_some(n_nominal)}."),
        Figure("missing_share", missing, where_missing if missing else "No cell is missing."),
        Figure("constant_share", n_constant / d, f"Nothing varies in {_some(n_constant)}.")
        if n_constant
        else Figure("constant_share", 0.0, "Every column varies."),
        Figure(
            "mean_entropy",
            entropy,
            f"A typical column is as varied as {np.exp(entropy):,.1f} equally common values would be.",
        ),
    ]
    numeric = np.isfinite(shape.skewness)
    if not numeric.any():
        return figures + undefined(
            "no numeric column varies", "mean_skewness", "skewed_share", "mean_kurtosis"
        )
    skewness, kurtosis = np.abs(shape.skewness[numeric]), float(shape.kurtosis[numeric].mean())
    lean = "about symmetric" if skewness.mean() < 0.5 else "lopsided"
    tails = "heavier than" if kurtosis > 0.5 else "lighter than" if kurtosis < -0.5 else "much like"
    n_skewed = int((skewness >= VERY_SKEWED).sum())
    rare = ", where a few rows lie far from all the rest" if n_skewed else ""
    return [
        *figures,
        Figure("mean_skewness", float(skewness.mean()), f"On average the numeric columns are {lean}."),
        Figure("skewed_share", n_skewed / d, f"Skewness reaches {VERY_SKEWED:g} in {_some(n_skewed)}{rare}."),
        Figure("mean_kurtosis", kurtosis, f"On average their tails are {tails} a normal distribution's."),
    ]


def symmetrical_uncertainty(data: Dataset) -> Floats:
    """Return each column's SU with the target, less what its levels earn by chance; NaN without a target."""
    if not data.supervised:
        return np.full(data.n_columns, np.nan)
    measured = information(data, "spread")
    return measured.uncertainty(measured.fair_gain)


def information_figures(data: Dataset) -> list[Figure]:
    """Say how the information about the target is spread over the columns."""
    concentration = ("intrinsic_dimension", "idr", "feature_noise")
    if not data.supervised:
        return undefined("there is no target", "best_su", "mean_su", *concentration)
    su, d = symmetrical_uncertainty(data), data.n_columns
    best = f"The column that says most about the target alone is {data.names[su.argmax()]!r}."
    figures = [
        Figure("best_su", float(su.max()), best if su.any() else "No single column stands out."),
        Figure(
            "mean_su",
            float(su.mean()),
            f"Information about the target shows in {_some(np.count_nonzero(su))} of {d:,}, taken singly.",
        ),
    ]
    if not su.any():
        return figures + undefined("no column alone says anything about the target", *concentration)
    running = np.cumsum(np.sort(information(data, "spread").fair_gain)[::-1])
    needed = int(np.searchsorted(running / running[-1], _INFORMATION_KEPT - 1e-12)) + 1
    noise = (d - needed) / d
    return [
        *figures,
        Figure(
            "intrinsic_dimension",
            needed,
            f"It takes {_some(needed)} to hold 90% of what the single columns say about the target.",
        ),
        Figure("idr", needed / d, f"That 90% lies in {percent(needed / d)} of the columns."),
        Figure(
            "feature_noise",
            noise,
            f"Taken one at a time, {percent(noise)} of the columns add little or nothing.",
        ),
    ]


def _some(n_columns: int | np.integer) -> str:
    return counted(int(n_columns), "column") if n_columns else "no column"
