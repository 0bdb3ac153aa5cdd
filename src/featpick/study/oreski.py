"""The findings on Oreski, Oreski and Klicek (2017): do seven characteristics foretell the best selector?"""

from collections import Counter
from itertools import product

import numpy as np
import polars as pl

from featpick.arrays import Floats
from featpick.study.findings import Chart, Section, Series, Table
from featpick.study.statistics import friedman
from featpick.study.trees import winner_tree, winners
from featpick.study.trials import CHARACTERISTICS, SELECTORS

_NAMES = ("columns", "rows", "log DSR", "mean correlation", "normality", "SDR", "feature noise")
_FEWEST_FAMILIES = 3


def oreski_sections(cells: pl.DataFrame) -> list[Section]:
    if cells["family"].n_unique() < _FEWEST_FAMILIES:
        return []
    whole = pl.len().over("table") == len(SELECTORS) * cells["model"].n_unique()
    cells = cells.filter(whole).sort("table", maintain_order=True)
    tables = cells.unique("table", maintain_order=True)
    measured = tables.select(pl.col(CHARACTERISTICS).cast(pl.Float64))
    # An undefined characteristic tells nothing, so it takes the middle value.
    features = measured.select(pl.all().fill_null(pl.all().median()).fill_null(0)).to_numpy()

    def by_selector(part: pl.DataFrame, value: str) -> Floats:
        return part.pivot("method", index="table", values=value, aggregate_function="mean")[
            SELECTORS
        ].to_numpy()

    models = cells["model"].unique(maintain_order=True)
    scores = {model: by_selector(cells.filter(model=model), "score") for model in models}
    scores["mean of the classifiers"] = accuracy = by_selector(cells, "score")
    scores["time"] = speed = -by_selector(cells, "seconds")
    trees = tuple(
        winner_tree(title, features, _NAMES, winners(values), SELECTORS, tables["family"].to_list())
        for title, values in (("The most accurate selector", accuracy), ("The fastest selector", speed))
    )
    return [_combinations(features), _ranks(scores), Section("Second paper: the trees", trees=trees)]


def _combinations(features: Floats) -> Section:
    medians = np.median(features, axis=0)
    high = features > medians
    counts = Counter(map(tuple, high.tolist()))
    every = list(product((False, True), repeat=len(_NAMES)))
    cuts = zip(
        _NAMES, medians, features.min(axis=0), features.max(axis=0), high.sum(axis=0).tolist(), strict=True
    )
    rows = ([*("high" if side else "low" for side in sides), counts[sides]] for sides in every)
    return Section(
        "Second paper: the characteristics",
        (
            f"Cut at their medians, the {len(features)} two-class tables fill {len(counts)} of the"
            f" {len(every)} combinations; the fullest holds {max(counts.values())}.",
        ),
        (
            Table.of("The cuts", ("characteristic", "median", "lowest", "highest", "tables above"), cuts, 2),
            Table.of("Tables in each combination", (*_NAMES, "tables"), rows),
        ),
    )


def _ranks(scores: dict[str, Floats]) -> Section:
    tests = {name: friedman(values) for name, values in scores.items()}
    overall = tests["mean of the classifiers"]
    ranks, reach = overall.ranks, overall.critical_difference
    behind = [name for name, rank in zip(SELECTORS, ranks, strict=True) if rank - ranks.min() > reach]
    bars = (tuple((ranks + side * reach / 2).tolist()) for side in (-1, 1))
    series = Series("mean rank", SELECTORS, tuple(ranks.tolist()), *bars)
    rows = ([name, *test.ranks, f"{test.p_value:.2g}"] for name, test in tests.items())
    means = ([name, *values.mean(axis=0)] for name, values in scores.items() if name != "time")
    return Section(
        "Second paper: the selectors",
        (
            f"On average {SELECTORS[ranks.argmin()]} ranks best (Friedman p = {overall.p_value:.2g}).",
            f"Behind it by over Nemenyi's critical difference, {reach:.2f}: {', '.join(behind) or 'none'}.",
        ),
        (
            Table.of("Mean ranks; 1 is best", ("judged by", *SELECTORS, "Friedman p"), rows, 2),
            Table.of("Mean accuracy, %", ("classifier", *SELECTORS), means),
        ),
        (
            Chart(
                "intervals", "Selectors whose bars do not overlap differ", "selector", "mean rank", (series,)
            ),
        ),
    )
