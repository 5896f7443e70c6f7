"""Runs unit/test_sinks.c, on sinks in memory and callbacks, with several ranks or a GPU."""

import pytest

from harness import BUILD

PROGRAM = BUILD / "tests/unit/test_sinks"


def test_ranks_get_their_rows(riffle):
    riffle.command(program=PROGRAM, ranks=3).ok()


@pytest.mark.gpu
@pytest.mark.parametrize(("ranks", "collectives"), [(1, "mpi"), (3, "mpi"), (2, "nccl")])
def test_rows_reach_host_and_device_memory(riffle, ranks, collectives):
    riffle.command(collectives, program=PROGRAM, ranks=ranks, timeout=600).ok()
