"""create(mode="a") and append, beside h5py and netCDF4."""

import os
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf
from appending import KINDS, SEEDS, random_rows


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def random_storage(rng, shape, kind):
    """Arguments of h5py's create_dataset."""
    if rng.random() < 0.3:
        return {}
    rows = int(rng.integers(1, 9))
    storage = {"chunks": (rows, *(int(rng.integers(1, n + 1)) for n in shape[1:]))}
    storage["maxshape"] = (rng.choice([None, max(shape[0], rows)]), *shape[1:])
    filters = [{}, {"compression": "gzip", "shuffle": True}, {"compression": "lzf"}]
    if kind in ("i4", ">i2"):
        filters += [{"scaleoffset": 0}, {"fletcher32": True, "fillvalue": 7}]
    return storage | filters[rng.integers(len(filters))]


def as_stored(rows):
    return rows.astype(h5py.opaque_dtype(rows.dtype)) if rows.dtype.kind == "M" else rows


def assert_holds(dataset, expected):
    found = dataset.asstr()[:] if expected.dtype == object else dataset[:]
    assert found.shape == expected.shape, dataset.name
    assert_array_equal(np.asarray(found), expected, dataset.name)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_follow_those_that_h5py_wrote(seed):
    rng, held, before = np.random.default_rng(seed), {}, {}
    with h5py.File("a.h5", "w", track_order=bool(seed % 2), userblock_size=512 * (seed % 2)) as f:
        for number, kind in enumerate(KINDS):
            shape = (int(rng.integers(0, 20)), *rng.integers(1, 5, rng.integers(3)).tolist())
            name = f"g{number % 3}/d{number}"
            held[name] = random_rows(rng, kind, shape)
            data = as_stored(held[name])
            d = f.create_dataset(name, data=data, **random_storage(rng, shape, kind))
            d.attrs["number"] = np.int16(number)
            before[name] = d.dtype, d.chunks, d.compression, d.shuffle, d.fletcher32
    for day in range(3):
        with rf.create("a.h5", mode="a") as out:
            for name, kind in zip(held, KINDS, strict=True):
                for _ in range(rng.integers(3)):
                    rows = random_rows(rng, kind, (rng.integers(25), *held[name].shape[1:]))
                    out[name].append(rows)
                    held[name] = np.concatenate([held[name], rows])
                assert out[name].shape == held[name].shape
            out[f"g0/day{day}"] = np.arange(day + 1)
        with h5py.File("a.h5") as f:
            for number, (name, (dtype, chunks, *filters)) in enumerate(before.items()):
                d = f[name]
                assert_holds(d, held[name])
                assert (d.dtype, d.compression, d.shuffle, d.fletcher32) == (dtype, *filters)
                assert chunks in (None, d.chunks) and dict(d.attrs) == {"number": number}
            assert [len(f[f"g0/day{i}"]) for i in range(day + 1)] == list(range(1, day + 2))


@pytest.mark.parametrize("shards", [None, 3])
@pytest.mark.parametrize("seed", SEEDS[:1])
def test_one_script_serves_from_the_first_day(seed, shards):
    rng = np.random.default_rng(seed)
    held, lists = {f"d{i}": [] for i in range(len(KINDS))}, []
    for day in range(3):
        with rf.create("a.h5", mode="a", shards=shards, compression="gzip") as out:
            for (name, parts), kind in zip(held.items(), KINDS, strict=True):
                for _ in range(1 + rng.integers(2)):
                    parts.append(random_rows(rng, kind, (rng.integers(9), 2)))
                    out[name].append(parts[-1])
            lengths = rng.integers(4, size=5)
            values = rng.normal(size=lengths.sum())
            lists += np.split(values, np.cumsum(lengths)[:-1])
            out["lists"].append(rf.ragged(values, lengths=lengths))
            out["means"].append(rf.asarray(values).mean())
            out["words"].append(["long " * 300, *"abcdefgh", f"day {day}"])
            assert len(out["lists"]) == len(lists) and out["means"].shape == (day + 1,)
        f = rf.open("a.h5")
        for name, parts in held.items():
            assert_holds(f[name], np.concatenate(parts))
    with h5py.File("a.h5") as f:
        assert [row.tolist() for row in f["lists"]] == [row.tolist() for row in lists]
        assert f["means"][-1] == pytest.approx(values.mean())
        assert f["words"].asstr()[9::10].tolist() == ["day 0", "day 1", "day 2"]


