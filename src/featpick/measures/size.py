"""How much data there is, and whether it is enough (Oreski, Oreski and Klicek 2017)."""

import math

import numpy as np

from featpick.arrays import Ints
from featpick.data.dataset import Dataset
from featpick.measures.figure import Figure, percent, undefined
from featpick.phrases import counted

_STEPS_A_COLUMN = 2
_FEW_ROWS = 30
_DSR_CASES = {
    "uncorrelated": "a normal model of uncorrelated columns",
    "one_covariance": "a normal model with one covariance matrix",
    "own_covariances": "a normal model with a covariance matrix for each class",
    "not_normal": f"a distribution-free grid of {_STEPS_A_COLUMN} steps a column",
}


def class_sizes(data: Dataset) -> Ints:
    """Return the rows of each class; without classes, all rows."""
    return np.bincount(data.y) if data.n_classes else np.array([data.n_rows])


def size_figures(data: Dataset, sizes: Ints) -> list[Figure]:
    """Count the rows, columns and classes of a table with these `class_sizes`."""
    n, d = int(sizes.sum()), data.n_columns
    ds = n ** (1 / d)
    width = "more columns than rows" if d > n else f"{n / d:,.1f} rows for each column"
    return [
        Figure("n_rows", n, f"The profile is of {counted(n, 'row')}."),
        Figure("n_features", d, f"The table has {width}."),
        Figure("ds", ds, f"Spread evenly, the rows would fill a grid of {ds:,.2f} steps along each column."),
        *_class_figures(data, sizes),
    ]


def sparsity_ratio_figures(data: Dataset, sizes: Ints, case: str) -> list[Figure]:
    """Give ln(rows / rows needed) for every kind of distribution, and again for the table's own ``case``."""
    d = data.n_columns
    c = int(np.count_nonzero(sizes))
    log_needed = {
        "uncorrelated": math.log(2 * d * c + c),
        "one_covariance": math.log(d * d + d * c + c),
        "own_covariances": math.log(c * d * d + d * c + c),
        "not_normal": d * math.log(_STEPS_A_COLUMN),
    }

    def figure(key: str, kind: str, ending: str) -> Figure:
        ratio = math.log(sizes.sum()) - log_needed[kind]
        verdict = "enough" if ratio >= 0 else "too few"
        return Figure(key, ratio, f"There are {verdict} rows for {_DSR_CASES[kind]}{ending}.")

    every_case = [figure(f"log_dsr_{kind}", kind, "") for kind in _DSR_CASES]
    return [figure("log_dsr", case, ", the case that suits this table"), *every_case]


def _class_figures(data: Dataset, sizes: Ints) -> list[Figure]:
    if not data.n_classes:
        because = "the target is a number" if data.supervised else "there is no target"
        because = f"the task is {data.task}" if data.target.parts() else because
        return undefined(because, "n_classes", "class_balance", "smallest_class")
    counts = sizes[sizes > 0]
    shares, smallest = counts / counts.sum(), int(counts.min())
    balance = float(shares @ np.log(1 / shares)) / math.log(max(2, len(counts)))
    risk = ", too few to score it reliably" if smallest < _FEW_ROWS else ""
    return [
        Figure("n_classes", len(counts), f"The target has {counted(len(counts), 'class', 'classes')}."),
        Figure(
            "class_balance",
            min(1.0, balance),
            f"The largest class holds {percent(shares.max())} of the rows; equal classes would score 1.",
        ),
        Figure("smallest_class", smallest, f"The smallest class has {counted(smallest, 'row')}{risk}."),
    ]
