"""The example job from Python, on arrays that are in memory, with its results in memory.

With --device cpu the arrays are NumPy's. With --device cuda they are CuPy's, and stay on the GPU.
A time is that of the whole call: wrapping, building, planning, allocating and computing. Each
contestant has run once before, so kernels are compiled and memory pools are filled.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from common import find_package_beside, make_parser, require, save, use_cores
from common.answers import Arrays, other_arrays
from common.timing import measure, show, show_heading, verdict
from peers import Array
from peers.blocks import CACHED_ROWS
from peers.with_arrays import as_the_job_does, by_blocks, library_for

TARGETS = {"cpu": 4.0, "cuda": 6.0}


def with_riffle(rf: Array, xp: Array, pos: Array, e: Array, device: str) -> Arrays:
    lazy = as_the_job_does(rf, rf.asarray(pos), rf.asarray(e))
    results = rf.compute(*lazy.values(), device=device)
    return dict(zip(lazy, map(xp.asarray, results), strict=True))


def tuned(xp: Array, pos: Array, e: Array) -> Arrays:
    """NumPy is fastest on blocks that stay in the cache, and CuPy on whole arrays."""
    step = CACHED_ROWS if xp is np else len(e)
    return by_blocks(xp, ((pos[i : i + step], e[i : i + step]) for i in range(0, len(e), step)))


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^26")
    parser.add_argument("--device", choices=TARGETS, default="cpu", help="default: %(default)s")
    parser.add_argument("--cores", type=int, help="use only so many; default: all")
    parser.add_argument("--repeats", type=int, default=7, help="default: %(default)s")
    parser.add_argument("--json", type=Path, help="save the times here")
    options = parser.parse_args()
    use_cores(options.cores)
    find_package_beside(options.riffle)
    import riffle as rf

    device, xp = options.device, library_for(options.device)
    peer = "NumPy" if xp is np else "CuPy"
    rf.configure(device=device)
    rng = xp.random.default_rng(0)
    pos = rng.standard_normal((options.rows, 3), dtype=np.float32)
    e = rng.standard_normal(options.rows, dtype=np.float32)

    def finished(contestant: Callable[[], Arrays]) -> Arrays:
        arrays = contestant()
        if xp is not np:
            xp.cuda.runtime.deviceSynchronize()
        return arrays

    contestants: dict[str, Callable[[], Arrays]] = {
        "Riffle": lambda: with_riffle(rf, xp, pos, e, device),
        f"{peer}, line for line": lambda: as_the_job_does(xp, pos, e),
        f"{peer}, tuned": lambda: tuned(xp, pos, e),
    }
    print(f"{options.rows:,} rows in {peer}'s memory, {len(os.sched_getaffinity(0))} cores")
    show_heading()
    timings = []
    ours: Arrays = {}
    for name, contestant in contestants.items():
        arrays = {key: a if xp is np else a.get() for key, a in finished(contestant).items()}
        ours = ours or arrays
        fault = other_arrays(ours, arrays, sums_in_float32=name.endswith("line for line"))
        require(not fault, f"{name}: {fault}")
        del arrays
        timing = measure(name, partial(finished, contestant), None, options.repeats)
        timings.append(timing)
        met = timing.median >= TARGETS[device] * timings[0].median
        note = verdict(f"{TARGETS[device]:g}x", met) if len(timings) > 1 else ""
        show(timing, timings[0], f"{timing.median * 1e3:.2f} ms; {note}".rstrip("; "))
    save(options.json, {timing.name: timing.seconds for timing in timings})
