"""What the commands on one table do."""

import sys
from dataclasses import asdict
from typing import Any

import featpick
from featpick.auto.selector import AutoSelector
from featpick.cli.columns import many_columns
from featpick.cli.job import Job, note, present, print_json, start
from featpick.cli.options import Choosing, Writing, changed
from featpick.cli.progress import Watch
from featpick.data.prepare import Prepared, split_target
from featpick.execution import workers
from featpick.io import write_table
from featpick.measures.figure import counted
from featpick.measures.profile import profile_of
from featpick.report import terminal
from featpick.report.document import Table
from featpick.selectors.registry import registry

__all__ = ["compare", "methods", "profile", "select", "start"]

_IDENTIFYING = ("identifier", "row_counter", "subject")


def select(job: Job, choosing: Choosing, method: str, writing: Writing, save: str | None) -> None:
    options = _options(job, choosing) | ({} if method == "auto" else {"method": method})
    with Watch().running(stoppable=True) as watch:
        result = featpick.select(
            job.table.frame, job.roles.target, progress=watch, stop=watch.stop, **options
        )
    present(result, job.showing, job.origin(""), read=job.how_read)
    if writing.out and not result.selected:
        note([f"No column is kept, so {writing.out} was not written."])
    elif writing.out:
        wanted = {*result.selected, *_companions(job)}
        columns = [name for name in job.table.frame.columns if name in wanted]
        note(write_table(job.table, columns, writing.out, escape_formulas=writing.escape_formulas))
        note([f"{writing.out}: {counted(len(columns), 'column')}."], "Wrote")


def compare(job: Job, choosing: Choosing, names: list[str] | None) -> None:
    options = _options(job, choosing) | ({"methods": names} if names else {})
    with Watch().running(stoppable=True) as watch:
        found = featpick.compare(
            job.table.frame, job.roles.target, progress=watch, stop=watch.stop, **options
        )
    present(found, job.showing, job.origin(""), read=job.how_read)


def profile(job: Job, correlation: str) -> None:
    with Watch().running(), workers(job.running.jobs):
        prepared = _screened(job)
        prepared.require_candidates()
        found = profile_of(prepared.candidates, correlation=correlation, random_state=job.running.seed)
    screening = {
        "set_aside": {prepared.data.names[j]: finding.reason for j, finding in prepared.set_aside.items()},
        "questions": [question.text for question in prepared.questions],
    }
    present(found, job.showing, job.origin("", **screening), read=job.how_read, **screening)


def methods(as_json: bool) -> None:
    records = [selector.method for selector in registry().values()]
    if as_json:
        print_json([asdict(record) for record in records])
        return
    rows = []
    for record in records:
        sees = {"redundancy": record.sees_redundancy, "interactions": record.sees_interactions}
        target = "any" if "regression" in record.tasks else "classes"
        seen = ", ".join(what for what, does in sees.items() if does)
        rows.append((record.key, target if record.uses_target else "none", seen, record.summary))
    terminal.show([Table(("Method", "Target", "Sees", "What it does"), rows)], sys.stdout)


def _options(job: Job, choosing: Choosing) -> dict[str, Any]:
    options = {
        "time_budget" if name == "budget" else name: value for name, value in changed(choosing).items()
    }
    if choosing.k is not None:
        options["k"] = choosing.size()
    if choosing.together:
        options["together"] = [many_columns([tied], job.table.frame.columns) for tied in choosing.together]
    return job.arguments | options


def _screened(job: Job) -> Prepared:
    roles = job.roles
    selector = AutoSelector(task=roles.task, keep=roles.keep, exclude=roles.exclude, screen=roles.screen)
    return selector.prepare(
        *split_target(job.table.frame, roles.target), roles.group, roles.time, roles.weight
    )


def _companions(job: Job) -> list[str]:
    """The columns that are no features, but without which the smaller table is of little use."""
    roles = job.roles
    with workers(job.running.jobs):
        prepared = _screened(job)
    found = [
        prepared.data.names[j] for j, finding in prepared.set_aside.items() if finding.kind in _IDENTIFYING
    ]
    return [*found, *filter(None, (roles.target, roles.group, roles.time, roles.weight))]
