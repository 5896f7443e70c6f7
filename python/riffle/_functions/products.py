"""Products of elements and of matrices, and covariances."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, By, DTypeLike, Output

__all__ = [
    "corrcoef",
    "cross",
    "inner",
    "trace",
    "vdot",
    "cov",
    "dot",
    "einsum",
    "matmul",
    "outer",
    "prod",
    "tensordot",
    "vecdot",
]


def matmul(
    x1: ArrayLike, x2: ArrayLike, /, out: Output | None = None, *, dtype: None = None
) -> Array:
    """x1 @ x2. Floats are multiplied in float64, and a sum across rows, as x.T @ y, is exact."""
    return call("matmul", x1, x2, out=out, dtype=dtype)


def dot(a: ArrayLike, b: ArrayLike, out: Output | None = None) -> Array:
    """The product of two vectors or matrices, or of an array and a number."""
    return call("dot", a, b, out=out)


def tensordot(a: ArrayLike, b: ArrayLike, axes: SupportsIndex | Sequence[Axes] = 2) -> Array:
    """Sums products over a's last axes and b's first, or over the two lists of axes in a pair."""
    return call("tensordot", a, b, axes)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: SupportsIndex = -1) -> Array:
    """The dot products of the vectors along an axis. The other axes broadcast."""
    return call("vecdot", x1, x2, axis=axis)


def einsum(
    subscripts: str, /, *operands: ArrayLike, out: Output | None = None, optimize: object = False
) -> Array:
    """One multiplication along all the subscripts, and one sum. A term names each of them once."""
    return call("einsum", subscripts, *operands, out=out, optimize=optimize)


def outer(a: ArrayLike, b: ArrayLike, out: Output | None = None) -> Array:
    """Each element of a times each element of b, as a matrix."""
    return call("outer", a, b, out=out)


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sums products over the last axis of both."""
    return call("inner", a, b)


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The dot product of two arrays of one size, as if they were flat."""
    return call("vdot", a, b)


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: SupportsIndex = -1,
    axisb: SupportsIndex = -1,
    axisc: SupportsIndex = -1,
    axis: SupportsIndex | None = None,
) -> Array:
    """The cross products of the vectors along an axis. The other axes broadcast."""
    return call("cross", a, b, axisa=axisa, axisb=axisb, axisc=axisc, axis=axis)


def trace(
    a: ArrayLike,
    offset: SupportsIndex = 0,
    axis1: SupportsIndex = 0,
    axis2: SupportsIndex = 1,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
) -> Array:
    """The sum of a diagonal of the matrices that two axes span."""
    return call("trace", a, offset=offset, axis1=axis1, axis2=axis2, dtype=dtype, out=out)


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix. With rowvar=False, there can be any number of rows of observations."""
    return call(
        "cov",
        m,
        y=y,
        rowvar=rowvar,
        bias=bias,
        ddof=ddof,
        fweights=fweights,
        aweights=aweights,
        dtype=dtype,
    )


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """The matrix of Pearson's correlation coefficients, with variables laid out as for cov()."""
    return call("corrcoef", x, y=y, rowvar=rowvar, dtype=dtype)


def prod(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    *,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The product of the elements, whatever their order. An integer that overflows is an error.

    A float overflows or underflows only if the whole product does.
    """
    return call(
        "prod",
        a,
        axis=axis,
        dtype=dtype,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )
