"""Exponential, gamma and count draws against their exact distributions, at extremes too.
Seeds are fixed; a right sampler passes for nearly all."""

import math

import mpmath as mp
import numpy as np
import pytest

from setups import Setup, as_params, check_job, cuda_setup

COUNT = 200_000
TAIL = [1e-4, 1e-3, 1e-2]
QUANTILES = [*TAIL, *np.linspace(0.04, 0.96, 24), *(1 - np.array(TAIL))]
NEARLY_NORMAL = 1e8  # from this variance up, the skew is far below what COUNT draws can show


def normal_cdf(z):
    return math.erfc(-z / math.sqrt(2)) / 2


def gamma(shape, scale=1):
    if shape < 1e4:
        return lambda x: float(mp.gammainc(shape, 0, x / scale, regularized=True))
    variance = 1 / (9 * shape)  # of the cube root, which is normal to within 1 / shape
    return lambda x: normal_cdf(
        float(mp.cbrt(mp.mpf(x) / scale / shape) - 1 + variance) / math.sqrt(variance)
    )


def counts(mean, variance, ratio, highest=2**63):
    """From the ratio of the probability of k + 1 to that of k."""
    if variance > NEARLY_NORMAL:
        return lambda k: normal_cdf(float(mp.mpf(k) + 0.5 - mean) / math.sqrt(variance))
    reach = int(40 * math.sqrt(variance)) + 1000
    k = np.arange(max(int(mean) - reach, 0), min(int(mean) + reach, highest))
    logs = np.cumsum([0, *np.log(ratio(k))])
    total = np.cumsum(np.exp(logs - logs.max()))
    return lambda x: total[x - k[0]] / total[-1]


def poisson(lam):
    return counts(lam, lam, lambda k: lam / (k + 1))


def binomial(n, p):
    return counts(n * mp.mpf(p), n * p * (1 - p), lambda k: (n - k) / (k + 1) * p / (1 - p), n)


def negative_binomial(n, p):
    if p < 1e-9:
        return gamma(n, 1 / p)
    return counts(n * (1 - p) / p, n * (1 - p) / p**2, lambda k: (n + k) / (k + 1) * (1 - p))


CDFS = {
    "exponential": lambda scale: gamma(1, scale),
    "gamma": gamma,
    "poisson": poisson,
    "binomial": binomial,
    "negative_binomial": negative_binomial,
}
PARAMETERS = {
    "exponential": [(1,), (1e-300,), (1e300,)],
    "gamma": [(k, 1) for k in (1e-3, 0.3, 1 - 1e-9, 1, 2.5, 40, 1e5, 1e9, 1e22)] + [(3, 0.125)],
    "poisson": [(lam,) for lam in (1e-3, 0.7, 9.99, 10, 14.03, 32, 1234.5, 1e7, 1e15, 9e18)],
    "binomial": [
        *[(1, 0.5), (7, 0.9), (19, 0.5), (20, 0.5), (100, 0.11), (1000, 0.97), (10**7, 0.3)],
        *[(10**12, 1e-12), (10**15, 1e-12), (10**15, 0.4), (10**15, 1 - 1e-12), (2**63 - 1, 0.6)],
    ],
    "negative_binomial": [(1, 0.5), (0.01, 0.05), (3.5, 0.02), (1e9, 1 - 1e-8), (2, 1e-12)],
}


def assert_fits(drawn, edges, cdf, label):
    """Chi-squared over the bins that end at `edges` is within five standard deviations."""
    with mp.workprec(128):
        below = np.array([cdf(edge) for edge in edges.tolist()])
    useful = below < 1 - 10 / COUNT
    expected = COUNT * np.diff([0, *below[useful], 1])
    seen = np.bincount(np.searchsorted(edges[useful], drawn), minlength=len(expected))
    freedom, chi_squared = len(expected) - 1, ((seen - expected) ** 2 / expected).sum()
    variance = 2 / (9 * freedom)
    assert (chi_squared / freedom) ** (1 / 3) - 1 + variance < 5 * math.sqrt(variance), label


def drawn_by(riffle, expressions, setup=None):
    lines = [f'out["{i}"] = {expression}' for i, expression in enumerate(expressions)]
    job = "\n".join([f'out, rng, n = create("out.h5"), default_rng(21), {COUNT}', *lines])
    drawn = (setup or Setup()).run(riffle, job).ok().datasets()
    return [drawn[f"/{i}"] for i in range(len(lines))]


