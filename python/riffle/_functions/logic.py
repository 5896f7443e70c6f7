"""Comparisons, tests of values, and operations on truths and bits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Output, UfuncOptions

__all__ = [
    "isreal",
    "iscomplex",
    "allclose",
    "array_equal",
    "array_equiv",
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


def isnan(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether each element is NaN."""
    return call("isnan", x, **options)


def isinf(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether each element is infinite."""
    return call("isinf", x, **options)


def isfinite(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether each element is neither infinite nor NaN."""
    return call("isfinite", x, **options)


def logical_and(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether both are non-zero."""
    return call("logical_and", x1, x2, **options)


def logical_or(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether either is non-zero."""
    return call("logical_or", x1, x2, **options)


def logical_xor(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether exactly one is non-zero."""
    return call("logical_xor", x1, x2, **options)


def logical_not(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether each element is zero."""
    return call("logical_not", x, **options)


def equal(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 == x2."""
    return call("equal", x1, x2, **options)


def not_equal(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 != x2."""
    return call("not_equal", x1, x2, **options)


def less(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 < x2."""
    return call("less", x1, x2, **options)


def less_equal(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 <= x2."""
    return call("less_equal", x1, x2, **options)


def greater(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 > x2."""
    return call("greater", x1, x2, **options)


def greater_equal(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 >= x2."""
    return call("greater_equal", x1, x2, **options)


def isposinf(x: ArrayLike, out: Output | None = None) -> Array:
    """Whether each element is +inf."""
    return call("isposinf", x, out=out)


def isneginf(x: ArrayLike, out: Output | None = None) -> Array:
    """Whether each element is -inf."""
    return call("isneginf", x, out=out)


def signbit(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Whether each sign is negative, as that of -0 is."""
    return call("signbit", x, **options)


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


def bitwise_and(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 & x2."""
    return call("bitwise_and", x1, x2, **options)


def bitwise_or(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 | x2."""
    return call("bitwise_or", x1, x2, **options)


def bitwise_xor(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 ^ x2."""
    return call("bitwise_xor", x1, x2, **options)


def invert(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """~x."""
    return call("invert", x, **options)


def left_shift(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 << x2."""
    return call("left_shift", x1, x2, **options)


def right_shift(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 >> x2."""
    return call("right_shift", x1, x2, **options)


bitwise_invert = invert
bitwise_not = invert
bitwise_left_shift = left_shift
bitwise_right_shift = right_shift


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the arrays broadcast together, and are then equal everywhere."""
    return bool(call("array_equiv", a1, a2))


def isreal(x: ArrayLike) -> Array:
    """True for every element, since Riffle has no complex numbers."""
    return call("isreal", x)


def iscomplex(x: ArrayLike) -> Array:
    """False for every element, since Riffle has no complex numbers."""
    return call("iscomplex", x)
