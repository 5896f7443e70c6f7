"""The math functions against mpmath, and the random streams against their documented recipe."""

import itertools
import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest

from compare import difference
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
    unit = np.concatenate([rng.uniform(-1, 1, SAMPLES), positive[positive <= 1]])
    unit *= rng.choice([-1, 1], len(unit))
    y = np.concatenate([positive, rng.uniform(1, 2, SAMPLES)])
    x = np.concatenate([rng.permutation(positive), rng.uniform(0.3, 5, SAMPLES)])
    columns = {
        "unit": unit,
        "above_minus_one": np.concatenate([unit[unit.astype(dtype) > -1], positive]),
        "from_one": np.concatenate([positive[positive >= 1], rng.uniform(1, 9, SAMPLES)]),
        "within_one": unit[abs(unit.astype(dtype)) < 1],
        "gap": rng.uniform(-1, 1, len(y)) * 2 ** rng.uniform(-5, 11, len(y)),
        "size": rng.choice([0, 1], len(y)) * 2 ** rng.uniform(-70, 11, len(y)),
        "y": y * rng.choice([-1, 1], len(y)),
        "x": x * rng.choice([-1, 1], len(x)),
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
        return 0 if actual == np.inf * int(mp.sign(exact)) else np.inf
    exponent = max(mp.frexp(exact)[1] - 1, limits.minexp) if exact else limits.minexp
    return float(mp.ldexp(abs(float(actual) - exact), limits.nmant - exponent))


def log_of_sum(base, a, b):
    return max(a, b) + mp.log1p(mp.power(base, -abs(mp.mpf(a) - b))) / mp.log(base)


REFERENCES = {
    "exp": (mp.exp, "exponent"),
    "expm1": (mp.expm1, "exponent"),
    "sinh": (mp.sinh, "exponent"),
    "cosh": (mp.cosh, "exponent"),
    "tanh": (mp.tanh, "exponent"),
    "log": (mp.log, "positive"),
    "log2": (lambda x: mp.log(x, 2), "positive"),
    "log10": (mp.log10, "positive"),
    "log1p": (mp.log1p, "above_minus_one"),
    "sin": (mp.sin, "angle"),
    "cos": (mp.cos, "angle"),
    "tan": (mp.tan, "angle"),
    "arcsin": (mp.asin, "unit"),
    "arccos": (mp.acos, "unit"),
    "arctan": (mp.atan, "angle"),
    "arcsinh": (mp.asinh, "angle"),
    "arccosh": (mp.acosh, "from_one"),
    "arctanh": (mp.atanh, "within_one"),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), "y"),
    "exp2": (lambda x: mp.power(2, x), "exponent"),
    "logaddexp": (lambda a, b: log_of_sum(mp.e, a, b), "size", "gap"),
    "logaddexp2": (lambda a, b: log_of_sum(2, a, b), "size", "gap"),
    "arctan2": (mp.atan2, "y", "x"),
    "hypot": (mp.hypot, "y", "x"),
    "deg2rad": (mp.radians, "angle"),
    "rad2deg": (mp.degrees, "angle"),
    "power": (mp.power, "base", "power"),
}
# The promise is 2 ulp. Most functions keep well inside it, and are held to that.
MOST_ULP = {"log2": 1.5, "log10": 1.5, "hypot": 1.5, "deg2rad": 2, "rad2deg": 2}
MOST_ULP |= {"logaddexp": 2, "logaddexp2": 2}
MATH_JOB = 'src, out = open("in.h5"), create("out.h5")\n' + "".join(
    f'out["{name}"] = {name}(*[src[key] for key in {inputs}])\n'
    for name, (_, *inputs) in REFERENCES.items()
)


@pytest.mark.quick
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_math_functions_are_accurate(riffle, dtype):
    columns = arguments(dtype)
    riffle.write("in.h5", **columns)
    results = Setup().run(riffle, MATH_JOB).ok().datasets()
    for name, (function, *inputs) in REFERENCES.items():
        assert results[f"/{name}"].dtype == dtype
        rows = zip(results[f"/{name}"], *(columns[key].tolist() for key in inputs), strict=True)
        with mp.workprec(REFERENCE_BITS):
            for actual, *operands in rows:
                error = error_in_ulp(actual, function(*operands))
                assert error < MOST_ULP.get(name, 1), (name, operands, actual)


