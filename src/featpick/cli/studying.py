"""What the steps of ``featpick study`` do."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from featpick import study
from featpick.cli.cluster import connected
from featpick.cli.options import Showing
from featpick.cli.output import check_destinations, command_line, note, present, show
from featpick.cli.progress import Watch
from featpick.phrases import counted
from featpick.report.document import Origin, lines
from featpick.report.python_lines import call
from featpick.report.views.common import some
from featpick.study.store import records_in


def run(corpus: Path, out: Path, given: dict[str, int], scheduler: str | None, **options: Any) -> None:
    settings = study.Settings(**given) if given else None
    with connected(scheduler) as client, Watch().running(stoppable=True) as watch:
        done = study.run(
            corpus, out, settings=settings, client=client, progress=watch, stop=watch.stop, **options
        )
    note(some(done.failures), "Failed")
    earlier = f"; {done.n_resumed:,} had been done before" if done.n_resumed else ""
    left = f"{counted(done.n_left, 'experiment')}. Run the same command again to go on."
    summary = lines(
        ("Study", f"{counted(done.n_tables, 'table')}, with the results in {done.folder}."),
        ("Ran", f"{counted(done.n_run, 'experiment')}{earlier}."),
        ("Left", left) if done.n_left else ("Next", command_line(["study", "report", str(out)])),
    )
    show(summary, sys.stdout)


def learn(folder: Path, out: str) -> None:
    if folder.is_dir():
        check_destinations(records_in(folder), None, save=out)
    knowledge = study.learn(folder, out)
    tasks = ", ".join(f"{len(known.names):,} for {task}" for task, known in knowledge.tasks.items())
    use = command_line(["recommend", "FILE", "--knowledge", out])
    show(lines(("Tables", f"{tasks}."), ("Wrote", out), ("Next", use)), sys.stdout)


def report(folder: Path, showing: Showing, typed: Sequence[str]) -> None:
    check_destinations(records_in(folder), None, showing.report)
    python = f"from featpick import study\n\n{call('findings = study.report', [str(folder)], {})}"
    present(study.report(folder), showing, Origin(command=command_line(typed), python=python))
