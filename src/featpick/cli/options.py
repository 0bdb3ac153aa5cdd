"""The sets of options that commands share. Each docstring is the help text of its options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from featpick.cli.completion import column_names, model_names
from featpick.errors import InputError
from featpick.io.options import ReadOptions

Flag = Annotated[bool, Parameter(negative="", show_default=False)]
Reading = Annotated[ReadOptions, Parameter(name="*", group=Group("Reading the file", sort_key=9))]
Column = Annotated[str | None, Parameter(metavar="COLUMN", completer=column_names)]
Columns = Annotated[tuple[str, ...], Parameter(metavar="COLUMNS", completer=column_names)]
Destination = Annotated[str | None, Parameter(metavar="FILE")]
Size = Annotated[str | None, Parameter(name="-k", alias="--k", metavar="SIZE")]
Knowledge = Annotated[
    str | None,
    Parameter(metavar="FILE", help="Advice from 'featpick study learn', in place of what is shipped."),
]
Costs = Annotated[
    str | None,
    Parameter(
        metavar="FILE",
        help="A table of names and prices. The choice is then the cheapest subset within the margin.",
    ),
]
MaxCost = Annotated[
    float | None, Parameter(metavar="COST", help="With --costs, choose the best subset within this budget.")
]
Memory = Annotated[
    str | None,
    Parameter(
        metavar="SIZE", help="The cap on memory, such as 2GiB. By default three quarters of what there is."
    ),
]
Scheduler = Annotated[
    str | None, Parameter(metavar="ADDRESS", help="Share the work among the workers of this Dask scheduler.")
]
Typed = Annotated[Sequence[str], Parameter(parse=False)]
"""The arguments as they were typed, which a report repeats."""
Task = Literal["classification", "regression", "unsupervised"]
Model = Annotated[str, Parameter(metavar="KIND", completer=model_names)]

OUTPUT = Group("Output", sort_key=4)
_RUNNING = Group("Running", sort_key=5)


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class Roles:
    """What the columns are for.

    Parameters
    ----------
    target
        The column to predict: its name, or its position such as '#24'. Repeat it for several targets.
        Without one, the run is unsupervised.
    event
        For survival, the column that is 1 where the event happened and 0 where the row is censored. The
        target is then the time.
    task
        Overrides the task that the target suggests.
    group
        A column of subjects, such as patients. No subject is on both sides of a split.
    time
        A column of dates or numbers. Test rows come after training rows.
    weight
        A column of row weights.
    keep
        Columns that must be kept. Repeat the option, list them with commas, or use * as in 'dose_*'.
    exclude
        Columns that must not be kept, given in the same ways.
    screen
        Set aside constants, copies, identifiers and leaks, and treat codes such as -999 as missing.
    independent
        Take the rows to be independent. By default, rows that are found to be related are split apart.
    """

    target: Annotated[tuple[str, ...], Parameter(alias="-t", metavar="COLUMN", completer=column_names)] = ()
    event: Column = None
    task: Task | None = None
    group: Column = None
    time: Column = None
    weight: Column = None
    keep: Columns = ()
    exclude: Columns = ()
    screen: bool = True
    independent: Flag = False

    @property
    def y(self) -> str | list[str] | None:
        """The target, as the library takes it."""
        return list(self.target) if len(self.target) > 1 else next(iter(self.target), None)

    @property
    def outcomes(self) -> list[str]:
        return [*self.target, *filter(None, [self.event])]


@Parameter(name="*", group=Group("Columns", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class DiscoveryRoles(Roles):
    """What the columns are for, where nothing is kept or split.

    Parameters
    ----------
    target
        The column to explain: its name, or its position such as '#24'.
    group
        A column of subjects, such as patients, whose rows are related.
    time
        A column of dates or numbers. Rows that are near in it are related.
    exclude
        Columns to leave out. Repeat the option, list them with commas, or use * as in 'dose_*'.
    screen
        Set aside constants, identifiers and leaks, and treat codes such as -999 as missing.
    independent
        Take the rows to be independent. By default, subjects and drift are looked for.
    """

    weight: Annotated[Column, Parameter(show=False)] = None
    keep: Annotated[Columns, Parameter(show=False)] = ()

    def check(self) -> None:
        if not self.target:
            raise InputError("There is nothing to discover without a --target.")
        if self.keep:
            raise InputError("discover keeps no columns. To adjust for some, pass --covariates.")
        if self.weight is not None:
            raise InputError("discover cannot weigh rows, so it takes no --weight.")


@Parameter(name="*", group=Group("Choosing", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Choosing:
    """What to choose, and how to judge it.

    Parameters
    ----------
    k
        How many columns to keep: a count, a share such as 0.25 or 25%, or auto.
    model
        The model that will use the columns: linear, trees, boosted_trees, naive_bayes or knn. auto serves
        both a linear and a tree model.
    covariates
        Columns to adjust for, such as age or batch. They are in every model, and do not count toward -k.
    together
        Columns to keep or drop as one, such as 'red,green,blue' or 'colour_*'. Repeat it for each set.
    scoring
        A scikit-learn scorer. By default roc_auc for two classes, balanced_accuracy for more, else r2.
    positive
        Of two classes, the one that a scorer such as f1 looks for. By default 1 or true, or else the rarer.
    cv
        The number of folds.
    gap
        With --time, the time steps left out between training and test rows.
    margin
        What -k auto may give up of the score for a smaller table, such as 0.01 for one point.
    budget
        Seconds, after which the best answer so far is given.
    """

    k: Size = None
    model: Model = "auto"
    covariates: Columns = ()
    together: Columns = ()
    costs: Costs = None
    max_cost: MaxCost = None
    scoring: str | None = None
    positive: Annotated[str | None, Parameter(metavar="CLASS")] = None
    cv: int | None = None
    gap: int = 0
    margin: float | None = None
    budget: Annotated[float | None, Parameter(metavar="SECONDS")] = None
    knowledge: Knowledge = None


@Parameter(name="*", group=Group("Advice", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the advice should serve.

    Parameters
    ----------
    k
        How many columns to keep: a count, or a share such as 25%. By default about the root of their number.
    model
        The model that will use the columns: linear, trees, boosted_trees, naive_bayes or knn. auto weighs
        linear and tree models alike.
    size_weight
        The points (hundredths) of the score that you would give to halve the number of columns.
    time_weight
        The points that you would give for a tenfold speed.
    """

    k: Size = None
    model: Model = "auto"
    costs: Costs = None
    max_cost: MaxCost = None
    size_weight: float | None = None
    time_weight: float = 0.0
    knowledge: Knowledge = None


