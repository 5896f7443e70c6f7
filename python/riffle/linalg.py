"""The part of numpy.linalg that works on arrays of any size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes

__all__ = ["norm", "vector_norm"]


def norm(
    x: ArrayLike,
    ord: float | Literal["fro"] | None = None,
    axis: Axes | None = None,
    keepdims: bool = False,
) -> Array:
    """A norm, in float64: of any order for vectors; "fro", 1, -1, inf or -inf for matrices."""
    return call("linalg.norm", x, ord=ord, axis=axis, keepdims=keepdims)


def vector_norm(
    x: ArrayLike, /, *, axis: Axes | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The norm of the elements along any axes, or of all of them, in float64."""
    return call("linalg.vector_norm", x, ord=ord, axis=axis, keepdims=keepdims)
