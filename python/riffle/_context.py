"""The context that computes for this process. It is made when it is first needed."""

import atexit
import os
import threading

from riffle import _errors, _native, _options, _progress

_lock = threading.Lock()
_current: _native.Context | None = None


def new_context() -> _native.Context:
    """A context that is alone, with the options that now hold."""
    context = _native.Context(_progress.report, _errors.warn)
    _options.apply(context, _options.settings)
    return context


def current() -> _native.Context:
    global _current
    if _current is None:
        with _lock:
            if _current is None:
                _current = new_context()
    return _current


def _close() -> None:
    if _current is not None:
        _current.close()


def _forget() -> None:
    global _current, _lock
    _current, _lock = None, threading.Lock()


atexit.register(_close)
os.register_at_fork(after_in_child=_forget)
