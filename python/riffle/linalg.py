"""The part of numpy.linalg that works on arrays of any size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, DTypeLike, Output

__all__ = [
    "matmul",
    "outer",
    "tensordot",
    "vecdot",
    "cross",
    "matrix_transpose",
    "diagonal",
    "trace",
    "matrix_norm",
    "multi_dot",
    "matrix_power",
    "cholesky",
    "det",
    "inv",
    "norm",
    "slogdet",
    "solve",
    "vector_norm",
]


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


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


def inv(a: ArrayLike) -> Array:
    """The inverse of a matrix of up to 180 rows, or of each in a stack."""
    return call("linalg.inv", a)


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The x for which a @ x is b, where a is as for `inv`."""
    return call("linalg.solve", a, b)


def det(a: ArrayLike) -> Array:
    """The determinant of a matrix of up to 180 rows, or of each in a stack."""
    return call("linalg.det", a)


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The sign of `det`, and the logarithm of its size, which does not overflow."""
    return SlogdetResult(*call("linalg.slogdet", a))


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower triangular L for which L @ L.mT is a, or its transpose. a is as for `inv`."""
    return call("linalg.cholesky", a, upper=upper)


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 @ x2."""
    return call("linalg.matmul", x1, x2)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """As `riffle.outer`."""
    return call("linalg.outer", x1, x2)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, *, axes: Any = 2) -> Array:
    """As `riffle.tensordot`."""
    return call("linalg.tensordot", x1, x2, axes=axes)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: SupportsIndex = -1) -> Array:
    """As `riffle.vecdot`."""
    return call("linalg.vecdot", x1, x2, axis=axis)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: SupportsIndex = -1) -> Array:
    """As `riffle.cross`."""
    return call("linalg.cross", x1, x2, axis=axis)


def matrix_transpose(x: ArrayLike, /) -> Array:
    """x.mT."""
    return call("linalg.matrix_transpose", x)


def diagonal(x: ArrayLike, /, *, offset: SupportsIndex = 0) -> Array:
    """A diagonal of the last two axes."""
    return call("linalg.diagonal", x, offset=offset)


def trace(x: ArrayLike, /, *, offset: SupportsIndex = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of a diagonal of the last two axes."""
    return call("linalg.trace", x, offset=offset, dtype=dtype)


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro"] = "fro"
) -> Array:
    """`norm` over the last two axes."""
    return call("linalg.matrix_norm", x, keepdims=keepdims, ord=ord)


def multi_dot(arrays: Sequence[ArrayLike], *, out: Output | None = None) -> Array:
    """The product of several matrices, from left to right."""
    return call("linalg.multi_dot", arrays, out=out)


def matrix_power(a: ArrayLike, n: SupportsIndex) -> Array:
    """The product of n times the matrix, or of its inverse if n is negative."""
    return call("linalg.matrix_power", a, n)
