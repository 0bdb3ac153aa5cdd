"""From what the user says about their model to the stand-in that judges for it."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import is_classifier, is_regressor

from featpick.arrays import Floats
from featpick.errors import InputError, unknown_name
from featpick.models.estimator import Estimator
from featpick.models.knn import Neighbours
from featpick.models.least_squares import LeastSquares
from featpick.models.logistic import Logistic
from featpick.models.naive_bayes import NaiveBayes
from featpick.models.proxy import Problem, Proxy
from featpick.models.trees import Forest
from featpick.validation.splits import Split

KINDS = ("auto", "naive_bayes", "linear", "trees", "knn")
_BAYES_SAY = 0.25


def kind_of(model: Any, task: str) -> str:
    """Check a ``model`` option against the task; return its kind, or "estimator" for the user's own."""
    if isinstance(model, str) and model not in KINDS:
        raise unknown_name("model", model, KINDS)
    if task == "unsupervised":
        if model not in ("auto", "linear"):
            raise InputError("Without a target, columns are rebuilt by a linear model; no other applies.")
        return "linear"
    if isinstance(model, str):
        if model == "naive_bayes" and task == "regression":
            raise InputError("Naive Bayes predicts classes, but the target is a number to regress on.")
        return model
    if not hasattr(model, "fit") or isinstance(model, type):
        raise InputError(
            f"model must be one of {', '.join(KINDS)} or a scikit-learn estimator, not {model!r}."
        )
    if (is_classifier if task == "regression" else is_regressor)(model):
        raise InputError(f"{type(model).__name__} does not suit {task}; pass task= if that is not the task.")
    return "estimator"


def stand_in(model: Any, problem: Problem, splits: list[Split] | None = None) -> Proxy:
    """Return the stand-in for a kind of model, or for the user's estimator."""
    if not isinstance(model, str):
        return Estimator(problem, splits, model=model)
    linear = Logistic if problem.data.task == "classification" else LeastSquares
    kinds = {"auto": Blend, "naive_bayes": NaiveBayes, "linear": linear, "trees": Forest, "knn": Neighbours}
    return kinds[model](problem, splits)


class Blend(Proxy):
    """The mean loss of a linear model and a forest, for when the user's model is not known.

    Over all splits naive Bayes has a small say too: among subsets that serve the two equally, it prefers
    columns that each mean something alone.
    """

    def __init__(self, problem: Problem, splits: list[Split] | None = None) -> None:
        super().__init__(problem, splits or problem.splitter.split(problem.data, 3))
        self.members = {"linear": stand_in("linear", problem, self.splits), "trees": Forest(problem, splits)}
        bayes = problem.data.task == "classification" and problem.metric.smooth
        self._bayes = NaiveBayes(problem) if bayes else None

    def predict(self, units: Sequence[int], fold: int) -> Floats:
        return self.assess(units, fold)[1]

    def assess(self, units: Sequence[int], fold: int) -> tuple[Floats, Floats]:
        linear, trees = (member.assess(units, fold) for member in self.members.values())
        return (linear[0] + trees[0]) / 2, (linear[1] + trees[1]) / 2

    def losses(self, units: Sequence[int]) -> Floats:
        linear, trees = (member.losses(units) for member in self.members.values())
        loss = (linear.mean() + trees.mean()) / 2
        if self._bayes is not None:
            loss += _BAYES_SAY * (self._bayes.objective(units) - loss)
        # The members test their rows in different orders, so only the linear one's spread is kept.
        return linear - linear.mean() + loss

    def preferred(self, units: Sequence[int]) -> str:
        return min(self.members, key=lambda kind: self.members[kind].loss(units))
