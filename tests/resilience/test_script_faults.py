"""Fails calls, or dies at them, under a program with a checkpoint: faults/script.c."""

import random
import shutil

import pytest

from fault_sweep import EVERY_CALL, SEED, Fault
from harness import BUILD


@pytest.mark.parametrize(
    ("fault", "sample"),
    [
        (Fault("killed"), 15),
        (Fault("error"), 15),
        (Fault("memory"), 10),
        (Fault("arena"), 10),
        (Fault("error", 2, 0), 2),
        (Fault("arena", 2, 1), 2),
    ],
    ids=str,
)
def test_each_step_is_right_in_the_end(riffle, fault, sample):
    log = riffle.folder / "calls.log"

    def start(**settings):
        return riffle.command(
            *["mpi"] * (fault.ranks > 1),
            program=BUILD / "script_faulty",
            ranks=fault.ranks,
            env={f"FAULT_{name}": value for name, value in settings.items()},
            timeout=60,
        )

    def run(at):
        """Returns the calls that were struck: with `at` 0, those that could be."""
        result = start(KIND=fault.kind, AT=at, RANK=fault.rank, LOG=log)
        calls = log.read_text().splitlines()
        if fault.kind == "killed" and at:
            result = start()
        assert (result.code, result.stderr) == (0, ""), f"FAULT_AT={at} {calls[:1]}\n{result}"
        shutil.rmtree(riffle.folder)
        riffle.folder.mkdir()
        return calls

    # A lock file that was made and not yet locked is waited for, for 20 s.
    slow = "flock" if fault.kind == "killed" else None
    calls = [at for at, call in enumerate(run(0), 1) if call.split()[0] != slow]
    chosen = calls if EVERY_CALL else random.Random(f"{SEED} {fault}").sample(calls, sample)
    assert sum(len(run(at)) for at in chosen) >= len(chosen) / 2
