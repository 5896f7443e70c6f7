"""The line of the user's code that has called Riffle, for messages."""

import sys
from types import FrameType

_LIBRARIES = frozenset({"riffle", "numpy", "xarray"})


def user_frame() -> tuple[FrameType | None, int]:
    """The innermost frame outside Riffle and the libraries that call it, and how far out it is."""
    frame: FrameType | None = sys._getframe(1)
    depth = 1
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
        depth += 1
    return frame, depth


def origin() -> tuple[bytes, int]:
    """That frame's file and line."""
    frame, _ = user_frame()
    if not frame:
        return b"", 0
    return frame.f_code.co_filename.encode(errors="backslashreplace"), frame.f_lineno or 0
