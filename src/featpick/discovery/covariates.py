"""What every model holds: a constant and the covariates."""

import numpy as np

from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.errors import InputError
from featpick.memory import require
from featpick.stats.survey import each_column, ranks, standardised

# A number with few values may be the code of a batch, so each value gets its own mean.
_MOST_VALUES, _ROWS_A_VALUE = 64, 5
_MOST_KNOTS, _ROWS_A_KNOT = 8, 20
_FEWEST_SPARE_ROWS = 3


def covariate_basis(covariates: Dataset, *, curved: bool = False) -> Floats:
    """Return orthonormal rows that span a constant and the covariates, shape (n_terms, n_rows).

    Each level of a nominal covariate has its own mean, and so have missing cells. A number enters as a line
    or, if ``curved``, as a spline too, so that no column is found for tracing a bend in it.
    """
    n_rows = covariates.n_rows
    parts: list[Floats] = [np.ones((1, n_rows))]
    for j, values in enumerate(each_column(covariates, np.arange(covariates.n_columns))):
        missing = np.isnan(values)
        distinct = np.unique(values[~missing])
        parts.append(missing[None] * 1.0)
        if covariates.n_levels[j] or (curved and len(distinct) <= min(_MOST_VALUES, n_rows / _ROWS_A_VALUE)):
            what = f"A mean for each of the {len(distinct):,} levels of {covariates.names[j]!r}"
            require(32 * n_rows * len(distinct), what, "Give it as groups instead", covariates.memory)
            parts.append((values == distinct[:, None]) * 1.0)
            continue
        parts.append(standardised(values[None]))
        if curved:
            n_knots = min(_MOST_KNOTS, n_rows // (_ROWS_A_KNOT * covariates.n_columns))
            share = ranks(values) / max(1, n_rows - missing.sum())
            parts.append(standardised(np.cos(np.pi * np.arange(1, n_knots + 1)[:, None] * share)))
            parts.append(standardised(standardised(values[None]) ** 2)[:n_knots])
    basis = orthonormal(np.vstack(parts))
    if len(basis) + _FEWEST_SPARE_ROWS > n_rows:
        raise InputError(
            f"{n_rows:,} independent rows are too few to test a column"
            + (f" beside covariates that take {len(basis) - 1:,} coefficients." if len(basis) > 1 else ".")
        )
    return basis


def orthonormal(rows: Floats) -> Floats:
    """Return an orthonormal basis of what these rows span."""
    rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
    values, vectors = np.linalg.eigh(rows @ rows.T)
    kept = values > 1e-9 * values[-1]
    return (vectors[:, kept] / np.sqrt(values[kept])).T @ rows


def beyond(basis: Floats, rows: Floats) -> Floats:
    """Return what is left of the rows once an orthonormal basis is projected out."""
    # matmul would not use BLAS for a basis of one row, the commonest case.
    fitted = np.dot(rows @ basis.T, basis)
    return np.subtract(rows, fitted, out=fitted)
