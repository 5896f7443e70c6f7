"""Draws have their distributions. Seeds are fixed; a right generator passes for nearly all."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

COUNT = 200_000


def draw(riffle, *expressions):
    lines = [f'out["{i}"] = {expression}' for i, expression in enumerate(expressions)]
    job = "\n".join([f'out, rng, n = create("out.h5"), default_rng(11), {COUNT}', *lines])
    drawn = riffle.run(job).ok().datasets()
    return [drawn[f"/{i}"] for i in range(len(expressions))]


def assert_even(counts):
    """Chi-squared is neither too large nor too small, by five standard deviations."""
    counts = np.asarray(counts)
    freedom, chi_squared = counts.size - 1, ((counts - counts.mean()) ** 2).sum() / counts.mean()
    variance = 2 / (9 * freedom)  # of its cube root, which is close to normal
    assert abs((chi_squared / freedom) ** (1 / 3) - 1 + variance) < 5 * math.sqrt(variance)


def normal_cdf(x):
    return (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


@pytest.mark.parametrize(
    ("expression", "cdf"),
    [
        ("rng.random(n)", lambda x: x),
        ("rng.random(n, dtype=float32)", lambda x: x),
        ("rng.uniform(-3, 5, n)", lambda x: (x + 3) / 8),
        ("rng.normal(size=n)", normal_cdf),
        ("rng.normal(7, 0.5, (n // 4, 4))", lambda x: normal_cdf((x - 7) / 0.5)),
        ("rng.integers(-40, 60, n)", lambda x: (x + 40.5) / 100),
        ("rng.integers(0, 3 * 2**61, n)", lambda x: x / (3 * 2**61)),
    ],
)
def test_values_and_neighbouring_pairs_are_even(riffle, expression, cdf):
    (drawn,) = draw(riffle, expression)
    unit = cdf(drawn.ravel().astype(np.float64))
    assert unit.size == COUNT and unit.min() >= 0 and unit.max() < 1
    assert_even(np.histogram(unit, 100, (0, 1))[0])
    assert_even(np.histogram2d(unit[0::2], unit[1::2], 10, [(0, 1), (0, 1)])[0])


def test_calls_and_seeds_are_independent_streams(riffle):
    generators = ["rng", "rng", "default_rng(12)", "default_rng([11, 0])", "default_rng([0, 11])"]
    streams = draw(riffle, *(f"{generator}.random(n)" for generator in generators))
    for a, b in itertools.combinations(streams, 2):
        assert_even(np.histogram2d(a, b, 10, [(0, 1), (0, 1)])[0])


def test_a_sample_is_exact_and_spread_over_the_rows(riffle):
    (mask,) = draw(riffle, "rng.sample(n, 10_007)")
    assert (mask.dtype, mask.shape, mask.sum()) == (bool, (COUNT,), 10_007)
    assert_even(mask.reshape(100, -1).sum(axis=1))
    assert_even(mask.reshape(-1, 64).sum(axis=0))


def test_every_subset_is_equally_likely(riffle):
    subsets = Counter(tuple(np.flatnonzero(m)) for m in draw(riffle, *["rng.sample(5, 2)"] * 300))
    assert set(subsets) == set(itertools.combinations(range(5), 2))
    assert_even(list(subsets.values()))


@pytest.mark.parametrize(
    ("expression", "shares"),
    [
        ("rng.random(n, dtype=float32)", True),
        ("rng.normal(size=(n, 5, 3))[7:]", True),
        ("rng.random(n)[::2]", False),
        ("rng.random((n, 3))[:, ::-1]", False),
    ],
)
def test_gpu_threads_share_blocks_between_consecutive_elements(riffle, expression, shares):
    job = f'rng, n = default_rng(1), {COUNT}\ncreate("out.h5")["x"] = {expression}'
    assert ("rf_draw_pack(p" in riffle.explain(job, "--emit", "cuda").ok().stdout) == shares
