"""Keeps a stream's batches in scratch, where memory has no room for a decoder in each column.

Streams share a file, since descriptors are few. It goes with the last of them.
"""

from __future__ import annotations

import functools
import itertools
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

_STREAMS_IN_A_FILE = 64
_streams = itertools.count()


class _Spill:
    def __init__(self, folder: bytes) -> None:
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self.lock = threading.Lock()
        weakref.finalize(self, self.file.close)

    def put(self, batch: Any) -> tuple[int, int]:
        plain = [
            c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in batch.columns
        ]
        batch, sink = pa.record_batch(plain, batch.schema.names), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        with self.lock:
            place = self.file.tell(), self.file.write(sink.getvalue())
            self.file.flush()
        return place

    def take(self, offset: int, size: int) -> Any:
        return pa.ipc.open_stream(os.pread(self.file.fileno(), size, offset)).read_next_batch()


@functools.lru_cache(1)
def shared_file(folder: bytes, number: int) -> _Spill:
    return _Spill(folder)


def spilled(batches: Iterable[Any], folder: bytes) -> Iterator[Any]:
    try:
        spill = shared_file(folder, next(_streams) // _STREAMS_IN_A_FILE)
        return itertools.starmap(spill.take, [spill.put(batch) for batch in batches])
    except OSError as error:
        if not error.errno:  # it is the input's
            raise
        raise OSError(f"{error.strerror}, while copying it to {os.fsdecode(folder)}") from None
