"""A checkpoint holds its plan. It resumes whatever would be planned now, unless it is damaged."""

import os
import random
import re
import shutil
from dataclasses import replace

import pytest

from background import unfinished
from harness import Riffle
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


def passes_in(plan):
    return plan.split("\npass ")[1:]


def stop_in_the_last_plan(riffle, setup):
    """Of REWRITTEN. Returns that plan. One run goes through most of the first."""
    stop(riffle, REWRITTEN, 20, setup).fails(75)
    stop_inside_plan(riffle, REWRITTEN, 2, setup)
    return stored_plan(manifest(riffle))


@pytest.mark.parametrize(
    "later", as_params(Setup(batch_rows=700), Setup(2, batch_rows=300), Setup(1, "cuda", 2, 700))
)
@pytest.mark.parametrize(("first", "other"), [(REWRITING, PLAIN), (PLAIN, REWRITING)], ids=str)
def test_a_run_that_would_plan_otherwise_resumes(riffle, first, other, later):
    write_input(riffle)
    reference, later = Reference(riffle, REWRITTEN), replace(later, rewrites=other.rewrites)
    other_plan = stop_in_the_last_plan(riffle, other)
    shutil.rmtree(riffle.folder / "saved")
    plan = stop_in_the_last_plan(riffle, first)
    assert len(passes_in(plan)) != len(passes_in(other_plan))
    _, index, _, rows = position(riffle)
    result = stop(riffle, REWRITTEN, 1, later).fails(75, f"at row {rows}\n")
    assert position(riffle) == (2, index, 0, rows + later.ranks * later.batch_rows)
    assert stored_plan(manifest(riffle)) == plan and RESTART not in result.stderr
    result = stop(riffle, REWRITTEN, 0, later)
    assert "resuming from saved" in result.stderr and RESTART not in result.stderr
    reference.check(result)


def test_relays_with_and_without_rewrites(riffle):
    write_input(riffle)
    job = WITHIN_ROWS + REWRITTEN.removeprefix(OPENING)
    positions = run_in_relays(riffle, job, [(3, REWRITING), (4, PLAIN)])
    assert positions == sorted(set(positions)) and len({at[:2] for at in positions}) > 6


TWO_VALUES = f"""{OPENING}
scale = std(x)
shape = len(x), int(scale * 10) % 3 + 1, int(max(key)) % 2 + 1
out["columns"] = zeros(shape) + x[:, None, None] / scale
"""


@pytest.mark.parametrize("stop_after", [1, 5])
def test_a_resume_finds_no_value_twice(riffle, stop_after):
    """It stops in the plan that finds `scale`, or in the next."""
    write_input(riffle)
    reference = Reference(riffle, TWO_VALUES)
    stop(riffle, TWO_VALUES, stop_after, REWRITING).fails(75)
    assert position(riffle)[0] == (1 if stop_after == 1 else 2)
    stop_inside_plan(riffle, TWO_VALUES, 3, REWRITING)
    assert "accumulate" not in stored_plan(manifest(riffle))
    reference.check(stop(riffle, TWO_VALUES, 0))


def test_a_probe_is_not_made_again(riffle):
    job = f'{OPENING}out["taken"] = x[cumsum(key) // 100]'
    write_input(riffle)
    reference = Reference(riffle, job)
    stop_inside_plan(riffle, job, 2, replace(REWRITING, table_bytes=1000))
    assert "\nvalue 0\n" in manifest(riffle) and "\nsort " not in stored_plan(manifest(riffle))
    result = stop(riffle, job, 0, PLAIN)
    assert [run["ranks"][0]["rows"] for run in result.report["passes"]] == [3500]
    reference.check(result)


SLOTS = f"""{OPENING}
out["low"], out["high"] = cumsum(x[key < 30]), cummax(key[key > 50])
out["steps"], out["looked_up"] = cumsum(key, exclusive=True), array([1.5] * 100)[key]
out["walk"] = cumsum(x)
out["sums"], out["most"] = sum(x, by=key % 7, groups=7), max(src["pos"], axis=0)
print(spread=var(key), total=sum(x[key < 30]))
"""


def test_state_that_was_saved_in_another_order(riffle):
    """The pass's goals in another order give its program's slots another order, as fusing its
    kernels in another way would."""
    write_input(riffle)
    reference = Reference(riffle, SLOTS)
    stop(riffle, SLOTS, 1, REWRITING).fails(75)
    plan = stored_plan(manifest(riffle))
    goals = re.search(r"^((write|keep|accumulate) .*\n)+", plan, re.M)[0]
    replace_plan(riffle, plan.replace(goals, "".join(reversed(goals.splitlines(keepends=True)))))
    stop(riffle, SLOTS, 1, REWRITING).fails(75, "at row 2500")
    for kind in "space", "fault", "scan", "family", "accumulator":
        before, after = (
            re.findall(f"slot {kind} .*", passes_in(text)[0])
            for text in (plan, stored_plan(manifest(riffle)))
        )
        assert before != after and sorted(before) == sorted(after)
    reference.check(stop(riffle, SLOTS, 0))


