"""The queries of db-benchmark (h2oai, duckdblabs), beside DuckDB and Polars.

Every engine reads files from the page cache, in a live process, and leaves its answer in the host's
memory. Riffle reads HDF5, and the others Parquet. The files are touched before each run, so that no
engine reuses what it found in an earlier one. Riffle has run each query once, to compile it.
"""

import argparse
import importlib
import os
import statistics
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from common import cores, find_package_beside, make_parser, require, save, temporary_folder
from common.timing import verdict
from end_to_end import db_benchmark_groups, db_benchmark_joins
from end_to_end.db_benchmark_suite import Query, Suite

SUITES = {"groups": cast(Suite, db_benchmark_groups), "joins": cast(Suite, db_benchmark_joins)}
PEERS = "duckdb", "polars"
# By device: for the geometric mean of the ratios to the faster peer, and for the least of them.
TARGETS = {"cpu": (1.0, 0.4), "cuda": (3.0, 1.0)}
COMPARED_ROWS = 100_000

Tables = Mapping[str, Path]


class Answer(NamedTuple):
    """A result that stays in its engine, since a copy of 10^8 rows takes longer than the query.
    Columns come as NumPy's arrays or an Arrow table."""

    rows: int
    head: Any  # the first rows
    sums: Callable[[list[str]], Sequence[float]]  # of those columns, without NaN
    sample: Callable[[str, int], Any]  # the rows in which that column is a multiple of that number


# Runs a query. The result is called once that has been timed.
Engine = Callable[[Query, Tables], Callable[[], Answer]]


