"""Large tables with planted columns, for the benchmark of scale."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from featpick.arrays import Floats, Ints

N_PLANTED = 8
_FILE_ROWS, _FILE_COLUMNS = 1 << 18, 100


def planted(n_columns: int) -> Ints:
    """Return the positions of the columns that the target depends on."""
    return (np.arange(N_PLANTED) * 2 + 1) * n_columns // (2 * N_PLANTED)


def _classes(signal: Floats, rng: np.random.Generator) -> Ints:
    scores = signal @ np.resize([1.0, -1.0], N_PLANTED)
    return (scores + 0.3 * scores.std() * rng.standard_normal(len(scores)) > 0).astype(np.int64)


def dense(n_rows: int, n_columns: int) -> tuple[Floats, Ints]:
    """Return normal columns, the planted ones of which are shifted by the class."""
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((n_rows, n_columns)), rng.integers(2, size=n_rows)
    X[:, planted(n_columns)] += 0.8 * y[:, None]
    return X, y


def counts(n_rows: int, n_columns: int, n_entries: int) -> tuple[Any, Ints]:
    """Return sparse counts, as of words. Each planted column is filled in 3% of the rows."""
    rng = np.random.default_rng(0)
    signal = (rng.random((n_rows, N_PLANTED)) < 0.03) * 1.0
    rows, columns = np.nonzero(signal)
    n_noise = n_entries - len(rows)
    others = np.delete(np.arange(n_columns, dtype=np.int32), planted(n_columns))
    places = (
        np.concatenate([rows, rng.integers(n_rows, size=n_noise)], dtype=np.int32),
        np.concatenate([planted(n_columns)[columns], rng.choice(others, n_noise)], dtype=np.int32),
    )
    values = rng.geometric(0.6, n_entries).astype(np.float32)
    return sparse.csr_array((values, places), shape=(n_rows, n_columns)), _classes(signal, rng)


def parquet_folder(folder: Path, gibibytes: float) -> Path:
    """Fill a folder with files of 100 columns and a target, as polars writes them, unless it is full."""
    folder.mkdir(parents=True, exist_ok=True)
    pool = None
    while sum(file.stat().st_size for file in folder.glob("*.parquet")) < gibibytes * 2**30:
        number = len(list(folder.glob("*.parquet")))
        rng = np.random.default_rng(number)
        if pool is None:
            pool = np.random.default_rng(0).standard_normal(64 * _FILE_ROWS)
        # Windows on one pool of numbers are far cheaper than new ones, and no two rows are alike.
        starts = rng.choice(len(pool) - _FILE_ROWS, _FILE_COLUMNS, replace=False)
        frame = pl.DataFrame({f"x{j}": pool[start : start + _FILE_ROWS] for j, start in enumerate(starts)})
        target = _classes(frame[:, planted(_FILE_COLUMNS).tolist()].to_numpy(), rng)
        frame.with_columns(target=target).write_parquet(folder / "draft")
        (folder / "draft").rename(folder / f"part-{number:03}.parquet")
    return folder
