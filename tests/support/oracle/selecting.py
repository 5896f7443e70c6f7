"""Quantiles and searches: NumPy's, with groups, masks and Riffle's few differences."""

from functools import partial

import numpy as np

from .files import encoded


def _of_values(function, values, q, options):
    """Of one cell. With no values it is NaN, and the distance between integers does not wrap."""
    typical = np.zeros(1, np.uint8 if values.dtype == bool and q else values.dtype)
    dtype = function(typical, *q, **options).dtype
    if not values.size:
        return np.full(np.shape(*q or [0]), np.nan, dtype)
    if q and values.dtype.kind != "f":
        exact = function(values.astype(object), *q, **options)
        return np.asarray(exact).astype(dtype if dtype.kind == "f" else values.dtype)
    return np.asarray(function(values, *q, **options))


def _in_cells(function, skips_nan, x, q, axis, keepdims, where, options):
    axes = range(x.ndim) if axis is None else np.atleast_1d(np.array(axis, int)) % x.ndim
    kept = [k for k in range(x.ndim) if k not in axes]
    counts = np.broadcast_to(where, x.shape) & ((x == x) | (not skips_nan))
    x_by_cell, counts = (np.transpose(a, [*kept, *axes]) for a in (x, counts))
    shape = x_by_cell.shape[: len(kept)]
    like = _of_values(function, np.zeros(1, x.dtype), q, options)
    result = np.empty(like.shape + shape, like.dtype)
    for cell in np.ndindex(shape):
        result[(..., *cell)] = _of_values(function, x_by_cell[cell][counts[cell]], q, options)
    if keepdims:
        shape = tuple(x.shape[k] if k in kept else 1 for k in range(x.ndim))
    return result.reshape(like.shape + shape)


def _quantile(function, skips_nan, x, *q, axis=None, keepdims=False, where=True, **options):
    x, by, groups = np.asarray(x), options.pop("by", None), options.pop("groups", None)
    if by is None:
        return _in_cells(function, skips_nan, x, q, axis, keepdims, where, options)[()]
    by, where, first = np.asarray(by), np.broadcast_to(where, x.shape), np.ndim(*q or [0])
    parts = [
        _in_cells(function, skips_nan, x[rows], q, axis or 0, keepdims, where[rows], options)
        for rows in (by == group for group in range(groups or by.max() + 1))
    ]
    return (np.concatenate if keepdims else np.stack)(parts, first)


def isin(x, among, **options):
    x, among = np.asarray(x), np.asarray(among)
    if x.dtype.kind in "OSU":
        return np.isin(encoded(x), encoded(among), **options)
    if {x.dtype.kind, among.dtype.kind} == {"i", "u"}:  # NumPy may go by way of float64
        x, among = x.astype(object), among.astype(object)
    elif among.dtype.kind == "f":  # NumPy finds integers that round to one float in each other
        x = x.astype(np.result_type(x, among))
    return np.isin(x, among, **options)[()]


SELECTING = {"isin": isin} | {
    name: getattr(np, name) for name in ("searchsorted", "digitize", "interp")
}
for _function in np.median, np.quantile, np.percentile:
    SELECTING[_function.__name__] = partial(_quantile, _function, False)
    SELECTING[f"nan{_function.__name__}"] = partial(_quantile, _function, True)
