"""Products of elements, in Python's big integers. Floats keep 200 bits, and are rounded once."""

import math

import numpy as np

from . import exact
from .reductions import Cells
from .segments import with_resets

KEPT_BITS = 200


class Product:
    """n * 2**exponent, times `special`, which takes the signs, zeros, infinities and NaN."""

    def __init__(self, dtype):
        self.n, self.exponent, self.special = 1, 0, 1.0
        self.nearest = exact.rounder(dtype) if dtype.kind == "f" else None

    def times(self, factor):
        if not self.nearest:
            self.n *= factor
        elif factor == 0 or not math.isfinite(factor):
            self.special *= factor
        else:
            self.special *= math.copysign(1, factor)
            numerator, denominator = abs(factor).as_integer_ratio()
            self.n *= numerator
            dropped = max(self.n.bit_length() - KEPT_BITS, 0)
            self.n >>= dropped
            self.exponent += dropped + 1 - denominator.bit_length()
        return self

    def value(self):
        if not self.nearest:
            return self.n
        if abs(self.special) != 1:
            return self.special
        return self.special * self.nearest(self.n, max(self.exponent, -5000))


def _factors(x, dtype):
    x = np.asarray(x)
    dtype = np.prod(x.ravel()[:0], dtype=dtype).dtype
    return x.astype(dtype) if x.dtype.kind == "f" != dtype.kind else x, dtype


def prod(x, axis=None, dtype=None, *, initial=1, **extent):
    x, dtype = _factors(x, dtype)
    cells = Cells(x, axis, **extent)
    starts = np.broadcast_to(np.asarray(initial, dtype), cells.shape).ravel().tolist()
    products = [Product(dtype).times(start) for start in starts]
    for cell, factor in zip(cells.cell.tolist(), cells.values.tolist(), strict=True):
        products[cell].times(factor)
    return cells.result(np.array([product.value() for product in products], dtype))


def cumprod(x, axis=None, dtype=None, exclusive=False):
    x, dtype = _factors(np.ravel(x) if axis is None else x, dtype)
    lines = np.moveaxis(x, axis or 0, -1)
    result = np.empty(lines.shape, dtype)
    for line in np.ndindex(lines.shape[:-1]):
        product = Product(dtype)
        values = [1, *(product.times(factor).value() for factor in lines[line].tolist())]
        result[line] = values[:-1] if exclusive else values[1:]
    return np.moveaxis(result, -1, axis or 0)


def without_nan(function, neutral):
    return lambda x, *rest, **options: function(
        np.where(np.isnan(x), np.asarray(x).dtype.type(neutral), x), *rest, **options
    )


def cumulative(scan, neutral):
    def in_the_standards_spelling(x, axis=0, dtype=None, include_initial=False):
        result = scan(np.atleast_1d(x), axis, dtype)
        return np.insert(result, 0, neutral, axis) if include_initial else result

    return in_the_standards_spelling


PRODUCTS = {
    "prod": prod,
    "nanprod": without_nan(prod, 1),
    "cumprod": with_resets(cumprod),
    "nancumprod": without_nan(with_resets(cumprod), 1),
    "cumulative_prod": cumulative(cumprod, 1),
}
