"""The folders of tables that the benchmarks on real data take.

A folder is laid out as for ``featpick study``: files in any format that featpick reads, and an optional
``index.csv`` with each table's ``family``, ``task`` and ``target``, and whether it is ``synthetic``.
The target is the column ``target``, or else the last one. A survival table has ``target_time`` and
``target_event`` instead, and a table with several targets has ``target_1``, ``target_2`` and so on.
"""

import argparse
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs

import featpick
from featpick.advice.knowledge import Knowledge
from featpick.data.dataset import Dataset
from featpick.phrases import listed
from featpick.study.corpus import INDEX, Source, find_sources

SINGLE_TARGET = ("classification", "regression")
MOST_DEVIATIONS = 8
_SURVIVAL = ["target_time", "target_event"]


@dataclass(frozen=True)
class Table:
    """What a protocol needs to know of a table in order to take it or leave it."""

    name: str
    path: Path
    family: str
    task: str
    """Classification, regression, survival or several."""
    targets: tuple[str, ...]
    rows: int
    features: int
    classes: int
    is_messy: bool
    """Whether it has nominal columns or missing values."""
    is_synthetic: bool

    def read(self) -> pl.DataFrame:
        """Return the rows that have a target. Classes are text, and every other target is a float."""
        targets, frame = pl.col(self.targets), _read(self.path)
        return frame.with_columns(targets.cast(pl.String if self.classes else pl.Float64)).drop_nulls(targets)

    def split(self, frame: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
        """Return the features that vary, and the target as featpick takes it. Classes are numbered from 0."""
        X = pl.DataFrame([own for own in frame.drop(self.targets) if own.drop_nulls().n_unique() > 1])
        y = frame.select(self.targets).to_numpy()
        if self.task == "survival":
            return X, np.rec.fromarrays([y[:, 1] > 0, y[:, 0]], names=["event", "time"])
        if self.task == "several":
            return X, y
        return X, np.unique(y[:, 0], return_inverse=True)[1] if self.classes else y[:, 0]

    def without_rare_classes(self, frame: pl.DataFrame, fewest: int) -> pl.DataFrame:
        return frame.filter(pl.len().over(self.targets) >= fewest) if self.classes else frame

    def fair_knowledge(self) -> Knowledge:
        """Return what featpick has learned, less anything that it learned from this table's family."""
        return _without_family(self.family)


@lru_cache(maxsize=1)
def _without_family(family: str) -> Knowledge:
    """The advice is fitted once for each `Knowledge`, so a table's folds share one."""
    return Knowledge.shipped().without_family(family)


def parser(description: str | None, defaults: Sequence[str] = ("corpus",)) -> argparse.ArgumentParser:
    """Return a parser with the options that choose the tables. ``defaults`` lie in FEATPICK_SHARED."""
    made = argparse.ArgumentParser(
        description=description,
        epilog=__doc__.partition("\n\n")[2],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    made.add_argument(
        "--folder",
        type=Path,
        action="append",
        help=f"a folder of tables; may be repeated. By default, {listed(defaults)} in FEATPICK_SHARED",
    )
    made.add_argument(
        "--only", nargs="+", metavar="NAME", help="take these tables whatever their size; '*' takes all"
    )
    made.add_argument("--tables", type=int, metavar="N", help="take only the first N tables")
    made.add_argument("--jobs", type=int, default=2, help="processes, each with one thread")
    shared = os.environ.get("FEATPICK_SHARED")
    made.set_defaults(default_folders=[Path(shared, name) for name in defaults] if shared else [])
    return made


def choose(
    options: argparse.Namespace,
    tasks: Sequence[str],
    rule: Callable[[list[Table]], Iterable[Table]] = list,
) -> list[Table]:
    """Return the tables of these tasks that the protocol's ``rule`` takes, or those named by ``--only``."""
    if not (folders := options.folder or options.default_folders):
        raise SystemExit(
            "Pass --folder. `python -m benchmarks.sample_tables FOLDER` writes a few tables to try."
        )
    tables = [
        table for folder in folders for table in _tables_in(folder, options.only) if table.task in tasks
    ]
    tables = sorted(tables, key=lambda table: table.name)
    if not (chosen := list(tables if options.only else rule(tables))[: options.tables]):
        hint = " Pass --only '*' to take tables of any size." * bool(tables)
        print(f"No table for {' or '.join(tasks)} suits this benchmark.{hint}")
    return chosen


def one_per_family(tables: Iterable[Table], largest: Callable[[Table], int] | None = None) -> list[Table]:
    """Keep the ``largest`` table of each family, or else the first by name."""
    ordered = sorted(tables, key=lambda table: table.name, reverse=largest is None)
    kept = {table.family: table for table in (sorted(ordered, key=largest) if largest else ordered)}
    return sorted(kept.values(), key=lambda table: table.name)


def as_matrix(X: pl.DataFrame) -> np.ndarray:
    """Return the complete matrix that every peer accepts: levels by rank, and medians for missing values."""
    cells = X.with_columns(cs.string().rank("dense")).cast(pl.Float64).to_numpy()
    return np.where(np.isnan(cells), np.nanmedian(cells, axis=0), cells)


def standardised(X: pl.DataFrame, train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a design matrix on the scale of the training rows, and the owner of each of its columns."""
    blocks = [
        (own.to_dummies(drop_nulls=True) if own.dtype == pl.String else own.to_frame()).to_numpy()
        for own in X
    ]
    cells = np.hstack(blocks, dtype=float)
    spread = np.nanstd(cells[train], axis=0)
    cells = (cells - np.nanmean(cells[train], axis=0)) / np.where(spread > 0, spread, np.inf)
    return np.nan_to_num(cells).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS), np.repeat(
        np.arange(X.width), [own.shape[1] for own in blocks]
    )


def _tables_in(folder: Path, patterns: list[str] | None) -> list[Table]:
    try:
        sources = find_sources(folder)
    except featpick.InputError as error:
        raise SystemExit(str(error)) from error
    index = pl.read_csv(folder / INDEX, infer_schema=False).to_dicts() if (folder / INDEX).exists() else []
    synthetic = {row["name"] for row in index if (row.get("synthetic") or "").lower() == "true"}
    return [
        _describe(source, source.name in synthetic)
        for source in sources
        if any(fnmatchcase(source.name, pattern) for pattern in patterns or ["*"])
    ]


def _read(path: Path) -> pl.DataFrame:
    """Return only text and numbers. Parquet has types of its own, so it needs no guesses."""
    frame = pl.read_parquet(path) if path.suffix.lower() == ".parquet" else featpick.read_table(path)
    return frame.with_columns(
        cs.temporal().to_physical(),
        cs.boolean().cast(pl.Int8),
        (cs.categorical() | cs.enum()).cast(pl.String),
    ).fill_nan(None)


def _describe(source: Source, is_synthetic: bool) -> Table:
    frame = _read(source.path)
    if set(_SURVIVAL) <= set(frame.columns):
        task, targets = "survival", _SURVIVAL
    elif len(targets := frame.select(cs.matches(r"^target_\d+$")).columns) > 1:
        task = "several"
    else:
        targets = [source.target or ("target" if "target" in frame.columns else frame.columns[-1])]
        task = source.task or Dataset.of(np.zeros((frame.height, 1)), frame[targets[0]]).task
    X = frame.drop(targets)
    return Table(
        source.name,
        source.path,
        source.family,
        task,
        tuple(targets),
        *X.shape,
        classes=frame[targets[0]].drop_nulls().n_unique() if task == "classification" else 0,
        is_messy=pl.String in X.dtypes or any(X.null_count().row(0)),
        is_synthetic=is_synthetic,
    )
