"""Times a job on 10 times the chunks, and on 10 times the files, and checks its answers.

Chunks and files are tiny, so that the cost of each one shows and not that of its bytes. Riffle is
timed as a whole process, with at most 256 open files. A wrong answer exits with 1.

    bench/run.py scaling.chunks_and_files --riffle build/riffle --chunks 10000 --files 200
"""

import argparse
import json
import resource
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

from common import make_parser, require, run, temporary_folder
from common.timing import Timing, measure, show, show_heading, verdict

FACTOR, TARGET_RATIO = 10, 12.0
CHUNK_ROWS, FILE_ROWS, OPEN_FILES = 64, 1024, 256

# The inputs hold 0, 1, 2 and so on, so a row that is lost, repeated or misplaced is counted.
JOB = """x = open(param("input"))["x"][:]
print(rows=len(x), wrong=count_nonzero(x != arange(len(x))))
"""


def write_part(path: Path, start: int, rows: int) -> None:
    with h5py.File(path, "w") as file:
        values = np.arange(start, start + rows)
        file.create_dataset("x", data=values, chunks=(CHUNK_ROWS,), compression=1, shuffle=True)


def make_chunks(folder: Path, count: int) -> int:
    write_part(folder / "part0.h5", 0, count * CHUNK_ROWS)
    return count * CHUNK_ROWS


def make_files(folder: Path, count: int) -> int:
    for index in range(count):
        write_part(folder / f"part{index}.h5", index * FILE_ROWS, FILE_ROWS)
    return count * FILE_ROWS


def time_job(
    options: argparse.Namespace, name: str, make: Callable[[Path, int], int], count: int
) -> Timing:
    with temporary_folder(options.dir) as folder:
        expected = {"rows": make(folder, count), "wrong": 0}
        job = folder / "job.rf"
        job.write_text(JOB)
        command = [options.riffle, "run", str(job), f"input={folder}/part*.h5"]

        def run_checked() -> None:
            printed = json.loads(run([*command, "--device", "cpu", "--quiet", "--json"]))
            require(printed == expected, f"{printed} on {count} {name}")

        return measure(f"{count:,} {name}", run_checked, None, options.repeats)


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--chunks", type=int, default=10_000, help="default: %(default)s")
    parser.add_argument("--files", type=int, default=200, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=5, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.chunks, options.files, options.repeats) < 1:
        parser.error("counts must be at least 1")
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, hard_limit))

    show_heading("/ fewer")
    trials = ("chunks", make_chunks, options.chunks), ("files", make_files, options.files)
    for name, make, count in trials:
        few = time_job(options, name, make, count)
        show(few)
        many = time_job(options, name, make, FACTOR * count)
        met = many.median <= TARGET_RATIO * few.median
        show(many, few, verdict(f"at most {TARGET_RATIO:g}x", met))
