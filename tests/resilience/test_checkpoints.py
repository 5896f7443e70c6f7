"""Stopping and resuming. test_checkpoint_faults.py has what can go wrong."""

import re
import signal
import zlib
from pathlib import Path

import numpy as np
import pytest

from background import Background, unfinished
from resuming import (
    CELLS,
    MOVES,
    OPENING,
    SAVING,
    STREAMS,
    WIDE,
    Reference,
    manifest,
    position,
    run_in_relays,
    saved_files,
    stop,
    write_input,
)
from setups import Setup, as_params
from wrappers import after, in_shell

ONE = Setup(threads=2, batch_rows=1100)
SPILLING = Setup(batch_rows=1700, spill=True)
TWO, THREE = Setup(2, batch_rows=601, spill=True), Setup(3, batch_rows=333)
GPU, NCCL = Setup(1, "cuda", 2, 1300), Setup(2, "cuda", 2, 900, spill=True)
OFTEN = "--checkpoint-every", 0.001  # so that runs also go on after a save
# The first run shapes the graph for the rest, and this one leaves no room for tables.
CRAMPED = Setup(batch_rows=1000, table_bytes=1000)


def passes_stopped_in(positions):
    return {(plan, index) for plan, index, _, row in positions if row}


@pytest.mark.quick
def test_streams_on_one_rank(riffle):
    write_input(riffle)
    positions = run_in_relays(riffle, STREAMS, [(3, ONE), (4, SPILLING, *OFTEN)])
    assert len({plan for plan, _ in passes_stopped_in(positions)}) >= 2
    assert positions == sorted(set(positions))


@pytest.mark.parametrize("job", [STREAMS, MOVES], ids=["streams", "moves"])
def test_across_rank_counts(riffle, job):
    write_input(riffle)
    legs = [(2, CRAMPED), (5, THREE, *OFTEN), (9, ONE), (4, SPILLING), (8, TWO, *OFTEN), (9, ONE)]
    assert len(passes_stopped_in(run_in_relays(riffle, job, legs))) >= 3


@pytest.mark.quick
def test_moves_in_every_pass(riffle):
    write_input(riffle)
    assert len(passes_stopped_in(run_in_relays(riffle, MOVES, [(3, ONE), (2, SPILLING)]))) >= 5


@pytest.mark.gpu
@pytest.mark.parametrize("job", [STREAMS, MOVES], ids=["streams", "moves"])
def test_between_gpus_and_cpus(riffle, job):
    write_input(riffle)
    legs = [(3, GPU), (4, ONE), (6, NCCL, *OFTEN), (5, THREE), (12, GPU, *OFTEN), (12, SPILLING)]
    assert len(passes_stopped_in(run_in_relays(riffle, job, legs))) >= 3


@pytest.mark.parametrize("setup", as_params(Setup(3), Setup(1, "cuda", 2)))
def test_wide_rows(riffle, setup):
    legs = [(2, Setup()), (2, setup, *OFTEN), (3, Setup()), (5, Setup(threads=2)), (9, Setup())]
    assert len(passes_stopped_in(run_in_relays(riffle, WIDE, legs))) >= 3


@pytest.mark.parametrize(
    "setup", as_params(Setup(2, batch_rows=9001), Setup(2, "cuda", 2, batch_rows=15001))
)
def test_windows_of_cells_follow_the_budget(riffle, setup):
    riffle.write("in.h5", i=np.arange(120_000))
    plain = Setup(batch_rows=20_000)
    tight = "--device-memory" if setup.device == "cuda" else "--memory"
    legs = [(3, plain), (2, setup, tight, "10M"), (5, plain), (9, plain, "--memory", "6M", *OFTEN)]
    positions = run_in_relays(riffle, CELLS, legs)
    assert any(repeats for _, _, repeats, _ in positions), positions


def test_an_overflow_that_waits_for_the_next_row(riffle):
    job = "x = where(arange(70_000) == 69_998, 2**63 - 1, 1)[:param('rows', 0)]\n"
    job += "print(last=max(cumsum(x, exclusive=True)))"
    setup, params = Setup(batch_rows=69_999), {"rows": 70_000}
    stop(riffle, job, 1, setup, params=params).fails(75)
    stop(riffle, job, 0, TWO, params=params).fails(1, "overflows int64 at row 69999")


@pytest.mark.quick
def test_a_stop_just_after_a_value_is_computed(riffle):
    job = "print(rows=len(list(range(int(max(sin(arange(70_000)) * 9))))))"
    stop(riffle, job, 2, Setup(batch_rows=70_000)).fails(75)
    assert position(riffle) == (1, 1, 0, 0)
    assert stop(riffle, job, 0).ok().printed == {"rows": 8}


def test_a_resume_starts_where_the_last_run_stopped(riffle):
    job = "print(total=sum(sin(arange(100_000))))"
    stop(riffle, job, 30, Setup(batch_rows=1000)).fails(75, "the same command resumes from saved")
    result = riffle.run(job, *SAVING).ok()
    assert "resuming from saved, in pass 1 of 1, at row 30000" in result.stderr
    assert result.report["passes"][0]["ranks"][0]["rows"] == 70_000


SORTING = """x = sort(default_rng(3).random(200_000))
out = create("out.h5")
out["x"], out["after"] = x, zeros(200_001, uint8) + (sum(x) > 0)"""


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the kernel counts no writes")
def test_bytes_are_saved_once(riffle):
    counting = in_shell('"$@"; grep wchar /proc/$$/io >&2')
    job = 'create("out.h5")["x"] = sort(default_rng(3).random(200_000))'
    result = stop(riffle, job, 0, Setup(batch_rows=10_000), *OFTEN, wrapper=counting).ok()
    keys = values = output = 1_600_000
    assert int(result.stderr.split()[-1]) < keys + values + 2 * output + 200_000


