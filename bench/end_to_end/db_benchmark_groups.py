"""db-benchmark's table G1, with 100 values in its small keys, and its ten group-by queries."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from end_to_end.db_benchmark_suite import Column, Query, Strings, id_names, write_table

TABLES = ("g1",)
FEW = 100
Columns = dict[str, Any]


def write_tables(folder: Path, rows: int) -> None:
    """Every column is drawn uniformly and by itself."""
    many = rows // FEW
    values = {"id1": FEW, "id2": FEW, "id3": many, "id4": FEW, "id5": FEW, "id6": many}
    values |= {"v1": 5, "v2": 15, "v3": 100}

    def draw(seed: int, name: str) -> Column:
        rng, count = np.random.default_rng(seed), values[name]
        if name == "v3":
            return np.asarray(rng.integers(0, count * 10**6, rows, np.int32) / 10**6)
        if name in ("id1", "id2", "id3"):
            names = id_names(np.arange(1, count + 1), 10 if name == "id3" else 3)
            return Strings(names, rng.integers(0, count, rows, np.int32))
        return rng.integers(1, count + 1, rows, np.int32)

    with ThreadPoolExecutor() as pool:
        columns = dict(zip(values, pool.map(draw, range(len(values)), values), strict=True))
    write_table(folder, "g1", columns)


def grouped(
    title: str,
    keys: str,
    sql: str,
    polars: Callable[[Any], Columns],
    riffle: Callable[[Any, Any, Any], Columns],
) -> Query:
    """A query that gives a row for each group: its keys, and some aggregates."""
    names = keys.split(", ")

    def with_riffle(rf: Any, g1: Any) -> Columns:
        g = rf.groupby(*(g1[name] for name in names))
        return dict(zip(names, g.keys, strict=True)) | riffle(rf, g1, g)

    return Query(
        f"{title} by {keys}",
        f"SELECT {keys}, {sql} FROM g1 GROUP BY {keys}",
        lambda pl, g1: g1.group_by(names).agg(**polars(pl)),
        with_riffle,
    )


def largest_two(rf: Any, g1: Any) -> Columns:
    rows = rf.topk(g1["v3"], 2, by=rf.groupby(g1["id6"]))
    return {"id6": g1["id6"][rows], "v3": g1["v3"][rows]}


def squared_correlation(rf: Any, x: Any, g: Any) -> Columns:
    a, b = x["v1"][:], x["v2"][:]
    covariance = rf.mean(a * b, by=g) - rf.mean(a, by=g) * rf.mean(b, by=g)
    return {"r2": covariance**2 / (rf.var(a, by=g) * rf.var(b, by=g))}


VALUES = "v1", "v2", "v3"
QUERIES = {
    "q1": grouped(
        "sum",
        "id1",
        "sum(v1)::BIGINT AS v1",
        lambda pl: {"v1": pl.sum("v1")},
        lambda rf, x, g: {"v1": rf.sum(x["v1"], by=g)},
    ),
    "q2": grouped(
        "sum",
        "id1, id2",
        "sum(v1)::BIGINT AS v1",
        lambda pl: {"v1": pl.sum("v1")},
        lambda rf, x, g: {"v1": rf.sum(x["v1"], by=g)},
    ),
    "q3": grouped(
        "sum, mean",
        "id3",
        "sum(v1)::BIGINT AS v1, avg(v3) AS v3",
        lambda pl: {"v1": pl.sum("v1"), "v3": pl.mean("v3")},
        lambda rf, x, g: {"v1": rf.sum(x["v1"], by=g), "v3": rf.mean(x["v3"], by=g)},
    ),
    "q4": grouped(
        "three means",
        "id4",
        "avg(v1) AS v1, avg(v2) AS v2, avg(v3) AS v3",
        lambda pl: {name: pl.mean(name) for name in VALUES},
        lambda rf, x, g: {name: rf.mean(x[name], by=g) for name in VALUES},
    ),
    "q5": grouped(
        "three sums",
        "id6",
        "sum(v1)::BIGINT AS v1, sum(v2)::BIGINT AS v2, sum(v3) AS v3",
        lambda pl: {name: pl.sum(name) for name in VALUES},
        lambda rf, x, g: {name: rf.sum(x[name], by=g) for name in VALUES},
    ),
    "q6": grouped(
        "median, std",
        "id4, id5",
        "quantile_cont(v3, 0.5) AS median, stddev(v3) AS std",
        lambda pl: {"median": pl.median("v3"), "std": pl.std("v3")},
        lambda rf, x, g: {"median": rf.median(x["v3"], by=g), "std": rf.std(x["v3"], ddof=1, by=g)},
    ),
    "q7": grouped(
        "max - min",
        "id3",
        "max(v1) - min(v2) AS span",
        lambda pl: {"span": pl.max("v1") - pl.min("v2")},
        lambda rf, x, g: {"span": rf.max(x["v1"], by=g) - rf.min(x["v2"], by=g)},
    ),
    "q8": Query(
        "largest two by id6",
        "SELECT id6, unnest(max(v3, 2)) AS v3 FROM g1 GROUP BY id6",
        lambda pl, g1: g1.group_by("id6").agg(pl.col("v3").top_k(2)).explode("v3"),
        largest_two,
    ),
    "q9": grouped(
        "correlation",
        "id2, id4",
        "pow(corr(v1, v2), 2) AS r2",
        lambda pl: {"r2": pl.corr("v1", "v2") ** 2},
        squared_correlation,
    ),
    "q10": grouped(
        "sum, count",
        "id1, id2, id3, id4, id5, id6",
        "sum(v3) AS v3, count(*) AS count",
        lambda pl: {"v3": pl.sum("v3"), "count": pl.len()},
        lambda rf, x, g: {"v3": rf.sum(x["v3"], by=g), "count": g.counts},
    ),
}
