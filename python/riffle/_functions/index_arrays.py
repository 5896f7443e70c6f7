"""Arrays of indices, and the objects that make arrays when they are indexed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from numpy import ndindex, s_

from riffle._values import Form, call, index, make

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike, Shape

__all__ = [
    "c_",
    "diag_indices",
    "diag_indices_from",
    "indices",
    "ix_",
    "mgrid",
    "fromfunction",
    "ndindex",
    "ogrid",
    "r_",
    "ravel_multi_index",
    "s_",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "unravel_index",
]


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Indices that pick every combination of those rows, columns and so on."""
    return call("ix_", *args)


def unravel_index(
    indices: ArrayLike, shape: Shape, order: Literal["C", "F"] = "C"
) -> tuple[Array, ...]:
    """The index along each axis, for positions in a flattened array of that shape."""
    return call("unravel_index", indices, shape, order=order)


def ravel_multi_index(
    multi_index: ArrayLike | Sequence[ArrayLike],
    dims: Shape,
    mode: str | Sequence[str] = "raise",
    order: Literal["C", "F"] = "C",
) -> Array:
    """The positions in a flattened array of the shape dims, for an index along each axis."""
    return call("ravel_multi_index", multi_index, dims, mode=mode, order=order)


def indices(dimensions: Shape, dtype: DTypeLike | None = None, sparse: bool = False) -> Any:
    """For each axis of a grid, every element's index along it."""
    return call("indices", dimensions, dtype=dtype, sparse=sparse)


def fromfunction(function: Callable[..., Any], shape: Shape, *, dtype: DTypeLike = float) -> Any:
    """What the function makes of an array of indices for each axis."""
    lines = indices(shape, dtype, sparse=True)
    return function(*(call("broadcast_to", line, shape).copy() for line in lines))


def diag_indices(n: SupportsIndex, ndim: SupportsIndex = 2) -> tuple[Array, ...]:
    """The indices of the main diagonal."""
    return call("diag_indices", n, ndim=ndim)


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """`diag_indices` for the shape of arr."""
    return call("diag_indices_from", arr)


def tril_indices(
    n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None
) -> tuple[Array, ...]:
    """The indices of an n by m matrix, on and below diagonal k."""
    return call("tril_indices", n, k=k, m=m)


def triu_indices(
    n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None
) -> tuple[Array, ...]:
    """The indices of an n by m matrix, on and above diagonal k."""
    return call("triu_indices", n, k=k, m=m)


def tril_indices_from(arr: ArrayLike, k: SupportsIndex = 0) -> tuple[Array, ...]:
    """`tril_indices` for the shape of arr."""
    return call("tril_indices_from", arr, k=k)


def triu_indices_from(arr: ArrayLike, k: SupportsIndex = 0) -> tuple[Array, ...]:
    """`triu_indices` for the shape of arr."""
    return call("triu_indices_from", arr, k=k)


class Indexer:
    """As NumPy's object of that name, but what it makes is lazy."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getitem__(self, key: object) -> Any:
        return index(make(Form.CONSTANT, self._name, (), {}), key)

    def __repr__(self) -> str:
        return f"riffle.{self._name}"


r_, c_, mgrid, ogrid = map(Indexer, ("r_", "c_", "mgrid", "ogrid"))
