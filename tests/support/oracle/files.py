"""A job's inputs and outputs: h5py's objects, with what Riffle adds to them."""

import re
from collections.abc import Mapping
from pathlib import Path

import h5py
import numpy as np

from harness import attributes_of


def encoded(x):
    """Strings of any kind as a plain array of bytes."""
    x = np.asarray(x)
    texts = [text.encode() if isinstance(text, str) else text for text in x.ravel().tolist()]
    return np.array(texts, "S").reshape(x.shape)


class Array(np.ndarray):
    """While it is only indexed, it remembers its type in the file and the datasets it came from."""

    stored, parts, name = None, (), None

    @property
    def attrs(self):
        return self.parts[0].attrs

    def __getitem__(self, index):
        names = isinstance(index, list) and index and isinstance(index[0], str)
        part = super().__getitem__(index)
        if isinstance(part, bytes):
            return part.decode()
        if not isinstance(part, Array):
            return part
        if names:
            stored = self.dtype if self.stored is None else self.stored
            return inheriting(part, np.dtype([(name, stored[name]) for name in index]))
        if isinstance(index, str):
            return inheriting(part, None if self.stored is None else self.stored[index].base)
        return inheriting(part, self.stored, self.parts)

    def __eq__(self, other):
        return encoded(self) == encoded(other) if self.dtype.kind in "SO" else super().__eq__(other)

    def __ne__(self, other):
        return encoded(self) != encoded(other) if self.dtype.kind in "SO" else super().__ne__(other)


def inheriting(values, stored, parts=()):
    array = values.view(Array)
    array.stored, array.parts = stored, parts
    return array


def as_stored(x):
    stored = getattr(x, "stored", None)
    return np.asarray(x) if stored is None else np.asarray(x).astype(stored)


class _HasName(type):
    def __instancecheck__(cls, x):
        return isinstance(x, Array) and x.name is not None


class Dataset(metaclass=_HasName):
    """For isinstance()."""


class Group(Mapping):
    """The same group in each of the files that have it."""

    def __init__(self, parts):
        self.parts, self.attrs, self.name = parts, parts[0].attrs, parts[0].name
        self.filename = Path(parts[0].file.filename).name

    @property
    def files(self):
        return [Group([part]) for part in self.parts]

    def __iter__(self):
        return iter({name: None for part in self.parts for name in part})

    def __len__(self):
        return len(list(iter(self)))

    def __getitem__(self, name):
        parts = [part[name] for part in self.parts if name in part]
        if not parts:
            raise KeyError(name)
        if isinstance(parts[0], h5py.Group):
            return Group(parts)
        stored = parts[0].dtype
        values = [np.asarray(part[()], stored.newbyteorder("=")) for part in parts]
        joined = np.concatenate(values) if len(values) > 1 and parts[0].ndim else values[0]
        dataset = inheriting(joined, stored, parts)
        dataset.name = parts[0].name
        return dataset


def paths_of(patterns, folder):
    def naturally(path):
        return [int(run) if run.isdigit() else run for run in re.split(r"(\d+)", str(path))]

    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        if pattern.startswith("@"):
            yield from paths_of((folder / pattern[1:]).read_text().split(), folder)
        elif set(pattern) & set("*?["):
            yield from sorted(folder.glob(pattern), key=naturally)
        else:
            yield folder / pattern


class OutputGroup:
    """Storage changes no values, so those arguments are ignored."""

    def __init__(self, group):
        self._group, self.attrs, self.name = group, group.attrs, group.name

    def __getattr__(self, name):
        return getattr(self._group, name)

    def __contains__(self, name):
        return name in self._group

    def __getitem__(self, name):
        item = self._group[name]
        return OutputGroup(item) if isinstance(item, h5py.Group) else item

    def __setitem__(self, name, value):
        if not isinstance(value, Group):
            self.create_dataset(name, data=value)
            return
        copy = self.require_group(name)
        copy.attrs.update(value.attrs)
        for member, item in value.items():
            copy[member] = item

    def create_group(self, name):
        return OutputGroup(self._group.create_group(name))

    def require_group(self, name):
        return OutputGroup(self._group.require_group(name))

    def create_dataset(self, name, data, dtype=None, **_storage):
        if not isinstance(data, Array) or dtype not in (None, data.dtype):
            if isinstance(data, np.ndarray) and data.dtype.kind == "U":
                data = data.astype(h5py.string_dtype())
            return self._group.create_dataset(name, data=data, dtype=dtype)
        dataset = self._group.create_dataset(name, data=as_stored(data))
        if data.parts:
            dataset.attrs.update(attributes_of(data.parts[0]))
        return dataset


def record(**fields):
    columns = {name: as_stored(value) for name, value in fields.items()}
    shapes = [column.shape for column in columns.values() if column.ndim]
    ndim = max(n for n in range(1, min(map(len, shapes)) + 1) if len({s[:n] for s in shapes}) == 1)
    members = [
        (
            name,
            h5py.string_dtype() if column.dtype.kind == "U" else column.dtype,
            column.shape[ndim:],
        )
        for name, column in columns.items()
    ]
    table = np.zeros(shapes[0][:ndim], members)
    for name, column in columns.items():
        table[name] = column
    return inheriting(table, table.dtype)
