"""Writes a stream of batches as the row groups of a Parquet or Arrow file."""

from __future__ import annotations

import contextlib
import itertools
import mmap
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa

_MAGIC = b"PAR1"
_ENCODER_BYTES = 4 << 20  # for a page and a dictionary
_FILLER_BYTES = 256 << 20  # of zeros that are never touched
_FEWEST_THREADS = 3  # that gain from encoding twice


class Writing(NamedTuple):
    """As riffle_table_writing."""

    compression: str | None
    level: int | None
    threads: int
    memory: int
    is_cancelled: Callable[[], bool]


def _check_text(batch: Any) -> None:
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            column.validate(full=True)
        except pa.ArrowInvalid as error:
            raise ValueError(f"column {name!r} holds text that is not UTF-8: {error}") from None


class _Window:
    """A file for pyarrow. It drops what it is given, but passes a row group on to any real one."""

    closed = False

    def __init__(self, how: Writing, file: Any) -> None:
        self.how, self.file, self.is_open = how, file, False

    def write(self, data: bytes) -> None:
        if self.is_open and self.how.is_cancelled():
            raise InterruptedError
        if self.is_open and self.file:
            self.file.write(data)


class _ParquetEncoder:
    """pyarrow encodes a file on one thread. So each row group is encoded as a file of its own, at
    the offset that it has in the whole, and their footers are joined."""

    def __init__(self, path: bytes, schema: Any, how: Writing) -> None:
        self.path, self.schema, self.how = path, schema, how
        self.filler = memoryview(mmap.mmap(-1, _FILLER_BYTES, mmap.MAP_PRIVATE, mmap.PROT_READ))

    def encode(self, batch: Any, start: int = len(_MAGIC), file: Any = None) -> tuple[int, Any]:
        """Where the row group ends, and its footer."""
        from pyarrow.parquet import ParquetWriter

        window = _Window(self.how, file)
        sink = pa.PythonFile(window, "w")
        codec = {
            "compression": self.how.compression or "snappy",
            "compression_level": self.how.level,
        }
        writer = ParquetWriter(sink, self.schema, write_page_checksum=True, **codec)
        while left := start - sink.tell():
            sink.write(self.filler[:left])
        window.is_open = True
        try:
            if batch is not None:
                writer.write_batch(batch, batch.num_rows)
        except BaseException:
            window.is_open = False
            with contextlib.suppress(OSError):  # that the row group is not whole
                writer.close()
            raise
        window.is_open, end = False, sink.tell()
        writer.close()
        return end, writer.writer.metadata

    def size_of(self, batch: Any) -> int:
        return self.encode(batch)[0] - len(_MAGIC)

    def write(self, batch: Any, start: int) -> tuple[int, Any]:
        _check_text(batch)
        with open(self.path, "r+b") as file:
            file.seek(start)
            return self.encode(batch, start, file)


def _next_groups(batches: Iterator[Any], threads: int, memory: int) -> list[Any]:
    """As many as are encoded at once."""
    groups = []
    for batch in itertools.islice(batches, threads if threads >= _FEWEST_THREADS else 1):
        groups.append(batch)
        memory -= batch.get_total_buffer_size() + _ENCODER_BYTES
        if memory < batch.get_total_buffer_size() + _ENCODER_BYTES:
            break
    return groups


def write_parquet(path: bytes, batches: Any, how: Writing) -> None:
    """A row group's offset depends on the sizes of those before it. So all but the last of those
    that are encoded at once are encoded twice, first only to be measured."""
    encoder = _ParquetEncoder(path, batches.schema, how)
    end, footer = encoder.encode(None)
    with open(path, "wb") as file, ThreadPoolExecutor(how.threads) as pool:
        file.write(_MAGIC)
        while groups := _next_groups(batches, how.threads, how.memory):
            each = pool.map if len(groups) > 1 else map
            starts = list(itertools.accumulate(each(encoder.size_of, groups[:-1]), initial=end))
            ends, footers = zip(*each(encoder.write, groups, starts), strict=True)
            if list(ends[:-1]) != starts[1:]:
                raise RuntimeError("pyarrow has encoded the same rows in two ways")
            for own in footers:
                footer.append_row_groups(own)
            end = ends[-1]
            groups.clear()  # before the next are made
        alone = pa.BufferOutputStream()
        footer.write_metadata_file(alone)
        file.seek(end)
        file.write(alone.getvalue()[len(_MAGIC) :])


def write_arrow(path: bytes, batches: Any, how: Writing) -> None:
    codec = None if how.compression in (None, "none") else pa.Codec(how.compression, how.level)
    options = pa.ipc.IpcWriteOptions(compression=codec)
    with (
        pa.OSFile(path, "wb") as sink,
        pa.ipc.new_file(sink, batches.schema, options=options) as writer,
    ):
        for batch in batches:
            _check_text(batch)
            writer.write_batch(batch)
            del batch  # before the next is made
