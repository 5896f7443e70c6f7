"""Arithmetic and rounding, element by element."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex, Unpack, cast

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Output, UfuncOptions

__all__ = [
    "abs",
    "absolute",
    "add",
    "around",
    "ceil",
    "clip",
    "conj",
    "conjugate",
    "divide",
    "divmod",
    "fix",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "imag",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "nan_to_num",
    "negative",
    "positive",
    "pow",
    "power",
    "real",
    "reciprocal",
    "remainder",
    "rint",
    "round",
    "sign",
    "square",
    "subtract",
    "true_divide",
    "trunc",
]


def add(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 + x2. Integers wrap."""
    return call("add", x1, x2, **options)


def subtract(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 - x2. Integers wrap."""
    return call("subtract", x1, x2, **options)


def multiply(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 * x2. Integers wrap."""
    return call("multiply", x1, x2, **options)


def divide(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 / x2, as floats."""
    return call("divide", x1, x2, **options)


def floor_divide(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 // x2, the quotient rounded down. An integer divided by 0 gives 0."""
    return call("floor_divide", x1, x2, **options)


def mod(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 % x2, the remainder that has the sign of x2."""
    return call("mod", x1, x2, **options)


def power(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x1 ** x2. A negative power of an integer is an error."""
    return call("power", x1, x2, **options)


def negative(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """-x."""
    return call("negative", x, **options)


def abs(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The absolute value."""
    return call("abs", x, **options)


def sign(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """-1, 0 or 1, in the dtype of x. NaN stays NaN."""
    return call("sign", x, **options)


def square(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """x * x."""
    return call("square", x, **options)


def minimum(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The smaller of each pair. NaN wins, and -0 is below +0."""
    return call("minimum", x1, x2, **options)


def maximum(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The larger of each pair. NaN wins, and +0 is above -0."""
    return call("maximum", x1, x2, **options)


def clip(
    a: ArrayLike,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Output | None = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
) -> Array:
    """Limits the values to an interval. Either bound may be None, or have NumPy's older name."""
    return call("clip", a, a_min=a_min, a_max=a_max, out=out, min=min, max=max)


def floor(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Rounds down. Integers stay as they are."""
    return call("floor", x, **options)


def ceil(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Rounds up. Integers stay as they are."""
    return call("ceil", x, **options)


def trunc(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Rounds toward zero. Integers stay as they are."""
    return call("trunc", x, **options)


def rint(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """Rounds to the nearest whole float, with ties to even."""
    return call("rint", x, **options)


def round(a: ArrayLike, decimals: SupportsIndex = 0, out: Output | None = None) -> Array:
    """Rounds to a number of decimals, which may be negative, with ties to even."""
    return call("round", a, decimals=decimals, out=out)


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """Replaces NaN and the infinities, the latter by default with the largest finite values."""
    new = call("nan_to_num", x, copy=copy, nan=nan, posinf=posinf, neginf=neginf)
    return cast("Array", x) if new is None else new


def positive(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """+x."""
    return call("positive", x, **options)


def reciprocal(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """1 / x, in the dtype of x. So that of an integer is 0, unless it is 1 or -1."""
    return call("reciprocal", x, **options)


def divmod(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> tuple[Array, Array]:
    """x1 // x2 and x1 % x2."""
    return call("divmod", x1, x2, **options)


def fmod(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The remainder that has the sign of x1, as in C."""
    return call("fmod", x1, x2, **options)


def fmin(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The smaller of each pair. A NaN loses to a number."""
    return call("fmin", x1, x2, **options)


def fmax(x1: ArrayLike, x2: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The larger of each pair. A NaN loses to a number."""
    return call("fmax", x1, x2, **options)


def real(val: ArrayLike, /) -> Array:
    """The values themselves, since no dtype is complex."""
    return call("real", val)


def imag(val: ArrayLike, /) -> Array:
    """Zeros, since no dtype is complex."""
    return call("imag", val)


def conj(x: ArrayLike, /, **options: Unpack[UfuncOptions]) -> Array:
    """The same values, since no dtype is complex."""
    return call("conj", x, **options)


absolute = abs
around = round
conjugate = conj
fix = trunc
pow = power
remainder = mod
true_divide = divide
