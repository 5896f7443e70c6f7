"""x @ w and cov(x), on arrays that are in memory, beside NumPy or CuPy in float64.

With --device cpu the arrays are NumPy's. With --device cuda they are CuPy's, and stay on the GPU.
Riffle takes float32 and then float64 inputs. The peer always gets them as float64, so it converts
nothing. A time is that of the whole call, after one that has compiled the kernels.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from common import cores, find_package_beside, make_parser, require, save, use_cores
from common.timing import measure, show, show_heading, verdict
from peers import Array
from peers.with_arrays import library_for

WIDTH, OUTPUTS = 768, 128
PRODUCTS: dict[str, Callable[[Array, Array, Array], Array]] = {
    "x @ w": lambda xp, x, w: x @ w,
    "cov": lambda xp, x, w: xp.cov(x, rowvar=False),
}
TARGETS = {"cpu": {"x @ w": 0.5, "cov": 0.2}, "cuda": {"x @ w": 0.3, "cov": 0.1}}


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^16")
    parser.add_argument("--device", choices=TARGETS, default="cpu", help="default: %(default)s")
    parser.add_argument("--cores", type=int, help="use only so many; default: all")
    parser.add_argument("--repeats", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--json", type=Path, help="save the times here")
    options = parser.parse_args()
    use_cores(options.cores)
    threads = str(cores())
    if os.environ.get("OPENBLAS_NUM_THREADS") != threads:  # which is read as NumPy is imported
        again = subprocess.run(sys.orig_argv, env=os.environ | {"OPENBLAS_NUM_THREADS": threads})
        sys.exit(again.returncode)
    find_package_beside(options.riffle)
    import riffle as rf

    xp = library_for(options.device)
    peer = "NumPy" if xp is np else "CuPy"
    rf.configure(device=options.device)
    rng = xp.random.default_rng(0)
    x, w = rng.standard_normal((options.rows, WIDTH)) + 3, rng.standard_normal((WIDTH, OUTPUTS))

    def finished(name: str, library: Array, x: Array, w: Array) -> Array:
        result = PRODUCTS[name](library, library.asarray(x), library.asarray(w))
        if library is rf:
            result = xp.asarray(*rf.compute(result, device=options.device))
        if xp is not np:
            xp.cuda.runtime.deviceSynchronize()
        return result

    print(f"{options.rows:,} rows of {WIDTH} in {peer}'s memory, {threads} cores")
    show_heading("")
    timings = []
    for name, target in TARGETS[options.device].items():
        finished(name, xp, x, w)
        theirs = measure(
            f"{name}: {peer}", partial(finished, name, xp, x, w), None, options.repeats
        )
        show(theirs, note=f"{theirs.median * 1e3:.1f} ms")
        timings.append(theirs)
        for dtype in "float32", "float64":
            given = x.astype(dtype, copy=False), w.astype(dtype, copy=False)
            got = finished(name, rf, *given)
            wanted = finished(name, xp, *(a.astype("float64", copy=False) for a in given))
            error = float(abs(got - wanted).max() / abs(wanted).max())
            require(error < max(np.finfo(got.dtype).eps, 1e-13), f"{name} is off by {error:.3g}")
            del got, wanted
            action = partial(finished, name, rf, *given)
            ours = measure(f"{name}: Riffle, {dtype}", action, None, options.repeats)
            ratio = theirs.median / ours.median
            met = verdict(f"{target:g}x", ratio >= target)
            show(ours, note=f"{ours.median * 1e3:.1f} ms; {ratio:.2f}x {peer}; {met}")
            timings.append(ours)
    save(options.json, {timing.name: timing.seconds for timing in timings})
