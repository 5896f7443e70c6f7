"""Transposing and rechunking in blocks, and the store for slabs that do not fit."""

import os
from dataclasses import dataclass

import h5py
import numpy as np
import pytest

from resuming import SAVING
from setups import Setup, as_params, cuda_setup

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


def check_cases(riffle, cases, *options, shards=1, spills=True, **launch):
    job = f'src, out = open("in.h5"), create("out.h5", shards={shards})\n'
    job += "\n".join(case.line for case in cases)
    env = TINY if spills else {"RIFFLE_TABLE_MEMORY": TINY["RIFFLE_TABLE_MEMORY"]}
    result = riffle.run(job, "--overwrite", *options, env=env, **launch).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        for i, case in enumerate(cases):
            found = file[f"y{i}"]
            assert found.shape == case.expected.shape, case.line
            assert np.array_equal(found[()], case.expected), case.line
            assert shards > 1 or found.chunks == case.chunks, case.line
    assert (result.stage_bytes("scratch_write") > 0) == spills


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


@pytest.mark.gpu
@pytest.mark.parametrize("ranks, spills", [(1, False), (1, True), (2, False)])
def test_any_layout_to_any_other_on_a_gpu(riffle, ranks, spills):
    options = ["--device-memory", "2G", *(["--collectives", "nccl"] if ranks > 1 else [])]
    cases = make_cases(riffle.folder, [5, ranks, spills], 16 // ranks)
    check_cases(riffle, cases, *options, spills=spills, ranks=ranks, device="cuda")


@pytest.mark.parametrize("setup", as_params(Setup(threads=2), cuda_setup(), cuda_setup(2)))
def test_a_mask_on_a_transposed_read(riffle, setup):
    """The read waits for the mask, and a GPU's batch is then put together on the host."""
    x = np.arange(700 * 900, dtype="f4").reshape(700, 900)
    np.save(riffle.folder / "x.npy", x)
    job = 'create("out.h5")["y"] = open("x.npy").T[arange(900) % 3 == 1]'
    assert np.array_equal(setup.run(riffle, job).ok().datasets()["/y"], x.T[1::3])


SHAPE, MAPS, SERIES = (211, 61, 83), (1, 61, 83), (211, 7, 9)
FIELD = np.arange(np.prod(SHAPE), dtype="f4").reshape(SHAPE)
SMALL = {"RIFFLE_TABLE_MEMORY": 400_000, "RIFFLE_STORE_MEMORY": 0}


def whole_chunks(shape, chunks):
    """The bytes of all the chunks of a float32 dataset."""
    return 4 * np.prod(np.ceil(np.divide(shape, chunks)) * chunks)


def write_field(riffle, chunks, codec="lzf"):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.create_dataset("x", data=FIELD, chunks=chunks, compression=codec, shuffle=bool(codec))


def rechunking(data, chunks):
    return f'x = open("in.h5")["x"]\ncreate("out.h5").create_dataset("y", data={data}, {chunks})'


@pytest.mark.parametrize(
    "stored, data, wanted, trips, ranks",
    [
        (MAPS, "x[:]", SERIES, 1, 1),
        (MAPS, "x[:] * 2", SERIES, 1, 3),
        (SERIES, "x[:]", MAPS, 1, 2),
        (SERIES, "x[:]", None, 1, 1),
        (MAPS, "x[:].transpose(2, 1, 0)", None, 1, 1),
        (MAPS, "(x[:] + 1).reshape(211, -1).T", None, 1, 1),
        (MAPS, "(x[:].reshape(-1, 83) + 1).T", None, 1, 1),
        ((50, 20, 30), "x[:]", (64, 16, 16), 1, 1),
        (SERIES, "x[:] + 1", SERIES, 0, 1),
        (SERIES, "x[:]", (211, 14, 27), 0, 2),
        (SERIES, "x[:].transpose(1, 2, 0)", (7, 9, 211), 0, 1),
    ],
)
def test_each_chunk_is_decoded_once_with_one_trip_at_most(
    riffle, stored, data, wanted, trips, ranks
):
    write_field(riffle, stored)
    job = rechunking(data, f"chunks={wanted}, compression='lzf'" if wanted else "chunks=False")
    result = riffle.run(job, env=SMALL, ranks=ranks).ok()
    expected = eval(data, {"x": FIELD})
    assert np.array_equal(result.datasets()["/y"], expected)
    assert result.stage_bytes("decode") == whole_chunks(SHAPE, stored)
    assert result.stage_bytes("encode") == (whole_chunks(expected.shape, wanted) if wanted else 0)
    most = 1.3 * whole_chunks(SHAPE, stored) * trips
    assert FIELD.nbytes * trips <= result.stage_bytes("scratch_write") <= most
    assert FIELD.nbytes * trips <= result.stage_bytes("scratch_read") <= 1.5 * most


@pytest.mark.parametrize("codec", [None, "lzf"])
def test_a_copy_keeps_tall_chunks_and_needs_no_scratch(riffle, codec):
    write_field(riffle, SERIES, codec)
    job = 'x, out = open("in.h5")["x"], create("out.h5")\nout["all"], out["part"] = x, x[:, :56]'
    result = riffle.run(job, env=SMALL).ok()
    assert result.stage_bytes("scratch_write") == 0
    with h5py.File(riffle.folder / "out.h5") as file:
        assert file["all"].chunks == file["part"].chunks == SERIES
        assert np.array_equal(file["all"], FIELD) and np.array_equal(file["part"], FIELD[:, :56])


@pytest.mark.parametrize("tables, trips", [(400_000, 1), (3_000_000, 0)])
def test_chunks_of_many_files_are_decoded_once(riffle, tables, trips):
    parts, chunks = np.array_split(FIELD, 9), (10, 16, 21)
    for i, part in enumerate(parts):
        with h5py.File(riffle.folder / f"in{i}.h5", "w") as file:
            file.create_dataset("x", data=part, chunks=chunks, compression="lzf")
    job = rechunking("x[:]", f"chunks={SERIES}").replace("in.h5", "in*.h5")
    result = riffle.run(job, "--threads", 2, env=SMALL | {"RIFFLE_TABLE_MEMORY": tables}).ok()
    assert np.array_equal(result.datasets()["/y"], FIELD)
    assert result.stage_bytes("decode") == sum(whole_chunks(p.shape, chunks) for p in parts)
    assert result.stage_bytes("scratch_write") // FIELD.nbytes == trips


@pytest.mark.parametrize("data, trips", [("x", 1), ("x.T", 0), ("x[:, 3]", 0)])
def test_fortran_order_is_read_along_its_runs(riffle, data, trips):
    np.save(riffle.folder / "x.npy", np.asfortranarray(FIELD))
    job = f'x = open("x.npy")\ncreate("y.npy")[...] = {data}'
    result = riffle.run(job, env=SMALL).ok()
    assert np.array_equal(np.load(riffle.folder / "y.npy"), eval(data, {"x": FIELD}))
    assert result.stage_bytes("scratch_write") // FIELD.nbytes == trips


def test_a_copy_from_another_format_may_have_tall_chunks(riffle):
    np.save(riffle.folder / "x.npy", FIELD)
    job = f'create("out.h5").create_dataset("y", data=open("x.npy"), chunks={SERIES})'
    result = riffle.run(job, "--memory", "4M", "--threads", 1).ok()
    assert np.array_equal(result.datasets()["/y"], FIELD)


def test_a_slab_larger_than_the_budget_is_not_refused(riffle):
    x = np.arange(4000 * 50 * 50, dtype="f4").reshape(4000, 50, 50) % 1009
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.create_dataset("x", data=x, chunks=(4000, 5, 5), compression="lzf")
    job = """x, out = open("in.h5")["x"][:], create("out.h5")
out["sorted"] = x[argsort(-arange(4000), stable=True)]"""
    result = riffle.run(job, "--memory", "16M", "--threads", 2).ok()
    assert np.array_equal(result.datasets()["/sorted"], x[::-1])
    assert result.stage_bytes("decode") == x.nbytes


def test_padding_is_zeros_and_a_short_result_cuts_its_chunks(riffle):
    write_field(riffle, MAPS)
    job = f"""x, out = open("in.h5")["x"][:], create("out.h5")
out.create_dataset("y", data=x + 1, chunks={SERIES})
out.create_dataset("few", data=x[x[:, 0, 0] < 20000], chunks={SERIES})
out.create_dataset("none", data=x[x[:, 0, 0] < 0], chunks={SERIES})"""
    riffle.run(job, env=SMALL).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        corner = np.frombuffer(file["y"].id.read_direct_chunk((0, 56, 81))[1], "f4")
        assert np.array_equal(file["few"], FIELD[:4]) and file["few"].chunks == (4, 7, 9)
        assert file["none"].shape == (0, 61, 83)
    padded = np.pad(FIELD[:, 56:, 81:] + 1, [(0, 0), (0, 2), (0, 7)])
    assert np.array_equal(corner.reshape(SERIES), padded)


@pytest.mark.parametrize("ranks, options", [(1, SAVING), (2, ["--threads", 2])])
def test_large_unfiltered_chunks_are_written_in_place(riffle, ranks, options):
    job = """x, out = arange(4_400_000, dtype="f4").reshape(110, 200, 200), create("out.h5")
out.create_dataset("series", data=x, chunks=(64, 30, 30), fillvalue=-1)
out.create_dataset("packed", data=x[:9], compression="lzf")
out.create_dataset("halves", data=x, chunks=(3, 101, 200))"""
    riffle.run(job, "--no-sync", *options, ranks=ranks).ok()
    x = np.arange(4_400_000, dtype="f4").reshape(110, 200, 200)
    with h5py.File(riffle.folder / "out.h5") as file:
        assert file["series"].id.get_create_plist().get_alloc_time() == h5py.h5d.ALLOC_TIME_EARLY
        assert np.array_equal(file["series"], x) and np.array_equal(file["halves"], x)
        assert np.array_equal(file["packed"], x[:9]) and file["series"].fillvalue == -1


def test_a_checkpoint_resumes_under_other_budgets_and_ranks(riffle):
    write_field(riffle, MAPS)
    job = rechunking("x[:] * 2", f"chunks={SERIES}, compression='lzf'")
    job += '\ncreate("turned.h5")["y"] = x[:].T'
    legs = [(1, 400_000, 9), (2, 50_000, 14), (1, 1 << 30, 14), (1, 400_000, 10**6)]
    for leg, (ranks, tables, rounds) in enumerate(legs):
        env = SMALL | {"RIFFLE_TABLE_MEMORY": tables, "RIFFLE_STOP_AFTER": rounds}
        result = riffle.run(job, *SAVING, "--batch-rows", 17 + leg, env=env, ranks=ranks)
        assert result.code == (75 if leg < 3 else 0), str(result)
        assert ("resuming from saved" in result.stderr) == (leg > 0)
    assert np.array_equal(result.datasets()["/y"], FIELD * 2)
    assert np.array_equal(result.datasets("turned.h5")["/y"], FIELD.T)
