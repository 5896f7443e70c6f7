"""rf.Dataset, and what it has in common with groups."""

from __future__ import annotations

import io
import posixpath
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from riffle._array import Array
from riffle._attributes import Attributes
from riffle._file_state import check_data
from riffle._ragged_parts import RaggedParts
from riffle._values import Form, Kind, Value, attribute, call, handle_of, index, make, method

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._files import File, Group
    from riffle._native import Context, Handle


class Member(Value):
    """Something that has a name in a file. Its class has the slots."""

    __slots__ = ()
    _file: File
    _name: str

    @classmethod
    def _in(cls, file: File, name: str, handle: Handle) -> Self:
        member = cls._of(handle)
        member._file, member._name = file, name  # type: ignore[misc]
        return member

    def _use(self, context: Context) -> Handle:
        self.file._state.check_open()
        return super()._use(context)

    def _identity(self) -> object:
        """What all the names of one object of an input share, or None for a soft link."""
        return call("identity_of", self)

    def _in_file(self) -> object:
        """What has its attributes and axes."""
        return self

    @property
    def name(self) -> str:
        """Its path in the file, such as "/particles/pos"."""
        return self._name

    @property
    def file(self) -> File:
        return self._file

    @property
    def parent(self) -> Group:
        """The group that it is in."""
        parent: Group = self.file[posixpath.dirname(self.name)]
        return parent

    @property
    def attrs(self) -> Attributes:
        handle = make(Form.ATTRIBUTE, "attrs", (self._in_file(),), {})
        return Attributes._in(self.file._state, self.name, handle)


class Datatype(Member):
    """A type that has a name in a file. Only its attributes can be read."""

    __slots__ = ("_file", "_name")

    def __repr__(self) -> str:
        return f"<riffle.Datatype {self.name!r}>"


class Axis:
    """`dataset.dims[i]`: a sequence of the axis's dimension scale, if it has one."""

    def __init__(self, dataset: Dataset, axis: int) -> None:
        self._dataset, self._axis = dataset, axis

    def attach_scale(self, scale: Dataset) -> None:
        """Makes another dataset of the same output the scale of this axis."""
        self._dataset.file._state.check_writable()
        if not isinstance(scale, Dataset):
            raise TypeError(f"a scale must be a dataset of the output, not {type(scale).__name__}")
        axes = make(Form.ATTRIBUTE, "dims", (self._dataset._in_file(),), {})
        method(index(axes, self._axis), "attach_scale", scale._in_file())

    def values(self) -> list[Dataset]:
        name = self._dataset.scales[self._axis]
        return [] if name in (None, self._dataset.name) else [self._dataset.file[name]]

    def __len__(self) -> int:
        return len(self.values())

    def __getitem__(self, number: int) -> Dataset:
        return self.values()[number]

    def __repr__(self) -> str:
        return f"<axis {self._axis} of {self._dataset.name!r}>"


class Dataset(Member, RaggedParts, Array):
    """A dataset of a file, or of several that are joined along axis 0.

    It is a lazy array, with h5py's properties. It cannot be assigned to, but `dataset[:]` can.
    """

    __slots__ = ("_file", "_name", "_part", "_seen")
    _part: Handle  # of an output
    _seen: int  # the changes to that output when its value was last found

    @classmethod
    def _in_output(cls, file: File, name: str, part: Handle) -> Self:
        """As an array it is what was assigned, which can be computed without the output."""
        dataset = cls._in(file, name, part)
        dataset._part, dataset._seen = part, -1
        return dataset

    def _use(self, context: Context) -> Handle:
        state = self.file._state
        if state.is_output and not state.is_closed and self._seen != state.changes:
            if self.name not in self.file:
                raise KeyError(f"{self.name!r} is not in {state.label}; append() would start it")
            self._handle, self._seen = state.value_at(self.name), state.changes
        return super()._use(context)

    def _layout(self) -> tuple[np.dtype[Any], tuple[int, ...]]:
        if self.file._state.is_output and handle_of(self).kind == Kind.RAGGED:
            return np.dtype(object, metadata={"vlen": self.values.dtype}), (-1,)
        return super()._layout()

    def append(self, rows: object) -> None:
        """Adds rows to a dataset of an output, or one value to one that has one axis.

        They must fit its later axes and its type. In an output of the mode "a", a name that is not
        there yet starts a dataset.
        """
        state = self.file._state
        state.check_writable()
        check_data(rows)
        kept, starts = state.keep(rows), self.name not in self.file
        method(self._part, "append", kept)
        state.note_appended(self.name, kept, starts)

    def _in_file(self) -> object:
        self.file._state.check_open()
        return self._part if self.file._state.is_output else self

    @property
    def chunks(self) -> tuple[int, ...] | None:  # type: ignore[override,unused-ignore]
        """The shape of its stored chunks, or None if it has none."""
        chunks: tuple[int, ...] | None = self._stored("chunks")
        return chunks

    @property
    def maxshape(self) -> tuple[int | None, ...]:
        """The shape that it may grow to, with None for an unlimited axis."""
        return tuple(self._stored("maxshape"))

    @property
    def compression(self) -> str | None:
        """Such as "gzip" or "zstd"; "unknown" for a filter that Riffle leaves to libhdf5."""
        name: str | None = self._stored("compression")
        return name

    @property
    def compression_opts(self) -> int | None:
        """The level of gzip or zstd."""
        level: int | None = self._stored("compression_opts")
        return level

    @property
    def shuffle(self) -> bool:
        return bool(self._stored("shuffle"))

    @property
    def fletcher32(self) -> bool:
        return bool(self._stored("fletcher32"))

    @property
    def scales(self) -> tuple[str | None, ...]:
        """For each axis, the name of its dimension scale or netCDF dimension, or None."""
        return tuple(self._stored("scales"))

    def _stored(self, name: str) -> Any:
        try:
            return attribute(self._in_file(), name)
        except ValueError:
            if not self.file._state.is_output or self.file._state.is_closed:
                raise
        raise AttributeError(f"the .{name} of {self.name} is known only once it is written")

    @property
    def dims(self) -> Sequence[Axis]:
        return tuple(Axis(self, axis) for axis in range(self.ndim))

    def make_scale(self, name: str = "") -> None:
        """Makes a dataset of an output a dimension scale."""
        self.file._state.check_writable()
        method(self._in_file(), "make_scale", name)

    def __getitem__(self, key: object) -> Any:
        """As in h5py, the result shares nothing with the dataset."""
        if self.file._state.is_output:
            return self.copy()[key]
        return super().__getitem__(key)

    def len(self) -> int:
        return self.__len__()

    def _refuse_change(self, *arguments: object) -> NoReturn:
        raise io.UnsupportedOperation(
            f"the dataset {self.name} cannot be changed; assign to x = dataset[:], and write x to "
            "an output"
        )

    __setitem__ = __iadd__ = __isub__ = __imul__ = __itruediv__ = _refuse_change
    __ifloordiv__ = __imod__ = __ipow__ = __imatmul__ = __iand__ = _refuse_change
    __ior__ = __ixor__ = __ilshift__ = __irshift__ = _refuse_change

    def __repr__(self) -> str:
        if self.file._state.is_closed:
            return f"<closed riffle.Dataset {self.name!r}>"
        return super().__repr__().replace(" ", f" {self.name!r} ", 1)

    def _repr_html_(self) -> str:
        from html import escape

        if self.file._state.is_closed:
            return escape(repr(self))
        return super()._repr_html_().replace("</th>", f" {escape(self.name)}</th>", 1)