def test_a_check_that_fails_after_a_resume_names_its_line(riffle):
    job = "def taken(i):\n    return array([1.5, 2.5])[i]\n"
    job += 'print(total=sum(taken(open("in.h5")["i"][:] // 4000)))'
    riffle.write("in.h5", i=range(9000))
    undisturbed = PLAIN.run(riffle, job).fails(1, "job.rf:2:", "at row 8000")
    stop(riffle, job, 1, REWRITING).fails(75)
    assert undisturbed.stderr in stop(riffle, job, 0).fails(1).stderr


def test_work_that_a_later_correction_voids_starts_again(riffle):
    """Another fingerprint from an earlier release stands for the correction."""
    write_input(riffle)
    reference = Reference(riffle, REWRITTEN)
    stop_in_the_last_plan(riffle, REWRITING)
    rewrite_manifest(riffle, r"^(value .*\nplan) -?\d+", r"\1 7")
    rewrite_manifest(riffle, r"^release .*", "release 5:999.0")
    stop(riffle, REWRITTEN, 0).fails(2, "written by riffle 999.0", "Resume with that one")
    rewrite_manifest(riffle, r"^release .*", "release 5:0.0.9")
    result = stop(riffle, REWRITTEN, 0)
    assert RESTART in result.stderr and "resuming" not in result.stderr
    assert len(result.report["passes"]) == 2
    reference.check(result)


EVERY_KIND = WITHIN_ROWS + MOVES.removeprefix(OPENING) + 'out["kept"] = record(x=x, key=key)[x > 0]'


@pytest.fixture(scope="module")
def begun(tmp_path_factory, kernel_cache):
    """A folder in which EVERY_KIND has stopped within a pass, after some others."""
    riffle = Riffle(tmp_path_factory.mktemp("begun"), kernel_cache)
    write_input(riffle)
    stop(riffle, EVERY_KIND, 12, REWRITING).fails(75)
    stop_inside_plan(riffle, EVERY_KIND, 1, REWRITING)
    return riffle.folder


def restore(riffle, begun):
    """Returns the plan."""
    shutil.rmtree(riffle.folder)
    shutil.copytree(begun, riffle.folder)
    return stored_plan(manifest(riffle))


NONSENSE, UNSOUND = "makes no sense at byte", "does not fit what it is made of"
# The first match of each pattern is replaced.
DAMAGE = {
    "kind": (r"^iota", "yota", NONSENSE),
    "dtype": (r"^iota int64", "iota int65", NONSENSE),
    "operation": (r"\) add ", ") plus ", NONSENSE),
    "cut": (r"(?s)^root .*", "ro", NONSENSE),
    "later operand": (r"^(map .* \() \d+", r"\1 99999", NONSENSE),
    "nine axes": (r"^(iota \w+ \[ \d+)", r"\1 1 1 1 1 1 1 1 1", NONSENSE),
    "short literal": (r"^(literal .*\) )48:..", r"\g<1>46:", NONSENSE),
    "no dataset": (r"^(source .*\)) \d+", r"\1 0", NONSENSE),
    "huge rows": (r"^(iota \w+ \[ \d+)", r"\1 4000000000 4000000000", "over 2^40 elements"),
    "arity": (r"^(map .*) \) add", r"\1 0 ) add", f"of kind map, {UNSOUND}"),
    "operand's dtype": (r"\) add int64", ") add int32", f"of kind map, {UNSOUND}"),
    "dataset's shape": (r"^(source float32 \[ \d+) 3", r"\1 4", f"of kind source, {UNSOUND}"),
    "view": (r"^(view .*\)) 2 -2 1", r"\1 3 -2 1", f"of kind view, {UNSOUND}"),
    "slice": (r"^(const int64 \[ \] \( \)) 5 ", r"\1 6 ", UNSOUND),
    "operand order": (r"^(filter .* \() (\d+) (\d+)", r"\1 \3 \2", f"of kind filter, {UNSOUND}"),
    "accumulator": (r"\) count single", ") signed single", f"of kind accumulator, {UNSOUND}"),
    "negative length": (r"\A(const .*\)) 6000", r"\1 -1", f"row set 0 {UNSOUND}"),
    "root": (r"^root \d+", "root 0", "is not what the job asks for"),
    "output's rows": (
        r"^shape \d+(?=\nroot \d+\n(copy|pass))",
        "shape 0",
        "is not what the job asks for",
    ),
    "not written": (r"^write \d+\n(?=write)", "", "has not been written"),
    "written twice": (r"^write \d+\n", r"\g<0>\g<0>", "is written again"),
    "not kept": (r"^keep \d+\n(?=keep|accumulate)", "", "is read before it is kept"),
    "not accumulated": (r"^accumulate .*\n(?=accumulate)", "", " before it is "),
    "table in the store": (r"^(keep \d+) replicated", r"\1", "is needed before it is made"),
    "other rows": (r"^pass 0", "pass 1", "is not on the rows that the pass"),
    "keys": (r"^(keep \d+) \d+$", r"\1 0", "has its keys in the wrong place"),
}


