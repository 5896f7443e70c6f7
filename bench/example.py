#!/usr/bin/env python3
"""Times jobs/standardize.rf beside h5py with NumPy or CuPy, and checks that the answers agree.

Riffle is timed as a whole process. The peers are timed in this one, after their imports and a
warm-up. Input is in the page cache and no output is synced. A wrong answer exits with 1.

    bench/example.py --riffle build/riffle --rows 2^26
    bench/example.py --riffle build/riffle --rows 2^28 --device cuda --also-cpu \\
        --launcher "mpirun -n 2" --collectives nccl
    bench/example.py --riffle build/riffle --rows 2^24 --compressed
"""

import argparse
import json
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np
from common import (
    INPUT_BYTES_PER_ROW,
    compress_command,
    make_parser,
    make_particles,
    require,
    run,
    standardize_command,
    temporary_folder,
)
from peers import BINS, RANGE, Array, Peer, TunedPeer
from timing import Timing, measure, show, show_heading, verdict

TARGET_RATIO, COMPRESSED_GPU_TARGET_RATIO = 4.0, 15.0
WARM_UP_ROWS = 2**18
ULP = 2.0**-23  # of float32
Results = dict[str, Array]


def take_results(output: Path) -> Results:
    with h5py.File(output, "r") as file:
        results = {name: dataset[()] for name, dataset in file.items()}
    output.unlink()
    return results


def reference_results(source: Path) -> Results:
    """NumPy, summing in float64 wherever Riffle's sums are exact or wide."""
    radii, energies = [], []
    for pos, energy in TunedPeer("cpu").kept_rows(source):
        x, y, z = (pos * pos).astype(np.float64).T
        radii.append(np.sqrt((x + y + z).astype(np.float32)))
        energies.append(energy)
    r = np.concatenate(radii)
    hist, edges = np.histogram(r, bins=BINS, range=RANGE)
    return {
        "z": (r - r.mean(dtype=np.float64)) / r.std(dtype=np.float64),
        "cum_e": np.cumsum(np.concatenate(energies), dtype=np.float64),
        "hist": hist,
        "edges": edges,
    }


def require_close(actual: Results, expected: Results, peer: Peer | None = None) -> None:
    """Compares with the reference, or more loosely with a peer, whose radii can change bins."""
    judge = peer or "float64 NumPy"
    require(actual.keys() == expected.keys(), f"the datasets are not those of {judge}")
    relative_and_absolute = {
        "z": (1e-4, 1e-4) if peer else (4 * ULP, 4 * ULP),
        "cum_e": (2 * ULP if peer else ULP, 0),
        "hist": (0, 3 + len(expected["z"]) * 1e-6 if peer else 0),
        "edges": (ULP if peer else 0, 0),
    }
    for name, (relative, absolute) in relative_and_absolute.items():
        a, b = actual[name], expected[name]
        require(a.shape == b.shape, f"{name} has another shape from {judge}")
        if not (peer and name in peer.inexact):
            require(np.allclose(a, b, relative, absolute), f"{name} differs from {judge}")


