"""From a study's cells to its findings."""

import os

from featpick.errors import InputError
from featpick.execution import workers
from featpick.study.claims import claim_sections
from featpick.study.findings import Findings, Section, Table
from featpick.study.goswami import reproduction_sections
from featpick.study.learning import gather
from featpick.study.oreski import oreski_sections
from featpick.study.running import PARTS, failures_of
from featpick.study.runtimes import timed_runs
from featpick.study.store import Store
from featpick.study.worth import timing_section, worth_section


def report(study: str | os.PathLike[str]) -> Findings:
    """Return the findings of those parts of a study that have been run and have enough tables."""
    store = Store(study)
    sections: list[Section | None] = [_overview(store)]
    with workers(1):
        sections += [worth_section(task, cells) for task, cells in gather(store).items()]
        sections.append(timing_section(timed_runs(store)))
        if not (cells := store.results("goswami")).is_empty():
            sections += reproduction_sections(cells) + claim_sections(cells)
        sections += oreski_sections(store.results("oreski"))
    return Findings(f"The study in {store.folder.resolve().name}", tuple(filter(None, sections)))


def _overview(store: Store) -> Section:
    settings, counts, failures = store.settings, [], []
    for name in (name for experiments in PARTS.values() for name in experiments):
        if not (cells := store.everything(name)).is_empty():
            counts.append([name, cells["table"].n_unique(), cells.height, cells["failure"].count()])
            failures += failures_of(store, name)
    if not counts:
        raise InputError(f"The study in {store.folder} has no results yet.")
    tables = [Table.of("What was run", ("experiment", "tables", "cells", "failed"), counts)]
    if failures:
        tables.append(Table.of("What failed", ("failure",), ([failure] for failure in failures)))
    return Section(
        "The study",
        (
            f"Methods choose inside {settings.n_folds} folds, on at most {settings.most_rows:,} rows,"
            f" {settings.most_columns:,} columns and {settings.most_cells:,} cells of each table.",
            "Intervals are 95% bootstrap intervals over families of tables.",
        ),
        tuple(tables),
    )
