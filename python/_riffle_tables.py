"""Parquet and Arrow files, through pyarrow: the functions of riffle_table_library.

The engine's threads call them, many at once. pyarrow releases the GIL as it decodes. This is
outside the package, so that the `riffle` command need not import that.
"""

from __future__ import annotations

import array
import functools
import glob
import itertools
import os
import re
import threading
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import unquote

try:
    import pyarrow as pa
except ImportError as error:
    raise ImportError(
        f"Parquet and Arrow files need pyarrow ({error}); pip install 'riffle-engine[parquet]'"
    ) from None

Column = tuple[str, ...]

_BUFFER_BYTES = 256 << 10  # without one, a column's whole row group is read at once
_MOST_OPEN_FILES = 32
_MOST_FOOTER_BYTES = 16 << 20  # as they are stored
_LARGEST_READ_BATCH = 32 << 20  # of an Arrow file; larger ones are mapped


def _leaf_count(kind: Any) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(i).type) for i in range(kind.num_fields)) or 1


def _columns(fields: Iterable[Any], above: Column = ()) -> Iterator[tuple[Column, int]]:
    for field in fields:
        kind = getattr(field.type, "storage_type", field.type)
        if pa.types.is_struct(kind):
            yield from _columns(kind, (*above, field.name))
        else:
            yield (*above, field.name), _leaf_count(kind)


def _slices(batches: Iterable[Any], rows: int) -> Iterator[Any]:
    for batch in batches:
        yield from (batch.slice(first, rows) for first in range(0, batch.num_rows, rows))


def _parquet_reader(source: Any, **options: Any) -> Any:
    from pyarrow.parquet import ParquetReader

    reader = ParquetReader()
    reader.open(
        source,
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
        page_checksum_verification=True,
        **options,
    )
    return reader


@functools.lru_cache(_MOST_OPEN_FILES)
def _shared_reader(file: _Parquet, batch_rows: int, int96_unit: str) -> Any:
    """Threads share it, as making one takes time for each column. It has one size of batches."""
    source = pa.OSFile(file.path)
    return _parquet_reader(source, metadata=file.metadata, coerce_int96_timestamp_unit=int96_unit)


