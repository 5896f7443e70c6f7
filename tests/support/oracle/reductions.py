"""Reductions with any axes, where=, initial= and by=, and what is built on them."""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import exact
from .groups import GroupBy


class Cells:
    """The elements that count, and the cell of the result that each goes to."""

    def __init__(self, x, axis=None, keepdims=False, where=True, by=None, groups=None):
        self.x = x = np.asarray(x)
        if axis is None:
            axis = range(x.ndim) if by is None else 0
        self.axes = sorted(normalize_axis_tuple(axis, x.ndim)) if x.ndim else []
        self.keepdims, self.spans_rows = keepdims, 0 in self.axes
        self.mask = np.broadcast_to(where, x.shape)
        kept = [k for k in range(x.ndim) if k not in self.axes]
        shape = [x.shape[k] if k in kept else 1 for k in range(x.ndim)]
        self.cell = self.places(kept)
        if by is not None:
            groups = len(by) if isinstance(by, GroupBy) else groups
            key = np.broadcast_to(np.reshape(by, (-1, *[1] * (x.ndim - 1))), x.shape)[self.mask]
            key = key.astype(np.int64)
            shape[0] = int(key.max(initial=-1) + 1 if groups is None else groups)
            if ((key < 0) | (key >= shape[0])).any():
                raise IndexError("a key is out of range")
            self.cell = self.cell + key * math.prod(shape[1:])
            kept = [0, *kept]
        self.shape = tuple(shape if keepdims else (shape[k] for k in kept))
        self.values = x[self.mask]

    def places(self, axes):
        """Of the elements that count, in C order over those axes."""
        shape = [n if k in axes else 1 for k, n in enumerate(self.x.shape)]
        return np.broadcast_to(np.arange(math.prod(shape)).reshape(shape), self.x.shape)[self.mask]

    def add(self, terms):
        totals = np.zeros(math.prod(self.shape), terms.dtype)
        np.add.at(totals, self.cell, terms)
        return totals

    def counts(self):
        return self.result(self.add(np.ones(len(self.cell), np.int64)))

    def result(self, flat):
        return flat.reshape(self.shape)[()]

    def in_numpy(self, function, dtype, **options):
        """For reductions within rows, which only promise float64."""
        x = self.x.astype(np.longdouble) if dtype.kind == "f" else self.x
        options |= {"axis": tuple(self.axes), "keepdims": self.keepdims}
        return function(x, where=True if self.mask.all() else self.mask, **options)


def _skipping_nan(function):
    def skipping(x, *positional, where=True, **options):
        return function(x, *positional, where=where & ~np.isnan(x), **options)

    return skipping


# By the id of a sum across rows: itself, so that the id stays its own, and its terms' origin.
_SUMS = {}


def _with_initial(cells, initial, dtype):
    """The exact sums of the cells and `initial`. An earlier sum of as many rows is not rounded."""
    sums = exact.sums(cells.values, cells.add)
    if initial is None:
        return sums
    _, earlier, origin = _SUMS.get(id(initial), (None, None, None))
    if origin != (len(cells.x), cells.shape, dtype):
        rounded = np.broadcast_to(np.asarray(initial).astype(dtype), cells.shape)
        earlier = exact.sums(rounded.reshape(1, -1))
    return sums + earlier


def total(x, axis=None, dtype=None, *, initial=None, **extent):
    x = np.asarray(x)
    dtype = np.sum(x.ravel()[:0], dtype=dtype).dtype
    cells = Cells(x.astype(dtype) if x.dtype.kind == "f" != dtype.kind else x, axis, **extent)
    if not cells.spans_rows:
        within = cells.in_numpy(np.sum, dtype)
        return (within if initial is None else within + np.asarray(initial, dtype)).astype(dtype)
    sums = _with_initial(cells, initial, dtype)
    result = cells.result(sums.rounded(dtype))
    if not isinstance(extent.get("by"), GroupBy):
        _SUMS[id(result)] = result, sums, (len(x), cells.shape, dtype)
    return result


