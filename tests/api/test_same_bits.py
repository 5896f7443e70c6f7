"""Every kind of source and sink gives, through the C interface, the bits that a job file does."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from c_api import run_python
from harness import is_sanitized

ROWS = 70_001
EXPRESSIONS = """\
x
flag
half
(x - mean(x)) / std(x)
cumsum(x[(x > 0.5) & isfinite(x)])
sqrt(sum(pos * pos, axis=1))[flag]
pos[~flag][:, ::-1]
x[5:60000:7] + 1
x[::-1]
count_nonzero(flag)
x[x > 99]
median(x)
sort(x)
argsort(key)
unique(key)
pos[key]
x[rng.permutation(len(x))]
rng.normal(size=len(x)) * x
histogram(x, bins=16)[0]
sum(pos, axis=0, by=key % 5)
pos.T
pos.reshape(-1)
pos @ ones((3, 2), "float32")
concatenate([x, -x])
searchsorted(sort(x), x)
cumsum(key)[-1]
wide * 2
sum(wide, axis=1)
"""


def case(source, sink, ranks=1, device="cpu"):
    marks = [pytest.mark.gpu] if device == "cuda" else []
    name = f"{source}-{sink}-{device}{ranks}"
    return pytest.param(source, sink, ranks, device, id=name, marks=marks)


@pytest.mark.parametrize(
    ("source", "sink", "ranks", "device"),
    [
        case("file", "host"),
        case("host", "stream"),
        case("unaligned", "host"),
        case("reader", "own"),
        case("own", "own", 3),
        case("own", "stream", 3),
        case("host", "host", 3),
        case("reader", "host", 3),
        case("device", "device", 1, "cuda"),
        case("device", "host-stream", 1, "cuda"),
        case("unaligned", "device-stream", 1, "cuda"),
        case("own-device", "own-device", 3, "cuda"),
        case("own", "device", 3, "cuda"),
    ],
)
def test_same_bits(riffle, source, sink, ranks, device):
    if is_sanitized():
        pytest.skip("Python cannot load a library that needs the sanitizers")
    if "device" in source + sink:
        pytest.importorskip("cupy")
    rng = np.random.default_rng(0)
    riffle.write(
        "in.h5",
        x=rng.normal(size=ROWS),
        pos=rng.normal(size=(ROWS, 3)).astype("f4"),
        key=rng.integers(0, 5000, ROWS, dtype="i4"),
        flag=rng.random(ROWS) < 0.3,
        half=rng.normal(size=ROWS).astype("f2"),
        wide=rng.integers(0, 9, (5, 2**21 + 3), dtype="u1"),
    )
    lines = EXPRESSIONS.splitlines()
    job = ['src, out, rng = open("in.h5"), create("out.h5"), default_rng(5)']
    job += [f'{name} = src["{name}"][:]' for name in ("x", "pos", "key", "flag", "half", "wide")]
    job += [f'out["{number}"] = {line}' for number, line in enumerate(lines)]
    expected = riffle.run("\n".join(job), "--no-sync").ok().datasets()

    (riffle.folder / "expressions.txt").write_text(EXPRESSIONS)
    options = ["device", device, "threads", 2, "batch-rows", 20000]
    if device == "cuda":
        options += ["device-memory", "2G"] + ["collectives", "nccl"] * (ranks > 1)
    program = Path(__file__).with_name("evaluate.py")
    run_python(riffle, program, source, sink, *options, ranks=ranks, timeout=400)

    saved = [pickle.loads(path.read_bytes()) for path in sorted(riffle.folder.glob("*.pickle"))]
    assert len(saved) == ranks
    for number, line in enumerate(lines):
        want = np.atleast_1d(expected[f"/{number}"]) if "stream" in sink else expected[f"/{number}"]
        pieces = sorted((piece for own in saved for piece in own[number]), key=lambda p: p[0])
        results = [rows for _, rows in pieces]
        if want.ndim and ("stream" in sink or "own" in sink):
            assert all(
                (rows.tobytes() == want[at : at + len(rows)].tobytes()) for at, rows in pieces
            ), line
            results = [np.concatenate(results) if results else want[:0]]
        for got in results:
            assert (got.dtype, got.shape) == (want.dtype, want.shape), line
            assert got.tobytes() == want.tobytes(), line
