"""The oracle and the comparison are right, by references that are simpler still."""

from fractions import Fraction
from itertools import accumulate

import mpmath
import numpy as np
import pytest

from compare import dataset_differences, difference, value_differences
from inputs import FLOATS, Input
from oracle.draws import philox
from oracle.functions import FUNCTIONS


def is_nearest(value, target):
    """Whether the float `value` is the rational `target`, correctly rounded."""
    largest = np.finfo(value.dtype).max
    if np.isinf(value):
        half_step = Fraction(float(largest - np.nextafter(largest, 0))) / 2
        return target * int(np.sign(value)) >= Fraction(float(largest)) + half_step
    sides = np.nextafter(value, [largest, -largest])
    error, *others = (abs(Fraction(float(x)) - target) for x in (value, *sides[sides != value]))
    is_even = value.view(f"u{value.itemsize}") % 2 == 0
    return error < min(others) or (error == min(others) and is_even)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("kind", ["tame", "cancelling", "subnormal", "overflowing", "ties"])
def test_statistics_are_correctly_rounded(dtype, kind):
    x = Input(101, dtype).column(kind)
    values = [Fraction(float(value)) for value in x]
    mean = sum(values) / len(x)
    variance = sum((value - mean) ** 2 for value in values) / (len(x) - 1)
    with mpmath.workprec(300):
        digits, exponent = mpmath.sqrt(
            mpmath.mpf(variance.numerator) / variance.denominator
        ).man_exp

    assert all(map(is_nearest, FUNCTIONS["cumsum"](x), accumulate(values)))
    assert is_nearest(FUNCTIONS["sum"](x), sum(values))
    assert is_nearest(FUNCTIONS["mean"](x), mean)
    assert is_nearest(FUNCTIONS["var"](x, ddof=1), variance)
    assert is_nearest(FUNCTIONS["std"](x, ddof=1), int(digits) * Fraction(2) ** exponent)


def test_casts_saturate():
    cast = FUNCTIONS["astype"](np.array([np.nan, -np.inf, 2.0**63, -1.9, 2.0**62]), np.int64)
    assert cast.tolist() == [0, -(2**63), 2**63 - 1, -1, 2**62]


def test_negative_zero_is_below_zero():
    zeros = np.array([0.0, -0.0, 0.0])
    assert np.signbit(FUNCTIONS["cummin"](zeros)).tolist() == [False, True, True]
    assert np.signbit(FUNCTIONS["min"](zeros)) and not np.signbit(FUNCTIONS["max"](-zeros))


@pytest.mark.parametrize(
    ("word", "answer"),
    [
        (0, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        (0xFFFFFFFF, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    ],
)
def test_philox_gives_the_known_answers_of_random123(word, answer):
    assert np.concatenate(philox([word] * 4, [word] * 2)).tolist() == answer


@pytest.mark.parametrize(
    ("actual", "expected", "ulps"),
    [
        ([np.nan], [1.0], 2),
        ([np.inf], [np.nan], 2**52),
        ([-np.nan], [np.nan], 2),
        ([-0.0], [0.0], 0),
        ([-1.0], [1.0], 2),
        ([1 + 3 * 2.0**-52], [1.0], 2),
        ([1], [1.0], 2),
        ([[1.0]], [1.0], 2),
    ],
)
def test_the_comparison_rejects(actual, expected, ulps):
    assert difference(np.array(actual), np.array(expected), ulps)


def test_only_the_oracle_is_given_a_tolerance():
    near, one = {"/ulp1/y": np.array(1 + 2.0**-52)}, {"/ulp1/y": np.array(1.0)}
    assert not dataset_differences(near, one, from_oracle=True)
    assert dataset_differences(near, one)
    assert value_differences({"a": 1.5}, {"a": 1}) and value_differences({}, {"a": 1})
