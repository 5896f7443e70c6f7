"""unpack() and decode_time(), where each file has its own attributes."""

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, check_job, cuda_setup

ON_CPU = [Setup(), Setup(ranks=3, batch_rows=5)]
PACKINGS = [
    {"scale_factor": 0.01, "add_offset": 273.15, "_FillValue": np.int16(-3)},
    {"scale_factor": np.float32([0.5]), "missing_value": np.int16([2, 4]), "_FillValue": -1.0},
    {},
    {"scale_factor": 9.0},
    {"_Unsigned": "true", "_FillValue": np.int16(-2), "add_offset": -7},
]
UNITS = [
    "days since 1850-01-01",
    "hours since 2000-02-28 06:30:00",
    "microseconds since 1969-12-30T23:59:59.25Z",
    "seconds since 2100-01-01",
    "minutes since 1999-12-30 00:00:00-06:00",
]
ROWS = [30, 1, 17, 0, 25]
JOB = """
src, out = open("part*.h5"), create("out.h5")
x, t = unpack(src["x"]), decode_time(src["time"])
summer = between(t.month, 4, 9)
out["x"], out["single"], out["sliced"] = x, unpack(src["x"], dtype=float32), x[28:50:3, 1]
out["summer"], out["summer_days"] = x[summer], t[summer].day
out["date"], out["seconds"] = stack([t.year, t.month, t.day], axis=1), t.seconds
print(last=t[-1].year, some=t[29:33].month, count=len(t[summer]))
"""


def write_parts(folder, calendar="standard"):
    rng = np.random.default_rng(1)
    for i, rows in enumerate(ROWS):
        with h5py.File(folder / f"part{i * 4}.h5", "w") as file:
            file["x"] = rng.integers(-5, 6, (rows, 3), np.int16)
            file["x"].attrs.update(PACKINGS[i])
            file["time"] = np.where(np.arange(rows) == 3, -9, rng.integers(-2e5, 2e5, rows) / 4)
            file["time"].attrs.update(units=UNITS[i], calendar=calendar, _FillValue=-9.0)


@pytest.mark.parametrize(
    "calendar",
    [
        pytest.param("standard", marks=pytest.mark.quick),
        *["proleptic_gregorian", "noleap", "all_leap", "360_day"],
    ],
)
def test_each_file_is_decoded_with_its_own_attributes(riffle, calendar):
    write_parts(riffle.folder, calendar)
    check_job(riffle, JOB, ON_CPU if calendar == "standard" else ON_CPU[:1])


@pytest.mark.parametrize("setup", as_params(cuda_setup(), cuda_setup(2, sum(ROWS))))
def test_on_gpu(riffle, setup):
    write_parts(riffle.folder)
    check_job(riffle, JOB, [Setup(), setup])


def test_files_that_lack_the_dataset_are_passed_over(riffle):
    write_parts(riffle.folder)
    riffle.write("part1.h5", other=[1])
    check_job(riffle, JOB.replace('"part*.h5"', '"part*.h5", missing="skip"'), [Setup()])


def decode(riffle, cases):
    """Each case is (units, calendar, values)."""
    with h5py.File(riffle.folder / "in.h5", "w", track_order=True) as file:
        for i, (units, calendar, values) in enumerate(cases):
            file[f"t{i}"] = values
            file[f"t{i}"].attrs.update(units=units, calendar=calendar)
    job = """
for name, d in open("in.h5").items():
    t = decode_time(d)
    print(**{name: [t.year, t.month, t.day, t.seconds]})
"""
    return riffle.run(job)


