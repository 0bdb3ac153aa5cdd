"""Taking every measure of a table."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from operator import call
from typing import TYPE_CHECKING, Any

import numpy as np

from featpick import execution
from featpick.arrays import Floats
from featpick.data.dataset import Dataset
from featpick.data.naming import outcomes_of
from featpick.data.sampling import as_seed
from featpick.data.shape import VERY_SKEWED, column_shape
from featpick.errors import InputError, unknown_name
from featpick.measures.calibration import PAPER, Calibration, calibrate_counts
from featpick.measures.classes import mean_correlation_figures
from featpick.measures.columns import information_figures, shape_figures, symmetrical_uncertainty
from featpick.measures.covariance import LEVEL, class_space, homogeneity_figures
from featpick.measures.figure import KEYS, Figure
from featpick.measures.mvs import CorrelationStructure, correlation_structure
from featpick.measures.normality import normality_figures
from featpick.measures.ranks import ranked
from featpick.measures.redundancy import redundancy_figures
from featpick.measures.result import Profile
from featpick.measures.signal import signal_figures
from featpick.measures.size import class_sizes, size_figures, sparsity_ratio_figures
from featpick.measures.spectrum import k_index_figures
from featpick.memory import capped
from featpick.prepare import in_memory

if TYPE_CHECKING:
    from featpick.stats.census import Census

CORRELATIONS = ("pearson", "spearman")

_SMALL_CELLS = 1 << 20
_SMALL_COLUMNS = 1000


def profile(
    X: Any,
    y: Any = None,
    *,
    event: Any = None,
    task: str | None = None,
    correlation: str = "pearson",
    calibration: Calibration = PAPER,
    memory: int | str | None = None,
    client: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Profile:
    """Measure the characteristics of a table that bear on feature selection.

    The multivariate score and its groups, the K index and the shape of the columns follow Goswami,
    Chakrabarti and Chakraborty. The measures of sparsity, distribution and noise follow Oreski, Oreski and
    Klicek.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        The table, taken as given: no column is set aside. Nominal columns and missing cells need no encoding.
        A large polars LazyFrame or Dask frame is read in pieces, and each figure says if it comes from a
        sample.
    y : array, str, list of str or None, default None
        The target, or the name of its column, as for `select`. Without one, the figures that need it are
        undefined.
    event : array of shape (n_rows,), str or None, default None
        For survival, whether the event happened at the time ``y``.
    task : {"classification", "regression", "unsupervised"} or None, default None
        By default it is inferred from the target.
    correlation : {"pearson", "spearman"}, default "pearson"
        The correlation behind the multivariate score, the partners, the K index and the mean correlation.
    calibration : Calibration, default Calibration()
        The scale of the multivariate score: the paper's, or one from `calibrate`.
    memory : int, str or None, default None
        The cap on memory, as in `AutoSelector`.
    client : dask.distributed.Client or None, default None
        A cluster whose workers count the pieces of a large table.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core. The answer does not depend on it.
    random_state : int, Generator, RandomState or None, default 0
        Seeds the figures that are estimated from samples.

    Returns
    -------
    Profile
        Every figure, with its meaning for this table.

    References
    ----------
    Goswami, Chakrabarti and Chakraborty (2016). A proposal for recommendation of feature selection algorithm
    based on data set characteristics. Journal of Universal Computer Science 22(6).

    Oreski, Oreski and Klicek (2017). Effects of dataset characteristics on the performance of feature
    selection techniques. Applied Soft Computing.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featpick import profile
    >>> iris = profile(*load_iris(return_X_y=True))
    >>> round(iris.mvs, 2), iris.group, round(iris.k_index, 3), round(iris.sdr, 3)
    (995.52, 'strong_correlated', 0.639, 1.271)
    >>> iris.figure("intrinsic_dimension").meaning
    'It takes 3 columns to hold 90% of what the single columns say about the target.'
    """
    seed = as_seed(random_state)
    with execution.workers(n_jobs), capped(memory):
        X, y, census = in_memory(X, outcomes_of(X, y, event), task, seed, client)
        data = Dataset.of(X, y, task=task)
        data = data if census is None else census.describing(data)
        return profile_of(
            data, correlation=correlation, calibration=calibration, random_state=seed, census=census
        )


def profile_of(
    data: Dataset,
    *,
    correlation: str = "pearson",
    calibration: Calibration = PAPER,
    random_state: int | None = 0,
    census: "Census | None" = None,
) -> Profile:
    """Profile a `Dataset`, using and filling its cache. Every row counts the same, whatever its weight.

    If it is the sample of a ``census``, the counts of rows, classes and missing values are those of the whole
    table.
    """
    if not isinstance(calibration, Calibration):
        raise InputError(f"calibration must come from calibrate, or be left out; it is {calibration!r}.")
    seed = as_seed(random_state)
    correlated = _for_correlation(data, correlation)
    structure = correlation_structure(correlated, seed, calibration)
    space = class_space(data, seed)
    sizes, missing = class_sizes(data), column_shape(data).missing_share
    if census is not None:
        sizes, missing = census.class_counts(data), census.missing_share[data.columns]
    measures: list[Callable[[], list[Figure]]] = [
        lambda: signal_figures(data, seed),
        lambda: normality_figures(data, space, seed),
        lambda: k_index_figures(correlated, seed),
        lambda: mean_correlation_figures(correlated, seed),
        lambda: information_figures(data),
        lambda: redundancy_figures(correlated, structure, calibration),
        lambda: homogeneity_figures(data, space),
        lambda: shape_figures(data, missing),
    ]
    # No one measure of a small table can keep the workers busy, so they run side by side.
    small = data.n_rows * data.n_columns <= _SMALL_CELLS and data.n_columns <= _SMALL_COLUMNS
    parts = execution.run(call, measures) if small else map(call, measures)
    found = [figure for part in parts for figure in part]
    if census is not None:
        found = [_of_a_sample(figure, data.n_rows) for figure in found]
    found += size_figures(data, sizes)
    found += sparsity_ratio_figures(
        data, sizes, _distribution_case(data, {each.key: each.value for each in found})
    )
    skewness = np.nan_to_num(np.abs(column_shape(data).skewness))
    skewed = np.argsort(-skewness, kind="stable")[: np.count_nonzero(skewness >= VERY_SKEWED)]
    return Profile(
        data.task,
        correlation,
        calibration,
        tuple(sorted(found, key=lambda figure: KEYS.index(figure.key))),
        structure.histogram,
        tuple(data.names[j] for j in skewed),
        tuple(tuple(data.names[j] for j in group) for group in structure.duplicates),
        data.notes,
        _by_column(data, structure, missing),
    )


def calibrate(
    tables: Iterable[Any],
    *,
    n_groups: int | None = None,
    correlation: str = "pearson",
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Calibration:
    """Derive the weights and group limits of the multivariate score from your own tables.

    The weight of a bin of correlations is ``ln(all pairs / pairs in that bin)``, over all the tables. The
    tables' scores are then clustered around medoids, and the limits lie halfway between neighbouring medoids.

    Parameters
    ----------
    tables : iterable of arrays, sparse matrices or frames
        At least three tables, of feature columns only. They are read one at a time.
    n_groups : int or None, default None
        The number of groups; by default, the number from 2 to 8 with the greatest mean silhouette width.
    correlation : {"pearson", "spearman"}, default "pearson"
        The kind of correlation.
    n_jobs : int or None, default None
        The number of threads; by default, one for each available core. The answer does not depend on it.
    random_state : int, Generator, RandomState or None, default 0
        Seeds the sample of columns in a very wide table.

    Returns
    -------
    Calibration
        The scale, to pass to `profile`.

    References
    ----------
    Goswami, Chakrabarti and Chakraborty (2016). A proposal for recommendation of feature selection algorithm
    based on data set characteristics. Journal of Universal Computer Science 22(6).

    Examples
    --------
    >>> import numpy as np
    >>> from featpick import calibrate, profile
    >>> rng = np.random.default_rng(0)
    >>> tables = [rng.normal(size=(99, 9)) + pull * rng.normal(size=(99, 1)) for pull in (0, 0, 0, 9, 9)]
    >>> scale = calibrate(tables)
    >>> [profile(table, calibration=scale).group for table in tables[2:4]]
    ['group_1', 'group_2']
    """
    if isinstance(tables, str) or not isinstance(tables, Iterable) or len(getattr(tables, "shape", ())) == 2:
        raise InputError(f"calibrate takes a list of tables, not one {type(tables).__name__}.")
    seed = as_seed(random_state)
    with execution.workers(n_jobs):
        datasets = (_for_correlation(Dataset.of(table), correlation) for table in tables)
        return calibrate_counts((correlation_structure(data, seed).counts for data in datasets), n_groups)


def _of_a_sample(figure: Figure, n_rows: int) -> Figure:
    if figure.value is None or figure.key in ("missing_share", "nominal_share"):
        return figure
    return replace(figure, sample=figure.sample or f"a sample of {n_rows:,} rows")


def _for_correlation(data: Dataset, correlation: str) -> Dataset:
    if correlation not in CORRELATIONS:
        raise unknown_name("correlation", correlation, CORRELATIONS)
    return ranked(data) if correlation == "spearman" else data


def _distribution_case(data: Dataset, values: dict[str, Any]) -> str:
    """Choose the case of the data sparsity ratio that the tests leave standing."""
    if values["normality"] != 1 or (data.n_levels > 2).any():
        return "not_normal"
    # Chance gives a mean |r| of about 0.8 / sqrt(n).
    if (values["mean_correlation"] or 0) <= 1.2 / math.sqrt(data.n_rows / (values["n_classes"] or 1)):
        return "uncorrelated"
    differ = values["box_p"] is not None and values["box_p"] < LEVEL
    return "own_covariances" if differ else "one_covariance"


def _by_column(data: Dataset, structure: CorrelationStructure, missing_share: Floats) -> dict[str, Any]:
    shape, names = column_shape(data), data.names
    return {
        "name": names,
        "type": data.types,
        "missing_share": missing_share,
        **{key: getattr(shape, key) for key in ("skewness", "kurtosis", "entropy")},
        "su": symmetrical_uncertainty(data),
        "partner": [None if j < 0 else names[j] for j in structure.partner.tolist()],
        "partner_strength": structure.partner_strength,
    }
