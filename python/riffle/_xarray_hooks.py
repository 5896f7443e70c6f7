"""Importing this corrects two of xarray's assumptions, for Riffle's arrays alone.

xarray has no public hook for either, so its private functions are wrapped, where it has them.

- It assumes that an array with `__array_namespace__` knows only the standard's indexing. So it
  refuses pointwise selection, and assigns through several lists as if they were points.
- It reads `chunks` as Dask's, and computes together only arrays of one class. A Dataset has h5py's
  `chunks`, so xarray is given a plain Array in its place.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from xarray.core import variable
from xarray.core.indexing import ArrayApiIndexingAdapter

from riffle._array import Array
from riffle._datasets import Dataset


def _places_of_points(key: tuple[Any, ...]) -> tuple[range, range]:
    """The axes of the points in NumPy's result, and in xarray's, where they always come first."""
    axes = [axis for axis, part in enumerate(key) if not isinstance(part, slice)]
    count = max((key[axis].ndim for axis in axes), default=0)
    first = axes[0] if axes and axes[-1] - axes[0] < len(axes) else 0
    return range(first, first + count), range(count)


def _get_points(array: Any, key: tuple[Any, ...]) -> Any:
    in_numpy, in_xarray = _places_of_points(key)
    return np.moveaxis(array[key], list(in_numpy), list(in_xarray))


def _set_points(array: Array, key: tuple[Any, ...], value: Any) -> None:
    in_numpy, in_xarray = _places_of_points(key)
    array[key] = np.moveaxis(value, list(in_xarray), list(in_numpy)) if np.ndim(value) else value


def _set_outer(array: Array, key: tuple[Any, ...], value: Any) -> None:
    if sum(np.ndim(part) for part in key) > 1 or not all(
        isinstance(p, slice) or np.ndim(p) for p in key
    ):
        places = [
            np.arange(n)[p] if isinstance(p, slice) else p
            for p, n in zip(key, array.shape, strict=True)
        ]
        grids = iter(np.ix_(*filter(np.ndim, places)))
        key = tuple(next(grids) if np.ndim(place) else place for place in places)
    array[key] = value


def _redirect(name: str, ours: Callable[..., Any]) -> None:
    usual = getattr(ArrayApiIndexingAdapter, name, None)
    if usual is None:
        return

    def method(adapter: Any, indexer: Any, *value: Any) -> Any:
        if isinstance(adapter.array, Array):
            return ours(adapter.array, indexer.tuple, *value)
        return usual(adapter, indexer, *value)

    setattr(ArrayApiIndexingAdapter, name, method)


def _unwrap_datasets(usual: Callable[..., Any]) -> Callable[..., Any]:
    def as_compatible_data(data: Any, *arguments: Any, **keywords: Any) -> Any:
        return usual(data[...] if isinstance(data, Dataset) else data, *arguments, **keywords)

    return as_compatible_data


if hasattr(variable, "as_compatible_data"):
    variable.as_compatible_data = _unwrap_datasets(variable.as_compatible_data)
_redirect("_vindex_get", _get_points)
_redirect("_vindex_set", _set_points)
_redirect("_oindex_set", _set_outer)
