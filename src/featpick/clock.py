"""A time budget, and word of how far the work has come."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Real
from threading import Event
from typing import Any, TypeVar, TypeVarTuple

from featpick.cutoff import CutOff, cutting_off
from featpick.errors import InputError

Progress = Callable[[str, float, float | None], None]
"""Called with what is being done, the share of the work behind, and the seconds forecast for all of it."""
Outcome = TypeVar("Outcome")
Arguments = TypeVarTuple("Arguments")

# How long work may go on to settle for what it has: seconds, and a share of the budget if that is more.
GRACE, _OVERRUN = 0.7, 0.25


@dataclass(eq=False)
class _Halt:
    """When the work must end, once it has been stopped or abandoned."""

    at: float = math.inf


@dataclass(frozen=True)
class Clock:
    """Steps ask `expired` between pieces of work, and settle for what they have once it is true.

    One that cannot settle in time is broken off at the ``cutoff``, if it runs in `collect` or `attempt`.
    Without a budget it is never true, unless the user interrupts: the answer does not depend on the time.
    """

    deadline: float = math.inf
    progress: Progress | None = None
    forecast: float | None = None
    stopped: Event = field(default_factory=Event)
    cut_short: Event = field(default_factory=Event)
    span: tuple[float, float] = (0.0, 1.0)
    cutoff: float = math.inf
    halt: _Halt = field(default_factory=_Halt)

    @classmethod
    def start(
        cls, budget: float | None, progress: Progress | None = None, stop: Event | None = None
    ) -> "Clock":
        if budget is not None and not (isinstance(budget, Real) and budget > 0):
            raise InputError(f"The time budget must be a positive number of seconds, not {budget!r}.")
        return replace(cls.within(budget or math.inf), progress=progress, stopped=stop or Event())

    @classmethod
    def within(cls, seconds: float) -> "Clock":
        cutoff = _working_time() + seconds + max(GRACE, _OVERRUN * seconds)
        return cls(time.monotonic() + seconds, cutoff=cutoff)

    @property
    def remaining(self) -> float:
        is_halted = self.stopped.is_set() or self.halt.at < math.inf
        return 0.0 if is_halted else max(0.0, self.deadline - time.monotonic())

    def expired(self) -> bool:
        if self.remaining == 0:
            self.cut_short.set()
        return self.remaining == 0

    def is_overdue(self) -> bool:
        if self.stopped.is_set() and self.halt.at == math.inf:
            self.halt.at = _working_time() + GRACE
        cutoff = min(self.cutoff, self.halt.at)
        return cutoff < math.inf and _working_time() > cutoff

    def abandon(self) -> None:
        """Break off the work of other threads, whose results nobody awaits any more."""
        self.halt.at = -math.inf

    def collect(self, outcomes: Iterable[Outcome]) -> list[Outcome]:
        """Return the outcomes of a generator that come before the cutoff."""
        collected = []
        try:
            with cutting_off(self.is_overdue):
                for outcome in outcomes:
                    collected.append(outcome)
        except CutOff:
            self.cut_short.set()
        return collected

    def attempt(self, work: Callable[[*Arguments], Outcome], *arguments: *Arguments) -> Outcome | None:
        """Return what the work gives, or None if it is cut off."""
        return next(iter(self.collect(work(*each) for each in [arguments])), None)

    def share(self, of_time: float, of_work: tuple[float, float] | None = None) -> "Clock":
        """Return a clock for a step that may use a share of the time left, and is a part of the work."""
        low, high = self.span
        span = (
            self.span
            if of_work is None
            else (low + (high - low) * of_work[0], low + (high - low) * of_work[1])
        )
        seconds = of_time * self.remaining
        # A step that overruns leaves the later ones half of what there is between its end and the cutoff.
        end = _working_time() + seconds
        cutoff = min(self.cutoff, max(end + GRACE, (end + self.cutoff) / 2))
        deadline = min(self.deadline, time.monotonic() + seconds)
        return replace(self, deadline=deadline, span=span, cutoff=cutoff)

    def expecting(self, seconds: float) -> "Clock":
        return replace(self, forecast=seconds)

    def quiet(self) -> "Clock":
        return replace(self, progress=None)

    def report(self, doing: str, done: float) -> None:
        if self.progress is not None:
            self.progress(doing, self.span[0] + done * (self.span[1] - self.span[0]), self.forecast)


def _working_time() -> float:
    """A time that stands still while Numba compiles, or a first run would be cut off before any work."""
    compiling = _compiling()
    return (compiling.since if compiling.depth else time.monotonic()) - compiling.seconds


@cache
def _compiling() -> Any:
    from numba.core import event

    class Stopwatch(event.Listener):
        depth, since, seconds = 0, 0.0, 0.0

        # Numba compiles under one lock, so these never run at once.
        def on_start(self, _: event.Event) -> None:
            self.since, self.depth = self.since if self.depth else time.monotonic(), self.depth + 1

        def on_end(self, _: event.Event) -> None:
            self.seconds += time.monotonic() - self.since if self.depth == 1 else 0
            self.depth = max(0, self.depth - 1)

    event.register("numba:compile", stopwatch := Stopwatch())
    return stopwatch
