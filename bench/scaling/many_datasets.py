"""Copies and filters thousands of tiny datasets of different lengths, beside h5py.

Each task is one loop over the datasets, whose text serves as a job file, as a script on Riffle's
Python package and as a script on h5py. For the copy, h5py also gets to use `Group.copy`. All are
timed as whole processes, with the files in the page cache. Then Riffle does ten times as many
datasets, once. A wrong answer exits with 1.

    bench/run.py scaling.many_datasets --riffle build/riffle --datasets 16000
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np

from common import find_package_beside, make_parser, require, run, temporary_folder
from common.timing import Timing, measure, show, show_heading, verdict
from peers import Array

MOST_TIMES_H5PY, GROWTH, MOST_TIMES_GROWN = 3.0, 10, 12.0
LONGEST, CHECKED = 200, 500
LOOP = """with {opening} as src, {creating} as out:
    for name in src:
        {body}
"""
BODIES = {"copy": "out[name] = src[name][:]", "filter": "x = src[name][:]; out[name] = x[x > 0.5]"}


def arrays(count: int) -> Iterator[tuple[str, Array]]:
    rng = np.random.default_rng(0)
    for i, length in enumerate(rng.integers(1, LONGEST, count)):
        yield f"d{i}", rng.random(length)


def make_input(path: Path, count: int) -> None:
    with h5py.File(path, "w") as file:
        for name, x in arrays(count):
            space = h5py.h5s.create_simple(x.shape)
            dataset = h5py.h5d.create(file.id, name.encode(), h5py.h5t.NATIVE_DOUBLE, space)
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, x)


def check(task: str, output: Path, count: int, who: str) -> None:
    with h5py.File(output) as made:
        require(len(made) == count, f"the number of {who}'s datasets")
        for i, (name, x) in enumerate(arrays(count)):
            if i % max(count // CHECKED, 1) == 0:
                wanted = x if task == "copy" else x[x > 0.5]
                require(np.array_equal(made[name], wanted), f"{who}'s {name}")


def command_of(options: argparse.Namespace, who: str, body: str, source: Path) -> list[str]:
    paths = repr(str(source)), repr(str(source.with_name("out.h5")))
    if who.startswith("h5py"):
        head, opening, creating = "import h5py\n", "h5py.File({})", "h5py.File({}, 'w')"
    elif who == "Riffle, Python":
        head = f"import riffle as rf\nrf.configure(device={options.device!r}, no_sync=True)\n"
        opening, creating = "rf.open({})", "rf.create({})"
    else:
        head, opening, creating = "", "open({})", "create({})"
    text = head + LOOP.format(
        opening=opening.format(paths[0]), creating=creating.format(paths[1]), body=body
    )
    if head:
        return [sys.executable, "-c", text]
    job = source.with_name("job.rf")
    job.write_text(text)
    return [options.riffle, "run", str(job), "--device", options.device, "--no-sync", "--quiet"]


def time_task(
    options: argparse.Namespace, who: str, task: str, folder: Path, growth: int = 1
) -> Timing:
    count, output = options.datasets * growth, folder / "out.h5"
    source = folder / f"{count}.h5"
    if not source.exists():
        make_input(source, count)
    body = "src.copy(name, out)" if who == "h5py, Group.copy" else BODIES[task]
    command = command_of(options, who, body, source)
    repeats = options.repeats if growth == 1 else 1
    timing = measure(f"{who}, {count:,}", lambda: run(command), output, repeats)
    check(task, output, count, who)
    return timing


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--datasets", type=int, default=16_000, help="default: %(default)s")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="default: cpu")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--grow-python", action="store_true", help="ten times as many there too")
    parser.add_argument("--only", nargs="+", choices=BODIES, default=BODIES, help="default: both")
    options = parser.parse_args()
    if min(options.datasets, options.repeats) < 1:
        parser.error("datasets and repeats must be at least 1")
    find_package_beside(options.riffle)
    with temporary_folder(options.dir) as folder:
        show_heading("ratio")
        for task in options.only:
            print(task.capitalize())
            peers = ["h5py", "h5py, Group.copy"] if task == "copy" else ["h5py"]
            timings = [time_task(options, who, task, folder) for who in peers]
            peer = min(timings, key=lambda timing: timing.median)
            for timing in timings:
                show(timing)
            for who in "Riffle, Python", "Riffle, job file":
                riffle = time_task(options, who, task, folder)
                met = riffle.median <= MOST_TIMES_H5PY * peer.median
                show(riffle, peer, verdict(f"{MOST_TIMES_H5PY:g}x h5py's time", met))
                if who == "Riffle, job file" or options.grow_python:
                    grown = time_task(options, who, task, folder, GROWTH)
                    met = grown.median <= MOST_TIMES_GROWN * riffle.median
                    show(grown, riffle, verdict(f"{MOST_TIMES_GROWN:g}x the time", met))
