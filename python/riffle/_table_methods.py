"""What arrays and ragged arrays both have as the columns of tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from riffle import _native
from riffle._values import Value, handle_of, method

if TYPE_CHECKING:
    from riffle._array import Array


class TableMethods(Value):
    __slots__ = ()

    def is_null(self) -> Array:
        """As `riffle.is_null`."""
        return method(self, "is_null")

    def fill_null(self, value: object) -> Self:
        """As `riffle.fill_null`."""
        return method(self, "fill_null", value)

    def __arrow_array__(self, type: object = None) -> object:
        """For `pyarrow.array`, and so for a column of `pyarrow.table`."""
        import pyarrow

        rows = pyarrow.chunked_array(self)
        return rows.combine_chunks() if type is None else rows.cast(type).combine_chunks()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Its rows for pyarrow, Polars, pandas or DuckDB, computed as those ask for them."""
        return _native.stream_arrow(handle_of(self))
