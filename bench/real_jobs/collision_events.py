"""The two leading jets of each event, and their mass."""

from pathlib import Path

import h5py
import numpy as np

from . import assert_same_datasets

PATH = "jobs/collision_events.rf"
TEST_ROWS = 3000
BENCH_ROWS = 5_000_000


def write_input(path: Path, rows: int) -> None:
    """Five jets in an event on average, in no order, with a spectrum that falls steeply."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(5, rows).astype(np.int32)
    jets = int(counts.sum())
    with h5py.File(path, "w") as f:
        f["event"], f["nJet"] = np.arange(rows) * 3 + 10**9, counts
        f["Jet_pt"] = 15 + 35 * rng.standard_exponential(jets, np.float32)
        f["Jet_eta"] = 1.8 * rng.standard_normal(jets, np.float32)
        f["Jet_phi"] = (2 * rng.random(jets, np.float32) - 1) * np.float32(np.pi)
        f["Jet_mass"] = 3 + 8 * rng.standard_exponential(jets, np.float32)


def plain(source: Path, output: Path) -> None:
    """Takes each event's maximum twice, which is several times as fast as lexsort."""
    with h5py.File(source, "r") as f:
        event, counts = f["event"][:], f["nJet"][:]
        jets = {name: f[f"Jet_{name}"][:] for name in ("pt", "eta", "phi", "mass")}
    good = np.flatnonzero((jets["pt"] > 30) & (np.abs(jets["eta"]) < 2.4))
    owner = np.repeat(np.arange(len(counts), dtype=np.int32), counts)[good]
    counts = np.bincount(owner, minlength=len(counts))
    has_two = counts >= 2
    good, counts = good[has_two[owner]], counts[has_two]
    starts = np.cumsum(counts) - counts

    left, picked = jets["pt"][good], []
    for _ in range(2):
        highest = np.flatnonzero(left == np.repeat(np.maximum.reduceat(left, starts), counts))
        if len(highest) > len(starts):  # some events have a tie
            highest = highest[np.searchsorted(highest, starts)]
        left[highest] = -np.inf
        picked.append(good[highest])
    leading = {name: column[np.stack(picked)] for name, column in jets.items()}

    pt, eta, phi, m = (column.astype(np.float64) for column in leading.values())
    px, py, pz = pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)
    energy = np.sqrt(pt**2 + pz**2 + m**2)
    square = energy.sum(0) ** 2 - px.sum(0) ** 2 - py.sum(0) ** 2 - pz.sum(0) ** 2
    mass = np.sqrt(np.maximum(square, 0))
    with h5py.File(output, "w") as f:
        f["event"], f["mass"] = event[has_two], mass.astype(np.float32)
        f["pt"], f["eta"] = leading["pt"].T, leading["eta"].T
        f["spectrum"], f["edges"] = np.histogram(mass, bins=200, range=(0, 2000))


def check(ours: Path, theirs: Path) -> None:
    assert_same_datasets(ours, theirs, rtol=1e-6)
