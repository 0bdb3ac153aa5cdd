"""Running the experiments of a study over a corpus."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

import polars as pl

from featpick.clock import Progress
from featpick.errors import InputError, unknown_name
from featpick.execution import scatter, workers
from featpick.study.corpus import Source, find_sources
from featpick.study.generated import Generated
from featpick.study.scores import Row, describe, score_derived, score_table
from featpick.study.settings import Settings
from featpick.study.store import Store
from featpick.study.timings import describe_derived, describe_table, time_table
from featpick.study.trials import goswami_trial, oreski_trial

_EXPERIMENTS: dict[str, Callable[[Any, Settings], Iterable[Row]]] = {
    "traits": describe_table,
    "scores": score_table,
    "timings": time_table,
    "derived_traits": describe_derived,
    "derived_scores": score_derived,
    "goswami": goswami_trial,
    "oreski": oreski_trial,
}
PARTS = {
    "advice": ("traits", "scores", "timings"),
    "derived": ("derived_traits", "derived_scores"),
    "goswami": ("goswami",),
    "oreski": ("oreski",),
}


@dataclass(frozen=True)
class Run:
    """What a call of `run` did."""

    folder: Path
    n_tables: int
    n_run: int
    """The pairs of an experiment and a table that this call ran."""
    n_resumed: int
    """Those that an earlier call had finished."""
    n_left: int
    """Those that are still to do, because the call was stopped."""
    failures: tuple[str, ...]
    """The study's failed cells, a sentence each."""
    cpu_seconds: float


@dataclass(frozen=True)
class _Job:
    experiment: str
    source: Source | Generated
    digest: str


def run(
    corpus: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    parts: Sequence[str] = ("advice",),
    target: str | None = None,
    settings: Settings | None = None,
    client: Any = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    stop: Event | None = None,
) -> Run:
    """Measure every table of a corpus. Run it again to resume, or to follow changes to the corpus.

    Parameters
    ----------
    corpus : path
        A folder of tables. An ``index.csv`` in it may give each ``name`` a ``family``, ``target``, ``event``,
        ``task`` and ``goswami_name``; the tables may then lie in a subfolder called ``data``.
    out : path
        The study's own folder.
    parts : sequence of {"advice", "derived", "goswami", "oreski"}
        What `learn` needs; more tasks for it to learn from; and the reproductions of the two papers.
    target : str or None
        By default the column called "target", or else the last one.
    settings : Settings or None
        By default those that the study was begun with.
    client : dask.distributed.Client or None
        Its workers must be able to read the corpus. Only this process writes.
    n_jobs : int or None
    progress : callable or None
        Called with what is being done, the share of the work behind, and the seconds forecast for all of it.
    stop : threading.Event or None
        Once it is set, the call returns after the next table.
    """
    parts = [parts] if isinstance(parts, str) else parts
    for part in parts:
        if part not in PARTS:
            raise unknown_name("part", part, PARTS)
    experiments = list(dict.fromkeys(name for part in parts for name in PARTS[part]))
    sources = find_sources(corpus, target)
    if target is not None:
        _check_target(sources)
    store = Store.begin(out, settings)
    generated = [Generated(number) for number in range(store.settings.n_generated)]
    tables: list[Source | Generated] = [*sources, *generated]
    digests = {table: table.digest() for table in tables}
    jobs = [
        _Job(name, table, digests[table])
        for table in tables
        for name in experiments
        if isinstance(table, Source) or name in PARTS["derived"]
    ]
    store.enlist({name: [job.source.name for job in jobs if job.experiment == name] for name in experiments})
    todo = [job for job in jobs if not store.has(job.experiment, job.source.name, job.digest)]
    n_run, cpu_seconds, started = 0, 0.0, time.monotonic()
    with workers(n_jobs):
        for job, results, seconds in scatter(partial(_perform, settings=store.settings), todo, client):
            store.save(job.experiment, job.source.name, job.digest, results)
            n_run, cpu_seconds = n_run + 1, cpu_seconds + seconds
            if progress is not None:
                done = n_run / len(todo)
                progress(f"Measured {job.source.name}", done, (time.monotonic() - started) / done)
            if stop is not None and stop.is_set():
                break
    failures = tuple(failure for name in experiments for failure in failures_of(store, name))
    return Run(
        store.folder, len(sources), n_run, len(jobs) - len(todo), len(todo) - n_run, failures, cpu_seconds
    )


def failures_of(store: Store, experiment: str) -> list[str]:
    failed = store.everything(experiment).drop_nulls("failure").to_dicts()
    places = (", ".join(filter(None, (row["table"], experiment, row.get("method")))) for row in failed)
    return list(
        dict.fromkeys(f"{place}: {row['failure']}" for place, row in zip(places, failed, strict=True))
    )


def _check_target(sources: list[Source]) -> None:
    """Refuse now a mistyped target, which would fail on every table."""
    for source in sources[:-1]:
        with suppress(InputError):
            source.read(most_rows=1)
            return
    sources[-1].read(most_rows=1)


def _perform(job: _Job, settings: Settings) -> tuple[_Job, pl.DataFrame, float]:
    rows: list[Row] = []
    started = time.thread_time()
    try:
        for row in _EXPERIMENTS[job.experiment](job.source, settings):
            rows.append(row)
    except Exception as error:  # One table's fault must not cost the study the others.
        rows.append({"failure": describe(error)})
        job = replace(job, digest="")  # The cause may pass, as a lack of memory does, so the next run tries.
    labels = {"table": job.source.name, "family": job.source.family, "failure": None}
    results = pl.DataFrame([labels | row for row in rows], infer_schema_length=None)
    return job, results, time.thread_time() - started
