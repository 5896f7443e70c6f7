"""The samplers of a generator, from their definition in docs/sampling.md."""

import math

import numpy as np


def _members(n, k, by, groups):
    """The rows of each group, and its k."""
    if by is None:
        return [(np.arange(n), int(k))]
    by = np.asarray(by, np.int64)
    if groups is None:
        groups = len(k) if np.ndim(k) else by.max(initial=-1) + 1
    counts = np.broadcast_to(k, groups)
    return [(np.flatnonzero(by == group), int(counts[group])) for group in range(groups)]


def _tickets(weights, rows, n):
    if weights is None:
        return np.ones(len(rows), np.int64)
    relative = weights[rows] / weights[rows].max()
    return (relative / math.fsum(relative) * float(len(rows) * (2**62 // n))).astype(np.int64)


def _as_weights(weights):
    return None if weights is None else np.asarray(weights, np.float64)


class Samplers:
    """Part of draws.Generator."""

    def _keys(self, n, weights):
        if weights is None:
            return self._bits(n)
        return np.log(-np.log(1 - self.random(n))) - np.log(weights)

    def _distinct(self, n, members, weights):
        """Group by group, in the order of their keys."""
        keys, drawn = self._keys(n, weights), [np.zeros(0, np.int64)]
        for rows, k in members:
            able = rows if weights is None else rows[weights[rows] > 0]
            drawn.append(able[np.argsort(keys[able], kind="stable")[:k]])
        return np.concatenate(drawn)

    def _independent(self, n, members, weights):
        members = [(rows, k) for rows, k in members if len(rows)]
        parts = self._draw(
            sum(k for _, k in members),
            1,
            lambda low, high: high.astype(object) << 64 | low.astype(object),
        )
        drawn = [np.zeros(0, np.int64)]
        for rows, k in members:
            ends = np.cumsum(_tickets(weights, rows, n))
            tickets = (parts[:k] * int(ends[-1]) >> 128).astype(np.int64)
            drawn.append(rows[np.searchsorted(ends, tickets, side="right")])
            parts = parts[k:]
        return np.concatenate(drawn)

    def sample(self, n, k, weights=None, by=None, groups=None, replace=False):
        n, members, weights = int(n), _members(n, k, by, groups), _as_weights(weights)
        if by is None and k and not n:
            raise ValueError("there are no rows to draw")
        if replace:
            return np.sort(self._independent(n, members, weights))
        return np.isin(np.arange(n), self._distinct(n, members, weights))

    def choice(self, a, size=None, replace=True, p=None):
        n, shape = len(a) if np.ndim(a) else int(a), () if size is None else size
        k = int(np.prod(shape))
        if replace or p is not None:
            draw = self._independent if replace else self._distinct
            rows = draw(n, _members(n, k, None, None), _as_weights(p))
        else:
            rows = self.permutation(n)[:k]
        rows = rows.reshape(shape)[()]
        return np.asanyarray(a)[rows] if np.ndim(a) else rows
