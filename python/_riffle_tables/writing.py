"""Writes a stream of batches as the row groups of a Parquet or Arrow file."""

from __future__ import annotations

import itertools
import mmap
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa

_MAGIC = b"PAR1"
_ENCODER_BYTES = 4 << 20  # for a page and a dictionary
_FILLER_BYTES = 256 << 20  # of zeros that are never touched
_FEWEST_THREADS = 3  # that gain from encoding twice


def _check_text(batch: Any) -> None:
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            column.validate(full=True)
        except pa.ArrowInvalid as error:
            raise ValueError(f"column {name!r} holds text that is not UTF-8: {error}") from None


class _Window:
    """A file for pyarrow that drops what it is given, unless it is passed on to a real one."""

    closed = False
    file: Any = None

    def write(self, data: bytes) -> None:
        if self.file:
            self.file.write(data)


class _ParquetEncoder:
    """pyarrow encodes a file on one thread. So each row group is encoded as a file of its own, at
    the offset that it has in the whole, and their footers are joined."""

    def __init__(self, path: bytes, schema: Any, compression: str, level: int | None) -> None:
        self.path, self.schema = path, schema
        self.options = {"compression": compression, "compression_level": level}
        self.filler = memoryview(mmap.mmap(-1, _FILLER_BYTES, mmap.MAP_PRIVATE, mmap.PROT_READ))

    def encode(self, batch: Any, start: int = len(_MAGIC), file: Any = None) -> tuple[int, Any]:
        """Where the row group ends, and its footer."""
        from pyarrow.parquet import ParquetWriter

        window = _Window()
        sink = pa.PythonFile(window, "w")
        with ParquetWriter(sink, self.schema, write_page_checksum=True, **self.options) as writer:
            while left := start - sink.tell():
                sink.write(self.filler[:left])
            window.file = file
            if batch is not None:
                writer.write_batch(batch, batch.num_rows)
            window.file, end = None, sink.tell()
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


def write_parquet(
    path: bytes, batches: Any, compression: str | None, level: int | None, threads: int, memory: int
) -> None:
    """A row group's offset depends on the sizes of those before it. So all but the last of those
    that are encoded at once are encoded twice, first only to be measured."""
    encoder = _ParquetEncoder(path, batches.schema, compression or "snappy", level)
    end, footer = encoder.encode(None)
    with open(path, "wb") as file, ThreadPoolExecutor(threads) as pool:
        file.write(_MAGIC)
        while groups := _next_groups(batches, threads, memory):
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


def write_arrow(path: bytes, batches: Any, compression: str | None, level: int | None) -> None:
    codec = None if compression in (None, "none") else pa.Codec(compression, level)
    options = pa.ipc.IpcWriteOptions(compression=codec)
    with (
        pa.OSFile(path, "wb") as sink,
        pa.ipc.new_file(sink, batches.schema, options=options) as writer,
    ):
        for batch in batches:
            _check_text(batch)
            writer.write_batch(batch)
            del batch  # before the next is made
