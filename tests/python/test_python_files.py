"""riffle.open and riffle.create, beside h5py."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf
from launchers import run_script

pytestmark = pytest.mark.quick

X = np.arange(24.0).reshape(8, 3)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with h5py.File("in.h5", "w") as f:
        f["x"], f["n"], f["g/deep/y"] = X, 7, np.arange(5, dtype=">i2")
        f.create_dataset(
            "g/z", data=X, chunks=(2, 3), maxshape=(None, 3), compression=3, shuffle=True
        )
        f["g/same"], f["g/up"] = f["x"], f["g"]
        f["soft"], f["broken"] = h5py.SoftLink("/g"), h5py.SoftLink("/nowhere")
        f["type"] = np.dtype("f4")
        f["rows"] = np.arange(8) * 10
        f["rows"].make_scale("rows")
        f["x"].dims[0].attach_scale(f["rows"])
        f["x"].attrs["units"] = "m"
        f.attrs.update(
            count=np.int32(3), flag=True, box=X[:2], title="é", names=["a", "bc"], none=np.zeros(0)
        )
    return tmp_path


def write(path, **datasets):
    with h5py.File(path, "w") as f:
        f.update(datasets)


def read(path, name):
    with h5py.File(path) as f:
        return f[name][()]


def test_groups_are_as_in_h5py():
    with rf.open(Path("in.h5")) as ours, h5py.File("in.h5") as theirs:
        for group in "/", "g", "soft/deep":
            assert list(ours[group]) == list(ours[group].keys()) == list(theirs[group])
            assert len(ours[group]) == len(theirs[group])
        for name in "x", "g/deep/y", b"g", "/g/./z", "nothing", "x/y", "":
            assert (name in ours) == (name in theirs)
        kinds = [[type(member).__name__ for member in f.values()] for f in (ours, theirs)]
        assert kinds[0] == kinds[1] and "NoneType" in kinds[0] and "Datatype" in kinds[0]
        visited = [[], []]
        for f, names in zip((ours, theirs), visited, strict=True):
            f.visit(names.append)
        assert visited[0] == visited[1]
        assert ours.visititems(lambda name, x: name if name.endswith("y") else None) == "g/deep/y"
        y = ours["g"]["deep/y"]
        assert (y.name, y.parent, y.file) == ("/g/deep/y", ours["g/deep"], ours)
        assert ours.get("nothing", 4) == 4 and ours["g"]["/n"][()] == 7
        assert ours._ipython_key_completions_() == list(theirs)
        assert repr(ours["g"]) == "<riffle.Group '/g', 4 members: deep, same, up, z>"
        assert repr(y).startswith("<riffle.Dataset '/g/deep/y' shape=(5,), dtype=int16")


def test_a_group_with_many_members():
    write("many.h5", **{f"n{i}": i for i in range(600)})
    assert list(rf.open("many.h5")) == sorted(f"n{i}" for i in range(600))


def test_datasets_have_h5pys_properties():
    ours = rf.open("in.h5")
    properties = "shape dtype ndim size nbytes chunks maxshape compression compression_opts"
    with h5py.File("in.h5") as theirs:
        for name in "x", "g/z", "n":
            assert isinstance(ours[name], rf.Array)
            assert_array_equal(ours[name], theirs[name])
            for key in *properties.split(), "shuffle", "fletcher32":
                assert getattr(ours[name], key) == getattr(theirs[name], key), (name, key)
    assert ours["x"].scales == ("/rows", None)
    assert ours["x"].dims[0][0].name == "/rows" and len(ours["x"].dims[1]) == 0


def test_attributes_are_real_values():
    ours = rf.open("in.h5")
    with h5py.File("in.h5") as theirs:
        assert list(ours.attrs) == list(theirs.attrs) and len(ours.attrs) == 6
        for name, value in ours.attrs.items():
            assert type(value) is type(theirs.attrs[name])
            assert_array_equal(value, theirs.attrs[name], strict=name != "title")
    attributes = dict(ours["x"].attrs)
    assert attributes["units"] == "m" and "references" in repr(attributes["DIMENSION_LIST"])
    assert "count" in ours.attrs and ours.attrs.get("nothing") is None


@pytest.mark.parametrize(
    "statement",
    [
        "f['nothing']",
        "f['broken']",
        "f['']",
        "f[1]",
        "1 in f",
        "f.attrs['nothing']",
        "f.attrs[None]",
        "f['new'] = 1",
        "f.create_group('new')",
        "f['x'][0] = 1",
        "f.attrs['new'] = 1",
        "open('nothing.h5')",
        "open('.')",
        f"open({__file__!r})",
        "open(3)",
        "f.close(); f['x']",
        "f.close(); list(f)",
        "f.close(); f.attrs",
        "x = f['x']; f.close(); x[:]",
        "x = f['x']; f.close(); x.shape",
        "a = f.attrs; f.close(); a['count']",
        "out['a'] = 1; out['a'] = 2",
        "out['a'] = 1; out.create_dataset('a', data=2)",
        "out['a'] = 1; out.require_group('a')",
        "out.create_group('a'); out.create_group('a')",
        "out['a']",
        "out['a'] = {}",
        "out['a'] = None",
        "out['a'] = object()",
        "out.attrs['a'] = {}",
        "out.close(); out['a'] = 1",
        "create('nowhere/out.h5')",
        "create('in.h5')",
    ],
)
def test_mistakes_raise_what_h5py_raises(statement):
    def failure(open_, create):
        with open_("in.h5") as f, create(f"{open_.__name__}.h5") as out:
            with pytest.raises(Exception) as caught:
                exec(statement, {"f": f, "out": out, "open": open_, "create": create})
            return caught.type

    def create(path):  # libhdf5 would first find that in.h5 is open
        return h5py.File(path, "w-") if path != "in.h5" else open(path, "x")

    expected = failure(h5py.File, create)
    assert issubclass(failure(rf.open, rf.create), expected)


def test_a_dataset_refuses_changes_and_outlives_its_file_as_an_array():
    with rf.open("in.h5") as f:
        x, rows = f["x"], f["x"][:]
        with pytest.raises(OSError, match="cannot be changed"):
            x += 1
    assert not f and "closed" in repr(f) and "closed" in repr(x)
    assert_array_equal(rows, X)


def test_many_files_and_relative_paths(folder, monkeypatch):
    odd = folder / "run[1]"
    odd.mkdir()
    monkeypatch.chdir(odd)
    for i in 2, 10:
        write(f"p{i}.h5", x=[i])
    write("other.h5", y=[0])
    Path("list.txt").write_text("p10.h5\np2.h5\n")
    opened = [rf.open("p*.h5"), rf.open("@list.txt"), rf.open(sorted(Path().glob("p*")))]
    skipping = rf.open(["other.h5", b"p2.h5"], missing="skip")
    out = rf.create("out.h5")
    monkeypatch.chdir(folder)
    assert [f["x"].tolist() for f in opened] == [[2, 10], [10, 2], [10, 2]]
    assert skipping["x"].tolist() == [2]
    assert [f.filename for f in opened[0].files] == [str(odd / "p2.h5"), str(odd / "p10.h5")]
    out.close()
    assert (odd / "out.h5").exists()


def test_a_changed_file_is_never_served_from_memory():
    write("a.h5", x=np.arange(3), gone=1, kind=1)
    f = rf.open("a.h5")
    x, doubled = f["x"], f["x"] * 2
    assert (x.shape, x.dtype, int(x.sum()), len(x[x > 0]), f["kind"].shape) == (
        (3,),
        "i8",
        3,
        2,
        (),
    )
    write("a.h5", x=np.ones((4, 2), "f4"), **{"kind/inner": 1})
    assert (doubled.shape, x.dtype, int(x.sum())) == ((4, 2), "f4", 8)
    assert list(f) == ["kind", "x"] and isinstance(f["kind"], rf.Group)
    for count in range(3):
        with h5py.File("a.h5", "a") as edited:
            edited.attrs["count"], edited.attrs["kind"] = count, ["text", 1.5, ["a"]][count]
        assert (f.attrs["count"], f.attrs["kind"]) == (count, ["text", 1.5, ["a"]][count])
    os.remove("a.h5")
    with pytest.raises(FileNotFoundError):
        _ = x.shape


def test_writing():
    src = rf.open("in.h5")
    x = src["x"]
    with rf.create("out.h5", compression="gzip") as out:
        out["a/kept"] = x[x[:, 0] > 10]
        out["number"], out["text"], out["list"], out["mean"] = 3, "é", [1.5, 2], x.mean()
        plain = out.create_dataset("plain", (3, 8), "i2", X, compression=None)
        plain.attrs.update({"top": x.max()}, names=np.array(["a", "b"]))
        plain.attrs.create("pair", [1, 2], dtype="u1")
        scale = out.require_group("a").create_dataset("scale", data=np.arange(3), chunks=(2,))
        scale.make_scale("s")
        plain.dims[0].attach_scale(scale)
        out["copy"] = src["g/deep"]
        src.copy("g/z", out)
        out.attrs.update(src.attrs)
        assert not os.path.exists("out.h5")
    with h5py.File("out.h5") as f:
        assert_array_equal(f["a/kept"], X[4:])
        assert (f["a/kept"].compression, f["a/kept"].attrs["units"]) == ("gzip", "m")
        assert (f["number"][()], f["text"][()].decode(), f["mean"][()]) == (3, "é", X.mean())
        plain = f["plain"]
        assert (plain.compression, plain.shape, plain.dtype) == (None, (3, 8), "i2")
        assert plain.attrs["top"] == 23 and list(plain.attrs["names"]) == ["a", "b"]
        assert plain.attrs["pair"].dtype == "u1" and plain.dims[0][0].chunks == (2,)
        assert (f["copy/y"].dtype, f["z"].maxshape, f.attrs["title"]) == (">i2", (None, 3), "é")


def test_what_was_assigned_can_be_read_back():
    with rf.create("a.h5") as a, rf.create("b.h5") as b:
        a["g/x"] = rf.open("in.h5")["x"] + 1
        a.attrs["top"] = a["g/x"].max()
        a["copy"] = rf.open("in.h5")["g/deep"]
        assert (a["g/x"].shape, float(a["g"]["x"].sum()), a.attrs["top"]) == ((8, 3), 300, 24)
        assert a["copy/y"].tolist() == [0, 1, 2, 3, 4] and list(a) == ["copy", "g"]
        b["twice"] = later = a["g/x"] * 2
        assert os.listdir() == ["in.h5"]
    assert_array_equal(read("b.h5", "twice"), 2 * X + 2)
    assert_array_equal(later, 2 * X + 2)


def test_a_block_is_one_plan_and_compute_joins_blocks():
    class Counted:
        shape, dtype, read_only, rows_read = X.shape, X.dtype, True, 0

        def __getitem__(self, rows):
            Counted.rows_read += len(X[rows])
            return X[rows]

    x = rf.asarray(Counted())
    with rf.create("a.h5") as a, rf.create("b.h5") as b:
        a["x"], a["y"], b["z"] = x + 1, x * 2, x - 1
        assert Counted.rows_read == 0
        assert rf.compute(a, b, x.sum()) == (None, None, X.sum())
        assert not a and not b
    assert Counted.rows_read == len(X)
    assert_array_equal(read("b.h5", "z"), X - 1)


def test_whole_or_nothing():
    with pytest.raises(ZeroDivisionError), rf.create("out.h5") as out:
        out["x"] = X
        raise ZeroDivisionError
    with pytest.raises(IndexError), rf.create("in.h5", overwrite=True) as out:
        out["x"] = rf.arange(5)[rf.arange(9) + 1]
    assert os.listdir() == ["in.h5"] and not out
    assert_array_equal(read("in.h5", "x"), X)


def test_overwriting_is_for_one_file():
    with pytest.raises(FileExistsError, match="overwrite=True"):
        rf.create("in.h5")
    with pytest.raises(TypeError):
        rf.create("in.h5", "w-")
    for number in 1, 2:
        with rf.create("out.h5", overwrite=True) as out:
            out["n"] = number
    assert read("out.h5", "n") == 2
    with pytest.raises(FileExistsError), rf.create("late.h5") as out:
        write("late.h5", n=0)
    with pytest.raises(ValueError, match="also an input"), rf.create("in.h5", True) as out:
        out["x"] = rf.open("in.h5")["x"]


def test_an_output_that_is_never_closed_says_so(capsys):
    rf.create("lost.h5")["x"] = X
    rf.create("unwanted.h5").discard()
    gc.collect()
    said = capsys.readouterr().err
    assert "lost.h5 was NOT written" in said and "unwanted" not in said
    script = "import riffle as rf; out = rf.create('lost.h5'); out['x'] = 1"
    ended = subprocess.run([sys.executable, "-Wignore", "-c", script], capture_output=True)
    assert b"lost.h5 was NOT written" in ended.stderr and os.listdir() == ["in.h5"]


def test_what_is_assigned_is_the_value_at_that_line():
    buffer = np.zeros(1000)
    shared, stored = rf.asarray(buffer), rf.open("in.h5")["rows"]
    with rf.create("out.h5") as out:
        for i in range(3):
            buffer[:] = i
            out[f"plain{i}"], out[f"shared{i}"] = buffer, shared * 2
            out[f"picked{i}"] = stored[shared[:4].astype(int)]
            out.attrs[f"sum{i}"], out.attrs[f"few{i}"] = shared.sum(), buffer[:2]
            out.create_dataset(f"kept{i}", data=rf.record(a=shared[shared > 0]))
        buffer[:] = -1
    with h5py.File("out.h5") as f:
        for i in range(3):
            assert (f[f"plain{i}"][9], f[f"shared{i}"][9], f[f"picked{i}"][3]) == (i, 2 * i, 10 * i)
            assert (f.attrs[f"sum{i}"], f.attrs[f"few{i}"][1]) == (1000 * i, i)
            assert f[f"kept{i}"]["a"].sum() == 1000 * i and "NAME" in f[f"picked{i}"].attrs


def test_later_assignments_to_an_array_do_not_reach_the_output():
    x = rf.zeros(4)
    view = x[:2]
    with rf.create("out.h5") as out:
        x[0] = 1
        out["view"], out["x"], out.attrs["x"] = view, x, x
        x[:] = 2
        out["x"][:][1] = 3
        assert out["x"].tolist() == list(out.attrs["x"]) == [1, 0, 0, 0]
    assert list(read("out.h5", "view")) == [1, 0]


def test_large_shared_arrays_are_copied_once_or_not_at_all(monkeypatch):
    monkeypatch.setattr("riffle._snapshots._SMALL_BYTES", 8)
    monkeypatch.setattr("riffle._snapshots._LARGE_BYTES", 8)
    kept, persist = [], rf._native.persist
    monkeypatch.setattr("riffle._native.persist", lambda *a: kept.append(a) or persist(*a))
    buffer, frozen = np.zeros(8), np.ones(8)
    frozen.flags.writeable = False
    with rf.create("out.h5") as out:
        out["frozen"] = frozen
        out["a"], out["b"] = buffer, rf.open("in.h5")["rows"] + rf.asarray(buffer)
        assert len(kept) == 1
        buffer[0] = -0.0
        out["c"] = np.broadcast_to(buffer, 8)
        buffer[1] = 5
        out["sum"] = rf.asarray(buffer).sum()
        buffer[:] = 1
    assert not np.signbit(read("out.h5", "a")[0]) and np.signbit(read("out.h5", "c")[0])
    assert (read("out.h5", "b")[1], read("out.h5", "sum"), len(kept)) == (10, 5, 3)


def test_an_input_that_changes_within_the_block_is_an_error():
    with pytest.raises(OSError, match="part.h5 has changed"), rf.create("out.h5") as out:
        for i in range(2):
            write("part.h5", x=[i])
            out[f"x{i}"] = rf.open("part.h5")["x"] * 2
    assert not os.path.exists("out.h5")


def test_files_on_ranks(riffle):
    script = """
        buffer = np.zeros(5000)
        src, shared = rf.open("in.h5"), rf.asarray(buffer)
        with rf.create("out.h5") as out:
            for i in range(2):
                buffer[:] = i
                out[f"x{i}"] = rf.record(a=shared + src["x"].max(), name="é")
            last = out["x1"][-1].compute()
        if rf.rank() == 1:
            say(last["a"], last["name"], src["g/z"].chunks, list(src["g"]), src.attrs["count"])
    """
    said = run_script(riffle, script, 2).ok().stdout
    assert said == "24.0 é (2, 3) ['deep', 'same', 'up', 'z'] 3\n"
    assert (read("out.h5", "x0")["a"] == 23).all()


@pytest.mark.parametrize("order", ["h5py, netCDF4, riffle", "riffle, netCDF4, h5py"])
def test_neighbours_may_have_the_file_open(order):
    pytest.importorskip("netCDF4")
    script = f"""
