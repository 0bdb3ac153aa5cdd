"""One method behind the screening that its advice assumed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from featpick.data.prepare import Prepared, prepare, split_target
from featpick.data.screening import Finding
from featpick.data.sources import DenseSource
from featpick.execution import workers
from featpick.selectors.base import ColumnSelector, Selector, best_first, count_to_keep


class Screened(ColumnSelector):
    """Screen the training rows, and run one method on the columns that pass.

    Parameters
    ----------
    selector : Selector
    k, keep, task, screen
        As for `AutoSelector`, except that ``k=None`` is the method's own stop. No column of ``keep`` is
        given up to meet ``k``.
    barred : dict of int to str, or None
        The position and name of each column that the advice set aside. Screening alone would not do: in a
        shuffled sample of the rows, a row counter looks like any number.
    width : int or None
        The columns of the advised table. In an array as wide, ``barred`` applies by position; in a frame,
        by name.

    Attributes
    ----------
    order_, scores_ : ndarray of shape (n_features_in_,)
        Columns that were set aside come last, and score NaN.
    set_aside_ : dict of str to str

    Examples
    --------
    >>> from featpick import FTest
    >>> y = np.arange(100) % 2
    >>> X = np.random.default_rng(0).normal(size=(100, 3)) + np.outer(y, [0, 1, 0])
    >>> selector = Screened(FTest(), k=1).fit(np.column_stack([X, y]), y)
    >>> selector.get_support(indices=True), selector.set_aside_
    (array([1]), {'x3': 'copy of the target'})
    """

    def __init__(
        self,
        selector: Selector,
        k: float | None = None,
        *,
        keep: Sequence[str | int] = (),
        task: str | None = None,
        screen: bool = True,
        barred: Mapping[int, str] | None = None,
        width: int | None = None,
    ) -> None:
        self.selector = selector
        self.k = k
        self.keep = keep
        self.task = task
        self.screen = screen
        self.barred = barred
        self.width = width

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose columns of ``X``. For a frame, ``y`` may name the target."""
        with workers(self.selector.n_jobs):
            prepared = self._without_barred(prepare(X, y, task=self.task, keep=self.keep, screen=self.screen))
            prepared.require_candidates()
            data, columns = prepared.data, prepared.columns_of(range(len(prepared.units)))
            k = None if self.k is None else count_to_keep(self.k, data.n_columns)
            ranking = clone(self.selector).set_params(k=k).rank(prepared.candidates)
        fixed, free = columns[: prepared.n_fixed], columns[ranking.order[ranking.order >= prepared.n_fixed]]
        self.order_ = best_first(np.zeros(data.n_columns), picks=np.concatenate([fixed, free]))
        self.scores_ = np.full(data.n_columns, np.nan)
        self.scores_[columns] = ranking.scores
        self.set_aside_ = {data.names[j]: finding.reason for j, finding in prepared.set_aside.items()}
        self._record(prepared.features, data, self.order_[: max(ranking.size, len(fixed))])
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return the kept columns of ``X``."""
        return self.fit(X, y).transform(split_target(X, y)[0])

    def _without_barred(self, prepared: Prepared) -> Prepared:
        data, barred = prepared.data, self.barred or {}
        if data.table.given_names:
            names = set(barred.values())
            found = [j for j, name in enumerate(data.names) if name in names]
        else:
            found = list(barred) if data.n_columns == self.width else []
        out = dict.fromkeys(found, Finding("excluded", "set aside by the advice")) | prepared.set_aside
        fixed, free = prepared.units[: prepared.n_fixed], prepared.units[prepared.n_fixed :]
        return replace(
            prepared, units=(*fixed, *(unit for unit in free if unit[0] not in out)), set_aside=out
        )


def outfitter(prepared: Prepared, screen: bool) -> Callable[[Selector], ColumnSelector]:
    """Return what suits a method to this table: `Screened`, unless the table can be taken as given."""
    data, table, set_aside = prepared.data, prepared.data.table, prepared.set_aside
    # Missing-value codes leave gaps that are not a dense table's own, or cost the target some rows.
    recoded = not (table.complete or isinstance(table.source, DenseSource))
    if not (set_aside or prepared.n_fixed or recoded or data.n_rows < table.source.shape[0]):
        return lambda plain: plain.set_params(task=data.task) if plain.method.uses_target else plain
    barred = {j: data.names[j] for j in set_aside}
    keep = tuple(data.names[j] for j in prepared.columns_of(range(prepared.n_fixed)))
    return partial(Screened, keep=keep, task=data.task, screen=screen, barred=barred, width=data.n_columns)
