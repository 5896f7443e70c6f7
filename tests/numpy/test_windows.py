"""Moving windows, beyond the jobs in cases/: hard sums, pandas, NumPy's bits and mistakes."""

import numpy as np
import pytest

from inputs import Input
from resuming import Reference, stop, write_input
from setups import Setup, as_params, check_job

OPEN = 'src, out = open("in.h5"), create("out.h5")\n'
STATISTICS = "sum", "mean", "var", "std", "min", "max", "count"
SETUPS = as_params(Setup(ranks=2, batch_rows=301), Setup(device="cuda", batch_rows=1100))


def job_of(expressions):
    return OPEN + "".join(f'out["{i}"] = {text}\n' for i, text in enumerate(expressions))


@pytest.mark.parametrize("setup", SETUPS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_hard_sums_are_exact(riffle, dtype, setup):
    names = "spread", "cancelling", "subnormal", "overflowing", "ties", "offset", "signed_zeros"
    job = job_of(
        f'rolling(src["{name}"], {n}, min_periods=1).{what}()'
        for turn, name in enumerate(names)
        for what, n in zip(STATISTICS[:4], np.roll([2, 7, 400, 1100], turn), strict=True)
    )
    Input(1300, dtype).write(riffle.folder / "in.h5", job)
    check_job(riffle, job, [Setup(threads=2), setup])


@pytest.mark.parametrize("setup", SETUPS)
def test_ties_stale_values_and_huge_integers(riffle, setup):
    rng, rows = np.random.default_rng(0), 2500
    prices = np.repeat(100 + rng.integers(0, 999, rows // 25) / 100, 25)
    spiked = rng.normal(size=rows)
    spiked[[100, 1200, 1210, 2000]] = 1e300, 1e-300, -1e25, 1e-40
    ends = np.iinfo(np.int64)
    riffle.write(
        "in.h5",
        normal=rng.normal(size=rows),
        prices=prices,
        spiked=spiked,
        halves=rng.integers(0, 2**27, rows) * 1.0,  # their variances are often ties
        times=1_700_000_000 * 10**9 + rng.integers(0, 1000, rows).cumsum(),
        signed=rng.choice([ends.min, ends.max, 1, -1], rows),
        unsigned=rng.choice(np.array([0, 1, 2**64 - 1], np.uint64), rows),
    )
    names = "normal", "prices", "spiked", "halves", "times", "signed", "unsigned"
    calls = "2).sum()", "6).mean()", "2).var(ddof=0)", "10).std()", "1500, 9, True).var(-1)"
    job = job_of(f'rolling(src["{name}"], {call}' for name in names for call in calls)
    check_job(riffle, job, [Setup(), setup])


def test_as_in_pandas(riffle):
    pandas = pytest.importorskip("pandas")
    rng = np.random.default_rng(1)
    x = rng.choice([*range(-9, 10), np.nan, np.nan, np.inf, -np.inf], (60, 2, 2))
    x[20:29] = np.nan
    arrays = {"floats": x, "whole": rng.integers(-9, 0, (60, 2, 2)), "bools": x > 0}
    riffle.write("in.h5", **arrays)
    windows = [(0, None, False), (1, None, True), (4, None, True), (5, 0, False), (5, 3, True)]
    windows += [(8, 1, True), (60, 1, False), (61, 30, True), (999, 2, True), (10**15, 1, False)]
    calls = [(name, w, what) for name in arrays for w in windows for what in STATISTICS]
    calls = [call for call in calls if call[0] == "floats" or rng.random() < 0.4]
    job = job_of(f'rolling(src["{name}"], *{w}).{what}()' for name, w, what in calls)
    got = Setup(batch_rows=13).run(riffle, job).ok().datasets()
    for i, (name, (n, least, center), what) in enumerate(calls):
        frame = pandas.DataFrame(arrays[name].reshape(60, -1))
        wanted = getattr(frame.rolling(n, least, center), what)().to_numpy().reshape(x.shape)
        np.testing.assert_allclose(got[f"/{i}"], wanted, 1e-9, 1e-6, err_msg=str(calls[i]))


def test_a_window_larger_than_memory(riffle):
    """The window has 48 MB, and row i holds i."""
    job = """x, n = arange(7_000_000) * 1.0, 6_000_000
r, last = rolling(x, n, min_periods=1), maximum(x - n + 1, 0)
print(sums=all(r.sum() == (x + last) * (x - last + 1) / 2), least=all(r.min() == last))"""
    result = Setup(threads=2).run(riffle, job, "--memory", "32M", "--scratch", riffle.folder)
    assert result.ok().printed == {"sums": True, "least": True}


@pytest.mark.parametrize("setup", as_params(Setup(batch_rows=3), Setup(device="cuda")))
def test_as_in_numpy(riffle, setup):
    rng = np.random.default_rng(2)
    riffle.write(
        "in.h5",
        long=rng.integers(-9, 9, 9000) * 1.0,
        cube=rng.normal(size=(6, 5, 4)),
        at=rng.random(6).cumsum(),
    )
    names = 'long, cube, at = src["long"][:], src["cube"][:], src["at"][:]\n'
    pairs = ["long[:7], long[7:11]", "long[:4], long[5:12]", "long[:5], long[9:15]", "[3], [2, 1]"]
    pairs += ["long[long > 6], [1, inf, 2]", "long[:9][long[:9] > 0], long[:12]"]
    pairs += [
        "long, long[:1500]",
        "long[:99], long[:70]",
        "long[:9] > 0, [True, False]",
        "int8(long[:50]), int8([99, 7])",
    ]
    expressions = [
        f'{function}({pair}, "{mode}")'
        for function in ("convolve", "correlate")
        for pair in pairs
        for mode in ("full", "same", "valid")
    ]
    steps = ["", "0.3, ", "float32(0.3), ", "at, ", "float32(at), ", "arange(6) * 3, "]
    expressions += [
        f"gradient({x}, {step}axis=0, edge_order={order})"
        for x in ("cube", "float32(cube)", "int8(cube[:, 0, 0] * 9)")
        for step in steps
        for order in (1, 2)
    ]
    expressions += [
        "stack(gradient(cube, 2))",
        "stack(gradient(cube, at[:4], 0.5, axis=(-1, 1)))",
        "gradient(at[:2])",
        "gradient(long[long > 6], flatnonzero(long > 6), edge_order=2)",
        "sliding_window_view(long[long > 6], 4)[::50]",
        "sliding_window_view(cube, (2, 3, 2), axis=(0, -1, 0))",
        "sliding_window_view(cumsum(cube, axis=0), 5, axis=1)",
        "sliding_window_view(at, 0)",
        "sliding_window_view(long, 100)[[5, 8000, 3]]",
        'sliding_window_view(array(["a", "bc", "d"]).astype("S2"), 2)',
    ]
    check_job(riffle, job_of(expressions).replace(OPEN, OPEN + names), [setup])


@pytest.mark.gpu
def test_windows_of_a_kept_array_stay_on_the_gpu(riffle):
    job = """x = cumsum(arange(200_000) % 7 - 3) * 1.0
print(
    slid=sum(sliding_window_view(x, 9) * arange(9)),
    clamped=sum(window(x, 3, 5) * arange(9)),
    filtered=sum(convolve(x, arange(40)) ** 2),
    rolled=sum(rolling(x, 50, 1, True).std()) + sum(rolling(x, 50, 1).max()),
)"""
    _, on_gpu = check_job(riffle, job, [Setup(), Setup(device="cuda", batch_rows=30_001)])
    assert on_gpu.stage_bytes("download") < 200_000


def test_views_and_hashes_of_strings_and_records(riffle):
    words = np.array([b"", b"a", b"a\0b", *(b"xyz" * n for n in range(1, 24))], "S72")
    records = np.zeros(5, [("a", ">i2"), ("b", "f8", 2), ("c", "S3")])
    records["a"], records["b"], records["c"] = range(5), np.pi, b"ab"
    riffle.write("in.h5", words=words, texts=words[3:].astype(object), records=records)
    expressions = [f'hash64(src["{name}"], 5)' for name in ("words", "texts", "records")]
    expressions += ['hash64("caf\u00e9")', 'hash64(src["words"][:].reshape(2, 13))']
    expressions += ['src["words"][:].view(uint64)', 'src["words"][:].view("S36")']
    expressions += ['arange(65, 77).astype(uint8).reshape(2, 6).view("S3")']
    expressions += ["float32(1.5).view(int32)", "arange(3).view()"]
    check_job(riffle, job_of(expressions), [Setup()])


def test_resuming_within_a_window(riffle):
    job = OPEN + 'x, key, r = src["x"], src["key"], rolling(src["x"], 900, 3)\n'
    job += 'out["std"], out["max"], out["mean"] = r.std(), r.max(), rolling(key, 7).mean()\n'
    job += 'out["smooth"], out["hash"] = convolve(x, [0.25, 0.5, 0.25]), hash64(src["pos"])\n'
    write_input(riffle)
    reference = Reference(riffle, job)
    for ranks in (1, 2, 1):
        stop(riffle, job, 7, Setup(ranks, batch_rows=500 // ranks)).fails(75)
    reference.check(stop(riffle, job, 10**6))


MISTAKES = {
    "rolling(1.0, 2).sum()": "needs an array",
    "rolling(x, -1).sum()": "a window's length",
    "rolling(x, 2, min_periods=3).sum()": "more than the window's 2 rows",
    "rolling(x, 2).median()": "a rolling window has no attribute 'median'",
    "sliding_window_view(x, 6)": "a window of 6 does not fit in an axis of length 5",
    "sliding_window_view(x[x > 2], 3)": "a window of 3 does not fit in an axis of length 2",
    "sliding_window_view(ones((3, 3)), 2)": "a size for each axis",
    "convolve(x[x > 9], [1])": "cannot take an empty array",
    "correlate(x, [1], 'middle')": '"full", "same" or "valid"',
    "gradient(x[x > 3])": "at least 2 elements along each axis, not 1",
    "gradient(x, [1, 2])": "2 coordinates for an axis of length 5",
    "x.astype(uint8).view(int16)": "items of 2 bytes from a last axis of 5 bytes",
    "hash64(x, seed=0.5)": "seed must be an integer",
}


@pytest.mark.parametrize("call", MISTAKES)
def test_mistakes(riffle, call):
    riffle.write("in.h5", x=np.arange(5))
    result = riffle.run(f'x = open("in.h5")["x"][:]\nprint(y={call})')
    assert result.code in (1, 2) and MISTAKES[call] in result.stderr, str(result)
