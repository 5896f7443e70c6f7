"""A filter and a sum on Parquet, beside pyarrow.dataset.

The table has five columns, of which the query uses two, and is in the page cache. A time is that of
the whole call, with the opening of the files. Each contestant has run once, and they take turns.
"""

import math
from functools import partial
from pathlib import Path

import numpy as np

from common import (
    cores,
    find_package_beside,
    make_parser,
    require,
    save,
    temporary_folder,
    use_cores,
)
from common.timing import Timing, measure, show, show_heading, verdict
from peers import Array

LEAST_SPEED = 0.8
# The rows of a row group, and how many files there are. The first is what pyarrow writes, and the
# second is like DuckDB's.
LAYOUTS = {"one file": (2**20, 1), "small groups": (122_880, 1), "uneven files": (2**20, 23)}


def make_table(folder: Path, rows: int, group_rows: int, files: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng = np.random.default_rng(0)
    count = min(rows, 2**20)
    block = pa.table(
        {
            "id": np.arange(count),
            "quantity": rng.integers(1, 51, count, np.int32),
            "price": rng.gamma(2, 20, count),
            "discount": rng.integers(0, 11, count) / 100,
            "region": pa.array(["north", "south", "east", "west"]).take(rng.integers(0, 4, count)),
        }
    )
    table = pa.concat_tables([block] * math.ceil(rows / count))
    folder.mkdir()
    cuts = np.linspace(0, rows, files + 1).astype(int)
    for part in range(files):
        own = table.slice(cuts[part], cuts[part + 1] - cuts[part])
        path = folder / f"part-{part}.parquet"
        pq.write_table(own, path, group_rows, use_dictionary=["quantity", "discount", "region"])


def with_riffle(rf: Array, folder: Path) -> float:
    t = rf.open(folder)
    return float(t["price"][t["quantity"] < 24].sum())


def with_pyarrow(folder: Path) -> float:
    """Its engine streams the batches through the filter into the sum, on all threads."""
    from pyarrow import acero, dataset

    kept = dataset.field("quantity") < 24
    scan = acero.ScanNodeOptions(dataset.dataset(folder), columns=["price"], filter=kept)
    plan = [
        acero.Declaration("scan", scan),
        acero.Declaration("filter", acero.FilterNodeOptions(kept)),
        acero.Declaration("aggregate", acero.AggregateNodeOptions([("price", "sum", None, "sum")])),
    ]
    return float(acero.Declaration.from_sequence(plan).to_table()["sum"][0].as_py())


def with_pyarrow_batches(folder: Path) -> float:
    from pyarrow import compute, dataset

    batches = dataset.dataset(folder).to_batches(["price"], dataset.field("quantity") < 24)
    return float(sum(compute.sum(batch["price"], min_count=0).as_py() for batch in batches))


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^26")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cores", type=int, help="use only so many; default: all")
    parser.add_argument("--repeats", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--json", type=Path, help="save the times here")
    options = parser.parse_args()
    use_cores(options.cores)
    find_package_beside(options.riffle)
    import pyarrow

    import riffle as rf

    pyarrow.set_cpu_count(cores())
    rf.configure(device=options.device)
    print(f"{options.rows:,} rows, {cores()} cores")
    show_heading()
    saved: dict[str, list[float]] = {}
    for layout, (group_rows, files) in LAYOUTS.items():
        with temporary_folder(options.dir) as parent:
            folder = parent / "table"
            make_table(folder, options.rows, group_rows, files)
            actions = {
                "Riffle": partial(with_riffle, rf, folder),
                "pyarrow, Acero": partial(with_pyarrow, folder),
                "pyarrow, batches": partial(with_pyarrow_batches, folder),
            }
            sums = [action() for action in actions.values()]
            require(bool(np.allclose(sums, sums[0], rtol=1e-10)), f"the sums are {sums}")
            ours, *peers = timings = [Timing(f"{name}: {layout}", []) for name in actions]
            for _ in range(options.repeats):
                (folder / "part-0.parquet").touch()  # or Riffle would remember the sum
                for timing, action in zip(timings, actions.values(), strict=True):
                    timing.seconds.extend(measure(timing.name, action, None, 1).seconds)
        show(ours, ours, f"{options.rows / ours.median / 1e6:.0f} M rows/s")
        for peer in peers:
            show(peer, ours, verdict("0.8x", peer.median >= LEAST_SPEED * ours.median))
        saved |= {timing.name: timing.seconds for timing in timings}
    save(options.json, saved)
