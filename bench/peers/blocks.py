"""What the peers that work block by block share."""

from collections.abc import Callable, Iterator

import h5py
import numpy as np

from peers import CUT, ENERGY, POS, Array

CACHED_ROWS = 2**16  # 1 MiB


def block_rows(file: h5py.File, wanted: int) -> int:
    """A block smaller than a chunk would have that decoded twice."""
    return max(wanted, int((file[POS].chunks or [1])[0]))


def read_blocks(
    file: h5py.File, starts: range, allocate: Callable[..., Array] = np.empty
) -> Iterator[list[Array]]:
    """Positions and energies, in buffers that the next block reuses."""
    datasets = file[POS], file[ENERGY]
    buffers = [allocate((starts.step, *d.shape[1:]), d.dtype) for d in datasets]
    rows = len(datasets[0])
    for start in starts:
        count = min(starts.step, rows - start)
        for dataset, buffer in zip(datasets, buffers, strict=True):
            # This skips the selection objects that Dataset.read_direct builds in Python.
            extent, space = (count, *buffer.shape[1:]), dataset.id.get_space()
            space.select_hyperslab((start, 0)[: buffer.ndim], extent)
            dataset.id.read(h5py.h5s.create_simple(extent), space, buffer[:count])
        yield [buffer[:count] for buffer in buffers]


def kept_rows(xp: Array, pos: Array, e: Array) -> tuple[Array, Array]:
    """Radii and energies. Filters before any arithmetic."""
    keep = xp.flatnonzero((e > CUT) & xp.isfinite(e))
    pos = pos.take(keep, axis=0)
    pos *= pos
    return xp.sqrt(pos[:, 0] + pos[:, 1] + pos[:, 2]), e.take(keep)
