"""The diagonals of arrays, and matrices that are built from smaller arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike, Output

__all__ = ["matvec", "vecmat", "diag", "diagflat", "diagonal", "kron", "tri", "vander"]


def diagonal(
    a: ArrayLike, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> Array:
    """A read-only view of a diagonal of two axes, which lies along a new last axis."""
    return call("diagonal", a, offset=offset, axis1=axis1, axis2=axis2)


def diag(v: ArrayLike, k: SupportsIndex = 0) -> Array:
    """Diagonal k of a matrix, or the matrix that has a vector there."""
    return call("diag", v, k=k)


def diagflat(v: ArrayLike, k: SupportsIndex = 0) -> Array:
    """The matrix that has all the elements on diagonal k."""
    return call("diagflat", v, k=k)


def tri(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
) -> Array:
    """An N by M matrix with ones on and below diagonal k."""
    return call("tri", N, M=M, k=k, dtype=dtype)


def vander(x: ArrayLike, N: SupportsIndex | None = None, increasing: bool = False) -> Array:
    """A row of N powers for each element, by default the highest first."""
    return call("vander", x, N=N, increasing=increasing)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block of b times each element of a."""
    return call("kron", a, b)


def matvec(x1: ArrayLike, x2: ArrayLike, /, out: Output | None = None) -> Array:
    """Each matrix of x1 times its vector of x2."""
    return call("matvec", x1, x2, out=out)


def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: Output | None = None) -> Array:
    """Each vector of x1 times its matrix of x2."""
    return call("vecmat", x1, x2, out=out)
