"""The meta-features and landmarks of a table: their scales, and what is said of them."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from featpick.advice.landmarks import JUDGES, LANDMARKS, PICKERS, measure_landmarks
from featpick.advice.meta_features import MetaFeatures, measure_meta_features
from featpick.arrays import Floats
from featpick.data.dataset import Dataset

TRAITS = (*MetaFeatures._fields, *LANDMARKS)
Traits = Mapping[str, float]

_NOTICEABLE = 0.02  # of the null loss


class Trait(NamedTuple):
    phrase: str
    """What is said of it, with ``{}`` for its value."""
    spec: str = ".0%"
    scale: Literal["linear", "log", "root", "signed log"] = "linear"

    def said(self, value: str, task: str, leaders: str = "best columns") -> str:
        target = "the table" if task == "unsupervised" else "the target"
        return self.phrase.format(value, leaders=leaders, target=target)


DESCRIBED = {
    "rows": Trait("the table has {} rows", ",.0f", "log"),
    "columns": Trait("the table has {} usable columns", ",.0f", "log"),
    "classes": Trait("there are {} classes", ",.0f", "log"),
    "balance": Trait("the classes are {} as even as they could be"),
    "nominal_share": Trait("{} of the columns are nominal"),
    "two_valued_share": Trait("{} of the better columns and levels are yes-or-no"),
    "kurtosis": Trait("the tails of the {leaders} have kurtosis {}", ",.1f", "log"),
    "correlation": Trait("the mean correlation between columns is {}", ".2f", "root"),
    "overlap": Trait("each of the {leaders} correlates by {} with a better one", ".2f"),
    "best": Trait("the best column alone explains {} of {target}", scale="root"),
    "leaders": Trait("the {leaders} together explain {} of {target}", scale="root"),
    "search_gain": Trait("a forward search changes the fit of the {leaders} by {}, net of chance", "+.0%"),
    "naive_loss": Trait("treating the {leaders} as independent loses {} of {target}", ".1%", "root"),
    "bends": Trait("a bend in one column explains {} of {target} that a straight line misses", ".1%", "root"),
    "concentration": Trait("the {leaders} hold {} of the single columns' signal"),
    "strongest_f": Trait("the best column has an F statistic of {}", ",.1f", "log"),
    "weakest_f": Trait("the last of the {leaders} has an F statistic of {}", ",.1f", "log"),
    "trees_over_linear": Trait(
        "on a sample, a forest's lead over a linear model is {} of {target}", "+.1%", "signed log"
    ),
    **{
        f"{judge}_explains": Trait(f"on a sample, {title} explains {{}} of {{target}}")
        for judge, title in JUDGES.items()
    },
    **{
        f"{judge}_gains_from_{picker}": Trait(
            f"on a sample, the picks of {method} score {{}} against the average under {title}",
            "+.1%",
            "signed log",
        )
        for judge, title in JUDGES.items()
        for picker, method in PICKERS.items()
    },
    "k": Trait("you keep {} columns", ",.0f", "log"),
    "kept_share": Trait("you keep {} of the columns"),
}


def measure_traits(data: Dataset) -> dict[str, float]:
    return measure_meta_features(data)._asdict() | measure_landmarks(data)


def coordinates(values: Floats, names: Sequence[str]) -> Floats:
    """Put traits, shape (..., len(names)), on scales where equal steps matter about equally."""
    scales, placed = np.array([DESCRIBED[name].scale for name in names]), np.array(values, float)
    logged, rooted, signed = scales == "log", scales == "root", scales == "signed log"
    placed[..., logged] = np.log(np.maximum(placed[..., logged], 1))
    placed[..., rooted] = np.sqrt(np.abs(placed[..., rooted]))
    placed[..., signed] = np.arcsinh(placed[..., signed] / _NOTICEABLE)
    return placed
