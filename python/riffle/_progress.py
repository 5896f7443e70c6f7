"""Shows how far a computation has come: in a terminal, a notebook or a log."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

_DELAY = 0.3  # most computations end sooner, and need no bar
_REDRAW = 0.1
_FIRST_LOG, _LONGEST_LOG = 2.0, 60.0


class Progress(NamedTuple):
    """How far a computation has come. Passes count from 1, and the rows are those of that pass."""

    pass_number: int
    pass_count: int
    rows_done: int
    rows: int
    text: str
    bar: str


# What configure(progress=) has set. None leaves it to RIFFLE_QUIET.
Setting = bool | Callable[[Progress], object] | None
setting: Setting = None


def choose(new: Setting) -> Setting:
    """Returns the earlier setting."""
    global setting
    earlier, setting = setting, new
    return earlier


class _Log:
    """Lines at intervals that double. A subclass draws in one place."""

    def __init__(self) -> None:
        self.interval = _FIRST_LOG
        self.next_time = time.monotonic() + self.interval

    def show(self, progress: Progress) -> None:
        print(f"riffle: {progress.text}", file=sys.stderr, flush=True)
        self.interval = min(2 * self.interval, _LONGEST_LOG)

    def clear(self) -> None:
        pass


class _Terminal(_Log):
    def __init__(self) -> None:
        self.interval, self.next_time = _REDRAW, time.monotonic() + _DELAY
        self.width = 0

    def show(self, progress: Progress) -> None:
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        self.width = min(max(self.width, len(progress.bar)), columns - 1)  # a full line would wrap
        print(f"\r{progress.bar:{self.width}.{self.width}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)


class _Notebook(_Log):
    def __init__(self) -> None:
        self.interval, self.next_time = _REDRAW, time.monotonic() + _DELAY
        self.output: Any = None

    def show(self, progress: Progress) -> None:
        element = f'<progress max="{progress.rows}" value="{progress.rows_done}"></progress>'
        data = {"text/plain": progress.bar, "text/html": f"{element} {progress.text}"}
        if self.output:
            self.output.update(data, raw=True)
        else:
            self.output = sys.modules["IPython"].display.display(data, raw=True, display_id=True)

    def clear(self) -> None:
        if self.output:
            self.output.update({"text/plain": "", "text/html": ""}, raw=True)


def _new_display() -> _Log:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if getattr(shell, "kernel", None):
        return _Notebook()
    is_terminal = sys.stderr and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    return _Terminal() if is_terminal else _Log()


def _is_wanted() -> bool:
    if setting is None:
        return os.environ.get("RIFFLE_QUIET", "").lower() not in ("1", "true", "yes", "on")
    return bool(setting)


class Reporter:
    """For one context, which calls it with its rank and each step, and with None at the end."""

    def __init__(self) -> None:
        self._display: _Log | None = None

    def __call__(self, rank: int, step: tuple[int, int, int, int, str, str] | None) -> None:
        display = self._display
        if step is None:
            self._display = None
            if display:
                display.clear()
        elif callable(setting):
            setting(Progress(*step))
        elif display is None:
            if rank == 0 and _is_wanted():
                self._display = _new_display()
        elif time.monotonic() >= display.next_time:
            try:
                display.show(Progress(*step))
            except (OSError, ValueError):  # a closed stream must not end the computation
                self._display = None
            display.next_time = time.monotonic() + display.interval