def _moment(plain, exactly, x, axis=None, dtype=None, ddof=None, correction=None, **extent):
    ddof = correction if ddof is None else ddof
    cells, options = Cells(x, axis, **extent), {} if ddof is None else {"ddof": ddof}
    dtype = np.dtype(dtype or (cells.x.dtype if cells.x.dtype.kind == "f" else np.float64))
    if not cells.spans_rows:
        return cells.in_numpy(plain, dtype, **options).astype(dtype)
    return cells.result(exactly(cells.values, dtype, add=cells.add, **options))


mean = partial(_moment, np.mean, exact.mean)
var = partial(_moment, np.var, exact.variance)
std = partial(_moment, np.std, partial(exact.variance, root=True))


def _nan_spread(function, x, axis=None, dtype=None, ddof=0, **extent):
    spread = _skipping_nan(function)(x, axis, dtype, ddof, **extent)
    if np.asarray(x).dtype.kind != "f":
        return spread
    return np.where(_skipping_nan(Cells)(x, axis, **extent).counts() > ddof, spread, np.nan)[()]


def count_nonzero(x, axis=None, *, initial=0, **extent):
    cells = Cells(x, axis, **extent)
    return cells.result(cells.add((cells.values != 0).astype(np.int64))) + initial


def any_true(x, axis=None, *, initial=False, **extent):
    return (count_nonzero(x, axis, **extent) > 0) | initial


def all_true(x, axis=None, *, initial=True, **extent):
    return (count_nonzero(np.asarray(x) == 0, axis, **extent) == 0) & initial


def _winners(values, cell, sign, nan_wins=True, zeros_differ=True):
    """The cells that have values, and the index of the first extreme value of each."""
    rank = 2 * np.unique(values, return_inverse=True)[1]
    if zeros_differ and values.dtype.kind == "f":
        rank -= np.signbit(values) & (values == 0)
    order = np.lexsort((-sign * rank, np.isnan(values) != nan_wins, cell))
    filled, first = np.unique(cell[order], return_index=True)
    return filled, order[first]


def _extreme(sign, nan_wins, x, axis=None, *, initial=None, **extent):
    cells = Cells(x, axis, **extent)
    values, cell, size = cells.values, cells.cell, math.prod(cells.shape)
    if initial is not None:
        starts = np.broadcast_to(np.asarray(initial, values.dtype), cells.shape)
        values, cell = np.append(values, starts), np.append(cell, np.arange(size))
    filled, winners = _winners(values, cell, sign, nan_wins)
    if len(filled) < size:
        raise ValueError("a cell is empty")
    return cells.result(values[winners])


def _or_initial(cells, result, initial):
    if initial is None and not np.all(cells.counts()):
        raise ValueError("a cell is empty")
    return result if initial is None else np.where(cells.counts(), result, initial)[()]


def _place_of_extreme(sign, x, axis=None, *, initial=None, **extent):
    cells = Cells(x, axis, **extent)
    filled, winners = _winners(cells.values, cells.cell, sign, zeros_differ=False)
    places = np.zeros(math.prod(cells.shape), np.int64)
    places[filled] = cells.places(cells.axes)[winners]
    return _or_initial(cells, cells.result(places), initial)


def ptp(x, axis=None, *, initial=None, **extent):
    cells = Cells(x, axis, **extent)
    ends = np.zeros((2, math.prod(cells.shape)), cells.x.dtype)
    for end, sign in zip(ends, (1, -1), strict=True):
        filled, winners = _winners(cells.values, cells.cell, sign)
        end[filled] = cells.values[winners]
    return _or_initial(cells, cells.result(ends[0] - ends[1]), initial)


def average(x, axis=None, weights=None, returned=False, **extent):
    x = np.asarray(x)
    dtype = x.dtype if x.dtype.kind == "f" else np.dtype(np.float64)
    if weights is None:
        result, scale = mean(x, axis, **extent), Cells(x, axis, **extent).counts()
    else:
        weights = np.asarray(weights)
        dtype = np.result_type(dtype, weights)
        if weights.shape != x.shape:
            along = normalize_axis_tuple(axis or 0, x.ndim)
            weights = weights.reshape(weights.shape + (1,) * (x.ndim - weights.ndim))
            weights = np.broadcast_to(np.moveaxis(weights, range(len(along)), along), x.shape)
        scale = total(weights, axis, np.float64, **extent)
        result = total(x.astype(np.float64) * weights, axis, **extent) / scale
    return (result.astype(dtype), scale.astype(dtype)) if returned else result.astype(dtype)


