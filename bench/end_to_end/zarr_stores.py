"""Times reading and writing a sharded Zarr store under zstd, beside tensorstore and zarr-python.

Riffle is timed as a whole process, and the others inside one that has already opened the store.
Each of those gets a thread for every core, and the best of several sizes of block. The store is in
the page cache. It is written from an array in memory, which for Riffle is a .npy file in that
cache, and nobody waits for the disk. A wrong answer exits with 1.

    bench/run.py end_to_end.zarr_stores --riffle build/riffle
"""

import argparse
import json
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorstore
import zarr

from common import cores, make_parser, require, run, temporary_folder
from common.timing import Timing, measure, show, show_heading, verdict

FRAME, CHUNK, SHARD = (512, 512), (16, 128, 128), (64, 512, 512)
TARGETS, TARGET_CORES = {"tensorstore": 1.2, "zarr-python": 3.0}, 16
REDUCE = 'print(total=sum(open(param("input")), dtype=float64))'
WRITE = f"""out = create(param("output"), compression="zstd", compression_opts=3)
out.create_dataset("/", data=open(param("input")), chunks={CHUNK}, shards={SHARD})"""


def open_with_tensorstore(path: Path, **spec: Any) -> Any:
    limit = {"limit": cores()}
    context = {"data_copy_concurrency": limit, "file_io_concurrency": limit, "file_io_sync": False}
    spec |= {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}}
    return tensorstore.open(spec | {"context": context}).result()


def metadata_for(frames: int) -> dict[str, Any]:
    as_bytes = {"name": "bytes", "configuration": {"endian": "little"}}
    sharding = {
        "chunk_shape": CHUNK,
        "codecs": [as_bytes, {"name": "zstd", "configuration": {"level": 3, "checksum": True}}],
        "index_codecs": [as_bytes, {"name": "crc32c"}],
    }
    return {
        "shape": (frames, *FRAME),
        "data_type": "float32",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": SHARD}},
        "codecs": [{"name": "sharding_indexed", "configuration": sharding}],
    }


def make_store(path: Path, frames: int) -> float:
    """A smooth field with noise, to a sixteenth. Returns its sum, which is exact."""
    store = open_with_tensorstore(path, create=True, metadata=metadata_for(frames))
    y, x = np.ogrid[: FRAME[0], : FRAME[1]]
    field = (280 + 20 * np.sin(y / 80) * np.cos(x / 50)).astype(np.float32)

    def write_shard(first: int) -> float:
        shape = min(SHARD[0], frames - first), *FRAME
        noise = np.random.default_rng(first).standard_normal(shape, np.float32)
        values = np.round((field + noise) * 16) / 16
        store[first : first + len(values)] = values
        return float(values.sum(dtype=np.float64))

    with ThreadPoolExecutor(cores()) as threads:
        return sum(threads.map(write_shard, range(0, frames, SHARD[0])))


def stored_mebibytes(path: Path) -> float:
    return sum(file.stat().st_size for file in path.rglob("*")) / 2**20


def sum_in_blocks(read: Callable[[tuple[slice, ...]], Any], frames: int, block: Any) -> float:
    boxes = [
        (slice(t, min(t + block[0], frames)), slice(y, y + block[1]))
        for t in range(0, frames, block[0])
        for y in range(0, FRAME[0], block[1])
    ]
    with ThreadPoolExecutor(cores()) as threads:
        return sum(threads.map(lambda box: float(read(box).sum(dtype=np.float64)), boxes))


def show_peer(timing: Timing, riffle: Timing) -> None:
    target = TARGETS[timing.name]
    met = timing.median >= target * riffle.median
    show(timing, riffle, verdict(f"{target:g}x on {TARGET_CORES} cores", met))


