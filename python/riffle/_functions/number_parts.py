"""What numbers are made of: their factors, bits, exponents and fractions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, UfuncOptions

__all__ = ["bitwise_count", "frexp", "gcd", "lcm", "ldexp", "modf", "sinc", "spacing"]


def gcd(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The greatest common divisor."""
    return call("gcd", x1, x2, **options)


def lcm(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The least common multiple. It wraps."""
    return call("lcm", x1, x2, **options)


def bitwise_count(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """How many bits of the absolute value are 1, as uint8."""
    return call("bitwise_count", x, **options)


def ldexp(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 * 2**x2, for integers x2."""
    return call("ldexp", x1, x2, **options)


def frexp(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> tuple[Array, Array]:
    """A mantissa of a size from 0.5 up to 1, and the exponent of 2 as int32."""
    return call("frexp", x, **options)


def modf(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> tuple[Array, Array]:
    """The fraction and the whole part, both with the sign of x."""
    return call("modf", x, **options)


def spacing(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The step to the next float, away from zero."""
    return call("spacing", x, **options)


def sinc(x: ArrayLike) -> Array:
    """sin(pi * x) / (pi * x), which is 1 at 0."""
    return call("sinc", x)
