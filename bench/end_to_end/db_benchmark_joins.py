"""db-benchmark's tables J1, and its five joins. Each side has a tenth of keys that the other lacks.
The answer has every column of both sides."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from end_to_end.db_benchmark_suite import Query, write_rows

# By table, how many of the keys id1, id2 and id3 it has. id4, id5 and id6 are those as strings.
KEYS = {"x": 3, "small": 1, "medium": 2, "big": 3}
TABLES = tuple(KEYS)
Numbers = NDArray[np.uint32]


class Permutation:
    """A random order of range(n) that is never held: a Feistel network on a square of numbers."""

    def __init__(self, n: int, *seed: int) -> None:
        self.n, self.side = n, np.uint32(math.isqrt(n - 1) + 1)
        self.steps = np.random.default_rng(seed).integers(0, self.side, (4, self.side), np.uint32)

    def __call__(self, x: Numbers) -> Numbers:
        high = x // self.side
        low = x - high * self.side
        for step in self.steps:
            low += step.take(high)
            high, low = np.minimum(low, low - self.side), high
        x = high * self.side + low
        if (beyond := np.flatnonzero(x >= self.n)).size:
            x[beyond] = self(x[beyond])
        return x


def as_strings(numbers: Numbers, most: int) -> NDArray[np.bytes_]:
    """As sprintf("id%d", number), but far quicker than NumPy's casts."""
    powers = 10 ** np.arange(len(str(most)), dtype=np.uint32)
    digits = np.add.reduce([numbers >= power for power in powers], dtype=np.uint8)
    rest = numbers * powers[::-1].take(digits - 1)
    text = np.empty((len(numbers), 2 + len(powers)), np.uint8)
    text[:, 0], text[:, 1] = b"id"
    for place in reversed(range(len(powers))):
        higher = rest // 10
        text[:, 2 + place] = ((rest - higher * 10).astype(np.uint8) + ord("0")) * (place < digits)
        rest = higher
    return text.view(f"S{text.shape[1]}").ravel()


def write_tables(folder: Path, rows: int) -> None:
    """Each of a side's keys occurs, so a right table's last key is distinct."""
    sizes = [max(rows // 10**6, 10), max(rows // 10**3, 10), rows]
    every_key = [Permutation(n + n // 10, n) for n in sizes]

    def make(table: str, orders: list[Permutation], part: slice) -> dict[str, NDArray[Any]]:
        at = np.arange(part.start, part.stop, dtype=np.uint32)
        numbers, strings = {}, {}
        for level, order in enumerate(orders):
            size, keys = sizes[level], every_key[level]
            key = keys(order(at) % size + (0 if table == "x" else keys.n - size)) + 1
            numbers[f"id{level + 1}"] = key.astype(np.int32)
            strings[f"id{level + 4}"] = as_strings(key, keys.n)
        values = np.random.default_rng([TABLES.index(table), part.start]).random(len(at)) * 100
        return {**numbers, **strings, "v1" if table == "x" else "v2": values.round(6)}

    for seed, (table, key_count) in enumerate(KEYS.items()):
        count = sizes[key_count - 1]
        orders = [Permutation(count, seed, level) for level in range(key_count)]
        write_rows(folder, table, count, partial(make, table, orders))


def joined(table: str, key: str, how: str = "inner") -> Query:
    ids = [f"id{n + first}" for first in (1, 4) for n in range(KEYS[table])]
    renamed = {name: f"{table}_{name}" for name in ids if name != key} | {"v2": "v2"}
    selected = ", ".join(f"{table}.{name} AS {new}" for name, new in renamed.items())

    def with_polars(_: Any, **tables: Any) -> Any:
        return tables["x"].join(tables[table].rename(renamed), on=key, how=how)

    def with_riffle(rf: Any, **tables: Any) -> dict[str, Any]:
        x, y = tables["x"], tables[table]
        i, j = rf.join(x[key], y[key], how=how)
        answer = {name: column[i] for name, column in x.items()}
        for name, new in renamed.items():
            fill = None if y[name].dtype.kind == "S" else np.nan
            answer[new] = (
                y[name][j] if how == "inner" else rf.take(y[name], j, mode="fill", fill_value=fill)
            )
        return answer

    return Query(
        f"{how} join with {table} on {'a string' if key > 'id3' else 'an integer'}",
        f"SELECT x.*, {selected} FROM x {how} JOIN {table} USING ({key})",
        with_polars,
        with_riffle,
    )


QUERIES = {
    "j1": joined("small", "id1"),
    "j2": joined("medium", "id2"),
    "j3": joined("medium", "id2", "left"),
    "j4": joined("medium", "id5"),
    "j5": joined("big", "id3"),
}
