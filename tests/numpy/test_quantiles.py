"""Quantiles have NumPy's values and dtypes, by each way of selecting them."""

import numpy as np
import pytest

from inputs import DTYPES, Input
from setups import Setup, as_params, check_job, cuda_setup

SCATTERED = Setup(ranks=3, batch_rows=211, spill=True, table_bytes=512)
METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf weibull hazen
closest_observation interpolated_inverted_cdf median_unbiased normal_unbiased"""
# NumPy's choice between -0 and +0 is arbitrary.
PRELUDE = """
out = create("out.h5")
def put(name, *results):
    for i, x in enumerate(results):
        out[f"{name}/{i}"] = where(x == 0, zeros_like(x), x)
"""


def job_on(riffle, text, *sources):
    """The text, once for each input, which it has as `src` and `name`."""
    parts = [PRELUDE]
    for source in sources:
        source.write(riffle.folder / f"{source.name}.h5", text)
        parts += [f'name, src = "{source.name}", open("{source.name}.h5")', text]
    return "\n".join(parts)


def test_every_dtype_over_its_whole_range(riffle):
    text = """
x, tame, key = src["wild"], src["tame"], src["digit"]
put(name, median(x), nanmedian(x), median(tame), nanquantile(x, 0.9), percentile(tame, 12.5),
    nanpercentile(x, [100, 0, 31, 50]), quantile(tame, 1), nanquantile(x, 0.3, method="lower"),
    nanmedian(x, by=key, groups=11))
"""
    sources = [Input(700 + i, dtype) for i, dtype in enumerate(DTYPES)]
    check_job(riffle, job_on(riffle, text, *sources), [Setup(threads=2)])


def test_every_method(riffle):
    text = f"""
for method in {METHODS.split()}:
    put(name + method, quantile(src["tame"], linspace(0, 1, 17), method=method),
        quantile(src["tame"], 0.37, method=method))
put(name, quantile(src["tame"], float32(0.3)), quantile(src["tame"], [[0.1, 0.2], [0.9, 0.4]]))
"""
    sources = Input(1, "float64"), Input(8, "int16"), Input(45, "float32")
    check_job(riffle, job_on(riffle, text, *sources), [Setup()])


AXES = """
x, blocks, key, coin = src["late_nan"], src["blocks"], src["digit"], src["coin"]
put(name + "across", median(x), nanmedian(x, keepdims=True), median(x, axis=0),
    nanquantile(x, [0.25, 0.6], axis=0, keepdims=True), median(blocks, axis=(0, 2)),
    nanmedian(x[coin], axis=0), median(x, where=x > 1), median(x, axis=0, where=coin[:, None]))
put(name + "within", median(x, axis=1), nanpercentile(x, 80, axis=-1, keepdims=True),
    quantile(x, [0.1, 0.9], axis=1), median(blocks, axis=1), median(blocks[coin], axis=(1, 2)),
    quantile(blocks, 0.5, axis=2, method="higher"), median(x, axis=1, where=x > 1))
put(name + "groups", median(x, by=key, groups=12), nanquantile(x, [0.5, 1], by=coin, groups=2),
    median(blocks, axis=(0, 1), by=key, groups=max(key) + 1, keepdims=True),
    median(src["normal"], by=arange(len(key)) // 3),
    median(src["normal"], by=key - 1, groups=9, where=key > 0))
"""


@pytest.mark.parametrize("setup", as_params(SCATTERED, cuda_setup(), cuda_setup(2, 301)))
def test_axes_groups_and_masks(riffle, setup):
    sources = [Input(301, "float32", 3), Input(41, "float64", 70)]
    check_job(riffle, job_on(riffle, AXES, *sources), [Setup(threads=2), setup])


@pytest.mark.quick
@pytest.mark.parametrize("setup", as_params(Setup(ranks=2, batch_rows=9001), cuda_setup(4, 60_001)))
def test_ties_infinities_and_wide_digits(riffle, setup):
    text = """
x, n = src["normal"], len(src["normal"])
halves = where(arange(n - 1) % 2 == 0, -1e30, 1e30)
put(name, median(x), median(src["tame"]), percentile(x, arange(101)), median(full(n, 7.5)),
    median(halves), median(halves.astype(float32)), median(x[src["runs"]]),
    quantile(src["infinities"], [0, 0.5, 1]), quantile(src["offset"], [0.2, 0.8]),
    median(src["vectors"], by=src["digit"], groups=10), median(src["subnormal"]),
    median(arange(n) - 2**62), quantile(x, mean(src["unit"])))
"""
    check_job(riffle, job_on(riffle, text, Input(60_001)), [Setup(threads=2), setup])


def test_no_values_give_nan(riffle):
    text = """
x = src["tame"]
none = x[x[:, 0] > 1e9]
put(name, median(none), quantile(none, [0.1, 0.2]), median(none, axis=0), median(none, axis=1),
    median(x[:, :0], axis=1), median(x[:, :0], axis=0), nanmedian(x * nan, axis=0), median(3),
    median(none, by=zeros(len(none), int8), groups=300), quantile(x, zeros(0)))
"""
    job = job_on(riffle, text, Input(0, "float32", 2), Input(90, "int32", 3))
    check_job(riffle, job, [Setup(), Setup(table_bytes=64)])


def test_the_order_has_minus_zero_first_and_integers_do_not_wrap(riffle):
    job = """
zeros = array([0.0, -0.0, 0.0, -0.0, -0.0])
print(zeros=1 / quantile(zeros, [0.5, 0.75], method="lower"),
      wide=quantile(array([-100, 100], int8), 0.25))
"""
    assert riffle.run(job).ok().printed == {"zeros": [-np.inf, np.inf], "wide": -50}


def test_the_data_are_read_twice_and_little_is_kept(riffle):
    rows = 200_000
    riffle.write("in.h5", x=np.random.default_rng(1).normal(3, 2, rows).astype(np.float32))
    for q in "0.5", "[0.05, 0.95]":
        result = Setup(spill=True).run(riffle, f'print(q=quantile(open("in.h5")["x"], {q}))').ok()
        assert len(result.report["passes"]) == 3
        assert result.stage_bytes("read") == 2 * 4 * rows
        assert 0 < result.stage_bytes("scratch_write") < 4 * rows / 10


def test_equal_values_stay_within_the_budget(riffle):
    job = "x = ones(5_000_000)\nprint(one=median(x), some=quantile(x, [0.1, 0.7]))"
    result = riffle.run(job, "--memory", "16M", "--scratch", riffle.folder).ok()
    assert result.printed == {"one": 1, "some": [1, 1]}


def test_histograms_are_freed_as_they_are_used(riffle):
    job = "print(sum=np.sum([quantile(arange(1000.0) + i, [0.0, 1.0]) for i in range(30)]))"
    assert riffle.run(job, "--memory", "12M").ok().printed == {"sum": 30 * (999 + 29)}


@pytest.mark.parametrize(
    ("call", "code", "phrases"),
    [
        ("quantile(x, 50)", 2, ["from 0 to 1", "50"]),
        ("percentile(x, [5, nan])", 1, ["from 0 to 100", "nan"]),
        ('quantile(x, 0.5, method="lowest")', 2, ["'lowest'", "lower"]),
        ('quantile(x[x > 99], 0.5, method="lower")', 1, ["no values"]),
        ("median(x, by=x, groups=7)", 1, ["key 7", "row 7"]),
    ],
)
def test_mistakes_are_named(riffle, call, code, phrases):
    riffle.write("in.h5", x=np.arange(10))
    riffle.run(f'x = open("in.h5")["x"][:]\nprint(q={call})').fails(code, *phrases)
