"""Daily temperatures on a grid, less their mean on each day of the year."""

from pathlib import Path

import h5py
import numpy as np

from . import assert_same_datasets

PATH = "jobs/day_of_year_anomalies.rf"
TEST_ROWS = 800
BENCH_ROWS = 14_610  # forty years

FILL = np.int16(-32767)
START = np.datetime64("1900-01-01T00", "h")


def write_input(path: Path, rows: int) -> None:
    """Packed into int16 and timed in hours since 1900, as ERA5 is."""
    rng = np.random.default_rng(0)
    grid = (72, 144) if rows > TEST_ROWS else (6, 12)
    hours = np.datetime64("1980-01-01T12") - START + 24 * np.arange(rows)
    with h5py.File(path, "w") as f:
        f["time"] = hours.astype(np.int32)
        f["time"].attrs.update(units="hours since 1900-01-01 00:00:00.0", calendar="gregorian")
        f["lat"], f["lon"] = np.linspace(-89, 89, grid[0]), np.linspace(0, 357.5, grid[1])
        t2m = f.create_dataset("t2m", (rows, *grid), np.int16)
        t2m.attrs.update(scale_factor=0.002, add_offset=275.0, _FillValue=FILL, units="K")
        for start in range(0, rows, 366):
            days = np.arange(start, min(start + 366, rows))
            season = (9000 * np.cos(days * (2 * np.pi / 365.25))).astype(np.int16)
            noise = rng.integers(-3000, 3000, (len(days), *grid), np.int16)
            t2m[start : start + 366] = np.where(noise > 2940, FILL, noise + season[:, None, None])


def plain(source: Path, output: Path) -> None:
    """One day of the year at a time, so that the temporaries stay in the cache."""
    with h5py.File(source, "r") as f:
        stored, attributes = f["t2m"][:], dict(f["t2m"].attrs)
        time = START + f["time"][:].astype("timedelta64[h]")
    day = (time.astype("datetime64[D]") - time.astype("datetime64[Y]")).astype(np.int64)
    scale, offset = np.float32(attributes["scale_factor"]), np.float32(attributes["add_offset"])
    anomaly = np.empty(stored.shape, np.float32)
    climatology = np.empty((366, *stored.shape[1:]), np.float32)
    for each in range(366):
        rows = np.flatnonzero(day == each)
        packed = stored[rows]
        is_missing = packed == attributes["_FillValue"]
        values = packed * scale + offset
        values[is_missing] = 0
        with np.errstate(invalid="ignore"):
            climatology[each] = values.sum(0, np.float64) / (len(rows) - is_missing.sum(0))
        values[is_missing] = np.nan
        anomaly[rows] = values - climatology[each]
    with h5py.File(output, "w") as f:
        f["anomaly"], f["climatology"] = anomaly, climatology
        f["time"] = time.astype("datetime64[s]").astype(np.float64)


def check(ours: Path, theirs: Path) -> None:
    assert_same_datasets(ours, theirs, atol=1e-4)
