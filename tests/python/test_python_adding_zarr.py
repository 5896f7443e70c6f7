"""create(mode="a") and append on Zarr stores, beside zarr-python and xarray."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import riffle as rf
from appending import SEEDS
from fault_sweep import files_under
from random_zarr import leaves_of, pick, values_of, write_random_store

zarr, xr = pytest.importorskip("zarr"), pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings(
    "ignore::zarr.errors.ZarrUserWarning", "ignore::FutureWarning"
)
VERSIONS = pytest.mark.parametrize("version", [2, 3])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_holds(array, expected):
    found = dict(leaves_of(np.asarray(array[...], expected.dtype)))
    for path, leaf in leaves_of(expected):
        np.testing.assert_array_equal(found[path], leaf, str(array.metadata), strict=True)


def documents(path):
    files = files_under(Path(path))
    return {name: json.loads(files[name]) for name in files if name.endswith((".zarray", ".json"))}


@VERSIONS
@pytest.mark.parametrize("seed", SEEDS[: max(len(SEEDS) - 1, 1)])
def test_rows_follow_those_that_zarr_python_wrote(version, seed):
    rng = np.random.default_rng(seed)
    held = write_random_store("a.zarr", version, seed, 14)
    for name, x in list(held.items()):
        if not x.ndim or (x.dtype.names and version == 2):  # zarr-python cannot open those again
            shutil.rmtree(f"a.zarr/{name}")
            del held[name]
    zarr.consolidate_metadata("a.zarr")
    before = documents("a.zarr")
    for day in range(2):
        with rf.create("a.zarr", mode="a") as out:
            for name, x in held.items():
                rows = values_of(rng, x.dtype, (pick(rng, 0, 1, 2, 9), *x.shape[1:]))
                parts = [("r", rows.real.dtype), ("i", rows.real.dtype)]
                out[name].append(rows.view(parts) if x.dtype.kind == "c" else rows)
                held[name] = np.concatenate([x, rows], dtype=x.dtype)
            out[f"g/h{day}/x"] = np.arange(day + 1)
    store, after = zarr.open_consolidated("a.zarr"), documents("a.zarr")
    for name, x in held.items():
        assert_holds(store[name], x)
        document = f"{name}/{'.zarray' if version == 2 else 'zarr.json'}"
        assert after[document] == before[document] | {"shape": list(x.shape)}
    assert [store[f"g/h{day}/x"][:].tolist() for day in range(2)] == [[0], [0, 1]]
    assert os.listdir() == ["a.zarr"] and not list(Path("a.zarr").glob(".*.partial"))


def days(first, count):
    time = np.datetime64("2024-02-27", "ns") + np.arange(first, first + count) * np.timedelta64(
        1, "D"
    )
    rain = np.arange(3.0 * first, 3 * (first + count)).reshape(count, 3) / 2
    rain[:, 1] = np.nan
    names = np.array([f"é{n}" for n in range(first, first + count)])
    variables = {"rain": (("time", "x"), rain, {"units": "mm"}), "name": ("time", names)}
    return xr.Dataset(variables, {"time": time, "x": [1, 2, 3]}, {"big": 2**70, "odd": [None, {}]})


@VERSIONS
def test_xarray_opens_its_store_after_rows_and_variables(version):
    encoding = {"rain": {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1, "chunks": (2, 2)}}
    days(0, 3).to_zarr("a.zarr", zarr_format=version, encoding=encoding, group="g")
    days(3, 4).to_zarr("b.zarr", encoding=encoding)
    zarr.consolidate_metadata("a.zarr", path="g")
    new, before = rf.open("b.zarr"), files_under(Path("a.zarr"))
    rows = {"rain": new["rain"], "time": rf.decode_time(new["time"]), "name": new["name"]}
    for wrong, message in [
        ({"name": new["name"][:1]}, "as many rows"),
        ({"name": ["abc"] * 4}, "more than 2 characters"),
        ({"time": new["time"]}, "units .* differs"),
        ({"rain": rf.unpack(new["rain"])}, "packed"),
    ]:
        with pytest.raises(Exception, match=message), rf.create("a.zarr", mode="a") as out:
            for name, x in (rows | wrong).items():
                out["g"][name].append(x)
    with pytest.raises(ValueError, match="length 4, but 3"), rf.create("a.zarr", mode="a") as out:
        out["g/more"] = new["rain"]
    os.symlink("a.zarr/g", "part.zarr")
    with pytest.raises(ValueError, match="add to the whole store"):
        rf.create("part.zarr", mode="a")
    assert files_under(Path("a.zarr")) == before

    with rf.create("a.zarr", mode="a", overwrite=True) as out:
        for name, x in rows.items():
            out["g"][name].append(x)
        out["g/x"] = [4, 5, 6]
        out["g"].create_dataset("day", data=np.arange(7), dimension_names=["time"])
        out["g/rain"].attrs["note"] = "grown"
    expected = days(0, 7).assign(day=("time", np.arange(7)), x=[4, 5, 6])
    expected["rain"].attrs["note"] = "grown"
    for path, group, is_listed in (
        ("a.zarr", "g", True),
        ("a.zarr/g", None, True),
        ("a.zarr", "g", False),
    ):
        found = xr.open_zarr(path, group=group, consolidated=is_listed, chunks=None)
        xr.testing.assert_identical(found, expected)
        assert isinstance(found.attrs["big"], int)
    days(7, 1).assign(day=("time", [7])).to_zarr("a.zarr", group="g", append_dim="time")
    assert rf.unpack(rf.open("a.zarr")["g/rain"])[:, 0].tolist() == [1.5 * n for n in range(8)]


@VERSIONS
def test_arrays_without_names_of_dimensions_grow_apart(version):
    words = ["long " * 300, *"abcdefgh"]
    for day in range(3):
        with rf.create("a.zarr", mode="a", zarr_format=version) as out:
            out["square"].append(np.full((2, 2), day))
            out["times"].append(np.array([day] * (2 + day), "M8[D]"))
            out["words"].append([*words, f"day {day}"])
            if "fixed" not in out:
                out["fixed"] = [1, 2]
    with pytest.raises(ValueError, match="already exists"), rf.create("a.zarr", mode="a") as out:
        out["fixed"] = [1]
    with rf.create("a.zarr", mode="a", overwrite=True) as out:
        out["fixed"] = np.arange(6.0)
    found = xr.open_zarr("a.zarr", consolidated=True, chunks=None)
    assert found["square"].values[:, 0].tolist() == [0, 0, 1, 1, 2, 2]
    assert found["words"].values[9::10].tolist() == ["day 0", "day 1", "day 2"]
    assert found["fixed"].values.tolist() == list(range(6)) and found["times"].shape == (9,)
    assert found["fixed"].dims[0] == found["square"].dims[0]
    assert found.attrs["riffle_additions"] == 3

    for day in range(2):
        with rf.create("one.zarr", mode="a", zarr_format=version) as out:
            out.append([[day, 7]])
    assert zarr.open_array("one.zarr")[:].tolist() == [[0, 7], [1, 7]]


def test_old_strings_keep_their_bytes_and_few_are_read():
    blobs = np.array([b"\xff", b"a\0b", b"", b"\0", b"z\0"], object)
    kind = zarr.core.dtype.VariableLengthBytes()
    zarr.create_array("a.zarr", shape=(5,), chunks=(3,), dtype=kind)[:] = blobs
    os.rename("a.zarr/c/0", "first")
    Path("a.zarr/c/0").write_text("damaged")
    with rf.create("a.zarr", mode="a") as out:
        out.append(np.array([b"\xfe", b"new"]))
    os.rename("first", "a.zarr/c/0")
    assert zarr.open_array("a.zarr")[:].tolist() == [*blobs, b"\xfe", b"new"]


def test_appends_to_an_array_of_many_chunks_read_its_metadata_once():
    """Its chunks are too many to be watched, which must not make each call start afresh."""
    zarr.group("a.zarr").create_array("x", shape=(10**6,), chunks=(100,), dtype="i8")

    def reads():
        return int(Path("/proc/self/io").read_text().split("syscr: ")[1].split()[0])

    with rf.create("a.zarr", mode="a") as out:
        before = reads()
        for n in range(300):
            out["x"].append(n)
        assert reads() - before < 300
    assert zarr.open_array("a.zarr/x")[-300:].tolist() == list(range(300))


def test_an_array_that_starts_small_gets_no_tiny_chunks():
    with rf.create("a.zarr") as out:
        out["empty"] = np.zeros((0, 3))
    with rf.create("a.zarr", mode="a") as out:
        out["few"] = [1, 2]
    assert [x.chunks[0] > 1000 for x in zarr.open_group("a.zarr").array_values()] == [True] * 2


@pytest.mark.quick
def test_what_is_not_the_stores_own_stays():
    store = zarr.group("a.zarr", zarr_format=2)
    store.create_array("x", data=np.arange(1, 7), chunks=(2,), fill_value=0)
    lossy = pytest.importorskip("numcodecs").FixedScaleOffset(0, 10, "f8", "u1")
    store.create_array("lossy", data=np.ones(3), filters=[lossy])
    document = json.loads(Path("a.zarr/x/.zarray").read_text())
    Path("a.zarr/x/.zarray").write_text(json.dumps(document | {"shape": [3]}))
    shutil.copytree("a.zarr", "b.zarr")
    os.symlink("../b.zarr/x", "a.zarr/link")
    os.symlink("a.zarr", "latest.zarr")
    os.mkdir("a.zarr/notes")
    Path("a.zarr/notes/mine.txt").write_text("mine")
    os.chmod("a.zarr/x/1", 0o600)
    before = files_under(Path())
    for name, message in ("link", "is a link"), ("notes", "no part"), ("lossy", "only reads"):
        with pytest.raises(Exception, match=message), rf.create("a.zarr", mode="a") as out:
            out[name].append([1])
    assert files_under(Path()) == before
    os.symlink("a.zarr", "plain")
    for path in "latest.zarr", "plain/", "a.zarr/x/..":
        with rf.create(path, mode="a") as out:
            out["x"].append(0)
    assert zarr.open_array("a.zarr/x")[:].tolist() == [1, 2, 3, 0, 0, 0]
    assert os.stat("a.zarr/x/1").st_mode & 0o777 == 0o600 and os.listdir("a.zarr/notes")
