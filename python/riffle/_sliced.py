"""Arrays that can only be sliced, such as h5py's, zarr's and netCDF4's, as the engine's sources."""

from __future__ import annotations

import contextlib
import math
import operator
import sys
import threading
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from riffle._foreign import WRAP_AGAIN, Source, refuse_mask

if TYPE_CHECKING:
    from collections.abc import Iterator

    from numpy.typing import NDArray

    from riffle._array import Array

_LARGEST_CHUNK_BYTES = 64 << 20  # of all the chunks that share their rows


def is_sliceable(array: object) -> bool:
    return (
        hasattr(type(array), "__getitem__") and hasattr(array, "dtype") and hasattr(array, "shape")
    )


def _shape_of(array: Any) -> tuple[int, ...]:
    shape = array.shape
    try:
        return tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"the shape of an array must be integers, not {shape!r}") from None


def _chunk_rows(array: Any) -> int:
    """As h5py, zarr, netCDF4 and Dask tell them."""
    rows = array.chunking() if hasattr(array, "chunking") else getattr(array, "chunks", None)
    while isinstance(rows, tuple | list) and rows:
        rows = rows[0]
    return int(rows) if isinstance(rows, int | np.integer) else 1


_slicing_threads: list[int] = []


@contextlib.contextmanager
def _slicing() -> Iterator[None]:
    _slicing_threads.append(threading.get_ident())
    try:
        yield
    finally:
        _slicing_threads.remove(threading.get_ident())


def lend_h5py_lock() -> None:
    """For the extension to call while this thread waits in Riffle.

    In `dataset[...] = x`, h5py holds its one lock while it asks for x. If another thread is
    computing from an h5py dataset just then, each would wait for the other for ever.
    """
    if not _slicing_threads or "h5py._objects" not in sys.modules:
        return
    lock, depth = sys.modules["h5py._objects"].phil, 0
    try:
        while lock._is_owned():
            lock.release()
            depth += 1
        if depth:
            time.sleep(0.05)
    finally:
        for _ in range(depth):
            lock.acquire()


class SlicedSource(Source):
    def __init__(self, original: Any) -> None:
        super().__init__(original)
        self.shape = _shape_of(original)
        dtype = original.dtype
        if hasattr(original, "set_auto_scale"):  # netCDF4 unpacks into another dtype than it tells
            dtype = np.asarray(original[(slice(1),) * len(self.shape)]).dtype
        self.dtype = np.dtype(dtype).newbyteorder("=")
        if self.dtype.kind not in "biuf":
            raise TypeError(
                f"a {type(original).__name__} is read in batches only if it holds real numbers, "
                f"and this has {self.dtype}; open its file with riffle.open, or give a[...]"
            )

    def may_change(self) -> bool:
        """Unless it says that it is read-only, in zarr's way or h5py's."""
        if getattr(self.original, "read_only", None) is True:
            return False
        return getattr(getattr(self.original, "file", None), "mode", None) != "r"

    @_slicing()
    def check(self) -> None:
        if (shape := _shape_of(self.original)) != self.shape:
            name = type(self.original).__name__
            raise ValueError(f"a {name} has been resized from {self.shape} to {shape} {WRAP_AGAIN}")

    @_slicing()
    def read(self, first: int, count: int) -> NDArray[Any]:
        given = self.original[first : first + count] if self.shape else self.original[()]
        refuse_mask(given)
        rows = np.asarray(given)
        what = f"rows {first}:{first + count} of a {type(self.original).__name__}"
        if rows.shape != (shape := self.shape and (count, *self.shape[1:])):
            raise ValueError(f"{what} have the shape {rows.shape}, and not {shape}")
        if rows.dtype.newbyteorder("=") != self.dtype:
            raise TypeError(f"{what} have the dtype {rows.dtype}, and not {self.dtype}")
        return np.ascontiguousarray(rows, self.dtype)

    def read_all(self) -> NDArray[Any]:
        return self.read(0, self.shape[0] if self.shape else 1).reshape(self.shape)

    def wrap(self, own_rows: bool) -> Array:
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        rows = min(_chunk_rows(self.original), _LARGEST_CHUNK_BYTES // max(row_bytes, 1))
        return self._wrap(self.dtype, self.shape, chunk_rows=max(rows, 1), own_rows=own_rows)
