"""Seeded input data. A job reads src["name"], and gets what the method of that name makes."""

import re
import zlib
from dataclasses import dataclass

import numpy as np

from harness import write_datasets

FLOATS = ["float32", "float64", "float16"]
INTEGERS = ["int32", "int64", "uint8", "uint64", "int8", "int16", "uint16", "uint32"]
DTYPES = [*FLOATS, *INTEGERS, "bool"]


def special_values(dtype):
    if dtype.kind == "f":
        info = np.finfo(dtype)
        sizes = [0, np.inf, info.max, info.tiny, info.smallest_subnormal, 0.5, 1, 1.5, 2.5]
        sizes += [2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64) if bits < info.maxexp]
        sizes = np.array(sizes, dtype)
        return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])
    info = np.iinfo(dtype)
    values = [0, 1, 2, 7, 8, 31, 32, 63, 64, info.max, info.max - 1, info.min, info.min + 1]
    return np.array(values + ([-1, -2] if dtype.kind == "i" else []), dtype)


class Columns:
    """Every public method makes one dataset. Those without a dtype of their own follow `dtype`."""

    def __init__(self, shape, dtype, seed):
        self.shape, self.rows, self.dtype = shape, shape[0], np.dtype(dtype)
        self.rng = np.random.default_rng(seed)

    def _mix(self, usual, rare, share):
        return np.where(self.rng.random(self.shape) < share, rare, usual).astype(self.dtype)

    def _signs(self):
        return self.rng.choice([-1.0, 1.0], self.shape)

    def _powers(self, lowest, highest):
        exponents = self.rng.integers(lowest, highest, self.shape)
        return np.ldexp(self.rng.uniform(0.5, 1, self.shape), exponents) * self._signs()

    # Of the case's dtype and width.

    def wild(self):
        """Ordinary values, values from the whole range, and special ones."""
        if self.dtype.kind == "b":
            return self.tame()
        if self.dtype.kind == "f":
            anything = self.spread()
        else:
            info = np.iinfo(self.dtype)
            anything = self.rng.integers(info.min, info.max, self.shape, self.dtype, endpoint=True)
        special = self.rng.choice(special_values(self.dtype), self.shape)
        return self._mix(self._mix(self.tame(), anything, 0.4), special, 0.3)

    other = wild

    def tame(self):
        """Finite, and small enough that integer sums stay within 64 bits."""
        if self.dtype.kind == "b":
            return self.rng.random(self.shape) < 0.5
        if self.dtype.kind == "f":
            return self.rng.normal(0.25, 10, self.shape).astype(self.dtype)
        info = np.iinfo(self.dtype)
        low, high = max(info.min, -(2**40)), min(info.max, 2**40)
        return self.rng.integers(low, high, self.shape, self.dtype, endpoint=True)

    def small(self):
        """Whole numbers from 1 to 9: their sums are exact in any order."""
        return self.rng.integers(1, 10, self.shape).astype(self.dtype)

    def late_nan(self):
        values = self.tame()
        if self.dtype.kind == "f":
            values[self.rows * 2 // 3 :][:1] = np.nan
        return values

    def signed_zeros(self):
        return (0 * self._signs()).astype(self.dtype)

    # Floats that are hard to add.

    def spread(self):
        info = np.finfo(self.dtype)
        return self._powers(info.minexp - info.nmant, info.maxexp).astype(self.dtype)

    def cancelling(self):
        """Each huge value is soon followed by its negative, so the small ones decide."""
        values, huge = self.tame(), self.spread()
        values[0:-2:4], values[2::4] = huge[0:-2:4], -huge[0:-2:4]
        return values

    def subnormal(self):
        info = np.finfo(self.dtype)
        return self._powers(info.minexp - info.nmant, info.minexp + 2).astype(self.dtype)

    def overflowing(self):
        """A walk that leaves the finite range and comes back."""
        steps = np.resize([1, 1, 0.5, -1, -1, -1, -1, -0.5, 1, 1], self.shape)
        return self._mix(steps * float(np.finfo(self.dtype).max), 1, 0.001)

    def ties(self):
        """Sums fall halfway between two floats, or a hair to one side."""
        info = np.finfo(self.dtype)
        hair = float(info.smallest_subnormal)
        values = np.resize([1, 1, hair, 1, -hair, 1, -hair, 1, hair, 1, 1], self.shape)
        values[:1] = 2.0 ** (info.nmant + 1)
        return values.astype(self.dtype)

    def offset(self):
        """A spread that is tiny beside the mean."""
        return (2.0 ** (np.finfo(self.dtype).nmant - 2) + self.small()).astype(self.dtype)

    def infinities(self):
        values = self.tame()
        values[self.rows // 3 :][:1], values[self.rows * 3 // 4 :][:1] = np.inf, -np.inf
        return values

    def odd_nans(self):
        """NaN of either sign, with payloads."""
        bits = np.dtype(f"u{self.dtype.itemsize}")
        noise = self.rng.integers(0, np.iinfo(bits).max, self.shape, bits)
        return (noise | np.array(np.nan, self.dtype).view(bits)).view(self.dtype)

    # One value for each row.

    def unit(self):
        return self.rng.random(self.rows, np.float32)

    def normal(self):
        return self.rng.normal(size=self.rows)

    def digit(self):
        return self.rng.integers(0, 10, self.rows, np.int32)

    def coin(self):
        return self.rng.random(self.rows) < 0.5

    def runs(self):
        """Long stretches of true and of false, so whole batches are kept or dropped."""
        return np.arange(self.rows) * 7 // max(self.rows, 1) % 3 == 1

    # Of fixed shapes.

    def table(self):
        return self.rng.normal(size=10).astype(np.float32)

    def matrix(self):
        return self.rng.integers(-99, 99, (10, 3), np.int16)

    def vectors(self):
        return self.rng.normal(size=(self.rows, 3)).astype(np.float32)

    def blocks(self):
        return self.rng.integers(-99, 99, (self.rows, 2, 3), np.int16)


@dataclass(frozen=True)
class Input:
    rows: int
    dtype: str = "float32"
    width: int | None = None

    @property
    def name(self):
        return f"{self.dtype}_{self.rows}" + ("" if self.width is None else f"x{self.width}")

    def column(self, name):
        """A dtype's name, such as "int8", stands for wild values of that dtype."""
        shape = (self.rows,) if self.width is None else (self.rows, self.width)
        dtype, method = (name, "wild") if name in DTYPES else (self.dtype, name)
        return getattr(Columns(shape, dtype, zlib.crc32(f"{self.name}/{name}".encode())), method)()

    def write(self, path, job):
        names = set(re.findall(r'src\["(\w+)"\]', job))
        return write_datasets(path, **{name: self.column(name) for name in sorted(names)})
