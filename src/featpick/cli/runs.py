"""What the commands on one table do."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import featpick
from featpick.api.choice import Choice
from featpick.cli.columns import many_columns
from featpick.cli.costs import read_costs
from featpick.cli.job import Job
from featpick.cli.options import Choosing, Wishes, Writing, as_size
from featpick.cli.output import note, present, print_json, show, write_columns
from featpick.cli.progress import Watch
from featpick.data.sampling import as_seed
from featpick.execution import workers
from featpick.io.options import changed
from featpick.measures.profile import profile_of
from featpick.prepare import prepare
from featpick.report.document import Origin, Table
from featpick.report.python_lines import Source, call
from featpick.selectors.registry import registry


def select(
    job: Job, choosing: Choosing, method: str, writing: Writing, save: str | None, test: Path | None
) -> None:
    options: dict[str, Any] = _options(job, choosing) | ({} if method == "auto" else {"method": method})
    with job.second_table(test) as second, Watch().running(stoppable=True) as watch:
        running: dict[str, Any] = {"progress": watch, "stop": watch.stop, "client": job.client}
        result = featpick.select(job.table.frame, job.roles.y, test=second, **running, **options)
    shown = options | ({} if test is None else {"test": Source(call("featpick.read_table", [str(test)], {}))})
    present(result, job.showing, job.origin_of("select", shown), read=job.how_read)
    if not (writing.out or save):
        return
    roles = job.roles
    choice = Choice.of(
        result,
        columns=job.table.names,
        companions=[roles.group, roles.time, roles.weight, *job.table.annotations],
        settings=options | ({"memory": job.running.memory} if job.running.memory else {}),
        read=job.how_read,
    )
    if save:
        choice.save(save)
        note([save], "Wrote")
    if writing.out and result.selected:
        write_columns(job.table, choice.written, writing.out, writing.escape_formulas)
    elif writing.out:
        note([f"No column is kept, so {writing.out} was not written."])


def compare(job: Job, choosing: Choosing, names: list[str] | None) -> None:
    options = _options(job, choosing) | ({"methods": names} if names else {})
    with Watch().running(stoppable=True) as watch:
        found = featpick.compare(
            job.table.frame, job.roles.y, progress=watch, stop=watch.stop, client=job.client, **options
        )
    present(found, job.showing, job.origin_of("compare", options), read=job.how_read)


def discover(job: Job, covariates: tuple[str, ...], fdr: float) -> None:
    options: dict[str, Any] = job.arguments | {"fdr": fdr}
    if covariates:
        options["covariates"] = many_columns(covariates, job.table.names, job.roles.outcomes)
    with Watch().running():
        found = featpick.discover(job.table.frame, job.roles.y, **options)
    present(found, job.showing, job.origin_of("discover", options), read=job.how_read)


def recommend(job: Job, wishes: Wishes) -> None:
    options = job.arguments | changed(wishes) | _costs(job, wishes.costs)
    if wishes.k is not None:
        options["k"] = as_size(wishes.k)
    with Watch().running():
        advice = featpick.recommend(job.table.frame, job.roles.y, **options)
    present(advice, job.showing, job.origin_of("recommend", options), read=job.how_read)


def profile(job: Job, correlation: str) -> None:
    with Watch().running(), workers(job.running.jobs):
        prepared = prepare(job.table.frame, job.roles.y, client=job.client, **_screening(job))
        prepared.require_candidates()
        found = profile_of(
            prepared.candidates,
            correlation=correlation,
            random_state=job.running.seed,
            census=prepared.census,
        )
    screening: dict[str, Any] = {
        "set_aside": prepared.reasons,
        "questions": [question.text for question in prepared.questions],
    }
    origin = replace(_profile_origin(job, correlation), **screening)
    present(found, job.showing, origin, read=job.how_read, **screening)


def _profile_origin(job: Job, correlation: str) -> Origin:
    """The function `featpick.profile` does not screen, so the command's two steps are spelled out."""
    options = {
        "correlation": correlation,
        "random_state": job.running.seed,
        "census": Source("screened.census"),
    }
    return job.origin(
        [
            "from featpick.prepare import prepare",
            "from featpick.measures.profile import profile_of",
        ],
        call("screened = prepare", [Source("table"), job.roles.y], _screening(job)),
        call("result = profile_of", [Source("screened.candidates")], options),
    )


def methods(as_json: bool) -> None:
    records = [selector.method for selector in registry().values()]
    if as_json:
        print_json([asdict(record) for record in records])
        return
    rows = []
    for record in records:
        sees = {"redundancy": record.sees_redundancy, "interactions": record.sees_interactions}
        target = "any" if "survival" in record.tasks else "one" if "regression" in record.tasks else "classes"
        seen = ", ".join(what for what, does in sees.items() if does)
        rows.append((record.key, target if record.uses_target else "none", seen, record.summary))
    show([Table(("Method", "Target", "Sees", "What it does"), rows)], sys.stdout)


def _options(job: Job, choosing: Choosing) -> dict[str, Any]:
    options = {
        "time_budget" if name == "budget" else name: value for name, value in changed(choosing).items()
    }
    if choosing.k is not None:
        options["k"] = as_size(choosing.k)
    if choosing.covariates:
        options["covariates"] = many_columns(choosing.covariates, job.table.names, job.roles.outcomes)
    if choosing.together:
        options["together"] = [
            many_columns([tied], job.table.names, job.roles.outcomes) for tied in choosing.together
        ]
    return job.arguments | options | _costs(job, choosing.costs)


def _costs(job: Job, file: str | None) -> dict[str, Any]:
    return {} if file is None else {"costs": read_costs(Path(file), job.table.names, job.roles.outcomes)}


def _screening(job: Job) -> dict[str, Any]:
    names = {"group": "groups", "weight": "weights"}
    given = {names.get(name, name): value for name, value in changed(job.roles).items() if name != "target"}
    if given.pop("independent", False):
        given["related"] = "none"
    return given | {"seed": as_seed(job.running.seed)}
