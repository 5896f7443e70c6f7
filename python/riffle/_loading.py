"""Runs the engine's loaders, each on a thread and in a context of its own."""

import atexit
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from riffle import _context, _native, _options
from riffle._tensor import Tensor

# A context keeps its threads, its kernels and the statistics that it has computed, which the next
# epoch needs again. Two serve a training set and a validation set.
_MOST_IDLE = 2
_idle: list[_native.Context] = []
_running: set["Loading"] = set()


class Settings(NamedTuple):
    """The arguments of rf.batches."""

    size: int
    seed: int | None = None
    epoch: int = 0
    start: int = 0
    rank: int = 0
    world: int = 1
    drop_last: bool = False
    device: str | None = None  # of a GPU


def _borrow_context(device: str | None) -> _native.Context:
    try:
        context = _idle.pop(0)
    except IndexError:
        context = _context.new_context()
    else:
        _options.apply(context, _options.settings)
    context.set_option("checkpoint", None, "checkpoint")
    if device not in (None, "cuda"):
        context.set_option("device", device, "device")
    return context


class Loading:
    """The batches from `settings.start` on. Making one counts the rows. One thread may use it."""

    def __init__(self, handles: Sequence[_native.Handle], settings: Settings) -> None:
        s = settings
        self._start = s.start
        self._is_finished = False
        self._process = os.getpid()
        self._wrap: Callable[[Any], Any] = np.asarray if s.device is None else Tensor
        self._failure: BaseException | None = None
        self._loader = _native.Loader(
            tuple(handles),
            *(s.size, s.start, s.seed is not None, s.seed or 0, s.epoch),
            *(s.rank, s.world, s.drop_last, s.device is not None),
        )
        self._thread = threading.Thread(
            target=self._run, args=(_borrow_context(s.device),), name="riffle.batches", daemon=True
        )
        try:
            self._thread.start()
            lengths = self._loader.describe()
        except BaseException:
            self.cancel()
            raise
        if lengths is None:
            self._finish()
        assert lengths is not None
        self.rows, self.batches = lengths

    def _run(self, context: _native.Context) -> None:
        _running.add(self)
        try:
            self._loader.run(context)
        except BaseException as failure:
            self._failure = failure
        if len(_idle) < _MOST_IDLE:
            _idle.append(context)
        else:
            context.close()
        _running.discard(self)

    def _finish(self) -> None:
        self._thread.join()
        self._is_finished = True
        failure, self._failure = self._failure, None
        if isinstance(failure, StopIteration):  # which would end the caller's loop without a word
            raise RuntimeError("a source or a callback raised StopIteration") from failure
        if failure is not None:
            raise failure

    def stands_at(self, batch: int) -> bool:
        """Whether it would give that batch next. Ctrl-C may have lost one that it has given."""
        return self._start + self._loader.taken == batch and self._is_usable()

    def _is_usable(self) -> bool:
        return not self._is_finished and self._process == os.getpid()

    def start(self) -> None:
        self._loader.start()

    def take(self) -> list[Any] | None:
        """The arrays of the next batch, or None after the last."""
        arrays = self._loader.next()
        if arrays is None:
            self._finish()
            return None
        return list(map(self._wrap, arrays))

    def cancel(self) -> None:
        """This never waits, so a finalizer may call it."""
        self._loader.cancel()

    def close(self) -> None:
        self.cancel()
        if self._is_usable() and self._thread is not threading.current_thread():
            self._thread.join()


def _close_all() -> None:
    for loading in list(_running):
        loading.close()
    while _idle:
        _idle.pop().close()


def _forget() -> None:
    _idle.clear()
    _running.clear()


atexit.register(_close_all)
os.register_at_fork(after_in_child=_forget)
