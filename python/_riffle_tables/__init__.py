"""Parquet and Arrow files, through pyarrow: the functions of riffle_table_library.

The engine's threads call them, many at once. pyarrow releases the GIL as it decodes. This is
outside the package, so that the `riffle` command need not import that.
"""

from __future__ import annotations

import array
import itertools
import os
import threading
from typing import Any

try:
    import pyarrow as pa
except ImportError as error:
    raise ImportError(
        f"Parquet and Arrow files need pyarrow ({error}); pip install 'riffle-engine[parquet]'"
    ) from None

from _riffle_tables import parquet, spill
from _riffle_tables.columns import Column
from _riffle_tables.ipc import ArrowFile
from _riffle_tables.parquet import ParquetFile
from _riffle_tables.partitions import constant_batches, partitions_of

_MOST_FOOTER_BYTES = 16 << 20  # as they are stored

_lock = threading.Lock()
_files: dict[tuple[bytes, bytes], ParquetFile | ArrowFile] = {}  # the latest is last
_held_bytes = 0


def _file(format: str, path: bytes, stamp: bytes) -> ParquetFile | ArrowFile:
    """What its metadata says."""
    global _held_bytes
    key = path, stamp
    if (file := _files.get(key)) is not None:
        return file
    file = ParquetFile(path) if format == "parquet" else ArrowFile(path)
    with _lock:
        _held_bytes += file.size if _files.setdefault(key, file) is file else 0
        while _held_bytes > _MOST_FOOTER_BYTES and len(_files) > 1:
            _held_bytes -= _files.pop(next(iter(_files))).size
    return file


def _forget() -> None:
    global _lock
    _lock = threading.Lock()
    spill.shared_file.cache_clear()


os.register_at_fork(after_in_child=_forget)


def _integers(values: list[int]) -> Any:
    """pyarrow.array would import pandas."""
    data = pa.py_buffer(array.array("q", values))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, data])


# The library's functions.


def _describe(format: str, path: bytes, stamp: bytes) -> tuple[object, object]:
    file = _file(format, path, stamp)
    schema = file.schema
    for name, (kind, value) in partitions_of(path, file.schema).items():
        schema = schema.append(pa.field(name, kind, nullable=value is None))
    return schema.__arrow_c_schema__(), _integers(file.group_rows).__arrow_c_array__()[1]


def _summarise(format: str, path: bytes, stamp: bytes, column: Column) -> tuple[bool, int]:
    file = _file(format, path, stamp)
    return file.summarise(column) if file.has(column) else (True, 0)


def _read(
    format: str,
    path: bytes,
    stamp: bytes,
    column: Column,
    group: int,
    rows: int,
    scratch: bytes | None,
) -> object:
    file = _file(format, path, stamp)
    if file.has(column):
        batches = file.read(column, group, rows)
    else:
        kind, value = partitions_of(path, file.schema).get(column[0], (pa.null(), None))
        batches = constant_batches(column[0], kind, value, file.group_rows[group], rows)
    # The schema goes with each block, and pandas's metadata grows with the columns.
    if isinstance(batches, pa.Table):  # whose stream needs no GIL
        return batches.replace_schema_metadata().__arrow_c_stream__()
    if scratch and isinstance(file, ParquetFile):
        batches = spill.spilled(batches, scratch)
    first = list(itertools.islice(batches, 1))
    schema = first[0].schema.remove_metadata() if first else pa.schema([])
    rest = itertools.chain((first.pop() for _ in range(len(first))), batches)
    return pa.RecordBatchReader.from_batches(schema, rest).__arrow_c_stream__()


class _Stream:
    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.capsule


def _write(format: str, path: bytes, stamp: bytes, stream: object, *how: Any) -> None:
    if stream is None:
        return
    from _riffle_tables.writing import Writing, write_arrow, write_parquet

    with pa.RecordBatchReader.from_stream(_Stream(stream)) as batches:
        (write_parquet if format == "parquet" else write_arrow)(path, batches, Writing(*how))


_FUNCTIONS: dict[str, Any] = {
    "describe": _describe,
    "summarise": _summarise,
    "read": _read,
    "write": _write,
}


def close_files() -> None:
    parquet.shared_reader.cache_clear()
    spill.shared_file.cache_clear()


def call(function: str, format: str, path: bytes, stamp: bytes, rest: tuple[object, ...]) -> object:
    return _FUNCTIONS[function](format, path, stamp, *rest)
