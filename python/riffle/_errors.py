"""The engine's failures and notices, as Python's exceptions and warnings."""

import re
import warnings

import numpy as np

from riffle import _options
from riffle._origin import origin, user_frame


class RiffleWarning(UserWarning):
    """Something that the engine has noticed, and that does not stop it."""


class RankError(RuntimeError):
    """The ranks did not all ask for the same computation, or one of them has ended."""


# By riffle_status and riffle_cause.
_BY_STATUS: dict[int, type[BaseException]] = {
    1: ValueError,
    2: ValueError,
    3: OSError,
    4: MemoryError,
    5: RuntimeError,
    6: KeyboardInterrupt,
}
_BY_CAUSE: dict[int, type[BaseException]] = {
    1: IndexError,
    2: KeyError,
    3: TypeError,
    4: AttributeError,
    5: np.exceptions.AxisError,
    6: OverflowError,
    7: ZeroDivisionError,
    8: AssertionError,
    9: NotImplementedError,
    10: FileNotFoundError,
    11: FileExistsError,
    12: PermissionError,
    13: OSError,
    14: RankError,
    15: IsADirectoryError,
}

# The engine's advice to those who write jobs or C, and what it is in Python.
_IN_PYTHON = {
    "; param() gives a string unless its default is a number, and float() converts one": "",
    "; convert with float() or str(), or give param() a number as its default": "",
    "the job has more than": "the computation has more than",
    "ordering the job's passes": "ordering the passes",
    "split it into several jobs": "in a long loop, call persist() on its arrays every few steps",
    "a callback may call only riffle_cancel on its context": (
        "Riffle cannot be used while it calls back, as from a progress function, a signal "
        "handler or the slicing of an array that asarray has wrapped"
    ),
}


def _with_keywords(text: str) -> str:
    """The engine's messages name options as the command line does."""

    def keyword(found: re.Match[str]) -> str:
        name, value = found[1].replace("-", "_"), found[2]
        if name == "overwrite":
            return "overwrite=True"
        if name == "alone":
            return "alone=True to configure()"
        if name not in _options.NAMES:
            return found[0]
        return f'configure({name}="{value}")' if value else f"configure({name}=)"

    return re.sub(
        r"(?<![^\s(])--([a-z-]+)(?: (cpu|cuda|mpi|nccl|\d+[KMGT]))?\b(?![./]\w)", keyword, text
    )


def exception(status: int, cause: int, text: str) -> BaseException:
    """For the extension to raise. The traceback shows the current line, so the text need not."""
    file, line = origin()
    text = text.removesuffix(f"\n  (from {file.decode()}:{line})")
    for theirs, ours in _IN_PYTHON.items():
        text = text.replace(theirs, ours)
    return (_BY_CAUSE.get(cause) or _BY_STATUS[status])(_with_keywords(text))


def warn(text: str) -> None:
    warnings.warn(_with_keywords(text), RiffleWarning, stacklevel=user_frame()[1])
