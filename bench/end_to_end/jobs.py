"""Times the shipped jobs of bench/real_jobs beside their plain NumPy or pandas versions.

Riffle is timed as a whole process, and the plain version without its imports. Both read from the
page cache, and neither syncs. A wrong answer exits with 1.

    bench/run.py end_to_end.jobs --cores 2
    bench/run.py end_to_end.jobs --only ticks --scale 0.1
"""

import argparse
import os
from pathlib import Path

import real_jobs
from common import (
    cores,
    environment,
    find_package_beside,
    make_parser,
    require,
    run,
    temporary_folder,
    use_cores,
)
from common.timing import measure, show, show_heading, verdict

TARGET_RATIO = 1.5


def compare(name: str, options: argparse.Namespace, folder: Path) -> None:
    job = real_jobs.load(name)
    source, ours, theirs = folder / "in.h5", folder / "ours.h5", folder / "theirs.h5"
    rows = max(job.TEST_ROWS, int(job.BENCH_ROWS * options.scale))
    job.write_input(source, rows)
    os.sync()  # so that no write-back disturbs a timing

    command = real_jobs.command(job, options.riffle, source, ours)
    settings = environment(folder) | {"RIFFLE_DEVICE": options.device, "RIFFLE_NO_SYNC": "1"}
    riffle = measure(name, lambda: run(command, settings), ours, options.repeats)
    plain = measure("  plain", lambda: job.plain(source, theirs), theirs, options.repeats)
    try:
        job.check(ours, theirs)
    except AssertionError as error:
        require(False, f"{name}: {error}")
    show(riffle, note=f"{rows:,} rows, {source.stat().st_size / 1e6:.0f} MB")
    show(plain, riffle, verdict(f"{TARGET_RATIO:g}x", plain.median >= TARGET_RATIO * riffle.median))


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--only", nargs="+", choices=real_jobs.NAMES, default=real_jobs.NAMES)
    parser.add_argument("--scale", type=float, default=1.0, help="of each input; default: 1")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cores", type=int, help="how many both versions may use; default: all")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("repeats must be at least 1")
    use_cores(options.cores or None)
    find_package_beside(options.riffle)
    print(f"{cores()} cores, Riffle on {options.device}")
    show_heading()
    for name in options.only:
        with temporary_folder(options.dir) as folder:
            compare(name, options, folder)
