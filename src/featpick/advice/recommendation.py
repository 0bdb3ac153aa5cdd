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
    """The answer of `recommend`: the methods for a table, the most promising first.

    Attributes
    ----------
    ranking : tuple of Advice
        Each method's expected shortfall and time, with the reasons.
    paper_rule : PaperRule
        What the rule of Goswami, Chakrabarti and Chakraborty says. Its ``method`` is in the ranking too.
    similar : tuple of SimilarTable
        The nearest known tables, one from each family.
    unfamiliar : tuple of str
        How the table is unlike every known one; empty if it is not.
    task, model, metric : str
        What the advice is for, and the metric in whose points the shortfalls are.
    rows, n_columns : int
        The shape of the table.
    n_known : int
        The number of tables that the advice rests on.
    traits : dict of str to float
        The meta-features of the table.
    set_aside : dict of str to str
        The reason for each column that screening took out before the table was measured.
    questions : tuple of str
        What only you can settle, such as whether a very strong column is a leak.
    notes : tuple of str
        How the table was treated, and what was assumed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import recommend
    >>> advice = recommend(*load_iris(return_X_y=True), k=2)
    >>> advice.metric, advice.ranking[0].k
    ('balanced_accuracy', 2)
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
        """Build the first method of the ranking, with the settings that were studied.

        Parameters
        ----------
        k : int, float or None, default None
            The number of columns to keep, or their share; by default the advised number.

        Returns
        -------
        transformer
            The selector, not yet fitted.
        """
        return self.ranking[0].selector(k)

    def to_dict(self) -> dict[str, Any]:
        plain = asdict(replace(self, ranking=()))
        plain["ranking"] = [
            {name: value for name, value in vars(entry).items() if name != "_prototype"}
            for entry in self.ranking
        ]
        return {"format": FORMAT} | json.loads(json.dumps(plain))
