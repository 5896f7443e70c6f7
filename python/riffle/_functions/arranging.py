"""More ways to join, split, turn and resize arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, Casting, DTypeLike, Order, Shape

__all__ = [
    "asfortranarray",
    "fromiter",
    "row_stack",
    "asanyarray",
    "ascontiguousarray",
    "atleast_3d",
    "block",
    "dsplit",
    "dstack",
    "packbits",
    "resize",
    "rollaxis",
    "rot90",
    "unpackbits",
]


def atleast_3d(*arys: ArrayLike) -> Any:
    """A view with at least three axes, or a tuple of those for several arrays."""
    return call("atleast_3d", *arys)


def dstack(tup: Sequence[ArrayLike]) -> Array:
    """Joins arrays along a third axis."""
    return call("dstack", tup)


def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the third axis."""
    return call("dsplit", ary, indices_or_sections)


def block(arrays: Any) -> Array:
    """Joins nested lists of arrays. The innermost lists run along the last axis."""
    return call("block", arrays)


def rot90(m: ArrayLike, k: SupportsIndex = 1, axes: Axes = (0, 1)) -> Array:
    """A view that is turned k quarter turns, from the first of the axes toward the second."""
    return call("rot90", m, k=k, axes=axes)


def rollaxis(a: ArrayLike, axis: SupportsIndex, start: SupportsIndex = 0) -> Array:
    """A view with the axis moved before the axis start."""
    return call("rollaxis", a, axis, start=start)


def resize(a: ArrayLike, new_shape: Shape) -> Array:
    """A new array of that shape, in which the elements repeat as often as they must."""
    return call("resize", a, new_shape)


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """An array with at least one axis. Whatever is computed is in C order anyway."""
    return call("ascontiguousarray", a, dtype=dtype)


def asanyarray(a: ArrayLike, dtype: DTypeLike | None = None, order: Order | None = None) -> Array:
    """As `asarray`, since an Array has no subclasses to keep."""
    return call("asanyarray", a, dtype=dtype, order=order)


def packbits(
    a: ArrayLike, /, axis: SupportsIndex | None = None, bitorder: Literal["big", "little"] = "big"
) -> Array:
    """Packs the truth of each element along an axis into the bits of uint8."""
    return call("packbits", a, axis=axis, bitorder=bitorder)


def unpackbits(
    a: ArrayLike,
    /,
    axis: SupportsIndex | None = None,
    count: SupportsIndex | None = None,
    bitorder: Literal["big", "little"] = "big",
) -> Array:
    """The bits of uint8 along an axis, or the first `count` of them."""
    return call("unpackbits", a, axis=axis, count=count, bitorder=bitorder)


def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """An array with at least one axis. A lazy one has no layout in memory to choose."""
    return call("asfortranarray", a, dtype=dtype)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: SupportsIndex = -1) -> Array:
    """An array of the items, or of the first `count`."""
    return call("asarray", np.fromiter(iter, dtype, count))


def row_stack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """The older name of `vstack`."""
    return call("row_stack", tup, dtype=dtype, casting=casting)
