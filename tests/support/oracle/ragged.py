"""Ragged arrays, as lists of rows that are worked on one by one."""

import h5py
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

ELEMENTWISE = "astype clip isin maximum minimum power round where"
REDUCTIONS = """all any argmax argmin count_nonzero max mean median min nanargmax nanmax nanmean
    nanmin nansum nanvar prod ptp std sum var"""
WITHIN_ROWS = "argsort cummax cummin cumsum diff flip sort"


class Ragged(NDArrayOperatorsMixin):
    def __init__(self, rows, like):
        """`like` has the dtype and the later axes of a row, since there may be none."""
        self.rows, self.empty = list(rows), np.asarray(like)[:0]
        self.dtype, self.ndim = self.empty.dtype, self.empty.ndim + 1
        self.lengths = np.array([len(row) for row in self.rows], np.int64)
        self.offsets = np.concatenate([[0], np.cumsum(self.lengths)])
        self.values = np.concatenate([self.empty, *self.rows])

    def __len__(self):
        return len(self.rows)

    def __array__(self, dtype=None, copy=None):
        return np.fromiter(self.rows, h5py.vlen_dtype(self.dtype), len(self))

    def __array_ufunc__(self, ufunc, method, *operands, **options):
        return elementwise(ufunc, *operands, **options)

    def each(self, function, *beside):
        """The ragged array of function(row, ...)."""
        rows = [function(*items) for items in zip(self.rows, *beside, strict=True)]
        return Ragged(rows, rows[0] if rows else self.empty)

    def stacked(self, results, like):
        return np.array(results, like.dtype).reshape(len(results), *like.shape)

    def pad(self, n, fill=False):
        dtype = np.result_type(self.dtype, fill) if self.dtype.names is None else self.dtype
        padded = np.full((len(self), n, *self.empty.shape[1:]), fill, dtype)
        for into, row in zip(padded, self.rows, strict=True):
            into[: len(row)] = row[:n]
        return padded

    def __getitem__(self, index):
        if isinstance(index, str):
            return Ragged([row[index] for row in self.rows], self.empty[index])
        if isinstance(index, Ragged):
            return self.each(lambda row, places: row[places], index.rows)
        which, *rest = index if isinstance(index, tuple) else (index,)
        numbers, sample = (
            np.arange(len(self))[which],
            np.zeros((1, *self.empty.shape[1:]), self.dtype),
        )
        if not numbers.ndim:
            return self.rows[numbers][tuple(rest)]
        if not rest or isinstance(rest[0], slice):
            return Ragged([self.rows[i][tuple(rest)] for i in numbers], sample[tuple(rest)])
        places = np.broadcast_to(rest[0], numbers.shape)
        picked = [self.rows[i][(k, *rest[1:])] for i, k in zip(numbers, places, strict=True)]
        return self.stacked(picked, sample[(0, *rest[1:])])


def ragged(values, offsets=None, lengths=None):
    values = np.asarray(values)
    offsets = np.concatenate([[0], np.cumsum(lengths)]) if offsets is None else np.asarray(offsets)
    if offsets[0] != 0 or offsets[-1] != len(values) or np.any(np.diff(offsets) < 0):
        raise ValueError("bad offsets")
    offsets = offsets.astype(np.int64)
    return Ragged([values[a:b] for a, b in zip(offsets, offsets[1:], strict=False)], values)


def elementwise(function, *operands, **options):
    like = next(x for x in operands if isinstance(x, Ragged))

    def flat(x):
        if isinstance(x, Ragged):
            if not np.array_equal(x.lengths, like.lengths):
                raise ValueError("the rows differ in length")
            return x.values
        if not isinstance(x, np.ndarray) or not x.ndim:
            return x
        return np.repeat(np.asarray(x[:, 0] if x.ndim > 1 else x), like.lengths, axis=0)

    return ragged(function(*map(flat, operands), **options), like.offsets)


def reduction(function, x, axis=None, **options):
    if axis is None:
        return function(x.values, **options)
    like = np.asarray(function(np.ones((1, *x.empty.shape[1:]), x.dtype), axis=0, **options))
    return x.stacked([function(row, axis=0, **options) for row in x.rows], like)


def within_rows(function, x, axis=1, **options):
    rows = [function(row, axis=0, **options) for row in x.rows]
    return Ragged(rows, function(x.empty, axis=0, **options))


def concatenate(_, parts, axis=0):
    like = np.concatenate([part.empty for part in parts])
    if axis == 0:
        return Ragged([row.astype(like.dtype) for part in parts for row in part.rows], like)
    return Ragged(map(np.concatenate, zip(*(part.rows for part in parts), strict=True)), like)


def hash64(function, x, seed=0):
    seeds = np.broadcast_to(seed, len(x))
    hashes = [function(row[np.newaxis], each)[0] for row, each in zip(x.rows, seeds, strict=True)]
    return np.array(hashes, np.uint64)


def _offered(way, function):
    def either(*arguments, **options):
        listed = arguments[0] if arguments and isinstance(arguments[0], list) else ()
        if any(isinstance(x, Ragged) for x in (*arguments, *listed)):
            return way(function, *arguments, **options)
        return function(*arguments, **options)

    for method in ("at", "reduce", "accumulate", "outer", "reduceat"):
        if hasattr(function, method):
            setattr(either, method, getattr(function, method))
    return either


def with_ragged(functions):
    """`ragged`, and those functions in forms that take what it gives."""
    ways = {"concatenate": concatenate, "hash64": hash64}
    for way, names in (
        (elementwise, ELEMENTWISE),
        (reduction, REDUCTIONS),
        (within_rows, WITHIN_ROWS),
    ):
        ways |= dict.fromkeys(names.split(), way)
    return {name: _offered(way, functions[name]) for name, way in ways.items()} | {"ragged": ragged}