def test_files_go_once_they_are_not_needed(riffle):
    setup = Setup(batch_rows=40_000)
    stop(riffle, SORTING, 2, setup).fails(75)
    (runs,) = riffle.folder.glob("saved/riffle-keys-*")
    assert runs.stat().st_size == 2 * 40_000 * 8
    foreign = riffle.folder / "saved/riffle-notes.saved"
    foreign.write_text("not riffle's")
    while runs.exists():
        stop(riffle, SORTING, 2, setup).fails(75)
    stop(riffle, SORTING, 0, setup).ok()
    assert saved_files(riffle) == [foreign]


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGUSR1, 3), (signal.SIGTERM, 1), (signal.SIGINT, 1)]
)
def test_a_signal_saves_and_exits_with_75(riffle, number, ranks):
    job = 'create("out.h5")["total"] = sum(arange(50_000_000) % 7)'
    with Background(riffle, Setup(ranks, batch_rows=10), job, *SAVING) as run:
        run.wait_for_output()
        run.signal(number, ranks - 1)
        run.result().fails(75, f"stopped by {number.name}; the same command resumes")
    assert position(riffle)[3] > 0 and not unfinished(riffle.folder)
    result = riffle.run(job, *SAVING).ok()
    assert result.datasets()["/total"] == 149_999_997 and not saved_files(riffle)


LAYOUT = r"""riffle checkpoint 2
release \d+:[\w.-]+
job 115:x = open\("in.h5"\)\["x"\]\[:\]
create\("out.h5"\)\["y"\] = cumsum\(x\)
print\(most=max\(x\), n=param\("n", 0\), s=sum\(x % 2 == 1\)\)

parameter 3:n=4
settings -1 \d+ 1
lowering 3
input \d+ \d+ 5:in.h5
plan -?\d+ 1 -?\d+
current \d+:const int64 \[ \] \( \) 10 at \d+
rows 0
source int64 \[ 0 \] \( \) 1 at \d+
scan int64 \[ 0 \] \( 1 \) add at \d+
map uint64 \[ 0 \] \( 1 \) max_key int64 at \d+
const int64 \[ \] \( \) 0 at \d+
accumulator uint64 \[ 0 \] \( 3 4 4 4 4 4 \) max single 0 at \d+
const int64 \[ \] \( \) 1 at \d+
aggregate uint64 \[ 0 \] \( 5 4 4 4 6 4 \) max 0 at \d+
finish uint64 \[ \] \( 7 \) max at \d+
(.* at \d+
){8}root 2
shape 0
root 9
root 10
root 16
(copy \d+ \d+
){3}pass 0
write 0
accumulate 15 replicated
accumulate 7 replicated
slot space 0
slot fault 2
slot scan 2
slot family 7
slot accumulator 14 14 7
slot accumulator 5 5 7

position 1 0 0
space 6
fault 0 0
window 0 1 1
tally 0 0 1
tally 0 0 1
dataset 0 -?\d+
(file \d+ \d+ \d+:riffle-\w+-\d+-\d+\.saved
){4}end \d+
"""


def test_the_layout_of_format_2(riffle):
    """Later releases must read this, or have another format number."""
    riffle.write("in.h5", x=np.arange(10))
    job = 'x = open("in.h5")["x"][:]\ncreate("out.h5")["y"] = cumsum(x)\n'
    job += 'print(most=max(x), n=param("n", 0), s=sum(x % 2 == 1))\n'
    stop(riffle, job, 2, Setup(batch_rows=3), params={"n": 4}).fails(75)
    text = manifest(riffle)
    assert re.fullmatch(LAYOUT, text), text
    body, checksum = text.rsplit("end ", 1)
    assert zlib.crc32(body.encode()) == int(checksum)
    words = {}
    for size, checksum, name in re.findall(r"^file (\d+) (\d+) \d+:(.*)", text, re.M):
        saved = (riffle.folder / "saved" / name).read_bytes()
        assert (len(saved), zlib.crc32(saved)) == (int(size), int(checksum))
        words.setdefault(name.split("-")[1], []).append(np.frombuffer(saved, "<u8").tolist())
    assert words["flat"] == [[0, 1, 3, 6, 10, 15]] and words["carry"] == [[15]]
    assert sorted(words["cells"]) == [[3], [2**63 + 5]]


def test_more_datasets_than_files_may_be_open(riffle):
    job = OPENING + 'for i in range(200):\n    out[f"x{i}"] = x + i'
    write_input(riffle)
    reference, setup = Reference(riffle, job), Setup(threads=2, batch_rows=2000)
    stop(riffle, job, 2, setup, wrapper=after("ulimit -n 150")).fails(75)
    reference.check(stop(riffle, job, 0, setup, wrapper=after("ulimit -n 150")))


def test_a_finished_run_leaves_nothing(riffle):
    write_input(riffle)
    Reference(riffle, STREAMS).check(TWO.run(riffle, STREAMS, *SAVING, *OFTEN))


def test_the_same_budget_keeps_its_window(riffle):
    """Kept rows that had been spilled must not come back into the memory of the cells."""
    riffle.write("in.h5", i=np.arange(400_000))
    job = """i = open("in.h5")["i"][:]
out = create("out.h5")
out["sums"], out["steps"] = sum(i, by=i * 7919 % 300_000, groups=300_000), diff(cumsum(i))"""
    windows = set()
    for stop_after in 8, 1:
        stop(riffle, job, stop_after, Setup(batch_rows=40_000), "--memory", "12M").fails(75)
        windows.add(re.search("^window .* ", manifest(riffle), re.M)[0])
    assert len(windows) == 1 and "300000" not in windows.pop()