def compare_reading(options: argparse.Namespace, path: Path, total: float) -> None:
    def timed(name: str, action: Callable[[], float], repeats: int) -> Timing:
        return measure(name, lambda: require(action() == total, f"{name}'s sum"), None, repeats)

    def time_peer(name: str, read: Callable[[tuple[slice, ...]], Any]) -> Timing:
        def in_blocks(block: tuple[int, int], repeats: int) -> Timing:
            return timed(name, lambda: sum_in_blocks(read, options.frames, block), repeats)

        blocks = SHARD[:2], (CHUNK[0], SHARD[1]), CHUNK[:2]
        return in_blocks(min(blocks, key=lambda block: in_blocks(block, 1).median), options.repeats)

    job = path.with_name("reduce.rf")
    job.write_text(REDUCE)
    command = [options.riffle, "run", str(job), f"input={path}", "--device", "cpu", "--quiet"]
    print("Read and sum")
    show_heading()
    run(command)  # the peers are warm too, from trying their blocks
    riffle = timed(
        "Riffle", lambda: json.loads(run([*command, "--json"]))["total"], options.repeats
    )
    show(riffle)
    store, array = open_with_tensorstore(path), zarr.open_array(path, mode="r")
    show_peer(time_peer("tensorstore", lambda box: store[box].read().result()), riffle)
    with zarr.config.set({"async.concurrency": 4 * cores(), "threading.max_workers": cores()}):
        show_peer(time_peer("zarr-python", array.__getitem__), riffle)


def compare_writing(options: argparse.Namespace, source: Path) -> None:
    values = open_with_tensorstore(source).read().result()
    path, job = source.with_name("written.zarr"), source.with_name("write.rf")
    np.save(source.with_name("field.npy"), values)
    os.sync()
    job.write_text(WRITE)
    paths = f"input={source.with_name('field.npy')}", f"output={path}"

    def with_riffle() -> None:
        run([options.riffle, "run", str(job), *paths, "--device", "cpu", "--quiet", "--no-sync"])

    def by_shards(write: Callable[[slice], object], frames: int) -> None:
        parts = [slice(t, min(t + frames, len(values))) for t in range(0, len(values), frames)]
        with ThreadPoolExecutor(cores()) as threads:
            list(threads.map(write, parts))

    def with_tensorstore(frames: int) -> None:
        store = open_with_tensorstore(path, create=True, metadata=metadata_for(len(values)))
        by_shards(
            lambda part: (
                store[part]
                .write(values[part], can_reference_source_data_indefinitely=True)
                .result()
            ),
            frames,
        )

    def with_zarr(frames: int) -> None:
        zstd = zarr.codecs.ZstdCodec(level=3, checksum=True)
        array = zarr.create_array(
            path, shape=values.shape, dtype="f4", chunks=CHUNK, shards=SHARD, compressors=zstd
        )
        by_shards(lambda part: array.__setitem__(part, values[part]), frames)

    def timed(name: str, action: Callable[[], None], repeats: int) -> Timing:
        seconds = []
        for _ in range(repeats):
            shutil.rmtree(path, ignore_errors=True)
            seconds += measure(name, action, None, 1).seconds
        return Timing(name, seconds)

    def time_peer(name: str, write: Callable[[int], None]) -> Timing:
        blocks = SHARD[0], len(values)
        best = min(blocks, key=lambda frames: timed(name, partial(write, frames), 1).median)
        return timed(name, partial(write, best), options.repeats)

    print("Write")
    show_heading()
    riffle = timed("Riffle", with_riffle, options.repeats)
    written = open_with_tensorstore(path)
    by_shards(
        lambda part: require(np.array_equal(written[part], values[part]), "Riffle's store"),
        SHARD[0],
    )
    show(riffle, note=f"stored in {stored_mebibytes(path):,.0f} MiB")
    show_peer(time_peer("tensorstore", with_tensorstore), riffle)
    with zarr.config.set({"async.concurrency": 4 * cores(), "threading.max_workers": cores()}):
        show_peer(time_peer("zarr-python", with_zarr), riffle)


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--frames", type=int, default=2048, help="of 1 MiB; default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--only", choices=("reading", "writing"), help="default: both")
    options = parser.parse_args()
    if min(options.frames, options.repeats) < 1:
        parser.error("frames and repeats must be at least 1")
    with temporary_folder(options.dir) as folder:
        path = folder / "field.zarr"
        total = make_store(path, options.frames)
        os.sync()  # so that no write-back disturbs a timing
        stored = stored_mebibytes(path)
        print(f"{options.frames:,} MiB of float32, stored in {stored:,.0f} MiB, {cores()} cores")
        if options.only != "writing":
            compare_reading(options, path, total)
        if options.only != "reading":
            compare_writing(options, path)
