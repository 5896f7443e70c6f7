"""A checkpoint holds its plan. It resumes whatever would be planned now, unless it is damaged."""

import os
import random
import re
import shutil
from dataclasses import replace

import pytest

from background import unfinished
from resuming import (
    MOVES,
    OPENING,
    REWRITTEN,
    WITHIN_ROWS,
    Reference,
    manifest,
    outputs,
    position,
    replace_plan,
    rewrite_manifest,
    run_in_relays,
    saved_files,
    stop,
    stored_plan,
    write_input,
)
from setups import Setup, as_params

DAMAGES = int(os.environ.get("RIFFLE_TEST_DAMAGES", "40"))
REWRITING, PLAIN = Setup(batch_rows=2500), Setup(batch_rows=2500, rewrites=False)
RESTART = "starting the work saved in saved again"


def stop_inside_plan(riffle, job, plan, setup):
    """Leaves a checkpoint from within a pass of that plan, counted from 1."""
    stop(riffle, job, 1, setup).fails(75)
    while position(riffle)[0] < plan or not position(riffle)[3]:
        stop(riffle, job, 1, setup).fails(75)


def without_slots(plan):
    return re.sub(r"slot .*\n", "", plan)


@pytest.mark.parametrize(
    "resuming", as_params(Setup(batch_rows=700), Setup(2, batch_rows=300), Setup(1, "cuda", 2, 700))
)
@pytest.mark.parametrize("first", [REWRITING, PLAIN], ids=str)
def test_a_run_that_would_plan_otherwise_resumes(riffle, first, resuming):
    write_input(riffle)
    reference, resuming = Reference(riffle, REWRITTEN), replace(resuming, rewrites=not first.rewrites)
    stop(riffle, REWRITTEN, 3, replace(resuming, batch_rows=6000)).fails(75)
    stop_inside_plan(riffle, REWRITTEN, 2, replace(first, rewrites=resuming.rewrites))
    would_plan = stored_plan(manifest(riffle))
    shutil.rmtree(riffle.folder / "saved")

    stop(riffle, REWRITTEN, 3, replace(first, batch_rows=6000)).fails(75)
    stop_inside_plan(riffle, REWRITTEN, 2, first)
    plan, (_, index, _, rows) = stored_plan(manifest(riffle)), position(riffle)
    assert plan.count("\npass ") != would_plan.count("\npass ")
    result = stop(riffle, REWRITTEN, 1, resuming).fails(75, f"at row {rows}\n")
    assert position(riffle) == (2, index, 0, rows + resuming.ranks * resuming.batch_rows)
    assert stored_plan(manifest(riffle)) == plan and RESTART not in result.stderr
    result = stop(riffle, REWRITTEN, 0, resuming)
    assert "resuming from saved" in result.stderr and RESTART not in result.stderr
    reference.check(result)


def test_relays_with_and_without_rewrites(riffle):
    write_input(riffle)
    job = WITHIN_ROWS + REWRITTEN.removeprefix(OPENING)
    positions = run_in_relays(riffle, job, [(2, REWRITING), (3, PLAIN)])
    assert positions == sorted(set(positions)) and len({at[:2] for at in positions}) > 6


PROBED = """i = open("in.h5")["key"][:]
create("out.h5")["taken"] = (arange(20_000) * 3)[cumsum(i % 3)]
print(sums=sum(i, by=cumsum(i % 2), groups=5000)[:9])
"""


def test_probes_are_not_run_again(riffle):
    write_input(riffle)
    reference, cramped = Reference(riffle, PROBED), replace(REWRITING, table_bytes=1000)
    stop_inside_plan(riffle, PROBED, 2, cramped)
    assert "\nvalue " in manifest(riffle)
    result = stop(riffle, PROBED, 0, PLAIN)
    assert result.report["passes"][0]["ranks"][0]["rows"] == 3500 and RESTART not in result.stderr
    reference.check(result)


SLOTS = f"""{OPENING}
out["low"], out["high"] = cumsum(x[key < 30]), cummax(key[key > 50])
out["steps"], out["looked_up"] = cumsum(key, exclusive=True), array([1.5] * 100)[key]
out["sums"], out["most"] = sum(x, by=key % 7, groups=7), max(src["pos"], axis=0)
print(spread=var(key))
"""


def reverse_lines(text, start, skipped=0):
    """The lines that have this start, but for the first few, in the opposite order."""
    lines = text.split("\n")
    places = [at for at, line in enumerate(lines) if line.startswith(start)][skipped:]
    assert len(places) > 1, start
    for at, line in zip(places, [lines[at] for at in reversed(places)], strict=True):
        lines[at] = line
    return "\n".join(lines)


def test_state_that_was_saved_in_another_order(riffle):
    """As a release would have it that fused the pass's kernels in another way."""
    write_input(riffle)
    reference = Reference(riffle, SLOTS)
    stop(riffle, SLOTS, 1, REWRITING).fails(75)
    while "\nslot scan" not in stored_plan(manifest(riffle)).split("\npass ")[
        1 + position(riffle)[1]
    ] or not position(riffle)[3]:
        stop(riffle, SLOTS, 1, REWRITING).fails(75)
    text = manifest(riffle)
    parts, index = stored_plan(text).split("\npass "), 1 + position(riffle)[1]
    for slot, record in ("space", "space"), ("fault", "fault"), ("scan", "riffle-carry"):
        parts[index] = reverse_lines(parts[index], f"slot {slot}", slot == "space")
    reference.check(stop(riffle, SLOTS, 0))
