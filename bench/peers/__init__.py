"""jobs/standardize.rf as others would write it. `python -m peers` times one of them.

A peer is a function of the source, the output and the device. Each module imports its own packages,
so one that is missing costs only that peer.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py

Array = Any  # NumPy's, or one like it
POS, ENERGY = "/particles/pos", "/particles/energy"
CUT, BINS, RANGE = 1.0, 64, (0, 5)


@dataclass(frozen=True)
class Peer:
    title: str  # may use {cores} and {device}
    module: str
    packages: tuple[str, ...]
    function: str = "standardize"
    needs_gpu: bool = False
    on_all_ranks: bool = False  # one for each core
    sums_in_float32: bool = False
    # How many times longer than Riffle on a GPU it should take, by how the input is stored.
    targets: Mapping[str, float] = field(default_factory=dict)


def _with_arrays(library: str, style: str, **traits: Any) -> Peer:
    return Peer(
        f"h5py + {library}, {style}",
        "with_arrays",
        (library.lower(),),
        style.replace(" ", "_"),
        needs_gpu=library == "CuPy",
        **traits,
    )


_CUPY_TARGETS = {"contiguous": 8.0, "compressed": 20.0}
PEERS = {
    "mpi": Peer(
        "mpi4py + h5py + NumPy, {cores} ranks",
        "with_mpi",
        ("mpi4py",),
        on_all_ranks=True,
        targets={"contiguous": 1.3, "compressed": 2.0},
    ),
    "dask": Peer("Dask, {cores} threads", "with_dask", ("dask",), targets={"contiguous": 4.0}),
    "heat": Peer("Heat, {device}", "with_heat", ("heat", "torch"), targets={"contiguous": 5.0}),
    "cupy-tuned": _with_arrays("CuPy", "tuned", targets=_CUPY_TARGETS),
    "cupy": _with_arrays("CuPy", "line for line", sums_in_float32=True, targets=_CUPY_TARGETS),
    "numpy-tuned": _with_arrays("NumPy", "tuned"),
    "numpy": _with_arrays("NumPy", "line for line", sums_in_float32=True),
}


def write_results(output: Path, **arrays: Array) -> None:
    with h5py.File(output, "w") as file:
        for name, array in arrays.items():
            file[name] = array
