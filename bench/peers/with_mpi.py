"""Hand-written mpi4py, h5py and NumPy. Each rank streams its share in blocks that stay in cache.

Rank 0 lays the output out, and every rank writes its own bytes, so a serial libhdf5 is enough.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from mpi4py import MPI

from peers import BINS, POS, RANGE, Array
from peers.blocks import CACHED_ROWS, block_rows, kept_rows, read_blocks

WORLD = MPI.COMM_WORLD
TOTALS = COUNT, SUM_R, SUM_SQUARES, SUM_E = range(4)


def read_share(source: Path) -> tuple[Array, Array]:
    with h5py.File(source, "r", rdcc_nbytes=0) as file:
        step = block_rows(file, CACHED_ROWS)
        starts = range(0, len(file[POS]), step)
        first, end = (len(starts) * rank // WORLD.size for rank in (WORLD.rank, WORLD.rank + 1))
        # Pages that no kept row reaches are never touched.
        radii, energies = np.empty((2, (end - first) * step), np.float32)
        count = 0
        for block in read_blocks(file, starts[first:end]):
            r, e = kept_rows(np, *block)
            radii[count : count + len(r)], energies[count : count + len(r)] = r, e
            count += len(r)
    return radii[:count], energies[:count]


def in_blocks(*columns: Array) -> Iterator[list[Array]]:
    for start in range(0, len(columns[0]), CACHED_ROWS):
        yield [column[start : start + CACHED_ROWS] for column in columns]


def lay_out(output: Path, rows: int, hist: Array) -> list[int]:
    """Returns where z and cum_e start in the file."""
    early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    early.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File(output, "w") as file:
        file["hist"], file["edges"] = hist, np.linspace(*RANGE, BINS + 1, dtype=np.float32)
        space, dtype = h5py.h5s.create_simple((rows,)), h5py.h5t.IEEE_F32LE
        return [
            h5py.h5d.create(file.id, name, dtype, space, early).get_offset()
            for name in (b"z", b"cum_e")
        ]


def standardize(source: Path, output: Path, device: str) -> None:
    radii, energies = read_share(source)
    mine, hist = np.zeros(len(TOTALS)), np.zeros(BINS, np.int64)
    for r, e in in_blocks(radii, energies):
        wide = r.astype(np.float64)
        mine += len(r), wide.sum(), np.einsum("i,i", wide, wide), e.sum(dtype=np.float64)
        bins = (wide[r <= RANGE[1]] * (BINS / RANGE[1])).astype(np.intp)  # the range starts at 0
        hist += np.bincount(np.minimum(bins, BINS - 1), minlength=BINS)
    by_rank = np.empty((WORLD.size, len(TOTALS)))
    WORLD.Allgather(mine, by_rank)
    WORLD.Allreduce(MPI.IN_PLACE, hist)
    total, before = by_rank.sum(axis=0), by_rank[: WORLD.rank].sum(axis=0)
    mean = total[SUM_R] / total[COUNT]
    std = np.sqrt(total[SUM_SQUARES] / total[COUNT] - mean * mean)

    offsets = WORLD.bcast(lay_out(output, int(total[COUNT]), hist) if WORLD.rank == 0 else None)
    row, carry = int(before[COUNT]), before[SUM_E]
    with output.open("r+b", buffering=0) as file:
        for r, e in in_blocks(radii, energies):
            sums = np.cumsum(e, dtype=np.float64)
            sums += carry
            columns = (r - np.float32(mean)) / np.float32(std), sums.astype(np.float32)
            for offset, column in zip(offsets, columns, strict=True):
                os.pwrite(file.fileno(), column.data, offset + row * column.itemsize)
            row, carry = row + len(r), sums[-1]
