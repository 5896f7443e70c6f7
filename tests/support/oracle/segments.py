"""Scans with reset=, as the plain scan of each segment."""

import numpy as np


def with_resets(scan):
    def segmented(x, axis=None, *arguments, reset=None, **options):
        if reset is None:
            return scan(x, axis, *arguments, **options)
        assert not axis and np.shape(reset) == (len(x),)
        segments = np.split(np.asarray(x), np.flatnonzero(np.asarray(reset)[1:]) + 1)
        return np.concatenate([scan(part, 0, *arguments, **options) for part in segments])

    return segmented
