"""Joining, reshaping, reversing and windows: their corners, and what they read and keep."""

import h5py
import numpy as np
import pytest

from harness import is_sanitized
from setups import Setup, as_params, check_job, cuda_setup

TINY_BATCHES = Setup(ranks=3, batch_rows=2, spill=True, table_bytes=64)
PREAMBLE = 'src, out = open("in.h5"), create("out.h5")\n'

CORNERS = """
    concatenate([a, b], axis=None); concatenate([v, v[m], [1.5]]); concatenate([a[:0], a[:0]])
    concatenate([a[m], a], dtype=float32)[::2][::-1]; concatenate([a, a])[n:-n:-1 - n]; append(v, 7)
    append(a, a[:2], axis=0); append(a, b); vstack([v, v * 2]); vstack([a, a[3]]); hstack([v, 3, v])
    hstack([a, a]); stack([a, a + 1]); stack([v[m], v[m]]); array([v, v]); column_stack([v, a])
    concatenate([b, b[::-1]])[[0, 13, 12]]; concatenate([v] * 40)[n:]; a.reshape(4, -1)
    a.reshape(2, 2, 12); b.reshape(-1, 9); (b * 2).reshape(9, -1)[1:, ::2]
    cumsum(a, axis=0).reshape(3, 16)[::-1]; arange(60).reshape(3, 4, 5).reshape(6, 10)[1::2]
    a[m].reshape(2, -1); a.reshape(6, 8).ravel(); b[None]; b[None, 2:, None, ::-1]; b[5, ::-1, 1:]
    a.T; transpose(b, (2, 0, 1)); (a + 1).T[::-1]; a - a[3]; a * v[:4]; b[7, 1, 2] + v; v[8:2:-2]
    v[2:8:-1]; v[100::-5]; v[-100::-1]; v[:-100:-1]; v[::-100]; v[::n - 4]; v[::4 - n]; v[m][::-1]
    v[::-1][m]; (a * 2)[::-1][::-1]; cumsum(v)[-2::-3]; sort(v)[::-1]; sort(v)[9:1:-2]; flip(b, 1)
    flip(b, (0, 2)); flipud(a); fliplr(a); flip(v[:0]); roll(v, 5); roll(v, -29); roll(a, 3)
    roll(b, (1, 2), axis=(0, 2)); roll(a, n, 1); roll(v[:0], 1); tile(v, 2); tile(a, 2)
    tile(b, (2, 1, 2)); tile(v, (2, 2)); tile(a, (0, 1)); tile(3, 2); tile(v[m], n)
    tile(a, (3, 1))[5:][::-2]; diff(a, axis=0, prepend=0); diff(a, 2, append=a); window(v, 0, 0)
    window(v, 30, 2); window(b, 1, 2); window(a[2:9], 3, 3); window(a[::2], 1, 1)
    window(v[:1], 2, 2); window(v[:0], 1, 1); window(a[m], n, 1)[::-1]
    window(a, 1, 1).reshape(12, -1); window(window(v, 1, 0), 0, 1); window(a, 2, 2)[[11, 0, 3]]
    window(sort(v), 1, 1); window(v, 2, 2)[m]; concatenate([r, r[m]]); r[::-1]; r.reshape(3, 4)
    window(r, 1, 1); roll(r, 2); stack([r, r], axis=1); concatenate([s, long])
    concatenate([long, s[m]])[::-3]; s.reshape(-1, 2).ravel(); tile(long, 2); window(s, 0, 2)
    vstack([s, s])
"""


def job_of(expressions):
    names = "".join(f'{name} = src["{name}"][:]\n' for name in [*"abvmrs", "long"])
    parts = [part.strip() for line in expressions.splitlines() for part in line.split(";")]
    writes = (f'out["{i}"] = {part}\n' for i, part in enumerate(filter(None, parts)))
    return PREAMBLE + names + "n = count_nonzero(m[:3])\n" + "".join(writes)