@pytest.mark.quick
def test_an_output_tells_what_is_there():
    with h5py.File("a.h5", "w") as f:
        f.create_dataset("g/x", data=np.arange(5), chunks=(2,)).attrs["units"] = "m"
        f.attrs["title"] = "old"
    source = rf.open("a.h5")
    with rf.create("a.h5", mode="a") as out:
        x = out["g/x"]
        assert (out.mode, list(out), list(out["g"]), "y" in out) == ("a", ["g"], ["x"], False)
        assert (len(x), x.chunks, x.attrs["units"], out.attrs["title"]) == (5, (2,), "m", "old")
        x.append([5, 6])
        x.append(7)
        assert x[-4:].tolist() == [4, 5, 6, 7] and len(source["g/x"]) == 5
        out["g/double"] = source["g/x"][:] * 2
        x.attrs["step"] = 1
        with pytest.raises(KeyError, match="append"):
            len(out["y"])
        with pytest.raises(ValueError, match="/g/x already exists"):
            out["g/x"] = [1]
        with pytest.raises(ValueError, match="require_group"):
            out.create_group("g")
        out.require_group("g").create_group("inner")
    assert source["g/x"][:].tolist() == list(range(8)) and len(source["g/double"]) == 5
    assert dict(source["g/x"].attrs) == {"step": 1, "units": "m"} and "g/inner" in source

    inode = os.stat("a.h5").st_ino
    with rf.create("a.h5", mode="a") as out:
        out["g/x"].append(np.zeros(0, int))
    with pytest.raises(ZeroDivisionError), rf.create("a.h5", mode="a") as out:
        out["g/x"].append(1), 1 / 0
    assert os.stat("a.h5").st_ino == inode and os.listdir() == ["a.h5"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("wide", np.zeros((1, 4), "f4"), r"shape \(1, 4\) to /wide, which has the shape \(2, 3\)"),
        ("wide", np.zeros(3, "f4"), r"row\[None\]"),
        ("wide", np.zeros((1, 3)), "float64 to /wide, which holds float32"),
        ("wide", [[1e300, 0, 0]], "does not fit"),
        ("wide", np.full((1, 3), 2**24 + 1), "16777217 does not fit"),
        ("small", np.array([1, 300]), "holds int8: 300 does not fit"),
        ("small", [1.5], "float64 to /small"),
        ("small", ["a"], "to /small, which holds int8"),
        ("names", ["abc", "abcd"], "more than 3 bytes"),
        ("table", np.zeros(1, [("a", "i4"), ("c", "f4")]), "cannot append"),
        ("table", np.zeros(1, [("b", "f8"), ("a", "i4")]), r"/table\['b'\], which holds float32"),
        ("days", np.array(["2020-01-01T12"], "M8[h]"), "finer"),
        ("days", [3], "cannot append int64"),
        ("one", [1], "single value"),
        ("packed", np.array([1.5]), "packed"),
        ("link", [1], "is a link"),
        ("far", [1], "is a link"),
    ],
)
def test_rows_must_fit(name, rows, message):
    with h5py.File("b.h5", "w") as f:
        f.create_dataset("x", data=[1], maxshape=(None,))
    with h5py.File("a.h5", "w") as f:
        f["wide"], f["small"], f["one"] = np.ones((2, 3), "f4"), np.ones(2, "i1"), 1
        f["names"], f["table"] = np.array([b"abc"]), np.ones(2, [("a", "i4"), ("b", "f4")])
        f["days"], f["packed"] = as_stored(np.zeros(2, "M8[D]")), np.ones(2, "i2")
        f["packed"].attrs["scale_factor"] = 0.5
        f["link"], f["far"] = h5py.SoftLink("/small"), h5py.ExternalLink("b.h5", "/x")
    before = [Path(path).read_bytes() for path in ("a.h5", "b.h5")]
    with pytest.raises(Exception, match=message), rf.create("a.h5", mode="a") as out:
        out[name].append(rows)
    assert [Path(path).read_bytes() for path in ("a.h5", "b.h5")] == before


