"""What prod() and cumprod() promise beyond the cases: exactness, range, and errors."""

import math

import numpy as np
import pytest

from oracle.products import prod
from setups import Setup, as_params, check_same_bits, cuda_setup

pytestmark = pytest.mark.quick


def factorings(rng, dtype):
    """Rows whose products fit the dtype, and come as near to its limits as they may."""
    info, rows = np.iinfo(dtype), []
    for _ in range(2000):
        row, left = [], int(info.max)
        for _ in range(7):
            row.append(int(rng.integers(1, max(int(left ** rng.uniform(0, 0.6)), 1) + 1)))
            left //= row[-1]
        signs = rng.choice([-1, 1] if info.min else [1], 8).tolist()
        rows.append([sign * factor for sign, factor in zip(signs, [*row, left], strict=True)])
    rows += [[limit, *[1] * 7] for limit in (info.min, info.max)] + [[info.max] * 7 + [0]]
    return rows + [[-2, 2**62, *[1] * 6] if info.min else [3, 5, 17, 257, 641, 65537, 6700417, 1]]


@pytest.mark.parametrize("setup", as_params(Setup(), cuda_setup()))
@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_integer_products_are_exact(riffle, dtype, setup):
    rows = factorings(np.random.default_rng(0), dtype)
    riffle.write("in.h5", x=np.array(rows, dtype), columns=np.array(rows, dtype).T.copy())
    job = """
src, out = open("in.h5"), create("out.h5")
out["within"], out["across"] = prod(src["x"], axis=1), prod(src["columns"], axis=0)
"""
    for result in setup.run(riffle, job).ok().datasets().values():
        assert result.dtype == dtype
        assert result.tolist() == [math.prod(row) for row in rows]


@pytest.mark.parametrize(
    ("factors", "dtype"),
    [
        ([2**32, 2**31], "int64"),
        ([-3, (2**63 + 1) // 3], "int64"),
        ([2**32, 2**32], "uint64"),
        ([274177, 67280421310721], "uint64"),  # 2**64 + 1
        ([3] * 5000, "uint64"),
        ([16, 8], "int8"),
        ([-1, 5], "uint8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_integer_product_does_not_wrap(riffle, factors, dtype):
    riffle.write("in.h5", x=np.array(factors))
    for function in "prod", "cumprod":
        job = f'print(p={function}(open("in.h5")["x"], dtype={dtype}))'
        assert f"the product overflows {dtype}" in riffle.run(job).fails(1).stderr


def test_float_products_that_the_dtype_holds_are_exact(riffle):
    rng = np.random.default_rng(0)
    whole = rng.integers(1, 2**13, (5000, 4)).astype(float) * 2.0 ** rng.integers(
        -200, 200, (5000, 4)
    )
    anything = np.frombuffer(rng.bytes(40_000), float)
    anything = np.append(anything[np.isfinite(anything)], [5e-324, 1.7976931348623157e308])
    riffle.write("in.h5", whole=whole, anything=anything)
    job = """
src, out = open("in.h5"), create("out.h5")
out["whole"], out["alone"] = cumprod(src["whole"], 1), prod(src["anything"], ())
print(factorial=prod(arange(1.0, 19)), there_and_back=prod(repeat([2.0**900, 0.5**900], 5000)))
print(empty=prod(zeros(0)), zero=prod([-0.0, 3]), undefined=str(prod([0, inf])))
"""
    result = riffle.run(job).ok()
    assert (result.datasets()["/whole"] == np.cumprod(whole, 1)).all()
    assert (result.datasets()["/alone"] == anything).all()
    expected = {"factorial": float(math.factorial(18)), "there_and_back": 1.0, "empty": 1.0}
    assert repr(result.printed) == repr(expected | {"zero": -0.0, "undefined": "nan"})


def test_a_long_product_keeps_its_accuracy(riffle):
    x = np.exp(np.random.default_rng(0).normal(0, 0.5, 200_000))
    riffle.write("in.h5", x=x)
    job = """
x = open("in.h5")["x"]
print(across=prod(x), within=prod(x[None], 1)[0], last=cumprod(x)[-1])
"""
    exact = prod(x)
    for value in riffle.run(job).ok().printed.values():
        assert abs(value - exact) <= np.spacing(exact)


def test_products_of_wide_rows(riffle):
    width = 2**21 + 5
    job = f"""
x = where(arange({width}) % 200_000 == 1, -arange(1, 4)[:, None], 1)
out = create("out.h5")
out["whole"], out["floats"] = prod(x, 1), prod(x / 1, 1)
"""
    first, _ = check_same_bits(riffle, job, ["out.h5"], [Setup(), Setup(ranks=2)])
    assert [result.tolist() for result in first.datasets.values()] == [[-1, -(2**11), -(3**11)]] * 2


@pytest.mark.parametrize("setup", as_params(Setup(ranks=2), cuda_setup()))
def test_scans_of_wide_rows_stay_within_the_budget(riffle, setup):
    x = np.random.default_rng(0).integers(1, 4, (3, 2**20 + 3, 2), dtype="u1")
    riffle.write("in.h5", x=x)
    job = """
x, out = open("in.h5")["x"], create("out.h5")
out["along"] = cumulative_sum(x, axis=1, dtype=uint32, include_initial=True)
out["down"] = cumprod(x, 0, uint8, reset=[False, False, True])
"""
    results = setup.run(riffle, job, "--memory", "32M").ok().datasets()
    assert np.array_equal(results["/along"], np.cumulative_sum(x, axis=1, include_initial=True))
    assert np.array_equal(results["/down"], [x[0], x[0] * x[1], x[2]])


def test_the_standards_spelling_needs_an_axis(riffle):
    riffle.run("print(p=cumulative_prod(ones((2, 2))))").fails(2, "needs axis=")
