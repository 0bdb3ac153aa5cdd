"""What is the first recommendation worth to scikit-learn's models? Run: python -m benchmarks.advice

The tables, folds, sizes and models are those of benchmarks.quality. The advice sees the training rows alone,
and its knowledge never includes the table's own family. The oracle takes the method that was best on the
table in the shipped study, so it is left out unless that study knew every table.
"""

from functools import cache

import numpy as np
import polars as pl

from benchmarks import contest, quality
from featpick.advice.adviser import Adviser
from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_dataset import USUAL
from featpick.advice.paper import paper_rule
from featpick.advice.recipes import Recipe
from featpick.advice.traits import measure_traits
from featpick.data.dataset import Dataset
from featpick.execution import workers
from featpick.selectors.registry import lookup
from featpick.study.statistics import estimate
from featpick.study.worth import HINDSIGHT, ORACLE, PAPER, choices, gap_closed

# Real forests are slow, so only the study's leaders for a model may be its best fixed method.
N_CONTENDERS = 6
KNOWN = Knowledge.shipped().tasks["classification"]


def contenders(model):
    return [KNOWN.recipes[r] for r in np.argsort(KNOWN.mean_regrets(model))[:N_CONTENDERS]]


def on_fold(table, adviser, X, y, train, test):
    """Yield each chooser's score under each model. Equal picks are scored once."""
    data, k = Dataset.of(X[train], y[train], task="classification"), quality.size_for(X)
    point = adviser.point(measure_traits(data), k)
    score = cache(lambda model, columns: quality.balanced_accuracy(X, y, model, list(columns), train, test))

    @cache
    def pick(name):
        build = lookup(paper_rule(data).method) if name == PAPER else Recipe.named(name).build
        return tuple(sorted(build(k=k).rank(data).kept.tolist()))

    for model in quality.MODELS:
        named = {name: KNOWN.recipes[r] for name, (r,) in choices(adviser, point[None], model).items()}
        if table.name in KNOWN.names:
            regrets = KNOWN.under(model, KNOWN.regrets)[KNOWN.names.index(table.name), USUAL]
            named[ORACLE] = KNOWN.recipes[regrets.argmin()]
        for chooser, recipe in ({PAPER: PAPER} | named | {name: name for name in contenders(model)}).items():
            yield {"model": model, "chooser": chooser, "score": 100 * score(model, pick(recipe))}


def measure(table):
    _, X, y = quality.load(table)
    with workers(1):
        adviser = Adviser(table.fair_knowledge().tasks["classification"])
        return [row for split in quality.folds(y) for row in on_fold(table, adviser, X, y, *split)]


def first_choice(options):
    rows = contest.for_each_table(measure, quality.classification_tables(options), options)
    by_model = {}
    for model in quality.MODELS:
        scores = rows.filter(model=model).pivot(
            "chooser", index="table", values="score", aggregate_function="mean"
        )
        best = max(contenders(model), key=lambda name: scores[name].mean())
        print(f"{model}: {best} is best in hindsight.")
        by_model[model] = scores.with_columns(pl.col(best).alias(HINDSIGHT)).drop(contenders(model))
    tables, *names = (column for column in by_model["linear"] if not column.has_nulls())
    pooled = {own.name: np.mean([scores[own.name] for scores in by_model.values()], axis=0) for own in names}
    summary = []
    for name, own in pooled.items():
        row = {"chooser": name} | {model: scores[name].mean() for model, scores in by_model.items()}
        row["lead over the paper"] = f"{estimate(own - pooled[PAPER], tables):+.2f}"
        row["lead over hindsight"] = f"{estimate(own - pooled[HINDSIGHT], tables):+.2f}"
        if ORACLE in pooled:
            row["gap closed"] = f"{gap_closed(own, pooled[HINDSIGHT], pooled[ORACLE], tables):.0%}"
        summary.append(row)
    with pl.Config(fmt_str_lengths=40):
        contest.show(pl.DataFrame(summary))


if __name__ == "__main__":
    parts = {"first_choice": first_choice}
    contest.run_parts(parts, contest.parser(__doc__, parts).parse_args())
