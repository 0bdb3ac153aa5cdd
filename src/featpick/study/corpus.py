"""The tables of a study: a folder of files, and what an optional index says about them."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from featpick.data.dataset import Dataset
from featpick.data.outcomes import as_outcomes
from featpick.errors import InputError, unknown_name
from featpick.io import ReadOptions, load

INDEX = "index.csv"
_MOST_TARGETS = 6  # Each needs trees of its own.
_SUFFIXES = {".arff", ".csv", ".dat", ".libsvm", ".parquet", ".svm", ".tsv", ".xlsx"}


@dataclass(frozen=True)
class Source:
    """One table of a corpus. Tables of one ``family`` share their data, so they are held out together."""

    name: str
    path: Path
    family: str
    target: str | None = None
    """By default the column called "target", or else the last one. Several are joined by ";"."""
    task: str | None = None
    goswami_name: str | None = None
    """What the first paper calls it; several names are joined by ";"."""
    event: str | None = None
    """With it, the target is the time to this event."""

    def read(self, most_rows: int | None = None, seed: int = 0) -> tuple[pl.DataFrame, Any]:
        """Return the features and the target, of a random sample of the rows if there are too many."""
        frame = load(self.path).frame
        target = self.target or ("target" if "target" in frame.columns else frame.columns[-1])
        targets = [target] if target in frame.columns else target.split(";")
        outcomes = [*targets, *filter(None, [self.event])]
        for name in outcomes:
            if name not in frame.columns:
                raise unknown_name("column", name, frame.columns)
        if most_rows is not None and frame.height > most_rows:
            frame = frame[sample(frame.height, most_rows, seed)]
        targets = [targets[j] for j in sample(len(targets), _MOST_TARGETS, seed)]
        y = frame[targets] if len(targets) > 1 else frame[targets[0]]
        return frame.drop(outcomes), as_outcomes(y, None if self.event is None else frame[self.event])

    def digest(self) -> str:
        """Identify the table by its bytes and its description, wherever it lies."""
        try:
            with self.path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from error
        digest.update(repr((self.family, self.target, self.task, self.goswami_name, self.event)).encode())
        return digest.hexdigest()

    def dataset(self, most_rows: int | None = None, seed: int = 0) -> Dataset:
        """Return the table as it is, unscreened."""
        return Dataset.of(*self.read(most_rows, seed), task=self.task)


def sample(n: int, most: int, seed: int) -> np.ndarray:
    """Return at most ``most`` of ``range(n)``, in order."""
    return np.sort(np.random.default_rng(seed).permutation(n)[:most])


def find_sources(folder: str | os.PathLike[str], target: str | None = None) -> list[Source]:
    """List the tables in a folder or, if it has an index and a subfolder called data, in that."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    index = _read_index(root / INDEX)
    home = root / "data" if index and (root / "data").is_dir() else root
    sources: dict[str, Source] = {}
    for path in sorted(home.iterdir()):
        if path.suffix.lower() not in _SUFFIXES or path == root / INDEX or path.name.startswith((".", "~$")):
            continue
        name, listed = path.stem, index.get(path.stem) or index.get(path.name, {})
        # Results are filed by name, and not every disk tells capitals apart.
        if other := sources.get(name.casefold()):
            raise InputError(f"{other.path.name} and {path.name} would both be the table {name!r}.")
        sources[name.casefold()] = Source(
            name,
            path.resolve(),
            listed.get("family") or name,
            listed.get("target") or target,
            listed.get("task"),
            listed.get("goswami_name"),
            listed.get("event"),
        )
    if not sources:
        raise InputError(f"{home} holds no table: no file ends in {', '.join(sorted(_SUFFIXES))}.")
    return list(sources.values())


def _read_index(path: Path) -> dict[str, dict[str, str | None]]:
    if not path.is_file():
        return {}
    # Its cells are names: "001" is not 1, and "Class" is not "class".
    as_typed = ReadOptions(header=True, merge_labels=False)
    index = load(path, replace(as_typed, text=tuple(load(path, as_typed).frame.columns))).frame
    if "name" not in index.columns:
        raise InputError(
            f"{path} must have a column called 'name', with each table's file name less its suffix."
        )
    return {row["name"]: row for row in index.to_dicts()}