def special_columns(dtype):
    """Every pair of the values at which some function has a special case."""
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.5, 1, 2, 3, limits.max, np.inf, np.nan]
    special = np.array([sign * size for size in sizes for sign in (1.0, -1.0)], dtype)
    first, second = np.repeat(special, len(special)), np.tile(special, len(special))
    return {name: second if name in ("power", "x", "gap") else first for name in arguments(dtype)}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_special_values_follow_c99(riffle, dtype):
    columns = special_columns(dtype)
    riffle.write("in.h5", **columns)
    results = Setup().run(riffle, MATH_JOB).ok().datasets()
    for name, (_, *inputs) in REFERENCES.items():
        with np.errstate(all="ignore"):
            wide = getattr(np, name)(*(columns[key].astype(np.longdouble) for key in inputs))
            expected = np.where(np.isnan(wide), np.nan, wide).astype(dtype)
        actual, is_exact = results[f"/{name}"], (wide == expected) | ~np.isfinite(expected)
        assert not difference(actual[is_exact], expected[is_exact]), name
        can_cancel = name.startswith("logaddexp")
        assert not difference(actual, expected, ulps=2 if can_cancel else 1), name
        assert (np.signbit(actual) == np.signbit(expected)).all(), name


@pytest.mark.parametrize("setup", SETUPS[1:])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_math_functions_give_the_same_bits_everywhere(riffle, dtype, setup):
    special = special_columns(dtype)
    columns = {name: np.concatenate([x, special[name]]) for name, x in arguments(dtype).items()}
    riffle.write("in.h5", **columns)
    check_same_bits(riffle, MATH_JOB, ["out.h5"], [Setup(), setup])


def test_logarithms_of_powers_of_the_base_are_exact(riffle):
    wide, narrow = np.arange(-307, 309), np.arange(-37, 39)
    tens = [np.array([float(f"1e{k}") for k in powers]) for powers in (wide, narrow)]
    riffle.write("in.h5", wide=tens[0], narrow=tens[1].astype(np.float32))
    job = """
src, out = open("in.h5"), create("out.h5")
out["wide"], out["narrow"] = log10(src["wide"]), log10(src["narrow"])
out["twos"] = log2(2.0 ** arange(-1074, 1024))
"""
    results = Setup().run(riffle, job).ok().datasets()
    assert results["/wide"].tolist() == wide.tolist()
    assert results["/narrow"].tolist() == narrow.tolist()
    assert results["/twos"].tolist() == list(range(-1074, 1024))


def test_functions_of_two_promote_as_numpy_does(riffle):
    dtypes = "?", "i1", "u1", "i2", "u4", "f2", "f4"
    operands = ["2", "0.5", "True", *(f"ones(2, {t!r})" for t in dtypes)]
    pairs = list(itertools.product(operands, repeat=2))
    job = "".join(f"print(t{i}=hypot({a}, {b}).dtype.name)\n" for i, (a, b) in enumerate(pairs))
    expected = [eval(f"hypot({a}, {b})", vars(np).copy()).dtype.name for a, b in pairs]
    assert list(riffle.run(job).ok().printed.values()) == expected


def test_round_keeps_python_numbers(riffle):
    job = """
x = arange(10)
print(even=round(2.5), rows=len(x[: round(len(x) * 0.26)]), numpy=np.round(3.5))
print(decimals=round(1.2345, 2), tens=round(1250, -2), of_data=round(float(mean(x))))
"""
    expected = {"even": 2, "rows": 3, "numpy": 4.0, "decimals": 1.23, "tens": 1200, "of_data": 4}
    assert repr(riffle.run(job).ok().printed) == repr(expected)
    riffle.run("print(x=round(nan))").fails(2, "cannot convert nan to an integer")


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
