"""xarray around Riffle's arrays, and its engine "riffle" beside "netcdf4"."""

import subprocess
import sys
import tomllib
from importlib.metadata import entry_points

import numpy as np
import pytest

import riffle as rf
from harness import ROOT

xr = pytest.importorskip("xarray")
netCDF4 = pytest.importorskip("netCDF4")

DATA = np.random.default_rng(0).normal(size=(24, 4, 5)).astype("f4")
DATA[DATA > 1.2] = np.nan
TIMES = np.datetime64("2000-01-01", "ns") + np.arange(24) * np.timedelta64(10, "D")
PLAIN = xr.DataArray(DATA, {"time": TIMES, "lat": [10.0, 20, 30, 40], "lon": range(5)}, name="t")
NAMES = {
    "np": np,
    "xr": xr,
    "w": PLAIN.lat / 10,
    "p": xr.DataArray([0, 3, 1], dims="point"),
}


class Counted:
    """An array that counts its reads."""

    shape, dtype, reads = DATA.shape, DATA.dtype, 0

    def __getitem__(self, rows):
        self.reads += 1
        return DATA[rows]


STAY_LAZY = """
d.rolling(time=3).mean()
d.rolling(lat=2, lon=3, min_periods=2).max()
d.differentiate("lat")
d * 2 + 1; abs(-d) ** 2; d - d.mean("time"); w * d; d.isel(lon=0) + d.isel(lat=0); np.maximum(d, 0)
(d > 0) & (d < 1); d + d[3:]; xr.broadcast(d.isel(lat=0, drop=True), w)[0]
d.isel(time=3); d[::-2]; d.isel(time=[3, 1], lon=[0, 4]); d[0, 0, 0]; d.isel(lat=p, lon=p)
d.isel(time=p, lon=p); d.sel(time="2000-02"); d.sel(lat=[30, 10]); d.sel(lat=22, method="nearest")
d.sel(time=d.time.dt.month == 2); d.sortby("lat", ascending=False); d.reindex(lat=[10, 15, 40])
d.where(d > 0); d.where(d > 0, 0); d.where(d.lat > 15, drop=True); xr.where(d > 0, 1, -d)
d.fillna(0); d.fillna(d.mean()); d.clip(0, 1); d.clip(min=0); d.isnull(); d.round(1)
d.astype("f8"); d.fillna(0).astype(int).where(d > 0); d.copy(); xr.zeros_like(d)
d.T; d.transpose("lon", "time", "lat"); d.expand_dims(z=3); d.stack(p=("lat", "lon")).unstack()
d.count("time"); (d > 0).any("time"); (d > 0).all(); d.sum("lon", min_count=5); d.idxmax("lon")
d.cumsum("time"); d.diff("time"); d.roll(lon=1); d.quantile([0.1, 0.9], "time"); d.fillna(0).dot(w)
d.weighted(w).mean("lat"); xr.concat([d, d], "z"); d.coarsen(time=2).mean(); d.integrate("lat")
d.groupby("time.month") - d.groupby("time.month").mean(); d.resample(time="MS").max()
d.shift(time=2); d.pad(lon=1)
""".strip().replace("\n", "; ").split("; ")  # fmt: skip
STAY_LAZY += [
    f"d.{name}({dims}skipna={skips})"
    for name in ("sum", "mean", "std", "var", "min", "max", "median", "prod")
    for dims, skips in (("", True), ("'time', ", True), ("'lon', ", False))
]


@pytest.mark.parametrize("expression", STAY_LAZY)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_data_array_stays_lazy(expression):
    source = Counted()
    with xr.set_options(use_opt_einsum=False):
        ours = eval(expression, NAMES | {"d": PLAIN.copy(data=rf.asarray(source))})
    assert "riffle.Array" in repr(ours) and ours._repr_html_() and repr(ours.to_dataset(name="x"))
    assert isinstance(ours.data, rf.Array) and source.reads == 0
    computed, expected = ours.compute(), eval(expression, NAMES | {"d": PLAIN})
    assert isinstance(computed.data, np.ndarray) and computed.dtype == expected.dtype
    assert source.reads > 0 or "zeros_like" in expression
    xr.testing.assert_allclose(computed, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "expression",
    [
        "d.resample(time='MS').first()",
        "xr.apply_ufunc(np.sinc, d, dask='parallelized')",
    ],
)
def test_the_rest_goes_to_numpy_if_it_is_small(expression, monkeypatch):
    lazy = NAMES | {"d": PLAIN.copy(data=rf.asarray(DATA))}
    xr.testing.assert_allclose(eval(expression, lazy), eval(expression, NAMES | {"d": PLAIN}))
    monkeypatch.setattr("riffle._fallback.MOST_BYTES", 8)
    with pytest.raises(NotImplementedError, match="too large"):
        eval(expression, lazy)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["sum", "mean", "var", "std", "min", "max", "count"])
