"""Concatenating and rearranging arrays. What is only reordered keeps its type."""

import numpy as np

from .files import Array, inheriting


def _keeping_type(function):
    def reorder(x, *arguments, **options):
        moved = function(np.asarray(x), *arguments, **options)
        return inheriting(moved, x.stored, x.parts) if isinstance(x, Array) else moved

    return reorder


def _window(x, before, after):
    rows = np.arange(len(x))[:, None] + np.arange(-before, after + 1)
    return x[np.clip(rows, 0, len(x) - 1)]


LAYOUT = {
    name: getattr(np, name) for name in ("append", "vstack", "hstack", "column_stack", "ravel")
}
LAYOUT |= {
    name: _keeping_type(getattr(np, name)) for name in ("flip", "flipud", "fliplr", "roll", "tile")
}
LAYOUT["window"] = _keeping_type(_window)
