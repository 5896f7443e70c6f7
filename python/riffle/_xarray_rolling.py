"""Importing this gives xarray's rolling statistics along axis 0 to `riffle.rolling`.

xarray reduces a view of all the windows. That is lazy too, but its cost grows with the window. So
its result lends only its labels and dtype, and is never computed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from riffle._array import Array
from riffle._functions.windows import rolling

try:
    from xarray.computation.rolling import DataArrayRolling
except ImportError:  # before 2025.3
    from xarray.core.rolling import DataArrayRolling

_STATISTICS = ("sum", "mean", "var", "std", "min", "max")


def _is_ours(windows: Any) -> bool:
    data = windows.obj.variable._data
    is_of_numbers = isinstance(data, Array) and data.dtype.kind in "iuf"
    return is_of_numbers and tuple(windows.dim) == windows.obj.dims[:1]


def _over(windows: Any, x: Any) -> Any:
    return rolling(x, windows.window[0], 0, windows.center[0])


def _with_infinities(windows: Any, name: str, finite: Any) -> Any:
    """`rolling` skips them, as pandas does, and xarray does not."""
    x = windows.obj.data
    up, down = (_over(windows, x == sign * np.inf).sum() > 0 for sign in (1, -1))
    if name in ("var", "std"):
        return np.where(up | down, np.nan, finite)
    above, below = np.where(up, np.inf, np.nan), np.where(down, -np.inf, np.nan)
    if name in ("min", "max"):
        extreme = np.fmin if name == "min" else np.fmax
        return extreme(finite, extreme(above, below))
    return np.where(up & down, np.nan, np.where(up | down, np.fmax(above, below), finite))


def _reduce(usual: Callable[..., Any]) -> Callable[..., Any]:
    def array_reduce(windows: Any, **options: Any) -> Any:
        like = usual(windows, **options)
        function = options.get("array_agg_func") or options.get("rolling_agg_func")
        name = getattr(function, "__name__", "").lstrip("_")
        if name not in _STATISTICS or not _is_ours(windows) or {"skipna", "dtype"} & set(options):
            return like
        x = windows.obj.data
        ddof = [options.get("ddof", 0)] if name in ("var", "std") else []
        result = getattr(_over(windows, x), name)(*ddof)
        if x.dtype.kind == "f":
            result = _with_infinities(windows, name, result)
        result = np.where(_over(windows, x).count() >= windows.min_periods, result, np.nan)
        return like.copy(deep=False, data=result.astype(like.dtype))

    return array_reduce


def _count(usual: Callable[..., Any]) -> Callable[..., Any]:
    def counts(windows: Any, keep_attrs: bool | None) -> Any:
        like = usual(windows, keep_attrs)
        if not _is_ours(windows):
            return like
        return like.copy(
            deep=False, data=_over(windows, windows.obj.data).count().astype(like.dtype)
        )

    return counts


for _name, _wrap in (("_array_reduce", _reduce), ("_counts", _count)):
    if hasattr(DataArrayRolling, _name):
        setattr(DataArrayRolling, _name, _wrap(getattr(DataArrayRolling, _name)))
