"""Times for tests, and comparing many lazy arrays with NumPy's."""

import numpy as np
from numpy.testing import assert_array_equal

import riffle as rf

NAT = np.iinfo(np.int64).min
UNITS = ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "3M", "5m", "90s", "250ms"]
FIELDS = ["year", "month", "day", "dayofyear", "weekday", "hour", "minute", "second"]
CALENDARS = ["standard", "proleptic_gregorian", "noleap", "all_leap", "360_day", "julian"]


def sample(dtype, seed=0, shape=60, missing=0.15):
    """Within a century of 1970, with ties and with the ticks around 0."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    most = int(np.timedelta64(100, "Y").astype(dtype.str.replace("M8", "m8")).astype(np.int64))
    ticks = rng.integers(-most, most, shape)
    ticks = np.where(rng.random(shape) < 0.3, rng.integers(-2, 3, shape), ticks)
    return np.where(rng.random(shape) < missing, NAT, ticks).view(dtype)


def assert_same(got, wanted, label=""):
    assert np.asarray(got).dtype == np.asarray(wanted).dtype, label
    assert_array_equal(got, wanted, label, strict=True)


def assert_all_same(pairs):
    """Each has a label, a lazy array and NumPy's. One computation serves them all."""
    for label, lazy, _ in pairs:
        assert isinstance(lazy, rf.Array), f"{label} was left to NumPy"
    for (label, _, wanted), got in zip(pairs, rf.compute(*(p[1] for p in pairs)), strict=True):
        assert_same(got, wanted, label)
