""".npy, raw binary and netCDF-3 files, against the libraries that write them."""

import pickle

import numpy as np
import pytest

import riffle as rf

NUMBERS = ["?", "i1", "<i2", ">i4", "i8", "u1", ">u2", "u4", ">u8", "f2", ">f4", "<f8"]
OTHERS = ["S1", "S7", "<U3", ">U5", "M8[s]", ">m8[5ms]", "c8", ">c16"]


def random_dtype(rng, depth=0):
    if depth == 2 or rng.random() < 0.7:
        return np.dtype(rng.choice(NUMBERS + OTHERS))
    names = rng.choice(["a", "b c", "é", "it's", "x/y", "温"], rng.integers(1, 4), replace=False)
    fields = [(str(name), random_dtype(rng, depth + 1), (2,) * rng.integers(2)) for name in names]
    return np.dtype(fields, align=bool(rng.integers(2)))


def random_array(rng, dtype, shape):
    x = np.zeros(shape, dtype)
    for name in dtype.names or ():
        x[name] = random_array(rng, dtype[name].base, x[name].shape)
    if dtype.kind in "SU":
        words = ["", "a", "bcd", "efghijk", *["é温😀"] * (dtype.kind == "U")]
        x[...] = rng.choice(words, shape)
    elif dtype.kind == "c":
        x[...] = rng.random(shape) + 1j * rng.random(shape)
    elif not dtype.names:
        x[...] = rng.integers(0, 2 if dtype.kind == "b" else 120, shape).astype(dtype)
    return x


def assert_same(ours, theirs):
    assert ours.shape == theirs.shape
    if theirs.dtype.kind == "c" and not isinstance(ours, np.ndarray):
        assert_same(ours["r"], theirs.real)
        assert_same(ours["i"], theirs.imag)
    elif theirs.dtype.names:
        assert ours.dtype.names == theirs.dtype.names
        for name in theirs.dtype.names:
            assert_same(ours[name], theirs[name])
    else:
        assert theirs.dtype.kind in "SU" or ours.dtype == theirs.dtype.newbyteorder("=")
        assert np.asarray(ours[...]).tolist() == theirs.tolist()


@pytest.mark.quick
@pytest.mark.filterwarnings("ignore:Stored array in format")
def test_random_arrays_read_as_numpy_saved_them(tmp_path):
    rng = np.random.default_rng(17)
    for case in range(60):
        shape = tuple(rng.choice([0, 1, 2, 7, 30], rng.integers(1, 4), p=[0.04, *[0.24] * 4]))
        order = str(rng.choice(["C", "F"]))
        x = np.asarray(random_array(rng, random_dtype(rng), shape), order=order)
        np.save(tmp_path / f"{case}.npy", x)
        assert_same(rf.open(tmp_path / f"{case}.npy"), x)
        assert_same(rf.open(tmp_path / f"{case}.npy")[1::3], x[1::3])
        (tmp_path / f"{case}.bin").write_bytes(b"abc" + x.tobytes(order))
        raw = rf.open(tmp_path / f"{case}.bin", dtype=x.dtype, shape=shape, offset=3, order=order)
        assert_same(raw, x)
        with rf.create(tmp_path / f"{case}.out.npy") as out:
            out[...] = raw
        assert_same(np.load(tmp_path / f"{case}.out.npy"), x)


def test_one_value_and_the_headers_of_python_2(tmp_path):
    np.save(tmp_path / "one.npy", np.float32(2.5))
    assert rf.open(tmp_path / "one.npy")[()] == 2.5
    header = b"{u'descr': [(u'\\xe9', '<i2')], 'fortran_order': False, 'shape': (2L,), }\n"
    (tmp_path / "old").write_bytes(
        b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + b"\1\0\2\0"
    )
    assert rf.open(tmp_path / "old")["é"].tolist() == [1, 2]


def test_files_of_either_order_are_joined_and_pickled(tmp_path):
    x = np.arange(60, dtype="u2").reshape(20, 3)
    for index, part in enumerate([x[:7], np.asfortranarray(x[7:15]), x[15:].astype(">u2")]):
        np.save(tmp_path / f"{index}.npy", part)
        part.astype("u2").tofile(tmp_path / f"{index}.bin")
    raw = rf.open(tmp_path / "*.bin", dtype="uint16", shape=(-1, 3))
    with rf.open(tmp_path / "*.npy") as saved:
        for joined in saved, raw:
            assert_same(pickle.loads(pickle.dumps(joined)), x)
            assert [len(file) for file in joined.files] == [7, 8, 5]
            assert joined.files[1].filename.startswith(str(tmp_path / "1."))
    assert_same(rf.open(tmp_path / "0.bin", dtype="u1"), x[:7].view("u1").ravel())


def with_header(text):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + bytes(64)


