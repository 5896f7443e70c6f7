"""Strings, records and times, between NumPy's arrays and the engine's leaves.

The engine moves only numbers, so it holds such an array as arrays of numbers, its leaves. Code that
carries arrays of numbers carries these too, by splitting them before and packing them afterwards.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from riffle import _dtypes, _native, _ragged_parts, _times
from riffle._values import Form, Kind, Value, call, decoders, handle_of, make, method, translator

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from riffle._array import Array

NUMBERS, STRINGS, RECORDS, TIMES, UNREADABLE = range(5)  # riffle_elements
DATETIMES, TIMEDELTAS, LISTS = 6, 7, 8
_NUMPY_CALENDARS = ("standard", "proleptic_gregorian")


class Elements:
    """What an array holds."""

    __slots__ = ("calendar", "dtype", "fields", "is_numbers", "is_text", "kind", "leaf_count")

    def __init__(self, description: tuple[Any, ...]) -> None:
        kind, code, length, is_text, calendar, fields = description
        self.kind: int = kind
        self.is_numbers: bool = kind == NUMBERS
        self.is_text = bool(is_text)
        self.calendar: str | None = calendar
        # The name, the elements and the own axes of each.
        self.fields: list[tuple[str, Elements, tuple[int, ...]]] = [
            (name, _described(field), axes) for name, (field, axes) in fields
        ]
        self.leaf_count: int = sum(field.leaf_count for _, field, _ in self.fields) or 1
        self.dtype: np.dtype[Any] = np.dtype(object)
        if kind == NUMBERS:
            self.dtype = _dtypes.NUMBERS[code]
        elif kind == RECORDS:
            # Given a list of fields, NumPy would rename one whose name is empty.
            names = [name for name, _, _ in self.fields]
            formats = [np.dtype((field.dtype, axes)) for _, field, axes in self.fields]
            self.dtype = np.dtype({"names": names, "formats": formats})
        elif kind == STRINGS and length and not is_text:
            self.dtype = np.dtype(f"S{length}")
        elif kind == STRINGS:  # with the mark by which h5py knows it
            self.dtype = np.dtype(object, metadata={"vlen": str if is_text else bytes})
        elif kind in (DATETIMES, TIMEDELTAS):  # whose unit has the calendar's place
            tick = f"[{length}{calendar}]" if calendar else ""
            self.dtype = np.dtype(("M8" if kind == DATETIMES else "m8") + tick)
        elif kind == LISTS:
            self.dtype = np.dtype(object, metadata={"vlen": self.fields[0][1].dtype})
        elif calendar in _NUMPY_CALENDARS:
            self.dtype = np.dtype("datetime64[us]")

    @property
    def is_readable(self) -> bool:
        return self.kind != UNREADABLE and all(field.is_readable for _, field, _ in self.fields)

    @property
    def has_lists(self) -> bool:
        return self.kind == LISTS or any(field.has_lists for _, field, _ in self.fields)

    def split(self, array: Any) -> list[Array]:
        """Its leaves. Each has the array's axes first."""
        if self.is_numbers:
            return [array]
        return [call("leaf", array, number) for number in range(self.leaf_count)]

    def split_compactly(self, array: Any) -> list[Any]:
        """The same, but strings of uneven length are a tuple: their bytes, and their lengths."""
        if not self.dtype.hasobject:
            return self.split(array)
        return [call("leaf", array, number, True) for number in range(self.leaf_count)]

    def pack(self, leaves: Sequence[Any]) -> NDArray[Any]:
        """NumPy's array, from the computed leaves or from the same rows of each."""
        return self._pack(iter(leaves))

    def _pack(self, leaves: Iterator[NDArray[Any]]) -> NDArray[Any]:
        if self.kind == RECORDS:
            records = None
            for name, field, axes in self.fields:
                column = field._pack(leaves)
                if records is None:
                    records = np.empty(column.shape[: column.ndim - len(axes)], self.dtype)
                records[name] = column
            assert records is not None
            return records
        leaf = next(leaves)
        if self.kind == STRINGS:
            return self._uneven_strings(*leaf) if isinstance(leaf, tuple) else self._strings(leaf)
        if self.kind in (DATETIMES, TIMEDELTAS):
            return leaf.view(self.dtype)
        return self._times(leaf) if self.kind == TIMES else leaf

    def _uneven_strings(self, values: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
        data, ends = values.tobytes(), np.cumsum(lengths).tolist()
        items: Iterator[Any] = (data[start:end] for start, end in pairwise([0, *ends]))
        if self.is_text:
            items = (item.decode(errors="surrogateescape") for item in items)
        return np.fromiter(items, self.dtype, lengths.size).reshape(lengths.shape)

    def _strings(self, leaf: NDArray[Any]) -> NDArray[Any]:
        if not leaf.shape[-1]:
            leaf = np.zeros((*leaf.shape[:-1], 1), np.uint8)
        fixed = np.ascontiguousarray(leaf).view(f"S{leaf.shape[-1]}")[..., 0]
        if not self.is_text:
            return fixed.astype(self.dtype, copy=False)
        texts = (item.decode(errors="surrogateescape") for item in fixed.flat)
        return np.fromiter(texts, self.dtype, fixed.size).reshape(fixed.shape)

    def _times(self, seconds: NDArray[Any]) -> NDArray[Any]:
        if np.any(np.abs(seconds) > 9e12):
            raise OverflowError("a time is over 285,000 years from 1970; take the times' .seconds")
        is_missing = np.isnan(seconds)
        fraction, whole = np.modf(np.where(is_missing, 0, seconds))
        ticks = whole.astype(np.int64) * 10**6 + np.rint(fraction * 1e6).astype(np.int64)
        if self.calendar in _NUMPY_CALENDARS:
            return np.where(is_missing, np.iinfo(np.int64).min, ticks).view(self.dtype)
        try:
            import cftime
        except ImportError:
            raise TypeError(
                f"NumPy has no {self.calendar} calendar; install cftime, or take the times' "
                ".seconds, .year, .month or .day"
            ) from None
        dates = cftime.num2date(ticks, "microseconds since 1970-01-01", str(self.calendar))
        return np.where(is_missing, np.array(None), dates)

    def join(self, leaves: Sequence[Any]) -> Array:
        """The inverse of `split`, for an array that has axes."""
        return self._join(iter(leaves))

    def _join(self, leaves: Iterator[Any]) -> Array:
        joined: Array
        if self.kind == RECORDS:
            columns = {name: field._join(leaves) for name, field, _ in self.fields}
            name, _, axes = self.fields[0]
            joined = call("records_of", columns[name].ndim - len(axes), **columns)
        elif self.kind == STRINGS:
            leaf = next(leaves)
            joined = (
                call("uneven_strings_of", *leaf, self.is_text)
                if isinstance(leaf, tuple)
                else call("strings_of", leaf, self.dtype.kind == "O", self.is_text)
            )
        elif self.kind == TIMES:
            joined = call("times_of", next(leaves), self.calendar)
        elif self.kind in (DATETIMES, TIMEDELTAS):
            joined = method(next(leaves), "view", self.dtype)
        else:
            joined = cast("Array", next(leaves))
        return joined


_described = functools.lru_cache(maxsize=1024)(Elements)


def type_of(value: object) -> tuple[Elements, tuple[int, ...]]:
    """The elements and the shape, with -1 for a length that only a pass could tell."""
    description, shape = _native.type_of(handle_of(value))
    return _described(description), shape


def elements_of(array: object) -> Elements:
    return type_of(array)[0]


def composite(value: object) -> Elements | None:
    """The elements of an array that does not hold numbers."""
    if isinstance(value, Value) and handle_of(value).kind in (Kind.ARRAY, Kind.DATASET):
        elements = elements_of(value)
        return None if elements.is_numbers else elements
    return None


def _dtype_of(handle: _native.Handle) -> np.dtype[Any]:
    elements, axes = type_of(handle)
    return np.dtype((elements.dtype, axes)) if axes else elements.dtype


decoders[Kind.DTYPE] = _dtype_of


def one_string(text: str, array: object, key: object) -> str | bytes:
    """What array[key] is in NumPy, where the engine has given it as a text."""
    elements = elements_of(array)
    keys = key if isinstance(key, tuple) else (key,)
    for name, field, _ in elements.fields:
        if any(isinstance(part, str) and part == name for part in keys):
            elements = field
    return text if elements.is_text else text.encode(errors="surrogateescape")


def known(array: object) -> Any:
    """NumPy's array or scalar, for one that needs no computation; otherwise None."""
    found = _native.known_array(handle_of(array))
    if found is None:
        return None
    code, shape, data = found
    return np.frombuffer(data, _dtypes.NUMBERS[code]).reshape(shape)[()]


def texts_of(listed: _native.Handle) -> list[str]:
    """A list of the engine's strings, in a few calls however long it is."""
    if not call("len", listed):
        return []
    leaf = call("leaf", call("as_stored", listed), 0, True)
    leaf = tuple(map(known, leaf)) if isinstance(leaf, tuple) else known(leaf)
    texts: list[str] = _described((STRINGS, 0, 0, True, None, ())).pack([leaf]).tolist()
    return texts


# From NumPy.


def is_composite(dtype: np.dtype[Any]) -> bool:
    """Whether an array of that dtype is one for `from_numpy`."""
    return dtype.kind in "SUTOMm" or dtype.names is not None


def from_numpy(data: NDArray[Any], wrap: Callable[[NDArray[Any]], Array]) -> Array:
    """`wrap` makes each leaf an Array. Those of numbers, times and fixed strings share the data."""
    made: Array
    if not data.ndim:
        return from_numpy(data[np.newaxis], wrap).reshape(())
    if data.dtype.names is not None:
        columns = {name: from_numpy(data[name], wrap) for name in data.dtype.names}
        made = call("records_of", data.ndim, **columns)
    elif data.dtype.kind in "Mm":
        ticks = data.view(np.dtype(np.int64).newbyteorder(data.dtype.byteorder))
        made = method(wrap(ticks), "view", data.dtype)
    elif data.dtype.kind == "O" and (times := _times.from_objects(data)) is not None:
        made = from_numpy(times, wrap)
    elif data.dtype.kind == "O" and (dates := _times.seconds_of_dates(data)) is not None:
        made = call("times_of", wrap(dates[0]), dates[1])
    elif data.dtype.kind == "S":
        made = call("strings_of", wrap(_bytes_of(data)))
    elif _ragged_parts.holds_rows(data):
        made = _ragged_parts.from_rows(data, wrap)
    elif data.dtype.kind in "UTO":
        made = _varying_strings(data, wrap)
    else:
        made = wrap(data)
    return made


@translator
def _translate_dtype(item: object) -> object:
    """The dtypes of records, and of strings that vary in length."""
    if item is object:
        return "object"
    if item is bytes or item is np.bytes_ or item is np.str_:
        return "U" if item is np.str_ else "S"
    if not isinstance(item, np.dtype):
        return NotImplemented
    if (of_values := _ragged_parts.stored_dtype(item)) is not None:
        return of_values
    if item.names is not None:
        return make(Form.ATTRIBUTE, "dtype", (np.empty(0, item),), {})
    if (item.kind == "U" and item.itemsize) or (item.kind == "S" and not item.itemsize):
        return item.str[1:]
    return str if item.kind in "TU" else "object" if item.kind == "O" else NotImplemented


def _bytes_of(fixed: NDArray[Any]) -> NDArray[Any]:
    if not fixed.itemsize:
        fixed = fixed.astype("S1")
    return fixed[..., np.newaxis].view(np.uint8)


def _varying_strings(strings: NDArray[Any], wrap: Callable[[NDArray[Any]], Array]) -> Any:
    items, is_text = _encoded(strings)
    lengths = np.fromiter(map(len, items), np.int64, len(items))
    if call("are_uneven", len(items), int(lengths.sum()), int(lengths.max(initial=0))):
        values = np.frombuffer(b"".join(items), np.uint8)
        return call(
            "uneven_strings_of", wrap(values), wrap(lengths.reshape(strings.shape)), is_text
        )
    fixed = np.array(items, bytes).reshape(strings.shape)
    return call("strings_of", wrap(_bytes_of(fixed)), True, is_text)


def _encoded(strings: NDArray[Any]) -> tuple[list[bytes], bool]:
    """The strings in UTF-8, and whether they were text."""
    items = strings.ravel().tolist()
    is_text = not items or not isinstance(items[0], bytes)
    for place, item in enumerate(items):
        if isinstance(item, str):
            item = items[place] = item.encode(errors="surrogateescape")
        elif not isinstance(item, bytes):
            raise TypeError(
                f"an array of objects must hold only strings, and this has {type(item).__name__}"
            )
        if b"\0" in item:
            raise ValueError("a string of varying length cannot hold a NUL character")
    return items, is_text
