"""What `recommend` returns."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sklearn.base import clone

from featpick.advice.paper import PaperRule
from featpick.rendering import Renderable
from featpick.selectors.base import ColumnSelector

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
    _prototype: ColumnSelector = field(repr=False, compare=False)

    def selector(self, k: float | None = None) -> ColumnSelector:
        """Build the method with the studied settings, to keep ``k`` columns or else the advised number.

        It is an instance of the method's class if the table could be taken as given. If columns were set
        aside or must be kept, or cells held codes, it is wrapped in `Screened`, which leaves them out.
        So it is if the advice had groups, a time or row weights, which its ``fit`` then needs too.
        """
        return clone(self._prototype).set_params(k=self.k if k is None else k)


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
    """The methods for a table, most promising first.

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

    def selector(self, k: float | None = None) -> ColumnSelector:
        """Build the first entry; see `Advice.selector`."""
        return self.ranking[0].selector(k)

    def to_dict(self) -> dict[str, Any]:
        plain = asdict(replace(self, ranking=()))
        plain["ranking"] = [
            {name: value for name, value in vars(entry).items() if name != "_prototype"}
            for entry in self.ranking
        ]
        return {"format": FORMAT} | json.loads(json.dumps(plain))
