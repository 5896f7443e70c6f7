"""Arrays from Arrow's PyCapsule interface, which pandas, Polars, DuckDB and pyarrow have."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

import numpy as np

from riffle import _native
from riffle._context import current
from riffle._values import Value, decode


def _is_pandas(a: object) -> bool:
    return hasattr(type(a), "__pandas_priority__") and not isinstance(a, Value)


def _needs_arrow(column: Any) -> bool:
    """Whether a column of pandas has lists, or nulls that NumPy's dtype has no value for."""
    if column.dtype.kind in "fcMm" or not len(column):
        return False
    return bool(column.hasnans) or isinstance(column.array[0], list)


def is_exporter(a: Any) -> bool:
    """What NumPy can hold is left to it: xarray's arrays, most of pandas's columns, and its tables
    without names."""
    kind = type(a)
    if _is_pandas(a) and hasattr(kind, "columns"):
        return all(isinstance(name, str) for name in a.columns)
    if _is_pandas(a):
        return hasattr(kind, "hasnans") and _needs_arrow(a) and find_spec("pyarrow") is not None
    return (
        (hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__"))
        and not isinstance(a, Value)
        and not (hasattr(kind, "dtype") and isinstance(a.dtype, np.dtype))
    )


def wrap(a: Any) -> Any:
    if _is_pandas(a) and hasattr(type(a), "columns"):
        a = a.reset_index(drop=True)  # or an index that a filter has left would be a column
    elif _is_pandas(a):
        import pyarrow

        a = pyarrow.array(a)
    if hasattr(type(a), "__arrow_c_stream__"):
        return decode(_native.wrap_arrow(current(), a.__arrow_c_stream__()))
    return decode(_native.wrap_arrow(current(), *a.__arrow_c_array__()))
