"""Work along time on datasets whose chunks are tall. A small table memory makes small arrays so."""

import os
import warnings

import h5py
import numpy as np
import pytest

from resuming import run_in_relays
from setups import Setup

CASES = int(os.environ.get("RIFFLE_TEST_STRIPS", "3"))

# x and y are floats in like chunks, u in unlike ones, i is int16 and c is contiguous.
# t, key and odd are 1-D, along time.
ARRAYS = [
    "x",
    "x * 2 + y",
    "x - u",
    "x + c",
    "i",
    "x[3:]",
    "x[::-2]",
    "y[:, 1:]",
    "y[..., ::2]",
    "x[odd]",
    "y[odd][1::2]",
    "x[argsort(key)]",
    "y - mean(y, axis=0)",
    "y * t.reshape((-1,) + (1,) * (y.ndim - 1))",
    "cumsum(y, axis=0)",
    "cumsum(i, axis=0)[2:] - i[:-2]",
    "diff(y, axis=0)",
    "concatenate([x, y])",
    "sort(x, axis=0)",
    "t[i % len(t)]",
    "roll(y, 3, axis=0)",
    "y[:, arange(y.shape[1]) > key[0] % 3]",
    "y[:, (arange(40) * 5 + key[0]) % y.shape[1]]",
    "y[odd][..., arange(y.shape[-1]) % 3 != key[0] % 3]",
    "np.lib.stride_tricks.sliding_window_view(y * 2, 4, axis=0)[1::2].max(axis=-1)",
]
WORK = [
    "a",
    "sum(a, axis=0)",
    "mean(a, axis=0, keepdims=True)",
    "nanmean(a, axis=0)",
    "nanstd(a, axis=0)",
    "var(a, axis=(0, 1))",
    "nansum(a, axis=(0, -1))",
    "nanmax(a)",
    "min(a, axis=0)",
    "argmax(a, axis=0)",
    "argmin(a.astype(float64), axis=0)",
    "count_nonzero(a > 0)",
    "sum(a, axis=0, where=a > 0, initial=3)",
    "max(a, axis=tuple(range(1, a.ndim)))",
    "count_nonzero(a > 0, axis=-1)",
    "sum(a, axis=-1)",
    "var(a, axis=1)",
    "median(a, axis=0)",
    "nanquantile(a, [0.1, 0.75], axis=0)",
    "nanmedian(a, axis=(0, -1), keepdims=True)",
    "median(a, axis=-1)",
    "nanquantile(a, [0.2, 0.5])",
    "cumsum(a, axis=0)",
    "nancumsum(a, axis=0)[-1]",
    "cumsum(a, axis=-1)",
    "maximum.accumulate(a, axis=0)",
    "diff(a, axis=0)",
    "sort(a, axis=0)",
    "argsort(a, axis=0, kind='stable')",
    "sort(a, axis=-1)",
    "take_along_axis(a, argmax(a, axis=0, keepdims=True), axis=0)",
    "histogram(a, bins=7, range=(-2, 2))[0]",
]
# NumPy has none of these.
OWN_WORK = [
    "nanmean(a, by=day(a), groups=5)",
    "std(a, by=day(a))",
    "max(a, by=groupby(day(a) * 1000003))",
    "a - nanmean(a, by=day(a), groups=5)[day(a)]",
    "sum(a, axis=(0, 1), by=day(a), groups=6)",
    "sum(a, axis=0, initial=sum(a * 3, axis=0))",
    "sum(a, axis=0, initial=a[0])",
    "median(a, by=day(a), groups=5)",
    "nanquantile(a, [0.3, 0.9], by=groupby(day(a) // 2), where=a < 1)",
    "median(a, axis=0, where=a > 0)",
    "cumsum(a, axis=0, reset=day(a) == 2, exclusive=True)",
    "cummin(a, by=day(a))",
    "rolling(a, 4, min_periods=1).mean()",
    "a - rolling(a, 7, min_periods=2, center=True).std()",
    "rolling(a, 1000, min_periods=0, center=True).sum()",
    "rolling(a, 5, min_periods=3, center=True).max()",
    "mean(window(a, 2, 1), axis=1)",
    "window(a, 3, 2)[:, ::2, 1:4]",
    "a + default_rng(5).normal(size=a.shape)",
]
PRELUDE = """
src, out = open(param("input")), create(param("output"))
x, y, u, i, c, t, key, odd = [src[name][:] for name in "x y u i c t key odd".split()]
def day(a):
    return arange(len(a)) * 7 % 5
"""


