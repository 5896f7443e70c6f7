"""Where the file system is not coherent, no page is written by two ranks.

tools/hindrances.c makes the disk seem to be NFS, and logs the writes. tests/resilience/nfs has
a real server.
"""

import os
import time
from collections import defaultdict

import pytest

import resuming
from background import Background
from resuming import Reference, stop
from setups import Setup

PAGE = 64 << 10

JOB = """
x = default_rng(0).standard_normal(400_001, dtype=float32)
out = create("out.h5")
out["kept"], out["running"], out["rare"] = x[x > 1], cumsum(x[x > 0]), x[x > 3.5]
out.create_dataset("packed", data=x, chunks=(500,), compression="lzf")
out["table"], out["small"] = record(x=x, odd=x > 0, n=arange(len(x))), arange(10)
out["late"] = sort(x - mean(x))
parts = create("parts.h5", shards=4)
parts["x"], parts["kept"] = x, x[x < 0]
"""


class Writes:
    """The log of one run's writes."""

    def __init__(self, folder):
        self.path = folder / "writes.log"

    def take(self):
        """The processes that wrote to each page of each file."""
        pages = defaultdict(set)
        for line in self.path.read_text().splitlines():
            process, offset, size, file = line.split(" ", 3)
            for page in range(int(offset) // PAGE, (int(offset) + int(size) - 1) // PAGE + 1):
                pages[os.path.basename(file), page].add(process)
        self.path.unlink()
        return pages

    def check(self):
        """No page has two writers. Returns the number of writers of each file."""
        files = defaultdict(set)
        for (file, page), writers in self.take().items():
            assert len(writers) == 1, (file, page)
            files[file] |= writers
        return {file: len(writers) for file, writers in files.items()}

    def check_shared(self):
        """Likewise, and returns the names of the files that several ranks wrote, as one text."""
        return " ".join(file for file, writers in self.check().items() if writers > 1)


@pytest.fixture
def writes(tmp_path_factory):
    return Writes(tmp_path_factory.mktemp("log"))


@pytest.mark.parametrize(
    "setup",
    [
        pytest.param(Setup(2, threads=3, batch_rows=70_001), marks=pytest.mark.quick),
        Setup(3, batch_rows=33_333),
    ],
    ids=str,
)
def test_outputs(riffle, hindered, writes, setup):
    reference = Reference(riffle, JOB)
    reference.check_files(setup.run(riffle, JOB, wrapper=hindered(nfs=writes.path)).ok())
    shared = writes.check_shared()
    assert all(name in shared for name in (".out.h5", ".parts.0-of-4.h5", ".parts.1-of-4.h5"))


def test_small_batches_wait_in_scratch(riffle, hindered, writes):
    reference, setup = Reference(riffle, JOB), Setup(2, batch_rows=2000)
    reference.check_files(setup.run(riffle, JOB, wrapper=hindered(nfs=writes.path)).ok())
    assert any(file.startswith("riffle-scratch") for file in writes.check())


def test_wide_rows(riffle, hindered, writes):
    reference = Reference(riffle, resuming.WIDE)
    result = Setup(3, threads=2).run(riffle, resuming.WIDE, wrapper=hindered(nfs=writes.path))
    reference.check_files(result.ok())
    writes.check()


def test_one_rank_on_nfs_is_enough(riffle, hindered, writes):
    """As when rank 1 runs on the server itself: it still leaves shared pages to rank 0."""
    reference, setup = Reference(riffle, JOB), Setup(2, batch_rows=2000)
    only_rank_0 = [
        "sh",
        "-c",
        '[ "$OMPI_COMM_WORLD_RANK" = 0 ] || unset HINDER_NFS; exec "$@"',
        "-",
    ]
    result = setup.run(riffle, JOB, wrapper=[*hindered(nfs=writes.path), *only_rank_0]).ok()
    written = {page for (file, page) in writes.take() if file.startswith(".out.h5")}
    assert written >= set(range((riffle.folder / "out.h5").stat().st_size // PAGE))
    reference.check_files(result)


def test_checkpoints(riffle, hindered, writes):
    reference, shared = Reference(riffle, JOB), ""
    setups = Setup(2, batch_rows=70_001), Setup(3, threads=2, batch_rows=50_001)
    for setup in setups * 10:
        options = "--checkpoint-every", "0.001"
        result = stop(riffle, JOB, 4, setup, *options, wrapper=hindered(nfs=writes.path))
        shared += writes.check_shared()
        if result.code != 75:
            break
    reference.check(result)
    assert all(name in shared for name in ("riffle-rows", "riffle-keys", "riffle-flat", ".out.h5"))


def test_a_live_lock_file_is_not_judged_by_this_hosts_clock(riffle, hindered):
    """The second run's clock is an hour ahead, and no lock tells it that the first is alive."""
    endless = 'create("out.h5")["total"] = sum(sin(arange(10**14)))'
    with Background(riffle, Setup(), endless, wrapper=hindered(flock=1)) as first:
        first.wait_for_output()
        ahead = hindered(flock=1, time=int(time.time()) + 3600)
        riffle.run(endless, wrapper=ahead, timeout=30).fails(1, "another run is writing out.h5")
