"""The tables of Goswami, Chakrabarti and Chakraborty (2016), ours beside theirs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from featpick.errors import InputError
from featpick.measures.calibration import GROUPS, PAPER, calibrate_counts
from featpick.study import published
from featpick.study.findings import Chart, Section, Series, Table
from featpick.study.trials import LOW_SU

SHARES = ("top_25", "top_50", "top_75")
CLUSTERERS = ("entropy", "pfa", "feature_similarity")

_BINS = tuple(f"{tenth / 10:.1f}" for tenth in range(10))


class Entries:
    """The study's results for the paper's entries. One table can stand for two of them."""

    def __init__(self, cells: pl.DataFrame) -> None:
        self._cells = cells
        named = cells.filter(kind="structure").drop_nulls(["goswami_name", "mvs"]).sort("mvs").to_dicts()
        self.structure = {name: row for row in named for name in row["goswami_name"].split(";")}

    def rows(self, name: str, kind: str) -> list[dict[str, Any]]:
        table = self.structure[name]["table"] if name in self.structure else ""
        return self._cells.filter(table=table, kind=kind).to_dicts()

    def beside(self, theirs: Mapping[str, Any], kind: str) -> Iterator[tuple[str, dict[str, Any], Any]]:
        """Yield each entry that is at hand, with our rows by method and the paper's figures."""
        for name, figures in theirs.items():
            if ours := {row["method"]: row for row in self.rows(name, kind)}:
                yield name, ours, figures


def reproduction_sections(cells: pl.DataFrame) -> list[Section]:
    entries = Entries(cells)
    if not entries.structure:
        return []
    parts = (_groups, _naive_bayes, _clustering, _k_index, _skewness)
    sections = (part(entries) for part in parts)
    return [section for section in sections if any(table.rows for table in section.tables)]


def _groups(entries: Entries) -> Section:
    rows, tables, charts, summary = entries.structure, [], [], []
    for group, theirs in zip(GROUPS, published.GROUPS, strict=True):
        names = [name for name, row in rows.items() if row["group"] == group]
        ends = list(dict.fromkeys(names[:1] + names[-1:]))
        lowest, highest = (rows[names[end]]["mvs"] if names else None for end in (0, -1))
        summary.append([group, len(names), theirs[0], lowest, theirs[1], highest, theirs[2]])
        shares = (np.array(rows[name]["counts"]) / sum(rows[name]["counts"]) for name in ends)
        series = tuple(Series(name, _BINS, tuple(s.tolist())) for name, s in zip(ends, shares, strict=True))
        if series:
            title = f"Figure 2: the lowest and highest MVS, {group.replace('_', ' ')}"
            charts.append(Chart("bars", title, "|r| from", "share of pairs", series))
    columns = ("group", "entries", "paper", "lowest MVS", "paper", "highest MVS", "paper")
    tables.append(Table.of("Table 3: the groups, on the paper's scale", _distinct(columns), summary))
    sentences = [f"{len(rows)} of the paper's 63 entries are at hand."]
    counts = [np.array(row["counts"]) for row in rows.values()]
    try:
        free, four = calibrate_counts(counts), calibrate_counts(counts, len(GROUPS))
    except InputError as error:
        sentences.append(str(error))
    else:
        scores = (float(four.score(count / count.sum())) for count in counts)
        same = sum(
            four.group(score) == row["group"] for score, row in zip(scores, rows.values(), strict=True)
        )
        sentences += [
            f"Recalibrated on them, the silhouette prefers {len(free.medoids)} groups (paper: 3 to 5).",
            f"Four groups would part at {', '.join(f'{limit:.0f}' for limit in four.limits)}"
            f" (paper: 20, 72.5, 150), and {same} entries would keep their group.",
        ]
        weights = zip(_BINS, four.weights, PAPER.weights, strict=True)
        tables.append(Table.of("The weights W1", ("|r| from", "ours", "paper"), weights, 3))
        tables.append(Table.of("Silhouette width", ("groups", "width"), free.silhouettes, 3))
    return Section("First paper: the groups", tuple(sentences), tuple(tables), tuple(charts))


