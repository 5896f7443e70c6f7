"""jobs/standardize.rf in h5py with NumPy or CuPy, written two ways: plainly, and for speed."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

Array = Any  # NumPy's or CuPy's
CUT, BINS, RANGE = 1.0, 64, (0, 5)


class Peer:
    """The job's own lines, on whole arrays."""

    style = "line for line"
    inexact = frozenset({"cum_e"})  # a float32 cumsum drifts, and in the end stops growing

    def __init__(self, device: str) -> None:
        self.on_gpu = device == "cuda"
        self.xp: Any = importlib.import_module("cupy") if self.on_gpu else np

    def __str__(self) -> str:
        return f"h5py + {'CuPy' if self.on_gpu else 'NumPy'}, {self.style}"

    def standardize(self, source: Path, output: Path) -> None:
        r, z, cum_e = self.columns(source)
        hist, edges = self.xp.histogram(r, bins=BINS, range=RANGE)
        with h5py.File(output, "w") as file:
            for name, array in {"z": z, "cum_e": cum_e, "hist": hist, "edges": edges}.items():
                file[name] = array.get() if self.on_gpu else array

    def columns(self, source: Path) -> tuple[Array, Array, Array]:
        xp = self.xp
        with h5py.File(source, "r") as file:
            pos, e = xp.asarray(file["/particles/pos"][:]), xp.asarray(file["/particles/energy"][:])
        keep = (e > CUT) & xp.isfinite(e)
        r = xp.sqrt(xp.sum(pos * pos, axis=1))[keep]
        return r, (r - r.mean()) / r.std(), xp.cumsum(e[keep])


class TunedPeer(Peer):
    """Streams through reused buffers, filters before any arithmetic, and sums in float64."""

    style = "tuned"
    inexact = frozenset()

    def kept_rows(self, source: Path) -> Iterator[tuple[Array, Array]]:
        """The positions and energies that pass the cut, block by block."""
        xp = self.xp
        allocate = importlib.import_module("cupyx").empty_pinned if self.on_gpu else np.empty
        with h5py.File(source, "r") as file:
            datasets = file["/particles/pos"], file["/particles/energy"]
            chunk_rows = (datasets[0].chunks or [1])[0]  # a smaller step would decode chunks twice
            step = max(2**21 if self.on_gpu else 2**16, chunk_rows)
            buffers = [allocate((step, *d.shape[1:]), d.dtype) for d in datasets]
            rows = len(datasets[0])
            for start in range(0, rows, step):
                count = min(step, rows - start)
                for dataset, buffer in zip(datasets, buffers, strict=True):
                    dataset.read_direct(buffer[:count], np.s_[start : start + count])
                pos, e = (xp.asarray(buffer[:count]) for buffer in buffers)
                # On a GPU this waits for the copies, so the buffers are then free.
                keep = xp.flatnonzero((e > CUT) & xp.isfinite(e))
                yield pos.take(keep, axis=0), e.take(keep)

    def columns(self, source: Path) -> tuple[Array, Array, Array]:
        xp = self.xp
        radii, energies = [], []
        for pos, e in self.kept_rows(source):
            pos *= pos
            radii.append(xp.sqrt(pos[:, 0] + pos[:, 1] + pos[:, 2]))
            energies.append(e)
        r = xp.concatenate(radii)
        z = r - r.mean(dtype=np.float64).astype(np.float32)
        z /= xp.sqrt((z * z).mean(dtype=np.float64)).astype(np.float32)
        return r, z, xp.cumsum(xp.concatenate(energies), dtype=np.float64).astype(np.float32)
