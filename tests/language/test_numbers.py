"""Numbers that similar tools have got wrong. Expected values are stated, not computed."""

import itertools

import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup

OPEN = 'src, out = open("in.h5"), create("out.h5")\n'
ONE_ROW_EACH = Setup(ranks=3, batch_rows=1)
on_each_back_end = pytest.mark.parametrize("setup", as_params(Setup(), ONE_ROW_EACH, cuda_setup()))


@pytest.mark.parametrize("setup", as_params(Setup(ranks=2), cuda_setup()))
def test_twenty_million_float32_ones(riffle, setup):
    riffle.write("in.h5", x=np.ones(20_000_000, np.float32))
    job = """x = open("in.h5")["x"]
wrong = cumsum(x) != (arange(len(x)) + 1).astype(float32)
print(mean=mean(x), last=cumsum(x)[-1], wrong=count_nonzero(wrong))
"""
    assert setup.run(riffle, job).ok().printed == {"mean": 1, "last": 2e7, "wrong": 0}


@on_each_back_end
def test_int32_cumsum_widens(riffle, setup):
    riffle.write("in.h5", x=np.array([2147483647, 1], np.int32))
    scan = setup.run(riffle, OPEN + 'out["y"] = cumsum(src["x"])').ok().datasets()["/y"]
    assert (scan.dtype, scan.tolist()) == (np.int64, [2147483647, 2147483648])


@on_each_back_end
def test_variance_beside_a_large_mean(riffle, setup):
    riffle.write("in.h5", x=[1e9 + 1, 1e9 + 2, 1e9 + 3])
    job = 'print(var=var(open("in.h5")["x"], ddof=1))'
    assert setup.run(riffle, job).ok().printed == {"var": 1}


@on_each_back_end
def test_sum_cancels_in_any_order(riffle, setup):
    orders = {f"x{i}": x for i, x in enumerate(itertools.permutations([1e40, -1e40, 1.0]))}
    riffle.write("in.h5", **orders)
    job = "".join(f'print({name}=sum(open("in.h5")["{name}"]))\n' for name in orders)
    assert setup.run(riffle, job).ok().printed == dict.fromkeys(orders, 1)


# Few rounds: on a busy host, each one waits for both ranks to be given a core.
@pytest.mark.parametrize("setup", as_params(Setup(ranks=2, batch_rows=2**23), cuda_setup()))
def test_scan_of_more_than_four_billion_rows(riffle, setup):
    job = """row = arange(2**32 + 1)
scan = cumsum((row == 1) | (row == 2**32))
print(rows_at_two=flatnonzero(scan == 2), total=sum(scan))
"""
    printed = setup.run(riffle, job, timeout=900 if setup.device == "cpu" else 120).ok().printed
    assert printed == {"rows_at_two": [2**32], "total": 2**32 + 1}


@on_each_back_end
def test_not_equal_keeps_nan(riffle, setup):
    riffle.write("in.h5", x=[np.nan, 1, 2])
    kept = setup.run(riffle, OPEN + 'x = src["x"]\nout["y"] = x[x != 1]').ok().datasets()["/y"]
    np.testing.assert_array_equal(kept, [np.nan, 2], strict=True)


@pytest.mark.parametrize(
    "setup", as_params(Setup(), Setup(ranks=3, batch_rows=7), Setup(device="cuda", batch_rows=7))
)
def test_a_longer_draw_starts_with_the_shorter_one(riffle, setup):
    draws = ["random(size=N)", "normal(size=N)", "uniform(1, 2, N)", "integers(0, 10**6, N)"]
    job = 'out = create("out.h5")\n'
    for (i, draw), n in itertools.product(enumerate(draws), ["20", "200"]):
        job += f'out["{i}/{n}"] = default_rng(7).{draw.replace("N", n)}\n'
    drawn = setup.run(riffle, job).ok().datasets()
    for i in range(len(draws)):
        assert len(set(drawn[f"/{i}/20"])) == 20
        assert drawn[f"/{i}/20"].tolist() == drawn[f"/{i}/200"][:20].tolist()


@on_each_back_end
def test_a_value_lies_between_the_edges_of_its_bin(riffle, setup):
    riffle.write("in.h5", x=[337])
    job = OPEN + 'out["counts"], out["edges"] = histogram(src["x"], 8296, range=(2, 2280))'
    output = setup.run(riffle, job).ok().datasets()
    (counted,) = np.flatnonzero(output["/counts"])
    assert output["/edges"][counted] <= 337 < output["/edges"][counted + 1]


@pytest.mark.quick
@pytest.mark.parametrize(
    "setup", as_params(Setup(ranks=4), Setup(ranks=4, batch_rows=1), cuda_setup(4, rows=3))
)
def test_ranks_without_rows_take_part(riffle, setup):
    riffle.write("in.h5", x=-np.arange(1, 10).reshape(3, 3))
    job = """x = src["x"]
out["first"], out["none"] = x[x[:, 0] == -1], x[x[:, 0] > 0]
print(max=max(x), by_column=max(x, axis=0))
"""
    result = setup.run(riffle, OPEN + job).ok()
    assert result.printed == {"max": -1, "by_column": [-1, -2, -3]}
    assert result.datasets()["/first"].tolist() == [[-1, -2, -3]]
    assert result.datasets()["/none"].shape == (0, 3)


@on_each_back_end
def test_only_the_final_integer_sum_must_fit(riffle, setup):
    most = 2**63 - 1
    riffle.write("in.h5", x=[most, most, -most, 5, -most], y=np.array([2**63, most], np.uint64))
    job = 'src = open("in.h5")\nprint(signed=sum(src["x"]), unsigned=sum(src["y"]))'
    assert setup.run(riffle, job).ok().printed == {"signed": 5, "unsigned": 2**64 - 1}