def test_rolling_keeps_infinities_at_any_length(name):
    values = [*range(9), np.nan, np.nan, np.inf, -np.inf]
    plain = xr.DataArray(np.random.default_rng(0).choice(values, (200, 2)), attrs={"units": "K"})
    ours, theirs = (
        getattr(d.rolling(dim_0=4, min_periods=2, center=True), name)()
        for d in (plain.copy(data=rf.asarray(plain.data)), plain)
    )
    xr.testing.assert_allclose(ours.compute(), theirs)
    assert ours.attrs == theirs.attrs
    long = xr.DataArray(rf.ones(200_000)).rolling(dim_0=100_000, min_periods=1)
    last = {"sum": 100_000, "count": 100_000, "var": 0, "std": 0}.get(name, 1)
    assert float(getattr(long, name)()[-1]) == last  # 10^10 steps for xarray


def test_assignment_through_lists_is_orthogonal():
    ours, theirs = PLAIN.copy(data=rf.array(DATA)), PLAIN.copy()
    for d in ours, theirs:
        d[[0, 2], [1, 3]] = 7
        d[5, :, [0, 2]] = DATA[0, :, :2]
        d[{"lat": NAMES["p"], "lon": NAMES["p"]}] = 9
    xr.testing.assert_identical(ours.compute(), theirs)


def test_a_dataset_is_computed_in_shared_passes():
    source = Counted()
    d = PLAIN.copy(data=rf.asarray(source))
    d.sum().compute()
    once, source.reads = source.reads, 0
    both = xr.Dataset({"low": d.min("time"), "high": d.max("time")})
    assert both.load() is both and isinstance(both.low.data, np.ndarray) and source.reads == once
    kept = d.persist()
    np.testing.assert_array_equal(kept.values, DATA)
    assert isinstance(kept.data, rf.Array) and source.reads == 2 * once