def make_inputs(folder, rng):
    """Writes tall.h5 and plain.h5, and returns their arrays."""
    ndim = rng.choice([2, 3, 3, 3, 4])
    least, most = {2: (30, 90), 3: (7, 20), 4: (4, 9)}[ndim]
    shape = (rng.integers(20, 90), *rng.integers(least, most, ndim - 1))
    rows = rng.choice([shape[0], rng.integers(6, shape[0])])
    chunks = (rows, *(rng.integers(1, max(n // 2, 2) + 1) for n in shape[1:]))
    unlike = (rng.integers(1, shape[0]), *(rng.integers(1, n + 1) for n in shape[1:]))
    x, y, u, c = rng.normal(size=(4, *shape)).astype(rng.choice(["f4", "f8"]))
    x[rng.random(shape) < 0.01] = np.nan
    arrays = {"x": x, "y": y, "u": u, "c": c, "i": rng.integers(-99, 99, shape).astype("i2")}
    arrays |= {"t": rng.normal(size=shape[0]), "key": rng.permutation(shape[0])}
    arrays["odd"] = rng.permutation(shape[0]) % 3 > 0
    with h5py.File(folder / "tall.h5", "w") as tall, h5py.File(folder / "plain.h5", "w") as plain:
        for name, array in arrays.items():
            plain[name] = array
            own = {"x": chunks, "y": chunks, "i": chunks, "u": unlike}.get(name)
            tall.create_dataset(name, data=array, chunks=own, compression="lzf" if own else None)
    return arrays


def check_random_work(riffle, seed, *options, **launch):
    rng = np.random.default_rng(seed)
    arrays = make_inputs(riffle.folder, rng)
    cases = [(rng.choice(ARRAYS), work) for work in WORK + OWN_WORK]
    job = PRELUDE + "".join(f'a = {a}\nout["{n}"] = {work}\n' for n, (a, work) in enumerate(cases))
    riffle.run(job, params={"input": "plain.h5", "output": "wanted.h5"}).ok()
    env = {"RIFFLE_TABLE_MEMORY": rng.choice([3000, 8000, 20000])}
    params = {"input": "tall.h5", "output": "out.h5"}
    batches = ["--batch-rows", rng.integers(20, 300)] if rng.random() < 0.5 else []
    result = riffle.run(job, *options, *batches, params=params, env=env, **launch).ok()
    found, wanted = result.datasets(), result.datasets("wanted.h5")
    names = vars(np) | arrays | {"np": np}
    for n, (a, work) in enumerate(cases):
        got, same = found[f"/{n}"], wanted[f"/{n}"]
        assert (got.dtype, got.shape) == (same.dtype, same.shape), (a, work)
        assert got.tobytes() == same.tobytes(), (a, work)
        if work in WORK and not (("arg" in work or "> 0" in work) and "mean" in a):
            with warnings.catch_warnings(action="ignore"):
                by_numpy = eval(work, names | {"a": eval(a, names)})
            np.testing.assert_allclose(got, by_numpy, rtol=2e-3, atol=2e-2, err_msg=f"{a}: {work}")


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.quick), *range(1, CASES)])
def test_random_work_has_the_bits_of_contiguous_data(riffle, seed):
    check_random_work(riffle, seed, ranks=3 if seed % 5 == 2 else 1)


@pytest.mark.gpu
@pytest.mark.parametrize("seed", [1, 2])
def test_random_work_on_a_gpu(riffle, seed):
    options = ["--device-memory", "2G"] + ["--collectives", "nccl"] * (seed > 1)
    check_random_work(riffle, seed, *options, device="cuda", ranks=seed)


def write_tall(path, chunks, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, chunks=chunks, compression="lzf")


def steps(*shape, dtype="f4", seed=0):
    return np.random.default_rng(seed).integers(-40, 40, shape).astype(dtype)


ALONG_TIME = [
    "(mean(x, axis=0), median(x, axis=0), nanquantile(x, [0.1, 0.9], axis=0))",
    "(x * 2, cumsum(x, axis=0), max(x, axis=(1, 2)), histogram(x, bins=5, range=(0, 9))[0])",
    "(std(x, by=arange(len(x)) % 12, groups=12),)",
    "(sort(x, axis=0), argsort(x, axis=0))",
    "(mean(x[arange(len(x)) % 7 == 0], axis=0),)",
    "(median(x[:, arange(40) > 0], axis=0),)",
]


@pytest.mark.parametrize("chunks, ranks", [((600, 10, 10), 1), ((200, 10, 10), 2)])
def test_each_chunk_is_decoded_once_and_nothing_is_kept(riffle, chunks, ranks):
    """The slab is more than twice the table memory, and a strip is half of it."""
    x = steps(600, 40, 58)
    write_tall(riffle.folder / "in.h5", chunks, **{f"x{n}": x for n in range(len(ALONG_TIME))})
    job = 'src, out = open("in.h5"), create("out.h5")\n' + "".join(
        f'x = src["x{n}"][:]\nfor k, y in enumerate({work}):\n    out[f"{n}-{{k}}"] = y\n'
        for n, work in enumerate(ALONG_TIME)
    )
    env = {"RIFFLE_TABLE_MEMORY": 800_000, "RIFFLE_STORE_MEMORY": 0}
    result = riffle.run(job, "--scratch", riffle.folder, env=env, ranks=ranks).ok()
    assert result.stage_bytes("decode") == len(ALONG_TIME) * 600 * 40 * 60 * 4
    assert result.stage_bytes("scratch_write") < x.nbytes / 8
    found = result.datasets()
    np.testing.assert_array_equal(found["/0-1"], np.median(x, axis=0))
    np.testing.assert_array_equal(found["/1-1"], x.cumsum(axis=0))
    np.testing.assert_array_equal(found["/3-1"], x.argsort(axis=0, kind="stable"))


@pytest.mark.parametrize("memory", ["8M", "12M", "16M"])
def test_ranks_do_not_each_decode_a_strip_that_is_more_than_a_usual_batch(riffle, memory):
    x = steps(1200, 40, 60)
    write_tall(riffle.folder / "in.h5", (100, 20, 20), x=x)
    job = 'create("out.h5")["m"] = median(open("in.h5")["x"], axis=0)'
    result = riffle.run(job, "--memory", memory, "--threads", 2, ranks=3).ok()
    assert result.stage_bytes("decode") == x.nbytes
    np.testing.assert_array_equal(result.datasets()["/m"], np.median(x, axis=0))


@pytest.mark.parametrize(
    "work, touched, kept",
    [
        ("max(np.lib.stride_tricks.sliding_window_view(x * 2, 5, axis=0), axis=-1)", 1, 0),
        ("np.lib.stride_tricks.sliding_window_view(x, 9, axis=0)[:, 5:10, 7]", 1 / 96, 0),
        ("roll(x, 3, axis=0)", 1, 0),
        ("x[:, arange(40) >= 30].min(axis=0)", 1 / 4, 0),
        ("x[:, np.indices((40, 60)).sum(axis=0) % 3 == 0].max(axis=1)", 1, 1 / 3),
    ],
)
def test_windows_and_lists_follow_the_chunks_too(riffle, work, touched, kept):
    """The slab is more than the budget."""
    x = steps(1000, 40, 60)
    write_tall(riffle.folder / "in.h5", (1000, 5, 5), x=x)
    job = f'x = open("in.h5")["x"][:]\ncreate("out.h5")["y"] = {work}'
    result = Setup(spill=True).run(riffle, job, "--memory", "6M").ok()
    assert result.stage_bytes("decode") <= (1.2 if kept else 1) * touched * x.nbytes
    assert result.stage_bytes("scratch_write") <= (kept + 0.05) * x.nbytes
    np.testing.assert_array_equal(
        result.datasets()["/y"], eval(work, vars(np) | {"x": x, "np": np})
    )


@pytest.mark.parametrize("members", [1, 2])
@pytest.mark.parametrize("work", ["median", "cumsum"])
def test_time_may_come_after_the_members_of_an_ensemble(riffle, work, members):
    """One member is more than the budget."""
    x = steps(members, 540, 64, 64)
    write_tall(riffle.folder / "in.h5", (1, 540, 8, 8), x=x)
    job = f'create("out.h5")["y"] = {work}(open("in.h5")["x"], axis=1)'
    result = riffle.run(job, "--memory", "8M", "--threads", 2).ok()
    assert result.stage_bytes("decode") == x.nbytes
    np.testing.assert_array_equal(result.datasets()["/y"], getattr(np, work)(x, axis=1))


@pytest.mark.parametrize("table_bytes", [300_000, 100_000])
def test_a_mean_shares_the_pass_of_a_median_of_long_strips(riffle, table_bytes):
    """A strip has 400 KB. With the smaller table memory it goes through the store."""
    x = steps(1000, 40, 50)
    write_tall(riffle.folder / "in.h5", (100, 10, 10), x=x)
    job = """x, out = open("in.h5")["x"][:], create("out.h5")
out["mean"], out["median"], out["max"] = mean(x, axis=0), median(x, axis=0), max(x, axis=0)
"""
    result = Setup(threads=2, table_bytes=table_bytes).run(riffle, job).ok()
    assert result.stage_bytes("decode") == x.nbytes
    wanted = {"/mean": x.mean(axis=0), "/median": np.median(x, axis=0), "/max": x.max(axis=0)}
    np.testing.assert_equal(result.datasets(), wanted)


def test_shifted_reads_share_their_chunks(riffle):
    x = steps(1500, 40, 50)
    write_tall(riffle.folder / "in.h5", (100, 10, 10), a=x, b=x, c=x)
    job = """a, b, c = [each[:] for each in open("in.h5").values()]
print(a=sum(diff(a, axis=0)), b=sum(rolling(b, 31, min_periods=0).sum()), c=sum(window(c, 2, 2)))
"""
    result = Setup(threads=3, table_bytes=500_000).run(riffle, job).ok()
    assert result.printed["a"] == (x[-1] - x[0]).sum()
    assert result.stage_bytes("decode") <= 1.05 * 3 * x.nbytes


def test_a_slab_beyond_the_budget_in_many_packed_files(riffle):
    parts = [steps(rows, 120, 130, dtype="i2", seed=rows) for rows in (365, 366)]
    for n, part in enumerate(parts):
        write_tall(riffle.folder / f"in{n}.h5", (365, 10, 10), t=part)
        with h5py.File(riffle.folder / f"in{n}.h5", "a") as file:
            file["t"].attrs.update(scale_factor=np.float32(0.5 + n), _FillValue=np.int16(7))
    x = np.concatenate([np.where(p == 7, np.nan, p * (0.5 + n)) for n, p in enumerate(parts)])
    job = """x, out = unpack(open("in*.h5")["t"]), create("out.h5")
out["mean"], out["median"] = nanmean(x, axis=0), nanmedian(x[:, 33:, 7:], axis=0)
out["last"] = nancumsum(x, axis=0)[-1]
out["warmest"] = max(nanmax(x, axis=(1, 2)))
"""
    result = riffle.run(job, "--memory", "8M", "--scratch", riffle.folder).ok()
    found = result.datasets()
    np.testing.assert_allclose(found["/mean"], np.nanmean(x, axis=0), atol=1e-6)
    np.testing.assert_array_equal(found["/median"][::9], np.nanmedian(x[:, 33::9, 7:], axis=0))
    np.testing.assert_array_equal(found["/last"], np.nansum(x, axis=0))
    assert found["/warmest"] == np.nanmax(x)


@pytest.mark.quick
@pytest.mark.parametrize(
    "work, message",
    [
        ("cumsum(x, axis=0)", "overflows int64 at row 38"),
        ("median(arange(50)[x], axis=0)", "out of range for axis 0 (length 50) at row 37"),
        ("rolling(arange(50)[x], 9, center=True).sum()", "(length 50) at row 37"),
        ("cumsum(x[:, :-1], axis=0) + arange(50)[x[:, :-1]]", None),
    ],
)
def test_failures_name_the_jobs_rows_and_never_padding(riffle, work, message):
    x = abs(steps(50, 11, 13, dtype="i8"))
    x[37:39, 10, 8] = 2**62
    write_tall(riffle.folder / "in.h5", (20, 3, 4), x=x)
    job = f'x = open("in.h5")["x"][:]\ncreate("out.h5")["y"] = {work}'
    result = riffle.run(job, env={"RIFFLE_TABLE_MEMORY": 4000})
    if message:
        assert result.code and message in result.stderr, str(result)
    else:
        wanted = x[:, :-1].cumsum(axis=0) + x[:, :-1]
        np.testing.assert_array_equal(result.ok().datasets()["/y"], wanted)


def test_the_chunks_of_results(riffle):
    x = steps(60, 21, 30)
    write_tall(riffle.folder / "in.h5", (30, 5, 10), x=x)
    job = """x, out = open("in.h5")["x"][:], create("out.h5")
y = cumsum(x, axis=0)
out["default"], out["map"] = y, mean(x, axis=0)
for name, chunks in [("none", False), ("lower", (7, 5, 10)), ("across", (2, 21, 4))]:
    out.create_dataset(name, data=y, chunks=chunks)
create("out.npy")["/"] = y
"""
    riffle.run(job, env={"RIFFLE_TABLE_MEMORY": 50_000}).ok()
    wanted = {"default": (30, 5, 10), "none": None, "lower": (7, 5, 10), "across": (2, 21, 4)}
    with h5py.File(riffle.folder / "out.h5") as out:
        assert out["map"].chunks is None
        for name, chunks in wanted.items():
            assert out[name].chunks == chunks
            np.testing.assert_array_equal(out[name], x.cumsum(axis=0))
    np.testing.assert_array_equal(np.load(riffle.folder / "out.npy"), x.cumsum(axis=0))


def test_a_checkpoint_resumes_under_another_budget_and_other_ranks(riffle):
    write_tall(riffle.folder / "in.h5", (25, 4, 5), x=steps(70, 14, 18, dtype="i8"))
    job = """x, out = open("in.h5")["x"][:], create("out.h5")
day = arange(len(x)) % 3
out["total"], out["median"] = cumsum(x, axis=0), median(x, axis=0)
out["anomaly"] = x - mean(x, by=day)[day]
out["smooth"] = rolling(x, 5, center=True).mean()
out["sorted"] = sort(x, axis=0)
"""
    cramped = Setup(batch_rows=100, table_bytes=12_000)
    legs = [(4, cramped), (5, Setup(3, batch_rows=70)), (9, Setup(batch_rows=130, spill=True))]
    assert len(run_in_relays(riffle, job, legs)) >= 3
