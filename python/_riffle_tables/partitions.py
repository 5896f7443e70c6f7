"""Folders such as year=2024 give each of their files a column."""

from __future__ import annotations

import functools
import glob
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow as pa


def _partition_value(text: str) -> str | None:
    return None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text)


@functools.lru_cache(maxsize=64)
def _partition_type(root: str, depth: int, key: str, changed: int) -> Any:
    """The same for all the folder's files, so it looks at all the values."""
    pattern = os.path.join(glob.escape(root), *["*"] * depth, glob.escape(key) + "=*")
    values = [_partition_value(os.path.basename(p).partition("=")[2]) for p in glob.glob(pattern)]
    if not all(re.fullmatch(r"-?[0-9]{1,18}", value) for value in values if value is not None):
        return pa.string()
    return pa.int64() if any(abs(int(value or 0)) >= 2**31 for value in values) else pa.int32()


def partitions_of(path: bytes, schema: Any) -> dict[str, tuple[Any, str | None]]:
    root, _, below = os.fsdecode(path).rpartition("/./")
    found = {}
    for depth, folder in enumerate(below.split("/")[:-1] if root else []):
        key, is_partition, value = folder.partition("=")
        if is_partition and unquote(key) not in schema.names:
            kind = _partition_type(root, depth, key, os.stat(root).st_mtime_ns)
            found[unquote(key)] = kind, _partition_value(value)
    return found


def constant_batches(name: str, kind: Any, value: object, count: int, rows: int) -> Iterator[Any]:
    typed = value if value is None or kind == pa.string() else int(str(value))
    batch = pa.record_batch([pa.repeat(pa.scalar(typed, kind), min(count, rows))], [name])
    return (batch.slice(0, count - first) for first in range(0, count, rows))
