"""h5py with NumPy or CuPy in one process, written two ways: plainly, and for speed."""

import importlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import h5py
import numpy as np

from peers import BINS, CUT, ENERGY, POS, RANGE, Array, write_results
from peers.blocks import CACHED_ROWS, block_rows, kept_rows, read_blocks

GPU_BLOCK_ROWS = 2**21


def library_for(device: str) -> Array:
    return importlib.import_module("cupy") if device == "cuda" else np


def finish(xp: Array, r: Array, z: Array, cum_e: Array) -> dict[str, Array]:
    hist, edges = xp.histogram(r, bins=BINS, range=RANGE)
    return {"z": z, "cum_e": cum_e, "hist": hist, "edges": edges}


def write(xp: Array, output: Path, arrays: dict[str, Array]) -> None:
    write_results(output, **{name: a if xp is np else a.get() for name, a in arrays.items()})


def as_the_job_does(xp: Array, pos: Array, e: Array) -> dict[str, Array]:
    """The job's own lines, on whole arrays."""
    keep = (e > CUT) & xp.isfinite(e)
    r = xp.sqrt(xp.sum(pos * pos, axis=1))[keep]
    return finish(xp, r, (r - r.mean()) / r.std(), xp.cumsum(e[keep]))


def by_blocks(xp: Array, blocks: Iterable[Sequence[Array]]) -> dict[str, Array]:
    """Filters before any arithmetic, and sums in float64."""
    kept = [kept_rows(xp, xp.asarray(pos), xp.asarray(e)) for pos, e in blocks]
    r, e = kept[0] if len(kept) == 1 else map(xp.concatenate, zip(*kept, strict=True))
    z = r - r.mean(dtype=np.float64).astype(np.float32)
    z /= xp.sqrt((z * z).mean(dtype=np.float64)).astype(np.float32)
    return finish(xp, r, z, xp.cumsum(e, dtype=np.float64).astype(np.float32))


def line_for_line(source: Path, output: Path, device: str) -> None:
    xp = library_for(device)
    with h5py.File(source, "r") as file:
        pos, e = xp.asarray(file[POS][:]), xp.asarray(file[ENERGY][:])
    write(xp, output, as_the_job_does(xp, pos, e))


def tuned(source: Path, output: Path, device: str) -> None:
    """Streams through reused buffers."""
    xp = library_for(device)
    allocate = np.empty if xp is np else importlib.import_module("cupyx").empty_pinned
    with h5py.File(source, "r") as file:
        step = block_rows(file, CACHED_ROWS if xp is np else GPU_BLOCK_ROWS)
        blocks = read_blocks(file, range(0, len(file[POS]), step), allocate)
        # On a GPU the filter waits for the copies, so the buffers are then free.
        arrays = by_blocks(xp, blocks)
    write(xp, output, arrays)
