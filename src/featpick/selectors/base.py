"""What every selector shares: its record in the registry, and the scikit-learn interface."""

import math
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from inspect import signature
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import narwhals.stable.v2 as nw
import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from featpick.arrays import Floats, Ints, Mask
from featpick.data.annotated import unpacked
from featpick.data.column import as_array, is_frame
from featpick.data.dataset import Dataset
from featpick.data.naming import split_target
from featpick.data.table import column_names, is_lazy, is_sparse
from featpick.data.tasks import ANY_TARGET, ONE_TARGET
from featpick.errors import InputError, InPython, Option, unknown_name
from featpick.execution import workers
from featpick.phrases import listed

SUPERVISED: tuple[str, ...] = ONE_TARGET
ANY_TASK: tuple[str, ...] = (*ANY_TARGET, "unsupervised")

Given = tuple[int, ...]
"""The positions of the columns that a selection starts from, each once."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """What a selector can do. The contract tests hold each claim to be true, and each denial too.

    Every method takes nominal columns, missing cells and sparse input.
    """

    key: str
    title: str
    """The name as it stands inside a sentence."""
    summary: str
    cost: str
    """How time grows with N rows, d columns and k picks."""
    paper: str = ""
    tasks: tuple[str, ...] = SUPERVISED
    uses_target: bool = True
    sees_redundancy: bool = False
    """It does not spend two picks on a column and its near copy, nor one on a near copy of a given column."""
    sees_interactions: bool = False
    """It finds two columns that matter only together."""
    stays_sparse: bool = False
    """It works on the entries of a sparse table, and never holds all its cells."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """A method's answer: every column, best first, of which the first ``size`` are kept."""

    order: Ints
    scores: Floats
    size: int
    details: dict[str, Any] = field(default_factory=dict)
    """Further findings; ``fit`` sets each as an attribute with a trailing underscore."""

    @property
    def kept(self) -> Ints:
        return self.order[: self.size]


def best_first(*scores: Floats, picks: Sequence[int] | Ints | None = None) -> Ints:
    """Order all columns: ``picks`` first, the rest by falling scores and then by position.

    Each further score breaks the ties of the one before it.

    >>> best_first(np.array([1, 3, 3, 2]), np.array([0, 0, 5, 0]), picks=[0])
    array([0, 2, 1, 3])
    """
    # Without ties any sort will do, and NumPy's unstable one is several times as fast.
    order = np.argsort(-scores[0])
    ordered = scores[0][order]
    if not (ordered[:-1] > ordered[1:]).all():
        order = np.lexsort([-score for score in reversed(scores)])
    return order if picks is None else _led_by(picks, order)


def _led_by(picks: Sequence[int] | Ints, order: Ints) -> Ints:
    first = np.asarray(picks, np.intp)
    unpicked = np.ones(len(order), bool)
    unpicked[first] = False
    return np.concatenate([first, order[unpicked[order]]])


def count_to_keep(k: Any, n_columns: int) -> int:
    """Turn a count or a share into a count of at least 1 and at most ``n_columns``."""
    if not isinstance(k, bool):
        if isinstance(k, Integral) and int(k) >= 1:
            return min(int(k), n_columns)
        if isinstance(k, Real) and 0 < float(k) <= 1:
            return max(1, math.ceil(float(k) * n_columns - 1e-6))
    raise InputError(
        Option("k"), f" must be a number of columns (1 or more) or a share of them (up to 1.0), not {k!r}."
    )


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise unknown_name(name, value, choices)


