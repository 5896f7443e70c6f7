"""Matrix products and covariances. Floats accumulate in float64, or across rows exactly."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike

__all__ = ["corrcoef", "cov", "dot", "matmul", "outer"]


def matmul(x1: ArrayLike, x2: ArrayLike, /, out: None = None, *, dtype: None = None) -> Array:
    """x1 @ x2. It suits many rows times a small matrix, and x.T @ y."""
    return call("matmul", x1, x2, out=out, dtype=dtype)


def dot(a: ArrayLike, b: ArrayLike, out: None = None) -> Array:
    """The product of two vectors or matrices, or of an array and a number."""
    return call("dot", a, b, out=out)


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
