"""What was never written: chunks of strings, and the ends of netCDF variables."""

import ctypes

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.quick
TEXT = h5py.string_dtype()
SELECTIONS = ["[:]", "[1::3]", "[::-1]", "[-1:]"]


def as_lists(values):
    """With bytes as text, as they are printed."""
    if isinstance(values, np.ndarray | list):
        return [as_lists(value) for value in values]
    return values.decode() if isinstance(values, bytes) else np.asarray(values).item()


def assert_reads(riffle, path, right, *options, selections=SELECTIONS, **launch):
    """`right` has the array for each subscript, such as '["x"]'."""
    expected = {
        name + selection: as_lists(eval(f"values{selection}", {"values": values}))
        for name, values in right.items()
        for selection in selections
    }
    job = f'src = open("{path}")\nprint(v=[{", ".join("src" + key for key in expected)}])'
    printed = riffle.run(job, *options, **launch).ok().printed["v"]
    assert dict(zip(expected, printed, strict=True)) == expected


def create_records(file, name):
    """h5py cannot set the fill value of a record that has strings."""
    dtype = np.dtype([("s", TEXT), ("n", "i8"), ("pair", TEXT, (2,))])
    stored = h5py.h5t.py_create(dtype, logical=True)
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk((3,))
    fill = (ctypes.c_char_p * 4)(b"none", 7, b"left", b"right")
    ids = ctypes.c_int64(creation.id), ctypes.c_int64(stored.id)
    assert ctypes.CDLL(h5py.h5p.__file__).H5Pset_fill_value(*ids, fill) == 0
    h5py.h5d.create(file.id, name.encode(), stored, h5py.h5s.create_simple((10,)), creation)
    file[name][4:5] = np.array([("a", 1, ("b", "c"))], dtype)


@pytest.mark.parametrize("ranks", [1, 2])
def test_strings_read_as_their_fill_value(riffle, ranks):
    right = {}
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        for name, shape, at, options in [
            ("line", (11,), 5, {"chunks": (2,), "fillvalue": "not there"}),
            ("packed", (11,), 10, {"chunks": (4,), "fillvalue": "?", "compression": 1}),
            ("grid", (7, 5), (3, 4), {"chunks": (2, 2), "fillvalue": "?"}),
            ("no fill", (11,), 0, {"chunks": (2,)}),
            ("no chunk", (5,), None, {"chunks": (2,), "fillvalue": "?"}),
            ("contiguous", (5,), None, {"fillvalue": "?"}),
        ]:
            dataset = file.create_dataset(name, shape, TEXT, **options)
            values = right[f'["{name}"]'] = np.full(shape, options.get("fillvalue", ""), object)
            if at is not None:
                dataset[at] = values[at] = "here"
        create_records(file, "records")
    written = np.arange(10) == 4
    right['["records"]["s"]'] = np.where(written, "a", "none")
    right['["records"]["n"]'] = np.where(written, 1, 7)
    right['["records"]["pair"]'] = np.where(written[:, None], ["b", "c"], ["left", "right"])
    assert_reads(riffle, "in.h5", right, "--batch-rows", 3, ranks=ranks)


def write_short_variables(path, rows):
    """Returns what they hold. The longest along `time` is in a group; `time` itself is short."""
    netcdf = pytest.importorskip("netCDF4")
    right = {}
    with netcdf.Dataset(path, "w") as file:
        for name, length in ("time", None), ("slot", None), ("two", 2):
            file.createDimension(name, length)
        lengths = {"time": rows, "slot": 5, "two": 2}

        def add(name, dtype, axes, stored, beyond, **options):
            variable = file.createVariable(name, dtype, axes, **options)
            values = np.arange(np.prod(stored)).reshape(stored) + rows
            values = values.astype(str).astype(object) if dtype is str else values.astype(dtype)
            box = tuple(map(slice, stored))
            if values.size:
                variable[box] = values
            right[f'["{name}"]'] = np.full([lengths[axis] for axis in axes], beyond, values.dtype)
            right[f'["{name}"]'][box] = values

        add("time", "f8", ["time"], (2,), netcdf.default_fillvals["f8"])
        add("deep/whole", "i4", ["time", "slot"], (rows, 5), 0)
        add("gzip", "f4", ["time", "two"], (3, 2), -1.5, fill_value=-1.5, zlib=True)
        add("empty", "i2", ["time"], (0,), -3, fill_value=-3)
        add("both", "i2", ["time", "slot", "two"], (4, 3, 2), -4, fill_value=-4)
        add("later", "i8", ["time", "slot"], (rows, 1), -5, fill_value=-5)
        add("text", str, ["time", "slot"], (2, 2), "the longest", fill_value="the longest")
        add("blank", str, ["time"], (1,), "")
        for code in "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8":
            beyond = netcdf.default_fillvals[code]
            add(code, f">{code}", ["time"], (1,), beyond, fill_value=False, endian="big")
        file.set_fill_off()
        add("unfilled", "i4", ["time"], (1,), -6, fill_value=-6)
    return right


@pytest.mark.filterwarnings("ignore:endian-ness")
class TestShortVariables:
    def test_one_file(self, riffle):
        right = write_short_variables(riffle.folder / "in.nc", 9)
        assert_reads(riffle, "in.nc", right, "--batch-rows", 2)
        with pytest.importorskip("netCDF4").Dataset(riffle.folder / "in.nc") as file:
            file.set_auto_mask(False)
            for name in "time", "gzip", "empty", "blank", "i1", "u8":
                assert file[name][:].tolist() == right[f'["{name}"]'].tolist()

    def test_each_file_is_padded_before_it_is_joined(self, riffle):
        parts = [write_short_variables(riffle.folder / f"{rows}.nc", rows) for rows in (5, 6, 8)]
        right = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        assert_reads(riffle, "?.nc", right, "--batch-rows", 4, selections=SELECTIONS[:2], ranks=2)

    def test_reads_that_cut_rows(self, riffle):
        right = write_short_variables(riffle.folder / "in.nc", 9)
        right = {name: right[name] for name in ('["both"]', '["later"]', '["text"]')}
        cuts = ["[:].ravel()[3:]", "[:].reshape(15, -1)", "[:].ravel()[::7]", "[:, 1:4]"]
        assert_reads(riffle, "in.nc", right, "--batch-rows", 7, selections=cuts)

    def test_a_view_sees_what_is_stored(self, riffle):
        write_short_variables(riffle.folder / "in.nc", 9)
        layout = h5py.VirtualLayout((2,), "f8")
        layout[:] = h5py.VirtualSource("in.nc", "time", (2,))
        with h5py.File(riffle.folder / "view.h5", "w") as file:
            file.create_virtual_dataset("v", layout)
        assert_reads(riffle, "view.h5", {'["v"]': np.array([9.0, 10.0])})


def test_only_netcdf_files_are_padded(riffle):
    for name in "plain.h5", "old.nc":
        with h5py.File(riffle.folder / name, "w") as file:
            time = file.create_dataset("time", data=[1, 2, 3], maxshape=(None,))
            time.make_scale()
            file.create_dataset("v", data=[4], maxshape=(None,), fillvalue=-1)
            file["v"].dims[0].attach_scale(time)
            if name == "old.nc":  # the only mark of an early netCDF
                time.attrs["_Netcdf4Dimid"] = np.int32(0)
    result = riffle.run('print(plain=open("plain.h5")["v"][:], old=open("old.nc")["v"][:])')
    assert result.ok().printed == {"plain": [4], "old": [4, -1, -1]}
