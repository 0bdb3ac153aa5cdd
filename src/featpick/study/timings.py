"""The experiments that describe a table and time the methods on it."""

import time
from collections.abc import Iterator

import numpy as np

from featpick.advice.paper import paper_rule
from featpick.advice.recipes import Recipe, recipe_names, studied_sizes
from featpick.advice.runtime import Workload, machine_pace
from featpick.advice.traits import measure_traits
from featpick.data.dataset import Dataset
from featpick.measures.mvs import correlation_structure
from featpick.selectors.base import Ranking, Selector
from featpick.study.corpus import Source, sample
from featpick.study.generated import Generated
from featpick.study.scores import Row, describe
from featpick.study.settings import Settings
from featpick.study.tasks import derived_tasks, studied_tasks, without_target

_WIDER = 4


def describe_table(source: Source, settings: Settings) -> Iterator[Row]:
    """Yield the meta-features of a table as it was scored, and what the first paper's rule makes of it."""
    for data in studied_tasks(source, settings):
        rule, mvs = paper_rule(data, settings.seed), correlation_structure(data, settings.seed).mvs
        yield {
            "task": data.task,
            **measure_traits(data),
            "mvs": mvs,
            "paper_rule": rule.method,
        }


def describe_derived(source: Source | Generated, settings: Settings) -> Iterator[Row]:
    for variant, data, _ in derived_tasks(source, settings):
        yield {"variant": variant, "task": data.task, **measure_traits(data)}


def time_table(source: Source, settings: Settings) -> Iterator[Row]:
    """Yield each method's processor time at two sizes, alone on as much of the table as the caps allow."""
    data = source.dataset()
    columns = sample(data.n_columns, _WIDER * settings.most_columns, settings.seed)
    data = data.take(sample(data.n_rows, settings.most_timed_cells // len(columns), settings.seed), columns)
    sizes = list(studied_sizes(data.n_columns).values())
    rng = np.random.default_rng([settings.seed, data.n_rows, data.n_columns])
    tasks = {name: without_target(data) for name in recipe_names("unsupervised")}
    for name, table in (tasks | dict.fromkeys(recipe_names(data.task), data)).items():
        for k in rng.choice(sizes, 2, replace=False).tolist():
            cell = {"method": name, **Workload.of(table, k)._asdict(), "pace": machine_pace()}
            try:
                yield cell | {"seconds": timed(Recipe.named(name).build(settings.seed, k), table)[1]}
            except Exception as error:  # One method's fault must not cost the study the table.
                yield cell | {"failure": describe(error)}


def timed(selector: Selector, data: Dataset) -> tuple[Ranking, float]:
    """Run a method with no statistic at hand, but with its kernels loaded by a small trial."""
    selector.rank(data.take(sample(data.n_rows, 60, 0), sample(data.n_columns, 12, 0)))
    fresh, started = data.take(), time.thread_time()
    return selector.rank(fresh), time.thread_time() - started
