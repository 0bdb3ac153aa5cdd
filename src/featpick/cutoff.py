"""Breaking off work that has overrun its time. `Clock.collect` sets the cutoff, and keeps what was done."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_is_overdue: ContextVar[Callable[[], bool] | None] = ContextVar("is_overdue", default=None)


class CutOff(BaseException):
    """Like `KeyboardInterrupt`, it passes the handlers that forgive a method or a model its errors."""


def checkpoint() -> None:
    if (is_overdue := _is_overdue.get()) is not None and is_overdue():
        raise CutOff


@contextmanager
def cutting_off(is_overdue: Callable[[], bool] | None) -> Iterator[None]:
    token = _is_overdue.set(is_overdue)
    try:
        yield
    finally:
        _is_overdue.reset(token)


def checked(task: Callable[[Item], Outcome]) -> Callable[[Item], Outcome]:
    """Return the task with a checkpoint before it, and under this thread's cutoff in whichever it runs."""
    if (is_overdue := _is_overdue.get()) is None:
        return task

    def under_the_cutoff(item: Item) -> Outcome:
        with cutting_off(is_overdue):
            checkpoint()
            return task(item)

    return under_the_cutoff


@contextmanager
def checking_every_call() -> Iterator[None]:
    """Make every call of a Python function a checkpoint, for another library's code, which has none.

    An error in a profile function is passed on to the code that it watches. A real profiler is left alone.
    """
    checkpoint()
    if (is_overdue := _is_overdue.get()) is None or sys.getprofile() is not None:
        yield
        return
    caller = sys._getframe(2)

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and is_overdue() and _may_raise_in(frame, caller):
            raise CutOff

    try:
        sys.setprofile(watch)
        yield
    finally:
        sys.setprofile(None)


def _may_raise_in(frame: FrameType | None, caller: FrameType) -> bool:
    """Not while something is being cleaned up or imported, which would be left half done."""
    while frame is not None and frame is not caller:
        code = frame.f_code
        if code.co_name in ("__exit__", "__del__") or code.co_filename.startswith("<frozen importlib"):
            return False
        frame = frame.f_back
    return True
