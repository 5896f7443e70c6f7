"""Chunks in which a mask or slice leaves no row are not read."""

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, check_job, cuda_setup

ROWS, CHUNK = 40_000, 1000
SETUPS = as_params(
    Setup(threads=2),
    Setup(ranks=3, batch_rows=1700, spill=True),
    Setup(device="cuda", threads=2, batch_rows=3100),
    cuda_setup(2, rows=ROWS),
)
START = 'src, out = open("in.h5"), create("out.h5")\nt, x = src["t"][:], src["x"][:]\n'
NEAR = "((t > 2500) & (t < 4200) | (t == 30999))"
FAR = "(t >= 39990)"

# What each job adds to START, and the chunks of x that it may read.
JOBS = {
    "filter": (f'out["y"] = x[{NEAR}]', {2, 3, 4, 30}),
    "work before the filter": (f'out["y"] = max(x * x, axis=1)[{NEAR}] + 1', {2, 3, 4, 30}),
    "two masks": (f'out["y"], out["z"] = x[{NEAR}], x[:, 0][{FAR}]', {2, 3, 4, 30, 39}),
    "reduction": (f'y = x[{FAR}]\nout["y"] = y - max(y, axis=0)', {39}),
    "mask with a lookup": ('out["y"] = x[(arange(40) == 7)[t // 1000]]', {7}),
    "mask from a statistic": ('out["y"] = x[t == max(t) // 2]', {19}),
    "nested": (f'out["y"] = x[{NEAR}][t[{NEAR}] % 2 == 0]', {2, 3, 4, 30}),
    "slice and mask": ('out["y"] = x[500::3][t[500::3] < 1990]', {0, 1}),
    "sparse slice": ('out["y"] = x[10::15000]', {0, 15, 30}),
    "nothing": ('out["y"] = x[t < 0]', set()),
}


def write_input(path, **storage):
    with h5py.File(path, "w") as file:
        file["t"] = np.arange(ROWS)
        x = np.random.default_rng(1).integers(0, 100, (ROWS, 5))
        file.create_dataset("x", data=x, **storage)


