"""Roots, exponentials, logarithms and trigonometry.

All are within 2 ulp, and give the same bits on the CPU and the GPU. Integers become floats.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, UfuncOptions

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


def sqrt(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The square root, correctly rounded."""
    return call("sqrt", x, **options)


def hypot(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """sqrt(x1**2 + x2**2), without overflow or underflow on the way."""
    return call("hypot", x1, x2, **options)


def exp(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """e to the power x."""
    return call("exp", x, **options)


def expm1(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """exp(x) - 1, accurate near 0."""
    return call("expm1", x, **options)


def log(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The natural logarithm."""
    return call("log", x, **options)


def log2(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The logarithm to base 2."""
    return call("log2", x, **options)


def log10(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The logarithm to base 10."""
    return call("log10", x, **options)


def log1p(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """log(1 + x), accurate near 0."""
    return call("log1p", x, **options)


def sin(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The sine of an angle in radians."""
    return call("sin", x, **options)


def cos(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The cosine of an angle in radians."""
    return call("cos", x, **options)


def tan(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The tangent of an angle in radians."""
    return call("tan", x, **options)


def arcsin(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The inverse sine, from -pi/2 to pi/2."""
    return call("arcsin", x, **options)


def arccos(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The inverse cosine, from 0 to pi."""
    return call("arccos", x, **options)


def arctan(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The inverse tangent, from -pi/2 to pi/2."""
    return call("arctan", x, **options)


def arctan2(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The angle of the point whose y is x1 and whose x is x2, from -pi to pi."""
    return call("arctan2", x1, x2, **options)


def sinh(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The hyperbolic sine."""
    return call("sinh", x, **options)


def cosh(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The hyperbolic cosine."""
    return call("cosh", x, **options)


def tanh(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The hyperbolic tangent."""
    return call("tanh", x, **options)


def deg2rad(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Converts degrees to radians."""
    return call("deg2rad", x, **options)


def rad2deg(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Converts radians to degrees."""
    return call("rad2deg", x, **options)


def arcsinh(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The inverse hyperbolic sine."""
    return call("arcsinh", x, **options)


def arccosh(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The inverse hyperbolic cosine, for x from 1 up."""
    return call("arccosh", x, **options)


def arctanh(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The inverse hyperbolic tangent, for x from -1 to 1."""
    return call("arctanh", x, **options)


def cbrt(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The cube root, which has the sign of x."""
    return call("cbrt", x, **options)


def exp2(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """2 to the power x."""
    return call("exp2", x, **options)


def float_power(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 ** x2, in float64."""
    return call("float_power", x1, x2, **options)


def logaddexp(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """log(exp(x1) + exp(x2)), without overflow or underflow on the way."""
    return call("logaddexp", x1, x2, **options)


def logaddexp2(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """log2(2**x1 + 2**x2), without overflow or underflow on the way."""
    return call("logaddexp2", x1, x2, **options)


def fabs(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The absolute value, as a float."""
    return call("fabs", x, **options)


def copysign(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The magnitude of x1 with the sign of x2."""
    return call("copysign", x1, x2, **options)


def nextafter(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The float next to x1 in the direction of x2."""
    return call("nextafter", x1, x2, **options)


def heaviside(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """0 where x1 is negative, 1 where it is positive, and x2 where it is zero."""
    return call("heaviside", x1, x2, **options)


asin = arcsin
acos = arccos
atan = arctan
atan2 = arctan2
radians = deg2rad
degrees = rad2deg
asinh = arcsinh
acosh = arccosh
atanh = arctanh
