"""Runs unit/test_sinks.c, on sinks in memory and callbacks, with several ranks or a GPU."""

import pytest

from harness import BUILD
from stand_in_cards import CARDS, StandIn, nvrtc_architectures

PROGRAM = BUILD / "tests/unit/test_sinks"


def test_ranks_get_their_rows(riffle):
    riffle.command(program=PROGRAM, ranks=3).ok()


def test_copies_to_and_from_a_stand_in_gpu(riffle, tmp_path):
    nvrtc_architectures()  # skips the test without NVRTC
    env = StandIn(tmp_path).env(CARDS["H100"])
    riffle.command("mpi", "idle", program=PROGRAM, ranks=3, env=env).ok()


@pytest.mark.gpu
@pytest.mark.parametrize(("ranks", "collectives"), [(1, "mpi"), (3, "mpi"), (2, "nccl")])
def test_rows_reach_host_and_device_memory(riffle, ranks, collectives):
    riffle.command(collectives, program=PROGRAM, ranks=ranks, timeout=600).ok()
