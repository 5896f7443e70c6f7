"""What a file's groups, datasets and attributes share: whether it is open, and may be written."""

import contextlib
import io
import os
import posixpath
from collections.abc import Iterator, Mapping
from typing import NoReturn

from riffle._native import Handle
from riffle._snapshots import Snapshots
from riffle._values import Form, Kind, make, method


class ClosedFileError(ValueError, KeyError, RuntimeError):
    """A file is used after it was closed. For that, h5py raises one or another of these types."""

    __str__ = ValueError.__str__


class NameTakenError(OSError, ValueError):
    """An output has a member of that name already. h5py raises either type."""


@contextlib.contextmanager
def taking_a_name() -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise NameTakenError(str(error)) from None


def check_data(data: object) -> None:
    if data is None or isinstance(data, Mapping | set):
        raise TypeError(f"a dataset holds arrays, numbers or strings, not {type(data).__name__}")


def check_name(name: object) -> str:
    if not isinstance(name, str | bytes):
        raise TypeError(f"a name must be a str or bytes, not {type(name).__name__}")
    return os.fsdecode(name)


class FileState:
    def __init__(self, label: str, is_output: bool, adds_to: str | None = None) -> None:
        self.label = label  # the path, as it was given
        self.is_output = is_output
        self.adds_to = adds_to  # the absolute path, in the mode "a"
        self.is_closed = False
        # Of an output. Each dataset or copied group has its value and dtype.
        self.assigned: dict[str, tuple[Handle, object]] = {}
        self.appended: dict[str, list[Handle]] = {}
        self.changes = 0  # to those two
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

    def note_assigned(self, path: str, value: Handle, dtype: object = None) -> None:
        self.assigned[path] = value, dtype
        self.changes += 1

    def note_appended(self, path: str, rows: Handle, starts: bool) -> None:
        if starts:
            self.assigned[path] = rows, None
        self.appended.setdefault(path, []).extend([] if starts else [rows])
        self.changes += 1

    def value_at(self, path: str) -> Handle:
        """What a dataset of an output holds by now."""
        start = self._start_of(path)
        if path not in self.appended:
            return start
        return make(Form.CALL, "with_rows", (start, self.appended[path]), {})

    def in_earlier_file(self, path: str) -> Handle:
        return make(Form.INDEX, "", (make(Form.CALL, "open", ([self.adds_to],), {}), path), {})

    def _start_of(self, path: str) -> Handle:
        """What was assigned, perhaps as part of a group, or else what the file had."""
        top = path
        while top != "/" and path not in self.assigned:
            top = posixpath.dirname(top)
            group, within = self.assigned.get(top), posixpath.relpath(path, top)
            if group and (not self.adds_to or method(group[0], "__contains__", within)):
                return make(Form.INDEX, "", (group[0], within), {})
        if path not in self.assigned:
            return self.in_earlier_file(path)
        value, dtype = self.assigned[path]
        if value.kind == Kind.DATASET and dtype is None:
            return value
        return make(Form.CALL, "as_stored", (value,), {"dtype": dtype})

    def close(self) -> None:
        self.is_closed = True
        self.assigned, self.appended, self.attributes = {}, {}, {}
        self.snapshots = Snapshots()
