"""Gathers, sorts and scatters agree with NumPy, whether or not the arrays fit in memory."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest

from case_files import Case, Sizes
from harness import is_sanitized
from setups import Setup, check_job, cuda_setup

CASES = [Case(path) for path in sorted(Path(__file__).parent.glob("moving/*.rf"))]
# Above 4096 rows, repeat() no longer searches.
SIZES = Sizes("mixed", (4200, 200, 67, 1, 0, 33), 333, 13_000)
ONE_SIZE = Sizes("one", (4200,), 333, 13_000)
IN_MEMORY = Setup(threads=2)
OUT_OF_CORE = Setup(batch_rows=1500, spill=True, table_bytes=64)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(riffle, case):
    check_job(riffle, case.trial(riffle.folder, SIZES)[0], [IN_MEMORY, OUT_OF_CORE])


@pytest.mark.gpu
@pytest.mark.parametrize("case", CASES, ids=str)
def test_case_on_gpu_alone_and_over_nccl(riffle, case):
    ranks = 4 if case.name == "sorts" else 2
    setups = [cuda_setup(), Setup(ranks, "cuda", threads=2, table_bytes=2000)]
    check_job(riffle, case.trial(riffle.folder, ONE_SIZE)[0], setups)


@pytest.mark.parametrize(
    "setup",
    [Setup(2, table_bytes=20_000), Setup(3, batch_rows=900, spill=True, table_bytes=64)],
    ids=str,
)
def test_all_cases_on_ranks(riffle, setup):
    jobs = []
    for case in CASES:
        (riffle.folder / case.name).mkdir()
        text, _ = case.trial(riffle.folder / case.name, ONE_SIZE)
        jobs.append(re.sub(r'\("(in|out)_', rf'("{case.name}/\1_', text))
    check_job(riffle, "\n".join(jobs), [setup])


def test_a_base_far_over_the_budget(riffle):
    """A sparse update reads it about once and spills nothing. A dense one spills."""
    rng = np.random.default_rng(2)
    base, index = rng.integers(99, size=(2**16, 32)), rng.integers(2**16, size=2**16)
    riffle.write("in.h5", base=base, index=index)
    for count in [20, len(index)]:
        job = f"""
base, index = open("in.h5")["base"], open("in.h5")["index"][:{count}]
create("out{count}.h5")["sums"] = add_rows(base, index, base[:{count}])
"""
        result = Setup().run(riffle, job, "--memory", "2M", "--scratch", riffle.folder).ok()
        expected = base.copy()
        np.add.at(expected, index[:count], base[:count])
        assert np.array_equal(result.datasets(f"out{count}.h5")["/sums"], expected)
        assert (result.stage_bytes("scratch_write") > 0) == (count > 20)
        assert count > 20 or result.stage_bytes("read") < 1.2 * base.nbytes


def test_one_row_repeated_needs_no_memory_or_scratch(riffle):
    counts = np.ones(5000, np.int64)
    counts[4321] = 2**26
    riffle.write("in.h5", counts=counts)
    job = 'print(total=sum(repeat(arange(5000), open("in.h5")["counts"])))'
    result = IN_MEMORY.run(riffle, job, "--memory", "64M").ok()
    assert result.printed == {"total": np.arange(5000) @ counts}
    assert result.stage_bytes("scratch_write") == 0
    assert is_sanitized() or result.report["ranks"][0]["peak_resident_bytes"] < 128 << 20


TYPED_JOB = """
src, out = open("in.h5"), create("out.h5")
table, names, tags, kinds, index = [src[name] for name in "table names tags kinds index".split()]
rng = default_rng(3)
order = rng.permutation(len(table))
for name in ["table", "names", "tags", "kinds", "grid"]:
    out[f"{name}/gathered"], out[f"{name}/shuffled"] = src[name][index], src[name][order]
    out[f"{name}/repeated"] = repeat(src[name], index % 3, axis=0)
out["flat"], out["permuted"] = take(src["grid"], index), rng.permutation(table)
out["across"] = rng.permutation(src["grid"], axis=1)
out["grid_by_field"] = take_along_axis(src["grid"], argsort(src["grid"]["a"]), axis=1)
for name in ["names", "tags", "kinds"]:
    out[f"{name}/sorted"] = sort(src[name])
    out[f"{name}/unique"], out[f"{name}/counts"] = unique(src[name], return_counts=True)
