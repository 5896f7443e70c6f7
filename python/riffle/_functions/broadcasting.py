"""Repeating arrays along new axes, or along axes of length 1. No element is copied."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Shape

__all__ = ["broadcast_arrays", "broadcast_shapes", "broadcast_to", "meshgrid"]


def broadcast_to(array: ArrayLike, shape: Shape) -> Array:
    """The array, repeated to fill the shape."""
    return call("broadcast_to", array, shape)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Each array, repeated to fill the shape that they have in common."""
    return call("broadcast_arrays", *arrays)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that arrays of those shapes have in common."""
    return call("broadcast_shapes", *shapes)


def meshgrid(
    *arrays: ArrayLike,
    copy: bool = True,
    sparse: bool = False,
    indexing: Literal["xy", "ij"] = "xy",
) -> tuple[Array, ...]:
    """The coordinates of every point of a grid, with an axis for each vector.

    With "xy" the first two axes change places. Put the longest vector on axis 0.
    """
    return call("meshgrid", *arrays, copy=copy, sparse=sparse, indexing=indexing)
