"""Compares two outputs of jobs/standardize.rf in full, block by block on all cores.

Each function returns what is wrong, or "".
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np

from peers import Array

ULP = 2.0**-23  # of float32
BLOCK = 2**20
Arrays = dict[str, Array]


def mapped(path: Path) -> Arrays:
    with h5py.File(path, "r") as file:
        return {
            name: np.asarray(np.memmap(path, d.dtype, "r", d.id.get_offset(), d.shape))
            for name, d in file.items()
        }


def difference(a: Arrays, b: Arrays, agree: Callable[[str, Array, Array], bool]) -> str:
    if {name: x.shape for name, x in a.items()} != {name: x.shape for name, x in b.items()}:
        return "the datasets or their shapes differ"

    def differing(name: str, start: int) -> str:
        rows = slice(start, start + BLOCK)
        return "" if agree(name, a[name][rows], b[name][rows]) else name

    blocks = [(name, start) for name in a for start in range(0, len(a[name]), BLOCK)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        names = set(pool.map(differing, *zip(*blocks, strict=True))) - {""}
    return f"the outputs differ in {', '.join(sorted(names))}" if names else ""


def other_bits(ours: Path, theirs: Path) -> str:
    return difference(
        mapped(ours),
        mapped(theirs),
        lambda _, a, b: a.dtype == b.dtype and a.tobytes() == b.tobytes(),
    )


def other_values(ours: Path, theirs: Path, sums_in_float32: bool) -> str:
    return other_arrays(mapped(ours), mapped(theirs), sums_in_float32)


def other_arrays(ours: Arrays, theirs: Arrays, sums_in_float32: bool) -> str:
    """A peer rounds its radii differently, which moves z a little and a few rows to another bin."""
    z_error = 1e-4 if sums_in_float32 else 16 * ULP
    relative_and_absolute = {
        "z": (z_error, z_error),
        # A float32 cumsum drifts, and in the end stops growing.
        "cum_e": (1.0 if sums_in_float32 else 2 * ULP, 0.0),
        "hist": (0.0, 3 + len(ours["z"]) * 1e-6),
        "edges": (ULP, 0.0),
    }

    def close(name: str, a: Array, b: Array) -> bool:
        relative, absolute = relative_and_absolute[name]
        return bool((abs(a - b) <= absolute + relative * abs(a)).all())

    return difference(ours, theirs, close)