def check_count(name: str, value: Any, least: int = 1, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(Option(name), f" must be a whole number {bounds}, not {value!r}.")


def _by_names(lazy: Any, names: list[str]) -> Any:
    is_polars = nw.dependencies.is_polars_lazyframe(lazy)
    known = {name: j for j, name in enumerate(column_names(lazy))}
    if absent := [name for name in names if name not in known]:
        raise unknown_name("column", absent[0], known)
    positions = [known[name] for name in names]
    return lazy.select(nw.dependencies.get_polars().nth(positions)) if is_polars else lazy.iloc[:, positions]


def _feature_names(X: Any) -> list[str]:
    """Return a frame's names. As in scikit-learn, it has none if none of them is text."""
    if not is_frame(X):
        return []
    is_pandas = nw.dependencies.is_pandas_dataframe(X)
    given = X.columns.tolist() if is_pandas else nw.from_native(X).columns
    return list(map(str, given)) if any(isinstance(name, str) for name in given) else []


def _mismatch(fitted: list[str], names: list[str]) -> str:
    differences = {
        "Feature names unseen at fit time": set(names) - set(fitted),
        "Feature names seen at fit time, yet now missing": set(fitted) - set(names),
    }
    said = [f"{what}: {listed(sorted(found))}." for what, found in differences.items() if found]
    return " ".join(said) or "Feature names must be in the same order as they were in fit."


def _to_pandas(frame: nw.DataFrame[Any]) -> Any:
    try:
        return frame.to_pandas()
    except ImportError:  # polars converts by way of pyarrow, which neither it nor pandas installs.
        pandas = import_module("pandas")
        levelled = [name for name, kind in frame.schema.items() if kind in (nw.Categorical, nw.Enum)]
        cells = {column.name: column.to_numpy() for column in frame.iter_columns()}
        return pandas.DataFrame(cells).astype(dict.fromkeys(levelled, "category"))


class ColumnSelector(SelectorMixin, BaseEstimator):
    """A transformer that keeps the columns in ``support_``, with their names and types."""

    support_: Mask

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            A table with the columns that `fit` saw. If the target was given by name, the table may still hold
            it.

        Returns
        -------
        array, sparse matrix or frame
            The same kind of table, with the kept columns in their original order.
        """
        check_is_fitted(self)
        kept = np.flatnonzero(self.support_)
        (X,) = unpacked(X)
        if is_lazy(X):
            return _by_names(X, self.get_feature_names_out().tolist())
        target = getattr(self, "target_", None) or ()
        for name in ([target] if isinstance(target, str) else target) if is_frame(X) else ():
            X = split_target(X, name)[0] if name in column_names(X) else X
        if not is_frame(X) and not is_sparse(X):
            X = as_array(X)
        if len(X.shape) != 2:
            raise InputError(f"X must be a table, but its shape is {X.shape}. Reshape your data.")
        self._check_columns(X)
        if is_frame(X):
            frame = nw.from_native(X, eager_only=True)[:, kept.tolist()]
            # Left to set_output, a frame of another library would turn into columns of objects.
            wanted = getattr(self, "_sklearn_output_config", {}).get(
                "transform", get_config()["transform_output"]
            )
            if wanted == "pandas":
                return _to_pandas(frame)
            return frame.to_polars() if wanted == "polars" else frame.to_native()
        return (X.tocsr() if is_sparse(X) and X.format != "csc" else X)[:, kept]

    def _record(self, X: Any, data: Dataset, kept: Ints) -> None:
        """Remember the input's columns, and which of them (by position in it) are kept."""
        (X,) = unpacked(X)
        self.n_features_in_ = (X if hasattr(X, "shape") else as_array(X)).shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if names := _feature_names(X):
            self.feature_names_in_ = np.array(names, object)
        self.support_ = np.zeros(self.n_features_in_, bool)
        self.support_[kept] = True
        self.task_ = data.task
        self.notes_ = data.notes

    def _check_columns(self, X: Any) -> None:
        """Do as scikit-learn's ``validate_data``, which before 1.9 sees no names in a frame of polars 2."""
        own, names = type(self).__name__, _feature_names(X)
        fitted = list(getattr(self, "feature_names_in_", ()))
        if names and fitted and names != fitted:
            raise InputError(
                "The feature names should match those that were passed during fit. ", _mismatch(fitted, names)
            )
        if names and not fitted:
            warnings.warn(f"X has feature names, but {own} was fitted without feature names", stacklevel=4)
        if fitted and not names:
            warnings.warn(
                f"X does not have valid feature names, but {own} was fitted with feature names", stacklevel=4
            )
        if X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {own} is expecting {self.n_features_in_} features "
                "as input."
            )

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Selector(ColumnSelector):
    """One method of selection. A subclass declares `method` and implements `_rank`.

    Parameters
    ----------
    k : int, float or None
        How many columns to keep, or what share of them. ``None`` leaves it to the method's own stop.
        At least one column is always kept.
    task : {"classification", "regression"} or None
        Inferred from the target by default.
    n_jobs : int or None
        Threads to use; by default, the cores that the process may use.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
    order_ : ndarray of shape (n_features_in_,)
        Every column's index, best first; the kept columns lead.
    task_ : str
    notes_ : tuple of str
        How missing and infinite values were treated.
    """

    method: ClassVar[Method]

    def __init__(self, k: float | None = None, *, task: str | None = None, n_jobs: int | None = None) -> None:
        self.k = k
        self.task = task
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Rank the columns.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_rows, n_columns)
            The table. Nominal columns and missing cells need no encoding.
        y : array of shape (n_rows,) or None, default None
            The target. A method that uses none ignores it.

        Returns
        -------
        Selector
            This selector, fitted.
        """
        with workers(self.n_jobs):
            data = Dataset.of(X, y, task=self.task) if self.method.uses_target else Dataset.of(X)
            ranking = self.rank(data)
        self._record(X, data, ranking.kept)
        self.order_ = ranking.order
        self.scores_ = ranking.scores
        for name, value in ranking.details.items():
            setattr(self, f"{name}_", value)
        return self

    def rank(self, data: Dataset, given: Sequence[int] | Ints = ()) -> Ranking:
        """Run the method on a dataset, sharing its statistics. The selector itself does not change.

        The columns at the positions ``given`` lead the order, count toward ``k`` and are always kept. A
        method that sees redundancy ranks the others by what they add to those.

        :meta private:
        """
        if data.task not in self.method.tasks:
            name = type(self).__name__
            if not data.supervised:
                raise InputError(
                    f"{name} requires ",
                    Option("y"),
                    " to be passed",
                    InPython(", but the target y is None"),
                    ".",
                )
            raise InputError(f"{name} has no meaning for {data.task}, and {data.target.reason}.")
        given = tuple(dict.fromkeys(map(int, given)))
        k = None if self.k is None else max(count_to_keep(self.k, data.n_columns), len(given))
        options = {"given": given} if given and "given" in signature(self._rank).parameters else {}
        ranking = self._rank(data, k, **options)
        if given:
            ranking = replace(ranking, order=_led_by(given, ranking.order), size=len({*given, *ranking.kept}))
        return replace(ranking, size=k or max(1, int(ranking.size)))

    @abstractmethod
    def _rank(self, data: Dataset, k: int | None) -> Ranking:
        """Order the columns, with care for the first ``k``. The size counts only if ``k`` is None.

        A method that can start from some columns takes a further parameter, ``given: Given = ()``. They
        count toward ``k``, and `rank` moves them to the front wherever the method puts them.
        """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = "unsupervised" not in self.method.tasks
        return tags
