"""Arrays from Arrow's PyCapsule interface, which pandas, Polars, DuckDB and pyarrow have."""

from __future__ import annotations

from typing import Any

import numpy as np

from riffle import _native
from riffle._context import current
from riffle._values import Value, decode


def _is_pandas_table(a: object) -> bool:
    return hasattr(type(a), "__pandas_priority__") and hasattr(type(a), "columns")


def is_exporter(a: Any) -> bool:
    """What has a dtype of NumPy's, as xarray's arrays and most of pandas's columns do, is left to
    NumPy. So is a table without names."""
    kind = type(a)
    if isinstance(a, Value) or not (
        hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    ):
        return False
    if _is_pandas_table(a):
        return all(isinstance(name, str) for name in a.columns)
    return not (hasattr(kind, "dtype") and isinstance(a.dtype, np.dtype))


def wrap(a: Any) -> Any:
    if _is_pandas_table(a):
        a = a.reset_index(drop=True)  # or an index that a filter has left would be a column
    if hasattr(type(a), "__arrow_c_stream__"):
        return decode(_native.wrap_arrow(current(), a.__arrow_c_stream__()))
    return decode(_native.wrap_arrow(current(), *a.__arrow_c_array__()))
