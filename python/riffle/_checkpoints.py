"""What the option `checkpoint` means for a Python process: its folders, and its signals."""

import contextlib
import os
import signal
import sys
from types import FrameType

from riffle import _native

EXIT_RUN_AGAIN = 75
_STOPPING = (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)

# One context holds a folder at a time. Those of only some of the ranks get one inside it.
subfolders: dict[_native.Context, str] = {}
_folder: str | None = None
_parents_folder: str | None = None


def _stop(number: int, frame: FrameType | None) -> None:
    """The exception cancels a computation, which saves its progress first."""
    for stopping in _STOPPING:  # launchers send more, which must not cut the exit short
        if signal.getsignal(stopping) is _stop:
            signal.signal(stopping, _carry_on)
    name = signal.Signals(number).name
    message = f"riffle: stopped by {name}; run it again to resume from {_folder}\n"
    with contextlib.suppress(OSError):  # the terminal may have gone
        os.write(2, os.fsencode(message))
    raise SystemExit(EXIT_RUN_AGAIN)


def _carry_on(number: int, frame: FrameType | None) -> None:
    pass


def _listen() -> None:
    """Leaves alone any signal that the program handles or ignores."""
    with contextlib.suppress(ValueError):  # not on the main thread
        for number in _STOPPING:
            if signal.getsignal(number) in (signal.SIG_DFL, _stop):
                signal.signal(number, _stop if _folder else signal.SIG_DFL)


def _is_inherited(source: str) -> bool:
    """Whether this is a worker of multiprocessing, which is meeting its parent's setting."""
    multiprocessing = sys.modules.get("multiprocessing")
    if not multiprocessing:
        return False
    is_importing_script = getattr(multiprocessing.current_process(), "_inheriting", False)
    return is_importing_script or (source.isupper() and bool(multiprocessing.parent_process()))


def apply(context: _native.Context, folder: str | None, source: str) -> None:
    global _folder, _parents_folder
    if folder and _is_inherited(source):
        _parents_folder = folder
    if folder == _parents_folder:
        folder = None
    own = folder
    if folder and context in subfolders:
        os.makedirs(folder, exist_ok=True)
        own = os.path.join(folder, subfolders[context])
    context.set_option("checkpoint", own, source)
    if folder != _folder:
        _folder = folder
        _listen()


def _leave_to_parent() -> None:
    global _folder, _parents_folder
    if _folder:
        _folder, _parents_folder = None, _folder
        _listen()


os.register_at_fork(after_in_child=_leave_to_parent)
