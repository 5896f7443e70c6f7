"""What a run reads, keeps and spills, by its own report."""

import re

import numpy as np
import pytest

from harness import JOBS, is_sanitized
from setups import Setup, as_params, cuda_setup
from shipped_jobs import write_particles

MIB = 2**20
ROWS = 400_000
EXAMPLE = JOBS / "standardize.rf"
EXAMPLE_PARAMS = {"input": "in.h5", "output": "out.h5"}


@pytest.mark.parametrize(
    "setup", as_params(Setup(), Setup(ranks=3, batch_rows=30_000, spill=True), cuda_setup())
)
def test_the_example_takes_two_passes_and_reads_its_input_once(riffle, setup):
    write_particles(riffle.folder / "in.h5", ROWS)
    result = setup.run(riffle, EXAMPLE, params=EXAMPLE_PARAMS).ok()
    passes = result.report["passes"]
    rows = [sum(rank["rows"] for rank in each["ranks"]) for each in passes]
    assert rows == [ROWS, result.printed["kept"]]
    assert all(rank["rows"] > 0 for rank in passes[0]["ranks"])
    # A few positions at the end of a piece are skipped if none of them is kept.
    assert 16 * ROWS - 1000 < result.stage_bytes("read") <= 16 * ROWS
    assert (result.stage_bytes("scratch_write") > 0) == setup.spill
    assert sorted(path.name for path in riffle.folder.iterdir()) == ["in.h5", "out.h5"]


@pytest.mark.quick
def test_explain_shows_the_passes_and_writes_nothing(riffle):
    write_particles(riffle.folder / "in.h5", ROWS)
    plan = riffle.explain(EXAMPLE, params=EXAMPLE_PARAMS).ok().stdout
    assert re.findall(r"^pass (\d+)", plan, re.MULTILINE) == ["1", "2"]
    assert [path.name for path in riffle.folder.iterdir()] == ["in.h5"]


@pytest.mark.parametrize(
    ("expression", "most_rows"),
    [
        ("sum(x)", ROWS),
        ("sum(x) + max(x) + std(x) + sum(cumsum(x[x > 5]))", ROWS),
        ("sum(x[1000:3000])", 2000),
        ("sum(x[-10:])", 10),
        ("sum((x * 2 + 1)[:500])", 500),
        ("sum(x[::100_000])", ROWS // 10),
        ("x[12345]", 1),
        ("len(x) + len(unused)", 0),
    ],
)
def test_only_the_rows_needed_are_read(riffle, expression, most_rows):
    x = np.arange(ROWS, dtype=np.float64)
    riffle.write("in.h5", x=x, unused=x)
    job = f"""src = open("in.h5")
x, unused = src["x"], src["unused"]
never_stored = cumsum(unused)
print(value={expression})
"""
    read = riffle.run(job).ok().stage_bytes("read")
    assert min(most_rows, 1) <= read <= x.itemsize * most_rows


def test_statistics_of_draws_share_a_pass(riffle):
    job = """x = default_rng(1).normal(size=100_000)
create("out.h5")["counts"] = histogram(x, bins=4, range=(-5, 5))[0]
print(mean=mean(x), std=std(x))"""
    assert len(riffle.run(job).ok().report["passes"]) == 1


def test_a_statistic_of_no_dataset_shares_the_last_pass(riffle):
    riffle.write("in.h5", x=np.ones(100_000))
    job = """x, out = default_rng(1).normal(size=100_000), create("out.h5")
out["y"], out["counts"] = x + open("in.h5")["x"], histogram(x, bins=4, range=(-5, 5))[0]"""
    assert len(riffle.run(job).ok().report["passes"]) == 1


@pytest.mark.parametrize("ranks", [1, 3])
def test_batch_rows_sets_the_rounds(riffle, ranks):
    riffle.write("in.h5", x=np.ones(6000))
    result = riffle.run('print(s=sum(open("in.h5")["x"]))', "--batch-rows", 100, ranks=ranks).ok()
    (only_pass,) = result.report["passes"]
    shares = [(rank["rows"], rank["rounds"]) for rank in only_pass["ranks"]]
    assert shares == [(6000 // ranks, 60 // ranks)] * ranks


def test_a_small_memory_budget_spills_and_is_kept(riffle):
    x = np.random.default_rng(0).integers(0, 100, 32 * MIB)
    source = riffle.write("in.h5", x=x)
    job = 'x = open("in.h5")["x"]\nprint(variation=sum(abs(diff(x[x > 0]))))'
    result = riffle.run(job, "--memory", "32M", "--scratch", riffle.folder).ok()
    source.unlink()
    assert result.printed == {"variation": np.abs(np.diff(x[x > 0])).sum()}
    assert result.stage_bytes("scratch_write") > 200 * MIB
    (rank,) = result.report["ranks"]
    assert rank["memory_budget"] == 32 * MIB
    assert is_sanitized() or MIB < rank["peak_resident_bytes"] < (32 + 100) * MIB


@pytest.mark.parametrize(
    "setup", as_params(Setup(ranks=2, batch_rows=9000), Setup(device="cuda", batch_rows=9000))
)
def test_an_array_may_be_partly_in_memory_and_partly_in_scratch(riffle, setup):
    x = np.random.default_rng(1).normal(size=ROWS)
    riffle.write("in.h5", x=x)
    job = 'x = open("in.h5")["x"]\ncreate("out.h5")["y"] = diff(x[x > -1])'
    result = setup.run(riffle, job, env={"RIFFLE_STORE_MEMORY": 500_000}).ok()
    assert 0 < result.stage_bytes("scratch_write") < x[x > -1].nbytes
    np.testing.assert_array_equal(result.datasets()["/y"], np.diff(x[x > -1]), strict=True)


def test_a_job_without_results_says_so(riffle):
    assert "nothing to do" in riffle.run("x = arange(3)").ok().stderr
    assert "nothing to do" not in riffle.run("print(x=1)").ok().stderr
