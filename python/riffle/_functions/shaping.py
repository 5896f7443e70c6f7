"""Reshaping, moving axes and joining, at any size."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, Casting, DTypeLike, Order, Output, Shape

__all__ = [
    "append",
    "column_stack",
    "concat",
    "concatenate",
    "expand_dims",
    "flip",
    "fliplr",
    "flipud",
    "hstack",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "ravel",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "swapaxes",
    "tile",
    "transpose",
    "unstack",
    "vstack",
    "window",
]


def reshape(
    a: ArrayLike, shape: Shape, order: Order | None = None, *, copy: bool | None = None
) -> Array:
    """The same elements, in C order, in another shape. One length may be -1."""
    return call("reshape", a, shape, order=order, copy=copy)


def ravel(a: ArrayLike, order: Order | None = None) -> Array:
    """All the elements, in C order, along one axis."""
    return call("ravel", a, order=order)


def transpose(a: ArrayLike, axes: Axes | None = None) -> Array:
    """Reorders the axes, by default into reverse.

    Moving axis 0 of an array larger than memory is slow, so prefer axis= where a function has it.
    """
    return call("transpose", a, axes=axes)


def permute_dims(a: ArrayLike, axes: Axes | None = None) -> Array:
    """The Array API's name for `transpose`."""
    return call("permute_dims", a, axes=axes)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """Exchanges the last two axes."""
    return call("matrix_transpose", x)


def swapaxes(a: ArrayLike, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    """Exchanges two axes."""
    return call("swapaxes", a, axis1, axis2)


def moveaxis(a: ArrayLike, source: Axes, destination: Axes) -> Array:
    """Moves axes to new places. The others keep their order."""
    return call("moveaxis", a, source, destination)


def squeeze(a: ArrayLike, axis: Axes | None = None) -> Array:
    """Removes the given axes of length 1, or all of them."""
    return call("squeeze", a, axis=axis)


def expand_dims(a: ArrayLike, axis: Axes = 0) -> Array:
    """Inserts axes of length 1."""
    return call("expand_dims", a, axis)


def flip(m: ArrayLike, axis: Axes | None = None) -> Array:
    """Reverses the order along the given axes, or along all."""
    return call("flip", m, axis=axis)


def flipud(m: ArrayLike) -> Array:
    """Reverses the order along axis 0."""
    return call("flipud", m)


def fliplr(m: ArrayLike) -> Array:
    """Reverses the order along axis 1."""
    return call("fliplr", m)


def roll(a: ArrayLike, shift: Shape, axis: Axes | None = None) -> Array:
    """Shifts elements along axes, or through the flattened array, and wraps them around."""
    return call("roll", a, shift, axis=axis)


def tile(A: ArrayLike, reps: Shape) -> Array:
    """Repeats the whole array along each axis."""
    return call("tile", A, reps)


def window(x: ArrayLike, before: SupportsIndex, after: SupportsIndex) -> Array:
    """Each row with its neighbours, along a new axis 1 of length before + after + 1.

    The first and last rows stand in for those beyond the ends.
    """
    return call("window", x, before, after)


def concatenate(
    arrays: Sequence[ArrayLike] | Array,
    axis: SupportsIndex | None = 0,
    out: Output | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting | None = None,
) -> Array:
    """Joins arrays along an axis that they have. With axis=None they are flattened first."""
    return call("concatenate", arrays, axis, out=out, dtype=dtype, casting=casting)


def concat(
    arrays: Sequence[ArrayLike] | Array,
    axis: SupportsIndex | None = 0,
    out: Output | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting | None = None,
) -> Array:
    """The Array API's name for `concatenate`."""
    return call("concat", arrays, axis, out=out, dtype=dtype, casting=casting)


def append(arr: ArrayLike, values: ArrayLike, axis: SupportsIndex | None = None) -> Array:
    """arr followed by values. Without an axis, both are flattened first."""
    return call("append", arr, values, axis=axis)


def stack(
    arrays: Sequence[ArrayLike] | Array,
    axis: SupportsIndex = 0,
    out: Output | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting | None = None,
) -> Array:
    """Joins arrays of one shape along a new axis."""
    return call("stack", arrays, axis=axis, out=out, dtype=dtype, casting=casting)


def unstack(x: ArrayLike, /, *, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """An array for each position on an axis, which is the reverse of `stack`."""
    return call("unstack", x, axis=axis)


def vstack(
    tup: Sequence[ArrayLike] | Array,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting | None = None,
) -> Array:
    """Joins arrays along axis 0. A vector is one row."""
    return call("vstack", tup, dtype=dtype, casting=casting)


def hstack(
    tup: Sequence[ArrayLike] | Array,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting | None = None,
) -> Array:
    """Joins vectors end to end, and other arrays along axis 1."""
    return call("hstack", tup, dtype=dtype, casting=casting)


def column_stack(tup: Sequence[ArrayLike] | Array) -> Array:
    """Joins arrays along axis 1. A vector is one column."""
    return call("column_stack", tup)