@pytest.fixture
def small_input(riffle):
    rng = np.random.default_rng(5)
    records = np.zeros(12, [("id", "i2"), ("name", "S3"), ("xyz", "f4", 3)])
    records["id"], records["name"], records["xyz"] = range(12), range(95, 107), rng.random((12, 3))
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["v"], file["m"] = rng.integers(0, 99, 12), np.arange(12) % 3 != 1
        file["s"], file["long"] = records["name"], np.array([b"x" * i for i in range(7)])
        file.create_dataset("a", data=rng.integers(0, 99, (12, 4), "i2"), chunks=(5, 3))
        for name, data, chunks in ("b", rng.random((12, 2, 3)), (5, 1, 2)), ("r", records, (5,)):
            file.create_dataset(name, data=data, chunks=chunks, compression="gzip")


@pytest.mark.usefixtures("small_input")
@pytest.mark.parametrize(
    "setup", as_params(TINY_BATCHES, Setup(device="cuda", table_bytes=64), cuda_setup(2, 12))
)
def test_corners(riffle, setup):
    check_job(riffle, job_of(CORNERS), [Setup(), setup])


@pytest.mark.usefixtures("small_input")
@pytest.mark.parametrize(
    ("expression", "code", "phrase"),
    [
        ("concatenate([a, v])", 2, "cannot join arrays of shapes (12, 4) and (12,)"),
        ("concatenate([v, 0])", 2, "put each in a list"),
        ("concatenate([r, s])", 2, "cannot join elements of"),
        ("v[::n - 2]", 1, "step cannot be zero"),
        ("v[m].reshape(-1, 5)", 1, "cannot reshape an array of size 8 into rows of 5"),
        ("window(v, -1, 1)", 2, "before"),
        ("roll(a, (1, 2, 3), (0, 1))", 2, "one for each axis"),
    ],
)
def test_mistakes(riffle, expression, code, phrase):
    riffle.run(job_of(expression)).fails(code, phrase)


ROWS = 210_000


@pytest.mark.parametrize(
    ("expression", "times_read"),
    [
        ("concatenate([x, x[::-1]])[ROWS // 2:]", 1.5),
        ("roll(x, 1000, axis=0)", 1),
        ("x.reshape(-1, 7)[:ROWS // 7]", 1 / 5),
        ("x[1:].reshape(1, -1)", 1),
        ("concatenate([[[0, 1, 2, 3, 4]], x])", 1),
        ("window(x[10:], 4, 4)[:, ::4]", 1),
    ],
)
def test_a_dataset_is_read_in_place(riffle, expression, times_read):
    x = np.arange(ROWS * 5, dtype=np.float32).reshape(ROWS, 5)
    riffle.write("in.h5", x=x)
    job = f'{PREAMBLE}x, ROWS = src["x"][:], {ROWS}\nout["y"] = {expression}'
    (result,) = check_job(riffle, job, [Setup(spill=True)])
    assert result.stage_bytes("scratch_write") == 0
    assert result.stage_bytes("read") == pytest.approx(times_read * x.nbytes, rel=0.02)


def test_a_few_windows_are_picked_without_making_the_rest(riffle):
    x = np.arange(ROWS * 2, dtype=np.float32).reshape(ROWS, 2)
    riffle.write("in.h5", x=x, index=[ROWS - 2, 1, 77_000, 1])
    job = f'{PREAMBLE}out["y"] = window(src["x"][:], 3, 2)[src["index"][:]]'
    (result,) = check_job(riffle, job, [Setup(spill=True, table_bytes=4096)])
    assert result.stage_bytes("read") + result.stage_bytes("scratch_write") < x.nbytes / 2


def test_many_compressed_parts_take_turns_in_memory(riffle):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        for i in range(60):
            part = np.full(2_000_001, i, np.uint8)
            file.create_dataset(str(i), data=part, chunks=(1_000_000,), compression="lzf")
    job = 'print(total=sum(concatenate([d for d in open("in.h5").values()])[3:]))'
    result = Setup(threads=2).run(riffle, job, "--memory", "40M").ok()
    assert result.printed == {"total": 2_000_001 * sum(range(60))}
    assert is_sanitized() or result.report["ranks"][0]["peak_resident_bytes"] < 90 << 20


def test_a_wide_window_reads_its_input_once(riffle):
    x = np.arange(3000, dtype=np.int16)
    riffle.write("in.h5", x=x)
    job = f'{PREAMBLE}out["y"] = max(window(src["x"], 300, 400), axis=1)'
    (result,) = check_job(riffle, job, [Setup(ranks=2)])
    assert result.stage_bytes("read") == x.nbytes
