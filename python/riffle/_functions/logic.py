"""Comparisons, tests of values, and operations on truths and bits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike

__all__ = [
    "between",
    "isfinite",
    "isinf",
    "isnan",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
]


def between(x: ArrayLike, lo: ArrayLike, hi: ArrayLike) -> Array:
    """(lo <= x) & (x <= hi)."""
    return call("between", x, lo, hi)


def isnan(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Whether each element is NaN."""
    return call("isnan", x, dtype=dtype)


def isinf(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Whether each element is infinite."""
    return call("isinf", x, dtype=dtype)


def isfinite(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return call("isfinite", x, dtype=dtype)


def logical_and(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Whether both are non-zero."""
    return call("logical_and", x1, x2, dtype=dtype)


def logical_or(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Whether either is non-zero."""
    return call("logical_or", x1, x2, dtype=dtype)


def logical_xor(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Whether exactly one is non-zero."""
    return call("logical_xor", x1, x2, dtype=dtype)


def logical_not(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Whether each element is zero."""
    return call("logical_not", x, dtype=dtype)
