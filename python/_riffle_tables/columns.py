"""A column is the names that lead through structs to a field that is no struct."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

Column = tuple[str, ...]


def _leaf_count(kind: Any) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(i).type) for i in range(kind.num_fields)) or 1


def columns_of(
    fields: Iterable[Any], above: Column = (), first: int = 0
) -> Iterator[tuple[Column, range]]:
    """Each with the numbers of the leaves that are read for it."""
    for field in fields:
        kind = getattr(field.type, "storage_type", field.type)
        column, own = (*above, field.name), range(first, first := first + _leaf_count(kind))
        if not pa.types.is_struct(kind):
            yield column, own
            continue
        is_extension = hasattr(field.type, "storage_type")  # which is only read whole
        for inner, leaves in columns_of(kind, column, own.start):
            yield inner, own if is_extension else leaves
