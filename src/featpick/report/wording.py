"""Numbers, names and lists, worded the same way in every view."""

import math
import re
from collections.abc import Mapping
from typing import Any

from featpick.data.tasks import SEVERAL_TARGETS
from featpick.phrases import listed
from featpick.report.document import Number

_METRICS = {
    "roc_auc": "ROC AUC",
    "r2": "R²",
    "reconstruction_r2": "reconstruction R²",
    "spearman": "rank correlation",
    "concordance": "Harrell's C",
    "f1": "F1",
    "f1_macro": "macro F1",
}
_SCALES = {"original": "", "log": " of the logarithm", "rank": " of the ranks"}
# Control characters drive a terminal, and direction overrides reorder the text that follows them.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    r"""Spell out the characters that would act instead of being shown.

    >>> print(visible("red\x1b[31m\n"))
    red\x1b[31m\n
    """
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def metric_name(metric: str, scale: str = "original", positive: str | None = None) -> str:
    """Name a metric, with the scale of the target or the class that it looks for.

    >>> metric_name("r2", "log"), metric_name("f1", positive="fraud")
    ('R² of the logarithm', 'F1 for class fraud')
    """
    name = _METRICS.get(metric) or re.sub("^neg ", "negative ", metric.replace("_", " "))
    return name + _SCALES[scale] + ("" if positive is None else f" for class {positive}")


def measure(scored: Any) -> str:
    """Name what a `Score` or a `Comparison` measures."""
    is_mean = getattr(scored, "by_target", ()) or getattr(scored, "task", "") in SEVERAL_TARGETS
    return "mean " * bool(is_mean) + metric_name(scored.metric, scored.scale, scored.positive)


def price(cost: float) -> str:
    """Show a cost without an exponent or idle zeros.

    >>> price(1250000), price(0.1 + 0.2)
    ('1,250,000', '0.3')
    """
    return f"{cost:,.0f}" if cost >= 1e5 else f"{cost:,.6g}"


def model_name(model: str | None) -> str:
    if model is None or model == "auto":
        return "a linear or a tree model, whichever the training rows prefer"
    from featpick.models.estimator import OwnEstimator
    from featpick.models.registry import families

    titles = {key: family.title for key, family in families().items()} | {
        OwnEstimator.key: OwnEstimator.title
    }
    return titles.get(model, model)


def shortened(text: str, most: int) -> str:
    """Cut out the middle: names that start alike often differ at the end.

    >>> shortened("temperature_sensor_12", 12)
    'tempera…r_12'
    """
    tail = most // 3
    return text if len(text) <= most else f"{text[: most - tail - 1]}…{text[-tail:]}"


def score(value: float | None) -> str:
    """Show a score with three decimals, or with what its size calls for.

    >>> score(0.98765), score(-0.0001), score(-12345.6), score(None)
    ('0.988', '-0.0001', '-12,346', 'not measured')
    """
    if value is None:
        return "not measured"
    if 0 < abs(value) < 0.001 or abs(value) >= 1e9:
        return f"{value:.2g}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3f}"


def scores_listed(scores: Mapping[str, float | None]) -> str:
    """List those scores that were measured, each followed by its words."""
    said = [f"{score(value)} {words}" for words, value in scores.items() if value is not None]
    return listed(said, len(said))


def scores_beside(scores: Mapping[str, float | None]) -> str:
    """Make a sentence of such a list.

    >>> scores_beside({"with all columns": 0.9, "with none": None, "by chance": 0.5})
    'The score is 0.900 with all columns and 0.500 by chance.'
    """
    return f"The score is {said}." if (said := scores_listed(scores)) else ""


def interval(bounds: tuple[float, float] | None, spec: str | None = None) -> str:
    if bounds is None:
        return ""
    return " to ".join(score(bound) if spec is None else format(bound, spec) for bound in bounds)


def duration(seconds: float) -> str:
    """Show a time as precisely as anyone cares.

    >>> [duration(seconds) for seconds in (0.0002, 0.042, 3.14, 42, 600, 9000)]
    ['<1 ms', '42 ms', '3.1 s', '42 s', '10 min', '2.5 h']
    """
    if seconds < 1:
        return "<1 ms" if seconds < 0.001 else f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def number(value: float | None, spec: str | None = None) -> Number:
    """Return a table cell, which is blank if the value is undefined."""
    if value is None or not math.isfinite(value):
        return Number(None, "")
    if abs(value) >= 1e9:
        spec = ".3g"
    return Number(value, score(value) if spec is None else format(value, spec))


def timed(seconds: float | None) -> Number:
    return Number(seconds, "" if seconds is None else duration(seconds))
