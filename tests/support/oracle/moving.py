"""Sorting, picking and scattering rows. What is only reordered is indexed, so it keeps its type."""

import numpy as np

from . import exact
from .files import Array, encoded, inheriting
from .joins import take_or_fill


def _comparable(x):
    x = np.asarray(x)
    return encoded(x) if x.dtype.kind in "OSU" else x


def _flat(x):
    return x[np.ones(np.shape(x), bool)] if isinstance(x, Array) else np.ravel(x)


def _along(x, axis):
    return (_flat(x), 0) if axis is None else (np.asanyarray(x), axis % np.ndim(x))


def _pick(x, index, axis):
    return x[(slice(None),) * axis + (index,)]


def argsort(x, axis=-1, kind=None, stable=None, descending=False):
    keys = _comparable(x)
    if descending:
        ranks = np.unique(keys, return_inverse=True)[1].reshape(keys.shape)
        keys = np.where(keys == keys, -ranks, 1)  # NaN stays last
    return np.argsort(keys, axis, kind="stable")


def sort(x, axis=-1, kind=None, stable=None, descending=False):
    x, axis = _along(x, axis)
    return np.take_along_axis(x, argsort(x, axis, descending=descending), axis)


def lexsort(keys, axis=-1):
    return np.lexsort([_comparable(key) for key in keys], axis)


def topk(x, k, axis=-1):
    ranks = np.unique(np.asarray(x), return_inverse=True)[1].reshape(np.shape(x))
    return np.take(argsort(-ranks, axis), np.arange(k), axis or 0)


def take(x, indices, axis=None, mode="raise", fill_value=None):
    x, axis = _along(x, axis)
    if mode == "fill":
        return take_or_fill(x, indices, axis, fill_value)
    return _pick(x, np.take(np.arange(x.shape[axis]), np.asarray(indices, int), mode=mode), axis)


def repeat(x, repeats, axis=None):
    x, axis = _along(x, axis)
    return _pick(x, np.repeat(np.arange(x.shape[axis]), np.asarray(repeats, int)), axis)


def unique(x, return_index=False, return_inverse=False, return_counts=False, **options):
    _, first, inverse, counts = np.unique(_comparable(x), True, True, True, **options)
    if options.get("axis") is None:
        x, inverse = _flat(x), inverse.reshape(np.shape(x))
    else:
        inverse = inverse.ravel()
    asked = [(first, return_index), (inverse, return_inverse), (counts, return_counts)]
    more = [part for part, wanted in asked if wanted]
    return (x[first], *more) if more else x[first]


def intersect1d(a, b, assume_unique=False, return_indices=False):
    common, in_a, in_b = np.intersect1d(_comparable(a), _comparable(b), return_indices=True)
    if "O" in (np.asarray(a).dtype.kind, np.asarray(b).dtype.kind):
        common = common.astype(object)
    return (common, in_a, in_b) if return_indices else common


def _updates(base, index, rows):
    """Each row that is hit, with the updates that hit it, in order."""
    index = np.arange(len(base))[np.asarray(index, int)]
    if type(rows) in (bool, int, float):
        rows = np.array(rows, base.dtype)
    rows = np.broadcast_to(np.asarray(rows), index.shape + base.shape[1:])
    index, rows = index.ravel(), rows.reshape(index.size, *base.shape[1:])
    order = np.argsort(index, kind="stable")
    hit, starts = np.unique(index[order], return_index=True)
    return zip(hit, np.split(rows[order], starts[1:]), strict=False)


def _total(rows, dtype):
    return exact.total(rows.reshape(len(rows), -1), dtype).reshape(rows.shape[1:])


def put_rows(base, index, rows):
    result = np.array(base)
    for row, updates in _updates(result, index, encoded(rows) if isinstance(rows, str) else rows):
        result[row] = updates[-1]
    return inheriting(result, base.stored) if result.dtype.kind in "OSV" else result


def add_rows(base, index, rows):
    result = np.array(base)
    result += 0  # an exact sum is never -0
    for row, updates in _updates(result, index, rows):
        result[row] = _total(np.concatenate([result[row][None], updates]), result.dtype)
    return result


def update_rows(base, index, rows, alpha, beta):
    result, alpha, beta = np.array(base), np.float64(alpha), np.float64(beta)
    for row, updates in _updates(result, index, rows):
        kept = result[row].astype(np.float64) * (1 - len(updates) * alpha * beta)
        result[row] = kept + alpha * _total(updates, np.float64)
    return result


def _by_tuple(scatter):
    """Lets `scatter` take an index for each of the first axes, as base[i, j] does."""

    def call(base, index, *rest):
        if not isinstance(index, tuple):
            return scatter(base, index, *rest)
        first, later = base.shape[: len(index)], base.shape[len(index) :]
        places = np.arange(np.prod(first)).reshape(first)
        flat = base.reshape(places.size, *later)
        stored = getattr(base, "stored", None)
        result = scatter(inheriting(flat, stored), places[index], *rest).reshape(base.shape)
        return inheriting(result, stored) if result.dtype.kind in "OSV" else result

    return call


MOVING = {
    "argsort": argsort,
    "sort": sort,
    "lexsort": lexsort,
    "topk": topk,
    "take": take,
    "take_along_axis": np.take_along_axis,
    "repeat": repeat,
    "unique": unique,
    "intersect1d": intersect1d,
    "put_rows": _by_tuple(put_rows),
    "add_rows": _by_tuple(add_rows),
    "update_rows": _by_tuple(update_rows),
}
