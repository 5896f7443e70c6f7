"""The engine's failures and notices, as Python's exceptions and warnings."""

import warnings

import numpy as np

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
}


def exception(status: int, cause: int, text: str) -> BaseException:
    """For the extension to raise. The traceback shows the current line, so the text need not."""
    file, line = origin()
    text = text.removesuffix(f"\n  (from {file.decode()}:{line})")
    return (_BY_CAUSE.get(cause) or _BY_STATUS[status])(text)


def warn(text: str) -> None:
    warnings.warn(text, RiffleWarning, stacklevel=user_frame()[1])
