"""Arrays from Arrow's PyCapsule interface, which pandas, Polars, DuckDB and pyarrow have."""

from __future__ import annotations

from typing import Any

import numpy as np

from riffle import _native
from riffle._context import current
from riffle._values import Value, decode


def is_exporter(a: object) -> bool:
    """A column of pandas that NumPy holds is left to NumPy, as is a table without names."""
    kind = type(a)
    if isinstance(a, Value) or not (
        hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    ):
        return False
    if not hasattr(kind, "__pandas_priority__"):
        return True
    if hasattr(kind, "columns"):
        return all(isinstance(name, str) for name in a.columns)  # type: ignore[attr-defined]
    return not isinstance(getattr(a, "dtype", None), np.dtype)


def wrap(a: Any) -> Any:
    if hasattr(type(a), "__pandas_priority__") and hasattr(type(a), "columns"):
        a = a.reset_index(drop=True)  # or an index that a filter has left would be a column
    if hasattr(type(a), "__arrow_c_stream__"):
        return decode(_native.wrap_arrow(current(), a.__arrow_c_stream__()))
    return decode(_native.wrap_arrow(current(), *a.__arrow_c_array__()))
