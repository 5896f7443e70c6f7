"""unpack() and decode_time() take for missing what netCDF4-python and xarray do."""

import itertools
import warnings

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup

netCDF4 = pytest.importorskip("netCDF4")
xarray = pytest.importorskip("xarray")
pytestmark = pytest.mark.filterwarnings("ignore:.*cannot be safely cast", "ignore:WARNING")

DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
UNPACK_ALL = """src, out = open(param("input")), create("out.h5")
for name in param("names").split(","):
    out[name] = unpack(src[name], valid_range=param("valid_range", True))
"""


def attribute_sets(dtype):
    """Each is the argument fill_value, and other attributes."""
    own = np.dtype(dtype).type
    yield None, {}
    yield False, {}
    yield own(7), {"scale_factor": 0.5, "add_offset": 3.0}
    yield None, {"missing_value": own([1, 100])}
    yield None, {"valid_range": own([2, 100]), "valid_max": own(7)}
    yield None, {"valid_min": own(2)}
    yield own(2), {"valid_max": 7.0, "scale_factor": 2.0}
    yield None, {"valid_range": [0.1, 7.3], "valid_min": own(2)}
    yield None, {"valid_range": own([1, 2, 7]), "valid_max": "7"}
    yield None, {"valid_range": np.int32([-70000, 100])}
    if dtype.startswith("i"):
        yield None, {"_Unsigned": "true"}
        yield own(-1), {"_Unsigned": "true", "valid_range": own([2, -6])}
        yield None, {"_Unsigned": "true", "valid_min": own(-6)}
    if dtype.startswith("f"):
        yield own(np.nan), {"valid_range": own([np.nan, 7])}


def write_variables(path, turn=0):
    """Every dtype with every set of attributes. `turn` changes which name has which set."""
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("n", None)
        for dtype in DTYPES:
            sets = list(attribute_sets(dtype))
            stored = np.array([0, 1, 2, 7, 8, 100, 101, -1, -5, -6, -7, 0]).astype(dtype)
            stored[-1] = netCDF4.default_fillvals[dtype]
            for i, (fill, attributes) in enumerate(sets[turn:] + sets[:turn]):
                variable = file.createVariable(f"{dtype}_{i}", dtype, "n", fill_value=fill)
                variable.set_auto_maskandscale(False)
                variable.setncatts(attributes)
                variable[:] = stored
        return list(file.variables)


