"""The math functions against mpmath, and the random streams against their documented recipe."""

import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest
from harness import ROOT
from setups import Setup, as_params, check_same_bits, cuda_setup

SETUPS = as_params(Setup(), Setup(portable=True), cuda_setup())
SAMPLES = 300  # of each kind of argument
REFERENCE_BITS = 200


def any_finite(rng, dtype):
    """Every exponent is as likely as another."""
    values = np.frombuffer(rng.bytes(SAMPLES * np.dtype(dtype).itemsize), dtype)
    return values[np.isfinite(values) & (values != 0)]


def arguments(dtype):
    rng, limits = np.random.default_rng(1), np.finfo(dtype)
    lowest_log, highest_log = np.log(float(limits.smallest_subnormal)), np.log(float(limits.max))
    near_one = 1 + rng.uniform(-1, 1, SAMPLES) * 2 ** rng.uniform(-limits.nmant, -1, SAMPLES)
    subnormal = limits.smallest_subnormal * 2 ** rng.uniform(0, limits.nmant, SAMPLES)
    positive = [abs(any_finite(rng, dtype)), rng.uniform(0.5, 2, SAMPLES), near_one, subnormal]
    positive = np.concatenate([*positive, [limits.max]]).astype(dtype)
    base = positive[positive != 1]

    quarter_turns = np.floor(2 ** rng.uniform(0, 48, SAMPLES)) * (np.pi / 2)
    # The number of each type that is nearest to a multiple of pi / 2.
    hardest = 6381956970095103 * 2.0**797 if dtype == "float64" else 16367173 * 2.0**72
    angle = [any_finite(rng, dtype), rng.uniform(-10, 10, SAMPLES), quarter_turns, [hardest]]
    exponent = [
        rng.uniform(lowest_log - 2, highest_log + 2, SAMPLES),
        rng.uniform(lowest_log - 2, lowest_log + 40, SAMPLES),
        rng.uniform(-1, 1, SAMPLES) * 2 ** rng.uniform(-60, 2, SAMPLES),
    ]
    columns = {
        "exponent": np.concatenate(exponent),
        "positive": positive,
        "angle": np.concatenate([*angle, [limits.max, -limits.max]]),
        "base": base,
        "power": rng.uniform(lowest_log, highest_log, len(base)) / np.log(base.astype(float)),
    }
    return {name: column.astype(dtype) for name, column in columns.items()}


def error_in_ulp(actual, exact):
    limits = np.finfo(actual.dtype)
    if abs(exact) >= mp.ldexp(1, limits.maxexp):
        return 0 if actual == np.inf else np.inf
    exponent = max(mp.frexp(exact)[1] - 1, limits.minexp) if exact else limits.minexp
    return float(mp.ldexp(abs(float(actual) - exact), limits.nmant - exponent))


MATH_JOB = """
src, out = open("in.h5"), create("out.h5")
out["exp"], out["log"] = exp(src["exponent"]), log(src["positive"])
out["sin"], out["cos"] = sin(src["angle"]), cos(src["angle"])
out["pow"] = src["base"][:] ** src["power"][:]
"""
REFERENCES = {
    "exp": (mp.exp, "exponent"),
    "log": (mp.log, "positive"),
    "sin": (mp.sin, "angle"),
    "cos": (mp.cos, "angle"),
    "pow": (mp.power, "base", "power"),
}


@pytest.mark.quick
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_math_functions_are_within_one_ulp(riffle, dtype):
    columns = arguments(dtype)
    riffle.write("in.h5", **columns)
    results = Setup().run(riffle, MATH_JOB).ok().datasets()
    for name, (function, *inputs) in REFERENCES.items():
        assert results[f"/{name}"].dtype == dtype
        rows = zip(results[f"/{name}"], *(columns[key].tolist() for key in inputs), strict=True)
        with mp.workprec(REFERENCE_BITS):
            for actual, *operands in rows:
                assert error_in_ulp(actual, function(*operands)) < 1, (name, operands, actual)


@pytest.mark.parametrize("setup", SETUPS[1:])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_math_functions_give_the_same_bits_everywhere(riffle, dtype, setup):
    special = np.array([0, -0.0, 1, -1, 0.5, -2, 3, np.inf, -np.inf, np.nan], dtype)
    first, second = np.repeat(special, len(special)), np.tile(special, len(special))
    columns = {
        name: np.concatenate([column, second if name == "power" else first])
        for name, column in arguments(dtype).items()
    }
    riffle.write("in.h5", **columns)
    check_same_bits(riffle, MATH_JOB, ["out.h5"], [Setup(), setup])


