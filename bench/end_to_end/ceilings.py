"""How long this machine takes merely to read a file, to inflate its chunks, and to write one.

Each core has a process, so that Python's lock plays no part. A probe returns the best of its tries.
"""

import ctypes
import ctypes.util
import mmap
import multiprocessing
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import h5py

from common import cores, run
from peers import ENERGY, POS

PIECE, HUGE_PAGE = 2**20, 2**21
TRIES = 2
Extent = tuple[int, int]  # offset and size


def side_by_side(work: Callable[[Extent], object], extents: Sequence[Extent], count: int) -> float:
    """Seconds from the first worker's start to the last one's end."""
    context = multiprocessing.get_context("fork")
    ready, times = context.Barrier(count), context.Array("d", 2 * count)
    taken = context.Value("q", 0)
    at_a_time = max(len(extents) // (32 * count), 1)

    def worker(index: int) -> None:
        work(extents[index % len(extents)])  # gives the process buffers of its own
        ready.wait(timeout=60)
        times[2 * index] = time.monotonic()
        while True:
            with taken.get_lock():
                first = taken.value
                taken.value += at_a_time
            if first >= len(extents):
                break
            for extent in extents[first : first + at_a_time]:
                work(extent)
        times[2 * index + 1] = time.monotonic()

    workers = [context.Process(target=worker, args=(index,)) for index in range(count)]
    for process in workers:
        process.start()
    for process in workers:
        process.join()
    if any(process.exitcode for process in workers):
        raise SystemExit("a probe of the machine's ceilings failed")
    return float(max(times[:]) - min(times[:]))


def pieces(size: int, each: int = PIECE) -> list[Extent]:
    return [(offset, min(each, size - offset)) for offset in range(0, size, each)]


def private_buffer(size: int) -> memoryview:
    return memoryview(mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE))


def read_seconds(path: Path) -> float:
    buffer, extents = private_buffer(PIECE), pieces(path.stat().st_size)
    with path.open("rb") as file:

        def read(extent: Extent) -> None:
            os.preadv(file.fileno(), [buffer[: extent[1]]], extent[0])

        return min(side_by_side(read, extents, cores()) for _ in range(TRIES))


def load_libdeflate(riffle: str) -> ctypes.CDLL | None:
    """The one that Riffle uses, or else the system's."""
    linked = re.search(r"libdeflate\S* => (/\S+)", run(["ldd", riffle]))
    path = linked[1] if linked else ctypes.util.find_library("deflate")
    return ctypes.CDLL(path) if path else None


def inflate_seconds(path: Path, library: ctypes.CDLL) -> float:
    """Reads and inflates every chunk. Undoing the shuffle is left out."""
    extents: list[Extent] = []
    with h5py.File(path, "r") as file:
        for name in POS, ENERGY:
            file[name].id.chunk_iter(lambda chunk: extents.append((chunk.byte_offset, chunk.size)))
        room = file[POS].chunks[0] * file[POS][0].nbytes
    stored, decoded = private_buffer(max(size for _, size in extents)), private_buffer(room)
    source, target = (ctypes.byref(ctypes.c_char.from_buffer(b)) for b in (stored, decoded))
    library.libdeflate_alloc_decompressor.restype = ctypes.c_void_p
    state = ctypes.c_void_p(library.libdeflate_alloc_decompressor())
    capacity, produced = ctypes.c_size_t(room), ctypes.byref(ctypes.c_size_t())
    with path.open("rb") as raw:

        def inflate(extent: Extent) -> None:
            size = ctypes.c_size_t(os.preadv(raw.fileno(), [stored[: extent[1]]], extent[0]))
            if library.libdeflate_zlib_decompress(state, source, size, target, capacity, produced):
                raise ValueError(f"cannot inflate the chunk at byte {extent[0]}")

        return min(side_by_side(inflate, extents, cores()) for _ in range(TRIES))


def write_seconds(path: Path, size: int) -> float:
    """To one new file, unsynced. The best of one writer or all, with space reserved or not, and of
    copying into a mapping of the file."""
    buffer = memoryview(os.urandom(HUGE_PAGE))

    def write(descriptor: int, extent: Extent) -> None:
        os.pwrite(descriptor, buffer[: extent[1]], extent[0])

    def copy(descriptor: int, extent: Extent) -> None:
        with mmap.mmap(descriptor, extent[1], offset=extent[0]) as pages:
            with suppress(OSError):
                pages.madvise(mmap.MADV_HUGEPAGE)
            pages[:] = buffer[: extent[1]]

    def attempt(put: Callable[[int, Extent], None], writers: int, reserves: bool) -> float:
        with path.open("xb+") as file:
            path.unlink()
            if reserves:
                os.posix_fallocate(file.fileno(), 0, size)
            extents = pieces(size, HUGE_PAGE if put is copy else PIECE)
            return side_by_side(lambda extent: put(file.fileno(), extent), extents, writers)

    plain = [
        attempt(write, count, reserves) for count in (1, cores()) for reserves in (False, True)
    ]
    return min(*plain, *(attempt(copy, count, True) for count in (min(4, cores()), cores())))
