"""Fails requests for memory under a program on the C interface: resilience/faults/client.c."""

import random

import pytest

from fault_sweep import EVERY_CALL, SEED, Fault
from harness import BUILD


@pytest.mark.parametrize(
    ("fault", "sample"),
    [
        (Fault("memory"), 30),
        (Fault("exhausted"), 15),
        (Fault("arena"), 30),
        (Fault("arena", 2, 1), 4),
    ],
    ids=str,
)
def test_each_step_is_right_or_out_of_memory(riffle, fault, sample):
    log = riffle.folder / "calls.log"

    def run(at):
        """Returns how many calls were struck: with `at` 0, how many could be."""
        settings = {"KIND": fault.kind, "AT": at, "RANK": fault.rank, "LOG": log}
        result = riffle.command(
            *["mpi"] * (fault.ranks > 1),
            program=BUILD / "api_faulty",
            ranks=fault.ranks,
            env={f"FAULT_{name}": value for name, value in settings.items()},
            timeout=60,
        )
        calls = log.read_text().splitlines()
        assert (result.code, result.stderr) == (0, ""), f"FAULT_AT={at} {calls[:1]}\n{result}"
        log.unlink()
        (riffle.folder / "out.h5").unlink(missing_ok=True)
        assert not list(riffle.folder.iterdir()), f"FAULT_AT={at} {calls[:1]}"
        return len(calls)

    calls = range(1, run(0) + 1)
    chosen = calls if EVERY_CALL else random.Random(f"{SEED} {fault}").sample(calls, sample)
    assert sum(map(run, chosen)) > len(chosen) / 2
