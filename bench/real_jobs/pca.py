"""Principal components of float32 features that lie far from zero."""

from pathlib import Path

import h5py
import numpy as np

from real_jobs import assert_same_datasets

PATH = "examples/python/pca.py"
TEST_ROWS = 3_000
BENCH_ROWS = 1_000_000
WIDTH, COMPONENTS, BLOCK_ROWS = 128, 32, 100_000


def write_input(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    rotation, _ = np.linalg.qr(rng.standard_normal((WIDTH, WIDTH)))
    mixing = (0.95 ** np.arange(WIDTH)[:, None] * rotation).astype(np.float32)
    offsets = rng.uniform(-100, 100, WIDTH).astype(np.float32)
    with h5py.File(path, "w") as file:
        x = file.create_dataset("x", (rows, WIDTH), np.float32)
        for start in range(0, rows, BLOCK_ROWS):
            factors = rng.standard_normal((min(BLOCK_ROWS, rows - start), WIDTH), np.float32)
            x[start : start + BLOCK_ROWS] = factors @ mixing + offsets


def plain(source: Path, output: Path) -> None:
    with h5py.File(source, "r") as file:
        x = file["x"][:]
    mean = np.mean(x, axis=0, dtype=np.float64)
    centred = x - mean
    variances, axes = np.linalg.eigh(centred.T @ centred / (len(x) - 1))
    variances, axes = variances[::-1][:COMPONENTS], axes[:, ::-1][:, :COMPONENTS]
    axes *= np.sign(axes[abs(axes).argmax(axis=0), range(axes.shape[1])])
    with h5py.File(output, "w") as file:
        file["scores"] = (centred @ axes).astype(np.float32)
        file["mean"], file["components"], file["variances"] = mean, axes.T, variances


def check(ours: Path, theirs: Path) -> None:
    assert_same_datasets(ours, theirs, rtol=2e-7, atol=1e-9)