import {order}
with netCDF4.Dataset("a.nc", "w") as f:
    f.createDimension("n", 3)
    f.createVariable("x", "i4", "n")[:] = [1, 2, 3]
with h5py.File("a.nc") as first, netCDF4.Dataset("a.nc") as second:
    assert riffle.open("a.nc")["x"].tolist() == list(first["x"]) == list(second["x"][:])
ours = riffle.open("a.nc")["x"]
for opener in h5py.File, netCDF4.Dataset:
    with opener("a.nc", "a") as f:
        f["x"][0] += 1
        f.flush() if opener is h5py.File else f.sync()
        try:
            assert ours[0] == f["x"][0]
        except OSError as error:
            assert "writ" in str(error), error
assert ours.tolist() == [3, 2, 3]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_object_that_does_not_open_says_why():
    with h5py.File("damaged.h5", "w") as f:
        f["x"], f["link"] = X, h5py.ExternalLink("gone.h5", "/y")
        header = h5py.h5o.get_info(f["x"].id).addr
    with open("damaged.h5", "r+b") as raw:
        raw.seek(header)
        raw.write(b"\xff" * 16)
    for name, cause in ("x", "cannot be opened: .*damaged"), ("link", r"link to /y in gone\.h5"):
        with pytest.raises(KeyError, match=cause):
            rf.open("damaged.h5")[name]
