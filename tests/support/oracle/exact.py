"""Sums and statistics in Python's big integers, rounded once.

Each works down a 2-D array, unless `add` says how to sum an array of x's shape.
"""

import math
from dataclasses import dataclass

import numpy as np

GUARD_BITS = 128  # of a quotient or root, so that one sticky bit decides its rounding


def rounder(dtype):
    """A function that gives the float of `dtype` nearest to n * 2**exponent, ties to even."""
    info = np.finfo(dtype)
    precision, lowest, highest = info.nmant + 1, info.minexp - info.nmant, info.maxexp

    def nearest(n, exponent):
        if n == 0:
            return 0.0
        size = abs(n)
        drop = max(size.bit_length() - precision, lowest - exponent, 0)
        kept = size >> drop
        twice_rest = (size - (kept << drop)) << 1
        if twice_rest + (kept & 1) > 1 << drop:
            kept += 1
        exponent += drop
        overflows = kept and kept.bit_length() + exponent > highest
        value = math.inf if overflows else math.ldexp(kept, exponent)
        return value if n > 0 else -value

    return nearest


def scaled(x):
    """(n, exponent) with x == n * 2**exponent, counting NaN and infinities as zero."""
    if x.dtype.kind != "f":
        return (x.astype(np.uint8) if x.dtype.kind == "b" else x).astype(object), 0
    fraction, power = np.frexp(np.where(np.isfinite(x), x, 0).astype(np.float64))
    lowest = int(power.min(initial=0))
    digits = np.ldexp(fraction, 53).astype(np.int64).astype(object)
    return digits << (power - lowest).astype(object), lowest - 53


def _non_finite(x):
    """Only the NaN and infinities of x, whose sum does not depend on the order."""
    return np.where(np.isfinite(x), 0, x).astype(np.float64)


def _finish(totals, exponent, non_finite, dtype):
    if np.dtype(dtype).kind != "f":
        return np.array(totals.tolist(), dtype).reshape(totals.shape)  # raises on overflow
    nearest = rounder(dtype)
    finite = np.reshape([nearest(n, exponent) for n in totals.ravel().tolist()], totals.shape)
    return np.where(non_finite == 0, finite, non_finite).astype(dtype)


def _down(x):
    return x.sum(axis=0)


@dataclass
class Sums:
    """Each is n * 2**exponent, plus the sum of its NaN and infinities."""

    n: np.ndarray
    exponent: int
    non_finite: np.ndarray

    def __add__(self, other):
        exponent = min(self.exponent, other.exponent)
        n = (self.n << self.exponent - exponent) + (other.n << other.exponent - exponent)
        return Sums(n, exponent, self.non_finite + other.non_finite)

    def rounded(self, dtype):
        return _finish(self.n, self.exponent, self.non_finite, dtype)


def sums(x, add=_down):
    n, exponent = scaled(x)
    return Sums(add(n), exponent, add(_non_finite(x)))


def total(x, dtype):
    return sums(x).rounded(dtype)


def running_total(x, dtype):
    n, exponent = scaled(x)
    return _finish(n.cumsum(axis=0), exponent, _non_finite(x).cumsum(axis=0), dtype)


def _quotient(numerator, denominator, exponent, dtype, root=False):
    """numerator / denominator * 2**exponent, with a square root of the quotient if asked."""
    if denominator <= 0:
        return math.inf if numerator else math.nan
    guard = GUARD_BITS + denominator.bit_length()
    digits, rest = divmod(abs(numerator) << (2 * guard if root else guard), denominator)
    if root:
        square, digits = digits, math.isqrt(digits)
        rest = rest or square - digits * digits
    digits = 2 * digits + (rest != 0)
    return rounder(dtype)(digits if numerator >= 0 else -digits, exponent - guard - 1)


def _counts(x, add):
    return add(np.ones(x.shape, np.int64)).tolist()


def mean(x, dtype, add=_down):
    of_x = sums(x, add)
    pairs = zip(of_x.n, _counts(x, add), strict=True)
    finite = [_quotient(int(n), count, of_x.exponent, dtype) for n, count in pairs]
    return np.where(of_x.non_finite == 0, finite, of_x.non_finite).astype(dtype)


def variance(x, dtype, ddof=0, root=False, add=_down):
    n, exponent = scaled(x)
    exponent *= 1 if root else 2
    finite = [
        _quotient(
            int(count * squares - plain**2), count * (count - int(ddof)), exponent, dtype, root
        )
        for count, plain, squares in zip(_counts(x, add), add(n), add(n * n), strict=True)
    ]
    return np.where(add(_non_finite(x)) == 0, finite, np.nan).astype(dtype)