def as_netcdf4_reads(path, names):
    with netCDF4.Dataset(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return {name: np.ma.filled(file[name][...].astype("f8"), np.nan) for name in names}


def unpacked(riffle, path, names, setup=None, **params):
    params |= {"input": path, "names": ",".join(names)}
    result = (setup or Setup()).run(riffle, UNPACK_ALL, "--overwrite", params=params).ok()
    return {name[1:]: values for name, values in result.datasets().items()}


@pytest.mark.quick
def test_every_dtype_and_attribute(riffle):
    names = write_variables(riffle.folder / "in.nc")
    expected = as_netcdf4_reads(riffle.folder / "in.nc", names)
    np.testing.assert_equal(unpacked(riffle, "in.nc", names), expected)


@pytest.mark.parametrize("setup", as_params(Setup(ranks=2, batch_rows=7), cuda_setup()))
def test_joined_files_each_have_their_own(riffle, setup):
    paths = [riffle.folder / f"in{turn}.nc" for turn in (0, 1, 5)]
    for turn, path in zip((0, 1, 5), paths, strict=True):
        names = [name for name in write_variables(path, turn) if name[:2] in ("i1", "i2", "f4")]
    parts = [as_netcdf4_reads(path, names) for path in paths]
    expected = {name: np.concatenate([part[name] for part in parts]) for name in names}
    np.testing.assert_equal(unpacked(riffle, "in?.nc", names, setup), expected)


def test_valid_range_can_be_turned_off(riffle):
    path = riffle.folder / "in.nc"
    names = write_variables(path)
    got = unpacked(riffle, path, names, valid_range=False)
    with netCDF4.Dataset(path, "a") as file:
        for variable in file.variables.values():
            for name in {"valid_range", "valid_min", "valid_max"} & {*variable.ncattrs()}:
                variable.delncattr(name)
    np.testing.assert_equal(got, as_netcdf4_reads(path, names))


def test_default_fill_is_missing_only_in_netcdf_files(riffle):
    stored = np.int16([5, -32767])
    for name in ["new.h5", "old.h5"]:
        with netCDF4.Dataset(riffle.folder / name, "w") as file:
            file.createDimension("n", None)
            group = file.createGroup("g")
            group.createVariable("v", "i2", "n")[:] = stored
            group.createVariable("s", "i2")
    with h5py.File(riffle.folder / "old.h5", "a") as file:  # as netCDF 4.1 left it
        del file.attrs["_NCProperties"], file["g/v"].attrs["_Netcdf4Coordinates"]
        file["g/v"].attrs.pop("_Netcdf4Dimid", None)
    with h5py.File(riffle.write("plain.h5", n=[0, 1], **{"g/v": stored}), "a") as file:
        file["g/s"] = stored[1]
        file["n"].make_scale()
        file["g/v"].dims[0].attach_scale(file["n"])
    job = """src = open(["new.h5", "plain.h5", "old.h5"])
print(joined=isnan(unpack(src["g/v"])), scalars=[isnan(unpack(f["g/s"])) for f in src.files])"""
    assert riffle.run(job).ok().printed == {
        "joined": [False, True, False, False, False, True],
        "scalars": [True, False, True],
    }


@pytest.mark.parametrize("value", ["v", "v[::-1]", "v.reshape(1, -1)", "append(v, v[:0])"])
def test_default_fill_stays_missing_in_an_output(riffle, value):
    with netCDF4.Dataset(riffle.folder / "in.nc", "w") as file:
        file.createDimension("n", 3)
        file.createVariable("v", "f4", "n")[:2] = [1, 2]
    riffle.run(f'v = open("in.nc")["v"]\ncreate("mid.h5")["v"] = {value}').ok()
    riffle.run('create("out.h5")["/"] = open("mid.h5")').ok()
    job = 'print(v=[nansum(unpack(open(path)["v"])) for path in ["mid.h5", "out.h5"]])'
    assert riffle.run(job).ok().printed == {"v": [3, 3]}


def real_files(corpus):
    paths = [*corpus.glob("*.nc"), *(corpus.parent / "products").glob("*.nc")]
    assert paths
    return sorted(paths)


def test_real_files_unpack_as_in_netcdf4(riffle, corpus):
    for path in real_files(corpus):
        with netCDF4.Dataset(path) as file:
            names = [name for name, v in file.variables.items() if np.dtype(v.dtype).kind in "iuf"]
        got = unpacked(riffle, path, names)
        for name, expected in as_netcdf4_reads(path, names).items():
            scale = np.abs(np.nan_to_num(expected)).max()  # netCDF4 may compute in float32
            np.testing.assert_allclose(got[name], expected, atol=1e-6 * scale, err_msg=name)


def check_dates(riffle, path):
    """Compares every variable that xarray decodes as times, and returns their names."""
    coder = xarray.coders.CFDatetimeCoder()
    dataset = xarray.load_dataset(path, decode_times=coder, decode_timedelta=False)
    names = [name for name, v in dataset.variables.items() if v.dtype.kind in "MO"]
    job = f"""for name in {names}:
    t = decode_time(open("{path}")[name])
    print(**{{name: [t.year, t.month, t.day]}})"""
    printed = riffle.run(job).ok().printed
    for name in names:
        dates = xarray.DataArray(dataset[name].values).dt
        expected = np.nan_to_num([dates.year, dates.month, dates.day])
        np.testing.assert_equal(printed[name], expected, err_msg=name)
    return names


def test_real_files_have_the_dates_of_xarray(riffle, corpus):
    names = [name for path in real_files(corpus) for name in check_dates(riffle, path)]
    assert {"time", "time_bnds", "time_bounds"} <= {*names}


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_not_a_time(riffle, engine):
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    times = np.array(["NaT", "1999-12-31T23:00", "2024-02-29", "NaT"], "M8[ns]")
    encodings = {"b": {"dtype": "f8"}, "c": {"units": "nanoseconds since 1970-01-01"}}
    dataset = xarray.Dataset(dict.fromkeys("abc", ("n", times)))
    dataset.to_netcdf(riffle.folder / "in.nc", engine=engine, encoding=encodings)
    assert check_dates(riffle, riffle.folder / "in.nc") == [*"abc"]


def write_cells(path, start, role="bounds", **own):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createDimension("ends", 2)
        file.createVariable("cells", "f8", ("time", "ends"))[:] = [[0, 59], [59, 360]]
        file["cells"].setncatts(own)
        file.createVariable("time", "f8", "time")[:] = [30, 200]
        units = f"days since {start}-01-01"
        file["time"].setncatts({"units": units, "calendar": "360_day", role: "cells"})


def test_bounds_have_the_units_and_calendar_of_their_coordinate(riffle):
    write_cells(riffle.folder / "in0.nc", 1990)
    write_cells(riffle.folder / "in1.nc", 2000, units="days since 2010-01-01")
    write_cells(riffle.folder / "in2.nc", 2020, "climatology")
    for name in ["in0.nc", "in1.nc"]:
        assert "cells" in check_dates(riffle, riffle.folder / name)
    job = """t = decode_time(open("in?.nc")["cells"])
print(dates=(t.year * 10000 + t.month * 100 + t.day).ravel())
print(climatology=decode_time(open("in2.nc")["cells"][1:]).day)"""
    years, days = [19900000, 20100000, 20200000], [101, 230, 230, 10101]
    assert riffle.run(job).ok().printed == {
        "dates": [sum(pair) for pair in itertools.product(years, days)],
        "climatology": [[30, 1]],
    }
    job = 'print(m=max(open(["in0.nc", "in2.nc"])["cells"]))'
    riffle.run(job).fails(1, "units of /cells differs", "decode_time(d)")
