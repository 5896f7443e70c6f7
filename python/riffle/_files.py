"""rf.open, rf.create and rf.File."""

from __future__ import annotations

import os
import re
import sys
import weakref
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, Self, SupportsIndex, TypeAlias

import numpy as np

from riffle import _compute, _native
from riffle._array import prepare_xarray
from riffle._datasets import Dataset
from riffle._elements import texts_of
from riffle._file_state import FileState, check_data
from riffle._groups import Group as Group
from riffle._values import Form, Kind, attribute, make, method

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from riffle._native import Handle
    from riffle._typing import Shape

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class File(Group):
    """The root group of an input, which may join many files, or of an output."""

    __slots__ = ("_state",)
    _state: FileState

    def __new__(cls, *arguments: object, **keywords: object) -> Self:
        raise TypeError("make a File with riffle.open or riffle.create")

    @classmethod
    def _for(cls, state: FileState, handle: Handle) -> Self:
        file = cls._of(handle)
        file._state, file._name = state, "/"
        return file

    @property
    def file(self) -> File:
        return self

    @property
    def filename(self) -> str:
        """Its absolute path. One that joins many files has none; see `files`."""
        return str(attribute(self, "filename"))

    @property
    def mode(self) -> str:
        return "a" if self._state.adds_to else "w" if self._state.is_output else "r"

    @property
    def files(self) -> list[File]:
        """Each of an input's files on its own, in order."""
        return [open(path) for path in texts_of(make(Form.CALL, "paths_of", (self,), {}))]

    def close(self) -> None:
        """Computes and writes an output. If that fails, it stays open, and there is no file.

        Arrays that were made from an input's datasets can still be computed once it is closed.
        """
        if self._state.is_output and not self._state.is_closed:
            _compute.compute(self)
        self._state.close()

    def append(self, rows: object) -> None:
        """Adds rows to an output that is one array, as a .npy file is."""
        self._state.check_writable()
        check_data(rows)
        method(self, "append", self._state.keep(rows))

    def discard(self) -> None:
        """Closes it, and writes nothing."""
        self._state.close()

    def flush(self) -> None:
        """Does nothing, since an output appears only when it is whole."""
        self._state.check_open()

    def __enter__(self) -> Self:
        self._state.check_open()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if kind is None:
                self.close()
        finally:
            self.discard()

    def _title(self) -> str:
        return f"riffle.File {self._state.label!r} (mode {self.mode})"


class WholeFile(Dataset):
    """The one array of a file, or of several that are joined, with what a `File` has beside."""

    __slots__ = ("_raw",)
    _raw: dict[str, Any]  # the layout of a raw file

    @property
    def filename(self) -> str:
        return self.file.filename

    @property
    def files(self) -> list[WholeFile]:
        paths = texts_of(make(Form.CALL, "paths_of", (self,), {}))
        return [open(path, **self._raw) for path in paths]

    def close(self) -> None:
        """It holds no file open, so it can still be used."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _anchored(pattern: str) -> str:
    """The same path, glob or list of files, whatever the current folder becomes."""
    if not pattern or os.path.isabs(pattern):
        return pattern
    folder = os.getcwd()
    if not os.path.lexists(pattern):
        if pattern.startswith("@") and pattern[1:]:
            return "@" + os.path.join(folder, pattern[1:])
        if re.search(r"[*?[]", pattern):
            folder = re.sub(r"[*?[\\]", r"\\\g<0>", folder)
    return os.path.join(folder, pattern)


def _layout(dtype: DTypeLike) -> object:
    """As the header of a .npy file has it, with byte order and padding."""
    given = np.dtype(dtype)
    if given.subdtype:
        raise TypeError(f"the dtype {given} has axes of its own; put them in shape")
    return given.descr if given.names else given.str


def open(
    path: Path | Iterable[Path],
    mode: Literal["r"] = "r",
    *,
    missing: Literal["error", "skip"] = "error",
    dtype: DTypeLike | None = None,
    shape: Shape | None = None,
    offset: SupportsIndex | None = None,
    order: Literal["C", "F"] | None = None,
) -> Any:
    """Opens files for reading, and tells their format by their content.

    It gives a `File` for HDF5, netCDF and Zarr, and a `Dataset` for a file of one value, such as
    .npy or Parquet. A raw binary file needs a `dtype`, and may have a `shape`, `offset` and
    `order` as in numpy.memmap; one length may be -1.

    `path` is a path, a glob, "@list.txt" or a list of those. Several files are joined along axis 0,
    and with `missing="skip"`, one that lacks a dataset adds no rows to it. Each computation reads
    the files as they are then. None is kept open in between.
    """
    if mode != "r":
        raise ValueError("riffle.open only reads; riffle.create makes an output")
    is_one = isinstance(path, str | bytes | Mapping) or not isinstance(path, Iterable)
    given = [os.fsdecode(item) for item in ([path] if is_one else path)]  # type: ignore[arg-type,union-attr]
    layout: dict[str, Any] = {"shape": shape, "offset": offset, "order": order}
    layout["dtype"] = None if dtype is None else _layout(dtype)
    handle = make(Form.CALL, "open", (list(map(_anchored, given)),), {"missing": missing, **layout})
    label = given[0] + (f" and {len(given) - 1} more" if given[1:] else "")
    file = File._for(FileState(label, is_output=False), handle)
    if handle.kind == Kind.GROUP:
        return file
    prepare_xarray()
    array = WholeFile._in(file, "/", handle)
    array._raw = {**layout, "dtype": dtype}
    return array


def _tell_if_lost(state: FileState, process: int) -> None:
    # A warning would not do, since many scripts ignore all of those.
    if not state.is_closed and os.getpid() == process:
        print(
            f"riffle: {state.label} was NOT written, because it was never closed; create it in a "
            "with block, or call its close()",
            file=sys.stderr,
        )


def create(
    path: Path,
    overwrite: bool = False,
    *,
    mode: Literal["w", "a"] = "w",
    compression: str | int | None = None,
    compression_opts: SupportsIndex | None = None,
    shuffle: bool | None = None,
    fletcher32: bool | None = None,
    shards: SupportsIndex | None = None,
    zarr_format: SupportsIndex | None = None,
) -> File:
    """A file to write, in the format of its extension. Use it in a `with` block, or close it.

    What is assigned to it is computed in shared passes at the end of the block. The file appears
    only then, and only if all goes well. One that exists is refused unless `overwrite` is true.
    With `mode="a"`, all that it holds stays: datasets can be added, and rows appended to them.
    The other arguments say how its datasets are stored, and into how many files they are cut.
    """
    if isinstance(overwrite, str):  # h5py's mode, which would be true whatever it says
        raise TypeError(f"overwrite must be True or False, not {overwrite!r}; see mode=")
    label = os.fsdecode(path)
    keywords = {
        "compression": compression,
        "compression_opts": compression_opts,
        "shuffle": shuffle,
        "fletcher32": fletcher32,
        "shards": shards,
        "zarr_format": zarr_format,
        "overwrite": bool(overwrite),
        "mode": None if mode == "w" else mode,
    }
    is_relative = label and not os.path.isabs(label)
    full = os.path.join(os.getcwd(), label) if is_relative else label
    handle = make(Form.CALL, "create", (full,), keywords)
    _native.check_output(handle)
    file = File._for(FileState(label, True, full if mode == "a" else None), handle)
    weakref.finalize(file, _tell_if_lost, file._state, os.getpid())
    return file
