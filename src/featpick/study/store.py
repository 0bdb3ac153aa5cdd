"""A study's folder: its settings, and one Parquet file for each experiment and table.

A file appears whole or not at all, so a run that is killed loses only the tables under way, and nothing
can be counted twice.
"""

import json
import os
from dataclasses import asdict
from pathlib import Path

import polars as pl

from featpick import __version__
from featpick.errors import InputError
from featpick.io import atomic_write
from featpick.study.settings import Settings

FORMAT = 2
# Format 1 has fewer settings, experiments and columns, and is otherwise the same.
_READABLE = (1, FORMAT)
_MANIFEST = "study.json"


class Store:
    """The results of a study, on disk."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        try:
            manifest = json.loads((self.folder / _MANIFEST).read_bytes())
            if manifest["format"] not in _READABLE:
                raise InputError(f"{self.folder} is a study of format {manifest['format']}, not {FORMAT}.")
            self.settings = Settings(**manifest["settings"])
            self._tables: dict[str, list[str]] = manifest.get("tables", {})
        except (OSError, KeyError, TypeError, json.JSONDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{self.folder} holds no study: it has no readable {_MANIFEST}.") from error

    @classmethod
    def begin(cls, folder: str | os.PathLike[str], settings: Settings | None) -> "Store":
        """Start a study in an empty folder, or resume the one that is there."""
        path = Path(folder)
        if not (path / _MANIFEST).exists():
            try:
                path.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{path} cannot hold a study: {error.strerror}.") from error
            if any(not entry.name.startswith(".") for entry in path.iterdir()):
                raise InputError(f"{path} holds other files. A study needs a folder of its own.")
            _write_manifest(path, settings or Settings(), {})
        store = cls(path)
        if settings not in (None, store.settings):
            raise InputError(f"The study in {path} was begun with {store.settings}. Use another folder.")
        return store

    def enlist(self, tables: dict[str, list[str]]) -> None:
        """Count only these tables from now on. The results of others stay, in case they come back."""
        self._tables |= tables
        _write_manifest(self.folder, self.settings, self._tables)

    def has(self, experiment: str, table: str, digest: str) -> bool:
        """Whether this version has measured this very file, as it is described now."""
        path = self._path(experiment, table)
        try:
            return path.exists() and pl.read_parquet_metadata(path).items() >= _stamp(digest).items()
        except pl.exceptions.ComputeError:
            return False

    def save(self, experiment: str, table: str, digest: str, results: pl.DataFrame) -> None:
        path = self._path(experiment, table)
        path.parent.mkdir(exist_ok=True)
        with atomic_write(path) as file:
            results.write_parquet(file, metadata=_stamp(digest))

    def everything(self, experiment: str) -> pl.DataFrame:
        """Return an experiment's cells, table by table; a failed one has a ``failure``."""
        paths = sorted((self.folder / experiment).glob("[!.]*.parquet"))
        if experiment in self._tables:
            paths = [path for path in paths if path.stem in self._tables[experiment]]
        empty = pl.DataFrame(schema=dict.fromkeys(("table", "family", "failure"), pl.String))
        return pl.concat([empty, *map(_read, paths)], how="diagonal_relaxed")

    def results(self, experiment: str) -> pl.DataFrame:
        """Return the cells that did not fail."""
        return self.everything(experiment).filter(pl.col("failure").is_null()).drop("failure")

    def _path(self, experiment: str, table: str) -> Path:
        return self.folder / experiment / f"{table}.parquet"


def _write_manifest(folder: Path, settings: Settings, tables: dict[str, list[str]]) -> None:
    manifest = {"format": FORMAT, "settings": asdict(settings), "tables": tables}
    with atomic_write(folder / _MANIFEST) as file:
        file.write(json.dumps(manifest, indent=2).encode())


def _stamp(digest: str) -> dict[str, str]:
    # Another version may have other methods, and those that a table lacks would count as its worst.
    return {"format": str(FORMAT), "featpick": __version__, "source": digest}


def _read(path: Path) -> pl.DataFrame:
    try:
        return pl.read_parquet(path, glob=False)
    except pl.exceptions.ComputeError as error:
        raise InputError(f"{path} is damaged. Delete it, and run the study again.") from error


def records_in(folder: Path) -> list[Path]:
    """A study's own files, which no output may replace."""
    return [*folder.glob("*/*.parquet"), *folder.glob(_MANIFEST)]
