"""Reads Arrow's IPC files and streams, one column of one record batch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from _riffle_tables.columns import Column, columns_of

_LARGEST_READ_BATCH = 32 << 20  # larger ones are mapped


class ArrowFile:
    def __init__(self, path: bytes) -> None:
        self.path = path
        self.offsets: list[int] | None = None
        with pa.memory_map(path) as source:
            is_file = source.read(6) == b"ARROW1"
            source.seek(0)
            self.group_rows = self._count_file(source) if is_file else self._count_stream(source)
            self.row_bytes = source.size() // max(sum(self.group_rows), 1)
        self.columns = dict(columns_of(self.schema))
        self.size = 16 * len(self.group_rows) + 64 * len(self.columns)

    def _count_file(self, source: Any) -> list[int]:
        self.schema = pa.ipc.open_file(source).schema
        flat = (i for i, kind in enumerate(self.schema.types) if pa.types.is_primitive(kind))
        reader = self._open(source, next(flat, 0))
        return [reader.get_batch(i).num_rows for i in range(reader.num_record_batches)]

    def _count_stream(self, source: Any) -> list[int]:
        reader = pa.ipc.open_stream(source)
        self.schema, self.offsets = reader.schema, [source.tell()]
        rows: list[int] = []
        self.dictionary_groups: list[int] = []  # which follow messages that set a dictionary
        dictionaries = 0
        for batch in reader:
            if dictionaries < (dictionaries := reader.stats.num_dictionary_batches):
                self.dictionary_groups.append(len(rows))
            rows.append(batch.num_rows)
            self.offsets.append(source.tell())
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
        else:
            needed = None if "dictionary" in str(self.schema.field(field).type) else 1
            for number in *(n for n in self.dictionary_groups[:needed] if n < group), group:
                source.seek(self.offsets[number])
                batch = reader.read_next_batch()
        batch.validate(full=True)  # its offsets come straight from the file
        return (batch.slice(first, rows) for first in range(0, batch.num_rows, rows))
