"""A ragged array as its values and offsets, which is how it is computed and persisted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from riffle._values import Kind, Value, attribute, call, handle_of, method

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from riffle._array import Array


class RaggedParts(Value):
    """What a ragged array has, and a dataset of sequences too."""

    __slots__ = ()

    @property
    def values(self) -> Array:
        """The values of all the rows, one row after another."""
        return attribute(self, "values")

    @property
    def offsets(self) -> Array:
        """Where each row starts in `values`, and then where the last ends, as int64."""
        return attribute(self, "offsets")

    @property
    def lengths(self) -> Array:
        """The length of each row, as int64."""
        return attribute(self, "lengths")

    def pad(self, n: SupportsIndex | None = None, fill: float | Array | None = None) -> Array:
        """An ordinary array, with each row cut or filled to `n` values.

        Without `n`, that is the length of the longest row. Without `fill`, the filling is zeros.
        """
        return method(self, "pad", n, fill)


def is_ragged(x: object) -> bool:
    if not isinstance(x, RaggedParts):
        return False
    return handle_of(x).kind == Kind.RAGGED or bool(call("is_ragged", x))


def rows_of(values: NDArray[Any], offsets: NDArray[Any]) -> NDArray[Any]:
    """As h5py gives sequences: an array of objects, which here are views of the values."""
    rows: Iterator[Any] = (values[start:end] for start, end in pairwise(offsets.tolist()))
    return np.fromiter(rows, np.dtype(object, metadata={"vlen": values.dtype}), len(offsets) - 1)


def holds_rows(data: NDArray[Any]) -> bool:
    """Whether it is such an array."""
    if data.dtype.kind != "O" or data.ndim != 1:
        return False
    return isinstance(data[0], np.ndarray) if len(data) else stored_dtype(data.dtype) is not None


def stored_dtype(dtype: object) -> np.dtype[Any] | None:
    """The dtype of the values, if this is one from h5py.vlen_dtype."""
    inner = dtype.metadata.get("vlen") if isinstance(dtype, np.dtype) and dtype.metadata else None
    return None if inner in (None, str, bytes) else np.dtype(inner)


def from_rows(rows: Sequence[Any] | NDArray[Any], wrap: Callable[[NDArray[Any]], Array]) -> Any:
    """The ragged array of rows that NumPy can join. An empty list has no say in the dtype."""
    dtype = stored_dtype(getattr(rows, "dtype", None))
    typed = [row for row in rows if len(row) or isinstance(row, np.ndarray)]
    values = np.concatenate(typed) if typed else np.empty(0, dtype)
    return call("ragged", wrap(values), lengths=np.fromiter(map(len, rows), np.int64, len(rows)))