def test_spellings_of_one_instant(riffle):
    spellings = [
        "seconds since 2001-09-09 01:46:40",
        "s since 2001-9-9 1:46:40.0",
        "Secs since 2001-09-09T01:46:40Z",
        "second  since 2001-09-09 01:46:40 UTC",
        "seconds since 2001-09-09 07:16:40 +05:30",
        "seconds since 2001-09-08 19:46:40 -6:00",
        "seconds since 2001-09-09T03:46:40+0200",
        "seconds since 2001-09-09 01:46:40 0:00",
        "seconds since 20010909T014640",
    ]
    printed = decode(riffle, [(units, "gregorian", 0) for units in spellings]).ok().printed
    assert list(printed.values()) == [[2001, 9, 9, 1e9]] * len(spellings)


def test_the_standard_calendar_is_julian_before_october_1582(riffle):
    cases = [
        ("days since 1582-10-04", "standard", [0, 1]),
        ("days since 1582-10-04", "proleptic_gregorian", [0, 1]),
        ("days since 1500-02-28", "standard", [1, 2]),
        ("hours since 1-1-1 00:00:0.0", "standard", [17067072, -24]),  # as NCEP's reanalysis
    ]
    printed = decode(riffle, cases).ok().printed
    assert [list(zip(*parts[:3], strict=True)) for parts in printed.values()] == [
        [(1582, 10, 4), (1582, 10, 15)],
        [(1582, 10, 4), (1582, 10, 5)],
        [(1500, 2, 29), (1500, 3, 1)],
        [(1948, 1, 1), (-1, 12, 31)],
    ]


@pytest.mark.parametrize(
    ("units", "calendar", "phrase"),
    [
        ("months since 2000-01-01", "standard", "from nanoseconds to days"),
        ("K", "standard", "not of the form"),
        ("days since 2001-02-29", "standard", "the date"),
        ("days since 1582-10-10", "standard", "the date"),
        ("days since 2001-01-31", "360_day", "the date"),
        ("days since 2001-01-01 25:00", "standard", "time of day"),
        ("days since 2001-01-01 00:00 CET", "standard", "time zone"),
        ("days since 2001-01-01", "lunar", "the calendar 'lunar'"),
    ],
)
def test_times_that_cannot_be_decoded(riffle, units, calendar, phrase):
    decode(riffle, [(units, calendar, [0])]).fails(1, "/t0 in in.h5", phrase)


@pytest.mark.parametrize(
    ("line", "code", "phrases"),
    [
        ('unpack(src["x"][1:])', 2, ["part0.h5 and part", "unpack(d)[mask]"]),
        ('unpack(src["x"] + 1)', 2, ["needs the attributes"]),
        ('unpack(src["x"], int16)', 2, ["must be a float"]),
        ('decode_time(src["x"])', 1, ["/x in part0.h5", "'units'"]),
        ('decode_time(src["time"]) > 0', 2, [".seconds"]),
        ('out["t"] = src["time"]', 1, ["units of /time differs", "part0.h5 and part4.h5"]),
        ('out["x"] = src["x"][::2]', 1, ["of /x differs", "unpack(d)"]),
    ],
)
def test_mistakes_are_named(riffle, line, code, phrases):
    write_parts(riffle.folder)
    riffle.run('src, out = open("part*.h5"), create("out.h5")\n' + line).fails(code, *phrases)


def test_calendars_that_differ(riffle):
    write_parts(riffle.folder)
    job = 'print(first=min(decode_time(open("part*.h5")["time"])[4:30].year))'
    alike = riffle.run(job).ok().printed
    with h5py.File(riffle.folder / "part8.h5", "r+") as file:
        file["time"].attrs["calendar"] = "proleptic_gregorian"
    assert riffle.run(job).ok().printed == alike
    with h5py.File(riffle.folder / "part8.h5", "r+") as file:
        file["time"].attrs["units"] = "days since 1500-01-01"
    riffle.run(job).fails(1, "before 1582-10-15")
    with h5py.File(riffle.folder / "part8.h5", "r+") as file:
        file["time"].attrs["calendar"] = "noleap"
    riffle.run(job).fails(1, "'standard' in part0.h5 but 'noleap' in part8.h5")