def bincount(x, weights=None, minlength=0):
    counts = np.bincount(np.asarray(x, np.int64), minlength=minlength)
    return counts if weights is None else total(weights, 0, np.float64, by=x, groups=len(counts))


def histogramdd(sample, bins=10, range=None, density=False, weights=None):
    counts, edges = np.histogramdd(sample, bins, range)
    if weights is not None:
        points = np.reshape(sample, (len(sample), len(edges))).T if hasattr(sample, "T") else sample
        points = np.asarray(points)
        pairs = list(zip(points, edges, strict=True))
        inside = np.all([(x >= ends[0]) & (x <= ends[-1]) for x, ends in pairs], axis=0)
        bin_of = [np.searchsorted(ends, x, side="right") - 1 for x, ends in pairs]
        cell = np.ravel_multi_index(bin_of, counts.shape, mode="clip")
        sums = total(weights, 0, np.float64, by=cell, groups=counts.size, where=inside)
        counts = sums.reshape(counts.shape)
    if density:
        whole = total(counts)
        for widths in np.ix_(*map(np.diff, edges)):
            counts = counts / widths
        counts = counts / whole
    return counts, edges


def histogram2d(x, y, bins=10, range=None, density=False, weights=None):
    if hasattr(bins, "__len__") and len(bins) != 2:
        bins = [bins, bins]
    counts, edges = histogramdd([x, y], bins, range, density, weights)
    return counts, *edges


def _in_long_double(function, *arrays, **options):
    arrays = [np.asarray(x) for x in arrays]
    dtype = np.result_type(*arrays)
    if dtype.kind != "f":
        return function(*arrays, **options)
    return function(*(x.astype(np.longdouble) for x in arrays), **options).astype(dtype)


def norm(x, ord=None, axis=None, keepdims=False):
    x = np.asarray(x)
    floats = x if x.dtype.kind == "f" else x.astype(np.float64)
    return _in_long_double(np.linalg.norm, floats, ord=ord, axis=axis, keepdims=keepdims)


def _second_moments(function, *arrays, dtype=np.float64, **options):
    return function(*arrays, dtype=np.longdouble, **options).astype(dtype)[()]


_AS_IN_NUMPY = ["transpose", "swapaxes", "moveaxis", "squeeze", "expand_dims", "outer"]

REDUCTIONS = {name: getattr(np, name) for name in _AS_IN_NUMPY} | {
    "sum": total,
    "mean": mean,
    "var": var,
    "std": std,
    "nansum": _skipping_nan(total),
    "nanmean": _skipping_nan(mean),
    "nanvar": partial(_nan_spread, var),
    "nanstd": partial(_nan_spread, std),
    "count_nonzero": count_nonzero,
    "any": any_true,
    "all": all_true,
    "ptp": ptp,
    "average": average,
    "bincount": bincount,
    "histogram2d": histogram2d,
    "histogramdd": histogramdd,
    "matmul": partial(_in_long_double, np.matmul),
    "dot": partial(_in_long_double, np.dot),
    "tensordot": lambda a, b, axes=2: _in_long_double(np.tensordot, a, b, axes=axes),
    "einsum": lambda terms, a, b: _in_long_double(partial(np.einsum, terms), a, b),
    "inner": partial(_in_long_double, np.inner),
    "vdot": partial(_in_long_double, np.vdot),
    "cross": np.cross,
    "trace": np.trace,
    "vecdot": partial(_in_long_double, np.vecdot),
    "linalg": SimpleNamespace(norm=norm),
    "cov": partial(_second_moments, np.cov),
    "corrcoef": partial(_second_moments, np.corrcoef),
}
for _name, _sign in ("min", -1), ("max", 1):
    REDUCTIONS[_name] = REDUCTIONS[f"a{_name}"] = partial(_extreme, _sign, True)
    REDUCTIONS[f"nan{_name}"] = partial(_extreme, _sign, False)
    REDUCTIONS[f"arg{_name}"] = partial(_place_of_extreme, _sign)
    REDUCTIONS[f"nanarg{_name}"] = _skipping_nan(REDUCTIONS[f"arg{_name}"])
