"""A copy is stored as its origin was: in whole files, and as far as can apply to parts of them."""

import itertools
import re
import shutil
import subprocess

import h5py
import numpy as np
import pytest

from random_datasets import hdf5plugin as plugin
from resuming import stop
from setups import Setup, as_params, cuda_setup

quick = pytest.mark.quick
HEAD = 'src, out = open("in.h5"), create("out.h5")\n'
WHOLE = HEAD + 'out["/"] = src'
SETUPS = as_params(Setup(threads=2), Setup(ranks=3, batch_rows=17), cuda_setup(rows=100))
ONE_AND_A_BIT = 1 + np.longdouble(2) ** -60


def filters_of(dataset):
    creation = dataset.id.get_create_plist()
    return [creation.get_filter(i)[::2] for i in range(creation.get_nfilters())]


def chunks_of(dataset):
    """The corners of the chunks that are written."""
    corners = []
    dataset.id.chunk_iter(lambda chunk: corners.append(chunk.chunk_offset))
    return sorted(corners)


def storage_of(dataset):
    creation = dataset.id.get_create_plist()
    fill = creation.fill_value_defined()
    if fill == h5py.h5d.FILL_VALUE_USER_DEFINED and not dataset.dtype.hasobject:
        fill = np.asarray(dataset.fillvalue).tolist()
    return {
        "type": dataset.id.get_type(),
        "named": dataset.id.get_type().committed(),
        "shapes": (dataset.shape, dataset.maxshape, dataset.chunks),
        "layout": creation.get_layout(),
        "filters": filters_of(dataset),
        "fill": repr(fill),
        "written": len(chunks_of(dataset)) if dataset.chunks else dataset.id.get_storage_size() > 0,
    }


def assert_stored_alike(old, new, seen=()):
    assert list(old.attrs) == [name for name in new.attrs if not name.startswith("riffle_")]
    if isinstance(old, h5py.Dataset) and not old.is_virtual:
        assert storage_of(new) == storage_of(old), old.name
    if isinstance(old, h5py.Group) and old not in seen:
        assert list(new) == list(old), old.name
        for name in old:
            if isinstance(old.get(name, getlink=True), h5py.HardLink):
                assert_stored_alike(old[name], new[name], (*seen, old))


def assert_faithful(original, copy):
    """h5diff cannot pass over single attributes, so those of the record go first."""
    with h5py.File(original) as old, h5py.File(copy, "r+") as new:
        assert_stored_alike(old, new)
        for name in [name for name in new.attrs if name.startswith("riffle_")]:
            del new.attrs[name]
        size = old.userblock_size
    assert copy.read_bytes()[: size + 8] == original.read_bytes()[: size + 8]
    if shutil.which("h5diff"):
        # It reports what it cannot read, such as a filter that it lacks, for any two files.
        twin = shutil.copyfile(original, copy.with_name("twin"))
        expected, found = (
            subprocess.run(["h5diff", original, other], capture_output=True, text=True, check=False)
            for other in (twin, copy)
        )
        assert found.returncode == expected.returncode, found.stdout
        assert not re.search(r"differences found", found.stdout), found.stdout


def real_files(corpus, pattern="*"):
    folders = corpus, corpus.parent / "products"
    return [path for f in folders for path in sorted(f.glob(pattern)) if path.suffix != ".tsv"]


def copy_all(riffle, paths):
    assert paths
    job = "\n".join(f'create("{path.name}")["/"] = open("{path}")' for path in paths)
    assert "loses" not in riffle.run(job, "--no-sync").ok().stderr
    return [(path, riffle.folder / path.name) for path in paths]


def test_real_files(riffle, corpus):
    for original, copy in copy_all(riffle, real_files(corpus)):
        assert_faithful(original, copy)


