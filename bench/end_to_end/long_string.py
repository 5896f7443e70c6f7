"""Times work on many short strings, with and without one long string among them.

Riffle is timed as a whole process, and h5py with NumPy without its imports. Both read from the page
cache, and neither syncs. A wrong answer exits with 1.

    bench/run.py end_to_end.long_string
    bench/run.py end_to_end.long_string --rows 2^22 --device cuda
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from common import cores, environment, make_parser, require, run, temporary_folder
from common.timing import Timing, measure, show, show_heading, verdict

TARGET_RATIO = 2
LONG_BYTES = 10**6

# Each as a job has it, and in NumPy. A whole copy takes no pass, so a slice is timed too.
WORK: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "copy": ("d", lambda d, _: d),
    "copy of a slice": ("d[1:]", lambda d, _: d[1:]),
    "filter": ("d[keep]", lambda d, keep: d[keep]),
    "shuffle": (
        "default_rng(1).permutation(d)",
        lambda d, _: np.random.default_rng(1).permutation(d),
    ),
    "unique": ("unique(d)", lambda d, _: np.array(sorted(set(d)), d.dtype)),
}


def write_input(path: Path, rows: int, has_long: bool) -> None:
    rng = np.random.default_rng(0)
    strings = [f"name_{number}" for number in rng.integers(rows // 2 + 1, size=rows)]
    keep = rng.random(rows) < 0.5
    if has_long:
        strings[rows // 2], keep[rows // 2] = "x" * LONG_BYTES, True
    with h5py.File(path, "w") as file:
        file["d"], file["keep"] = np.array(strings, h5py.string_dtype()), keep


def time_both(name: str, source: Path, options: argparse.Namespace) -> tuple[Timing, Timing]:
    expression, plainly = WORK[name]
    folder = source.parent
    job, ours, theirs = folder / "job.rf", folder / "ours.h5", folder / "theirs.h5"
    job.write_text(
        f'src = open("{source}")\nd, keep = src["d"], src["keep"]\n'
        f'create("{ours}")["d"] = {expression}\n'
    )

    def with_numpy() -> None:
        with h5py.File(source) as src, h5py.File(theirs, "w") as out:
            out["d"] = plainly(src["d"][:], src["keep"][:])

    command = [options.riffle, "run", str(job), "--device", options.device, "--no-sync", "--quiet"]
    label = f"{name}, {source.stem}"
    riffle = measure(label, lambda: run(command, environment(folder)), ours, options.repeats)
    plain = measure("  h5py and NumPy", with_numpy, theirs, options.repeats)
    with h5py.File(ours) as found, h5py.File(theirs) as expected:
        order: Callable[[Any], list[bytes]] = sorted if name == "shuffle" else list
        require(order(found["d"][:]) == order(expected["d"][:]), label)
    return riffle, plain


def main() -> None:
    parser = make_parser(__doc__, default_rows="10^5")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--repeats", type=int, default=7, help="default: %(default)s")
    options = parser.parse_args()
    print(f"{options.rows:,} strings, {cores()} cores, Riffle on {options.device}")
    show_heading("/ all short")
    with temporary_folder(options.dir) as folder:
        short, long = folder / "all short.h5", folder / "one of 1 MB.h5"
        write_input(short, options.rows, has_long=False)
        write_input(long, options.rows, has_long=True)
        for name in WORK:
            base, _ = time_both(name, short, options)
            riffle, plain = time_both(name, long, options)
            show(base)
            show(
                riffle,
                base,
                verdict(f"{TARGET_RATIO}x", riffle.median <= TARGET_RATIO * base.median),
            )
            show(plain, base)
