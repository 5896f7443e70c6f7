"""Reductions over any axes, groups and masks, and what is built on them."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from case_files import Case, Sizes
from setups import Setup, as_params, check_job, check_same_bits, cuda_setup

CASES = [Case(path) for path in sorted(Path(__file__).parent.glob("cases/statistics/*.rf"))]
FEW = Sizes("few", (33, 0, 5, 1, 2, 9, 17, 8), 4, 4000)
TILES = Sizes("tiles", (2049, 1025), 333, 20_000)


@pytest.mark.parametrize("case", CASES, ids=str)
@pytest.mark.parametrize("sizes", [FEW, pytest.param(TILES, marks=pytest.mark.quick)], ids=str)
def test_case(riffle, case, sizes):
    job, _ = case.trial(riffle.folder, sizes)
    ranks = 2 if sizes is FEW else 3
    check_job(
        riffle, job, [Setup(threads=2), Setup(ranks, batch_rows=sizes.batch_rows, spill=True)]
    )


@pytest.mark.gpu
@pytest.mark.parametrize("case", CASES, ids=str)
def test_case_on_gpu(riffle, case):
    job, _ = case.trial(riffle.folder, TILES)
    ranks = {"groups": [1, 2], "chains": [1, 4]}.get(case.name, [1])
    check_job(riffle, job, [Setup(), *(cuda_setup(n, rows=2049) for n in ranks)])


BEYOND_TABLES = """src, out = open("in.h5"), create("out.h5")
x, key = src["x"][:], src["key"][:]
by = {"by": key, "groups": 400, "where": key[:, None, None] >= 0}
out["mean"], out["first"] = mean(x, **by), argmax(x, axis=(0, 2), initial=-1, **by)
out["ascending"] = var(x, by=arange(len(x)) // 3, groups=400)
out["bins"] = histogram2d(x[:, 0, 0], key, bins=[30, 40], weights=x[:, 1, 1])[0]
out["transposed"], out["moved"] = x.T, moveaxis(x[key > 99], 0, 1)
out["gram"] = rint(x[:, 0]).T @ rint(x[:, 1])
"""


def test_results_and_operands_too_large_for_tables(riffle):
    rng = np.random.default_rng(3)
    riffle.write("in.h5", x=rng.normal(0, 9, (1000, 2, 3)), key=rng.integers(-9, 400, 1000))
    setups = [Setup(), Setup(ranks=2, batch_rows=170, spill=True, table_bytes=256)]
    check_job(riffle, BEYOND_TABLES, setups)


@pytest.mark.quick
def test_known_answers(riffle):
    zeros = np.zeros(5000)
    zeros[[7, 1500, 4999]], zeros[2000], zeros[3000] = np.nan, -1, -0.5
    riffle.write("in.h5", zeros=zeros, single=zeros.astype(np.float32))
    job = """src = open("in.h5")
for name, x in src.items():
    print(**{name: [nanmin(x), nanargmin(x), argmin(x), argmax(x), nanargmax(x)]})
x, key = array([1.0, 2, 4, nan]), array([2, 0, 2, 3])
print(sums=nansum(x, by=key), empty=isnan(mean(x[:3], by=key[:3])))
print(none=len(sum(x[:0], by=key[:0])), hollow=ones((2, 0)) @ ones((0, 1)))
print(all_nan=isnan(nanmax(x, by=[0, 0, 0, 1])), rows=argmax(x, by=key, initial=-1))
print(chained=sum(-x[:3] * 1e40, initial=sum(x[:3], initial=sum(x[:3] * 1e40))))
print(one=[sum(3, initial=4), argmax(2.5), max(2, where=False, initial=7), linalg.norm(-3)])
from numpy.linalg import norm
m = array([[1, 2], [3, 4]])
m @= m
print(square=m, precedence=2 * m @ [1, 0] + 1, length=norm([3, 4]))
"""
    assert Setup(ranks=3, batch_rows=400).run(riffle, job).ok().printed == {
        "single": [-1, 2000, 7, 7, 0],
        "zeros": [-1, 2000, 7, 7, 0],
        "sums": [2, 0, 5, 0],
        "empty": [False, True, False],
        "none": 0,
        "all_nan": [False, True],
        "rows": [1, -1, 2, 3],
        "chained": 7,
        "one": [7, 0, 7, 3],
        "square": [[7, 10], [15, 22]],
        "precedence": [15, 31],
        "length": 5,
        "hollow": [[0], [0]],
    }


PASSES = {
    "argmax(single), argmin(single, axis=0), argmax(single[key > 1], axis=0)": 1,
    "nanargmin(single, by=key, groups=9), max(double, by=key, groups=9)": 1,
    "argmax(double, axis=0)": 2,
    "nanstd(double, by=key, groups=9), nanmin(single, by=key, groups=9), ptp(double)": 1,
    "average(single, axis=0, weights=key), double.T @ single, linalg.norm(single @ [1, 2, 3])": 1,
    "cov(double.T), corrcoef(double, rowvar=False)": 2,
}


@pytest.mark.parametrize("values", PASSES)
def test_large_arrays_stream_in_the_fewest_passes(riffle, values):
    x = np.random.default_rng(1).random((400_000, 3))
    riffle.write("in.h5", single=x.astype(np.float32), double=x, key=np.arange(len(x)) % 9)
    job = 'single, double, key = [open("in.h5")[name] for name in ["single", "double", "key"]]\n'
    result = Setup(spill=True).run(riffle, job + f"print(values=[{values}])").ok()
    assert len(result.report["passes"]) == PASSES[values]
    assert result.stage_bytes("scratch_write") == 0


def exact_covariance(x, ddof=1, frequency=1, reliability=1.0):
    """Of the columns, in rationals."""
    x, a = (np.vectorize(Fraction)(np.float64(y)) for y in (x, reliability * np.ones(len(x))))
    weights = a * frequency
    deviations = x - weights @ x / sum(weights)
    freedom = sum(weights) - ddof * (weights @ a) / sum(weights)
    return ((deviations.T * weights) @ deviations / freedom).astype(np.float64)


COVARIANCES = """src, out = open("in.h5"), create("out.h5")
x, f, a = src["x"], src["f"], src["a"]
out["columns"], out["transposed"] = cov(x, rowvar=False), cov(x.T, bias=True)
out["pair"], out["list"] = cov(x[:, 0], x[:, 2]), cov([x[:, 0], f], ddof=3)
out["small"], out["one"] = cov(x[:4]), cov(x[:, 1])
out["filtered"] = cov(x[f > 1], f[f > 1], rowvar=False, dtype=float32)
out["weighted"] = cov(x, rowvar=False, fweights=f, aweights=a)
out["correlation"] = corrcoef(x, rowvar=False)
out["undefined"] = [cov(x[:0, 0]), cov(x[:1, 0]), corrcoef(f[:] * 0), cov(where(f > 2, inf, a))]
"""


@pytest.mark.parametrize("setup", as_params(Setup(3, batch_rows=50), cuda_setup(2, rows=300)))
def test_covariances_lose_nothing_to_an_offset(riffle, setup):
    rng = np.random.default_rng(2)
    common = rng.normal(size=(300, 1))
    x = [1e9, -(2.0**52), 0] + common * [1e-6, 1, -3] + rng.normal(size=(300, 3)) * [1e-6, 1, 1]
    f, a = rng.integers(0, 4, 300), rng.random(300)
    riffle.write("in.h5", x=x, f=f, a=a)
    outcome, _ = check_same_bits(riffle, COVARIANCES, ["out.h5"], [Setup(), setup])
    got = {name.removeprefix("out.h5/"): data for name, data in outcome.datasets.items()}
    whole = exact_covariance(x)
    wanted = {
        "columns": whole,
        "transposed": exact_covariance(x, ddof=0),
        "small": exact_covariance(x[:4].T),
        "pair": whole[::2, ::2],
        "list": exact_covariance(np.column_stack([x[:, 0], f]), ddof=3),
        "one": whole[1, 1],
        "filtered": exact_covariance(np.column_stack([x, f])[f > 1]).astype(np.float32),
        "weighted": exact_covariance(x, 1, f.astype(object), a),
        "correlation": whole / np.sqrt(np.outer(np.diag(whole), np.diag(whole))),
        "undefined": np.full(4, np.nan),
    }
    for name, matrix in wanted.items():
        np.testing.assert_allclose(got[name], matrix, rtol=1e-14, strict=True, err_msg=name)
        np.testing.assert_array_equal(got[name], got[name].T)
    assert np.diag(got["correlation"]).tolist() == [1, 1, 1]


# expression: phrases of the message
WRONG_JOBS = {
    "sum(x, axis=(1, -1))": ["axis 1 is given twice"],
    "sum(x, axis=1, by=row)": ["must include 0"],
    "sum(x, by=x)": ["one integer for each row"],
    "sum(x, by=row / 2)": ["groupby(key"],
    "sum(x, groups=3)": ["needs by="],
    "sum(x, by=row, groups=2**50)": ["too many"],
    "sum(x, where=row)": ["mask of bools"],
    "sum(x, where=row > 0)": ["v[:, None]"],
    "sum(row, initial=x[0, 0])": ["cannot hold initial="],
    "sum(x, by=row, initial=[1, 2])": ["(2,)", "cannot be broadcast"],
    "mean(x, initial=0)": ["'initial'", "not supported"],
    "argmax(x[:, :0], axis=1)": ["empty axis"],
    "average(x, weights=row)": ["weights of shape", "axis="],
    "histogramdd(x, bins=[2, 2])": ["each of the 3 coordinates"],
    "x @ ones((1, 2))": ["3 and 1"],
    "x @ 2": ["write *"],
    "cov(x)": ["rowvar=False"],
    "linalg.norm(x, 2)": ["axis=1"],
    "x.transpose(0)": ["2 axes"],
    "squeeze(x, 1)": ["axis 1", "3"],
}
WRONG_DATA = {
    "mean(x, by=where(row % 1500 == 1499, 7, 0), groups=7)": ["key 7 ", "7 groups at row 1499"],
    "sum(x, by=where(row > 4000, -1, 2))": ["key -1 ", "3 groups at row 4001"],
    "sum(x, by=row, groups=0)": ["0 groups at row 0"],
    "max(x, by=row % 3 * 2)": ["initial=", "empty group at row 1"],
    "min(x, axis=1, where=x < 9000)": ["initial=", "at row 3000"],
    "nanargmax(x[:, 0] * nan)": ["initial=", "no elements"],
    "argmin(row[row < 0])": ["empty array"],
    "bincount(2500 - row)": ["-1 at row 2501"],
    "bincount(row << 45)": ["too many"],
    "sum(row[:, None], axis=1, initial=2**63 - 100)": ["overflows int64 at row 100"],
    "average(row, weights=row - 2499.5)": ["sum to zero"],
    "cov(row, fweights=row / 2)": ["whole", "0.5 at row 1"],
}


@pytest.mark.parametrize("expression", WRONG_JOBS | WRONG_DATA)
def test_mistake(riffle, expression):
    riffle.write("in.h5", x=np.arange(15000.0).reshape(-1, 3), row=np.arange(5000))
    job = f'x, row = open("in.h5")["x"][:], open("in.h5")["row"][:]\nprint(y={expression})'
    setup = Setup(ranks=3 if expression.startswith("mean(x, by") else 1, batch_rows=400)
    code, phrases = (2, WRONG_JOBS) if expression in WRONG_JOBS else (1, WRONG_DATA)
    result = setup.run(riffle, job).fails(code, "job.rf:2:", *phrases[expression])
    assert result.stderr.count("error:") == 1
