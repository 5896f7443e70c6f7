"""rolling(), by differences of running sums in big integers, and the windows that NumPy has."""

from types import SimpleNamespace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import exact


class Rolling:
    def __init__(self, x, window, min_periods=None, center=False):
        self.x, self.window = np.asarray(x), int(window)
        self.least = self.window if min_periods is None else int(min_periods)
        if not self.x.ndim or not 0 <= self.least <= self.window:
            raise ValueError("no such window")
        rows = len(self.x)
        after = (self.window - 1) // 2 if center and self.window else 0
        ends = np.arange(rows) + 1
        self.starts = np.maximum(ends - min(self.window - after, rows), 0)
        self.ends = np.minimum(ends + min(after, rows), rows)
        self.present = np.isfinite(self.x)
        self.terms = np.where(self.present, self.x, np.zeros((), self.x.dtype))
        self.counts = self._within(self.present.astype(np.int64))

    def _within(self, x):
        running = np.concatenate([np.zeros((1, *x.shape[1:]), x.dtype), x.cumsum(axis=0)])
        return running[self.ends] - running[self.starts]

    def _add(self, x):
        """For exact.py, which counts the terms by adding ones."""
        return (self.counts if x.dtype == np.int64 else self._within(x)).ravel()

    def _of_enough(self, values, least):
        is_enough = self.counts >= max(self.least, least)
        return np.where(is_enough, np.reshape(values, self.x.shape), np.nan)

    def sum(self):
        return self._of_enough(exact.sums(self.terms, self._add).rounded(np.float64), 0)

    def mean(self):
        return self._of_enough(exact.mean(self.terms, np.float64, self._add), 1)

    def var(self, ddof=1, root=False):
        spread = exact.variance(self.terms, np.float64, ddof, root, self._add)
        return self._of_enough(spread, max(ddof, 0) + 1)

    def std(self, ddof=1):
        return self.var(ddof, root=True)

    def max(self, sign=1):
        """Each window is covered by two stretches whose length is a power of two."""
        values = np.where(self.present, sign * self.x.astype(np.float64), -np.inf)
        best, lengths, size = np.full(values.shape, -np.inf), self.ends - self.starts, 1
        while size <= len(best):
            at = (size <= lengths) & (lengths < 2 * size)
            best[at] = _larger(values[self.starts[at]], values[self.ends[at] - size])
            values, size = _larger(values[:-size], values[size:]), 2 * size
        return self._of_enough(sign * best, 1)

    def min(self):
        return self.max(-1)

    def count(self):
        is_enough = (self.ends - self.starts >= self.least).reshape(-1, *[1] * (self.x.ndim - 1))
        return np.where(is_enough, self._within((self.x == self.x).astype(np.int64)), np.nan)


def _larger(a, b):
    return np.where((a > b) | ((a == b) & np.signbit(b)), a, b)


WINDOWS = {name: getattr(np, name) for name in ("convolve", "correlate", "gradient")} | {
    "rolling": Rolling,
    "sliding_window_view": sliding_window_view,
    "lib": SimpleNamespace(stride_tricks=SimpleNamespace(sliding_window_view=sliding_window_view)),
}
