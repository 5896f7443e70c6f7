"""Comparisons, tests of values, and operations on truths and bits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike

__all__ = [
    "allclose",
    "array_equal",
    "between",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "equal",
    "greater",
    "greater_equal",
    "invert",
    "isclose",
    "isfinite",
    "isinf",
    "isnan",
    "isneginf",
    "isposinf",
    "left_shift",
    "less",
    "less_equal",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "not_equal",
    "right_shift",
    "signbit",
]


def between(x: ArrayLike, lo: ArrayLike, hi: ArrayLike) -> Array:
    """(lo <= x) & (x <= hi)."""
    return call("between", x, lo, hi)


def isnan(x: ArrayLike, /) -> Array:
    """Whether each element is NaN."""
    return call("isnan", x)


def isinf(x: ArrayLike, /) -> Array:
    """Whether each element is infinite."""
    return call("isinf", x)


def isfinite(x: ArrayLike, /) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return call("isfinite", x)


def logical_and(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether both are non-zero."""
    return call("logical_and", x1, x2)


def logical_or(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether either is non-zero."""
    return call("logical_or", x1, x2)


def logical_xor(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether exactly one is non-zero."""
    return call("logical_xor", x1, x2)


def logical_not(x: ArrayLike, /) -> Array:
    """Whether each element is zero."""
    return call("logical_not", x)


def equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 == x2."""
    return call("equal", x1, x2)


def not_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 != x2."""
    return call("not_equal", x1, x2)


def less(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 < x2."""
    return call("less", x1, x2)


def less_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 <= x2."""
    return call("less_equal", x1, x2)


def greater(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 > x2."""
    return call("greater", x1, x2)


def greater_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """x1 >= x2."""
    return call("greater_equal", x1, x2)


def isposinf(x: ArrayLike, /) -> Array:
    """Whether each element is +inf."""
    return call("isposinf", x)


def isneginf(x: ArrayLike, /) -> Array:
    """Whether each element is -inf."""
    return call("isneginf", x)


def signbit(x: ArrayLike, /) -> Array:
    """Whether each sign is negative, as that of -0 is."""
    return call("signbit", x)


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether abs(a - b) <= atol + rtol * abs(b), or the two are equal."""
    return call("isclose", a, b, rtol=rtol, atol=atol, equal_nan=equal_nan)


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether isclose() holds everywhere. This computes, and gives Python's bool."""
    return bool(call("allclose", a, b, rtol=rtol, atol=atol, equal_nan=equal_nan))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the values are equal. This computes, and gives Python's bool."""
    return bool(call("array_equal", a1, a2, equal_nan=equal_nan))


def bitwise_and(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """x1 & x2."""
    return call("bitwise_and", x1, x2, dtype=dtype)


def bitwise_or(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """x1 | x2."""
    return call("bitwise_or", x1, x2, dtype=dtype)


def bitwise_xor(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """x1 ^ x2."""
    return call("bitwise_xor", x1, x2, dtype=dtype)


def invert(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """~x."""
    return call("invert", x, dtype=dtype)


def left_shift(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """x1 << x2."""
    return call("left_shift", x1, x2, dtype=dtype)


def right_shift(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """x1 >> x2."""
    return call("right_shift", x1, x2, dtype=dtype)


bitwise_invert = invert
bitwise_not = invert
bitwise_left_shift = left_shift
bitwise_right_shift = right_shift