def test_a_files_dataset_can_be_wrapped_whichever_is_imported_first(tmp_path):
    script = """
import riffle as rf
import xarray as xr
with rf.create("a.h5") as out:
    out["x"] = [[1.0, 2], [3, 4]]
with rf.open("a.h5") as src:
    ds = xr.Dataset({"x": (("a", "b"), src["x"])})
p = xr.DataArray([1, 0], dims="p")
ds = ds.assign(middle=ds.x.quantile(0.5, "a"), points=ds.x.isel(a=p, b=p)).compute()
assert (ds.middle.data.tolist(), ds.points.data.tolist()) == ([2, 3], [4, 1])
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


@pytest.fixture(scope="module")
def climate(tmp_path_factory):
    path = tmp_path_factory.mktemp("xarray") / "climate.nc"
    with netCDF4.Dataset(path, "w") as f:

        def add(group, name, dtype, dims, values, fill=None, zlib=False, **attributes):
            variable = group.createVariable(name, dtype, dims, fill_value=fill, zlib=zlib)
            variable.set_auto_maskandscale(False)
            variable[slice(len(values)) if dims else ...] = values
            variable.setncatts(attributes)

        for name, length in ("time", None), ("lat", 4), ("lon", 5), ("ends", 2), ("chars", 3):
            f.createDimension(name, length)
        grid, numbers = ("time", "lat", "lon"), np.arange(120).reshape(6, 4, 5)
        f.setncatts({"title": "é", "empty": "", "version": np.int16(2), "box": [1.5, 2]})
        f.setncattr_string("sources", ["a", "bc"])
        since = {"units": "hours since 2001-01-01", "bounds": "bounds"}
        add(f, "time", "f8", ("time",), np.arange(6) * 1.5, **since)
        add(f, "bounds", "f8", ("time", "ends"), np.arange(12).reshape(6, 2))
        add(f, "lat", "f4", ("lat",), [10, 20, 30, 40], units="degrees_north")
        add(f, "lon", "f4", ("lat", "lon"), numbers[0])
        scaling = {"scale_factor": np.float32(0.1), "add_offset": np.float32(270)}
        add(f, "packed", "i2", grid, numbers, 7, True, coordinates="height lon", **scaling)
        add(f, "precise", "i2", grid, numbers, 8, scale_factor=0.1, missing_value=np.int16(8))
        add(f, "short", "f4", grid, numbers[:2], -1)
        add(f, "counts", "i4", grid, numbers, 3)
        add(f, "unsigned", "i1", grid, numbers - 60, -1, _Unsigned="true")
        add(f, "flag", "i1", ("lat",), [0, 1, 1, 0])
        f["flag"].setncattr("dtype", "bool")
        add(f, "height", "f8", (), 2.0)
        add(f, "station", str, ("lat",), np.array(["a", "é", "", "long"], object))
        add(
            f,
            "code",
            "S1",
            ("lat", "chars"),
            np.array([b"ab", b"c", b"", b"xyz"]).view("S1").reshape(4, 3),
        )
        since = {"units": "days since 2001-01-01", "calendar": "360_day"}
        add(f, "model_time", "i4", ("lat",), [0, 59, 60, 400], **since)
        inner = f.createGroup("outer/inner")
        inner.createDimension("level", 2)
        add(inner, "wind", "f8", ("level", "lat"), numbers[:2, :, 0], units="m/s")
    return path


def assert_same(ours, theirs):
    xr.testing.assert_identical(ours.compute(), theirs)
    assert list(ours.variables) == list(theirs.variables)
    for name, expected in theirs.variables.items():
        assert ours[name].dtype == expected.dtype.newbyteorder("="), name
        for key in "_FillValue", "scale_factor", "units", "calendar", "chunksizes", "zlib":
            np.testing.assert_equal(ours[name].encoding.get(key), expected.encoding.get(key), name)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"group": "outer/inner"},
        {"drop_variables": ["packed", "time"]},
        {"mask_and_scale": False},
        {"decode_times": False, "decode_coords": "all"},
        {"decode_cf": False},
        {"cache": False, "create_default_indexes": False},
    ],
    ids=str,
)
def test_the_engine_gives_what_netcdf4_gives(climate, options):
    with xr.open_dataset(climate, engine="netcdf4", **options) as theirs:
        ours = xr.open_dataset(climate, engine="riffle", **options)
        assert_same(ours, theirs)
        assert ours.encoding == theirs.encoding


def test_the_engine_is_lazy(climate, monkeypatch):
    ds = xr.open_dataset(climate, engine="riffle")
    with monkeypatch.context() as patch:
        patch.delattr("riffle._native.compute")
        anomaly = (ds.packed - ds.packed.mean("time")).where(ds.counts > 9).sel(lat=20)
        for name in "packed", "precise", "short", "counts", "unsigned", "flag", "lon":
            assert isinstance(ds[name].data, rf.Array) and "riffle.Array" in repr(ds[name])
    with xr.open_dataset(climate, engine="netcdf4") as ds2:
        expected = (ds2.packed - ds2.packed.mean("time")).where(ds2.counts > 9).sel(lat=20)
        np.testing.assert_allclose(anomaly.values, expected.values, atol=1e-4)
    assert all(isinstance(v.data, np.ndarray) for v in ds.load().variables.values())
    with pytest.raises(OSError, match="no group"):
        xr.open_dataset(climate, engine="riffle", group="nothing")


def test_a_tree_of_groups(climate):
    with xr.open_datatree(climate, engine="netcdf4") as theirs:
        xr.testing.assert_identical(xr.open_datatree(climate, engine="riffle").compute(), theirs)


@pytest.mark.parametrize("at_once", [64 << 20, 100])
def test_to_netcdf(climate, tmp_path, monkeypatch, at_once):
    monkeypatch.setattr("riffle._xarray_chunks._STORED_AT_ONCE", at_once)
    for engine in "netcdf4", "riffle":
        with xr.open_dataset(climate, engine=engine) as ds:
            ds.assign(top=ds.counts.max(), twice=ds.packed * 2).to_netcdf(tmp_path / engine)
    ours, theirs = (
        xr.load_dataset(tmp_path / name, engine="netcdf4", decode_cf=False)
        for name in ("riffle", "netcdf4")
    )
    xr.testing.assert_identical(ours, theirs)


def test_a_glob_is_joined_along_time(tmp_path):
    whole = PLAIN.to_dataset()
    for i in range(3):
        encoding = {"time": {"units": "days since 2000-01-01"}}
        part = whole.isel(time=slice(8 * i, 8 * i + 8))
        part.to_netcdf(tmp_path / f"{i}.nc", unlimited_dims="time", encoding=encoding)
    xr.testing.assert_identical(xr.open_dataset(tmp_path / "*.nc", engine="riffle"), whole)
    parts = xr.open_mfdataset(str(tmp_path / "*.nc"), engine="riffle", chunked_array_type="riffle")
    assert isinstance(parts.t.data, rf.Array)
    xr.testing.assert_identical(parts.compute(), whole)


# netCDF's library cannot read the other files, and crashes on some.
READ_BY_NETCDF = """
5_a.h5 jhdf_implicit_index_datasets.hdf5 jhdf_test_enum_datasets_latest.hdf5
jhdf_test_string_datasets_latest.hdf5 matlab_simple.mat netcdf_20171025_2056.Cloud_Top_Height.nc
pandas_random.h5 pyfive_dataset_datatypes.hdf5 pytables_blosc_bigendian.h5 test_file_ext.hdf5
tenx_filtered_feature_bc_matrix.h5 vaex_titanic.hdf5
""".split()  # fmt: skip # noqa: SIM905


@pytest.mark.filterwarnings("ignore")
def test_the_corpus(corpus):
    for name in READ_BY_NETCDF:
        ours = xr.open_groups(corpus / name, engine="riffle")
        theirs = xr.open_groups(corpus / name, engine="netcdf4")
        assert list(ours) == list(theirs)
        for group in theirs:
            xr.testing.assert_identical(ours[group].compute(), theirs[group])
    for name in "anndata_adata.h5ad", "jhdf_test_scalar_empty_datasets_latest.hdf5":
        groups = xr.open_groups(corpus / name, engine="riffle").values()
        assert sum(len(group.compute()) for group in groups) > 5


@pytest.mark.parametrize(
    ("subscripts", "shapes", "is_lazy"),
    [
        ("abc,b->ca", [(3, 4, 5), (4,)], True),
        ("...b,...cb,c->...", [(1, 4), (2, 3, 5, 4), (5,)], True),
        ("ab->", [(3, 4)], True),
        ("a,ba->ab", [(3,), (4, 3)], True),
        ("ab,bc->ac", [(3, 4), (4, 5)], True),
        ("aa->a", [(3, 3)], False),
        ("ba,cb,", [(3, 4), (2, 3), ()], True),
        ("a...,b->b...a", [(2, 3), (50,)], True),
    ],
)
def test_einsum_for_weighted_sums(subscripts, shapes, is_lazy):
    for dtype in "f4", "i2", "?":
        arrays = [(np.arange(np.prod(s)).reshape(s) % 7).astype(dtype) for s in shapes]
        ours = np.einsum(subscripts, *map(rf.asarray, arrays))
        assert isinstance(ours, rf.Array) == is_lazy
        np.testing.assert_array_equal(ours, np.einsum(subscripts, *arrays), strict=True)


@pytest.mark.parametrize(
    "subscripts", ["ab", "ab,b,c", "a,b", "ab,a", "ab,b->c", "a1,b", "...,b->b"]
)
def test_wrong_subscripts_are_refused(subscripts):
    with pytest.raises(ValueError):
        rf.einsum(subscripts, rf.ones((3, 4)), rf.ones(4))


def test_the_build_has_the_entry_points_of_the_package():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    for group in "xarray.backends", "xarray.chunkmanagers":
        assert entry_points(group=group)["riffle"].value == declared[group]["riffle"]
