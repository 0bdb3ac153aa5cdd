"""``featpick study`` and its three steps."""

from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from featpick.cli.options import Scheduler, Showing, Typed

app = App(name="study", help="Run the experiments on a folder of tables, and learn from them.", sort_key=6)

_SHOWING = Showing()
_FOLDER = Path("study")


@app.command(sort_key=0)
def run(
    corpus: Path,
    /,
    *,
    out: Annotated[Path, Parameter(alias="-o", metavar="FOLDER")] = _FOLDER,
    part: Annotated[tuple[str, ...], Parameter(alias="--parts", metavar="NAME")] = (),
    target: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    most_rows: int | None = None,
    most_columns: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure every table and every method. Run it again to resume, or to take in new tables.

    Examples:
      featpick study run tables --out study
      featpick study run tables --out study --part advice,derived,goswami,oreski

    Parameters
    ----------
    corpus
        A folder of tables. An index.csv in it may give each name a family, a target, an event and a task.
    out
        The study's own folder.
    part
        advice (the default) is what 'learn' needs; derived gives it ten times the tasks;
        goswami and oreski reproduce the two papers.
    target
        The target of every table. By default the column called target, or else the last one.
    folds
        The number of folds.
    repeats
        How often the cross-validation is repeated.
    most_rows
        A longer table is scored on a sample of this many rows.
    most_columns
        A wider table is scored on a sample of this many columns.
    seed
        The same tables and seed give the same scores.
    jobs
        The number of threads; by default one for each core.
    """
    from featpick.cli import studying

    parts = [name.strip() for given in part for name in given.split(",")] or ["advice"]
    settings = {"n_folds": folds, "n_repeats": repeats, "most_rows": most_rows, "most_columns": most_columns}
    given = {name: value for name, value in (settings | {"seed": seed}).items() if value is not None}
    studying.run(corpus, out, given, scheduler, parts=parts, target=target, n_jobs=jobs)


@app.command(sort_key=1)
def learn(
    study: Path = _FOLDER, /, *, out: Annotated[str | None, Parameter(alias="-o", metavar="FILE")] = None
) -> None:
    """Fit the advice to a study's results, for --knowledge.

    Examples:
      featpick study learn study --out ours.json

    Parameters
    ----------
    study
        The folder that 'run' wrote.
    out
        The file to write; by default knowledge.json in that folder.
    """
    from featpick.cli import studying

    studying.learn(study, out or str(study / "knowledge.json"))


@app.command(sort_key=2)
def report(study: Path = _FOLDER, /, *, showing: Showing = _SHOWING, typed: Typed) -> None:
    """Show what a study found.

    Examples:
      featpick study report study --report findings.html

    Parameters
    ----------
    study
        The folder that 'run' wrote.
    """
    from featpick.cli import studying

    studying.report(study, showing, typed)
