"""Times one pixel's series and a small box, in several chunkings, beside h5py.

A time is that of opening the file, indexing the dataset and getting a NumPy array, in a process
that has done so before. The file is in the page cache. Both take the same place, new at each turn.

    bench/run.py scaling.small_boxes --riffle build/riffle --shape 4000 240 360
"""

import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from common import cores, find_package_beside, make_parser, require, temporary_folder, use_cores
from common.timing import Timing, measure, verdict
from peers import Array

MOST_RATIO = 2
BOX = 24, 8, 8
PAUSE_SECONDS = 0.02  # Riffle waits out the tick of the clock in which a file has changed
# Forty years of hours on a grid of a quarter degree, of which one corner is written.
SPARSE_SHAPE, SPARSE_CHUNK, SPARSE_CORNER = (350_640, 721, 1440), (8766, 10, 10), 20

Shape = tuple[int, ...]
Index = tuple[int | slice, ...]


def layouts_for(shape: Shape) -> dict[str, tuple[Shape | None, str | None]]:
    """The chunks and the compression of each."""
    return {
        "contiguous": (None, None),
        "maps, gzip": ((1, *shape[1:]), "gzip"),
        "series, gzip": ((shape[0], 10, 10), "gzip"),
        "cubes, gzip": ((100, 30, 40), "gzip"),
        "small cubes, gzip": ((10, 10, 10), "gzip"),
        "cubes, unfiltered": ((100, 30, 40), None),
    }


def write(
    path: Path, shape: Shape, written: Shape, chunks: Shape | None, codec: str | None
) -> None:
    """Fills the corner `written` with noise in steps of 1/64. A few chunks' values are repeated."""
    rng, block = np.random.default_rng(0), chunks or (1, *shape[1:])
    noise = [(280 + rng.integers(-200, 200, block) / 64).astype(np.float32) for _ in range(7)]
    storage = {"chunks": chunks, "compression": codec, "shuffle": bool(codec)}
    with h5py.File(path, "w") as file, h5py.File("encoder", "w", "core", backing_store=False) as m:
        x = file.create_dataset("x", shape, np.float32, **storage)
        samples = [m.create_dataset(str(i), data=v, **storage) for i, v in enumerate(noise)]
        stored = [each.id.read_direct_chunk((0, 0, 0))[1] for each in samples if chunks]
        grid = [math.ceil(n / each) for n, each in zip(written, block, strict=True)]
        for place in np.ndindex(*grid):
            which = rng.integers(len(noise))
            if chunks:
                x.id.write_direct_chunk(tuple(np.multiply(place, block)), stored[which])
            else:
                x[place[0]] = noise[which][0]


def series_in(rng: np.random.Generator, shape: Shape) -> Index:
    return slice(None), int(rng.integers(shape[1])), int(rng.integers(shape[2]))


def box_in(rng: np.random.Generator, shape: Shape) -> Index:
    starts = [int(rng.integers(n - side)) for n, side in zip(shape, BOX, strict=True)]
    return tuple(slice(start, start + side) for start, side in zip(starts, BOX, strict=True))


def with_riffle(rf: Array, path: Path, index: Index) -> Array:
    return np.asarray(rf.open(path)["x"][index])


def with_h5py(path: Path, index: Index) -> Array:
    """Without a chunk cache, it reads only what it needs of an unfiltered chunk."""
    with h5py.File(path, rdcc_nbytes=0) as file:
        return file["x"][index]


def compare(rf: Array, name: str, path: Path, pick: Callable[[], Index], repeats: int) -> None:
    readers = partial(with_riffle, rf, path), partial(with_h5py, path)
    ours, theirs = timings = Timing("Riffle", []), Timing("h5py", [])
    for _ in range(repeats + 1):
        index = pick()
        answers: list[Array] = []
        path.touch()  # or Riffle would remember what it has learned of the file
        for timing, read in zip(timings, readers, strict=True):
            time.sleep(PAUSE_SECONDS)
            action = partial(lambda read, index, to: to.append(read(index)), read, index, answers)
            timing.seconds.extend(measure(timing.name, action, None, 1).seconds)
        require(np.array_equal(*answers), f"{name} at {index}")
    del ours.seconds[0], theirs.seconds[0]
    ratio = ours.median / theirs.median
    print(
        f"{name:<34}{ours.median * 1e3:>11.2f}{theirs.median * 1e3:>11.2f}{ratio:>9.2f}x ",
        verdict(f"{MOST_RATIO}x", ratio <= MOST_RATIO),
        flush=True,
    )


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--shape", type=int, nargs=3, default=(2000, 180, 360), metavar="N")
    parser.add_argument("--cores", type=int, help="use only so many; default: all")
    parser.add_argument("--repeats", type=int, default=7, help="default: %(default)s")
    options = parser.parse_args()
    use_cores(options.cores)
    find_package_beside(options.riffle)
    import riffle as rf

    rf.configure(device="cpu")
    shape, rng = tuple(options.shape), np.random.default_rng(1)
    files = {name: (shape, shape, *layout) for name, layout in layouts_for(shape).items()}
    corner = SPARSE_SHAPE[0], SPARSE_CORNER, SPARSE_CORNER
    files["1.3 TiB, mostly unwritten"] = SPARSE_SHAPE, corner, SPARSE_CHUNK, "gzip"
    print(f"float32 {shape}, boxes of {BOX}, {cores()} cores")
    print(f"{'':<34}{'Riffle ms':>11}{'h5py ms':>11}{'ratio':>10}")
    for name, (whole, written, chunks, codec) in files.items():
        with temporary_folder(options.dir) as folder:
            path = folder / "in.h5"
            write(path, whole, written, chunks, codec)
            for kind, pick in ("series", series_in), ("box", box_in):
                compare(rf, f"{name}: {kind}", path, partial(pick, rng, written), options.repeats)
