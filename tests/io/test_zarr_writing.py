"""Zarr stores that Riffle writes, read back with zarr-python, tensorstore, xarray and anndata."""

import json
import os
import shutil
import signal
import warnings

import h5py
import numpy as np
import pytest

from background import Background, unfinished
from random_zarr import NUMBERS, OTHERS, RECORD, pick, values_of, write_random_store
from resuming import stop
from setups import Setup, as_params, cuda_setup

zarr = pytest.importorskip("zarr")
pytestmark = pytest.mark.filterwarnings(
    "ignore::zarr.errors.ZarrUserWarning", "ignore::FutureWarning"
)
SEED = int(os.environ.get("ZARR_SEED", 0))
COPY = 'create("{1}"{2})["/"] = open("{0}")'


def files_of(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def assert_same(found, expected, context):
    """Texts may be stored with any length."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape, context
    if expected.dtype.names:
        assert found.dtype.names == expected.dtype.names, context
        for name in expected.dtype.names:
            assert_same(found[name], expected[name], context)
    elif expected.dtype.kind in "UTO":
        assert found.tolist() == expected.tolist(), context
    else:
        assert found.dtype == expected.dtype.newbyteorder("="), context
        assert found.tobytes() == expected.astype(found.dtype).tobytes(), context


def random_options(rng, values, version):
    options = {}
    if rng.random() < 0.7:
        options["compression"] = pick(
            rng, None, "gzip", "zlib", "zstd", "lz4", "blosc", "blosc:lz4"
        )
    if rng.random() < 0.3:
        options["shuffle"] = True
    if values.dtype.kind in "iuf" and rng.random() < 0.5:
        options["fillvalue"] = 7
        values[rng.integers(values.shape[0] + 1) :] = 7
    if version == 3 and rng.random() < 0.2:
        options["fletcher32"] = True
    if rng.random() < 0.8:
        options["chunks"] = tuple(int(rng.integers(n // 5 + 1, n + 3)) for n in values.shape)
        if version == 3 and not values.dtype.names and rng.random() < 0.6:
            options["shards"] = tuple(int(n * rng.integers(1, 4)) for n in options["chunks"])
    return options | {"order": pick(rng, "C", "F")}


def random_job(riffle, version, count):
    rng = np.random.default_rng([SEED, version])
    source = zarr.group(riffle.folder / "in.zarr")
    lines = [f'src, out = open("in.zarr"), create("out.zarr", zarr_format={version})']
    cases = {}
    for i in range(count):
        dtype = pick(rng, *NUMBERS, *OTHERS[:-1], "T", RECORD if version == 3 else "i2,S2,U2,c8")
        shape = (pick(rng, 0, 1, 23, 23, 23), *rng.integers(rng.random() > 0.1, 8, rng.integers(3)))
        values = values_of(rng, dtype, shape)
        options = random_options(rng, values, version)
        source.create_array(f"a{i}", data=values, compressors=None)
        given = "".join(f", {name}={value!r}" for name, value in options.items())
        lines.append(f'out.create_dataset("g{i % 3}/a{i}", data=src["a{i}"][::-1]{given})')
        cases[f"g{i % 3}/a{i}"] = values[::-1], options
    return "\n".join(lines), cases


@pytest.mark.parametrize("version", [2, pytest.param(3, marks=pytest.mark.quick)])
@pytest.mark.parametrize("other", as_params(Setup(3, threads=2, batch_rows=2), cuda_setup(2, 23)))
def test_random_arrays_read_back_and_do_not_depend_on_the_run(riffle, version, other):
    job, cases = random_job(riffle, version, 40)
    Setup(threads=2).run(riffle, job).ok()
    store = zarr.open_consolidated(riffle.folder / "out.zarr")
    assert store.metadata.zarr_format == version
    for name, (values, options) in cases.items():
        array = store[name]
        assert_same(array[...], values, (name, options))
        assert array.chunks == options.get("chunks", array.chunks)
        assert array.shards == options.get("shards")
        assert "fillvalue" not in options or array.fill_value == 7
    first = files_of(riffle.folder / "out.zarr")
    other.run(riffle, job, "--overwrite").ok()
    assert files_of(riffle.folder / "out.zarr") == first


@pytest.mark.parametrize("version", [2, 3])
def test_a_copy_of_a_store_keeps_it_through_every_format(riffle, version):
    expected = write_random_store(riffle.folder / "in.zarr", version, SEED, 25)
    for name in [name for name, x in expected.items() if x.dtype.names and version == 2]:
        shutil.rmtree(riffle.folder / "in.zarr" / name)  # zarr-python cannot open these again
        del expected[name]
    source = zarr.open(riffle.folder / "in.zarr")
    attributes = {"axes": [{"name": "y", "unit": None}], "mixed": [1, "a"], "n": 3, "none": []}
    source.attrs.update(attributes)
    outputs = ("copy.ZARR/", f", zarr_format={version}"), ("out.h5", "")
    riffle.run("\n".join(COPY.format("in.zarr", *output) for output in outputs)).ok()
    riffle.run(COPY.format("out.h5", "back.zarr", "")).ok()
    for path in "copy.ZARR", "back.zarr":
        copy = zarr.open(riffle.folder / path)
        for name, values in expected.items():
            found = np.asarray(copy[name][...])
            if path == "back.zarr" and (values.dtype.kind in "Mm" or values.dtype.names):
                continue  # in HDF5, times became CF's numbers, and the texts in records bytes
            assert_same(found, values, (path, name))
    copy = zarr.open(riffle.folder / "copy.ZARR")
    assert {name: copy.attrs[name] for name in attributes} == attributes
    for name, values in expected.items():
        assert (copy[name].chunks, copy[name].shards) == (source[name].chunks, source[name].shards)
        if values.dtype.kind in "iuf" and values.ndim:
            np.testing.assert_equal(copy[name].fill_value, source[name].fill_value)
    with h5py.File(riffle.folder / "out.h5") as file:
        assert json.loads(file.attrs["axes"]) == attributes["axes"]


def test_tensorstore_reads_shards_and_the_fill_value_is_left_out(riffle):
    tensorstore = pytest.importorskip("tensorstore")
    riffle.run("""
x = where(arange(40)[:, None] < 12, arange(40 * 6).reshape(40, 6), 0)
out = create("out.zarr", shards=4)
out.create_dataset("cut", data=x, chunks=(5, 3))
out.create_dataset("f", data=x, chunks=(4, 3), shards=(8, 6), order="F", compression="blosc")
create("2.zarr", zarr_format=2).create_dataset("/", data=x, chunks=(10, 6), fillvalue=0)
""").ok()
    x = np.where(np.arange(40)[:, None] < 12, np.arange(240).reshape(40, 6), 0)
    for driver, path in ("zarr3", "out.zarr/cut"), ("zarr3", "out.zarr/f"), ("zarr", "2.zarr"):
        spec = {"driver": driver, "kvstore": f"file://{riffle.folder / path}"}
        assert np.array_equal(tensorstore.open(spec).result().read().result(), x)
        chunks = [name for name in files_of(riffle.folder / path) if name[0] in "c0123"]
        assert len(chunks) == 2
    cut = zarr.open(riffle.folder / "out.zarr/cut")
    assert (cut.shards, cut.compressors[0].checksum) == ((10, 6), True)


def test_netcdf_goes_to_zarr_and_back_unchanged_for_xarray(riffle):
    xarray, rng = pytest.importorskip("xarray"), np.random.default_rng(0)
    temperature = rng.normal(size=(6, 3, 4)).round(2)
    temperature[1, 2] = np.nan
    times = np.arange("2020-01-01", "2020-01-07", dtype="M8[D]").astype("M8[ns]")
    dataset = xarray.Dataset(
        {
            "packed": (("time", "y", "x"), temperature, {"units": "K", "range": [1.5, 2.5]}),
            "plain": (("time", "y", "x"), temperature.astype("f4")),
            "count": ("y", np.arange(3, dtype="i4")),
            "name": ("y", ["a", "é", ""]),
            "crs": ((), 0, {"code": 4326}),
        },
        {"time": times, "y": [1.0, 2.0, 3.0]},
        {"title": "t"},
    )
    packing = {"dtype": "i2", "scale_factor": 0.01, "_FillValue": -999}
    encoding = {"packed": packing | {"zlib": True, "chunksizes": (2, 3, 4)}}
    dataset.to_netcdf(riffle.folder / "in.nc", encoding=encoding, unlimited_dims=["time"])
    part = """
src, out = open("{}"), create("{}")
keep = src["time"][:] >= 2
out["packed"], out["time"], out["y"] = src["packed"][keep], src["time"][keep], src["y"]
out["other"] = src["plain"][:2] * 2
"""
    first = [COPY.format("in.nc", f"{v}.zarr", f", zarr_format={v}") for v in (2, 3)]
    riffle.run("\n".join([*first, part.format("in.nc", "part.zarr")])).ok()
    second = [COPY.format(f"{v}.zarr", f"{v}.nc", "") for v in (2, 3)]
    riffle.run("\n".join([*second, part.format("3.zarr", "part.nc")])).ok()

    def load(path):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return xarray.load_dataset(
                riffle.folder / path, engine="zarr" if "zarr" in path else "netcdf4"
            )

    expected = load("in.nc")
    for path in "2.zarr", "3.zarr", "2.nc", "3.nc":
        found = load(path)
        assert "create(" in found.attrs["riffle_job"]
        found.attrs = {k: v for k, v in found.attrs.items() if not k.startswith("riffle_")}
        xarray.testing.assert_identical(found, expected)
        stored = found.packed.encoding
        assert stored.get("chunks", stored.get("chunksizes")) == (2, 3, 4)
        assert stored.get("zlib") or "gzip" in str(stored["compressors"]).lower()
    for path in "part.zarr", "part.nc":
        xarray.testing.assert_identical(load(path).packed, expected.packed[2:])


def test_no_fill_value_comes_to_mark_numbers_as_missing(riffle):
    xarray = pytest.importorskip("xarray")
    source = zarr.group(riffle.folder / "in.zarr")
    source.create_array("scalar", data=np.array(0))
    source.create_array("chosen", data=np.array([0, -1]), fill_value=-1, dimension_names=["n"])
    source.create_array("unnamed", data=np.array([5, 0, 1]))
    source.create_array("letters", data=np.array([b"ab", b"c"]), attributes={"_FillValue": "c"})
    riffle.run("""
src = open("in.zarr")
for version in 2, 3:
    out = create(f"{version}.zarr", zarr_format=version)
    out["scalar"], out["chosen"], out["part"] = src["scalar"], src["chosen"], src["unnamed"][1:]
    out["letters"] = src["letters"][:1]
""").ok()
    for version in 2, 3:
        found = xarray.load_dataset(riffle.folder / f"{version}.zarr", engine="zarr")
        values = {name: found[name].values.tolist() for name in found}
        assert values == {"scalar": 0, "chosen": [0, -1], "part": [0, 1], "letters": [b"ab"]}


def test_anndata_opens_a_copy(riffle):
    anndata, sparse = pytest.importorskip("anndata"), pytest.importorskip("scipy.sparse")
    data = anndata.AnnData(sparse.csr_matrix(np.eye(4, 3, dtype="f4")))
    data.obs["kind"] = ["a", "b", "a", "é"]
    data.obs["flag"] = [True, False, True, True]
    data.uns = {"name": "x", "n": 3, "none": None, "top": np.rec.array([("g", 1.5)], "O,f4")}
    data.write_h5ad(riffle.folder / "in.h5ad")
    riffle.run(
        COPY.format("in.h5ad", "3.zarr", "")
        + "\n"
        + COPY.format("in.h5ad", "2.zarr", ", zarr_format=2")
    ).ok()
    for path in "2.zarr", "3.zarr":
        copy = anndata.read_zarr(riffle.folder / path)
        assert copy.obs.equals(data.obs) and list(copy.var_names) == list(data.var_names)
        assert (copy.X != data.X).nnz == 0
        assert copy.uns.pop("top").tolist() == [("g", 1.5)]
        assert copy.uns == {"name": "x", "n": 3, "none": None}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('create("a.CSV")', "writes no .CSV files; it writes an HDF5 file (.h5)"),
        ('create("a.zarr/g/x")', 'write create("a.zarr", mode="a")["g/x"]'),
        ('create("a.h5", zarr_format=2)', "zarr_format is for a path that ends in .zarr"),
        ('create("a.zarr", zarr_format=2, shards=2)', "a Zarr 2 store has no use for shards="),
        ('create("a.zarr", compression="lzf")', '"blosc", "lz4" or None, not "lzf"'),
        ('out["../x"] = x', "'..' is all dots"),
        ('out["g/zarr.json"] = x', "is the name of a file of its metadata"),
        ('out["x"] = x; out["/"] = x', "already has members"),
        ('out["/"] = x; out["x"] = x', "already has its one value"),
        ('out["r"] = record(b=x, a=x[:, None] + x)', "the field 'a' of /r is an array"),
        ('out["r"] = ragged(x, lengths=[1, 3])', "write its .values and .offsets"),
        ('out.create_dataset("x", data=x, chunks=(3,), shards=(4,))', "4 is no multiple of 3"),
        ('out.create_dataset("x", data=x, shards=4)', "shards must be a tuple"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_at_its_line(riffle, line, message):
    riffle.run(f'out, x = create("out.zarr"), arange(4)\n{line}').fails(2, "job.rf:2:", message)
    assert os.listdir(riffle.folder) == ["job.rf"]


@pytest.mark.quick
def test_only_a_store_is_replaced(riffle):
    job, store = 'create("out.zarr")["g/{}"] = arange(1, 5)', riffle.folder / "out.zarr"
    riffle.run(job.format("old")).ok()
    before = files_of(store)
    riffle.run(job.format("new")).fails(1, "already exists")
    failing = job.format("new") + "\nassert sum(arange(100000)) == 0"
    riffle.run(failing, "--overwrite").fails(1)
    for foreign in "notes.txt", "g/old/c/notes", "g/old/0x", "g/more/zarr.txt":
        (store / foreign).parent.mkdir(exist_ok=True)
        (store / foreign).write_text("mine")
        riffle.run(job.format("new"), "--overwrite").fails(1, f"{foreign} in it is no part of")
        (store / foreign).unlink()
    outside = riffle.folder / "outside.zarr"
    outside.mkdir()
    (outside / "0").write_text("mine")
    (store / "link").symlink_to(outside)
    riffle.run(job.format("new"), "--overwrite").fails(1, "link in it is a symbolic link")
    (store / "link").rename(riffle.folder / "link.zarr")
    for path, reason in ("outside", "no Zarr store"), ("link", "a symbolic link"):
        riffle.run(f'create("{path}.zarr", overwrite=True)["x"] = 1').fails(1, reason)
    riffle.run('create("out.zarr", overwrite=True)["x"] = open("out.zarr/g")["old"]').fails(
        2, "also an input"
    )
    assert files_of(store) == before and files_of(outside) == {"0": b"mine"}

    store.chmod(0o750)
    riffle.run(job.format("new"), "--overwrite").ok()
    assert list(zarr.open(store)["g"]) == ["new"] and store.stat().st_mode & 0o777 == 0o750
    assert not [name for name in os.listdir(riffle.folder) if name.startswith(".")]


def test_a_killed_run_is_cleared_by_the_next_and_a_live_one_keeps_others_out(riffle):
    endless = 'create("out.zarr").create_dataset("x", data=arange(10**14) % 7 // 6)'
    brief = 'create("out.zarr")["x"] = 1'
    for number in signal.SIGTERM, signal.SIGKILL:
        with Background(riffle, Setup(), endless) as run:
            run.wait_for(lambda: any(riffle.folder.glob(".*.partial/x/c/0")))
            if number == signal.SIGKILL:
                run.signal(signal.SIGSTOP)
                riffle.run(brief).fails(1, "another run is writing out.zarr")
            run.signal(number)
            run.result().fails(143 if number == signal.SIGTERM else -number)
        assert len(unfinished(riffle.folder)) == (2 if number == signal.SIGKILL else 0)
    riffle.run(brief).ok()
    assert sorted(os.listdir(riffle.folder)) == ["job.rf", "out.zarr"]


def test_a_resumed_run_writes_the_same_bytes(riffle):
    job = """
out, i = create("out.zarr"), arange(3000)
x = where((i % 700 < 200)[:, None], 0, i[:, None] * arange(5))
out.create_dataset("x", data=x, chunks=(70, 2), shards=(840, 4))
out["words"] = array(["a", "é" * 200, ""])[i % 3]
"""
    Setup().run(riffle, job).ok()
    expected = files_of(riffle.folder / "out.zarr")
    shutil.rmtree(riffle.folder / "out.zarr")
    stop(riffle, job, 2, Setup(batch_rows=500)).fails(75)
    stop(riffle, job, 1, Setup(ranks=2, batch_rows=300)).fails(75)
    stop(riffle, job, 1000).ok()
    assert files_of(riffle.folder / "out.zarr") == expected