@pytest.mark.quick
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_plan_is_not_run(riffle, begun, damage):
    pattern, replacement, phrase = DAMAGE[damage]
    plan, count = re.subn(pattern, replacement, restore(riffle, begun), count=1, flags=re.M)
    assert count
    replace_plan(riffle, plan)
    before = {path: path.read_bytes() for path in saved_files(riffle)}
    result = stop(riffle, EVERY_KIND, 0, Setup(2 if damage == "view" else 1))
    result.fails(1, "saved/riffle.manifest is damaged: its plan cannot be run", phrase)
    assert result.stderr.count("error") == 1 and "resuming" not in result.stderr
    assert {path: path.read_bytes() for path in saved_files(riffle)} == before
    assert not outputs(riffle) and not unfinished(riffle.folder)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("pattern", "replacement", "code", "phrase"),
    [
        (r"(?s)^current .*?\n\n", "", 1, "does not fit the job"),
        (r"^slot space \d", "slot space 9", 1, "does not fit the job"),
        (r"^stored .*\n", "", 1, "does not fit the job"),
        (r"^scalar .*\n", "", 1, "does not fit the job"),
        (r"^lowering 3", "lowering 4", 2, "planned this job in another way"),
        (r"(?s)^release .*?\n(.*?)^iota", r"release 3:999\n\1yota", 2, "written by riffle 999"),
    ],
)
def test_a_manifest_that_does_not_go_with_its_plan(
    riffle, begun, pattern, replacement, code, phrase
):
    restore(riffle, begun)
    rewrite_manifest(riffle, pattern, replacement)
    stop(riffle, EVERY_KIND, 0).fails(code, phrase)


@pytest.mark.parametrize("rows", ["cumsum(x)[n:]", "window(cumsum(x)[n:], 2, 1)"])
def test_bounds_that_the_data_decide_are_checked_as_the_pass_begins(riffle, rows):
    job = f'{OPENING}n = max(key) * 7\nout["rows"] = {rows}'
    write_input(riffle)
    stop(riffle, job, 1, REWRITING).fails(75)
    rewrite_manifest(riffle, r"\) sub int64", ") add int64")
    stop(riffle, job, 0).fails(1, "the plan reads rows that do not exist")
    assert not outputs(riffle) and not unfinished(riffle.folder)


def test_a_changed_constant_shows_in_the_checksum(riffle, begun):
    restore(riffle, begun)
    path = riffle.folder / "saved/riffle.manifest"
    path.write_text(manifest(riffle).replace("( ) 59 at", "( ) 58 at"))
    stop(riffle, EVERY_KIND, 0).fails(1, "riffle.manifest is damaged: its checksum is wrong")


def damage_at_random(plan, rng):
    """Drops or repeats a line, or changes a word or number for one that stands elsewhere."""
    lines = [line.split(" ") for line in re.sub(r" at \d+$", "", plan, flags=re.M).split("\n")]
    at = rng.randrange(len(lines) - 1)
    if rng.random() < 0.2:
        lines[at : at + 1] = [lines[at]] * rng.choice([0, 2])
    else:
        words = lines[at]
        place = rng.choice([i for i, word in enumerate(words) if word not in "[]()"])
        if words[place].isdigit():
            words[place] = str(int(words[place]) + rng.choice([-2, -1, 1, 2]))
        else:
            words[place] = rng.choice([line[place] for line in lines if len(line) > place])
    return "\n".join(" ".join(words) for words in lines)


@pytest.mark.quick
def test_random_damage_under_a_mended_checksum(riffle, begun):
    """Some damage leaves the sound plan of another job. RIFFLE_TEST_DAMAGES sets the count."""
    rng, refused = random.Random(14), 0
    for _ in range(DAMAGES):
        replace_plan(riffle, damage_at_random(restore(riffle, begun), rng))
        result = stop(riffle, EVERY_KIND, 0, Setup())
        assert result.code in (0, 1, 2) and not unfinished(riffle.folder), str(result)
        refused += "its plan cannot be run" in result.stderr
    assert refused > DAMAGES / 2
