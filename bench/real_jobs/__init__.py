"""Shipped jobs beside the plain NumPy or pandas that they replace.

Each module here describes one job as `RealJob` says. The benchmark end_to_end.jobs times both
versions, and tests/examples/test_real_jobs.py compares them on a small input.
"""

import importlib
import pkgutil
import sys
from pathlib import Path
from typing import Protocol, cast

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]


class RealJob(Protocol):
    # From the project's root. A job file takes input= and output=, and a script takes both paths.
    PATH: str
    TEST_ROWS: int
    BENCH_ROWS: int

    def write_input(self, path: Path, rows: int) -> None: ...

    def plain(self, source: Path, output: Path) -> None:
        """The same work from file to file, as an expert would write it without Riffle."""

    def check(self, ours: Path, theirs: Path) -> None:
        """Raises AssertionError unless the job's output agrees with that of `plain`."""


NAMES = [module.name for module in pkgutil.iter_modules(__path__)]


def load(name: str) -> RealJob:
    return cast(RealJob, importlib.import_module(f"{__name__}.{name}"))


def command(job: RealJob, riffle: str, source: Path, output: Path) -> list[str]:
    """Options can follow in the environment, which a script reads too."""
    path = str(ROOT / job.PATH)
    if path.endswith(".py"):
        return [sys.executable, path, str(source), str(output)]
    return [riffle, "run", path, f"input={source}", f"output={output}", "--quiet"]


def assert_same_datasets(ours: Path, theirs: Path, rtol: float = 0, atol: float = 0) -> None:
    """Each dataset of `theirs` is in `ours`. Only floats may differ, and by that much."""
    with h5py.File(ours, "r") as mine, h5py.File(theirs, "r") as other:
        names: list[str] = []
        other.visit(names.append)
        names = [name for name in names if isinstance(other[name], h5py.Dataset)]
        assert names, f"{theirs} has no datasets"
        for name in names:
            got, wanted = np.asarray(mine[name][()]), np.asarray(other[name][()])
            assert got.shape == wanted.shape, f"{name}: shape {got.shape}, not {wanted.shape}"
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(got, wanted, rtol, atol, err_msg=name)
            else:
                np.testing.assert_array_equal(got, wanted, err_msg=name)
