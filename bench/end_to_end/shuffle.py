"""Times a shuffle of 512-byte rows beyond memory and in it, and a stable argsort, on the CPU.

Beyond memory, the data are 10 times --budget and the peer is Riffle's plain copy; then come 10
times the rows on the same budget. In memory, the peer is h5py + NumPy in this process. Each reads
a file from the page cache and writes one, and none syncs. A wrong answer exits with 1.

    bench/run.py end_to_end.shuffle --riffle build/riffle --budget 64
"""

import argparse
import json
import os
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from common import make_parser, require, row_count, run, temporary_folder
from common.timing import Timing, measure, show, show_heading, verdict

MIB = 2**20
ROW_BYTES = 512
ALLOWANCE_MIB = 100
CHECKED_ROWS = 2**16  # at a time


@dataclass
class Bench:
    riffle: str
    folder: Path
    repeats: int

    @property
    def source(self) -> Path:
        return self.folder / "in.h5"

    @property
    def output(self) -> Path:
        return self.folder / "out.h5"

    def command(self, step: str, output: Path, *options: str) -> list[str]:
        job = [str(Path(__file__).with_suffix(".rf")), f"step={step}", f"output={output}"]
        return [self.riffle, "run", *job, *options, "--device", "cpu", "--quiet", "--overwrite"]

    def make(self, step: str, rows: int) -> None:
        self.output.unlink(missing_ok=True)
        run(self.command(step, self.source, f"rows={rows}"))

    def time(self, name: str, step: str, *options: str) -> Timing:
        report = "--report", str(self.folder / "report.json")
        places = f"input={self.source}", "--scratch", str(self.folder), *report
        command = self.command(step, self.output, *places, *options, "--no-sync")
        return measure(name, lambda: run(command), self.output, self.repeats)

    def check_shuffled(self, rows: int) -> None:
        order = np.empty(rows, np.int64)
        with h5py.File(self.output, "r") as file:
            for first in range(0, rows, CHECKED_ROWS):
                part = file["y"][first : first + CHECKED_ROWS]
                order[first : first + len(part)] = part[:, 0]
                require(bool((part == part[:, :1] + np.arange(64) * rows).all()), "a row changed")
        require(np.array_equal(np.sort(order), np.arange(rows)), "rows were lost")
        require(abs(np.corrcoef(order, np.arange(rows))[0, 1]) < 5 / rows**0.5, "not shuffled")

    def show_traffic(self, rows: int, budget: int) -> None:
        report = json.loads((self.folder / "report.json").read_text())
        stages = [each["ranks"][0]["stages"] for each in report["passes"]]
        read, spilled, reread = (
            sum(each[name]["bytes"] for each in stages) / (rows * ROW_BYTES)
            for name in ("read", "scratch_write", "scratch_read")
        )
        once = verdict("once each", max(read, spilled, reread) < 1.1)
        print(f"  read {read:.2f}x, scratch written {spilled:.2f}x and read {reread:.2f}x; {once}")
        peak, limit = report["ranks"][0]["peak_resident_bytes"] / MIB, budget + ALLOWANCE_MIB
        print(f"  peak resident {peak:.0f} MiB; {verdict(f'under {limit}', peak < limit)}")


def beyond_memory(bench: Bench, budget: int) -> None:
    rows, memory = 10 * budget * MIB // ROW_BYTES, ("--memory", f"{budget}M")
    print(f"{rows:,} rows ({10 * budget} MiB) with --memory {budget}M")
    show_heading("ratio")
    bench.make("make", rows)
    copy = bench.time("copy", "copy", *memory)
    show(copy)
    shuffle = bench.time("shuffle", "shuffle", *memory)
    show(shuffle, copy, verdict("3x the copy", shuffle.median <= 3 * copy.median))
    bench.show_traffic(rows, budget)
    bench.check_shuffled(rows)

    bench.make("make", 10 * rows)
    show(bench.time("copy of 10x the rows", "copy", *memory), copy, "how the host itself scales")
    longer = bench.time("shuffle of 10x the rows", "shuffle", *memory)
    show(longer, shuffle, verdict("13x the shuffle", longer.median <= 13 * shuffle.median))
    bench.show_traffic(10 * rows, budget)
    bench.check_shuffled(10 * rows)


def with_numpy(bench: Bench, step: str) -> None:
    with h5py.File(bench.source, "r") as source, h5py.File(bench.output, "w") as output:
        x = source["x"][()]
        if step == "argsort":
            output["y"] = np.argsort(x, kind="stable")
        else:
            output["y"] = x.take(np.random.default_rng(1).permutation(len(x)), axis=0)


def show_peer(bench: Bench, step: str, riffle: Timing) -> None:
    name = f"{step}, h5py + NumPy"
    peer = measure(name, lambda: with_numpy(bench, step), bench.output, bench.repeats)
    show(peer, riffle, verdict("2x", peer.median >= 2 * riffle.median))


def in_memory(bench: Bench, rows: int, keys: int) -> None:
    print(f"in memory: {rows:,} rows; {keys:,} uint32 keys")
    show_heading()
    bench.make("make", rows)
    riffle = bench.time("shuffle, Riffle", "shuffle")
    show(riffle)
    bench.check_shuffled(rows)
    show_peer(bench, "shuffle", riffle)

    bench.make("make_keys", keys)
    riffle = bench.time("argsort, Riffle", "argsort")
    show(riffle)
    ours = bench.output.rename(bench.folder / "ours.h5")
    show_peer(bench, "argsort", riffle)
    with h5py.File(ours, "r") as mine, h5py.File(bench.output, "r") as theirs:
        require(np.array_equal(mine["y"][()], theirs["y"][()]), "the two argsorts differ")


def arguments() -> argparse.Namespace:
    parser = make_parser(__doc__, default_rows="2^21")
    parser.add_argument("--budget", type=int, default=64, help="in MiB; default: %(default)s")
    parser.add_argument("--keys", type=row_count, default="2^25", help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--only", choices=["beyond", "within"], help="one half, by memory")
    options = parser.parse_args()
    if options.repeats < 1 or options.budget < 1:
        parser.error("repeats and the budget must be at least 1")
    return options


def main() -> None:
    options = arguments()
    print(f"{len(os.sched_getaffinity(0))} cores")
    with temporary_folder(options.dir) as folder:
        bench = Bench(options.riffle, folder, options.repeats)
        if options.only != "within":
            beyond_memory(bench, options.budget)
        if options.only != "beyond":
            in_memory(bench, options.rows, options.keys)
