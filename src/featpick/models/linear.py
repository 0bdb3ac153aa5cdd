"""Linear models: logistic regression for classes, Cox's for survival, and ridge regression for all else."""

from typing import Any

import numpy as np

from featpick.arrays import Floats
from featpick.data.space import Groups
from featpick.data.survival import Survival
from featpick.data.tasks import ANY_TARGET
from featpick.models.family import ModelFamily, standardising
from featpick.models.hazards import CoxRegression
from featpick.models.in_sample import Cautious, ForRocAuc
from featpick.models.least_squares import LeastSquares, rebuilding_errors
from featpick.models.logistic import Logistic
from featpick.models.proxy import Stepwise
from featpick.validation.problem import Problem
from featpick.validation.splits import Split


class LinearModels(ModelFamily):
    key, title = "linear", "a linear model"
    stands_for = "LogisticRegression|LinearRegression|Ridge|Lasso|ElasticNet|LinearSV|LinearDiscriminant|Cox"
    tasks = (*ANY_TARGET, "unsupervised")
    sees_interactions, is_stepwise = False, True

    def proxy(self, problem: Problem, splits: list[Split] | None = None) -> Stepwise:
        if isinstance(problem.data.target, Survival):
            return Cautious(problem, splits)
        if any(part.sees_only_order for part in problem.metric.parts):
            return ForRocAuc(problem, splits)
        return (Logistic if problem.data.n_classes else LeastSquares)(problem, splits)

    def estimator(self, training: Problem) -> Any:
        from sklearn.linear_model import LogisticRegression, RidgeCV

        if isinstance(training.data.target, Survival):
            return standardising(CoxRegression())
        if not training.data.n_classes:
            return standardising(RidgeCV(alphas=(0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)))
        class_weight = "balanced" if training.metric.balanced else None
        return standardising(LogisticRegression(class_weight=class_weight, max_iter=300))

    def predict(self, problem: Problem, groups: Groups, split: Split) -> Floats:
        if problem.data.supervised:
            return super().predict(problem, groups, split)
        return np.column_stack([squares.sum(axis=0) for squares in rebuilding_errors(problem, groups, split)])
