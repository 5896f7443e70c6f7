"""Products of elements and of matrices, and covariances."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, DTypeLike

__all__ = ["corrcoef", "cov", "dot", "einsum", "matmul", "outer", "prod", "tensordot", "vecdot"]


def matmul(x1: ArrayLike, x2: ArrayLike, /, out: None = None, *, dtype: None = None) -> Array:
    """x1 @ x2. It suits many rows times a small matrix, and x.T @ y."""
    return call("matmul", x1, x2, out=out, dtype=dtype)


def dot(a: ArrayLike, b: ArrayLike, out: None = None) -> Array:
    """The product of two vectors or matrices, or of an array and a number."""
    return call("dot", a, b, out=out)


def tensordot(a: ArrayLike, b: ArrayLike, axes: SupportsIndex | Sequence[Axes] = 2) -> Array:
    """Sums products over a's last axes and b's first, or over the two lists of axes in a pair."""
    return call("tensordot", a, b, axes)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: SupportsIndex = -1) -> Array:
    """The dot products of the vectors along an axis. The other axes broadcast."""
    return call("vecdot", x1, x2, axis=axis)


def einsum(subscripts: str, /, *operands: ArrayLike, optimize: object = False) -> Array:
    """One multiplication along all the subscripts, and one sum. A term names each of them once."""
    return call("einsum", subscripts, *operands, optimize=optimize)


def outer(a: ArrayLike, b: ArrayLike, out: None = None) -> Array:
    """Each element of a times each element of b, as a matrix."""
    return call("outer", a, b, out=out)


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
    out: None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    *,
    by: ArrayLike | None = None,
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
