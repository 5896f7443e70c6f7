"""Strings, records and times, between Riffle, NumPy and h5py."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf
from riffle import _elements

pytestmark = pytest.mark.quick

INNER = np.dtype([("at", "f4", (2,)), ("tags", "S2", (2,))])
EVENT = np.dtype([("id", ">i8"), ("inner", INNER), ("name", h5py.string_dtype()), ("ok", "?")])
NAMES = [b"", "é".encode(), b"\xff", b"a rather long name"]


def events():
    rows = np.zeros(4, EVENT)
    rows["id"], rows["name"], rows["ok"] = [7, 1, 9, 4], NAMES, [1, 0, 0, 1]
    rows["inner"]["at"], rows["inner"]["tags"] = np.arange(8).reshape(4, 2), [b"a", b"bc"]
    return rows


@pytest.fixture
def src(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with h5py.File("in.h5", "w") as f:
        f["events"], f["grid"], f["one"] = events(), events().reshape(2, 2), events()[3]
        f["fixed"], f["title"] = np.array([NAMES, NAMES]), "é"
        f.create_dataset("variable", data=NAMES, dtype=h5py.string_dtype())
        f.create_dataset("blank", (3,), h5py.string_dtype())
        f.create_dataset("references", (3,), h5py.ref_dtype)
        f["days"] = [0, 59.5, np.nan]
        f["days"].attrs["units"] = "days since 2001-01-01"
        f["packed"] = np.array([1, -1], "i2")
        f["packed"].attrs.update(scale_factor=0.5, _FillValue=np.int16(-1))
    return rf.open("in.h5")


@pytest.mark.parametrize(
    "expression",
    [
        "f['events'][:]",
        "f['events'][f['events']['id'] > 5]",
        "f['events'][:0]",
        "f['events']['inner']",
        "f['events']['inner']['tags']",
        "f['events'][2]",
        "f['events'][1]['name']",
        "f['grid'][:, 1]",
        "f['one'][()]",
        "f['fixed'][:, 1:]",
        "f['fixed'][0, 1]",
        "f['variable'][1:]",
        "f['variable'][2]",
        "f['variable'].asstr()[1]",
        "f['variable'].asstr()[:2]",
        "f['title'][()]",
        "f['title'].asstr()[()]",
        "f['blank'][:]",
    ],
)
def test_reading_gives_what_h5py_gives(src, expression):
    with h5py.File("in.h5") as f:
        expected = eval(expression, {"f": f})
    ours = eval(expression, {"f": src})
    if isinstance(expected, str | bytes):
        assert ours == expected
        return
    dtype = expected.dtype.newbyteorder("=")
    assert (ours.dtype, ours.shape) == (dtype, expected.shape)
    assert type(ours.compute()) is type(expected)
    assert_array_equal(ours.compute(), expected.astype(dtype), strict=True)


def test_results_go_back_into_h5py(src):
    rows, total = rf.compute(src["events"], src["events"]["id"].sum())
    with h5py.File("back.h5", "w") as f:
        f["rows"] = rows
        assert list(f["rows"]["name"]) == NAMES and total == 21
    assert list(src["variable"]) == NAMES


@pytest.mark.parametrize(
    "data",
    [
        events(),
        events().reshape(2, 2).T,
        np.zeros(3, [("only", "f4", (2,))]),
        np.zeros(3, np.dtype([("a", "u1"), ("b", "f8")], align=True)),
        np.array([NAMES, NAMES])[:, ::-1],
        np.array(NAMES, object),
        np.array(["é", "", "abc"]),
        np.array(["é", "abc"], "T"),
    ],
    ids=lambda data: f"{data.dtype.kind}{data.shape}",
)
def test_numpys_arrays_go_in_and_are_written(src, data):
    x = rf.asarray(data)
    assert x.shape == data.shape
    assert_array_equal(x[::-1].compute(), data[::-1].astype(x.dtype))
    assert_array_equal(x.persist().compute(), data.astype(x.dtype), strict=True)
    with rf.create("out.h5") as out:
        out["x"] = data
    with h5py.File("out.h5") as f:
        written = f["x"].asstr() if data.dtype.kind in "UT" else f["x"]
        assert_array_equal(written[:], data.astype(x.dtype))


def test_strings_and_records_as_arguments(src):
    assert rf.isin(src["variable"], np.array(["é", "b"])).tolist() == [False, True, False, False]
    assert (src["fixed"][0] == np.array(NAMES)).all()
    assert rf.unique(np.array(["b", "a", "b"])).tolist() == ["a", "b"]
    assert rf.sort(src["variable"]).tolist() == sorted(NAMES)
    made = rf.record(id=src["events"]["id"] * 2, tag=np.array([b"a", b"b", b"c", b"d"]), run=7)
    assert made[2:].tolist() == [(18, b"c", 7), (8, b"d", 7)]
    assert made.dtype == [("id", "i8"), ("tag", "S1"), ("run", "i8")]
    assert src["variable"].astype("S2").dtype == "S2"
    assert src["fixed"].astype(str)[0].tolist()[1] == "é"


def test_dtypes_and_other_libraries_arrays_as_data(src):
    pandas = pytest.importorskip("pandas")
    pair = np.dtype([("id", "i4"), ("tag", "S2")])
    with rf.create("out.h5") as out:
        out.create_dataset("texts", data=["a", "é"], dtype=h5py.string_dtype())
        out.create_dataset("pairs", data=[(1, b"a"), (2, b"bc")], dtype=pair)
        out.create_dataset("events", data=src["events"], dtype=src["events"].dtype)
        out["varying"], out["one"] = src["fixed"].astype(object), np.array("é")
        out["numbers"], out["names"] = pandas.Series([1, 2]), pandas.Series(["a", "bc"])
        out.attrs["names"] = src["variable"][:2]
        assert list(out.attrs["names"]) == ["", "é"]
    with h5py.File("out.h5") as f:
        assert f["texts"].asstr()[1] == f["one"].asstr()[()] == "é"
        assert f["pairs"].dtype == pair and f["pairs"][1]["tag"] == f["names"][1] == b"bc"
        assert list(f["events"]["name"]) == list(f["varying"][0]) == NAMES
        assert (f["varying"].dtype, list(f["numbers"])) == (object, [1, 2])


def test_what_cannot_be_carried_is_refused(src):
    assert (src["references"].dtype, src["references"].shape) == (object, (3,))
    with pytest.raises(OSError, match="references"):
        src["references"].compute()
    with pytest.raises(TypeError, match="only strings"):
        rf.asarray(np.array(["a", None]))
    with pytest.raises(ValueError, match="NUL"):
        rf.asarray(np.array(["a\0b"]))


def test_times_and_packed_numbers(src):
    assert_array_equal(rf.unpack(src["packed"], "f4"), np.array([0.5, np.nan], "f4"), strict=True)
    times = rf.decode_time(src["days"])
    expected = np.array(["2001-01-01", "2001-03-01T12", "NaT"], "M8[us]")
    assert times.dtype == expected.dtype and times.month.tolist() == [1, 3, 0]
    assert_array_equal(times.compute(), expected, strict=True)
    assert times[1].compute() == expected[1]
    assert rf.asarray(expected.astype("M8[ns]")).day.tolist() == [1, 1, 0]


def test_times_of_another_calendar(src):
    cftime = pytest.importorskip("cftime")
    with h5py.File("in.h5", "a") as f:
        f["days"].attrs["calendar"] = "360_day"
    dates = rf.decode_time(src["days"]).compute()
    assert list(dates[1:]) == [cftime.Datetime360Day(2001, 2, 30, 12), None]


def test_the_corpus_reads_as_in_h5py(corpus):
    compared = 0
    for path in sorted(corpus.glob("*.h*5*")):
        with h5py.File(path) as theirs:
            found = []
            rf.open(path).visititems(lambda *pair, found=found: found.append(pair))
            for name, x in found:
                if not isinstance(x, rf.Dataset) or not x.ndim or x.dtype.kind in "biuf":
                    continue
                if not _elements.elements_of(x).is_readable or theirs[name].dtype.kind == "c":
                    continue
                assert repr(x[:50].tolist()) == repr(theirs[name][:50].astype(x.dtype).tolist()), (
                    name
                )
                compared += 1
    assert compared > 30