def test_netcdf_edits_copies_of_real_files(riffle, corpus):
    netcdf = pytest.importorskip("netCDF4")
    for original, copy in copy_all(riffle, real_files(corpus, "*.nc")):
        with netcdf.Dataset(original) as old, netcdf.Dataset(copy, "a") as new:
            assert str(new.dimensions) == str(old.dimensions)
            assert str(new.variables) == str(old.variables)
            new.createDimension("added", 2)
            new.createVariable("added", "i4", "added")[:] = [4, 5]
        with netcdf.Dataset(copy) as new:
            assert new["added"][:].tolist() == [4, 5]


def test_pandas_reads_and_extends_a_copy(riffle, corpus):
    pandas = pytest.importorskip("pandas")
    tables = pytest.importorskip("tables")
    frame = pandas.DataFrame(
        {"n": np.arange(50), "word": list("ab") * 25, "ok": [True, False] * 25}
    )
    (made := riffle.folder / "made").mkdir()
    with pandas.HDFStore(made / "frames.h5", complib="blosc", complevel=5) as store:
        store.put("fixed", frame)
        store.append("table", frame, data_columns=True)
    frames, old_one = copy_all(riffle, [made / "frames.h5", *real_files(corpus, "pandas_*")])
    with pandas.HDFStore(frames[1]) as store:
        store.append("table", frame[:3])
        assert store["fixed"].equals(frame)
        assert store.select("table", "n < 2").equals(frame.iloc[[0, 1, 0, 1]])
    found = []
    for path in old_one:  # pandas no longer reads its pickles
        with tables.open_file(path) as file:
            found.append([table.read().tobytes() for table in file.walk_nodes("/", "Table")])
    assert found[0] and found[1] == found[0]


@pytest.mark.filterwarnings("ignore")  # of their old formats
def test_anndata_and_pynwb_read_copies(riffle, corpus):
    anndata, pynwb = pytest.importorskip("anndata"), pytest.importorskip("pynwb")
    cells, session = copy_all(riffle, real_files(corpus, "*.h5ad") + real_files(corpus, "*.nwb"))
    old, new = map(anndata.read_h5ad, cells)
    assert str(new) == str(old) and new.obs.equals(old.obs) and new.to_df().equals(old.to_df())
    found = []
    for path in session:
        with pynwb.NWBHDF5IO(path, "r", load_namespaces=True) as file:
            found.append({key: item.name for key, item in file.read().objects.items()})
    assert found[0] and found[1] == found[0]


def write_varied(riffle):
    rng = np.random.default_rng(3)
    with h5py.File(riffle.folder / "in.h5", "w", track_order=True, userblock_size=1024) as file:
        how = {"compression": "gzip", "compression_opts": 7, "shuffle": True, "fletcher32": True}
        grid = file.create_dataset(
            "grid", (100, 30), ">f4", chunks=(8, 7), maxshape=(None, 40), fillvalue=-9, **how
        )
        grid[:40], grid[90:, 20:] = rng.integers(0, 9, (40, 30)), 2
        file.create_dataset(
            "across", data=rng.random((100, 3)), chunks=(9, 16), maxshape=(100, None)
        )
        file.create_dataset("line", data=np.arange(100), fillvalue=7, track_order=True)
        file["line"].attrs.update({name: 1 for name in "zyxwvutsrqpo"})
        file.create_dataset("never", (100,), "i2", fillvalue=5)
        file.create_dataset("vast", (10**6, 10**6), "u1", chunks=(10, 10))[-1, 70] = 3
        file.create_dataset("offset", data=rng.random(100), scaleoffset=3)
        file.create_dataset("words", (100,), h5py.string_dtype(), chunks=(9,), maxshape=(None,))
        file["words"][20:23] = ["a", "größe", ""]
        file.create_dataset("ragged", (3,), h5py.vlen_dtype("i2"), compression="gzip")[1] = [1, 2]
        file["long"], file["one"] = np.arange(100) + ONE_AND_A_BIT, ONE_AND_A_BIT
        file.create_dataset("arrays", (100,), ("i4", (2,)))[...] = rng.integers(0, 9, (100, 2))
        file["kind"] = np.dtype([("a", "i2"), ("b", "f8")])
        file.create_dataset("table", data=np.ones(100, file["kind"].dtype), dtype=file["kind"])
        file["table"].attrs.create("row", file["table"][0], dtype=file["kind"])
        group = file.create_group("group", track_order=True)
        group["z"], group["again"], group["a/b"], group["m"] = 1, file["line"], [1, 2], "text"
        file["alias"], file["soft"] = group, h5py.SoftLink("/grid")
        file.attrs["to"], file.attrs["part"] = group["again"].ref, grid.regionref[2:4, :3]
    with open(riffle.folder / "in.h5", "r+b") as file:
        file.write(b"#!/bin/sh\n" * 100)