def _naive_bayes(entries: Entries) -> Section:
    methods, tables, sentences = ("all", "cfs", *SHARES), [], []
    for number, group, theirs in (
        (4, "independent", published.INDEPENDENT),
        (6, "correlated", published.CORRELATED),
    ):
        found = list(entries.beside(theirs, "bayes"))
        if not found:
            continue
        accuracy = {name: ([ours[m]["score"] for m in methods], paper[:5]) for name, ours, paper in found}
        seconds = {
            name: ([1000 * ours[m]["seconds"] for m in ("top_25", "cfs")], paper[5:])
            for name, ours, paper in found
        }
        tables += [
            _side_by_side(f"Table {number}: naive Bayes accuracy, %, strong {group}", methods, accuracy),
            _side_by_side(
                f"Table {number + 1}: time; ours in ms, the paper's in s", ("ranking", "cfs"), seconds
            ),
        ]
        scores = np.array(list(accuracy.values()))
        best = (scores[..., 2:].max(axis=-1) - scores[..., 1]).mean(axis=0)
        mean = (scores[..., 2:].mean(axis=-1) - scores[..., 1]).mean(axis=0)
        sentences.append(
            f"On {len(found)} strong {group} entries, the ranking less CFS is {best[0]:+.1f} points at"
            f" its best share in hindsight (paper: {best[1]:+.1f}), and {mean[0]:+.1f} on average"
            f" (paper: {mean[1]:+.1f})."
        )
    sizes = {
        name: (
            [max((ours[share] for share in SHARES), key=lambda row: row["score"])["k"], ours["cfs"]["k"]],
            paper,
        )
        for name, ours, paper in entries.beside(published.SIZES, "bayes")
    }
    if sizes:
        tables.append(_side_by_side("Table 8: columns kept, strong correlated", ("best share", "cfs"), sizes))
    return Section("First paper: naive Bayes", tuple(sentences), tuple(tables))


def _clustering(entries: Entries) -> Section:
    tables = []
    for title, theirs in (
        ("Table 9: purity of k-means, %, independent", published.CLUSTERED_INDEPENDENT),
        ("Table 10: purity of k-means, %, correlated", published.CLUSTERED_CORRELATED),
    ):
        found = entries.beside(theirs, "clustering")
        if purity := {name: ([ours[m]["score"] for m in CLUSTERERS], paper) for name, ours, paper in found}:
            tables.append(_side_by_side(title, CLUSTERERS, purity))
    choice = (
        "The paper names no clustering method, score or size. Ours are k-means, purity and half the columns."
    )
    return Section("First paper: clustering", (choice,), tuple(tables))


def _k_index(entries: Entries) -> Section:
    rows = {name: row for name, row in entries.structure.items() if row["k_index"] is not None}
    pairs = {
        name: ([rows[name]["k_index"], rows[name]["mvs"]], paper)
        for name, paper in published.K_AND_MVS.items()
        if name in rows
    }
    if len(pairs) < 3:
        return Section("")
    mvs, k = (tuple(row[key] for row in rows.values()) for key in ("mvs", "k_index"))
    furthest = max(abs(ours[0] - paper[0]) for ours, paper in pairs.values())
    return Section(
        "First paper: MVS and the K index",
        (
            f"Over {len(rows)} entries, their rank correlation is {spearmanr(mvs, k).statistic:.2f}.",
            f"K is within {furthest:.2f} of the paper's on its {len(pairs)} entries.",
        ),
        (_side_by_side("Table 11", ("K", "MVS"), pairs, 2),),
        (Chart("scatter", "MVS against K", "MVS", "K index", (Series("entries", mvs, k),), log_x=True),),
    )


def _skewness(entries: Entries) -> Section:
    keys = ("skewness", "entropy", "su")
    columns = {name: entries.rows(name, "column") for name in published.MOST_SKEWED}
    worst = {
        name: ([found[0][key] for key in keys], published.MOST_SKEWED[name])
        for name, found in columns.items()
        if found
    }
    if not worst:
        return Section("")
    totals = [row for name in worst for row in entries.rows(name, "skewness")]
    n, low = (
        sum(row["n_skewed"] for row in totals),
        sum(row["n_skewed"] * row["skewed_low_su"] for row in totals),
    )
    return Section(
        "First paper: skewness",
        (f"Of their {n} very skewed columns, {low:.0f} have an SU up to {LOW_SU} (paper: 30 of 36).",),
        (_side_by_side("Table 12: each entry's most skewed column", keys, worst, 2),),
    )


def _side_by_side(title: str, names: Sequence[str], figures: Mapping[str, Any], digits: int = 1) -> Table:
    """Lay out each entry's pair of our figures and the paper's, and their means."""
    pairs = np.array(list(figures.values()), float).transpose(0, 2, 1).reshape(len(figures), -1)
    rows = zip((*figures, "mean"), (*pairs, pairs.mean(axis=0)), strict=True)
    columns = _distinct(["entry", *(column for name in names for column in (name, "paper"))])
    return Table.of(title, columns, ([name, *row] for name, row in rows), digits)


def _distinct(columns: Sequence[str]) -> list[str]:
    return [f"{columns[i - 1]} (paper)" if name == "paper" else name for i, name in enumerate(columns)]
