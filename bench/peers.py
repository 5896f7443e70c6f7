"""jobs/standardize.rf in h5py with NumPy or CuPy, written for speed.

Rows are filtered before any arithmetic. Sums are in float64: a float32 cumsum stops growing.
"""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Array = Any  # NumPy's or CuPy's
CUT, BINS, RANGE = 1.0, 64, (0, 5)


class Peer:
    """With `block_rows` it streams through one reused buffer; without, it reads whole arrays."""

    def __init__(self, device: str, block_rows: int | None = None) -> None:
        self.on_gpu = device == "cuda"
        self.block_rows = block_rows
        self.xp: Any = importlib.import_module("cupy") if self.on_gpu else np
        pinned = self.on_gpu and block_rows
        self.allocate: Any = importlib.import_module("cupyx").empty_pinned if pinned else np.empty

    def __str__(self) -> str:
        library = "CuPy" if self.on_gpu else "NumPy"
        return f"h5py + {library}, {'streamed in blocks' if self.block_rows else 'whole arrays'}"

    def kept_rows(self, source: Path) -> Iterator[tuple[Array, Array]]:
        """The positions and energies that pass the cut, block by block."""
        xp = self.xp
        with h5py.File(source, "r") as file:
            datasets = file["/particles/pos"], file["/particles/energy"]
            rows = len(datasets[0])
            step = self.block_rows or rows
            buffers = [self.allocate((step, *d.shape[1:]), d.dtype) for d in datasets]
            for start in range(0, rows, step):
                count = min(step, rows - start)
                for dataset, buffer in zip(datasets, buffers, strict=True):
                    dataset.read_direct(buffer[:count], np.s_[start : start + count])
                pos, energy = (xp.asarray(buffer[:count]) for buffer in buffers)
                # On a GPU this waits for the copies, so the buffers are then free.
                keep = xp.flatnonzero((energy > CUT) & xp.isfinite(energy))
                yield pos.take(keep, axis=0), energy.take(keep)

    def standardize(self, source: Path, output: Path) -> None:
        xp = self.xp
        radii, energies = [], []
        for pos, energy in self.kept_rows(source):
            pos *= pos
            radii.append(xp.sqrt(pos[:, 0] + pos[:, 1] + pos[:, 2]))
            energies.append(energy)
        r, energy = self._join(radii), self._join(energies)

        z = r - r.mean(dtype=np.float64).astype(np.float32)
        z /= xp.sqrt((z * z).mean(dtype=np.float64)).astype(np.float32)
        cum_e = xp.cumsum(energy, dtype=np.float64).astype(np.float32)
        hist, edges = xp.histogram(r, bins=BINS, range=RANGE)
        with h5py.File(output, "w") as file:
            for name, array in {"z": z, "cum_e": cum_e, "hist": hist, "edges": edges}.items():
                file[name] = array.get() if self.on_gpu else array

    def _join(self, blocks: list[Array]) -> Array:
        return blocks[0] if len(blocks) == 1 else self.xp.concatenate(blocks)
