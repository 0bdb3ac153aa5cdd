"""A kind of model, as the search and the validation see it."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from featpick.arrays import Floats
from featpick.cutoff import checkpoint
from featpick.data.dataset import Dataset
from featpick.data.space import Groups
from featpick.data.tasks import ONE_TARGET
from featpick.errors import InputError
from featpick.models.fitting import fit_and_predict
from featpick.models.proxy import Proxy
from featpick.phrases import capital
from featpick.stats.design import design_width
from featpick.validation.problem import Problem
from featpick.validation.splits import Split


class ModelFamily(ABC):
    """A fast proxy that the search asks, the scikit-learn model that it stands for, and their costs."""

    key: ClassVar[str]
    title: ClassVar[str]
    """The name as it stands inside a sentence."""
    tasks: ClassVar[tuple[str, ...]] = ONE_TARGET
    stands_for: ClassVar[str] = ""
    """A pattern for the class names of the estimators that its proxy resembles."""
    sees_interactions: ClassVar[bool] = True
    is_stepwise: ClassVar[bool] = False
    """Its proxy is `Stepwise`, so forward selection can optimise its loss directly."""
    is_users: ClassVar[bool] = False
    """Nothing is known of its speed, and it is given the target as it came."""
    is_blend: ClassVar[bool] = False
    most_searched_rows = 100_000
    most_scored_rows = 100_000

    @property
    def name(self) -> str:
        return self.key

    @abstractmethod
    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> Proxy:
        """Return what evaluates subsets of the problem, on these splits or on its own."""

    @abstractmethod
    def estimator(self, training: Problem) -> Any:
        """Return the unfitted scikit-learn model whose score is reported."""

    def check(self, data: Dataset) -> None:
        if data.task not in self.tasks:
            raise InputError(f"{capital(self.title)} does not suit {data.task}, and {data.target.reason}.")

    def for_table(self, data: Dataset) -> "ModelFamily":
        """Return the family as it is to serve this table and all its folds."""
        return self

    def preferred(self, training: Problem, groups: Groups) -> "ModelFamily":
        """Return the family that is to be scored on these groups. Only a blend has a choice."""
        return self

    def predict(self, problem: Problem, groups: Groups, split: Split) -> Floats:
        """Fit the `estimator` on the training rows; return the test rows' predictions, one a row."""
        part = problem.narrowed(np.sort(groups))
        return fit_and_predict(self.estimator(part.on_rows(split.train)), part.data, split, rescale=True)

    def predict_each(self, problem: Problem, groups: Groups, split: Split) -> Floats:
        """`predict`, with a model for each of several targets that learns from the rows that have it."""
        checkpoint()
        if not problem.data.target.is_several:
            return self.predict(problem, groups, split)
        blocks = []
        for part, known in problem.narrowed(np.sort(groups)).parts():
            n_classes, train = part.data.n_classes, np.intersect1d(split.train, known)
            found: Floats = np.zeros((len(split.test), n_classes or 1))
            if len(train):
                found = self.predict(part, groups, Split(train, split.test))
            blocks.append(found[:, 1:] if n_classes == 2 else found)
        return np.hstack(blocks)

    def fit_seconds(self, data: Dataset) -> float:
        """Guess the time of one `predict`. It steers a budget, and no answer."""
        return n_models(data) * (
            0.005 + 3e-8 * data.n_rows * (design_width(data) + 10) * (1 + data.n_classes / 2)
        )

    def proxy_seconds(self, data: Dataset) -> float:
        """Guess the time that the proxy takes over one split."""
        n_terms, n_classes = design_width(data), data.n_classes
        return 3e-4 + data.n_rows * (1.5e-8 * n_terms * (1 + n_classes / 10) + 1e-7 * n_classes)


def n_models(data: Dataset) -> int:
    """Several targets need a model each."""
    return len(data.target.parts()) if data.target.is_several else 1


def standardising(model: Any) -> Any:
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return make_pipeline(StandardScaler(), model)
