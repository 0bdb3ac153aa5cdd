"""Word on standard error of how far the work has come, and Ctrl-C."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from featpick.cli.streams import heard_or_not
from featpick.report.wording import duration, visible

_LONG = 3.0  # seconds; shorter work needs no forecast
_COMPILING = "Compiling kernels for this machine. Later runs reuse them and start sooner."


class Watch(event.Listener):
    """A bar on a terminal. Elsewhere, long work gets a plain line for each step."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._started = time.monotonic()
        self._said: set[str] = set()
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[forecast]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            disable=not sys.stderr.isatty(),
        )
        self._task = self._bar.add_task("Looking at the columns", total=None, forecast="")

    def __call__(self, doing: str, done: float, forecast: float | None) -> None:
        elapsed = time.monotonic() - self._started
        if forecast is None or forecast < elapsed:
            # The pace so far is then the better guide, once there is enough of it. Compiling is no guide.
            forecast = elapsed / done if done >= 0.1 and _COMPILING not in self._said else None
        long = max(forecast or 0, elapsed) >= _LONG
        expected = f"about {duration(forecast)}" if forecast and forecast >= _LONG else ""
        self._bar.update(
            self._task,
            description=visible(doing),
            total=1,
            completed=done,
            forecast=expected and f"of {expected}",
        )
        if self._bar.disable and long:
            if expected:
                self._say_once(f"This should take {expected}.", topic="forecast")
            self._say_once(f"{visible(doing)} ...")

    def on_start(self, compiling: event.Event) -> None:
        self._say_once(_COMPILING)

    def on_end(self, compiling: event.Event) -> None:
        """Numba's listeners must have this; the line from the start is enough."""

    def _say_once(self, line: str, topic: str = "") -> None:
        if (topic or line) not in self._said:
            self._said.add(topic or line)
            with heard_or_not(sys.stderr):
                print(line, file=sys.stderr)

    def _interrupt(self, *_: Any) -> None:
        # The system's own handler ends the process even in the middle of a kernel.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        self.stop.set()
        # A handler may have interrupted a write to the same stream, so another thread speaks.
        line = "Finishing with the best answer so far. Press Ctrl-C again to quit."
        threading.Thread(target=self._say_once, args=[line]).start()

    @contextmanager
    def running(self, *, stoppable: bool = False) -> Iterator["Watch"]:
        """Show progress inside the block. If the work is ``stoppable``, Ctrl-C sets `stop`."""
        with ExitStack() as stack:
            stack.enter_context(event.install_listener("numba:compile", self))
            if not self._bar.disable:
                stack.enter_context(self._bar)
                # A process that is killed cannot bring a hidden cursor back.
                self._bar.console.show_cursor()
            if stoppable and threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, self._interrupt))
            yield self
