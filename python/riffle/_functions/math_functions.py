"""Roots, exponentials, logarithms and trigonometry.

All are within 2 ulp, and give the same bits on the CPU and the GPU. Integers become floats.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike

__all__ = [
    "acos",
    "acosh",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "copysign",
    "cos",
    "cosh",
    "deg2rad",
    "degrees",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "float_power",
    "heaviside",
    "hypot",
    "log",
    "log10",
    "log1p",
    "log2",
    "logaddexp",
    "logaddexp2",
    "nextafter",
    "rad2deg",
    "radians",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
]


def sqrt(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The square root, correctly rounded."""
    return call("sqrt", x, dtype=dtype)


def hypot(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """sqrt(x1**2 + x2**2), without overflow or underflow on the way."""
    return call("hypot", x1, x2, dtype=dtype)


def exp(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """e to the power x."""
    return call("exp", x, dtype=dtype)


def expm1(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """exp(x) - 1, accurate near 0."""
    return call("expm1", x, dtype=dtype)


def log(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The natural logarithm."""
    return call("log", x, dtype=dtype)


def log2(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The logarithm to base 2."""
    return call("log2", x, dtype=dtype)


def log10(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The logarithm to base 10."""
    return call("log10", x, dtype=dtype)


def log1p(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """log(1 + x), accurate near 0."""
    return call("log1p", x, dtype=dtype)


def sin(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The sine of an angle in radians."""
    return call("sin", x, dtype=dtype)


def cos(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The cosine of an angle in radians."""
    return call("cos", x, dtype=dtype)


def tan(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The tangent of an angle in radians."""
    return call("tan", x, dtype=dtype)


def arcsin(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The inverse sine, from -pi/2 to pi/2."""
    return call("arcsin", x, dtype=dtype)


def arccos(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The inverse cosine, from 0 to pi."""
    return call("arccos", x, dtype=dtype)


def arctan(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The inverse tangent, from -pi/2 to pi/2."""
    return call("arctan", x, dtype=dtype)


def arctan2(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The angle of the point whose y is x1 and whose x is x2, from -pi to pi."""
    return call("arctan2", x1, x2, dtype=dtype)


def sinh(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The hyperbolic sine."""
    return call("sinh", x, dtype=dtype)


def cosh(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The hyperbolic cosine."""
    return call("cosh", x, dtype=dtype)


def tanh(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The hyperbolic tangent."""
    return call("tanh", x, dtype=dtype)


def deg2rad(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Converts degrees to radians."""
    return call("deg2rad", x, dtype=dtype)


def rad2deg(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """Converts radians to degrees."""
    return call("rad2deg", x, dtype=dtype)


def arcsinh(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The inverse hyperbolic sine."""
    return call("arcsinh", x, dtype=dtype)


def arccosh(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The inverse hyperbolic cosine, for x from 1 up."""
    return call("arccosh", x, dtype=dtype)


def arctanh(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The inverse hyperbolic tangent, for x from -1 to 1."""
    return call("arctanh", x, dtype=dtype)


def cbrt(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The cube root, which has the sign of x."""
    return call("cbrt", x, dtype=dtype)


def exp2(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """2 to the power x."""
    return call("exp2", x, dtype=dtype)


def float_power(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """x1 ** x2, in float64."""
    return call("float_power", x1, x2, dtype=dtype)


def logaddexp(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """log(exp(x1) + exp(x2)), without overflow or underflow on the way."""
    return call("logaddexp", x1, x2, dtype=dtype)


def logaddexp2(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """log2(2**x1 + 2**x2), without overflow or underflow on the way."""
    return call("logaddexp2", x1, x2, dtype=dtype)


def fabs(x: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The absolute value, as a float."""
    return call("fabs", x, dtype=dtype)


def copysign(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The magnitude of x1 with the sign of x2."""
    return call("copysign", x1, x2, dtype=dtype)


def nextafter(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """The float next to x1 in the direction of x2."""
    return call("nextafter", x1, x2, dtype=dtype)


def heaviside(x1: ArrayLike, x2: ArrayLike, /, *, dtype: DTypeLike | None = None) -> Array:
    """0 where x1 is negative, 1 where it is positive, and x2 where it is zero."""
    return call("heaviside", x1, x2, dtype=dtype)


asin = arcsin
acos = arccos
atan = arctan
atan2 = arctan2
radians = deg2rad
degrees = rad2deg
asinh = arcsinh
acosh = arccosh
atanh = arctanh
