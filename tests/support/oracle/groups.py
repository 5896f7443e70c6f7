"""groupby(), and the functions that work within its groups, one group at a time."""

import numpy as np

from .files import encoded
from .joins import take_or_fill


def _plain(key):
    """With one zero and one NaN."""
    key = np.asarray(key)
    if key.dtype.kind == "f":
        return np.where(np.isnan(key), np.nan, key + 0).astype(key.dtype)
    return key


def _ranks(key):
    key = np.asarray(key)
    if key.dtype.names:
        return GroupBy(*(key[name] for name in key.dtype.names)).index
    return np.unique(encoded(key) if key.dtype.kind in "OSUT" else key, return_inverse=True)[1]


class GroupBy:
    def __init__(self, *keys):
        if any(np.ndim(key) != 1 for key in keys):
            raise ValueError("a key has one value for each row")
        _, firsts, index, self.counts = np.unique(
            np.stack([_ranks(key) for key in keys], axis=1), True, True, True, axis=0
        )
        self.index = index.ravel()
        self.keys = tuple(_plain(key)[firsts] for key in keys)

    def __len__(self):
        return len(self.counts)

    def __array__(self, dtype=None, copy=None):
        return np.array(self.index, dtype)


def _grouped(by):
    return by if isinstance(by, GroupBy) else GroupBy(*by) if type(by) is tuple else GroupBy(by)


def _members(by):
    """The rows of each group that has any."""
    by = _grouped(by)
    return np.split(np.argsort(by.index, kind="stable"), np.cumsum(by.counts))[:-1]


def within_groups(scan):
    def grouped(x, axis=None, *arguments, by=None, reset=None, **options):
        if by is None:
            return scan(
                x, axis, *arguments, **options, **{"reset": reset} if reset is not None else {}
            )
        x, members = np.asarray(x), _members(by)
        if axis or len(x) != len(_grouped(by).index):
            raise ValueError("by= has a group for each row")
        result = np.empty(x.shape, scan(x[:0], 0, *arguments, **options).dtype)
        for rows in members:
            flags = None if reset is None else np.asarray(reset)[rows]
            result[rows] = scan(x[rows], 0, *arguments, reset=flags, **options)
        return result

    return grouped


def _counted_rows(x, where, by, groups):
    """For each group, even an empty one."""
    key = np.zeros(len(x), np.int64) if by is None else np.asarray(by, np.int64)
    rows = np.flatnonzero(np.broadcast_to(where, len(x)))
    if groups is None:
        groups = (
            1
            if by is None
            else len(by)
            if isinstance(by, GroupBy)
            else key[rows].max(initial=-1) + 1
        )
    rows = rows[np.argsort(key[rows], kind="stable")]
    return np.split(rows, np.cumsum(np.bincount(key[rows], minlength=groups)))[:-1]


def _end(place):
    def end(x, where=True, by=None, groups=None, initial=None):
        found = _counted_rows(x, where, by, groups)
        rows = np.array([each[place] if len(each) else len(x) for each in found], np.int64)
        if initial is not None:
            return take_or_fill(x, rows[0] if by is None else rows, 0, initial)[()]
        return np.asarray(x)[rows[0] if by is None else rows]

    return end


def nunique(x, where=True, by=None, groups=None):
    ranks = GroupBy(x).index
    counts = [len(set(ranks[rows])) for rows in _counted_rows(x, where, by, groups)]
    return np.int64(counts[0]) if by is None else np.array(counts, np.int64)


def cumcount(by):
    counts = np.empty(len(_grouped(by).index), np.int64)
    for rows in _members(by):
        counts[rows] = np.arange(len(rows))
    return counts


def top_in_groups(topk):
    def grouped(x, k, axis=-1, by=None):
        if by is None:
            return topk(x, k, axis)
        if np.ndim(x) != 1:
            raise ValueError("by= needs one number for each row")
        found = [rows[topk(np.asarray(x)[rows], min(k, len(rows)))] for rows in _members(by)]
        return np.concatenate([np.zeros(0, np.int64), *found])

    return grouped


def with_groups(functions):
    """The new functions, and those that are given, with by=."""
    scans = "cumsum", "cumprod", "nancumsum", "nancumprod", "cummin", "cummax"
    return {name: within_groups(functions[name]) for name in scans} | {
        "groupby": GroupBy,
        "first": _end(0),
        "last": _end(-1),
        "nunique": nunique,
        "cumcount": cumcount,
        "topk": top_in_groups(functions["topk"]),
    }
