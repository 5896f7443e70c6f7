"""The `attrs` of files, groups and datasets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, KeysView, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from riffle._array import Array
from riffle._elements import known, texts_of
from riffle._file_state import FileState, check_name
from riffle._values import Form, Value, assign, call, index, make, method

if TYPE_CHECKING:
    from riffle._native import Context, Handle


class Unreadable:
    """In place of an attribute that Riffle cannot read, such as a reference."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __repr__(self) -> str:
        return f"<unreadable: {self.reason}>"


class Names(KeysView[str]):
    def __repr__(self) -> str:
        return f"<keys {list(self)}>"


def _objects(items: list[Any]) -> Any:
    """Strings or sequences, in nested lists, as h5py gives them."""
    if items and isinstance(items[0], list):
        return np.stack([_objects(row) for row in items])
    return np.fromiter(map(_computed, items), object, len(items))


def _needs_json(value: object) -> bool:
    """Whether no array could hold it, as with what a Zarr store may have."""
    if not isinstance(value, list | tuple):
        is_dict = type(value) is Value or isinstance(value, Mapping)
        return value is None or is_dict
    kinds = {
        len(item) if isinstance(item, list | tuple) else (isinstance(item, str), np.ndim(item))
        for item in value
    }
    return len(kinds) > 1 or any(map(_needs_json, value))


def _plain(value: Any) -> Any:
    """As the json module gives it."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Array):
        return _computed(value).tolist()
    if isinstance(value, Value):
        keys = texts_of(make(Form.CALL, "list", (value,), {}))
        return {key: _plain(index(value, key)) for key in keys}
    return value


def _computed(value: Any) -> Any:
    if isinstance(value, list):
        return _objects(value)
    if not isinstance(value, Array):
        return value
    numbers = known(value)
    return value.compute() if numbers is None else numbers


class Attributes(Value, Mapping[str, Any]):
    """A mapping to strings, NumPy's scalars and NumPy's arrays. An output's can be added to.

    A Zarr store's may also be None, dicts, and lists of anything.
    """

    __slots__ = ("_owner", "_state")
    _state: FileState
    _owner: str

    @classmethod
    def _in(cls, state: FileState, owner: str, handle: Handle) -> Attributes:
        attributes = cls._of(handle)
        attributes._state, attributes._owner = state, owner
        return attributes

    def _use(self, context: Context) -> Handle:
        self._state.check_open()
        return super()._use(context)

    def __getitem__(self, name: str) -> Any:
        name = check_name(name)
        if name in self:  # which also looks for changes to the files
            kept = self._state.attributes.get((self._owner, name))
            if kept is not None:
                stored = call("as_stored", kept)
                return _computed(stored.asstr() if stored.dtype.kind in "SO" else stored)
        try:
            value = index(self, name)
        except NotImplementedError as error:
            return Unreadable(str(error))
        return _plain(value) if _needs_json(value) else _computed(value)

    def __contains__(self, name: object) -> bool:
        return bool(method(self, "__contains__", check_name(name)))

    def __iter__(self) -> Iterator[str]:
        return iter(texts_of(make(Form.METHOD, "keys", (self,), {})))

    def keys(self) -> KeysView[str]:
        return Names(self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __setitem__(self, name: str, value: object) -> None:
        """The value may be lazy, as `x.mean()` is. It is then computed with the output."""
        self._state.check_writable()
        if isinstance(value, np.ndarray) and value.dtype.kind in "SUTO" and value.ndim < 2:
            value = value.tolist()
        name, kept = check_name(name), self._state.keep(value)
        assign(self, name, kept)
        self._state.attributes.pop((self._owner, name), None)
        if not _needs_json(value):
            self._state.attributes[self._owner, name] = kept

    def __delitem__(self, name: str) -> None:
        self._state.refuse_removal()

    def create(self, name: str, data: object, shape: Any = None, dtype: Any = None) -> None:
        """`attrs[name] = data`, in that shape and dtype."""
        if shape is not None or dtype is not None:
            data = data if isinstance(data, Array) else np.asarray(data, dtype)
            data = data if dtype is None else data.astype(dtype)
            data = data if shape is None else data.reshape(shape)
        self[name] = data

    def update(
        self, other: Mapping[str, Any] | Iterable[tuple[str, Any]] = (), /, **named: object
    ) -> None:
        """As a dict's. From other `attrs`, it leaves out what only ties their file together."""
        self._state.check_writable()
        if isinstance(other, Attributes) and not other._state.is_output:
            method(self, "update", self._state.keep(other))
            for name in other:
                self._state.attributes.pop((self._owner, name), None)
            other = ()
        for name, value in {**dict(other), **named}.items():
            self[name] = value

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        if self._state.is_closed:
            return "<closed riffle.Attributes>"
        return f"<riffle.Attributes {list(self)}>"
