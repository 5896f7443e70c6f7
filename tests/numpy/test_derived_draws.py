"""The distributions that are made of standard draws, and NumPy's older spellings of draws.
Seeds are fixed; a right sampler passes for nearly all."""

import zlib

import numpy as np
import pytest

from setups import Setup, as_params, check_same_bits

COUNT = 40_000
CALLS = """
lognormal(-1, 0.5); lognormal(); laplace(2, 3); logistic(-1, 0.25); gumbel(5, 2); rayleigh(3)
pareto(0.7); power(0.2); power(9); weibull(0.5); weibull(30); standard_cauchy()
triangular(-1, 0, 4); triangular(2, 2, 3); geometric(0.3); geometric(1e-9); chisquare(0.4)
chisquare(300); noncentral_chisquare(3, 20); noncentral_chisquare(0.5, 0); f(3, 8); standard_t(0.8)
standard_t(50); beta(2, 5); beta(0.3, 0.2); beta(0.01, 3); beta(1e8, 3e8); wald(2, 0.5)
wald(0.1, 40); dirichlet([1, 2, 7]); dirichlet([0.05, 0.02, 0.09])
multinomial(20, [0.1, 0.2, 0, 0.3, 0.4]); multinomial(10**12, [0.5, 1e-11, 0.1])
multinomial(3, [1 / 7] * 7); multivariate_normal([1, -2, 0], [[4, 1, -3], [1, 2, 0], [-3, 0, 9]])
zipf(1.3); zipf(2); zipf(4.5)
"""
CALLS = [call for line in CALLS.splitlines() for call in line.split("; ") if call]
HEAD = "out, rng = create('out.h5'), default_rng(3)\n"


def sized(call, size):
    return f"rng.{call[:-1]}{'' if call.endswith('()') else ', '}size={size})"


def job_of(expressions):
    return HEAD + "".join(f"out['{i}'] = {text}\n" for i, text in enumerate(expressions))


def results_of(riffle, expressions):
    written = riffle.run(job_of(expressions), "--no-sync").ok().datasets()
    return [written[f"/{i}"] for i in range(len(expressions))]


def distance(a, b):
    """Kolmogorov and Smirnov's, in units that a fair pair passes once in 100,000 times."""
    points = np.concatenate([a, b])
    below = [np.searchsorted(np.sort(x), points, "right") / len(x) for x in (a, b)]
    return np.abs(below[0] - below[1]).max() / (2.47 * np.sqrt(2 / len(a)))


def test_draws_have_numpys_distributions(riffle):
    texts = [sized(call, COUNT) for call in CALLS]
    for text, ours in zip(texts, results_of(riffle, texts), strict=True):
        numpys = eval(text, {"rng": np.random.default_rng(0)})
        assert (ours.dtype, ours.shape) == (numpys.dtype, numpys.shape), text
        pair = [x.reshape(COUNT, -1).astype(np.float32) for x in (ours, numpys)]
        if "1e8" in text or "10**12" in text:
            pair = [x.reshape(COUNT, -1) for x in (ours, numpys)]
        # The difference of two columns shows how they vary together.
        pair = [np.c_[x, x[:, 0] - x[:, -1]] for x in pair]
        assert max(map(distance, pair[0].T, pair[1].T)) < 1, text
        if ours.ndim > 1 and "multivariate" not in text:
            np.testing.assert_allclose(ours.sum(1), numpys.sum(1), 1e-14 * ("dirichlet" in text))


@pytest.mark.parametrize(
    "other", as_params(Setup(ranks=2, batch_rows=9, portable=True), Setup(device="cuda"))
)
def test_a_seed_keeps_its_draws_everywhere(riffle, other):
    texts = [sized(call, 50) for call in CALLS]
    texts += [f"rng.permuted(arange(60).reshape(20, 3), axis={axis})" for axis in (None, 0, 1)]
    outcome, _ = check_same_bits(riffle, job_of(texts), ["out.h5"], [Setup(), other])
    drawn = b"".join(outcome.datasets[f"out.h5/{i}"].tobytes() for i in range(len(texts)))
    assert zlib.crc32(drawn) == 1630559574


def test_shapes_and_corners(riffle):
    cases = {
        "rng.weibull([0, 0])": [0.0, 0],
        "rng.geometric([1, 5e-324])": [1, 2**63 - 1],
        "rng.laplace([1, 2], 0, (2, 2))": [[1.0, 2], [1, 2]],
        "rng.beta([1e-300, 1], [1, 1e-300])": [0.0, 1],
        "rng.dirichlet([0, 1e-200, 0])": [0.0, 1, 0],
        "rng.dirichlet([], 2)": np.zeros((2, 0)),
        "rng.multinomial([[2], [5]], [[0, 1], [1, 0]])": [[[0, 2], [2, 0]], [[0, 5], [5, 0]]],
        "rng.multinomial(4, [0, 0, 0.25])": [0, 0, 4],
        "rng.multinomial(7, [1], 2)": [[7], [7]],
        "rng.multinomial(9, arange(3000) == 1234).argmax()": 1234,
        "sort(rng.choice(eye(3)[::-1], 3, False, axis=1), 1)": [[0.0, 0, 1]] * 3,
        "ptp(rng.multivariate_normal([3, 3, 3], ones((3, 3)), 2), axis=1)": [0.0, 0],
        "rng.random(out=zeros((2, 3))).all()": True,
    }
    for (text, expected), drawn in zip(cases.items(), results_of(riffle, cases), strict=True):
        np.testing.assert_array_equal(drawn, np.asarray(expected), text, strict=True)


def test_permuted_gives_each_line_an_order_of_its_own(riffle):
    texts = ["rng.permuted(tile(arange(3), (6000, 1)), axis=1)"]
    texts += [f"rng.permuted(arange(600).reshape(300, 2) // 2, axis={axis})" for axis in (0, None)]
    rows, columns, mixed = results_of(riffle, texts)
    orders, counts = np.unique(rows, axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all() and len(orders) == 6
    assert np.abs(counts - 1000).max() < 130
    assert (np.sort(columns.T) == np.arange(300)).all() and (np.diff(columns) == 0).sum() < 9
    assert (np.bincount(mixed.ravel()) == 2).all() and len(set(mixed[:, 0])) < 270


OLDER = """
np.random.seed(5)
state = np.random.RandomState(9)
found = [np.random.rand(3, 2), np.random.randn(4), np.random.randint(2, 9, 5), np.random.sample(2)]
found += [np.random.normal(1, 2, 3), np.random.permutation(6), state.rand(), state.randint(7)]
np.random.seed(9)
state.seed(5)
found += [np.random.random_sample(), state.rand(3, 2)]
"""
NEWER = """
rng, other = default_rng(default_rng(5)), np.random.Generator(np.random.PCG64(9))
found = [rng.random((3, 2)), rng.standard_normal(4), rng.integers(2, 9, 5), rng.random(2)]
found += [rng.normal(1, 2, 3), rng.permutation(6), other.random(), other.integers(7)]
found += [found[6], found[0]]
"""


def test_older_spellings_draw_from_the_same_streams(riffle):
    older, newer = (riffle.run(f"{job}print(found=found)").ok().printed for job in (OLDER, NEWER))
    assert older == newer
    rf = pytest.importorskip("riffle")
    names = {"np": rf}
    exec(OLDER, names)
    assert [np.asarray(x).tolist() for x in names["found"]] == newer["found"]
