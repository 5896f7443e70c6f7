"""Times the mean and the median over time of a dataset whose chunks run along time.

The data are ten times the budget. Beside Riffle run a loop over the columns of chunks with h5py and
NumPy, and xarray on Dask with those columns as its blocks. Each is a whole process. Exits with 1 if
Riffle decodes a chunk twice, or if its peak is not under the budget + 100 MiB.

    bench/run.py scaling.tall_chunks --riffle build/riffle --budget 256
    bench/run.py scaling.tall_chunks --chunk 365 20 20 --ranks 4
"""

import argparse
import importlib.util
import json
import math
import os
import sys
from functools import partial
from pathlib import Path

from common import (
    add_launcher_option,
    environment,
    launched,
    make_parser,
    require,
    run,
    temporary_folder,
)
from common.timing import measure, show, show_heading, verdict
from scaling.memory import ALLOWANCE_MIB, MIB, run_measured

FACTOR = 10

# A seasonal cycle with noise, in steps of 1/64 of a degree.
MAKE = """shape = (param("times", 0), param("side", 0), param("side", 0))
season = 10 * sin(arange(shape[0]) / 58.1)[:, None, None]
values = round(64 * (280 + season + 3 * default_rng(1).normal(size=shape))) / 64
chunks = (param("height", 0), param("y", 0), param("x", 0))
create(param("output")).create_dataset(
    "t2m", data=values.astype(float32), chunks=chunks, compression="gzip", compression_opts=1,
    shuffle=True)
"""
JOB = """x, out = open(param("input"))["t2m"][:], create(param("output"))
out["mean"], out["median"] = mean(x, axis=0), median(x, axis=0)
"""
WITH_H5PY = """import sys, h5py, numpy as np
x = h5py.File(sys.argv[1])["t2m"]
mean, median = np.empty((2, *x.shape[1:]), x.dtype)
for i in range(0, x.shape[1], x.chunks[1]):
    for j in range(0, x.shape[2], x.chunks[2]):
        at = np.s_[i : i + x.chunks[1], j : j + x.chunks[2]]
        column = x[:, at[0], at[1]]
        mean[at] = column.mean(axis=0, dtype=np.float64)
        median[at] = np.median(column, axis=0, overwrite_input=True)
with h5py.File(sys.argv[2], "w") as out:
    out["mean"], out["median"] = mean, median
"""
WITH_XARRAY = """import sys, dask, dask.array, h5py, xarray
x = h5py.File(sys.argv[1])["t2m"]
blocks = dask.array.from_array(x, chunks=(-1, *x.chunks[1:]))
t2m = xarray.DataArray(blocks, dims=("time", "y", "x"))
mean, median = dask.compute(
    t2m.mean("time", skipna=False, dtype="f8"), t2m.median("time", skipna=False))
with h5py.File(sys.argv[2], "w") as out:
    out["mean"], out["median"] = mean.values.astype(x.dtype), median.values
"""
COMPARE = """import sys, h5py, numpy as np
a, b = map(h5py.File, sys.argv[1:])
print(all(np.allclose(a[name], b[name], rtol=1e-6, atol=0) for name in ("mean", "median")))
"""


def make_input(options: argparse.Namespace, folder: Path) -> tuple[int, int]:
    """Returns the bytes of the data, and those of its chunks."""
    height, y, x = options.chunk
    side = math.ceil(math.sqrt(FACTOR * options.budget * MIB / 4 / options.times))
    (folder / "make.rf").write_text(MAKE)
    sizes = {"times": options.times, "side": side, "height": height, "y": y, "x": x}
    params = [f"{name}={value}" for name, value in (sizes | {"output": folder / "in.h5"}).items()]
    run([options.riffle, "run", str(folder / "make.rf"), *params, "--device", "cpu", "--quiet"])
    shape = options.times, side, side
    print(f"float32 {shape} in chunks of {tuple(options.chunk)}, with --memory {options.budget}M")
    padded = (math.ceil(n / each) * each for n, each in zip(shape, options.chunk, strict=True))
    return 4 * math.prod(shape), 4 * math.prod(padded)


def decoded_bytes(report: Path) -> int:
    passes = json.loads(report.read_text())["passes"]
    return sum(rank["stages"]["decode"]["bytes"] for each in passes for rank in each["ranks"])


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    add_launcher_option(parser)
    parser.add_argument("--budget", type=int, default=256, help="in MiB; default: %(default)s")
    parser.add_argument("--times", type=int, default=5000, help="default: %(default)s")
    parser.add_argument("--chunk", type=int, nargs=3, default=(5000, 10, 10), metavar="N")
    parser.add_argument("--device", default="cpu", help="default: %(default)s")
    parser.add_argument("--ranks", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()

    with temporary_folder(options.dir) as folder:
        os.environ.update(environment(folder))
        size, in_chunks = make_input(options, folder)
        source, ours, theirs, report = (
            folder / name for name in ("in.h5", "ours.h5", "theirs.h5", "report.json")
        )
        (folder / "job.rf").write_text(JOB)
        command = [options.riffle, "run", str(folder / "job.rf"), f"input={source}"]
        command += [f"output={ours}", "--memory", f"{options.budget}M", "--report", str(report)]
        command += ["--device", options.device, "--scratch", str(folder), "--quiet"]
        if options.ranks > 1:
            command = launched(options.launcher, options.ranks, command)
        peaks: list[float] = []

        def run_peer(script: str) -> None:
            peaks.append(run_measured([sys.executable, "-c", script, str(source), str(theirs)])[1])

        show_heading()
        own = measure(
            "Riffle", lambda: peaks.append(run_measured(command)[1]), ours, options.repeats
        )
        peak, decodings = max(peaks), decoded_bytes(report) / in_chunks
        show(own, note=f"{peak:.0f} MiB at the peak")
        peers = {"h5py and NumPy, by columns of chunks": WITH_H5PY}
        if all(importlib.util.find_spec(name) for name in ("xarray", "dask")):
            peers["xarray on Dask"] = WITH_XARRAY
        for name, script in peers.items():
            timing = measure(name, partial(run_peer, script), theirs, options.repeats)
            show(timing, own, f"{peaks[-1]:.0f} MiB at the peak")
            same = run([sys.executable, "-c", COMPARE, str(ours), str(theirs)])
            require(same.strip() == "True", f"Riffle and {name} differ")

    limit = options.budget + ALLOWANCE_MIB
    fits = peak < limit or options.device != "cpu"  # CUDA's own libraries are not in the budget
    print(f"{size / MIB:.0f} MiB of data; each chunk decoded {decodings:.2f} times:", end=" ")
    print(verdict("once", decodings <= 1))
    if options.device == "cpu":
        print(f"{peak:.0f} MiB resident at the peak:", verdict(f"under {limit}", fits))
    sys.exit(0 if fits and decodings <= 1 else 1)