@pytest.mark.parametrize("name", PARAMETERS)
def test_draws_fit_their_distribution(riffle, name):
    calls = [f"rng.{name}(*{parameters}, n)" for parameters in PARAMETERS[name]]
    for parameters, drawn in zip(PARAMETERS[name], drawn_by(riffle, calls), strict=True):
        # NumPy's draws only place the bins, which stay clear of what underflows.
        pilot = getattr(np.random.default_rng(0), name)(*parameters, COUNT // 4)
        edges = np.unique(np.quantile(pilot, QUANTILES, method="lower"))
        edges = edges[edges > 1e-305] if pilot.dtype.kind == "f" else edges
        assert drawn.dtype == pilot.dtype and drawn.min() >= 0
        assert_fits(drawn, edges, CDFS[name](*parameters), (name, parameters))


def test_float32_draws_fit(riffle):
    calls = ["rng.standard_exponential(n, float32)", "rng.standard_gamma(0.5, n, dtype=float32)"]
    for shape, drawn in zip([1, 0.5], drawn_by(riffle, calls), strict=True):
        assert drawn.dtype == np.float32
        assert_fits(drawn, np.geomspace(1e-3, 8, 30), gamma(shape), shape)


def test_huge_counts_have_even_low_digits(riffle):
    for drawn in drawn_by(riffle, ["rng.poisson(9e18, n)", "rng.binomial(2**63 - 1, 0.3, n)"]):
        assert_fits(drawn % 1024, np.arange(1023), lambda k: (k + 1) / 1024, "low digits")


@pytest.mark.quick
@pytest.mark.parametrize("setup", as_params(Setup(), cuda_setup()))
def test_degenerate_parameters_give_their_one_value(riffle, setup):
    cases = {
        "rng.exponential([0, inf, nan])": [0, np.inf, np.nan],
        "rng.gamma([0, -0.0, 5e-324, inf, nan, 1e300, 2], [1, 1, 1, 1, 1, 1, 0])": (
            [0, 0, 0, np.inf, np.nan, 1e300, 0]
        ),
        "rng.poisson([0, 5e-324])": [0, 0],
        "rng.binomial([0, 9, 9, 10**15, 10**15], [0.5, 0, 1, 0, 1])": [0, 0, 9, 0, 10**15],
        "rng.binomial([3.0, 1e15], 1)": [3, 10**15],
        "rng.negative_binomial([1e-9, 1e300], 1)": [0, 0],
    }
    for (call, expected), drawn in zip(cases.items(), drawn_by(riffle, cases, setup), strict=True):
        np.testing.assert_array_equal(drawn, expected, call)


@pytest.mark.parametrize(
    "setup", as_params(Setup(portable=True), Setup(ranks=3, batch_rows=7), cuda_setup())
)
def test_extreme_draws_follow_the_recipe(riffle, setup):
    job = ['out, rng = create("out.h5"), default_rng(8)']
    for name, group in ("poisson", ""), ("binomial", ""), ("gamma", "ulp4096/"):
        columns = [list(column) for column in zip(*PARAMETERS[name], strict=True)]
        if name == "binomial":
            columns[0][-1] = 2**52  # the oracle rounds n * p
        job.append(f'out["{group}{name}"] = rng.{name}(*{columns}, (150, {len(columns[0])}))')
    check_job(riffle, "\n".join(job), [Setup(), setup])


def test_an_element_does_not_depend_on_the_others(riffle):
    calls = ["poisson({})", "gamma({})", "binomial(900, {} / 1000)", "negative_binomial({}, 0.5)"]
    means = "full(40, 30.0)", "where(arange(400) % 2 == 0, 30.0, 0.5)"
    drawn = drawn_by(riffle, [f"default_rng(1).{c.format(m)}" for c in calls for m in means])
    for short, mixed in zip(drawn[::2], drawn[1::2], strict=True):
        assert short[::2].tolist() == mixed[:40:2].tolist()


def test_one_draw_is_a_python_number(riffle):
    job = """
rng = default_rng(1)
print(count=isinstance(rng.poisson(3), int), real=isinstance(rng.gamma(2), float))
print(rows=len(arange(rng.binomial(9, 1))), table=rng.gamma([[1], [2]], [1, 2, 3]).shape)
"""
    assert riffle.run(job).ok().printed == {"count": True, "real": True, "rows": 9, "table": [2, 3]}


@pytest.mark.parametrize(
    ("call", "good", "bad", "phrase"),
    [
        ("exponential(x)", 1, -2, "scale cannot be negative, but is -2"),
        ("gamma(x)", 1, -0.5, "shape cannot be negative, but is -0.5"),
        ("gamma(2, x)", 1, -np.inf, "scale cannot be negative, but is -inf"),
        ("poisson(x)", 1, np.nan, "lam must be from 0 to 9.2e18, but is nan"),
        ("poisson(x)", 1, 1e19, "lam must be from 0"),
        ("binomial(x, 0.5)", 4, 2.5, "n must be a whole number from 0 to 2**63 - 1, but is 2.5"),
        ("binomial(x.astype(int8), 0.5)", 4, -1, "n must be a whole number"),
        ("binomial(5, x)", 1, 1.5, "p must be from 0 to 1, but is 1.5"),
        ("negative_binomial(x, 0.5)", 1, 0, "n must be finite and above 0"),
        ("negative_binomial(5, x)", 1, 0, "p must be above 0 and at most 1"),
        ("negative_binomial(5, x)", 1, 1e-19, "n is too large for p = 1e-19"),
        ("normal(0, x)", 1, -1, "scale cannot be negative"),
        ("uniform(0, x)", 1, np.inf, "high - low must be finite"),
        ("integers(x.astype(int64))", 3, 0, "needs low < high"),
    ],
)
def test_an_invalid_parameter_names_its_row(riffle, call, good, bad, phrase):
    x = np.full((3000, 2), float(good))
    x[[1234, 2900], 1] = bad
    riffle.write("in.h5", x=x)
    job = f'x = open("in.h5")["x"][:]\ncreate("out.h5")["y"] = default_rng(0).{call}'
    riffle.run(job, "--batch-rows", 500).fails(1, phrase, "at row 1234", "job.rf:2")
    assert not (riffle.folder / "out.h5").exists()


def test_an_invalid_constant_is_refused_before_reading(riffle):
    riffle.run("print(x=default_rng(0).poisson(-1, 5))").fails(2, "lam must be", "but is -1")
