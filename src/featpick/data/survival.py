"""A right-censored time to an event."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featpick.arrays import Array, Floats, Ints, Mask
from featpick.data.column import Column
from featpick.data.target import Classes, Numbers, Part, Target
from featpick.errors import InputError, Option
from featpick.phrases import listed

_HAPPENED = ("1", "true", "yes", "event", "dead", "died", "deceased")
_CENSORED = ("0", "false", "no", "censored", "alive", "living")


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Target):
    """``values`` are Gehan's scores: the rows that surely outlive a row, less those that it surely outlives.

    They are a weighted martingale residual, so their mean is 0 whatever the censoring depends on, and their
    product with a column is the score test that goes with Harrell's C. A view computes them from its own
    rows. A prediction is a risk: the higher, the sooner the event.
    """

    times: Floats
    events: Mask

    task = "survival"
    studied_as = "regression"

    @classmethod
    def of(cls, times: Floats, events: Mask, reason: str = "") -> Self:
        return cls(gehan_scores(times, events), reason, times=times, events=events)

    @property
    def default_scoring(self) -> str:
        return "concordance"

    @property
    def observed(self) -> Array:
        """A structured array of the event and the time, as scikit-survival's models take it."""
        observed = np.empty(len(self.times), [("event", bool), ("time", float)])
        observed["event"], observed["time"] = self.events, self.times
        return observed

    @property
    def for_splitters(self) -> Array:
        return self.events

    def take(self, rows: Ints) -> Self:
        return self.of(self.times[rows], self.events[rows], self.reason)

    def followed_by(self, other: Self) -> Self:
        return self.of(np.append(self.times, other.times), np.append(self.events, other.events), self.reason)

    def parts(self) -> list[Part]:
        rows, happened = np.arange(len(self.times)), Classes(self.events.astype(np.int32), classes=(0, 1))
        parts = [Part("the time", Numbers(self.times), rows), Part("the event", happened, rows)]
        return parts[:1] if self.events.all() else parts

    def to_matrix(self, predictions: Floats) -> Floats:
        """A risk has no scale, so it is left as it is. Only its order counts."""
        return predictions

    def perfect_predictions(self) -> Floats:
        return -self.times[:, None]

    def strata(self, n_folds: int) -> Ints:
        places = np.argsort(np.lexsort((self.times, ~self.events)))
        return places // (4 * n_folds) + ~self.events


def gehan_scores(times: Floats, events: Mask) -> Floats:
    """Return each row's score, as a share of the rows. At a tied time, an event comes before a censoring.

    >>> 4 * gehan_scores(np.array([1.0, 2.0, 2.0, 3.0]), np.array([True, True, False, True]))
    array([ 3.,  1., -2., -2.])
    """
    step, died, at_risk = risk_sets(times, events, np.ones(len(times)))
    so_far = np.cumsum(died)
    return np.where(events, (at_risk - so_far)[step], -so_far[step]) / max(1, len(times))


def risk_sets(times: Floats, events: Mask, weights: Floats) -> tuple[Ints, Floats, Floats]:
    """Return each row's place among the distinct times, and the weight that has the event or is at risk."""
    step = np.unique(times, return_inverse=True)[1]
    died, leaving = (np.bincount(step, each).astype(np.float64) for each in (weights * events, weights))
    return step, died, leaving[::-1].cumsum()[::-1]


def cumulative_hazard(times: Floats, events: Mask, weights: Floats) -> Floats:
    """Return Nelson and Aalen's estimate at each row's own time."""
    step, died, at_risk = risk_sets(times, events, weights)
    return np.cumsum(died / np.maximum(at_risk, 1e-300))[step]


def kaplan_meier(times: Floats, events: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """Return the distinct times, and the estimated share that is free of the event after each."""
    _, died, at_risk = risk_sets(times, events, weights)
    return np.unique(times), np.cumprod(1 - died / at_risk)


def as_survival(time: Column, event: Column) -> tuple[Survival, Mask]:
    """Return the target of the rows that have both a time and an event, and which rows those are."""
    if time.type != "numeric":
        held = "dates; subtract the start from them" if time.type == "date" else "labels"
        raise InputError(f"The time to the event must be a number, but it holds {held}.")
    happened = _as_indicator(event)
    known = np.isfinite(time.values) & np.isfinite(happened)
    times, events = time.values[known], happened[known] > 0
    if n_negative := np.count_nonzero(times < 0):
        raise InputError(f"The time to the event is negative in {n_negative:,} of the rows.")
    target = Survival.of(times, events, f"{events.sum():,} of {len(events):,} rows have the event")
    if not target.values.any():
        raise InputError(
            f"No row is known to outlive another, so there is nothing to predict: {target.reason}."
        )
    return target, known


def _as_indicator(event: Column) -> Floats:
    """Read 1 and 0, or their usual words. Any other coding could be either way round."""
    known = np.isfinite(event.values)
    distinct, inverse = np.unique(event.values[known], return_inverse=True)
    labels = [str(event.levels[int(code)]) if event.levels else f"{code:g}" for code in distinct]
    words = [label.strip().casefold().removesuffix(".0") for label in labels]
    if not set(words) <= {*_HAPPENED, *_CENSORED}:
        raise InputError(
            Option("event"),
            " must be 1 or true where the event happened, and 0 or false where the row is censored, "
            f"but it holds {listed(labels)}.",
        )
    indicator = np.full(len(known), np.nan)
    indicator[known] = np.isin(words, _HAPPENED)[inverse]
    return indicator
