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
    """The chosen columns, how they were chosen, and what they are worth.

    Attributes
    ----------
    selected : list of str
        The kept columns: any forced ones, and then the most useful first. Empty if ``signal`` is false.
    signal : bool or None
        Whether they beat chance at the 1% level; None if that could not be tested, as after an early stop.
    score : Score
    test_score : Score or None
        The score on the ``test`` table, if there was one. Without a signal, it is that of the best try.
    target, targets, event : str or None, tuple of str, str or None
        The name of the one target, those of all, and for survival that of the event beside the time.
    positive : str or None
        Of two classes, the one that each column's ``direction`` speaks of.
    risk_groups : tuple of RiskGroup
        For survival, the Kaplan-Meier curves of the held-out rows, in thirds by their predicted risk.
    covariates, forced : tuple of str
        The columns that were adjusted for, and those that were kept on request.
    companions : tuple of str
        The columns that are no features but go along with them: identifiers, groups, time and weights.
    selector : AutoSelector
        Fitted on all rows, for a pipeline. It keeps at least one column even without a signal.
    columns : polars.DataFrame
        A row for each input column but the target: ``name``, ``type``, ``status`` ("kept", "dropped",
        "covariate" or "set_aside"),
        ``reason``, ``stand_in`` (the kept column that a dropped one repeats), ``frequency``
        (the share of folds that picked it) and, without a target, ``rebuilt`` (held-out R²). A kept
        column also has ``direction`` (whether the target "rises" or "falls" with it, or "neither"). The first
        twenty have ``loss_without`` (what the held-out score loses without it), ``substitutes`` (dropped
        columns that resemble it) and ``substitute_costs`` (what the score loses with each in its place).
    method, method_reason : str
        The leading method's registry key, and a few sentences on why, what ties and what pooling changed.
    race : tuple of Standing
        The leader first; empty if one method was asked for.
    added, removed : tuple of str
        What pooling and refining changed in the leader's own subset.
    curve : tuple of CurvePoint
        Score against size on the inner folds, if ``k="auto"``; ``margin`` is what the size could give up
        of the metric.
    cost, max_cost, total_cost : float or None
        With ``costs``: what the kept columns cost, the budget, and what all candidates would cost.
        ``columns`` then has each column's ``cost``; a tied set's stands at its first column.
    cost_curve : tuple of CostPoint
        With ``costs``, score against cost on the inner folds, in place of ``curve``.
    stability : float or None
        Nogueira's measure of the subsets of the outer folds.
    questions : tuple of str
        What only the user can settle, such as a column that predicts suspiciously well.
    notes : tuple of str
    all_rows : polars.DataFrame or None
        If the table was read in pieces, each column's exact figures: ``name``, ``known`` (its cells that
        are not missing), ``mean``, ``deviation`` and ``log_p`` (of its test against the target).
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
    """How rows were held out, in words."""
    questions: tuple[str, ...]
    notes: tuple[str, ...]
    seconds: float
    data: Dataset = field(repr=False)
    """The screened table, for charts of its columns; a sample, if it was read in pieces."""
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
        """Write the choice as JSON, as ``--save`` does. `Choice.load` reads it, in every later version."""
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
