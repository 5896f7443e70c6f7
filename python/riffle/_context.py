"""The contexts that compute for this process: one for each set of ranks that it is a member of.

Each is made when it is first needed, and lasts until the process exits.
"""

import atexit
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from riffle import _checkpoints, _errors, _native, _options, _progress, _ranks

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

_lock = threading.RLock()
_contexts: dict[_ranks.Members, _native.Context] = {}
_launched: _native.Context | None = None
_unjoined: str | None = None  # why that one could not join the other tasks
_current: _native.Context | None = None

# What configure() has chosen: a function that gives the context, or None for the default.
Choice = Callable[[], _native.Context] | None
_choice: Choice = None


class _Notices:
    """All ranks get the same notices, so only the first passes them on."""

    rank = 0

    def __call__(self, text: str) -> None:
        if self.rank == 0:
            _errors.warn(text)


def new_context(join: Callable[[_native.Context], object] | None = None) -> _native.Context:
    """A context with the options that now hold. It is alone, unless `join` gives it ranks."""
    notices = _Notices()
    context = _native.Context(_progress.Reporter(), notices)
    _options.apply(context, _options.settings)
    if join:
        join(context)
    notices.rank = context.rank
    return context


def _keep_apart(context: _native.Context, name: str) -> None:
    """For a context that has only some of the ranks."""
    _checkpoints.subfolders[context] = name
    _options.apply(context, {"checkpoint": _options.settings["checkpoint"]})


def alone() -> _native.Context:
    """The context of this process only. Asking for it joins no ranks."""
    with _lock:
        if _ranks.ALONE not in _contexts:
            _contexts[_ranks.ALONE] = new_context()
        return _contexts[_ranks.ALONE]


def launched() -> _native.Context:
    """The context of all that the launcher started. They join when they first ask for it.

    If they cannot, it only makes values. That is enough for rf.batches, which needs no MPI.
    """
    global _launched, _unjoined
    with _lock:
        if _launched is None:
            try:
                context = new_context(_native.join)
            except ValueError as failure:
                _launched, _unjoined = new_context(), str(failure)
                _contexts[_ranks.UNJOINED] = _launched
                _native.refuse_collectives(_launched, _unjoined)
                return _launched
            count = context.rank_count
            members = tuple(range(count)) if count > 1 else _ranks.ALONE
            _launched = _contexts.setdefault(members, context)
            if count > 1:
                _options.inherit(_native.shared_variables(context))
                _options.apply(context, _options.settings)
                _keep_apart(alone(), f"rank-{context.rank}")
        return _launched


def of_communicator(comm: "Intracomm") -> _native.Context:
    """Collective on the communicator, the first time that its members ask."""
    members = _ranks.members_of(comm)
    if members == _ranks.ALONE:
        return alone()
    with _lock:
        if members not in _contexts and _ranks.is_world(members):
            launched()  # which has a watchdog
        if members not in _contexts:
            _contexts[members] = new_context(lambda context: _native.join(context, comm.py2f()))
            _keep_apart(_contexts[members], f"ranks-{members[0]}-{members[-1]}-{len(members)}")
        return _contexts[members]


def existing() -> list[_native.Context]:
    with _lock:
        return list(_contexts.values())


def choose(choice: Choice) -> Choice:
    """Returns the earlier choice."""
    global _choice, _current
    with _lock:
        earlier, _choice, _current = _choice, choice, None
    return earlier


def current() -> _native.Context:
    global _current
    if (context := _current) is None:
        with _lock:
            choice = _choice or (alone if _ranks.is_alone_by_default() else launched)
            context = _current = choice()
    return context


def _joined() -> _native.Context:
    context = current()
    if context is _launched and _unjoined:
        raise ValueError(_unjoined)
    return context


def rank() -> int:
    """This process's number among the ranks that compute together, from 0.

    Under `mpirun` or `srun` those are all the tasks, unless `configure` has chosen others.
    """
    return _joined().rank


def rank_count() -> int:
    """How many ranks compute together."""
    return _joined().rank_count


def _close() -> None:
    """Other ranks may be waiting in any context, so all are left before any is waited for."""
    contexts = list(_contexts.values())
    if any(context.rank_count > 1 for context in contexts):
        for stream in sys.stdout, sys.stderr:
            with contextlib.suppress(AttributeError, OSError, ValueError):
                stream.flush()
        with contextlib.suppress(ValueError):  # not on the main thread
            signal.signal(signal.SIGINT, signal.SIG_DFL)
    has_failed = hasattr(sys, "last_value") and not hasattr(sys, "ps1")
    for context in contexts:
        _native.leave(context, has_failed)
    # The ranks wait for each other, so they go in one order. The launch's context may end MPI.
    for _, context in sorted(_contexts.items(), key=lambda item: (item[1] is _launched, item[0])):
        context.close()


def _forget() -> None:
    global _lock, _contexts, _launched, _unjoined, _current, _choice
    _unjoined = None
    _lock, _contexts, _launched, _current, _choice = threading.RLock(), {}, None, None, None


atexit.register(_close)
os.register_at_fork(after_in_child=_forget)
