"""What the advice is worth on families of tables that it has not seen."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from featpick.advice.adviser import COVERAGE, Adviser
from featpick.advice.knowledge import Knowledge
from featpick.advice.meta_dataset import USUAL, MetaDataset
from featpick.advice.meta_features import MetaFeatures
from featpick.advice.rules import rule_of_thumb
from featpick.arrays import Floats, Ints
from featpick.study.findings import Chart, Section, Series, Table
from featpick.study.learning import Cells
from featpick.study.runtimes import fit_runtime_models, jobs_of
from featpick.study.statistics import Estimate, estimate

ADVICE, FIXED, PAPER, ORACLE = "featpick's advice", "best fixed method", "the paper's rule", "oracle"
HINDSIGHT = "best fixed method in hindsight"

_FEWEST_FAMILIES = 5
_LEAST_GAP, _UNDEFINED = 0.05, "not defined"
_NOTICEABLE = 0.1  # seconds
_TIMING_FOLDS = 10


RULE, NEIGHBOURS = "rule of thumb", "nearest neighbours"


def choices(adviser: Adviser, points: Floats, kind: str) -> dict[str, Ints]:
    """Return the recipe that each recommender names at each point, as an index of the known recipes."""
    known, barred = adviser.known, adviser.barred
    results, leaves = known.under(kind, known.regrets)[:, USUAL], rule_of_thumb(adviser, kind)
    return {
        FIXED: np.full(len(points), adviser.fixed(kind)),
        NEIGHBOURS: np.array(
            [(_wang_weights(adviser, point) @ results + barred).argmin() for point in points]
        ),
        RULE: np.sum([leaf.recipe * leaf.holds(adviser, points) for leaf in leaves], axis=0),
        ADVICE: np.array([(adviser.forecast(point, kind)[0] + barred).argmin() for point in points]),
    }


def _wang_weights(adviser: Adviser, point: Floats) -> Floats:
    """After Wang et al. (2013): the nearest third, by L1 distance on ranges, weighted by inverse distance."""
    tables = adviser.points[adviser.tables, : len(MetaFeatures._fields)]
    spans = np.maximum(np.ptp(tables, axis=0), 1e-9)
    distances = np.abs((tables - point[: tables.shape[1]]) / spans).sum(axis=1)
    weights = (distances <= np.quantile(distances, 1 / 3)) / (distances + 1e-6) + 1e-12
    return weights / weights.sum()


def gap_closed(ours: Floats, fixed: Floats, oracle: Floats, families: Sequence[str]) -> Estimate:
    """Return (ours - fixed) / (oracle - fixed), of the means over tables."""
    gaps = np.column_stack([ours - fixed, oracle - fixed])
    return estimate(gaps, families, lambda means: means[0] / np.maximum(means[1], 1e-3))


def worth_section(task: str, cells: Cells) -> Section | None:
    known = cells.meta_dataset()
    if len(set(known.families)) < _FEWEST_FAMILIES:
        return None
    picks, covered = _held_out(known)
    adviser = Adviser(known)
    rule = np.array([known.recipes.index(method) for method in cells.tables["paper_rule"]])
    picks = {PAPER: rule[:, None].repeat(len(known.models), axis=1), **picks}
    halves = cells.scores[:, :, USUAL]

    def at(scores: Floats, picked: Ints) -> Floats:
        return np.take_along_axis(scores, picked[..., None], axis=2)[..., 0]

    scores = {name: at(halves.mean(axis=-1), picked) for name, picked in picks.items()}
    # Leaving a table out tips a near tie toward the method that is worse on it, which flatters the advice.
    scores[HINDSIGHT] = at(halves.mean(axis=-1), halves.mean(axis=(0, -1)).argmax(axis=-1)[None])
    # Picked and scored on the same folds, much of an oracle's lead would be noise.
    scores[ORACLE] = sum(at(halves[..., h], halves[..., 1 - h].argmax(axis=-1)) for h in (0, 1)) / 2  # type: ignore[assignment]
    pooled = {name: by_model.mean(axis=1) for name, by_model in scores.items()}

    def closed(name: str, base: str) -> str:
        """A share of a gap means nothing unless the oracle surely leads."""
        if estimate(pooled[ORACLE] - pooled[base], known.families).low <= _LEAST_GAP:
            return _UNDEFINED
        return f"{gap_closed(pooled[name], pooled[base], pooled[ORACLE], known.families):.0%}"

    gaps, strict = ({name: closed(name, base) for name in pooled} for base in (FIXED, HINDSIGHT))
    leads = {name: estimate(pooled[name] - pooled[FIXED], known.families) for name in pooled}
    rows = (
        [name, *scores[name].mean(axis=0), f"{leads[name]:+.2f}", gaps[name], strict[name]] for name in scores
    )
    means = np.array([known.mean_regrets(model) for model in known.models])
    order = np.argsort(means.mean(axis=0), kind="stable")
    series = Series("lead", tuple(leads), *zip(*leads.values(), strict=True))
    return Section(
        f"The advice: {task}",
        (
            f"On {len(known.names)} tables, each with its family held out, the first recommendation less the"
            f" paper's rule is {estimate(pooled[ADVICE] - pooled[PAPER], known.families):+.2f} points.",
            f"Of the gap from the best fixed method to an oracle, the share closed is {gaps[ADVICE]}."
            f" If the fixed method is chosen in hindsight, it is {strict[ADVICE]}.",
            f"It has learned from {len(known.names) + cells.n_derived:,} tasks.",
            f"Its {COVERAGE:.0%} intervals hold {covered:.0%} of the shortfalls.",
        ),
        (
            Table.of(
                "Mean scores",
                ("chooser", *known.models, "lead over fixed", "gap closed", "from hindsight"),
                rows,
                2,
            ),
            Table.of(
                "Mean shortfall behind each table's best method",
                ("method", *known.models),
                ([known.recipes[r], *means[:, r]] for r in order),
            ),
            Table.of(
                "Held-out regret behind each table's best method",
                ("chooser", *known.models),
                (
                    [name, *(halves.mean(axis=-1).max(axis=-1) - scores[name]).mean(axis=0)]
                    for name in (HINDSIGHT, RULE, ADVICE)
                ),
                2,
            ),
            Table.of(
                "The rule of thumb",
                ("model", "rule"),
                (
                    [model, leaf.said(adviser, task)]
                    for model in known.models
                    for leaf in rule_of_thumb(adviser, model)
                ),
            ),
        ),
        (Chart("intervals", "Lead over the best fixed method", "chooser", "points", (series,)),),
    )


def _held_out(known: MetaDataset) -> tuple[dict[str, Ints], float]:
    """Return each recommender's picks, shape (n_tables, n_models), and how often the intervals held."""
    picks: dict[str, Ints] = {}
    covered, whole = [], Adviser(known)
    for family in dict.fromkeys(known.families):
        adviser, own = Adviser(known.without({family})), np.array(known.families) == family
        points = whole.points[whole.tables[own]]
        for m, model in enumerate(known.models):
            for name, picked in choices(adviser, points, model).items():
                picks.setdefault(name, np.zeros(known.regrets.shape[:2], np.intp))[own, m] = picked
            for point, regrets in zip(points, known.regrets[own, m, USUAL], strict=True):
                _, low, high = adviser.forecast(point, model)
                covered.append((low <= regrets) & (regrets <= high))
    return picks, float(np.mean(covered))


