"""Times an epoch of globally shuffled 3 KB rows from rf.batches, beside PyTorch's DataLoader.

The rows are images of 32 x 32 x 3 bytes with a label each, in the page cache: contiguous, and in
gzip chunks. Riffle is timed from the call to the last batch. The DataLoader gets the same order
for nothing, and is timed from when its workers are up. It tries two ways of reading, and then
several numbers of workers, and its best time counts. Each trial ends after --seconds, once every
worker has given equally many batches, and its time is scaled up to the epoch.

Every timed batch's labels and last image are checked, and so is all of one more epoch of Riffle's.
A wrong answer exits with 1.

    bench/run.py end_to_end.batches --rows 2^20
"""

import argparse
import importlib.util
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from common import cores, find_package_beside, make_parser, require, temporary_folder
from common.timing import Timing, show, show_heading, verdict
from peers import Array

TARGET_RATIO, TARGET_CORES = 10.0, 16
IMAGE = 32, 32, 3
SEED = 0


def make_file(rf: Any, path: Path, rows: int, chunk_rows: int) -> None:
    """Images are a gradient with noise, which gzip shrinks. With no chunk_rows it is contiguous."""
    rng = rf.default_rng(1)
    base = rng.integers(0, 200, (rows, 1, 1, 3), dtype="u1") + rf.arange(32, dtype="u1")[:, None]
    image = base + rng.integers(0, 4, (rows, *IMAGE), dtype="u1")
    packed = {"chunks": (chunk_rows, *IMAGE), "compression": "gzip", "fletcher32": False}
    storage = {**packed, "compression_opts": 1} if chunk_rows else {}
    with rf.create(path) as out:
        out.create_dataset("image", data=image, **storage)
        out["label"] = rf.arange(rows)


class Epoch:
    """The right batches."""

    def __init__(self, rf: Any, images: Array, size: int) -> None:
        order = np.asarray(rf.default_rng([SEED, 0]).permutation(len(images)))
        self.images = images
        self.batches = [order[first : first + size] for first in range(0, len(order), size)]

    def time(
        self, who: str, batches: Iterable[Any], began: float, limit: float, unit: int
    ) -> float:
        """The seconds for the epoch. After `limit` it stops at a multiple of `unit` batches."""
        seen = []
        for images, labels in batches:
            seen.append((images[-1].copy(), labels))
            if len(seen) % unit == 0 and time.perf_counter() - began > limit:
                break
        else:
            require(len(seen) == len(self.batches), f"{who} gave {len(seen)} batches")
        seconds = time.perf_counter() - began
        for (image, labels), rows in zip(seen, self.batches, strict=False):
            require(np.array_equal(labels, rows), f"{who} gave rows in another order")
            require(np.array_equal(image, self.images[rows[-1]]), f"{who} gave another image")
        return seconds * len(self.images) / sum(len(labels) for _, labels in seen)

    def check(self, batches: Iterable[Any]) -> None:
        for (images, _), rows in zip(batches, self.batches, strict=True):
            require(np.array_equal(images, self.images[rows]), "Riffle gave other images")


def time_riffle(
    rf: Any, name: str, path: Path, epoch: Epoch, options: argparse.Namespace
) -> Timing:
    def batches() -> Any:
        file = rf.open(path)
        return rf.batches((file["image"], file["label"]), options.size, seed=SEED)

    seconds = []
    for _ in range(options.repeats):
        began = time.perf_counter()
        seconds.append(epoch.time("Riffle", batches(), began, np.inf, 1))
    epoch.check(batches())
    return Timing(name, seconds)


def time_peer(path: Path, epoch: Epoch, riffle: Timing, options: argparse.Namespace) -> float:
    from peers.with_dataloader import METHODS, started

    def trial(method: str, workers: int) -> float:
        batches = started(path, epoch.batches, method, workers)
        as_numpy = ((images.numpy(), labels) for images, labels in batches)
        seconds = epoch.time("DataLoader", as_numpy, time.perf_counter(), options.seconds, workers)
        show(Timing(f"DataLoader, {workers} workers, {method}", [seconds]), riffle)
        return seconds

    first, *others = options.workers
    best, method = min((trial(method, first), method) for method in METHODS)
    return min([best, *(trial(method, workers) for workers in others)])


def compare(rf: Any, options: argparse.Namespace, folder: Path) -> None:
    plain, packed = folder / "contiguous.h5", folder / "gzip.h5"
    make_file(rf, plain, options.rows, 0)
    make_file(rf, packed, options.rows, options.chunk_rows)
    with h5py.File(plain, "r") as file:
        images = np.memmap(plain, "u1", "r", file["image"].id.get_offset(), file["image"].shape)
    epoch = Epoch(rf, images, options.size)
    print(
        f"{options.rows:,} rows ({images.nbytes / 1e9:.2f} GB) in batches of {options.size:,}, "
        f"{cores()} cores"
    )
    for path, title in ((plain, "Contiguous"), (packed, f"gzip, {options.chunk_rows}-row chunks")):
        print(f"\n{title}: {path.stat().st_size / 1e9:.2f} GB")
        show_heading()
        riffle = time_riffle(rf, "Riffle", path, epoch, options)
        show(riffle, note=f"{images.nbytes / riffle.median / 1e9:.1f} GB/s")
        with rf.configure(memory=max(images.nbytes // 10, 32 << 20), scratch=folder):
            show(time_riffle(rf, "Riffle, a tenth of that memory", path, epoch, options), riffle)
        if not importlib.util.find_spec("torch"):
            show(Timing("DataLoader", []), note="skipped: needs torch")
            continue
        ratio = time_peer(path, epoch, riffle, options) / riffle.median
        target = verdict(f"{TARGET_RATIO:g}x on {TARGET_CORES} cores", ratio >= TARGET_RATIO)
        print(f"The best DataLoader takes {ratio:.1f}x as long; {target}")


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^20")
    parser.add_argument("--size", type=int, default=1024, help="of a batch; default: %(default)s")
    parser.add_argument("--chunk-rows", type=int, default=16, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=5, help="runs of Riffle; default: 5")
    parser.add_argument("--seconds", type=float, default=2, help="for a trial; default: 2")
    parser.add_argument(
        "--workers",
        type=int,
        nargs="+",
        default=list(dict.fromkeys(max(cores() * share // 4, 1) for share in (4, 2, 3, 6))),
        help="the numbers to try; default: %(default)s",
    )
    options = parser.parse_args()
    if min(options.size, options.chunk_rows, options.repeats, *options.workers) < 1:
        parser.error("all counts must be at least 1")
    find_package_beside(options.riffle)
    import riffle as rf

    rf.configure(device="cpu", progress=False)
    with temporary_folder(options.dir) as folder:
        compare(rf, options, folder)
