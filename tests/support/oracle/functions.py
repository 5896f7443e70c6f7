"""The functions of a job: NumPy's own, except where Riffle promises more."""

import builtins
from functools import partial
from types import SimpleNamespace

import numpy as np

from . import exact
from .array_api import ARRAY_API
from .conventions import decode_time, unpack
from .everyday import EVERYDAY
from .files import Dataset, encoded, record
from .groups import with_groups
from .hashes import HASHES
from .joins import JOINS
from .layout import LAYOUT
from .moving import MOVING
from .products import PRODUCTS, cumulative, without_nan
from .ragged import with_ragged
from .reductions import REDUCTIONS
from .segments import with_resets
from .selecting import SELECTING
from .times import with_times
from .windows import WINDOWS

AS_IN_NUMPY = """
    bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 pi inf nan
    where abs sign square sqrt floor ceil rint trunc isnan isinf isfinite nan_to_num
    arange zeros ones full array linspace zeros_like ones_like reshape stack concatenate
    flatnonzero nonzero diff deg2rad rad2deg radians degrees
    fmod remainder divmod reciprocal true_divide subtract fabs heaviside copysign signbit nextafter
    isposinf isneginf real imag conj less greater_equal not_equal isclose allclose array_equal
    select
"""
WITHIN_TWO_ULP = """
    exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh hypot
    arcsin arccos arctan arctan2 asin acos atan atan2
    arcsinh arccosh arctanh asinh acosh atanh cbrt exp2 logaddexp logaddexp2
"""


def astype(x, dtype):
    is_dataset = isinstance(x, Dataset)
    x, dtype = np.asarray(x), np.dtype(dtype)
    if is_dataset and x.dtype.kind in "iu" and dtype.kind in "iu":
        x = np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max)
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x.astype(dtype)[()]
    limits, whole = np.iinfo(dtype), np.trunc(x.astype(np.float64))
    too_low, too_high = whole < float(limits.min), whole >= float(limits.max + 1)
    inside = np.where(too_low | too_high | np.isnan(whole), 0, whole).astype(dtype)
    above = np.where(too_high, dtype.type(limits.max), inside)
    return np.where(too_low, dtype.type(limits.min), above)[()]


def _in_higher_precision(function, *operands):
    dtype = function(*operands).dtype
    if dtype.kind != "f":
        return function(*operands)
    higher = np.longdouble if dtype == np.float64 else np.float64
    return function(*(np.asarray(x, dtype).astype(higher) for x in operands)).astype(dtype)


def power(base, exponent):
    if type(base) in (int, float) and type(exponent) in (int, float):
        return base**exponent
    if type(exponent) is int and exponent == 2:
        return base**2
    return _in_higher_precision(np.power, base, exponent)


def _round(a, decimals=None):
    if np.asarray(a).dtype.kind in "iu" and (decimals or 0) < 0:
        return astype(np.round(np.asarray(a, np.float64), decimals), np.asarray(a).dtype)
    return np.round(a, decimals or 0)


def _ordered(x):
    """Floats to integers in the same order, with -0 below +0; and back."""
    bits = x.view(f"i{x.itemsize}")
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def _extreme(function, *operands, **options):
    """Applies a NumPy minimum or maximum, whose choice between the zeros is arbitrary."""
    plain = np.asarray(function(*operands, **options))
    if plain.dtype.kind != "f":
        return plain[()]
    keys = function(*(_ordered(np.asarray(x, plain.dtype)) for x in operands), **options)
    return np.where(plain == 0, _ordered(np.asarray(keys)).view(plain.dtype), plain)[()]


minimum = partial(_extreme, np.minimum)
maximum = partial(_extreme, np.maximum)


def _extreme_of_numbers(function, a, b):
    return np.where(np.isnan(a), b, np.where(np.isnan(b), a, function(a, b)))[()]


def _running_extreme(ufunc, x, axis=None):
    return _extreme(ufunc.accumulate, np.ravel(x) if axis is None else x, axis=axis or 0)


def clip(x, low, high):
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def between(x, low, high):
    return (x >= low) & (x <= high)