def timing_section(timings: pl.DataFrame) -> Section | None:
    if timings["family"].n_unique() < _FEWEST_FAMILIES:
        return None
    folds = timings.with_columns(fold=pl.col("family").rank("dense") % _TIMING_FOLDS)
    measured, forecast = [], []
    for (fold,), runs in folds.filter(pl.col("seconds") > _NOTICEABLE).group_by("fold", maintain_order=True):
        runtime_models = fit_runtime_models(folds.filter(pl.col("fold") != fold))
        known = Knowledge({}, runtime_models, pace=1.0)
        for (name, task, seconds), job in zip(
            runs["method", "task", "seconds"].rows(), jobs_of(runs), strict=True
        ):
            measured.append(seconds)
            forecast.append(known.seconds(name, task, job) if name in runtime_models else 0.0)
    if not measured:
        return Section("The time forecasts", (f"No run took over {_NOTICEABLE} s.",))
    ratios = np.array(forecast) / measured
    series = Series("runs", tuple(measured), tuple(ratios.tolist()))
    return Section(
        "The time forecasts",
        (
            f"Of {len(ratios)} held-out runs that took over {_NOTICEABLE} s,"
            f" {np.mean((ratios >= 0.5) & (ratios <= 2)):.1%} were forecast within a factor of 2.",
        ),
        charts=(
            Chart("scatter", "Held-out forecasts", "seconds", "forecast / measured", (series,), log_x=True),
        ),
    )
