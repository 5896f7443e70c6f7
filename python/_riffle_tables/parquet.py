"""Reads a Parquet file, one column of one row group at a time."""

from __future__ import annotations

import functools
import itertools
from typing import Any

import pyarrow as pa
from pyarrow._parquet import ParquetReader  # pyarrow.parquet takes 18 MB for its file systems

from _riffle_tables.columns import Column, columns_of

_BUFFER_BYTES = 256 << 10  # without one, a column's whole row group is read at once
_MOST_OPEN_FILES = 32
_FEWEST_RUNS = 64  # in a file, for threads to share and masks to skip
_MOST_RUN_ROWS, _MOST_RUN_BYTES = 1 << 19, 32 << 20
_LARGEST_DICTIONARY = 64 << 10  # as it is stored; each batch gets a copy
_STRINGS = pa.string(), pa.large_string(), pa.binary(), pa.large_binary()


def _reader(source: Any, **options: Any) -> Any:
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
def shared_reader(file: ParquetFile, batch_rows: int, int96_unit: str, is_coded: bool) -> Any:
    """Threads share it, as making one takes time for each column. It has one size of batches."""
    return _reader(
        pa.OSFile(file.path),
        metadata=file.metadata,
        coerce_int96_timestamp_unit=int96_unit,
        read_dictionary=file.strings if is_coded else None,
    )


def _runs(groups: list[Any]) -> list[range]:
    """Small row groups are read together, as each call holds the GIL. The engine takes such a run
    for one row group."""
    starts: list[int] = []
    rows = size = 0
    for i, group in enumerate(groups):
        rows, size = rows + group.num_rows, size + group.total_byte_size
        fits = rows <= _MOST_RUN_ROWS and size <= _MOST_RUN_BYTES
        if not (starts and fits and i - starts[-1] < len(groups) // _FEWEST_RUNS):
            starts.append(i)
            rows, size = group.num_rows, group.total_byte_size
    return [range(*ends) for ends in itertools.pairwise([*starts, len(groups)])]


class ParquetFile:
    def __init__(self, path: bytes) -> None:
        with pa.OSFile(path) as source:
            reader = _reader(source)
            footer_bytes = int.from_bytes(source.read_at(4, source.size() - 8), "little")
        self.path, self.metadata, self.schema = path, reader.metadata, reader.schema_arrow
        self.groups = [self.metadata.row_group(i) for i in range(reader.num_row_groups)]
        # pyarrow ends a batch wherever a dictionary does.
        has_codes = any("dictionary" in str(kind) for kind in self.schema.types)
        alone = [range(i, i + 1) for i in range(len(self.groups))]
        self.runs = alone if has_codes else _runs(self.groups)
        self.group_rows = [sum(self.groups[i].num_rows for i in run) for run in self.runs]
        self.size = self.metadata.serialized_size
        self.is_signed = footer_bytes > self.size
        self.leaves = dict(columns_of(self.schema))
        strings = ((field.name,) for field in self.schema if field.type in _STRINGS)
        self.strings = {self.leaves[column][0] for column in strings}

    def has(self, column: Column) -> bool:
        return column in self.leaves

    def summarise(self, column: Column) -> tuple[bool, int]:
        may_have_nulls, row_bytes = False, 0
        if self.is_signed:  # pyarrow aborts if it is asked about a column that is encrypted
            return True, 0
        types = [self.metadata.schema.column(leaf).physical_type for leaf in self.leaves[column]]
        for group in self.groups:
            chunks = [group.column(leaf) for leaf in self.leaves[column]]
            if [chunk.physical_type for chunk in chunks] != types:  # likewise, for its statistics
                raise ValueError("a row group gives it another type than the schema does")
            size = sum(max(c.total_uncompressed_size, 8 * c.num_values) for c in chunks)
            row_bytes = max(row_bytes, size // max(group.num_rows, 1))
            may_have_nulls = may_have_nulls or any(
                getattr(chunk.statistics, "null_count", None) != 0 for chunk in chunks
            )
        return may_have_nulls, row_bytes

    def _is_coded(self, group: int, leaf: int) -> bool:
        """Whether strings are codes into a small dictionary. Those are five times as fast to read.
        A plain string takes four bytes for its length alone."""
        if leaf not in self.strings or self.is_signed:
            return False
        chunk = self.groups[group].column(leaf)
        return bool(
            chunk.dictionary_page_offset
            and chunk.data_page_offset - chunk.dictionary_page_offset <= _LARGEST_DICTIONARY
            and chunk.total_uncompressed_size < 3 * chunk.num_values
        )

    def read(self, column: Column, group: int, rows: int) -> Any:
        """Batches of so many rows, or a table if one is enough."""
        leaves, run = self.leaves[column], self.runs[group]
        is_coded = all(self._is_coded(i, leaves[0]) for i in run)

        def batches(unit: str) -> Any:
            return shared_reader(self, rows, unit, is_coded).iter_batches(rows, run, leaves, False)

        if any(self.metadata.schema.column(leaf).physical_type == "INT96" for leaf in leaves):
            return map(_checked_times, batches("ns"), batches("ms"))
        if self.group_rows[group] > rows and not (is_coded and len(run) > 1):
            return batches("ns")
        table = shared_reader(self, 0, "ns", is_coded).read_row_groups(run, leaves, False)
        if len(table) <= rows:
            return table.combine_chunks() if len(run) > 1 else table
        slices = (table.slice(first, rows).combine_chunks() for first in range(0, len(table), rows))
        return (batch for part in slices for batch in part.to_batches())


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
