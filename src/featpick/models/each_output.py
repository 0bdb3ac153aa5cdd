"""A proxy for several targets, made of one for each output."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from featpick.arrays import Floats
from featpick.data.space import Groups
from featpick.data.target import Numbers
from featpick.models.proxy import Proxy
from featpick.validation.metrics import Metric
from featpick.validation.problem import Problem
from featpick.validation.splits import Split

Build = Callable[[Problem, list[Split] | None], Proxy]


def for_each_output(build: Build, problem: Problem, splits: list[Split] | None) -> Proxy:
    """Build a proxy that can predict only one number, or as many of them as the target needs."""
    return EachOutput(build, problem, splits) if problem.data.target.is_several else build(problem, splits)


class EachOutput(Proxy):
    """The sum of the outputs' squared errors. Each member standardises its output, which is undone here."""

    def __init__(self, build: Build, problem: Problem, splits: list[Split] | None) -> None:
        self.members: list[Proxy] = []
        for output in problem.targets:
            data = problem.data.with_target(Numbers(output))
            own = replace(problem, metric=Metric.of(None, data)).renewed(data)
            self.members.append(build(own, splits))
            splits = self.members[0].splits
        super().__init__(problem, splits)
        self.has_importances = self.members[0].has_importances
        self._levels, self._units = problem.targets.mean(axis=1), problem.targets.std(axis=1)

    def predict(self, groups: Groups, fold: int) -> Floats:
        return self.evaluate(groups, fold)[1]

    def evaluate(self, groups: Groups, fold: int) -> tuple[Floats, Floats]:
        return self.evaluate_with_importances(groups, fold)[:2]

    def evaluate_with_importances(self, groups: Groups, fold: int) -> tuple[Floats, Floats, Floats]:
        found = [member.evaluate_with_importances(groups, fold) for member in self.members]
        losses, predictions, importances = (np.vstack(each) for each in zip(*found, strict=True))
        predictions = predictions * self._units[:, None] + self._levels[:, None]
        return self._units**2 @ losses, predictions, self._units**2 @ importances

    def losses(self, groups: Groups) -> Floats:
        return self._units**2 @ np.array([member.losses(groups) for member in self.members])