@pytest.mark.quick
def test_rows_that_lose_nothing_are_converted():
    with h5py.File("a.h5", "w") as f:
        f["small"], f["real"], f["names"] = np.ones(1, "i1"), np.ones(1, "f4"), np.array([b"abc"])
        f["table"], f["hours"] = np.ones(1, "i4,f8"), as_stored(np.zeros(1, "M8[h]"))
    with rf.create("a.h5", mode="a") as out:
        out["small"].append(np.array([-128]))
        out["real"].append([0.1, 2])
        out["names"].append(np.array([b"xy"], "S9"))
        out["table"].append(np.array([(0.5, 3)], [("f1", "f4"), ("f0", "i8")]))
        out["hours"].append(np.array(["1970-01-02", "NaT"], "M8[D]"))
    with h5py.File("a.h5") as f:
        assert (f["small"][1], f["real"][1], f["names"][1]) == (-128, np.float32(0.1), b"xy")
        assert f["table"][1].tolist() == (3, 0.5)
        assert_array_equal(f["hours"][:], np.array([0, 24, "NaT"], "m8[h]") + np.datetime64(0, "h"))


def test_what_points_at_a_dataset_still_does_once_it_has_grown():
    with h5py.File("a.h5", "w", track_order=True, userblock_size=512) as f:
        f["z"], f["x"], f["type"] = [1.5], np.arange(4), np.dtype("f4")
        f["g/again"], f["soft"] = f["x"], h5py.SoftLink("/x")
        f["g/up"] = f["g"]
        f["far"] = h5py.ExternalLink("b.h5", "/y")
        f.attrs["ref"], f.attrs["region"] = f["x"].ref, f["x"].regionref[1:3]
        f.create_dataset("refs", data=[f["x"].ref, f["g"].ref], dtype=h5py.ref_dtype)
        f.create_dataset("typed", data=[1], dtype=f["type"])
        order = list(f)
    with open("a.h5", "r+b") as raw:
        raw.write(b"mine")
    os.chmod("a.h5", 0o640)
    with rf.create("a.h5", mode="a") as out:
        out["g/again"].append([4])
    with h5py.File("a.h5") as f:
        for x in f["x"], f["g/up/again"], f["soft"], f[f.attrs["ref"]], f[f["refs"][0]]:
            assert x == f["x"] and x[:].tolist() == [0, 1, 2, 3, 4]
        assert f["x"][f.attrs["region"]].tolist() == [1, 2] and list(f) == order
        assert (
            f.get("far", getlink=True).filename == "b.h5" and f["typed"].id.get_type().committed()
        )
    assert Path("a.h5").read_bytes()[:4] == b"mine" and os.stat("a.h5").st_mode & 0o777 == 0o640


def write_day(path, day, unlimited, units=None):
    with netCDF4.Dataset(path, "w") as f:
        f.createDimension("time", None if unlimited else 2)
        f.createDimension("station", 3)
        f.createDimension("event", None if unlimited else 1)
        time = f.createVariable("time", "i4", "time")
        time.units, time[:] = units or f"hours since 2024-03-{day:02}", [0, 12]
        rain = f.createVariable("rain", "i2", ("time", "station"), zlib=True, fill_value=-1)
        rain.scale_factor, rain[:] = 0.5 * (day > 2) + 0.5, np.full((2, 3), day)
        f.createVariable("size", "f4", "event")[:] = [day]


