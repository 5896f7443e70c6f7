"""Times writing with gzip level 1 beside h5py, and checks that both outputs hold the input.

Riffle is timed as a whole process, which includes reading the input from the page cache. h5py is
timed on arrays that are already in memory. Neither syncs. A wrong answer exits with 1.

    bench/run.py end_to_end.write_gzip --riffle build/riffle --rows 2^25
"""

import argparse
import os
from pathlib import Path

import h5py
import numpy as np

from common import (
    CHUNK_ROWS,
    INPUT_BYTES_PER_ROW,
    compress_command,
    make_parser,
    make_particles,
    require,
    run,
    temporary_folder,
)
from common.timing import measure, show, show_heading, verdict
from peers import Array

TARGET_RATIO, TARGET_CORES = 15.0, 16


def chunks_of(array: Array) -> tuple[int, ...]:
    return (min(CHUNK_ROWS, len(array)), *array.shape[1:])


def write_with_h5py(arrays: dict[str, Array], output: Path, shuffle: bool) -> None:
    with h5py.File(output, "w") as file:
        for name, array in arrays.items():
            filters = {"compression": "gzip", "compression_opts": 1, "shuffle": shuffle}
            file.create_dataset(name, data=array, chunks=chunks_of(array), **filters)


def checked_size(arrays: dict[str, Array], output: Path, shuffle: bool, who: str) -> str:
    with h5py.File(output, "r") as file:
        for name, array in arrays.items():
            d = file[name]
            stored = d.dtype, d.chunks, d.compression, d.compression_opts, d.shuffle
            wanted = array.dtype, chunks_of(array), "gzip", 1, shuffle
            require(stored == wanted, f"{who} stored {name} as {stored}")
            require(np.array_equal(d[()], array), f"{who} wrote other values to {name}")
    return f"{output.stat().st_size / 1e6:.1f} MB"


def compare(options: argparse.Namespace, folder: Path) -> None:
    source = make_particles(options.riffle, options.rows, folder / "particles.h5")
    output, shuffle = folder / "out.h5", not options.no_shuffle
    with h5py.File(source, "r") as file:
        arrays = {dataset.name: dataset[()] for dataset in file["particles"].values()}
    size, cores = options.rows * INPUT_BYTES_PER_ROW / 1e6, len(os.sched_getaffinity(0))
    print(f"{'shuffle + ' * shuffle}gzip 1 on {options.rows:,} rows ({size:.1f} MB), {cores} cores")
    show_heading()

    command = compress_command(options.riffle, source, output, f"shuffle={shuffle}", "--no-sync")
    riffle = measure("Riffle", lambda: run(command), output, options.repeats)
    show(riffle, note=checked_size(arrays, output, shuffle, "Riffle"))

    peer = measure("h5py", lambda: write_with_h5py(arrays, output, shuffle), output, 1)
    met = peer.median >= TARGET_RATIO * riffle.median
    target = verdict(f"{TARGET_RATIO:g}x on {TARGET_CORES} cores", met)
    show(peer, riffle, f"{checked_size(arrays, output, shuffle, 'h5py')}, {target}")
    print("h5py reads the input's values from both outputs.")


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^25")
    parser.add_argument("--no-shuffle", action="store_true", help="gzip alone")
    parser.add_argument("--repeats", type=int, default=3, help="runs of Riffle; default: 3")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("repeats must be at least 1")
    with temporary_folder(options.dir) as folder:
        compare(options, folder)