@pytest.mark.parametrize("setup", [pytest.param(Setup(), marks=quick), *SETUPS[1:]])
def test_a_whole_file(riffle, setup):
    write_varied(riffle)
    job = WHOLE + '\nout["alias/a/c"] = out["alias/again"][:2]'
    assert not setup.run(riffle, job).ok().stderr
    with (
        h5py.File(riffle.folder / "in.h5") as old,
        h5py.File(riffle.folder / "out.h5", "r+") as new,
    ):
        assert new.pop("group/a/c")[()].tolist() == [0, 1]
        assert_stored_alike(old, new)
        assert new["alias"] == new["group"] and new["group/again"] == new["line"]
        assert new["table"].attrs.get_id("row").get_type().committed()
        assert new["vast"][-1, 69:72].tolist() == [0, 3, 0] and new["one"][()] == ONE_AND_A_BIT
        assert new["ragged"][1].tolist() == [1, 2] and new[new.attrs["to"]] == new["line"]
        for name in "grid", "across", "line", "never", "offset", "words", "long", "arrays", "table":
            np.testing.assert_array_equal(new[name][()], old[name][()], name)
    assert (riffle.folder / "out.h5").read_bytes()[:1000] == b"#!/bin/sh\n" * 100


@quick
def test_unwritten_chunks_that_libhdf5_has_just_read(riffle):
    """With a later unlimited axis and no filter, the pass reads through libhdf5 and its cache."""
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        for name, value in {"numbers": 7, "strings": "a"}.items():
            dtype = h5py.string_dtype() if name == "strings" else "i4"
            shape = {"shape": (150, 3), "chunks": (50, 3), "maxshape": (150, None)}
            file.create_dataset(name, dtype=dtype, **shape)[100:] = value
    riffle.run(WHOLE + '\nprint(n=count_nonzero(src["strings"] == "a"))').ok()
    with h5py.File(riffle.folder / "in.h5") as old, h5py.File(riffle.folder / "out.h5") as new:
        assert_stored_alike(old, new)
        assert all(np.array_equal(old[name], new[name]) for name in old)


def test_references_to_regions_in_a_whole_file(riffle):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["x"] = np.arange(20).reshape(4, 5)
        file.attrs["part"] = file["x"].regionref[1:3, 4:]
        file.create_dataset("parts", (9000,), h5py.regionref_dtype)[-1] = file["x"].regionref[3]
    assert not riffle.run(WHOLE, "--quiet").ok().stderr
    with h5py.File(riffle.folder / "out.h5") as file:
        part, last = file.attrs["part"], file["parts"][-1]
        assert file[part][part].tolist() == [[9], [14]] and file[last][last].sum() == 85
        assert not file["parts"][0]


