"""What `recommend` returns."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from featpick.advice.paper import PaperRule
from featpick.rendering import Renderable
from featpick.selectors.base import Selector
from featpick.selectors.registry import lookup

FORMAT = 1


@dataclass(frozen=True)
class Advice:
    """One method's place in the ranking."""

    method: str
    title: str
    options: dict[str, Any]
    """The settings that were studied, where they differ from the method's defaults."""
    k: int
    shortfall: float
    """The points of the metric by which it is expected to trail the method that turns out best."""
    interval: tuple[float, float]
    """Where the shortfall lies on 80% of such tables."""
    seconds: float
    """For one selection on one core of this machine, once the kernels are loaded."""
    reasons: tuple[str, ...]

    def selector(self, k: float | None = None) -> Selector:
        """Build the method with the studied settings, to keep ``k`` columns or else the advised number."""
        return lookup(self.method)(self.k if k is None else k, **self.options)


@dataclass(frozen=True)
class SimilarTable:
    """A table of the study, as it was scored: a large one was sampled."""

    name: str
    rows: int
    columns: int
    distance: float
    """The root-mean-square difference of the traits, in standard deviations."""
    best_method: str


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation(Renderable):
    """The methods for a table, most promising first. None of them was run.

    Attributes
    ----------
    ranking : tuple of Advice
    paper_rule : PaperRule
        What the rule of Goswami, Chakrabarti and Chakraborty says. Its method is in the ranking too.
    similar : tuple of SimilarTable
        The nearest known tables, one a family.
    unfamiliar : tuple of str
        How the table is unlike every known one; empty if it is not.
    task, model, metric : str
    rows, n_columns : int
    n_known : int
        The tables that the advice rests on.
    traits : dict of str to float
    set_aside : dict of str to str
        The reason for each column that screening took out before the table was measured.
    questions, notes : tuple of str
    """

    ranking: tuple[Advice, ...]
    paper_rule: PaperRule
    similar: tuple[SimilarTable, ...]
    unfamiliar: tuple[str, ...]
    task: str
    model: str
    metric: str
    rows: int
    n_columns: int
    n_known: int
    traits: dict[str, float] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)
    questions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Recommendation: {', '.join(entry.method for entry in self.ranking[:3])}, ...>"

    def selector(self, k: float | None = None) -> Selector:
        """Build the first entry.

        Like every single selector it takes its table as given. Drop the columns in ``set_aside`` first, or
        pass it to `select` or `AutoSelector` as ``method``, which screen again.
        """
        selector = self.ranking[0].selector(k)
        return selector.set_params(task=self.task) if selector.method.uses_target else selector

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | json.loads(json.dumps(asdict(self)))
