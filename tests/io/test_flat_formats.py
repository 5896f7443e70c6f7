""".npy, raw binary and netCDF-3 files in jobs: across ranks, copied, described and written."""

import numpy as np
import pytest

netCDF4 = pytest.importorskip("netCDF4")

JOB = """
x, tokens = open("x.npy"), open("t*.bin", dtype=">u2", shape=(-1, 4), offset=2)
v = open("v.nc")["v"]
create("kept.npy")[...] = x[x[:, 0] > 0.5] * 2
create("turned.NPY")["any"] = x.T
create("sum.npy")[...] = sum(v) + sum(tokens)
create("tokens.bin")[...] = tokens[::-1]
create("table.npy")[...] = record(v=v, first=x[:, 0].astype(float32))
create("names.npy")[...] = ["a", "é温"]
create("copy.nc")["/"] = open("v.nc")
"""


@pytest.fixture
def inputs(riffle):
    rng = np.random.default_rng(3)
    x, tokens = np.asfortranarray(rng.random((3000, 5))), rng.integers(0, 60000, (50, 4), "u2")
    np.save(riffle.folder / "x.npy", x)
    for index, part in enumerate(np.split(tokens, [20])):
        (riffle.folder / f"t{index}.bin").write_bytes(b"\0\0" + part.astype(">u2").tobytes())
    v = rng.integers(-99, 99, (3000, 3), "i2")
    with netCDF4.Dataset(riffle.folder / "v.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("time", None)
        file.createDimension("x", 3)
        file.createVariable("time", "f8", "time")[:] = np.arange(3000)
        file.createVariable("v", "i2", ("time", "x"))[:] = v
        file["v"].units = "K"
    return x, tokens, v


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        pytest.param(1, [], marks=pytest.mark.quick),
        (3, ["--batch-rows", 77, "--checkpoint", "saved"]),
        pytest.param(2, ["--device", "cuda", "--collectives", "nccl"], marks=pytest.mark.gpu),
    ],
)
def test_a_job_over_all_of_them(riffle, inputs, ranks, options):
    x, tokens, v = inputs
    riffle.run(JOB, *options, ranks=ranks).ok()
    table = np.zeros(3000, [("v", "i2", 3), ("first", "f4")])
    table["v"], table["first"] = v, x[:, 0]
    expected = {
        "kept.npy": x[x[:, 0] > 0.5] * 2,
        "turned.NPY": x.T,
        "sum.npy": np.array(v.sum() + tokens.sum()),
        "table.npy": table,
    }
    for name, array in expected.items():
        np.testing.assert_array_equal(np.load(riffle.folder / name), array, strict=True)
    assert np.load(riffle.folder / "names.npy").tolist() == ["a", "é温"]
    assert (riffle.folder / "tokens.bin").read_bytes() == tokens[::-1].tobytes()
    with netCDF4.Dataset(riffle.folder / "copy.nc") as file:
        assert (file["v"].dimensions, file["v"].units) == (("time", "x"), "K")
        assert list(file.variables) == ["time", "v"] and file.dimensions["time"].isunlimited()
        np.testing.assert_array_equal(file["v"][:], v)


def test_describe_and_explain(riffle, inputs):
    listing = riffle.command("describe", "v.nc").ok().stdout
    assert "(3000, 3) int16, dimensions (time, x), unlimited along axis 0" in listing
    assert "units" in listing
    assert "(3000, 5) float64" in riffle.command("describe", "x.npy").ok().stdout
    assert "15000" in riffle.command("describe", "x.npy", "/").ok().stdout.replace(",", "")
    assert "directly on all threads" in riffle.explain(JOB).ok().stdout


@pytest.mark.parametrize(
    ("job", "code", "message"),
    [
        ('create("y.npy")', 2, "has been given no array"),
        ('y = create("y.npy")\ny["a"] = arange(3)\ny["b"] = arange(3)', 2, "its one value"),
        ('create("y.npy")[...] = arange(9)[open("x.npy")[:, 0].astype(int64) + 9]', 1, "index"),
        ('create("x.npy", overwrite=True)[...] = open("x.npy")', 2, "also an input"),
        ('create("t0.bin", overwrite=True)[...] = open("t0.bin", dtype=uint8)', 2, "also an input"),
        ('print(open("t0.bin", dtype=str))', 2, "cannot hold"),
    ],
)
def test_a_failure_leaves_nothing(riffle, inputs, job, code, message):
    before = {path.name: path.read_bytes() for path in riffle.folder.iterdir()}
    riffle.run(job).fails(code, message)
    (riffle.folder / "job.rf").unlink()
    assert {path.name: path.read_bytes() for path in riffle.folder.iterdir()} == before
