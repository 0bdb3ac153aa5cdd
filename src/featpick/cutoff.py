"""Breaking off work that has overrun its time. `Clock.collect` sets the cutoff, and keeps what was done."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.05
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
def interruptible() -> Iterator[None]:
    """Raise `CutOff` in the block as Ctrl-C would raise its error. It is for code that has no checkpoints.

    A profile function could do so without a second thread, but it doubles the time of scikit-learn's trees.
    """
    checkpoint()
    if (is_overdue := _is_overdue.get()) is None:
        yield
        return
    watched, done, turn = threading.get_ident(), threading.Event(), threading.Lock()

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            with turn:
                if not done.is_set() and is_overdue() and not _is_importing(watched):
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(watched), ctypes.py_object(CutOff)
                    )
                    return

    try:
        threading.Thread(target=watch, name="featpick-cutoff", daemon=True).start()
        yield
    finally:
        with turn:  # So the error comes before the block is left, or never.
            done.set()


def _is_importing(thread: int) -> bool:
    """An import that is broken off would leave its package half made."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._current_frames()[thread]))
    return any(frame.f_code.co_filename.startswith("<frozen importlib") for frame in frames)
