"""Transposes and rechunks ten times the memory budget, beside a plain copy and Dask.

The array is maps of 721 x 1440 float32. It is transposed as a matrix with a row for each line of a
map, and rechunked from one map in a chunk to the whole series of 10 x 10 pixels, and back. The
copy is Riffle's, of the contiguous array under the same budget. Riffle is timed as a whole process.

Dask reads and writes the same files with its threaded scheduler, once with each of two sizes of
block, and is held to no budget. All files are in the page cache. A wrong answer exits with 1.

    bench/run.py end_to_end.rechunk --riffle build/riffle --frames 1000
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import dask
import dask.array as da
import h5py
import numpy as np

from common import cores, make_parser, require, run, temporary_folder
from common.timing import Timing, measure, show, show_heading, verdict

FRAME, TILE = (721, 1440), (10, 10)
BUDGETS_IN_DATA, LEAST_BUDGET = 10, 64 << 20
MOST_COPIES, LEAST_GAIN = 4.0, 5.0
DASK_BLOCKS = "16MiB", "128MiB"


@dataclass(frozen=True)
class Task:
    name: str
    source: str
    chunks: tuple[int, ...] | None = None
    transposes: bool = False


def make_input(path: Path, frames: int) -> None:
    """Each element follows from its place, and no two near each other are equal."""
    pixels = np.arange(FRAME[0] * FRAME[1], dtype=np.float32).reshape(FRAME)
    times = np.arange(frames, dtype=np.float32)[:, None, None] * 7
    with h5py.File(path, "w") as file:
        matrix = file.create_dataset("matrix", (frames * FRAME[0], FRAME[1]), "f4")
        maps = file.create_dataset("maps", (frames, *FRAME), "f4", chunks=(1, *FRAME))
        series = file.create_dataset("series", maps.shape, "f4", chunks=(frames, *TILE))
        for t in range(frames):
            maps[t] = matrix[t * FRAME[0] : (t + 1) * FRAME[0]] = pixels + times[t]
        for y in range(0, FRAME[0], TILE[0]):
            series[:, y : y + TILE[0]] = pixels[y : y + TILE[0]] + times


def check(task: Task, source: Path, output: Path, who: str) -> None:
    """Compares some boxes at random, and the last corner."""
    rng = np.random.default_rng(0)
    with h5py.File(source) as given, h5py.File(output) as made:
        x, y = given[task.source], made["y"]
        require(y.chunks == task.chunks, f"{who}'s chunks")
        for corner in [*rng.integers(x.shape, size=(20, x.ndim)), np.subtract(x.shape, 25)]:
            box = tuple(slice(max(at, 0), at + 25) for at in corner)
            found = y[box[::-1]].T if task.transposes else y[box]
            require(np.array_equal(found, x[box]), f"{who}'s {task.name}")


def time_riffle(options: argparse.Namespace, task: Task, source: Path, budget: int) -> Timing:
    job, output, report = (source.with_name(name) for name in ("job.rf", "out.h5", "report.json"))
    data = f'open(param("input"))["{task.source}"][:]' + ".T" * task.transposes
    job.write_text(
        f'create(param("output")).create_dataset("y", data={data}, chunks={task.chunks})'
    )
    command = [options.riffle, "run", str(job), f"input={source}", f"output={output}", "--quiet"]
    command += ["--device", options.device, "--memory", str(budget), "--no-sync"]
    command += ["--scratch", str(source.parent), "--report", str(report)]
    timing = measure("Riffle", lambda: run(command), output, options.repeats)
    check(task, source, output, "Riffle")
    passes = json.loads(report.read_text())["passes"]
    spilled = sum(p["ranks"][0]["stages"]["scratch_write"]["bytes"] for p in passes)
    return Timing(f"Riffle, {spilled >> 20:,} MiB through scratch", timing.seconds)


def with_dask(task: Task, source: Path, output: Path, block: str) -> None:
    """Its blocks are whole chunks of each file, and many at a time."""
    settings = {"array.chunk-size": block, "scheduler": "threads", "num_workers": cores()}
    with h5py.File(source) as given, h5py.File(output, "w") as made, dask.config.set(settings):
        stored = given[task.source]
        x = da.from_array(stored, chunks="auto" if stored.chunks else ("auto", -1))
        if task.transposes:
            x = x.T.rechunk(("auto", -1))
        else:
            x = x.rechunk(da.core.normalize_chunks("auto", x.shape, None, x.dtype, task.chunks))
        da.store(x, made.create_dataset("y", x.shape, x.dtype, chunks=task.chunks), lock=False)


def time_dask(task: Task, source: Path) -> Timing:
    output = source.with_name("out.h5")

    def in_blocks(block: str) -> Timing:
        name = f"Dask, blocks of {block}"
        timing = measure(name, lambda: with_dask(task, source, output, block), output, 1)
        check(task, source, output, "Dask")
        return timing

    return min(map(in_blocks, DASK_BLOCKS), key=lambda timing: timing.median)


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--frames", type=int, default=640, help="of 4 MB; default: %(default)s")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="default: cpu")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.frames, options.repeats) < 1:
        parser.error("frames and repeats must be at least 1")
    size = 4 * options.frames * FRAME[0] * FRAME[1]
    budget = max(size // BUDGETS_IN_DATA, LEAST_BUDGET)
    print(f"{size >> 20:,} MiB under --memory {budget >> 20}M, {cores()} cores")
    with temporary_folder(options.dir) as folder:
        source = folder / "in.h5"
        make_input(source, options.frames)
        show_heading("ratio")
        copy = Timing("Copy", time_riffle(options, Task("copy", "matrix"), source, budget).seconds)
        show(copy)
        for task in (
            Task("transposition", "matrix", transposes=True),
            Task("maps to series", "maps", (options.frames, *TILE)),
            Task("series to maps", "series", (1, *FRAME)),
        ):
            print(task.name.capitalize())
            riffle = time_riffle(options, task, source, budget)
            met = riffle.median <= MOST_COPIES * copy.median
            show(riffle, copy, verdict(f"{MOST_COPIES:g} copies", met))
            peer = time_dask(task, source)
            met = peer.median >= LEAST_GAIN * riffle.median
            show(peer, riffle, verdict(f"{LEAST_GAIN:g}x Riffle's time", met))
