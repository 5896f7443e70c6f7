"""Arrays of numbers or strings as sets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["in1d", "setdiff1d", "setxor1d", "union1d"]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The distinct values of either, sorted."""
    return call("union1d", ar1, ar2)


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct values of ar1 that ar2 lacks, sorted unless assume_unique is true."""
    return call("setdiff1d", ar1, ar2, assume_unique=assume_unique)


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct values that just one of them has, sorted."""
    return call("setxor1d", ar1, ar2, assume_unique=assume_unique)


def in1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """`isin`, flattened."""
    return call("in1d", ar1, ar2, assume_unique=assume_unique, invert=invert, kind=kind)
