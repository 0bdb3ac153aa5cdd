"""The first paper's claims and closing suggestions, tested on every classification table of a corpus."""

import polars as pl

from featpick.measures.calibration import GROUPS
from featpick.study.findings import Chart, Section, Series, Table
from featpick.study.goswami import SHARES
from featpick.study.statistics import Estimate, estimate
from featpick.study.trials import LOW_SU

_FEWEST_FAMILIES = 3
_WIDE = 100
_COLUMNS = ("tables", "difference", "95% from", "to", "verdict")


def claim_sections(cells: pl.DataFrame) -> list[Section]:
    tables = cells.filter(kind="structure").select("table", "family", "group", "columns")

    def wide(kind: str, value: str) -> pl.DataFrame:
        return tables.join(cells.filter(kind=kind).pivot("method", index="table", values=value), on="table")

    if "method" not in cells.columns or tables["family"].n_unique() < _FEWEST_FAMILIES:
        return []
    scores, cfs = wide("bayes", "score").sort("table"), pl.col("cfs")
    by_group = {
        "CFS less the ranking at its size": (scores, cfs - pl.col("top_as_cfs")),
        "CFS less the ranking's mean share": (scores, cfs - pl.mean_horizontal(SHARES)),
        "CFS less the ranking's best share in hindsight": (scores, cfs - pl.max_horizontal(SHARES)),
        "CFS less all columns": (scores, cfs - pl.col("all")),
    }
    if not cells.filter(kind="clustering").is_empty():
        purity = wide("clustering", "score").sort("table")
        by_group["PFA less entropy, in purity"] = purity, pl.col("pfa") - pl.col("entropy")
        by_group["Feature similarity less entropy, in purity"] = (
            purity,
            pl.col("feature_similarity") - pl.col("entropy"),
        )
    return [_by_group(by_group), _suggestions(cells, scores)]


def _difference(tables: pl.DataFrame, difference: pl.Expr) -> Estimate | None:
    if tables["family"].n_unique() < _FEWEST_FAMILIES:
        return None
    return estimate(tables.select(difference).to_series().to_numpy(), tables["family"].to_list())


def _verdict(found: Estimate) -> str:
    return "ahead" if found.low > 0 else "behind" if found.high < 0 else "not shown"


def _by_group(comparisons: dict[str, tuple[pl.DataFrame, pl.Expr]]) -> Section:
    rows, sentences, charts = [], [], []
    for title, (tables, difference) in comparisons.items():
        parts = {group.replace("_", " "): tables.filter(group=group) for group in GROUPS}
        found = {group: each for group, part in parts.items() if (each := _difference(part, difference))}
        rows += [[title, group, parts[group].height, *each, _verdict(each)] for group, each in found.items()]
        verdicts: dict[str, list[str]] = {}
        for group, each in found.items():
            verdicts.setdefault(_verdict(each), []).append(group)
        if found:
            said = "; ".join(
                f"{verdict} on {', '.join(groups)} tables" for verdict, groups in verdicts.items()
            )
            sentences.append(f"{title}: {said}.")
            series = Series(title, tuple(found), *zip(*found.values(), strict=True))
            charts.append(Chart("intervals", title, "group", "points", (series,)))
    claim = (
        "The paper claims that a ranking of single columns is enough on independent tables, and that methods"
        " which weigh columns together win on correlated ones. Differences are in points of naive Bayes"
        " accuracy, or of the purity of k-means."
    )
    table = Table.of("Differences by group", ("comparison", "group", *_COLUMNS), rows)
    return Section(
        "First paper: the claim, on the whole corpus", (claim, *sentences), (table,), tuple(charts[:2])
    )


def _suggestions(cells: pl.DataFrame, scores: pl.DataFrame) -> Section:
    skewed = cells.filter(kind="skewness")
    correlated = scores.filter(pl.col("columns") > _WIDE, pl.col("group").str.ends_with("correlated"))
    with_skewed, both = scores.join(skewed, on="table", how="semi"), pl.col("cfs_then_rank")
    comparisons = {
        "Wide and correlated: the better half of CFS, less CFS": (correlated, both - pl.col("cfs")),
        "Wide and correlated: the better half of CFS, less the ranking at its size": (
            correlated,
            both - pl.col("top_as_cfs_then_rank"),
        ),
        "Skewed columns dropped, less all columns": (with_skewed, pl.col("mild") - pl.col("all")),
        "Skewed columns dropped before the top 25%": (with_skewed, pl.col("mild_top_25") - pl.col("top_25")),
        "Skewed columns dropped before CFS": (with_skewed, pl.col("mild_cfs") - pl.col("cfs")),
    }
    rows = [
        [title, tables.height, *found, _verdict(found)]
        for title, (tables, difference) in comparisons.items()
        if (found := _difference(tables, difference))
    ]
    sentences = [
        "It closes with two ideas: CFS and then a ranking for wide tables, and dropping skewed columns."
    ]
    if not skewed.is_empty() and not (mixed := skewed.drop_nulls("others_low_su")).is_empty():
        low, others = mixed.select("skewed_low_su", "others_low_su").mean().row(0)
        sentences.append(
            f"On the {mixed.height} tables that have very skewed columns, {low:.0%} of those have an SU of at"
            f" most {LOW_SU}, as do {others:.0%} of the other columns."
            f" On {mixed['best_is_skewed'].sum()} of them the best column is very skewed."
        )
    table = Table.of("Differences in naive Bayes accuracy", ("comparison", *_COLUMNS), rows)
    return Section("First paper: its suggestions", tuple(sentences), (table,))
