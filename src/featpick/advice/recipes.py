"""The methods with the settings that a study measures, a race runs and the advice hands out."""

from dataclasses import dataclass, field
from typing import Any

from featpick.selectors.base import Method, Selector
from featpick.selectors.registry import lookup, registry

BASELINE = "random_subset"
# What a point of regret is a hundredth of. Without a target, it is the share of the table that is rebuilt.
METRICS = {
    "classification": "balanced_accuracy",
    "regression": "r2",
    "survival": "concordance",
    "multilabel": "roc_auc",
    "multioutput": "r2",
    "unsupervised": None,
}
_LARGEST_SIZE = 150

# Races run every method several times, so each gets its quick settings.
_QUICK: dict[str, dict[str, Any]] = {
    "boruta": {"max_rounds": 12, "n_trees": 16},
    "cfs": {"zero_as_one": False},
    "cfs_then_rank": {"zero_as_one": False},
    "forest_importance": {"n_trees": 24, "recursive": True},
    "relieff": {"n_samples": 200},
    "multisurf": {"n_samples": 200},
    "mrmr": {"form": "correlation"},
}
# Second settings that change what a method is good for.
_VARIANTS: dict[str, dict[str, Any]] = {
    "forest_importance:thorough": {"n_trees": 96, "recursive": True},
    "linear_forward:linear": {"evaluator": "linear"},
    "mrmr:information": {},
}
_VARIANT_TITLES = {
    "forest_importance": "with elimination",
    "forest_importance:thorough": "with elimination and more trees",
    "linear_forward:linear": "by a linear model",
    "mrmr": "on correlations",
}


@dataclass(frozen=True)
class Recipe:
    """A method and its settings. The name is the registry key, for a variant with ":" and a word after it."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def named(cls, name: str) -> "Recipe":
        """Look a recipe up.

        >>> Recipe.named("mrmr").build(k=3)
        MRMR(form='correlation', k=3)
        """
        options = dict(_VARIANTS[name] if name in _VARIANTS else _QUICK.get(name, {}))
        if hasattr(lookup(name.partition(":")[0])(), "missing"):
            options["missing"] = "separate"  # A missing value is information.
        return cls(name, options)

    @property
    def method(self) -> Method:
        return lookup(self.name.partition(":")[0]).method

    @property
    def title(self) -> str:
        """The name inside a sentence, with the settings that tell it from the method's other recipe."""
        return " ".join(filter(None, [self.method.title, _VARIANT_TITLES.get(self.name)]))

    def build(self, seed: int = 0, k: float | None = None) -> Selector:
        selector = lookup(self.method.key)(k, **self.options)
        if hasattr(selector, "random_state"):
            selector.random_state = seed
        return selector


def recipe_names(task: str) -> list[str]:
    """Return the recipes that are made for a task, and the random baseline."""
    keys = [
        key
        for key, selector in registry().items()
        if task in selector.method.tasks
        and (selector.method.uses_target or task == "unsupervised" or key == BASELINE)
    ]
    variants = [name for name in _VARIANTS if name.partition(":")[0] in keys]
    if task == "regression":
        variants.remove("linear_forward:linear")  # That is its default there.
    return sorted([*keys, *variants])


def studied_sizes(n_columns: int) -> dict[str, int]:
    """Return the sizes at which methods are compared.

    They are about the root of the width, half that, double, and most of the table.

    >>> studied_sizes(100)
    {'half': 5, 'usual': 10, 'double': 20, 'most': 75}
    """
    usual = max(1, min(max(4, min(round(n_columns**0.5), 20)), (n_columns + 1) // 2))
    most = max(usual, min(3 * n_columns // 4, _LARGEST_SIZE))
    return {"half": (usual + 1) // 2, "usual": usual, "double": min(2 * usual, most), "most": most}
