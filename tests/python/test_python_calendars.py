"""Decoded times, against cftime and xarray."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf
from times import CALENDARS, FIELDS, NAT, assert_all_same, assert_same, sample

pytestmark = pytest.mark.quick


def decoded(path, calendar, counts, units="seconds since 1970-01-01"):
    with h5py.File(path / f"{calendar}.h5", "w") as f:
        f["t"] = counts
        f["t"].attrs.update(units=units, calendar=calendar)
    return rf.decode_time(rf.open(path / f"{calendar}.h5")["t"])


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.filterwarnings("ignore:this date/calendar/year zero")
def test_decoded_times_agree_with_cftime(tmp_path, calendar):
    cftime = pytest.importorskip("cftime")
    rng, units = np.random.default_rng(1), "seconds since 1582-01-01 06:00"
    around_reform = np.arange(800) * 86400
    counts = np.append(around_reform, rng.integers(-2000 * 31557600, 900 * 31557600, 3000))
    t, dates = decoded(tmp_path, calendar, counts, units), cftime.num2date(counts, units, calendar)
    names = {"dayofyear": "dayofyr", "weekday": "dayofwk"}
    step = np.timedelta64(36, "h")
    later = np.array([date + step.item() for date in dates])
    some = dates[59]
    assert_all_same(
        [
            (name, getattr(t, name), np.array([getattr(d, names.get(name, name)) for d in dates]))
            for name in FIELDS
        ]
        + [
            ("later", (t + step).day, np.array([d.day for d in later])),
            ("diff", rf.diff(t), np.diff(counts).astype("m8[s]").astype("m8[us]")),
            ("sort", rf.sort(t).seconds, np.sort(t.seconds.compute())),
            ("text", t >= some.isoformat(), dates >= some),
            ("dates", t == dates, np.ones(len(dates), bool)),
            ("cftime", t == some, dates == some),
            (
                "as text",
                t[:800].astype("S19"),
                np.array([d.isoformat() for d in dates[:800]], "S19"),
            ),
        ]
    )


def test_stored_integers_decode_exactly(tmp_path):
    counts, start = np.array([0, 2**60 + 1, NAT]), "2024-01-05T10:30:00.000000001"
    parts = {"a": f"nanoseconds since {start}", "b": "hours since 1900-01-01 00:30 +02:00"}
    for name, units in parts.items():
        with h5py.File(tmp_path / f"{name}.h5", "w") as f:
            f["t"] = counts if name == "a" else np.array([7, -1])
            f["t"].attrs.update(units=units, _FillValue=-1)
    wanted = np.datetime64(start) + counts.view("m8[ns]")
    wanted = np.append(wanted, np.array(["1900-01-01T05:30", "NaT"], "M8[ns]"))
    stored = rf.open(str(tmp_path / "?.h5"))["t"]
    assert_same(rf.decode_time(stored, dtype="M8[ns]").compute(), wanted)


def test_decoded_times_mix_with_datetime64_where_the_calendar_allows(tmp_path):
    counts = [0, 86400.25, np.nan]
    standard, julian, model = (
        decoded(tmp_path, name, counts) for name in ["standard", "julian", "360_day"]
    )
    same = np.array([0, 86400250, NAT], "M8[ms]")
    assert_all_same(
        [
            ("astype", standard.astype("M8[D]"), same.astype("M8[D]")),
            ("equal", standard == same, ~np.isnat(same)),
            (
                "concatenate",
                rf.concatenate([standard, same.astype("M8[ns]")]),
                np.tile(same, 2).astype("M8[ns]"),
            ),
            ("lag", julian - standard, np.array([13, 13, NAT], "m8[D]").astype("m8[us]")),
            (
                "months",
                (model + np.timedelta64(59, "D")).astype("M8[M]"),
                np.array([1, 2, NAT], "M8[M]"),
            ),
            ("missing", rf.isnat(model), np.isnat(same)),
            ("hour", model.hour, np.array([0, 0, -1])),
            ("mean", rf.nanmean(model).seconds, np.float64(43200.125)),
        ]
    )
    for mix in [lambda: model < same, lambda: model - standard, lambda: model.astype("M8[D]")]:
        with pytest.raises(TypeError, match="360_day calendar are no real ones"):
            mix()


def test_xarray_opens_what_was_written_as_with_its_own_engine(tmp_path):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    days = np.arange("2024-02-27", "2024-03-03", dtype="M8[D]")
    model = decoded(tmp_path, "360_day", np.arange(5) * 86400.0)
    arrays = {"month": days.astype("M8[M]"), "wait": sample("m8[m]", shape=5, missing=0.3)}
    with rf.create(tmp_path / "out.nc") as out:
        out["time"] = days
        for name, array in (arrays | {"model": model}).items():
            out[name] = array
            out[name].dims[0].attach_scale(out["time"])
    assert_same(rf.open(tmp_path / "out.nc")["month"].compute(), arrays["month"])
    for options in [{}, {"decode_times": False}]:
        ours, theirs = (
            xarray.load_dataset(tmp_path / "out.nc", engine=engine, **options)
            for engine in ["riffle", "netcdf4"]
        )
        xarray.testing.assert_identical(ours, theirs)
    opened = xarray.load_dataset(tmp_path / "out.nc", engine="netcdf4")
    for name, array in (arrays | {"time": days}).items():
        assert_array_equal(opened[name].values, array)
    wrapped = xarray.DataArray(rf.asarray(days.astype("M8[ns]")))
    assert (wrapped.max().values, wrapped.mean().values) == (days[-1], days[2])