def require_same_bits(actual: Results, expected: Results, who: str) -> None:
    require(actual.keys() == expected.keys(), f"{who} wrote other datasets")
    for name, a in actual.items():
        b = expected[name]
        same = a.dtype == b.dtype and np.array_equal(a.view(np.uint8), b.view(np.uint8))
        require(same, f"{name} has other bits from {who}")


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.plain = make_particles(options.riffle, options.rows, folder / "particles.h5")
        self.source = folder / "compressed.h5" if options.compressed else self.plain
        if options.compressed:
            run(compress_command(options.riffle, self.plain, self.source))
        self.output = folder / "out.h5"
        self.env = os.environ | {"RIFFLE_CACHE": str(folder / "kernel-cache")}

    def time_riffle(
        self, name: str, repeats: int, *flags: str, launcher: Sequence[str] = ()
    ) -> Timing:
        command = standardize_command(self.options.riffle, self.source, self.output, *flags)
        return measure(name, lambda: run([*launcher, *command], self.env), self.output, repeats)

    def time_variant(self, expected: Results, *flags: str, launcher: Sequence[str] = ()) -> Timing:
        """Runs once. It is named from its report, which says what really ran."""
        path = self.folder / "report.json"
        seconds = self.time_riffle("", 1, *flags, "--report", str(path), launcher=launcher).seconds
        report = json.loads(path.read_text())
        name = f"Riffle, {report['backend']}"
        if launcher:
            name += f", {len(report['ranks'])} ranks, collectives: {report['collectives']}"
        require_same_bits(take_results(self.output), expected, name)
        return Timing(name, seconds)

    def time_peer(self, peer: Peer, warm_up: Path, riffle_results: Results) -> Timing:
        peer.standardize(warm_up, self.output)
        timing = measure(
            str(peer),
            lambda: peer.standardize(self.source, self.output),
            self.output,
            self.options.peer_repeats,
        )
        require_close(riffle_results, take_results(self.output), peer)
        return timing


def compare(options: argparse.Namespace, folder: Path) -> None:
    bench, device = Benchmark(options, folder), options.device
    size, cores = options.rows * INPUT_BYTES_PER_ROW / 1e9, len(os.sched_getaffinity(0))
    print(f"standardize.rf on {options.rows:,} rows ({size:.2f} GB), {cores} cores")
    if options.compressed:
        print(f"stored with shuffle + gzip 1 in {bench.source.stat().st_size / 1e9:.2f} GB")
    show_heading()

    # Riffle goes first: once CuPy holds the GPU open, other processes start on it sooner.
    if device == "cuda":
        show(bench.time_riffle("Riffle, cuda, empty kernel cache", 1, "--device", device))
    riffle = bench.time_riffle(f"Riffle, {device}", options.repeats, "--device", device)
    show(riffle)
    results = take_results(bench.output)
    require_close(results, reference_results(bench.plain))

    if options.also_cpu:
        show(bench.time_variant(results, "--device", "cpu"), riffle, "same bits")
    for launcher in options.launcher:
        flags = "--device", device, "--collectives", options.collectives
        show(bench.time_variant(results, *flags, launcher=launcher), riffle, "same bits")

    warm_up = make_particles(options.riffle, WARM_UP_ROWS, folder / "warm-up.h5")
    decodes_for_gpu = options.compressed and device == "cuda"
    target = COMPRESSED_GPU_TARGET_RATIO if decodes_for_gpu else TARGET_RATIO
    for peer in Peer(device), TunedPeer(device):
        timing = bench.time_peer(peer, warm_up, results)
        show(timing, riffle, verdict(f"{target:g}x", timing.median >= target * riffle.median))
    print(f"Riffle agrees with float64 NumPy and each peer on {len(results['z']):,} kept rows.")


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^26")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--compressed", action="store_true", help="store the input with shuffle + gzip 1"
    )
    parser.add_argument("--repeats", type=int, default=5, help="runs of Riffle; default: 5")
    parser.add_argument("--peer-repeats", type=int, help="default: 3 on cpu, 1 on cuda")
    parser.add_argument("--also-cpu", action="store_true", help="also run the CPU back end")
    parser.add_argument(
        "--launcher",
        type=shlex.split,
        action="append",
        default=[],
        help='also run under this command, such as "mpirun -n 2"; may be repeated',
    )
    parser.add_argument("--collectives", default="auto", help="for the runs under a launcher")
    options = parser.parse_args()
    if options.peer_repeats is None:
        options.peer_repeats = 3 if options.device == "cpu" else 1
    if min(options.repeats, options.peer_repeats) < 1:
        parser.error("repeats must be at least 1")
    with temporary_folder(options.dir) as folder:
        compare(options, folder)


if __name__ == "__main__":
    main()