out["by_three"] = table[lexsort((table["x"], kinds, names))]
out["common"], out["where"], _ = intersect1d(tags, tags[index[:9]], return_indices=True)
out["put/table"] = put_rows(table, index, table[: len(index)])
out["put/names"] = put_rows(names, index[:5], "a name that is longer than any other")
out["put/tags"] = put_rows(tags, index, names[: len(index)])
"""


def write_typed(path, rows=300):
    rng = np.random.default_rng(1)
    words = ["", "a", "ab", "abcdefgh", "abcdefghi", "abcdefghij and on", "Zürich", "z"]
    kind = h5py.enum_dtype({"light": 0, "charm": 4, "bottom": 5}, basetype="i1")
    table = np.zeros(rows, [("x", "<f4"), ("tag", "S3"), ("v", "<i2", (2,)), ("kind", kind)])
    table["x"], table["v"] = rng.normal(size=rows), rng.integers(99, size=(rows, 2))
    table["tag"], table["kind"] = rng.choice(words[:4], rows), rng.choice([0, 4, 5], rows)
    grid = np.zeros((rows, 3), [("a", "<f8"), ("b", "u1")])
    grid["a"], grid["b"] = rng.normal(size=(rows, 3)), rng.integers(9, size=(rows, 3))
    with h5py.File(path, "w") as file:
        file["table"], file["grid"], file["tags"] = table, grid, table["tag"]
        file.create_dataset("kinds", data=table["kind"], dtype=kind)
        file["names"] = np.array(rng.choice(words, rows).tolist(), h5py.string_dtype())
        file["index"] = rng.integers(-rows, rows, rows)
        for name in ["table", "names", "kinds"]:
            file[name].attrs["about"] = name


@pytest.mark.quick
def test_rows_of_any_type_move_and_keep_type_and_attributes(riffle):
    write_typed(riffle.folder / "in.h5")
    job = TYPED_JOB + 'out.attrs["compare"] = "attributes too"\n'
    check_job(riffle, job, [IN_MEMORY, Setup(2, batch_rows=70, spill=True, table_bytes=64)])


@pytest.mark.parametrize(
    "use",
    ["x[bad]", "add_rows(x, bad, 1)", "put_rows(x, bad, x[:400])"],
)
def test_an_index_out_of_range_names_its_lowest_row(riffle, use):
    bad = np.arange(400) * 7 % 1000
    bad[[123, 350]] = -1001, 1000
    riffle.write("in.h5", x=np.ones((1000, 2)), bad=bad)
    job = f'x, bad = open("in.h5")["x"], open("in.h5")["bad"]\ncreate("out.h5")["y"] = {use}'
    result = Setup(2, batch_rows=50, table_bytes=64).run(riffle, job)
    result.fails(1, "job.rf:2:", "index -1001 is out of range", "(length 1000) at row 123")
    assert not (riffle.folder / "out.h5").exists()


REFUSED = {
    "x[arange(9) * 2]": (1, "index 6 is out of range for axis 0 (length 5) at row 3"),
    "x[sort(n) * 2 - 7]": (1, "index -7 is out of range for axis 0 (length 5) at row 0"),
    "add_rows(x, arange(6), 1)": (1, "index 5 is out of range for axis 0 (length 5) at row 5"),
    "x[:0][n]": (1, "index 1 is out of range for axis 0 (length 0) at row 0"),
    "repeat(n, n - 2)": (1, "repeats cannot be negative, but is -1 at row 0"),
    "repeat(n, n[1:])": (1, "the lengths do not match"),
    "repeat(x, 2**61)": (2, "repeat() cannot make an array"),
    "add_rows(n.astype(int8), n * 0, 100)": (1, "int8"),
    "topk(n, 6)": (2, "cannot take the top 6 of 5"),
    "take(x, x)": (2, "convert them with astype(int64)"),
    "put_rows(n, n > 1, 0)": (2, "flatnonzero()"),
    "put_rows(n, [0], 1.5)": (2, "does not cast float64 to the base's int64"),
    "add_rows(x, [0, 1], ones((2, 3)))": (2, "cannot be broadcast"),
    "update_rows(n, [0], 1, 0.5, 0)": (2, "needs a base of floats"),
    "argsort(record(a=n, b=x))": (2, 't[argsort(t["a"])]'),
    "sort(n, kind='bubble')": (2, "every sort is stable"),
    "unique(x, axis=2)": (2, "axis 2 is out of bounds"),
    "lexsort((x, n))": (2, "the same shape"),
    "intersect1d(n, ['a'])": (2, "cannot compare strings with numbers"),
}


def test_mistakes_say_what_is_wrong(riffle):
    riffle.write("in.h5", x=np.ones((5, 2)), n=np.array([1, 2, 3, 4, 0]))
    for expression, (code, message) in REFUSED.items():
        job = f'x, n = open("in.h5")["x"][:], open("in.h5")["n"][:]\nprint(y={expression})'
        OUT_OF_CORE.run(riffle, job).fails(code, "job.rf:2:", message)


def test_offsets_past_32_bits(riffle):
    """Nothing reads the rows in between, so a matrix of 2^33 generated entries costs nothing."""
    job = """
indptr = array([0, 2**31 - 1, 2**31 - 1, 2**31 + 2, 2**32 + 1, 2**33])
row, data = repeat(arange(5), diff(indptr)), arange(2**33) * 3
print(rows=row[2**31 - 2 : 2**31 + 3], last=row[-1], entries=len(row))
print(first_of_each=data[indptr[:-1]], from_end=data[indptr[1:] - 1 - 2**33][::-1])
"""
    starts, ends = [0, 2**31 - 1, 2**31 - 1, 2**31 + 2, 2**32 + 1], [2**33]
    assert IN_MEMORY.run(riffle, job, "--memory", "64M").ok().printed == {
        "rows": [0, 2, 2, 2, 3],
        "last": 4,
        "entries": 2**33,
        "first_of_each": [3 * start for start in starts],
        "from_end": [3 * (end - 1) for end in reversed(starts[1:] + ends)],
    }
