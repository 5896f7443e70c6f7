"""rf.Group."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar

import numpy as np

from riffle._array import prepare_xarray
from riffle._attributes import Names
from riffle._datasets import Dataset, Datatype, Member
from riffle._elements import texts_of
from riffle._file_state import FileState, NameTakenError, check_data, check_name, taking_a_name
from riffle._sources import asarray
from riffle._values import Form, Kind, assign, call, handle_of, make, method

if TYPE_CHECKING:
    from types import EllipsisType

    from numpy.typing import DTypeLike

    from riffle._native import Handle
    from riffle._typing import Shape

_T = TypeVar("_T")
_NAMES_SHOWN = 12
_USUAL: Any = object()


class Group(Member, Mapping[str, Any]):
    """A mapping from names to groups and datasets, as in h5py. A name may be a path."""

    __slots__ = ("_file", "_name")

    # Reading.

    def _path_to(self, name: str) -> str:
        steps = posixpath.join(self.name, name).split("/")
        return "/" + "/".join(step for step in steps if step not in ("", "."))

    def _member(self, name: str, handle: Handle) -> Any:
        prepare_xarray()
        path = self._path_to(name)
        if handle.kind == Kind.GROUP:
            return Group._in(self.file, path, handle)
        if self.file._state.is_output:
            return Dataset._in_output(self.file, path, handle)
        is_dataset = call("isinstance", handle, make(Form.CONSTANT, "Dataset", (), {}))
        return (Dataset if is_dataset else Datatype)._in(self.file, path, handle)

    def __getitem__(self, name: str) -> Any:
        name = check_name(name)
        is_there = name in self  # which also looks for changes to the files
        if name:
            handle = make(Form.INDEX, "", (self, name), {})
        if not is_there and not (name and self.file._state.adds_to):  # append() would start it
            if name:
                call("asarray", handle)  # raises why a link or an object does not open
            raise KeyError(f"{name!r} is not a name in {self.file._state.label}")
        return self._member(name, handle)

    def __contains__(self, name: object) -> bool:
        return bool(method(self, "__contains__", check_name(name)))

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __len__(self) -> int:
        return int(call("len", make(Form.METHOD, "keys", (self,), {})))

    def __iter__(self) -> Iterator[str]:
        return iter(texts_of(make(Form.METHOD, "keys", (self,), {})))

    def keys(self) -> KeysView[str]:
        return Names(self)

    def values(self) -> list[Any]:  # type: ignore[override]
        """The members, with None for a link that leads nowhere."""
        return [self.get(name) for name in self]

    def items(self) -> list[tuple[str, Any]]:  # type: ignore[override]
        return [(name, self.get(name)) for name in self]

    def visititems(self, function: Callable[[str, Any], _T | None]) -> _T | None:
        """Calls function(name, member) for all that lies below, until it returns something.

        Each object is visited once, in the order of the names, and soft links are not followed.
        """
        for name in texts_of(make(Form.CALL, "names_below", (self,), {})):
            if (result := function(name, self[name])) is not None:
                return result
        return None

    def visit(self, function: Callable[[str], _T | None]) -> _T | None:
        """As `visititems`, with only the names."""
        return self.visititems(lambda name, member: function(name))

    # Writing.

    def _output(self) -> FileState | None:
        return self.file._state if self.file._state.is_output else None

    def __setitem__(self, name: str | EllipsisType, value: object) -> None:
        """Adds a dataset, with the groups that lead to it, or a copy of an input's group.

        `out[...] = x` gives a file of one value, such as .npy, that value.
        """
        name = "/" if name is Ellipsis else name
        state = self.file._state
        state.check_writable()
        if not isinstance(value, Group):
            check_data(value)
        path = self._path_to(check_name(name))
        if not state.adds_to and path != "/" and name in self:
            raise NameTakenError(f"{name} already exists in {state.label}; choose another name")
        kept = state.keep(value)
        with taking_a_name():
            assign(self, name, kept)
        state.note_assigned(path, kept)

    def __delitem__(self, name: str) -> None:
        self.file._state.refuse_removal()

    def create_dataset(
        self,
        name: str,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        data: object = None,
        *,
        chunks: Shape | bool | None = None,
        compression: str | int | None = _USUAL,
        compression_opts: SupportsIndex | None = None,
        shuffle: bool | None = None,
        fletcher32: bool | None = None,
        fillvalue: object = None,
        fill_value: object = None,
        dimension_names: Sequence[str | None] | None = None,
        shards: Shape | None = None,
        order: str | None = None,
    ) -> Dataset:
        """Adds a dataset, as in h5py. It needs its `data`, and cannot be filled later.

        What is not said of its storage is as given to `riffle.create`, or as in the dataset that
        it is a copy of. `compression=None` turns that off.
        """
        self.file._state.check_writable()
        name = check_name(name)
        if data is None:
            raise TypeError(
                "create_dataset() needs data=, since a dataset cannot be filled later; assign to "
                "x = riffle.zeros(shape, dtype), and give it x"
            )
        if not isinstance(data, Group):
            check_data(data)
        if isinstance(data, list | tuple) and dtype is not None and np.dtype(dtype).names:
            data = np.array(data, dtype)
        if shape is not None:
            data = asarray(data).reshape(shape)
        storage: dict[str, object] = {
            "dtype": dtype,
            "chunks": chunks,
            "compression_opts": compression_opts,
            "shuffle": shuffle,
            "fletcher32": fletcher32,
            "fillvalue": fillvalue,
            "fill_value": fill_value,
            "dimension_names": dimension_names,
            "shards": shards,
            "order": order,
        }
        if compression is not _USUAL:
            storage["compression"] = handle_of(compression)  # so that None is passed on

        state, path = self.file._state, self._path_to(name)
        kept = state.keep(data)
        with taking_a_name():
            handle = make(Form.METHOD, "create_dataset", (self, name), {"data": kept, **storage})
        state.note_assigned(path, kept, dtype)
        return Dataset._in_output(self.file, path, handle)

    def create_group(self, name: str) -> Group:
        """Adds a group, with those that lead to it."""
        self.file._state.check_writable()
        with taking_a_name():
            handle = make(Form.METHOD, "create_group", (self, check_name(name)), {})
        return Group._in(self.file, self._path_to(check_name(name)), handle)

    def require_group(self, name: str) -> Group:
        """The group of that name, which is added if it is missing."""
        group = self[name] if name in self else self.create_group(name)
        if not isinstance(group, Group):
            raise TypeError(f"{group.name} exists already, and is not a group")
        return group

    def copy(self, source: str | Member, dest: str | Group, name: str | None = None) -> None:
        """Copies a dataset or an input's group into an output, with its storage and attributes.

        `source` and `dest` may be paths from this group. A group as `dest` gets it as `name`.
        """
        member = source if isinstance(source, Member) else self[source]
        if isinstance(dest, Group):
            dest[name or posixpath.basename(member.name)] = member
        else:
            self[dest] = member

    # Showing.

    def __bool__(self) -> bool:
        return not self.file._state.is_closed

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Group) and self.file is other.file and self.name == other.name

    def __hash__(self) -> int:
        return hash((id(self.file), self.name))

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def _title(self) -> str:
        return f"riffle.Group {self.name!r}"

    def __repr__(self) -> str:
        if not self:
            return f"<closed {self._title()}>"
        names = list(self)
        shown = names[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
        count = f"{len(names)} member{'' if len(names) == 1 else 's'}"
        return f"<{self._title()}, {count}{': ' if names else ''}{', '.join(shown)}>"
