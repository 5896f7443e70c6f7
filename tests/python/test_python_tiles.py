"""The CPU's shortcuts for a whole tile give what its loops give for each element."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf
from inputs import INTEGERS, special_values

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("dtype", INTEGERS)
def test_dividing_by_one_integer(dtype):
    rng, info = np.random.default_rng(0), np.iinfo(dtype)
    near_powers = [
        2**bits + step for bits in (1, 2, 7, 15, 30, 31, 32, 62, 63) for step in (-1, 0, 1)
    ]
    divisors = [
        d for d in [-3, 0, 10, 86400, 10**18, info.max, *near_powers] if info.min <= d <= info.max
    ]
    wanted, lazy = [], []
    for divisor in divisors:
        anything = rng.integers(info.min, info.max, 500, dtype, endpoint=True)
        with np.errstate(all="ignore"):
            multiples = anything // divisor * divisor
            wide = np.concatenate([anything, multiples, multiples - 1, special_values(info.dtype)])
            for x in [wide, wide >> 32, wide >> 33] if info.bits == 64 else [wide]:
                wanted += divmod(x, divisor)
                lazy += divmod(rf.asarray(x), divisor)
    for got, expected in zip(rf.compute(*lazy), wanted, strict=True):
        assert_array_equal(got, expected, strict=True)


def test_groups_of_long_rows():
    rng = np.random.default_rng(0)
    key = (np.arange(600) % 50 == 0).astype(int)  # more in one group than a byte counts
    x = rng.integers(-99, 99, (600, 2100)).astype("f8")
    x[:, 1030:1040] *= 10.0 ** rng.integers(-30, 30, (600, 10))  # which no float64 adds exactly
    x[::7, 5], x[3, 2099] = np.nan, np.inf
    whole, lazy = rng.integers(-(2**50), 2**50, x.shape), rf.asarray(x)
    sums, counts, totals, most = rf.compute(
        rf.nansum(lazy, by=key),
        rf.count_nonzero(lazy == lazy, by=key),
        rf.sum(whole, by=key),
        rf.max(whole, by=key),
    )
    for group in range(2):
        rows = x[key == group]
        assert_array_equal(sums[group], [math.fsum(c[c == c]) for c in rows.T])
        assert_array_equal(counts[group], (rows == rows).sum(0))
        assert_array_equal(totals[group], whole[key == group].sum(0))
        assert_array_equal(most[group], whole[key == group].max(0))