def test_exact_powers_are_exact(riffle):
    base, power, exact = np.array([[2, 10, 1024], [10, 3, 1000], [9, 0.5, 3], [-3, 5, -243]]).T
    riffle.write("in.h5", base=base, power=power)
    job = """
src, out = open("in.h5"), create("out.h5")
x, y = src["base"][:], src["power"][:]
out["wide"], out["narrow"] = x ** y, x.astype(float32) ** y.astype(float32)
"""
    results = Setup().run(riffle, job).ok().datasets()
    assert results["/wide"].tolist() == results["/narrow"].tolist() == exact.tolist()


def test_coefficients_are_those_that_the_script_derives():
    script = [sys.executable, ROOT / "tests/tools/coefficients.py"]
    derived = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert derived == (ROOT / "src/kernels/math/coefficients.h").read_text()


def split(number, bits, count):
    return [number >> bits * position & (1 << bits) - 1 for position in range(count)]


def philox(key, counter):
    """Philox4x32-10, from a 64-bit key and a 128-bit counter to 128 bits."""
    (k0, k1), (a, b, c, d) = split(key, 32, 2), split(counter, 32, 4)
    for _ in range(10):
        (high0, low0), (high1, low1) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = high1 ^ b ^ k0, low1, high0 ^ d ^ k1, low0
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return a | b << 32 | c << 64 | d << 96


class Stream:
    """One call on a generator, as docs/random-and-math.md defines it."""

    def __init__(self, seeds, call):
        key = len(seeds)
        for position, seed in enumerate(seeds):
            key = philox(key, seed | position << 64 | 1 << 96) % 2**64
        self.key = philox(key, call | 2 << 96) % 2**64

    def part(self, i, bits):
        block, position = divmod(i, 128 // bits)
        return split(philox(self.key, block), bits, 128 // bits)[position]

    def random(self, i, bits):
        kept = {32: 24, 64: 53}[bits]
        return (self.part(i, bits) >> bits - kept) / 2**kept

    def normal(self, i, bits):
        with mp.workprec({32: 24, 64: 53}[bits]):
            unit = mp.ldexp(mp.mpf(self.part(i & ~1, bits)) + 0.5, -bits)
        turns = mp.ldexp(2 * self.part(i | 1, bits) + 1, -bits - 1)
        wave = mp.sinpi if i % 2 else mp.cospi
        return float(mp.sqrt(-2 * mp.log(unit)) * wave(2 * turns))

    def integer(self, i, low, high):
        return low + (self.part(i, 128) * (high - low) >> 128)


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("seed", [0, 2**63 - 1, [2024, 7]], ids=str)
def test_draws_follow_the_recipe(riffle, seed, setup):
    count = 203
    job = f"""
rng, out = default_rng({seed}), create("out.h5")
out["random64"] = rng.random({count})
out["random32"] = rng.random(({count}, 3), dtype=float32)
out["normal"] = rng.normal(size={count})
out["dice"] = rng.integers(1, 7, {count})
out["wide"] = rng.integers(-2**62, 2**62 + 5, {count})
out["normal32"] = rng.standard_normal({count}, dtype=float32)
out["uniform"] = rng.uniform(2, 5, {count})
out["sample"] = rng.sample({count}, 20)
"""
    drawn = setup.run(riffle, job).ok().datasets()
    seeds, rows = seed if isinstance(seed, list) else [seed], range(count)
    streams = (Stream(seeds, call) for call in range(8))
    random64, random32, normal, dice, wide, normal32, uniform, sample = streams

    assert drawn["/random64"].tolist() == [random64.random(i, 64) for i in rows]
    assert drawn["/random32"].ravel().tolist() == [random32.random(i, 32) for i in range(3 * count)]
    assert drawn["/dice"].tolist() == [dice.integer(i, 1, 7) for i in rows]
    assert drawn["/wide"].tolist() == [wide.integer(i, -(2**62), 2**62 + 5) for i in rows]
    assert drawn["/uniform"].tolist() == [2 + 3 * uniform.random(i, 64) for i in rows]
    smallest = sorted(rows, key=lambda i: sample.part(i, 64))[:20]
    assert np.flatnonzero(drawn["/sample"]).tolist() == sorted(smallest)
    for actual, stream, bits in (drawn["/normal"], normal, 64), (drawn["/normal32"], normal32, 32):
        with mp.workprec(REFERENCE_BITS):
            expected = [stream.normal(i, bits) for i in rows]
        np.testing.assert_allclose(actual, expected, rtol=4 * np.finfo(actual.dtype).eps)
