"""A column is the names that lead through structs to a field that is no struct."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

Column = tuple[str, ...]


def _leaf_count(kind: Any) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(i).type) for i in range(kind.num_fields)) or 1


def columns_of(fields: Iterable[Any], above: Column = ()) -> Iterator[tuple[Column, int]]:
    """Each with the number of its leaves."""
    for field in fields:
        kind = getattr(field.type, "storage_type", field.type)
        if pa.types.is_struct(kind):
            yield from columns_of(kind, (*above, field.name))
        else:
            yield (*above, field.name), _leaf_count(kind)
