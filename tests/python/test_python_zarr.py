"""Zarr stores from Python: attributes, changes between computations, pickles and xarray."""

import pickle
import time

import numpy as np
import pytest

import riffle as rf

zarr = pytest.importorskip("zarr")
pytestmark = pytest.mark.filterwarnings("ignore")


def test_attributes_are_as_json_has_them(tmp_path):
    attributes = {"tree": [{"a": [1, 2.5], "b": None}], "none": None, "mixed": [1, "a", [2]]}
    zarr.group(tmp_path / "a.zarr", attributes=attributes | {"shape": [3, 4], "words": ["a", "b"]})
    found = dict(rf.open(tmp_path / "a.zarr").attrs)
    assert found.pop("shape").tolist() == [3, 4] and found.pop("words").tolist() == ["a", "b"]
    assert found == attributes


@pytest.mark.parametrize("rows", [40, 5000], ids=["few chunks", "many"])
def test_each_computation_sees_the_store_as_it_is(tmp_path, rows):
    options = {"shape": (rows,), "chunks": (4,), "dtype": "i1", "compressors": None}
    stored = zarr.group(tmp_path / "a.zarr").create_array("x", **options)
    stored[:8] = 1
    time.sleep(0.02)  # so that the files' times tell later changes apart
    source = rf.open(tmp_path / "a.zarr")
    total = source["x"][:40].sum()
    assert int(total) == 8
    (tmp_path / "a.zarr/x/c/1").write_bytes(bytes([2] * 4))
    assert int(total) == 12
    stored[:4], stored[20] = 0, 5
    assert int(pickle.loads(pickle.dumps(total))) == int(total) == 13
    stored.resize((rows + 1,))
    zarr.create_array(tmp_path / "a.zarr/y", data=np.arange(2))
    assert len(source["x"]) == rows + 1 and list(source) == ["x", "y"]


@pytest.mark.parametrize("version", [2, 3])
def test_xarray_opens_stores_as_its_own_engine_does(tmp_path, version):
    xr = pytest.importorskip("xarray")
    from riffle._xarray_backend import Backend

    heat = np.array([[1.5, np.nan], [0.25, 3], [np.nan, -2]])
    days = np.arange("2001-02-27", "2001-03-02", dtype="M8[D]").astype("M8[ns]")
    variables = {
        "packed": (("time", "x"), heat, {"units": "K", "notes": {"a": [1]}, "one": [1]}),
        "plain": (("time", "x"), heat.astype("f4")),
        "flag": ("time", [True, False, True]),
        "name": ("time", ["a", "bé", ""]),
        "code": ("time", [b"a", b"bc", b"d"]),
        "wave": ("time", [1j, 2, 3]),
        "level": ((), 3),
    }
    whole = xr.Dataset(variables, {"time": days, "x": ["left", "right"]}, {"title": "t"})
    encoding = {"packed": {"dtype": "i2", "scale_factor": 0.25, "_FillValue": -99}}
    encoding["time"] = {"units": "days since 2001-01-01"}
    for i, rows in enumerate([slice(0, 1), slice(1, 3)]):
        whole.isel(time=rows).to_zarr(
            tmp_path / f"{i}.zarr", zarr_format=version, encoding=encoding
        )
    ours = xr.open_dataset(tmp_path / "1.zarr", engine=Backend)
    xr.testing.assert_identical(ours.load(), xr.open_zarr(tmp_path / "1.zarr", chunks=None))
    xr.testing.assert_equal(xr.open_dataset(str(tmp_path / "*.zarr"), engine=Backend).load(), whole)


@pytest.mark.parametrize("changed", ["chunk", "attribute", "other chunk"])
def test_a_change_after_an_assignment_is_an_error(tmp_path, changed):
    stored = zarr.group(tmp_path / "a.zarr").create_array("x", data=np.ones(8), chunks=(2,))
    total = rf.open(tmp_path / "a.zarr")["x"][:4].sum()
    out = rf.create(tmp_path / "out.h5")
    out["total"] = total
    if changed == "attribute":
        stored.attrs["scale_factor"] = 2
    else:
        stored[0 if changed == "chunk" else 7] = 5
    now = 8 if changed == "chunk" else 4
    assert total == now
    if changed == "other chunk":
        out.close()
        assert rf.open(tmp_path / "out.h5")["total"][()] == 4
    else:
        with pytest.raises(OSError, match="was changed"):
            out.close()
        out.discard()
    assert total == now


def test_a_change_to_one_of_many_arrays_is_seen_at_once(tmp_path):
    path = tmp_path / "many.zarr"
    with rf.configure(no_sync=True), rf.create(path) as out:
        for i in range(200):
            out[f"d{i}"] = np.arange(i + 1)
    time.sleep(0.02)  # or the files would be too new to be relied on
    arrays = dict(rf.open(path).items())
    assert not any("unit" in d.attrs for d in arrays.values())
    zarr.open_array(path / "d7").attrs["unit"] = "m"
    assert arrays["d7"].attrs["unit"] == "m"


def test_a_store_is_written_and_replaced(tmp_path):
    x, path = np.arange(60.0).reshape(10, 6), tmp_path / "a.zarr"
    options = {"chunks": (2, 3), "shards": (4, 6), "dimension_names": ("t", None), "fill_value": 5}
    with rf.create(path) as out:
        out.create_dataset("g/x", data=rf.asarray(x) * 2, **options).attrs["n"] = 1
    stored = zarr.open(path)["g/x"]
    assert np.array_equal(stored[:], x * 2) and stored.attrs["n"] == 1
    assert (stored.shards, stored.fill_value) == ((4, 6), 5)
    assert stored.metadata.dimension_names == ("t", None)
    with pytest.raises(FileExistsError):
        rf.create(f"{path}/")
    with rf.create(path, overwrite=True, zarr_format=2) as out:
        out[...] = x
    assert np.array_equal(zarr.open_array(path, zarr_format=2)[:], x)
