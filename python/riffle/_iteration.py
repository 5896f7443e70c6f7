"""Looping over the rows of an array."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from riffle import _native
from riffle._values import handle_of

if TYPE_CHECKING:
    from riffle._array import Array

_MOST_LAZY_ROWS = 1024
_BLOCK_BYTES = 1 << 20


def rows_of(array: Array) -> Iterator[Any]:
    """Few rows, or large ones, are lazy views. Many small ones would each take passes of their own,
    so they are streamed as NumPy's, and are read-only since a change would be lost."""
    count = len(array)
    row_bytes = math.prod(array.shape[1:]) * array.itemsize
    if row_bytes >= _BLOCK_BYTES or (array.ndim > 1 and count <= _MOST_LAZY_ROWS):
        return (array[row] for row in range(count))
    return _streamed(array, count, _BLOCK_BYTES // max(row_bytes, 1))


def _blocks(array: Array, count: int, block_rows: int) -> Iterable[Any]:
    import riffle

    if count <= block_rows:
        return [array.compute()]
    return riffle.batches(array, block_rows)


def _streamed(array: Array, count: int, block_rows: int) -> Iterator[Any]:
    handle, done = handle_of(array), 0
    writes = _native.write_count(handle)
    for block in _blocks(array, count, block_rows):
        block.flags.writeable = False
        for row in block:
            yield row
            done += 1
            if _native.write_count(handle) != writes:  # what was read ahead is out of date
                yield from (array[rest] for rest in range(done, count))
                return
