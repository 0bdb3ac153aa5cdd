"""A time budget, and word of how far the work has come."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Real
from threading import Event

from featpick.errors import InputError

Progress = Callable[[str, float, float | None], None]
"""Called with what is being done, the share of the work behind, and the seconds forecast for all of it."""


@dataclass(frozen=True)
class Clock:
    """Steps ask `expired` between pieces of work, and settle for what they have once it is true.

    Without a budget it is never true, unless the user interrupts: the answer does not depend on the time.
    """

    deadline: float = math.inf
    progress: Progress | None = None
    forecast: float | None = None
    stopped: Event = field(default_factory=Event)
    cut_short: Event = field(default_factory=Event)
    span: tuple[float, float] = (0.0, 1.0)

    @classmethod
    def start(
        cls, budget: float | None, progress: Progress | None = None, stop: Event | None = None
    ) -> "Clock":
        if budget is not None and not (isinstance(budget, Real) and budget > 0):
            raise InputError(f"The time budget must be a positive number of seconds, not {budget!r}.")
        return cls(time.monotonic() + (budget or math.inf), progress, stopped=stop or Event())

    @property
    def remaining(self) -> float:
        return 0.0 if self.stopped.is_set() else max(0.0, self.deadline - time.monotonic())

    def expired(self) -> bool:
        if self.remaining == 0:
            self.cut_short.set()
        return self.remaining == 0

    def share(self, of_time: float, of_work: tuple[float, float] | None = None) -> "Clock":
        """Return a clock for a step that may use a share of the time left, and is a part of the work."""
        low, high = self.span
        span = (
            self.span
            if of_work is None
            else (low + (high - low) * of_work[0], low + (high - low) * of_work[1])
        )
        return replace(
            self, deadline=min(self.deadline, time.monotonic() + of_time * self.remaining), span=span
        )

    def expecting(self, seconds: float) -> "Clock":
        return replace(self, forecast=seconds)

    def quiet(self) -> "Clock":
        return replace(self, progress=None)

    def report(self, doing: str, done: float) -> None:
        if self.progress is not None:
            self.progress(doing, self.span[0] + done * (self.span[1] - self.span[0]), self.forecast)