def ruin_chunks(path, spared):
    with h5py.File(path, "r+") as file:
        for chunk in set(range(ROWS // CHUNK)) - spared:
            file["x"].id.write_direct_chunk((chunk * CHUNK, 0), b"not gzip")


@pytest.mark.parametrize("setup", SETUPS)
def test_chunks_without_rows_are_not_read(riffle, setup):
    """The other chunks are damaged, so reading one fails the run."""
    several, expected = "", {}
    for number, (job, spared) in enumerate(JOBS.values()):
        path = riffle.folder / f"in{number}.h5"
        write_input(path, chunks=(CHUNK, 5), compression="gzip")
        with h5py.File(path) as file:
            expected[number] = {}
            scope = {"out": expected[number], "t": file["t"][:], "x": file["x"][:]}
            exec(job, vars(np) | scope)
        ruin_chunks(path, spared)
        several += START.replace(".h5", f"{number}.h5") + job + "\n"
    result = setup.run(riffle, several).ok()
    for number, name in enumerate(JOBS):
        written = result.datasets(f"out{number}.h5")
        for dataset, values in expected[number].items():
            np.testing.assert_array_equal(written[f"/{dataset}"], values, name, strict=True)


@pytest.mark.quick
def test_a_wanted_chunk_is_read(riffle):
    write_input(riffle.folder / "in.h5", chunks=(CHUNK, 5), compression="gzip")
    ruin_chunks(riffle.folder / "in.h5", {2, 3, 4})
    riffle.run(START + JOBS["filter"][0]).fails(1, "/x", "in.h5")


@pytest.mark.quick
def test_contiguous_rows_far_from_any_kept_one_are_not_read(riffle):
    write_input(riffle.folder / "in.h5")
    (result,) = check_job(riffle, START + f"print(s=sum(x[{FAR}]))", [Setup(threads=2)])
    assert result.stage_bytes("read") <= ROWS * 8 + 2 * 65536


@pytest.mark.parametrize("setup", SETUPS)
def test_rows_that_are_scanned_or_checked_are_all_read(riffle, setup):
    write_input(riffle.folder / "in.h5", chunks=(CHUNK, 5), compression="gzip")
    job = f'out["y"] = cumsum(x, axis=0)[{FAR}]\nout["z"] = x[:, 1][cumsum(t % 2) == 9000]'
    check_job(riffle, START + job, [setup])
    looked_up = f'out["y"] = arange(99)[x[:, 0]][{FAR}]'
    with h5py.File(riffle.folder / "in.h5") as file:
        row = np.flatnonzero(file["x"][:, 0] == 99)[0]
    setup.run(riffle, START + looked_up).fails(1, f"at row {row}\n")


@pytest.mark.parametrize("setup", SETUPS)
def test_a_check_in_a_mask_names_its_own_row(riffle, setup):
    write_input(riffle.folder / "in.h5")
    job = 'out["y"] = x[(arange(31) == 7)[t // 1000]]'
    setup.run(riffle, START + job).fails(1, "31", "at row 31000\n")


@pytest.mark.quick
def test_unchunked_rows_are_not_fetched_one_by_one(riffle):
    """Skipping every other row would take a call for each, whichever way they are read."""
    words = np.array(["word"] * ROWS, object)
    for number, chunks in enumerate([(CHUNK,), None]):
        with h5py.File(riffle.folder / f"in{number}.h5", "w") as file:
            file.create_dataset("x", data=np.ones(ROWS, "i4"), chunks=chunks)
            file.create_dataset("words", data=words, dtype=h5py.string_dtype())
    job = """src, odd = open("in?.h5"), arange(80_000) % 2 == 1
print(x=sum(src["x"][odd]), words=sum(src["words"][odd] == "word"))"""
    result = riffle.run(job).ok()
    assert result.printed == {"x": ROWS, "words": ROWS}
    assert result.stage_bytes("read") > 0.99 * 2 * ROWS * (4 + len("word"))


def test_a_table_filtered_by_its_own_field_is_read_once(riffle):
    table = np.zeros(ROWS, [(f"field{i}", "i4") for i in range(20)])
    table["field3"] = np.arange(ROWS) % 3
    riffle.write("in.h5", table=table, other=np.arange(ROWS))
    job = """src, out = open("in.h5"), create("out.h5")
keep = src["table"]["field3"] > 0
out["table"], out["other"] = src["table"][keep], src["other"][keep]"""
    result = riffle.run(job).ok()
    np.testing.assert_array_equal(result.datasets()["/table"], table[table["field3"] > 0])
    assert result.stage_bytes("read") <= ROWS * (table.itemsize + 8)


@pytest.mark.parametrize(
    "setup",
    as_params(
        Setup(device="cuda", threads=3),
        Setup(device="cuda", threads=2, batch_rows=23_001),
        cuda_setup(2, rows=200_000),
    ),
)
def test_only_kept_rows_go_to_a_gpu(riffle, setup):
    rng, rows = np.random.default_rng(2), 200_000
    chance = rng.random(rows, "f4")
    chance[50_000:90_000] = 1  # some are not even read
    table = np.zeros(rows, [("flag", "u1"), ("when", "i8"), ("odd", "i2", 7)])
    for name in table.dtype.names:
        table[name] = rng.integers(0, 250, table[name].shape)
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["t"], file["table"] = chance, table
        file.create_dataset("x", data=rng.random((rows, 5)), chunks=(7001, 5), compression="gzip")
    job = """out["table"] = src["table"][t < param("cut", 0.5)]
out["y"], out["z"] = x[t < param("cut", 0.5)], x[:, 4][(t > 0.98) & (t < 1)]"""
    for cut in 0.9, 0.1:
        (result,) = check_job(riffle, START + job, [setup], {"cut": cut})
        is_sparing = result.stage_bytes("upload") < result.stage_bytes("read") / 2
        assert is_sparing == (cut == 0.1)