class _Parquet:
    def __init__(self, path: bytes) -> None:
        with pa.OSFile(path) as source:
            reader = _parquet_reader(source)
            footer_bytes = int.from_bytes(source.read_at(4, source.size() - 8), "little")
        self.path, self.metadata, self.schema = path, reader.metadata, reader.schema_arrow
        self.groups = [self.metadata.row_group(i) for i in range(reader.num_row_groups)]
        self.group_rows = [group.num_rows for group in self.groups]
        self.size = self.metadata.serialized_size
        self.is_signed = footer_bytes > self.size
        self.leaves: dict[Column, range] = {}
        first = 0
        for column, count in _columns(self.schema):
            self.leaves[column] = range(first, first := first + count)

    def has(self, column: Column) -> bool:
        return column in self.leaves

    def summarise(self, column: Column) -> tuple[bool, int]:
        may_have_nulls, row_bytes = False, 0
        if self.is_signed:  # pyarrow aborts if it is asked about a column that is encrypted
            return True, 0
        for group in self.groups:
            chunks = [group.column(leaf) for leaf in self.leaves[column]]
            size = sum(max(c.total_uncompressed_size, 8 * c.num_values) for c in chunks)
            row_bytes = max(row_bytes, size // max(group.num_rows, 1))
            may_have_nulls = may_have_nulls or any(
                getattr(chunk.statistics, "null_count", None) != 0 for chunk in chunks
            )
        return may_have_nulls, row_bytes

    def read(self, column: Column, group: int, rows: int) -> Any:
        leaves = self.leaves[column]

        def batches(unit: str) -> Any:
            return _shared_reader(self, rows, unit).iter_batches(rows, [group], leaves, False)

        if any(self.metadata.schema.column(leaf).physical_type == "INT96" for leaf in leaves):
            return map(_checked_times, batches("ns"), batches("ms"))
        if self.group_rows[group] > rows:
            return batches("ns")
        return _shared_reader(self, 0, "ns").read_row_group(group, leaves, False)


def _checked_times(batch: Any, coarse: Any) -> Any:
    """pyarrow wraps an INT96 time around if nanoseconds cannot hold it."""
    import numpy as np

    def check(fine: Any, rough: Any) -> None:
        if pa.types.is_struct(fine.type):
            for pair in zip(fine.flatten(), rough.flatten(), strict=True):
                check(*pair)
        elif fine.type.num_fields:
            check(fine.values, rough.values)
        elif fine.type != rough.type:
            years = rough.to_numpy(zero_copy_only=False)
            if np.any(np.abs(years[~np.isnat(years)].view(np.int64)) > 2**63 // 10**6):
                raise ValueError("it has an INT96 time outside the years 1677 to 2262")

    check(batch.column(0), coarse.column(0))
    return batch


class _Arrow:
    """A row group is a record batch, in the format of files or of streams."""

    def __init__(self, path: bytes) -> None:
        self.path = path
        self.offsets: list[int] | None = None
        with pa.memory_map(path) as source:
            is_file = source.read(6) == b"ARROW1"
            source.seek(0)
            self.group_rows = self._count_file(source) if is_file else self._count_stream(source)
            self.row_bytes = source.size() // max(sum(self.group_rows), 1)
        self.columns = dict(_columns(self.schema))
        self.size = 16 * len(self.group_rows) + 64 * len(self.columns)

    def _count_file(self, source: Any) -> list[int]:
        self.schema = pa.ipc.open_file(source).schema
        flat = (i for i, kind in enumerate(self.schema.types) if pa.types.is_primitive(kind))
        reader = self._open(source, next(flat, 0))
        return [reader.get_batch(i).num_rows for i in range(reader.num_record_batches)]

    def _count_stream(self, source: Any) -> list[int]:
        reader = pa.ipc.open_stream(source)
        self.schema, self.offsets, rows = reader.schema, [source.tell()], []
        for batch in reader:
            rows.append(batch.num_rows)
            self.offsets.append(source.tell())
        self.has_dictionaries = reader.stats.num_dictionary_batches > 0
        return rows

    def _open(self, source: Any, field: int) -> Any:
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=[field])
        opener = pa.ipc.open_file if self.offsets is None else pa.ipc.open_stream
        return opener(source, options=options)

    def has(self, column: Column) -> bool:
        return column in self.columns

    def summarise(self, column: Column) -> tuple[bool, int]:
        return True, self.row_bytes

    def read(self, column: Column, group: int, rows: int) -> Iterator[Any]:
        field = self.schema.get_field_index(column[0])
        is_small = self.row_bytes * self.group_rows[group] <= _LARGEST_READ_BATCH
        source = (pa.OSFile if is_small and self.offsets is None else pa.memory_map)(self.path)
        reader = self._open(source, field)
        if self.offsets is None:
            batch = reader.get_batch(group)
        elif self.has_dictionaries:  # which any earlier message may have set
            batch = next(itertools.islice(reader, group, None))
        else:
            source.seek(self.offsets[group])
            batch = reader.read_next_batch()
        batch.validate(full=True)  # its offsets come straight from the file
        return _slices([batch], rows)


_lock = threading.Lock()
_files: dict[tuple[object, ...], _Parquet | _Arrow] = {}  # the latest is last
_held_bytes = 0


def _file(format: str, path: bytes) -> _Parquet | _Arrow:
    """What its metadata says."""
    global _held_bytes
    status = os.stat(path)
    key = path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if (file := _files.get(key)) is not None:
        return file
    file = _Parquet(path) if format == "parquet" else _Arrow(path)
    with _lock:
        _held_bytes += file.size if _files.setdefault(key, file) is file else 0
        while _held_bytes > _MOST_FOOTER_BYTES and len(_files) > 1:
            _held_bytes -= _files.pop(next(iter(_files))).size
    return file


def _forget() -> None:
    global _lock
    _lock = threading.Lock()


os.register_at_fork(after_in_child=_forget)


# Folders such as year=2024 give each of their files a column.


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


def _partitions(path: bytes, file: _Parquet | _Arrow) -> dict[str, tuple[Any, str | None]]:
    root, _, below = os.fsdecode(path).rpartition("/./")
    found = {}
    for depth, folder in enumerate(below.split("/")[:-1] if root else []):
        key, is_partition, value = folder.partition("=")
        if is_partition and unquote(key) not in file.schema.names:
            kind = _partition_type(root, depth, key, os.stat(root).st_mtime_ns)
            found[unquote(key)] = kind, _partition_value(value)
    return found


def _constant(name: str, kind: Any, value: object, count: int, rows: int) -> Iterator[Any]:
    typed = value if value is None or kind == pa.string() else int(str(value))
    batch = pa.record_batch([pa.repeat(pa.scalar(typed, kind), min(count, rows))], [name])
    return (batch.slice(0, count - first) for first in range(0, count, rows))


def _integers(values: list[int]) -> Any:
    """pyarrow.array would import pandas."""
    data = pa.py_buffer(array.array("q", values))
    return pa.Array.from_buffers(pa.int64(), len(values), [None, data])


# The library's functions.


def _describe(format: str, path: bytes) -> tuple[object, object]:
    file = _file(format, path)
    schema = file.schema
    for name, (kind, value) in _partitions(path, file).items():
        schema = schema.append(pa.field(name, kind, nullable=value is None))
    return schema.__arrow_c_schema__(), _integers(file.group_rows).__arrow_c_array__()[1]


def _summarise(format: str, path: bytes, column: Column) -> tuple[bool, int]:
    file = _file(format, path)
    return file.summarise(column) if file.has(column) else (True, 0)


def _read(format: str, path: bytes, column: Column, group: int, rows: int) -> object:
    file = _file(format, path)
    if file.has(column):
        batches = file.read(column, group, rows)
    else:
        kind, value = _partitions(path, file).get(column[0], (pa.null(), None))
        batches = _constant(column[0], kind, value, file.group_rows[group], rows)
    # The schema goes with each block, and pandas's metadata grows with the columns.
    if isinstance(batches, pa.Table):  # whose stream needs no GIL
        return batches.replace_schema_metadata().__arrow_c_stream__()
    first = list(itertools.islice(batches, 1))
    schema = first[0].schema.remove_metadata() if first else pa.schema([])
    rest = itertools.chain((first.pop() for _ in range(len(first))), batches)
    return pa.RecordBatchReader.from_batches(schema, rest).__arrow_c_stream__()


class _Stream:
    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.capsule


def _check_text(batch: Any) -> None:
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            column.validate(full=True)
        except pa.ArrowInvalid as error:
            raise ValueError(f"column {name!r} holds text that is not UTF-8: {error}") from None


def _write(
    format: str, path: bytes, stream: object, compression: str | None, level: int | None
) -> None:
    if stream is None:
        return
    with pa.RecordBatchReader.from_stream(_Stream(stream)) as groups, pa.OSFile(path, "wb") as sink:
        if format == "parquet":
            from pyarrow.parquet import ParquetWriter

            options = {"compression": compression or "snappy", "compression_level": level}
            writer = ParquetWriter(sink, groups.schema, write_page_checksum=True, **options)
        else:
            codec = None if compression in (None, "none") else pa.Codec(compression, level)
            options = pa.ipc.IpcWriteOptions(compression=codec)
            writer = pa.ipc.new_file(sink, groups.schema, options=options)
        with writer:
            for batch in groups:
                _check_text(batch)
                writer.write_batch(batch, *[batch.num_rows] * (format == "parquet"))
                del batch  # before the next is made


_FUNCTIONS: dict[str, Any] = {
    "describe": _describe,
    "summarise": _summarise,
    "read": _read,
    "write": _write,
}


def close_files() -> None:
    _shared_reader.cache_clear()


def call(function: str, format: str, path: bytes, rest: tuple[object, ...]) -> object:
    return _FUNCTIONS[function](format, path, *rest)
