"""Selection methods side by side: each selects on the same training rows, and is scored on the test rows."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks import folders
from benchmarks.folders import Table
from featpick.phrases import counted

OURS, ALL_COLUMNS = "featpick", "all columns"
SIZES = (4, 8, 16)

Method = Callable[[np.ndarray], Mapping[Any, Sequence[int]]]
"""From the training rows to the columns kept in each case. A case is a model, or a size if it is a number."""


@dataclass(frozen=True)
class Contest:
    """One table's splits and methods. A name that recurs is one method under several seeds."""

    n_columns: int
    splits: Iterable[tuple[np.ndarray, np.ndarray]]
    methods: list[tuple[str, Method]]
    score: Callable[[Any, list[int], np.ndarray, np.ndarray], float]
    """From a case, the columns, and the training and test rows, to a score from 0 to 1."""


def parser(
    description: str | None, parts: Iterable[str], defaults: Sequence[str] = ("corpus",)
) -> argparse.ArgumentParser:
    made = folders.parser(description, defaults)
    made.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    made.add_argument("--methods", nargs="+", metavar="NAME", help="run only these methods")
    made.add_argument("--out", type=Path, metavar="FOLDER", help="write each part's figures by table, as CSV")
    return made


def run_parts(parts: Mapping[str, Callable[[argparse.Namespace], None]], options: argparse.Namespace) -> None:
    if unknown := [part for part in options.parts if part not in parts]:
        raise SystemExit(f"There is no part {unknown[0]!r}. There are: {', '.join(parts)}.")
    for part in options.parts:
        print(f"\n## {part}", flush=True)
        parts[part](argparse.Namespace(**vars(options), part=part))


def installed(*modules: str) -> set[str]:
    """Return those of the peers' libraries that are there, and name the others."""
    found = {module for module in modules if find_spec(module)}
    if missing := sorted(set(modules) - found):
        print(f"These peers are not installed, so they are left out: {', '.join(missing)}.")
    return found


def is_wanted(method: str, options: argparse.Namespace) -> bool:
    return options.methods is None or method in options.methods


def best_first(importance: np.ndarray, owners: np.ndarray | None = None) -> list[int]:
    """Rank columns. With ``owners``, the importances are of design columns, and each owner has its best."""
    order = np.argsort(-np.nan_to_num(importance), kind="stable")
    return list(dict.fromkeys((order if owners is None else owners[order]).tolist()))


def at_each_size(ranking: Sequence[int]) -> dict[int, Sequence[int]]:
    return {size: ranking[:size] for size in SIZES}


def for_each_table(
    measure: Callable[[Table], Iterable[dict[str, Any]]], tables: list[Table], options: argparse.Namespace
) -> pl.DataFrame:
    """Gather the rows that ``measure`` gives. Each table gets one thread, so that times are comparable."""

    def quietly(table: Table) -> list[dict[str, Any]]:
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
            return [{"table": table.name} | row for row in measure(table)]

    found = Parallel(options.jobs, verbose=len(tables) > 10)(map(delayed(quietly), tables))
    rows = pl.DataFrame([row for own in found for row in own])
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        rows.write_csv(options.out / f"{options.part}.csv")
    return rows


def hold(
    contest_on: Callable[[Table], Contest], tables: list[Table], options: argparse.Namespace
) -> pl.DataFrame:
    """Run the contest on each table and print the standings. Return a row for each method, seed and case."""

    def measure(table: Table) -> list[dict[str, Any]]:
        contest = contest_on(table)
        rows = [row for split in contest.splits for row in _on_split(contest, *split, options)]
        if not rows:
            raise SystemExit(f"The methods are: {', '.join(dict(contest.methods))}.")
        means = pl.mean("score", "kept"), pl.median("seconds")
        return (
            pl.DataFrame(rows).group_by("method", "entry", "case", maintain_order=True).agg(means).to_dicts()
        )

    rows = for_each_table(measure, tables, options)
    if rows.height:
        _show_standings(rows)
    return rows


def show_lead(rows: pl.DataFrame, ours: str = OURS, rival: str | None = None, by_case: bool = False) -> None:
    """Print our lead over a ``rival``: by default the peer with the best mean, in each case or over all."""
    if not rows.height:
        return
    scores = rows.group_by("method", "table", "case").agg(pl.mean("score"))
    peers = scores.filter(pl.col("method") == rival if rival else ~pl.col("method").str.starts_with(OURS))
    peers = peers.with_columns(mean=pl.mean("score").over(["method", "case"] if by_case else "method"))
    best = peers.sort("mean", "method").unique(["table", "case"], keep="last")
    paired = scores.filter(method=ours).join(best, on=["table", "case"], suffix="_rival")
    if paired.height:
        lead = paired.group_by("table").agg((pl.col("score") - pl.col("score_rival")).mean())["score"]
        print(
            f"{ours} against {' or '.join(paired['method_rival'].unique().sort())}: "
            f"{_with_error(lead)} points, and {lead.min():+.2f} on the worst of {counted(len(lead), 'table')}"
        )


def show(table: pl.DataFrame, decimals: int = 2) -> None:
    plain = {"tbl_hide_dataframe_shape": True, "tbl_hide_column_data_types": True, "tbl_width_chars": 200}
    with pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, float_precision=decimals, **plain):
        print(table, end="\n\n", flush=True)


def _on_split(
    contest: Contest, train: np.ndarray, test: np.ndarray, options: argparse.Namespace
) -> Iterable[dict[str, Any]]:
    score = cache(lambda case, columns: 100 * contest.score(case, list(columns), train, test))
    for entry, (name, method) in enumerate(contest.methods):
        if not is_wanted(name, options):
            continue
        started = time.process_time()
        subsets = method(train)
        seconds = time.process_time() - started
        for case, columns in subsets.items():
            if isinstance(case, int) and len(columns) > case:
                raise ValueError(f"{name} was asked for {case} columns, and kept {len(columns)}.")
            figures = {"score": score(case, tuple(sorted(map(int, columns)))), "seconds": seconds}
            yield {
                "method": name,
                "entry": entry,
                "case": str(case),
                "kept": len(columns) / contest.n_columns,
            } | figures


def _show_standings(rows: pl.DataFrame) -> None:
    by_table = rows.pivot("method", index="table", values="score", aggregate_function="mean")
    first, percent = rows["method"][0], 100 * pl.col("kept")
    leads = {name: _with_error(by_table[first] - by_table[name]) for name in by_table.columns[2:]}
    overall = rows.group_by("method", maintain_order=True).agg(
        pl.mean("score").alias("mean"),
        percent.median().alias("median % kept"),
        percent.log().mean().exp().alias("geometric mean % kept"),
        pl.median("seconds").alias("median seconds"),
    )
    by_case = rows.pivot("case", index="method", values="score", aggregate_function="mean")
    lead = pl.col("method").replace_strict(leads, default="").alias(f"lead of {first}")
    print(f"Points on {counted(by_table.height, 'table')}. Seconds are the processor's, for all cases.")
    show(by_case.join(overall, on="method", maintain_order="left").with_columns(lead))


def _with_error(leads: pl.Series) -> str:
    error = "" if len(leads) < 2 else f" ± {leads.std() / len(leads) ** 0.5:.2f}"
    return f"{leads.mean():+.2f}{error}"