def _across_rows(x, axis):
    return axis is None or axis % x.ndim == 0


def _as_columns(x, axis):
    return x.reshape(-1, 1) if axis is None else x.reshape(len(x), int(np.prod(x.shape[1:])))


def cumsum(x, axis=None, dtype=None, exclusive=False):
    x = np.ravel(x) if axis is None else np.asarray(x)
    axis = axis or 0
    dtype = np.cumsum(x[:0], dtype=dtype).dtype
    if exclusive and x.size:
        x = np.roll(x, 1, axis)
        np.moveaxis(x, axis, 0)[0] = 0
    if _across_rows(x, axis):
        return exact.running_total(_as_columns(x, 0), dtype).reshape(x.shape)
    return np.cumsum(x, axis, np.longdouble if dtype.kind == "f" else dtype).astype(dtype)


def histogram(x, bins=10, range=None, weights=None):
    counts, edges = np.histogram(x, bins, range, weights=weights)
    if weights is None:
        return counts, edges
    x, weights = np.ravel(x), np.ravel(weights)
    bin_of = np.searchsorted(edges, x, side="right") - 1 - (x == edges[-1])
    sums = [exact.total(weights[bin_of == i, None], counts.dtype) for i in np.arange(len(counts))]
    return np.concatenate(sums), edges


def _on_bytes(function):
    return lambda strings, other, **options: function(encoded(strings), encoded(other), **options)


FUNCTIONS = {name: getattr(np, name) for name in AS_IN_NUMPY.split()} | {
    "astype": astype,
    "power": power,
    **{name: partial(_in_higher_precision, getattr(np, name)) for name in WITHIN_TWO_ULP.split()},
    "round": _round,
    "around": lambda a, decimals=0: _round(a, decimals),
    "minimum": minimum,
    "maximum": maximum,
    "fmin": partial(_extreme_of_numbers, minimum),
    "fmax": partial(_extreme_of_numbers, maximum),
    "clip": clip,
    "between": between,
    "cummin": with_resets(partial(_running_extreme, np.minimum)),
    "cummax": with_resets(partial(_running_extreme, np.maximum)),
    "cumsum": with_resets(cumsum),
    "nancumsum": without_nan(with_resets(cumsum), 0),
    "cumulative_sum": cumulative(cumsum, 0),
    "histogram": histogram,
    "record": record,
    "unpack": unpack,
    "decode_time": decode_time,
    "strings": SimpleNamespace(
        **vars(np.strings)
        | {name: _on_bytes(getattr(np.strings, name)) for name in ("startswith", "endswith")}
    ),
}
FUNCTIONS |= ARRAY_API
FUNCTIONS |= EVERYDAY
FUNCTIONS |= HASHES
FUNCTIONS |= JOINS
FUNCTIONS |= LAYOUT
FUNCTIONS |= MOVING
FUNCTIONS |= PRODUCTS
FUNCTIONS |= REDUCTIONS
FUNCTIONS |= SELECTING
FUNCTIONS |= WINDOWS
FUNCTIONS |= with_times(FUNCTIONS)
FUNCTIONS |= with_groups(FUNCTIONS)
FUNCTIONS |= with_ragged(FUNCTIONS)


def _pythons_on_numbers(name, takes_list):
    """A bare name is Python's on Python's numbers, or on a list of them, and else NumPy's."""

    def call(first, *rest, **options):
        is_list = takes_list and isinstance(first, list | tuple | range)
        items = [*first, *rest] if is_list else [first, *rest]
        is_pythons = all(type(item) in (bool, int, float) for item in items)
        if is_pythons and not options and (is_list or rest or not takes_list):
            return getattr(builtins, name)(first, *rest)
        return FUNCTIONS[name](first, *rest, **options)

    return call


BUILT_IN = {name: _pythons_on_numbers(name, False) for name in ("abs", "round")}
BUILT_IN["divmod"] = divmod
BUILT_IN |= {name: _pythons_on_numbers(name, True) for name in ("sum", "min", "max", "any", "all")}
