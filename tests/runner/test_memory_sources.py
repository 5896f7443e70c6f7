"""Runs unit/test_memory_sources.c, on arrays in memory, with several ranks or a GPU."""

import pytest

from harness import BUILD

PROGRAM = BUILD / "tests/unit/test_memory_sources"


def test_partitioned_arrays(riffle):
    riffle.command(program=PROGRAM, ranks=3).ok()


@pytest.mark.gpu
@pytest.mark.parametrize(("ranks", "collectives"), [(1, "mpi"), (3, "mpi"), (2, "nccl")])
def test_host_and_device_arrays_on_a_gpu(riffle, ranks, collectives):
    riffle.command(collectives, program=PROGRAM, ranks=ranks, timeout=600).ok()
