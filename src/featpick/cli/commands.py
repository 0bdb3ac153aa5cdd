"""The commands and their help. Each hands its options on to a module that is imported only then."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from featpick import __version__
from featpick.cli import study
from featpick.cli.completion import method_names
from featpick.cli.flags import refuse_fractions
from featpick.cli.options import (
    OUTPUT,
    Choosing,
    Columns,
    Destination,
    DiscoveryRoles,
    Flag,
    Memory,
    Reading,
    Roles,
    Running,
    Sharing,
    Showing,
    Typed,
    Wishes,
    Writing,
)
from featpick.cli.streams import heard_or_not
from featpick.io.options import ReadOptions

_ROLES, _CHOOSING, _WISHES, _RUNNING = Roles(), Choosing(), Wishes(), Running()
_SHARING, _SHOWING, _WRITING, _READING = Sharing(), Showing(), Writing(), ReadOptions()
_DISCOVERY_ROLES = DiscoveryRoles()


def _shown(default: Any) -> str | None:
    return None if default in (None, (), False) else str(default)


app = App(
    name="featpick",
    help="""Measure a table, pick its most useful columns, and see what the smaller table is worth.

For example:
  featpick select patients.csv --target diagnosis --report report.html
  featpick profile sensors.parquet
  featpick select --help""",
    version=__version__,
    help_format="plaintext",
    config=refuse_fractions,
    default_parameter=Parameter(
        negative_iterable=(), json_list=False, json_dict=False, show_default=_shown, consume_multiple=False
    ),
)
app.command(study.app)


@app.command(sort_key=0)
def select(
    file: Path,
    /,
    *,
    roles: Roles = _ROLES,
    choosing: Choosing = _CHOOSING,
    method: Annotated[str, Parameter(group="Choosing", metavar="NAME", completer=method_names)] = "auto",
    test: Annotated[Path | None, Parameter(group="Choosing", metavar="FILE")] = None,
    showing: Showing = _SHOWING,
    writing: Writing = _WRITING,
    save: Annotated[Destination, Parameter(group=OUTPUT)] = None,
    running: Sharing = _SHARING,
    reading: Reading = _READING,
    typed: Typed,
) -> None:
    """Choose columns, and score them on rows that took no part in the choice.

    Ctrl-C gives the best answer so far.

    Examples:
      featpick select churn.csv --target Churn --report churn.html
      featpick select genes.tsv --target tumour --group patient -k 20 --model linear
      featpick select sensors.csv --time Date --out fewer.csv --save choice.json

    Parameters
    ----------
    file
        The table, in any format that --format lists, or a folder of Parquet files; - is standard input.
    method
        auto races the methods. Or name one from 'featpick methods', or paper for the first paper's rule.
    test
        A second table, which takes no part in the choice. The choice is scored on it once.
    save
        Store the choice as JSON, for 'featpick apply'.
    """
    from featpick.cli.precompile import compiling_ahead

    given: dict[str, Any] = {"out": writing.out, "save": save, "knowledge": choosing.knowledge, "test": test}
    given |= {"covariates": choosing.covariates, "costs": choosing.costs}
    with compiling_ahead(running.jobs, running.memory):
        from featpick.cli import job, runs

        with job.started(file, roles, reading, running, showing, typed, **given) as started:
            runs.select(started, choosing, method, writing, save, test)


@app.command(sort_key=1)
def profile(
    file: Path,
    /,
    *,
    roles: Roles = _ROLES,
    correlation: Literal["pearson", "spearman"] = "pearson",
    showing: Showing = _SHOWING,
    running: Sharing = _SHARING,
    reading: Reading = _READING,
    typed: Typed,
) -> None:
    """Measure a table, and say what each figure means.

    Examples:
      featpick profile churn.csv --target Churn
      featpick profile sensors.csv --correlation spearman --report profile.html

    Parameters
    ----------
    file
        The table; - is standard input.
    correlation
        The correlation behind MVS and the other measures of redundancy.
    """
    from featpick.cli import job, runs

    with job.started(file, roles, reading, running, showing, typed) as started:
        runs.profile(started, correlation)


@app.command(sort_key=2)
def recommend(
    file: Path,
    /,
    *,
    roles: Roles = _ROLES,
    wishes: Wishes = _WISHES,
    showing: Showing = _SHOWING,
    running: Running = _RUNNING,
    reading: Reading = _READING,
    typed: Typed,
) -> None:
    """Rank the methods for a table, and say why.

    Examples:
      featpick recommend churn.csv --target Churn --model trees
      featpick recommend genes.tsv --target tumour -k 20 --time-weight 1

    Parameters
    ----------
    file
        The table; - is standard input.
    """
    from featpick.cli import job, runs

    with job.started(
        file, roles, reading, running, showing, typed, knowledge=wishes.knowledge, costs=wishes.costs
    ) as started:
        runs.recommend(started, wishes)


@app.command(sort_key=3)
def compare(
    file: Path,
    /,
    *,
    roles: Roles = _ROLES,
    choosing: Choosing = _CHOOSING,
    method: Annotated[
        tuple[str, ...],
        Parameter(group="Choosing", alias="--methods", metavar="NAME", completer=method_names),
    ] = (),
    showing: Showing = _SHOWING,
    running: Sharing = _SHARING,
    reading: Reading = _READING,
    typed: Typed,
) -> None:
    """Score methods side by side, on the same folds and at the same size.

    Examples:
      featpick compare churn.csv --target Churn -k 8
      featpick compare genes.tsv --target tumour --method mrmr,cfs,relieff --model knn

    Parameters
    ----------
    file
        The table; - is standard input.
    method
        The methods, with commas between them. By default, all that suit the task.
    """
    from featpick.cli import job, runs

    names = [name.strip() for given in method for name in given.split(",")]
    with job.started(
        file,
        roles,
        reading,
        running,
        showing,
        typed,
        knowledge=choosing.knowledge,
        covariates=choosing.covariates,
        costs=choosing.costs,
    ) as started:
        runs.compare(started, choosing, names or None)


@app.command(sort_key=3)
def discover(
    file: Path,
    /,
    *,
    roles: DiscoveryRoles = _DISCOVERY_ROLES,
    covariates: Annotated[Columns, Parameter(group="Discovering")] = (),
    fdr: Annotated[float, Parameter(group="Discovering", metavar="RATE")] = 0.1,
    showing: Showing = _SHOWING,
    running: Running = _RUNNING,
    reading: Reading = _READING,
    typed: Typed,
) -> None:
    """Find the columns that matter given all the others, at a stated false discovery rate.

    Columns that the rows cannot tell apart are reported as one set. A discovery is no cause.

    Examples:
      featpick discover genes.tsv --target tumour --covariates age,batch --report genes.html
      featpick discover visits.csv --target pressure --group patient --fdr 0.05

    Parameters
    ----------
    file
        The table; - is standard input.
    covariates
        Columns to adjust for, such as age or batch. They are in every model, and are never discovered.
    fdr
        The share of the discoveries that may be expected to be false.
    """
    from featpick.cli import job, runs

    roles.check()
    with job.started(file, roles, reading, running, showing, typed, covariates=covariates) as started:
        runs.discover(started, covariates, fdr)


@app.command(sort_key=4)
def apply(
    choice: Path,
    file: Path,
    /,
    *,
    out: Annotated[str, Parameter(alias="-o", metavar="FILE")],
    escape_formulas: bool = True,
    memory: Memory = None,
    reading: Reading = _READING,
) -> None:
    """Keep the columns of a saved choice in a new table.

    Columns are found by name. The file is read as the first one was, unless options say otherwise.

    Examples:
      featpick apply choice.json march.csv --out march_small.csv

    Parameters
    ----------
    choice
        What 'featpick select --save' wrote.
    file
        The new table; - is standard input.
    out
        The file to write: .csv, .tsv, .parquet or .xlsx.
    escape_formulas
        In CSV and TSV, put an apostrophe before text that a spreadsheet would run.
    """
    from featpick.cli import applying

    applying.apply(choice, file, out, escape_formulas, reading, memory)


@app.command(sort_key=5)
def methods(*, json: Flag = False) -> None:
    """List the selection methods, and what each can see.

    Parameters
    ----------
    json
        Print everything that is known of each method as JSON.
    """
    from featpick.cli import runs

    runs.methods(json)


@app.command(sort_key=7)
def completion(shell: Literal["bash", "zsh", "fish", "powershell"], /) -> None:
    """Print the script that completes options, methods and column names in a shell.

    Examples:
      eval "$(featpick completion bash)"
      featpick completion fish > ~/.config/fish/completions/featpick.fish

    Parameters
    ----------
    shell
        The shell that will run it.
    """
    with heard_or_not(sys.stdout):
        print(app.generate_completion(shell=shell))
