"""Runs that are killed, and checkpoints that are damaged, contested or of something else."""

import os
import random
import shutil
import signal
import time

import numpy as np
import pytest

from background import Background, unfinished
from compare import difference
from fault_sweep import EVERY_CALL, SEED, Fault, Sweep
from harness import Riffle
from resuming import (
    MOVES,
    OPENING,
    SAVING,
    STREAMS,
    Reference,
    outputs,
    rewrite_manifest,
    saved_files,
    stop,
    write_input,
)
from setups import Setup
from wrappers import after, in_shell

KILLS = int(os.environ.get("RIFFLE_TEST_KILLS", "8"))
SMALL = f"""{OPENING}
out["walk"], out["scaled"] = cumsum(x), sort(x) / max(x) * param("scale", 1.0)
out.create_dataset("packed", data=key, chunks=(700,), compression="gzip")
print(spread=std(x))
"""


def kill_at_random(riffle, job, rng, seconds):
    """Kills one rank, within that long of the moment that the run holds its checkpoint."""
    setup = Setup(rng.choice([1, 1, 2, 3]), batch_rows=rng.randrange(60, 400))
    lock_file = riffle.folder / "saved/.riffle.manifest.claim.partial"
    stale = lock_file.read_text() if lock_file.exists() else ""
    options = *SAVING, "--checkpoint-every", rng.choice([0.001, 0.02])

    def has_lock_file():
        try:
            return lock_file.read_text() not in ("", stale)
        except FileNotFoundError:
            return False

    with Background(riffle, setup, job, *options) as run:
        run.wait_for(lambda: has_lock_file() or run.future.done())
        time.sleep(rng.uniform(0, seconds))
        run.signal(signal.SIGKILL, rng.randrange(setup.ranks))
        return run.result()


def test_kills_at_random_moments(riffle):
    write_input(riffle)
    job = STREAMS + MOVES.removeprefix(OPENING)
    reference, rng, kills, resumed = Reference(riffle, job), random.Random(6), 0, 0
    while kills < KILLS:
        result = kill_at_random(riffle, job, rng, seconds=0.6)
        if result.code == 0:
            reference.check(result)
            continue
        assert result.code in (-signal.SIGKILL, 128 + signal.SIGKILL), str(result)
        kills += 1
        resumed += has_manifest(riffle)
        if is_done_after_all(riffle, result, reference):
            reference.check_files(result)
    reference.check(Setup(2).run(riffle, job, *SAVING))
    assert resumed, "no kill came after a checkpoint"


def has_manifest(riffle):
    return (riffle.folder / "saved/riffle.manifest").exists()


def is_done_after_all(riffle, result, reference):
    """After a run was killed or has failed, any output that has its name must be whole."""
    for path in outputs(riffle):
        for name, data in result.datasets(path).items():
            assert not difference(data, reference.datasets[path.name + name]), str(result)
    return outputs(riffle) and not has_manifest(riffle)


@pytest.mark.quick
@pytest.mark.parametrize("stop_after", [4, 0], ids=["saving", "finishing"])
@pytest.mark.parametrize("kind", ["killed", "error", "memory"])
def test_any_call_may_be_the_last(riffle, kind, stop_after):
    """Strikes a seeded sample, and what follows each rename. RIFFLE_SWEEP=all strikes all."""
    write_input(riffle)
    job = SMALL + 'create("parts.h5", shards=2)["x"] = x'
    reference, options = Reference(riffle, job), [*SAVING, "--threads=1", "--batch-rows=1500"]
    stop(riffle, job, 5).fails(75)
    sweep = Sweep(riffle, Fault(kind), options, {"RIFFLE_STOP_AFTER": stop_after})
    result, calls = sweep.run(sweep.fresh_folder(0), 0)
    assert result.code == (75 if stop_after else 0), str(result)
    chosen = range(1, len(calls) + 1)
    if not EVERY_CALL:
        renames = [at for at in chosen if calls[at - 1].startswith("rename") and kind == "killed"]
        chosen = {*random.Random(SEED).sample(chosen, 4), *(at + 1 for at in renames)}
    for at in chosen:
        reference.riffle = copy = Riffle(sweep.fresh_folder(at), riffle.cache)
        result, _ = sweep.run(copy.folder, at)
        assert result.code in ([-signal.SIGKILL] if kind == "killed" else [0, 1, 75]), str(result)
        if is_done_after_all(copy, result, reference):
            reference.check_files(result)
        else:
            reference.check(Setup().run(copy, job, *SAVING))
        shutil.rmtree(copy.folder)


def test_a_resume_replaces_no_file_of_another_run(riffle, stopped):
    riffle.write("out.h5", x=[1])
    rewrite_manifest(riffle, r"\Z", f"output {(riffle.folder / 'out.h5').stat().st_size} 1\n")
    resume(riffle).fails(1, "out.h5 already exists")


@pytest.fixture
def stopped(riffle):
    """Leaves a checkpoint from the middle of a pass, and gives a way to get it back."""
    write_input(riffle)
    stop(riffle, SMALL, 5, params={"scale": 2}).fails(75)
    shutil.copytree(riffle.folder / "saved", riffle.folder / "kept")
    return lambda: shutil.copytree(
        riffle.folder / "kept", riffle.folder / "saved", dirs_exist_ok=True
    )


def resume(riffle, setup=None):
    return stop(riffle, SMALL, 0, setup, params={"scale": 2})


def flip_a_bit(path, rng):
    content = bytearray(path.read_bytes())
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    path.write_bytes(content)


