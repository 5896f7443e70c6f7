"""Functions that are sampled at points: where those lie, and what is made of the samples."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike

__all__ = [
    "bartlett",
    "blackman",
    "ediff1d",
    "geomspace",
    "hamming",
    "hanning",
    "logspace",
    "polyder",
    "polyfit",
    "polyval",
    "trapezoid",
    "trapz",
    "unwrap",
]


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
) -> Array:
    """num powers of the base, whose exponents are evenly spaced from start to stop."""
    return call(
        "logspace", start, stop, num=num, endpoint=endpoint, base=base, dtype=dtype, axis=axis
    )


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
) -> Array:
    """num values from start to stop, each the same multiple of the one before."""
    return call("geomspace", start, stop, num=num, endpoint=endpoint, dtype=dtype, axis=axis)


def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: SupportsIndex = -1
) -> Array:
    """The integral along an axis by the trapezoidal rule, at the points x or at steps of dx."""
    return call("trapezoid", y, x=x, dx=dx, axis=axis)


def trapz(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: SupportsIndex = -1
) -> Array:
    """The older name of `trapezoid`."""
    return call("trapz", y, x=x, dx=dx, axis=axis)


def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences of the flattened array, with values after and before them."""
    return call("ediff1d", ary, to_end=to_end, to_begin=to_begin)


def unwrap(
    p: ArrayLike,
    discont: float | None = None,
    axis: SupportsIndex = -1,
    *,
    period: float | None = None,
) -> Array:
    """Adds whole periods, by default of 2 pi, to take out jumps of over half of one."""
    return call("unwrap", p, discont=discont, axis=axis, period=period)


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """A polynomial at x. Its coefficients begin with that of the highest power."""
    return call("polyval", p, x)


def polyder(p: ArrayLike, m: SupportsIndex = 1) -> Array:
    """The coefficients of a polynomial's derivative, or of its m-th."""
    return call("polyder", p, m=m)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: SupportsIndex,
    rcond: None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool = False,
) -> Array:
    """The coefficients of the polynomial that fits the points best, by least squares."""
    return call("polyfit", x, y, deg, rcond=rcond, full=full, w=w, cov=cov)


def hanning(M: SupportsIndex) -> Array:
    """The Hann window of M points."""
    return call("hanning", M)


def hamming(M: SupportsIndex) -> Array:
    """The Hamming window of M points."""
    return call("hamming", M)


def blackman(M: SupportsIndex) -> Array:
    """The Blackman window of M points."""
    return call("blackman", M)


def bartlett(M: SupportsIndex) -> Array:
    """The triangular window of M points."""
    return call("bartlett", M)
