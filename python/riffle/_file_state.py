"""What a file's groups, datasets and attributes share: whether it is open, and may be written."""

import io
import os
from collections.abc import Callable
from typing import NoReturn, TypeVar

import numpy as np

_T = TypeVar("_T")


class ClosedFileError(ValueError, KeyError, RuntimeError):
    """A file is used after it was closed. For that, h5py raises one or another of these types."""

    __str__ = ValueError.__str__


class NameTakenError(OSError, ValueError):
    """An output has a member of that name already. h5py raises either type."""


def check_name(name: object) -> str:
    if not isinstance(name, str | bytes):
        raise TypeError(f"a name must be a str or bytes, not {type(name).__name__}")
    return os.fsdecode(name)


class FileState:
    def __init__(self, label: str, is_output: bool) -> None:
        self.label = label  # the path, as it was given
        self.is_output = is_output
        self.is_closed = False

    def check_open(self) -> None:
        if self.is_closed:
            advice = "open it to read it" if self.is_output else "take dataset[:] before that"
            raise ClosedFileError(f"{self.label} is closed; {advice}")

    def check_writable(self) -> None:
        self.check_open()
        if not self.is_output:
            raise io.UnsupportedOperation(
                f"{self.label} is open only for reading; write to a file from riffle.create"
            )

    def refuse_removal(self) -> NoReturn:
        self.check_writable()
        raise io.UnsupportedOperation(f"what was added to {self.label} cannot be removed")

    def add(self, value: object, step: Callable[[object], _T]) -> _T:
        """Calls `step`, which adds to the output, with the value as it is now."""
        return step(value.copy() if isinstance(value, np.ndarray) else value)
