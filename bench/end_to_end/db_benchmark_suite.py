"""What a suite of db-benchmark's queries consists of, and how its tables are written."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from common import cores

FILE_ROWS, GROUP_ROWS = 2**22, 2**18  # of Parquet


@dataclass(frozen=True)
class Query:
    """`riffle` and `polars` take that library and then the tables, by name. Each gives the columns
    that the SQL does, in any order of rows. Riffle's are lazy arrays in a dict."""

    title: str
    sql: str
    polars: Callable[..., Any]
    riffle: Callable[..., Mapping[str, Any]]


class Suite(Protocol):
    TABLES: tuple[str, ...]
    QUERIES: Mapping[str, Query]

    def write_tables(self, folder: Path, rows: int) -> None:
        """Calls write_table or write_rows for each of TABLES."""


@dataclass(frozen=True)
class Strings:
    """A column of strings: names[codes]."""

    names: NDArray[np.bytes_]
    codes: NDArray[Any]

    def __getitem__(self, rows: slice) -> NDArray[np.bytes_]:
        return self.names.take(self.codes[rows])


Column = NDArray[Any] | Strings


def id_names(numbers: NDArray[Any], digits: int) -> NDArray[np.bytes_]:
    """As sprintf("id%0*d", digits, number)."""
    text = numbers.astype(f"S{max(digits, len(str(numbers.max())))}")
    return np.strings.add(b"id", np.strings.zfill(text, digits))


def write_table(folder: Path, name: str, columns: Mapping[str, Column]) -> None:
    first = next(iter(columns.values()))
    rows = len(first.codes if isinstance(first, Strings) else first)
    write_rows(folder, name, rows, lambda part: {key: x[part] for key, x in columns.items()})


def write_rows(
    folder: Path, name: str, rows: int, make: Callable[[slice], Mapping[str, NDArray[Any]]]
) -> None:
    """As name.h5, with a contiguous dataset for each column, and as Parquet files in name/. Several
    threads call `make`, for one row group at a time."""

    def as_arrow(columns: Mapping[str, NDArray[Any]]) -> Any:
        return pa.table(
            {
                key: pa.array(x, pa.string() if x.dtype.kind == "S" else None)
                for key, x in columns.items()
            }
        )

    first, places = make(slice(0, 1)), {}
    with h5py.File(folder / f"{name}.h5", "w") as file:
        for key, column in first.items():
            dataset = file.create_dataset(key, (rows,), column.dtype)
            dataset[-1] = column[0]  # which gives it its place in the file
            places[key] = dataset.id.get_offset()
    (folder / name).mkdir(exist_ok=True)

    def write_file(start: int) -> None:
        path = folder / name / f"{start:012}.parquet"
        with pq.ParquetWriter(path, as_arrow(first).schema) as writer:
            for at in range(start, min(start + FILE_ROWS, rows), GROUP_ROWS):
                columns = make(slice(at, min(at + GROUP_ROWS, rows)))
                for key, x in columns.items():
                    os.pwrite(descriptor, x.data, places[key] + at * x.itemsize)
                writer.write_table(as_arrow(columns))

    descriptor = os.open(folder / f"{name}.h5", os.O_WRONLY)
    with ThreadPoolExecutor(2 * cores()) as pool:
        list(pool.map(write_file, range(0, rows, FILE_ROWS)))
    os.close(descriptor)