@pytest.mark.parametrize("setup", SETUPS)
def test_some_rows(riffle, setup):
    write_varied(riffle)
    job = """keep = src["line"][:] % 10 > 0
for name in ["words", "across", "grid", "line", "table", "offset"]:
    out[name] = src[name][keep]
out["column"] = src["grid"][:, 3]
"""
    setup.run(riffle, HEAD + job).ok()
    keep = np.arange(100) % 10 > 0
    with (
        h5py.File(riffle.folder / "in.h5") as old,
        h5py.File(riffle.folder / "out.h5", "r+") as new,
    ):
        assert list(new)[:3] == ["words", "across", "grid"] and new.userblock_size == 0
        for name in "words", "across", "grid", "line", "table", "offset":
            np.testing.assert_array_equal(new[name], old[name][()][keep], name)
            assert list(new[name].attrs) == list(old[name].attrs)
        for name, most in {"words": (None,), "across": (90, None), "grid": (None, 40)}.items():
            assert (new[name].chunks, new[name].maxshape) == (old[name].chunks, most)
        grid = new["grid"]
        assert filters_of(grid) == filters_of(old["grid"]) == filters_of(new["column"])
        assert (grid.fillvalue, new["line"].fillvalue, new["line"].chunks) == (-9, 7, None)
        assert {row for row, _ in chunks_of(grid)} == {0, 8, 16, 24, 32, 80, 88}
        assert (new["offset"].scaleoffset, new["offset"].compression) == (None, "gzip")
        grid.resize((96, 35))
        assert (grid[90:] == -9).all() and (grid[:, 30:] == -9).all()


@pytest.mark.parametrize("setup", SETUPS[:2])
def test_joined_sharded_and_trial_copies(riffle, setup):
    write_varied(riffle)
    job = """src, out = open(["in.h5", "in.h5"]), create("out.h5", shards=3)
out["grid"], out["long"], out["one"] = src["grid"], src["long"], src["one"]
out.create_dataset("packed", data=src["long"], chunks=(7,), compression="gzip")
"""
    setup.run(riffle, job, "--limit-rows", 170).ok()
    with h5py.File(riffle.folder / "in.h5") as old, h5py.File(riffle.folder / "out.h5") as new:
        for name, source in {"grid": "grid", "long": "long", "packed": "long"}.items():
            np.testing.assert_array_equal(new[name], np.concatenate([old[source]] * 2)[:170], name)
        assert new["one"][()] == ONE_AND_A_BIT and new.attrs["riffle_limit_rows"] == 170
        assert (new["grid"].fillvalue, new["grid"].maxshape) == (-9, (None, 40))
        with h5py.File(riffle.folder / "out.1-of-3.h5") as shard:
            assert filters_of(shard["grid"]) == filters_of(old["grid"])
            assert shard["grid"].chunks == (8, 7) and (0, 0) not in chunks_of(shard["grid"])


@quick
def test_what_the_job_sets_replaces_what_the_copy_had(riffle):
    write_varied(riffle)
    wanted = {
        "compression='lzf'": ((8, 7), "lzf", False, True),
        "compression=None": ((8, 7), None, False, True),
        "chunks=(5, 30)": ((5, 30), "gzip", True, True),
        "shuffle=False": ((8, 7), "gzip", False, True),
        "fletcher32=False": ((8, 7), "gzip", True, False),
        "chunks=False": (None, None, False, False),
    }
    job = "".join(f'out.create_dataset("{how}", data=src["grid"], {how})\n' for how in wanted)
    result = riffle.run(HEAD + job).ok()
    assert ("/", "riffle_limit_rows") not in result.attributes()
    with h5py.File(riffle.folder / "in.h5") as old, h5py.File(riffle.folder / "out.h5") as new:
        for how, d in new.items():
            assert (d.chunks, d.compression, d.shuffle, d.fletcher32) == wanted[how], how
            assert d.fillvalue == -9 and np.array_equal(d, old["grid"])