def with_riffle(device: str, query: Query, tables: Tables) -> Callable[[], Answer]:
    rf = importlib.import_module("riffle")
    with rf.configure(device=device, progress=False):
        files = {name: rf.open(path.with_suffix(".h5")) for name, path in tables.items()}
        (columns,) = rf.compute(dict(query.riffle(rf, **files)))
    rows = len(next(iter(columns.values())))

    def by_blocks(name: str, function: Callable[[NDArray[Any]], Any]) -> list[Any]:
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(function, np.array_split(columns[name], rows // 2**18 + 1)))

    def sums(names: list[str]) -> list[float]:
        return [sum(by_blocks(name, partial(np.nansum, dtype=np.float64))) for name in names]

    def sample(name: str, step: int) -> Any:
        chosen = np.flatnonzero(np.concatenate(by_blocks(name, lambda x: x % step == 0)))
        return {name: x[chosen] for name, x in columns.items()}

    return lambda: Answer(rows, {n: x[:COMPARED_ROWS] for n, x in columns.items()}, sums, sample)


def with_duckdb(query: Query, tables: Tables) -> Callable[[], Answer]:
    connection = importlib.import_module("duckdb").default_connection()
    sources = (
        f"{name} AS NOT MATERIALIZED (FROM '{path}/*.parquet')" for name, path in tables.items()
    )
    connection.execute(f"CREATE TABLE answer AS WITH {', '.join(sources)} FROM ({query.sql})")

    def sums(names: list[str]) -> Any:
        terms = (f"coalesce(sum({n}::DOUBLE) FILTER (NOT isnan({n}::DOUBLE)), 0)" for n in names)
        return connection.sql(f"SELECT {', '.join(terms)} FROM answer").fetchall()[0]

    weakref.finalize(sums, connection.execute, "DROP TABLE answer")
    return lambda: Answer(
        connection.sql("SELECT count(*) FROM answer").fetchall()[0][0],
        connection.table("answer").limit(COMPARED_ROWS).to_arrow_table(),
        sums,
        lambda name, step: connection.sql(
            f"FROM answer WHERE {name} % {step} = 0"
        ).to_arrow_table(),
    )


def with_polars(query: Query, tables: Tables) -> Callable[[], Answer]:
    pl = importlib.import_module("polars")
    frames = {name: pl.scan_parquet(path) for name, path in tables.items()}
    frame = query.polars(pl, **frames).collect(engine="streaming")

    def ask(plan: Any) -> Any:
        return plan.collect(engine="streaming").to_arrow(compat_level=pl.CompatLevel.oldest())

    def sums(names: list[str]) -> list[float]:
        totals = ask(frame.lazy().select(pl.col(names).cast(pl.Float64).fill_nan(0).sum()))
        return [totals[name][0].as_py() for name in names]

    return lambda: Answer(
        len(frame),
        ask(frame.lazy().head(COMPARED_ROWS)),
        sums,
        lambda name, step: ask(frame.lazy().filter(pl.col(name) % step == 0)),
    )


def in_numpy(column: Any) -> NDArray[Any]:
    """A missing string is empty, and a missing number is NaN."""
    if not isinstance(column, np.ndarray) and "string" in str(column.type):
        return np.array(column.fill_null("").to_pylist(), "S")
    return np.asarray(column)


class Digest:
    """An answer's length, the sums of its numbers, and in sorted order all its rows or a sample."""

    def __init__(self, answer: Answer, like: "Digest | None") -> None:
        self.names: list[str] = (
            like.names if like else list(getattr(answer.head, "column_names", answer.head))
        )
        head = {name: in_numpy(answer.head[name]) for name in self.names}
        self.rows = answer.rows
        self.sums = answer.sums([name for name, x in head.items() if x.dtype.kind != "S"])
        whole = [name for name, x in head.items() if x.dtype.kind in "iu"]
        self.sampled_by: str | None = (
            like.sampled_by if like else max(whole, key=lambda n: head[n].std(), default=None)
        )
        columns = list(head.values())
        if self.rows > COMPARED_ROWS:
            require(self.sampled_by is not None, "a long answer needs integers to sample it by")
            sample = answer.sample(str(self.sampled_by), self.rows // COMPARED_ROWS)
            columns = [in_numpy(sample[name]) for name in self.names]
        order = np.lexsort(sorted(columns, key=lambda x: x.dtype.kind != "f"))
        self.columns = [x[order] for x in columns]

    def require_as(self, other: "Digest", what: str) -> None:
        require(self.rows == other.rows, f"{what} has {self.rows} rows, and not {other.rows}")
        require(np.allclose(self.sums, other.sums, 1e-9), f"{what} has other sums")
        for name, a, b in zip(self.names, self.columns, other.columns, strict=True):
            same = a.shape == b.shape and (
                np.array_equal(a, b)
                if a.dtype.kind == "S"
                else np.allclose(a, b, 1e-9, 1e-12, True)
            )
            require(same, f"{what} has another {name}")


def time_query(
    name: str, query: Query, tables: Tables, engines: Mapping[str, Engine], repeats: int
) -> dict[str, float]:
    """Median seconds, by engine. Each must give the answer of the first."""
    medians, first = {}, None
    for engine_name, engine in engines.items():
        seconds = []
        for run in range(-(engine_name in TARGETS), repeats):
            for path in tables.values():
                for file in path.with_suffix(".h5"), *path.iterdir():
                    os.utime(file)
            start = time.perf_counter()
            take = engine(query, tables)
            seconds.append(time.perf_counter() - start)
            if run == repeats - 1 and len(engines) > 1:
                digest = Digest(take(), first)
                first = first or digest
                digest.require_as(first, f"{name} by {engine_name}")
            del take
        medians[engine_name] = statistics.median(seconds[-repeats:])
    return medians


def ratios_of(seconds: Mapping[str, float]) -> dict[str, float]:
    peers = [seconds[name] for name in PEERS if name in seconds]
    return {name: min(peers) / seconds[name] for name in seconds if peers and name in TARGETS}


def run_suites(options: argparse.Namespace, folder: Path) -> dict[str, dict[str, float]]:
    every: dict[str, Engine] = {device: partial(with_riffle, device) for device in TARGETS}
    every |= {"duckdb": with_duckdb, "polars": with_polars}
    engines = {name: every[name] for name in (*options.device, *options.peers)}
    print(f"{options.rows:,} rows, {cores()} cores; seconds, and the faster peer's over Riffle's")
    print(f"{'':<48}" + "".join(f"{name:>9}" for name in (*engines, *options.device)))
    figures = {}
    for suite_name, suite in SUITES.items():
        chosen = [n for n in suite.QUERIES if not options.only or {n, suite_name} & {*options.only}]
        own = folder / f"{suite_name}-{options.rows}"
        if chosen and not (own / "complete").exists():
            own.mkdir(parents=True, exist_ok=True)
            suite.write_tables(own, options.rows)
            (own / "complete").touch()
        for name in chosen:
            query, tables = suite.QUERIES[name], {table: own / table for table in suite.TABLES}
            seconds = figures[name] = time_query(name, query, tables, engines, options.repeats)
            cells = [f"{value:>9.3f}" for value in seconds.values()]
            cells += [f"{ratio:>8.2f}x" for ratio in ratios_of(seconds).values()]
            print(f"{name:<4}{query.title:<44}" + "".join(cells), flush=True)
    return figures


def main() -> None:
    parser = make_parser(__doc__, default_rows="10^8")
    names = [*SUITES, *(name for suite in SUITES.values() for name in suite.QUERIES)]
    parser.add_argument("--only", nargs="+", choices=names, help="suites or queries; default: all")
    parser.add_argument("--device", nargs="+", choices=TARGETS, default=["cpu"], help="Riffle's")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: both")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--keep", type=Path, help="keep the tables here, or use those that are")
    parser.add_argument("--json", type=Path, help="save the times here")
    options = parser.parse_args()
    find_package_beside(options.riffle)
    with temporary_folder(options.dir) as folder:
        figures = run_suites(options, options.keep or folder)
    for device in options.device if options.peers else ():
        ratios = [ratios_of(seconds)[device] for seconds in figures.values()]
        mean, (usual, least) = statistics.geometric_mean(ratios), TARGETS[device]
        print(
            f"{device}: geometric mean {mean:.2f}x, {verdict(f'{usual:g}x', mean >= usual)}; ",
            end="",
        )
        print(f"least {min(ratios):.2f}x, {verdict(f'{least:g}x', min(ratios) >= least)}")
    save(options.json, figures)