@Parameter(name="*", group=_RUNNING)
@dataclass(frozen=True, kw_only=True)
class Running:
    """How to run.

    Parameters
    ----------
    seed
        The same table and seed give the same answer.
    jobs
        The number of threads; by default one for each core. It does not change the answer.
    """

    seed: int = 0
    jobs: int | None = None
    memory: Memory = None


@Parameter(name="*", group=_RUNNING)
@dataclass(frozen=True, kw_only=True)
class Sharing(Running):
    """How to run, for the commands whose work a cluster can share."""

    scheduler: Scheduler = None


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Showing:
    """Where the answer goes.

    Parameters
    ----------
    report
        Write a report, as one HTML file that works offline.
    json
        Print the whole result as one JSON object.
    """

    report: Destination = None
    json: Flag = False


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Writing:
    """Where the smaller table goes.

    Parameters
    ----------
    out
        Write the kept columns, with the target and identifiers, as .csv, .tsv, .parquet or .xlsx.
    escape_formulas
        In CSV and TSV, put an apostrophe before text that a spreadsheet would run.
    """

    out: Annotated[Destination, Parameter(alias="-o")] = None
    escape_formulas: bool = True


def as_size(k: str) -> float | str:
    """Return ``-k`` as the library takes it.

    >>> [as_size(k) for k in ("1", "1.0", "25%", "auto")]
    [1, 1.0, 0.25, 'auto']
    """
    try:
        if k.endswith("%"):
            return float(k[:-1]) / 100
        return k if k == "auto" else float(k) if "." in k else int(k)
    except ValueError:
        raise InputError(f"-k must be a count, a share such as 0.25, or auto, not {k!r}.") from None