@quick
@pytest.mark.skipif(not plugin, reason="needs hdf5plugin")
def test_filters_of_plugins_are_encoded_again(riffle):
    filters = [
        plugin.Blosc(name, 7, how) for name, how in [("blosclz", 1), ("zstd", 2), ("lz4", 0)]
    ]
    filters += [plugin.Bitshuffle(n, name) for n, name in [(0, "lz4"), (64, "zstd"), (0, "none")]]
    filters += [plugin.Zstd(9), plugin.LZ4(), {"compression": "lzf"}]
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        for (i, how), dtype in itertools.product(enumerate(filters), ["u1", "f8", "i2,u1"]):
            values = (np.arange(9000) // 50).astype(dtype)
            file.create_dataset(f"{i}{dtype}", data=values, chunks=(4099,), **how)
    riffle.run(HEAD + "for name, d in src.items():\n    out[name] = d[1:]").ok()
    with h5py.File(riffle.folder / "in.h5") as old, h5py.File(riffle.folder / "out.h5") as new:
        for name, dataset in old.items():
            assert np.array_equal(new[name], dataset[1:]), name
            assert filters_of(new[name]) == filters_of(dataset), name
            assert new[name].id.get_storage_size() < 1.5 * dataset.id.get_storage_size(), name


def test_wide_rows_keep_their_chunks(riffle):
    values = (np.arange(3 * 2_100_001) % 5).astype("u1").reshape(3, -1)
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        how = {"chunks": (2, 400_000), "maxshape": (None, None), "compression": "lzf"}
        file.create_dataset("x", data=values, fillvalue=9, **how)
    riffle.run(HEAD + 'out["all"], out["some"] = src["x"], src["x"][:, 1:]', "--no-sync").ok()
    with h5py.File(riffle.folder / "out.h5", "r+") as file:
        for name, wanted in {"all": values, "some": values[:, 1:]}.items():
            assert file[name].chunks == (2, 400_000) and np.array_equal(file[name], wanted)
            file[name].resize((4, 2_100_100))
            assert (file[name][3] == 9).all() and (file[name][:, 2_100_001:] == 9).all()


def test_tall_chunks_are_kept_under_a_small_budget(riffle):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        for name in "ab":
            ones = np.ones((2000, 2000), "f4")
            file.create_dataset(name, data=ones, chunks=(2000, 10), compression="lzf")
    job = HEAD + 'out["a"], out["b"], out["whole"] = src["a"][1:], src["b"][1:], src["a"]'
    riffle.run(job, "--memory", "96M", "--threads", 1, "--no-sync").ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert file["a"].chunks == (1999, 10) and file["whole"].chunks == (2000, 10)
        assert all((dataset[()] == 1).all() for dataset in file.values())


@pytest.mark.parametrize("copy", ['src["grid"]', 'src["grid"][3:]'], ids=["moved", "encoded"])
def test_a_copy_is_stopped_and_resumed(riffle, copy):
    write_varied(riffle)
    job = f'{HEAD}out["grid"] = {copy}'
    for ranks in 1, 2:
        stop(riffle, job, 2, Setup(ranks, batch_rows=11)).fails(75)
    stop(riffle, job, 0).ok()
    with h5py.File(riffle.folder / "in.h5") as old, h5py.File(riffle.folder / "out.h5") as new:
        assert np.array_equal(new["grid"], old["grid"][-len(new["grid"]) :])
        assert not [row for row, _ in chunks_of(new["grid"]) if 40 <= row < 80]


def test_a_netcdf_copy_keeps_short_variables_and_can_grow(riffle):
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset(riffle.folder / "in.h5", "w") as file:
        file.createDimension("step", None)
        file.createVariable("long", "i4", "step", zlib=True, fletcher32=True)[:] = np.arange(6)
        file.createVariable("short", "f4", "step", fill_value=-1)[:2] = [7, 8]
        file.createVariable("name", str, "step")[1] = "one"
    job = """part = create("part.h5")
part["step"], part["long"], part["name"] = src["step"], src["long"][2:], src["name"][2:]
"""
    riffle.run(WHOLE + "\n" + job).ok()
    assert_faithful(riffle.folder / "in.h5", riffle.folder / "out.h5")
    for name, first in {"out.h5": 0, "part.h5": 2}.items():
        with netcdf.Dataset(riffle.folder / name, "a") as file:
            rows = len(file.dimensions["step"])
            file["long"][rows + 1] = 9
            assert file["long"][:].tolist() == [*range(first, 6), None, 9]
            assert file["name"][-1] == ""