@pytest.mark.parametrize("unlimited", [True, False])
def test_netcdf_dimensions_stay_whole(unlimited):
    for path, day in ("a.nc", 1), ("b.nc", 2), ("c.nc", 3):
        write_day(path, day, unlimited)
    b, c = rf.open("b.nc"), rf.open("c.nc")
    times = rf.decode_time(b["time"])
    for rows, message in [
        ({"rain": b["rain"]}, "share the dimension time"),
        ({"rain": b["rain"], "time": times[:1]}, "as many rows"),
        ({"rain": b["rain"], "time": b["time"]}, "units .* differs"),
        ({"rain": c["rain"], "time": times}, "scale_factor .* differs"),
        ({"rain": b["rain"], "time": times + np.timedelta64(1, "m")}, "not a whole number"),
        ({"station": np.zeros(1, "f4")}, "axis 1 of /rain"),
    ]:
        with pytest.raises(Exception, match=message), rf.create("a.nc", mode="a") as out:
            for name in rows:
                out[name].append(rows[name])
    with rf.create("a.nc", mode="a") as out:
        out["time"].append(times)
        out["rain"].append(b["rain"])
        out["size"].append(b["size"])
    with rf.create("a.nc", mode="a") as out:
        out["copy"] = rf.open("a.nc")["rain"]
    with netCDF4.Dataset("a.nc", "a") as f:
        assert {name: len(d) for name, d in f.dimensions.items()} == dict(
            time=4, station=3, event=2
        )
        assert f["time"][:].tolist() == [0, 12, 24, 36] and f["size"][:].tolist() == [1, 2]
        assert f["rain"][:, 0].tolist() == [1, 1, 2, 2]
        assert f["copy"].dimensions == f["rain"].dimensions == ("time", "station")
    with (
        pytest.raises(ValueError, match="a dimension of"),
        rf.create("a.nc", True, mode="a") as out,
    ):
        out["time"] = [1]
    with rf.create("a.nc", mode="a", overwrite=True) as out:
        out["copy"] = "gone"
    with h5py.File("a.nc") as f:
        assert [f[user].name for user, _ in f["time"].attrs["REFERENCE_LIST"]] == ["/rain"]


def test_daily_appends_do_not_bloat_a_compressed_file():
    rng = np.random.default_rng(0)
    with h5py.File("a.h5", "w") as f:
        for name in "xy":
            f.create_dataset(name, (0,), "f8", maxshape=(None,), chunks=(2**17,), compression="lzf")
    for _ in range(40):
        with rf.create("a.h5", mode="a") as out:
            for name in out:
                out[name].append(rng.normal(size=2000))
    assert os.path.getsize("a.h5") < 1.5 * 40 * 2 * 2000 * 8


@pytest.mark.quick
def test_a_file_of_one_array_is_written_again():
    for day in range(2):
        with rf.create("a.npy", mode="a") as out:
            out.append(np.full((2, 3), day, "f4"))
            out.append([[7, 8, 9]])
    with rf.create("a.npy", mode="a") as out:
        out["any name"].append(np.zeros((1, 3), "i2"))
    assert np.load("a.npy")[:, 1].tolist() == [0, 0, 8, 1, 1, 8, 0]
    assert np.load("a.npy").dtype == "f4"
    with pytest.raises(ValueError, match="one value"), rf.create("a.npy", True, mode="a") as out:
        out["x"] = [1]


@pytest.mark.parametrize("path", ["a.parquet", "a.arrow", "a.bin"])
def test_other_formats_are_refused_from_the_first_day(path):
    with pytest.raises(NotImplementedError, match="is for HDF5, netCDF-4, Zarr and .npy"):
        rf.create(path, mode="a")
