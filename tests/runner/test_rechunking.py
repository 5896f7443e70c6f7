"""Transposing and rechunking in blocks, and the store for slabs that do not fit."""

import os
from dataclasses import dataclass

import h5py
import numpy as np
import pytest

# Blocks of 16 KiB and slabs of 64 KiB, so that small arrays are cut as large ones are.
TINY = {"RIFFLE_TABLE_MEMORY": 32 << 10, "RIFFLE_STORE_MEMORY": 0}
DTYPES = ["u1", "i2", "f4", "f8", "S5", [("a", "i2"), ("b", "f8"), ("c", "S3")]]
SEEDS = range(int(os.environ.get("RIFFLE_TEST_RECHUNKINGS", "1")))


def values(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.names:
        x = np.empty(shape, dtype)
        for name in dtype.names:
            x[name] = values(rng, shape, dtype[name])
        return x
    return rng.integers(1, 250 if dtype.itemsize == 1 else 30000, shape).astype(dtype)


def random_shape(rng, elements):
    logs = rng.dirichlet(np.full(rng.integers(2, 5), 2.0)) * np.log(elements)
    return tuple(int(n) + 1 for n in np.exp(logs))


def random_chunks(rng, shape):
    """Each axis is whole, single, or cut anywhere. There are a few hundred chunks at most."""
    while True:
        chunks = [int(rng.choice([n, 1, rng.integers(1, n + 1), n // 7 + 1])) for n in shape]
        if np.prod(np.ceil(np.divide(shape, chunks))) <= 500:
            return tuple(chunks)


def random_slice(rng, length):
    start, step = rng.integers(length // 3 + 1), rng.choice([1, 1, 2, 3])
    return rng.choice([":", ":", f"{start}::{step}", f":{length - start}", f"::-{step}"])


def random_expression(rng, x):
    """Text that means the same to NumPy and to a job."""
    slices = ", ".join(random_slice(rng, n) for n in x.shape)
    rows = sorted(rng.choice(len(x), max(len(x) // 5, 1), replace=False).tolist())[:40]
    starts = [
        "x",
        "x",
        f"x[{slices}]",
        f"x[{slices}]",
        f"x[{rows}]",
        "x[np.arange(len(x)) % 3 < 2]",
    ]
    starts += [f"x.reshape({x.shape[-1]}, -1)", f"x.reshape({len(x)}, -1)"]
    if x.dtype.kind in "iuf":
        starts += ["(x + x[::-1])", f"(x[{slices}] * 2)", "np.cumsum(x % 2, axis=0)"]
        starts += ["x[x.reshape(len(x), -1)[:, 0] % 4 != x.ravel()[0] % 4 + 1]"]
    text = rng.choice(starts)
    ndim = eval(text, {"x": x, "np": np}).ndim
    if rng.random() < 0.65:
        text += f".transpose({rng.permutation(ndim).tolist()})"
    return text + (".ravel()[3:]" if rng.random() < 0.05 else "")


@dataclass
class Case:
    line: str
    expected: np.ndarray
    chunks: tuple | None


def make_cases(folder, seed, count):
    rng = np.random.default_rng(seed)
    cases = []
    with h5py.File(folder / "in.h5", "w") as file:
        for i in range(count):
            dtype = np.dtype(DTYPES[rng.integers(len(DTYPES))])
            x = values(rng, random_shape(rng, 300_000 // dtype.itemsize), dtype)
            chunks = random_chunks(rng, x.shape) if rng.random() < 0.75 else None
            codec = "lzf" if chunks and rng.random() < 0.8 else None
            file.create_dataset(f"x{i}", data=x, chunks=chunks, compression=codec)
            text = random_expression(rng, x)
            expected = eval(text, {"x": x, "np": np})
            wanted = random_chunks(rng, expected.shape) if rng.random() < 0.65 else None
            packing = "lzf" if wanted and i % 2 else None
            line = (
                f'x = src["x{i}"][:]; out.create_dataset("y{i}", data={text}, '
                f"chunks={wanted or False}, compression={packing!r})"
                f"  # {x.shape} {dtype} in {chunks} {codec}"
            )
            cases.append(Case(line.replace("; ", "\n"), expected, wanted))
    return cases


def check_cases(riffle, cases, *options, shards=1, **launch):
    job = f'src, out = open("in.h5"), create("out.h5", shards={shards})\n'
    job += "\n".join(case.line for case in cases)
    result = riffle.run(job, "--overwrite", *options, env=TINY, **launch).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        for i, case in enumerate(cases):
            found = file[f"y{i}"]
            assert found.shape == case.expected.shape, case.line
            assert np.array_equal(found[()], case.expected), case.line
            assert shards > 1 or found.chunks == case.chunks, case.line
    assert result.stage_bytes("scratch_write") > 0


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "ranks, shards, options",
    [
        pytest.param(1, 1, ["--threads", 3], marks=pytest.mark.quick),
        (1, 3, ["--batch-rows", 37]),
        (3, 1, ["--threads", 2]),
        (2, 4, []),
    ],
)
def test_any_layout_to_any_other(riffle, seed, ranks, shards, options):
    cases = make_cases(riffle.folder, [seed, ranks, shards], 24)
    check_cases(riffle, cases, *options, ranks=ranks, shards=shards)