@pytest.mark.quick
def test_damage_to_any_file_is_named(riffle, stopped):
    rng, files = random.Random(1), saved_files(riffle)
    roles = {path.name.split("-")[1] for path in files if path.suffix == ".saved"}
    assert roles >= {"flat", "chunks", "band", "cells", "carry", "keys", "keycuts"}
    for path in files:
        damages = [lambda path: flip_a_bit(path, rng)] * (12 if path.suffix == ".manifest" else 1)
        damages += [lambda path: os.truncate(path, path.stat().st_size - 1)]
        damages += [os.unlink] if path.suffix == ".saved" else []
        for damage in damages:
            damage(path)
            resume(riffle).fails(1, f"saved/{path.name}", "to start afresh")
            assert not outputs(riffle) and not unfinished(riffle.folder)
            stopped()
    (keys,) = riffle.folder.glob("saved/riffle-keys-*")
    flip_a_bit(keys, rng)
    result = resume(riffle, Setup(3)).fails(1, f"{keys.name} is damaged: its checksum is wrong")
    assert result.stderr.count("error") == 1
    stopped()
    resume(riffle).ok()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("pattern", "replacement", "code", "phrase"),
    [
        ("checkpoint 2", "checkpoint 3", 1, "has format 3, and this release reads formats up to 2"),
        (r"^plan -?\d+", "plan 7", 2, "planned this job in another way"),
        (r"^(dataset \d+) -?\d+", r"\1 7", 2, "planned this job in another way"),
        (r"^tally 3", "tally 0", 2, "planned this job in another way"),
        (r"^(position \d+) 0", r"\1 99", 1, "does not fit the job"),
        (r"^space \d+", "space 99999", 1, "does not fit the job"),
        (r"^stored \d+", "stored 99999", 1, "does not fit the job"),
        (r"^file .*carry.*\n", "", 1, "does not fit the job"),
        (r"^settings .*\n", "", 1, "does not fit the job"),
    ],
)
def test_manifests_of_other_releases(riffle, stopped, pattern, replacement, code, phrase):
    rewrite_manifest(riffle, pattern, replacement)
    resume(riffle).fails(code, phrase)


def test_a_change_is_refused_by_name(riffle, stopped):
    before = {path: path.read_bytes() for path in saved_files(riffle)}
    edited = SMALL.replace("std", "var")
    stop(riffle, edited, 0, params={"scale": 2}).fails(2, "job job.rf has changed, on line 6")
    stop(riffle, SMALL, 0, Setup(2), params={"scale": 3}).fails(2, "scale=2 has become scale=3")
    stop(riffle, SMALL, 0).fails(2, "the parameter scale=2 is no longer given")
    stop(riffle, SMALL, 0, params={"scale": 2, "scales": 1}).fails(2, "scales=1 is new")
    stop(riffle, SMALL, 0, None, "--limit-rows=9", params={"scale": 2}).fails(2, "--limit-rows")
    source = riffle.folder / "in.h5"
    written = source.stat().st_mtime_ns
    os.utime(source, ns=(written, written + 10**9))
    resume(riffle).fails(2, "the input in.h5 has changed")
    assert {path: path.read_bytes() for path in saved_files(riffle)} == before
    os.utime(source, ns=(written, written))
    resume(riffle).ok()


def test_other_input_files_are_refused(riffle):
    job = 'print(s=sum(open("in?.h5")["x"]))'
    paths = [riffle.write(f"in{name}.h5", x=np.arange(900)) for name in "abc"]
    stop(riffle, job, 2).fails(75)
    aside = paths[1].rename(riffle.folder / "aside")
    stop(riffle, job, 0).fails(2, "the input inb.h5 is gone")
    aside.rename(paths[1])
    added = riffle.write("ind.h5", x=[1])
    stop(riffle, job, 0).fails(2, "the input ind.h5 is new")
    added.unlink()
    assert stop(riffle, job, 0).ok().printed == {"s": 3 * 899 * 450}

    job = 'print(s=sum(open("@/dev/stdin")["x"]))'
    stop(riffle, job, 2, wrapper=in_shell('printf "in%s.h5\\n" a b a | "$@"')).fails(75)
    result = stop(riffle, job, 0, wrapper=in_shell('printf "in%s.h5\\n" a b b | "$@"'))
    result.fails(2, "joined in another order")


def test_two_runs_on_one_checkpoint(riffle):
    job = 'create("out.h5")["x"] = sum(sin(arange(10**14)))'
    with Background(riffle, Setup(), job, *SAVING) as first:
        first.wait_for_output()
        riffle.run(job, *SAVING).fails(1, "another run is writing the checkpoint saved (process")
        first.signal(signal.SIGTERM)
        first.result().fails(75)


def test_a_save_that_fails_leaves_the_last_one(riffle):
    job = "print(s=sum(sort(default_rng(1).random(100_000))[::2]))"
    reference, setup = Reference(riffle, job), Setup(batch_rows=5000)
    stop(riffle, job, 2, setup).fails(75)
    failed = stop(riffle, job, 12, setup, wrapper=after("ulimit -f 200"))
    failed.fails(1, "cannot write saved/riffle-", "File too large")
    result = riffle.run(job, *SAVING)
    reference.check(result)
    assert "at row 10000" in result.stderr


def test_folders_that_cannot_serve(riffle):
    job = "print(n=1)"
    riffle.run(job, "--checkpoint=no/such").fails(1, "the checkpoint no/such", "No such file")
    riffle.run(job, "--checkpoint=job.rf").fails(1, "the checkpoint job.rf", "Not a directory")
    for rank in "01":
        (riffle.folder / rank / "saved").mkdir(parents=True)
    apart = in_shell('cd "$OMPI_COMM_WORLD_RANK" && exec "$@"')
    result = riffle.run(riffle.folder / "job.rf", *SAVING, ranks=2, wrapper=apart)
    result.fails(1, "not in a folder that all ranks see")
