"""What `select` returns."""

import json
import os
from dataclasses import asdict, dataclass, field, is_dataclass
from typing import Any

import polars as pl

from featpick.api.choice import Choice
from featpick.api.explain import Standing
from featpick.api.risk_groups import RiskGroup
from featpick.api.score import Score, defined
from featpick.api.selector import AutoSelector
from featpick.api.steps import Options
from featpick.data.dataset import Dataset
from featpick.measures.result import Profile
from featpick.rendering import Renderable
from featpick.search.selection import CostPoint
from featpick.search.size import CurvePoint

FORMAT = 1
_WRITTEN_AS_THEY_ARE = (
    *("rows", "task", "task_reason", "target", "classes", "method", "method_reason", "ties", "signal"),
    *("selected", "added", "removed", "margin", "stability", "split", "questions", "notes", "seconds"),
    *("score", "race", "curve", "test_score", "covariates", "forced", "targets", "event", "risk_groups"),
    *("cost", "max_cost", "total_cost", "cost_curve", "positive"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Renderable):
    """The answer of `select`: the kept columns, their score, and how they were chosen.

    A pickle of it holds for one version of featpick only. To keep a choice, use `save`.

    Attributes
    ----------
    selected : list of str
        The kept columns: any forced ones, and then the most useful first. It is empty if ``signal`` is false.
    signal : bool or None
        Whether they beat chance at the 1% level; None if that could not be tested, as after an early stop.
    score : Score
        The score on held-out rows, with its interval and its baselines.
    test_score : Score or None
        The score on the ``test`` table, if there was one. Without a signal, it is that of the best try.
    questions : tuple of str
        What only you can settle, such as whether a very strong column is a leak.
    notes : tuple of str
        How the table was treated, and what was assumed.
    columns : polars.DataFrame
        A row for each input column but the target, with the fields under Notes.
    selector : AutoSelector
        Fitted on all rows, for a pipeline. It keeps at least one column even without a signal.
    stability : float or None
        How well the subsets of the outer folds agree: 1 if they are equal, and about 0 by chance.
    covariates, forced : tuple of str
        The columns that were adjusted for, and those that were kept on request.
    companions : tuple of str
        The columns that are not features but go along with them: identifiers, groups, time and weights.
    method, method_title, method_reason : str
        The leading method's key, its name, and a few sentences on why it leads.
    race : tuple of Standing
        The methods that were raced, the leader first. It is empty if one method was asked for.
    ties : tuple of str
        The methods that the race could not tell from the leader.
    added, removed : tuple of str
        What pooling and refining changed in the leader's own subset.
    curve : tuple of CurvePoint
        With ``k="auto"``, score against size on the inner folds.
    margin : float
        How much of the metric the size was allowed to give up.
    cost, max_cost, total_cost : float or None
        With ``costs``: what the kept columns cost, the budget, and what all candidates would cost.
    cost_curve : tuple of CostPoint
        With ``costs``, score against cost on the inner folds, in place of ``curve``.
    task, task_reason : str
        The task, and why the target was taken so.
    target, event : str or None
        The name of the single target and, for survival, that of the event indicator.
    targets : tuple of str
        The names of all targets.
    classes : dict of str to int
        The number of rows of each class.
    positive : str or None
        Of two classes, the one that each column's ``direction`` speaks of.
    risk_groups : tuple of RiskGroup
        For survival, the Kaplan-Meier curves of the held-out rows, in thirds by their predicted risk.
    profile : Profile
        The measures of the table.
    rows : int
        The number of rows.
    split : str
        How rows were held out, in words.
    seconds : float
        How long the run took.
    data : Dataset
        The screened table, for the charts; a sample, if it was read in pieces.
    all_rows : polars.DataFrame or None
        If the table was read in pieces, each column's exact figures: ``name``, ``known`` (its cells that are
        not missing), ``mean``, ``deviation`` and ``log_p`` (of its test against the target).

    Notes
    -----
    The frame ``columns`` has these fields:

    ``name``, ``type``
        The column and its kind.
    ``status``, ``reason``
        "kept", "dropped", "covariate" or "set_aside", and why.
    ``stand_in``
        The kept column that a dropped one repeats.
    ``frequency``
        The share of the outer folds that picked it.
    ``direction``
        Whether the target "rises" or "falls" with a kept column, or "neither".
    ``loss_without``
        What the held-out score loses without it, for the first twenty kept columns.
    ``substitutes``, ``substitute_costs``
        Dropped columns that resemble one of those, and what the score loses with each in its place.
    ``rebuilt``
        Without a target, the held-out R² with which the kept columns rebuild it.
    ``cost``
        With ``costs``, its price. That of a set of ``together`` stands at the set's first column.

    References
    ----------
    Nogueira, Sechidis and Brown (2018). On the stability of feature selection algorithms. JMLR 18(174).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import select
    >>> result = select(*load_iris(return_X_y=True), k=2, model="naive_bayes", method="f_test")
    >>> result.columns["status"].to_list()
    ['dropped', 'dropped', 'kept', 'kept']
    """

    selected: list[str]
    signal: bool | None
    score: Score
    selector: AutoSelector
    columns: pl.DataFrame
    rows: int
    task: str
    task_reason: str
    target: str | None
    classes: dict[str, int]
    profile: Profile
    method: str
    method_title: str
    method_reason: str
    race: tuple[Standing, ...]
    added: tuple[str, ...]
    removed: tuple[str, ...]
    curve: tuple[CurvePoint, ...]
    margin: float
    stability: float | None
    split: str
    questions: tuple[str, ...]
    notes: tuple[str, ...]
    seconds: float
    data: Dataset = field(repr=False)
    all_rows: pl.DataFrame | None = None
    test_score: Score | None = None
    covariates: tuple[str, ...] = ()
    forced: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    event: str | None = None
    positive: str | None = None
    risk_groups: tuple[RiskGroup, ...] = ()
    cost: float | None = None
    max_cost: float | None = None
    total_cost: float | None = None
    cost_curve: tuple[CostPoint, ...] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the choice as JSON, as ``--save`` does.

        `Choice.load` reads the file, in every later version too.

        Parameters
        ----------
        path : str or path
            The file to write. Its name must end in ``.json``.
        """
        defaults, given = Options(), self.selector.get_params(deep=False)
        changed = {name: own for name, own in given.items() if repr(own) != repr(getattr(defaults, name))}
        Choice.of(self, settings=json.loads(json.dumps(as_json(changed), default=repr))).save(path)

    @property
    def ties(self) -> tuple[str, ...]:
        """The methods that the race could not tell from the leader."""
        return tuple(standing.method for standing in self.race[1:] if standing.ties)

    def to_dict(self) -> dict[str, Any]:
        return as_json(
            {"format": FORMAT}
            | {name: getattr(self, name) for name in _WRITTEN_AS_THEY_ARE}
            | {"columns": self.columns.to_dicts(), "profile": self.profile.to_dict()}
            | {"all_rows": None if self.all_rows is None else self.all_rows.to_dicts()}
        )

    def __repr__(self) -> str:
        return f"Result(selected={self.selected!r}, signal={self.signal}, score={self.score.selected})"


def as_json(value: Any) -> Any:
    """Turn records, tuples and undefined numbers into dictionaries, lists and None."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, dict):
        # The price of a tied set has a tuple for its key.
        return {key if isinstance(key, str) else str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return defined(value) if isinstance(value, float) else value
