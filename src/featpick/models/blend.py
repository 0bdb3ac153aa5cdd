"""Several families at once, for when the user's model is not known."""

from typing import Any

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.data.tasks import ANY_TARGET
from featpick.models.boosted import BoostedModels
from featpick.models.family import ModelFamily
from featpick.models.linear import LinearModels
from featpick.models.naive_bayes import NaiveBayes
from featpick.models.proxy import Proxy
from featpick.models.trees import ForestModels
from featpick.validation.problem import Problem
from featpick.validation.splits import Split, TooFewRows

_LINEAR, _FOREST, _BOOSTED = LinearModels(), ForestModels(), BoostedModels()
# With fewer rows, leaves of twenty rows leave boosting too little to choose from, and people use a forest.
_FEWEST_ROWS_TO_BOOST = 1500
_BAYES_WEIGHT = 0.25  # set on the blind protocol of benchmarks/quality.py
_MOST_ROWS_TO_PREFER = 5000
_MOST_OUTPUTS = 4  # Each output needs trees of its own, and one linear fit serves them all.


class BlendedModels(ModelFamily):
    key, title = "auto", "both a linear and a tree model"
    tasks = ANY_TARGET
    is_blend = True

    def __init__(self, trees: ModelFamily = _FOREST) -> None:
        self.trees = trees
        self.most_searched_rows, self.most_scored_rows = trees.most_searched_rows, trees.most_scored_rows

    def for_table(self, data: Dataset) -> ModelFamily:
        if data.target.is_several and len(data.target.matrix()) > _MOST_OUTPUTS:
            return _LINEAR
        return (
            BlendedModels(_BOOSTED)
            if data.n_rows >= _FEWEST_ROWS_TO_BOOST and _BOOSTED.is_quick(data)
            else self
        )

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> "Blend":
        return Blend(problem, self.trees, splits)

    def estimator(self, training: Problem) -> Any:
        return self.preferred(training, training.space.groups).estimator(training)

    def preferred(self, training: Problem, groups: Groups) -> ModelFamily:
        part = training.narrowed(groups)
        part = part.sampled(min(_MOST_ROWS_TO_PREFER, max(1000, 2_000_000 // part.data.n_columns)))
        try:
            members = self.proxy(part.encoded()).members
        except TooFewRows:
            return _LINEAR
        return min(members, key=lambda family: members[family].loss(groups))

    def fit_seconds(self, data: Dataset) -> float:
        """Either may be preferred."""
        return (_LINEAR.fit_seconds(data) + self.trees.fit_seconds(data)) / 2

    def proxy_seconds(self, data: Dataset) -> float:
        return _LINEAR.proxy_seconds(data) + self.trees.proxy_seconds(data)


class Blend(Proxy):
    """The mean loss of a linear model and a tree model.

    Over all splits naive Bayes has a small weight too: among subsets that serve the two equally, it prefers
    columns that each mean something alone.
    """

    def __init__(self, problem: Problem, trees: ModelFamily, splits: list[Split] | None = None) -> None:
        super().__init__(problem, splits or problem.splitter.split(problem.data, 3))
        self.members: dict[ModelFamily, Proxy] = {
            _LINEAR: _LINEAR.proxy(problem, self.splits),
            trees: trees.proxy(problem, splits),
        }
        self.has_importances = self.members[trees].has_importances
        self._bayes = NaiveBayes(problem) if problem.data.n_classes and problem.metric.smooth else None

    def predict(self, groups: Groups, fold: int) -> Floats:
        return self.evaluate(groups, fold)[1]

    def evaluate(self, groups: Groups, fold: int) -> tuple[Floats, Floats]:
        return self.evaluate_with_importances(groups, fold)[:2]

    def evaluate_with_importances(self, groups: Groups, fold: int) -> tuple[Floats, Floats, Floats]:
        linear, trees = (member.evaluate_with_importances(groups, fold) for member in self.members.values())
        return (linear[0] + trees[0]) / 2, (linear[1] + trees[1]) / 2, trees[2]

    def losses(self, groups: Groups) -> Floats:
        linear, trees = (member.losses(groups) for member in self.members.values())
        loss = (linear.mean() + trees.mean()) / 2
        if self._bayes is not None:
            loss += _BAYES_WEIGHT * (self._bayes.objective(groups) - loss)
        # The members test their rows in different orders, so only the linear one's spread is kept.
        return linear - linear.mean() + loss
