"""What a file's groups, datasets and attributes share: whether it is open, and may be written."""

import io
import os
import posixpath
from typing import NoReturn

from riffle._native import Handle
from riffle._snapshots import Snapshots
from riffle._values import Form, Kind, make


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
        # Of an output. Each dataset or copied group has its value and dtype.
        self.assigned: dict[str, tuple[Handle, object]] = {}
        self.attributes: dict[tuple[str, str], Handle] = {}
        self.snapshots = Snapshots()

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

    def keep(self, value: object) -> Handle:
        """The value as it is now, for an output that is computed later."""
        return self.snapshots.take(value)

    def value_at(self, path: str) -> Handle:
        """What was assigned to a dataset of an output, perhaps as part of a group."""
        top = path
        while top not in self.assigned:
            top = posixpath.dirname(top)
        value, dtype = self.assigned[top]
        if top != path:
            return make(Form.INDEX, "", (value, posixpath.relpath(path, top)), {})
        if value.kind == Kind.DATASET and dtype is None:
            return value
        return make(Form.CALL, "as_stored", (value,), {"dtype": dtype})

    def close(self) -> None:
        self.is_closed = True
        self.assigned, self.attributes, self.snapshots = {}, {}, Snapshots()
