"""Dask's threaded scheduler over h5py. One task filters a block, and only its kept rows persist."""

import os
from pathlib import Path

import dask
import dask.array as da
import h5py
import numpy as np

from peers import BINS, ENERGY, POS, RANGE, Array
from peers.blocks import block_rows, kept_rows

# Long enough to hide the scheduler, and short enough for malloc to reuse the memory.
BLOCK_ROWS = 2**21


def filter_block(pos: Array, e: Array) -> Array:
    return np.stack(kept_rows(np, pos, e))


def standardize(source: Path, output: Path, device: str) -> None:
    threads = len(os.sched_getaffinity(0))
    with dask.config.set(scheduler="threads", num_workers=threads):
        with h5py.File(source, "r") as file:
            step = block_rows(file, BLOCK_ROWS)
            pos = da.from_array(file[POS], chunks=(step, 3), name=False)
            e = da.from_array(file[ENERGY], chunks=step, name=False)
            # Indexing by a mask would leave the lengths unknown, and cost a pass to find them.
            kept = da.blockwise(
                filter_block, "ci", pos, "ik", e, "i",
                new_axes={"c": 2}, concatenate=True, meta=np.empty((0, 0), np.float32),
            ).persist()  # fmt: skip
        r, e = kept.compute_chunk_sizes()
        mean, std = (x.astype(np.float32) for x in (r.mean(dtype="f8"), r.std(dtype="f8")))
        hist, edges = da.histogram(r, bins=BINS, range=RANGE)
        cum_e = da.cumsum(e, axis=0, dtype="f8", method="blelloch").astype(np.float32)
        arrays = {"z": (r - mean) / std, "cum_e": cum_e, "hist": hist, "edges": da.asarray(edges)}
        with h5py.File(output, "w") as file:
            targets = [file.create_dataset(name, a.shape, a.dtype) for name, a in arrays.items()]
            da.store(list(arrays.values()), targets, lock=False)  # h5py has its own
