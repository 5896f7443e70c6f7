"""Two snapshots of a simulation, whose particles are matched by their ids."""

from pathlib import Path

import h5py
import numpy as np

from . import assert_same_datasets

PATH = "jobs/matched_snapshots.rf"
TEST_ROWS = 5000
BENCH_ROWS = 6_000_000

BOX = 100.0


def write_input(path: Path, rows: int) -> None:
    """The ids are spread over 48 bits. Each snapshot has its own order, and 2% of its own."""
    rng, own = np.random.default_rng(0), rows // 50
    ids = np.cumsum(rng.integers(1, 2**48 // rows, rows + own), dtype=np.uint64)
    rng.shuffle(ids)
    position = rng.random((rows + own, 3), np.float32) * BOX
    with h5py.File(path, "w") as f:
        for number, start in enumerate((0, own)):
            order, snapshot = start + rng.permutation(rows), f.create_group(f"snapshot_{number}")
            velocity = rng.standard_normal((rows + own, 3), np.float32)
            snapshot["ParticleIDs"], snapshot["Coordinates"] = ids[order], position[order]
            snapshot["Velocities"] = velocity[:rows]
            position = (position + velocity) % BOX


def plain(source: Path, output: Path) -> None:
    """One hash table, which is quicker than merge() or a sort, also tells the lost and the new."""
    import pandas as pd

    with h5py.File(source, "r") as f:
        before, after = ({n: d[:] for n, d in f[f"snapshot_{k}"].items()} for k in (0, 1))
    found = pd.Index(after["ParticleIDs"]).get_indexer(pd.Index(before["ParticleIDs"]))
    i = np.flatnonzero(found >= 0)
    j = found[i]
    is_new = np.ones(len(after["ParticleIDs"]), bool)
    is_new[j] = False
    moved = after["Coordinates"].take(j, 0) - before["Coordinates"].take(i, 0)
    moved -= BOX * np.rint(moved / BOX)
    with h5py.File(output, "w") as f:
        f["id"], f["displacement"] = before["ParticleIDs"][i], moved
        f["kick"] = after["Velocities"].take(j, 0) - before["Velocities"].take(i, 0)
        f["lost"], f["new"] = before["ParticleIDs"][found < 0], after["ParticleIDs"][is_new]
        f.attrs["mean_square_displacement"] = np.einsum("ij,ij->i", moved, moved).mean()


def check(ours: Path, theirs: Path) -> None:
    assert_same_datasets(ours, theirs)