def with_shape(shape, descr="<f8"):
    return with_header(f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}}}")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        (with_shape((9,)), {}, r"truncated \(8 B is missing"),
        (with_shape((8,))[:30], {}, "ends inside its .npy header"),
        (with_shape((2**40, 2**40)), {}, "absurdly large"),
        (with_shape((0, 2**62)), {}, "absurdly large"),
        (with_shape((-1,)), {}, "negative"),
        (with_shape((1,) * 9), {}, "more than 8 axes"),
        (with_shape((1,), "|O"), {}, "Python objects"),
        (with_shape((1,), "<f16"), {}, "the dtype '<f16'"),
        (with_header("{'descr': '<f8'}"), {}, "lacks"),
        (b"\x93NUMPY\7\0" + bytes(20), {}, "version 7"),
        (bytes(7), {}, "raw binary needs"),
        (bytes(7), {"dtype": "u2"}, "7 bytes are no multiple of 2"),
        (bytes(7), {"dtype": "u2", "shape": 4}, "1 B is missing"),
        (bytes(7), {"dtype": "u1", "offset": 8}, "beyond its 7 bytes"),
        (bytes(8), {"dtype": "u1", "shape": (-1, -1)}, "only one length"),
        (bytes(8), {"shape": 8}, "needs a dtype"),
        (with_shape((8,)), {"dtype": "u1"}, "it is a .npy file"),
        (b"CDF\1" + bytes(9), {}, "ends inside its netCDF header"),
        (b"CDF\5" + bytes(11) + b"\12\177" + bytes(99), {}, "ends inside its netCDF header"),
        (b"CDF\2" + bytes(7) + b"\13\0\0\0\1" + bytes(99), {}, "wrong tag"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_wrong_is_named(tmp_path, content, layout, message):
    (tmp_path / "x").write_bytes(content)
    with pytest.raises((OSError, ValueError), match=message):
        np.asarray(rf.open(tmp_path / "x", **layout))


def write_netcdf(path, kind, rng, records, record_variables):
    netCDF4 = pytest.importorskip("netCDF4")
    dtypes = [
        "i1",
        "S1",
        "i2",
        "i4",
        "f4",
        "f8",
        *["u1", "u2", "u4", "i8", "u8"] * ("DATA" in kind),
    ]
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.title, file.levels, file.empty = "é" * 9000, np.arange(3, dtype="i2"), ""
        lengths = {"time": records, "y": 3, "x": 5}
        for name, length in lengths.items():
            file.createDimension(name, None if name == "time" else length)
        for index in range(record_variables + 3):
            axes = ["time"] * (index < record_variables) + ["y", "x"][: rng.integers(3)]
            dtype = np.dtype(rng.choice(dtypes))
            variable = file.createVariable(f"v{index}", dtype, axes)
            variable[...] = random_array(rng, dtype, [lengths[name] for name in axes])
            variable.number = np.float32(index)


def assert_reads_as_netcdf4(path):
    netCDF4 = pytest.importorskip("netCDF4")
    ours = rf.open(path)
    with netCDF4.Dataset(path) as theirs:
        theirs.set_auto_maskandscale(False)
        theirs.set_auto_chartostring(False)
        assert list(ours) == list(theirs.variables)
        for name, variable in [("/", theirs), *theirs.variables.items()]:
            assert list(ours[name].attrs) == variable.ncattrs()
            for key, value in ours[name].attrs.items():
                expected = variable.getncattr(key)
                np.testing.assert_equal(
                    value, expected.decode() if type(expected) is bytes else expected
                )
            if name != "/":
                np.testing.assert_array_equal(
                    np.asarray(ours[name][...]), variable[...], strict=True
                )
                assert ours[name].scales == tuple(f"/{axis}" for axis in variable.dimensions)


@pytest.mark.parametrize("kind", ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"])
def test_random_netcdf3_files(tmp_path, kind):
    rng = np.random.default_rng(len(kind))
    for case, (records, variables) in enumerate([(4, 0), (5, 1), (5, 1), (0, 2), (1, 3), (700, 5)]):
        write_netcdf(tmp_path / f"{case}.nc", f"NETCDF3_{kind}", rng, records, variables)
        assert_reads_as_netcdf4(tmp_path / f"{case}.nc")
    whole = (tmp_path / "5.nc").read_bytes()
    width = 8 if "DATA" in kind else 4
    (tmp_path / "streamed.nc").write_bytes(whole[:4] + b"\xff" * width + whole[4 + width :])
    assert len(rf.open(tmp_path / "streamed.nc")["v0"]) == 700
    (tmp_path / "cut.nc").write_bytes(whole[:-4])
    with pytest.raises(OSError, match="truncated.*v4"):
        rf.open(tmp_path / "cut.nc")


def test_netcdf_files_of_both_kinds_are_joined_and_decoded(tmp_path):
    xr = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    t = np.where(np.arange(24) == 7, np.nan, np.arange(24) / 2).reshape(6, 4)
    days = np.datetime64("2001-02-03", "ns") + np.arange(6).astype("m8[D]")
    whole = xr.Dataset({"t": (("time", "x"), t), "w": ("z", [1.0, 2])}, {"time": days})
    packed = {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}
    encoding = {"t": packed, "time": {"units": "days since 2001-01-01", "dtype": "i4"}}
    for index, kind in enumerate(["NETCDF3_CLASSIC", "NETCDF4", "NETCDF3_64BIT"]):
        part = whole.isel(time=slice(2 * index, 2 * index + 2))
        part.to_netcdf(
            tmp_path / f"{index}.nc", "w", kind, encoding=encoding, unlimited_dims="time"
        )
    src = rf.open(tmp_path / "*.nc")
    np.testing.assert_array_equal(np.asarray(rf.unpack(src["t"])), t)
    assert src["w"][:].tolist() == [1, 2]
    from riffle._xarray_backend import Backend

    xr.testing.assert_identical(
        xr.open_dataset(str(tmp_path / "*.nc"), engine=Backend).load(), whole
    )


def test_the_default_fill_of_netcdf3_is_missing(tmp_path):
    netCDF4 = pytest.importorskip("netCDF4")
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("x", 2)
        file.createVariable("v", "f4", "x")[0] = 1
    np.testing.assert_array_equal(rf.unpack(rf.open(tmp_path / "a.nc")["v"]), [1, np.nan])


def test_public_files(formats):
    for path in formats.glob("*.npy"):
        assert_same(rf.open(path), np.load(path))
    for path in formats.glob("*.nc"):
        assert_reads_as_netcdf4(path)
