"""Times and durations in files, in what a job prints, and in its errors."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

NAT = np.iinfo(np.int64).min
TICKS = np.array([-3, 0, 77, NAT])
WITH_CF = [
    "M8[Y]",
    "M8[3M]",
    "M8[W]",
    "M8[D]",
    "M8[5m]",
    "M8[s]",
    "M8[ns]",
    "m8[W]",
    "m8[h]",
    "m8[us]",
]
OPAQUE = ["M8[ps]", "m8[M]", "m8"]
WRITING = f"""
out = create("out.h5", compression=param("compression", None))
ticks = array({TICKS.tolist()})
for dtype in {WITH_CF + OPAQUE}:
    out[dtype] = ticks.astype(dtype)
out["one"] = np.datetime64("2024-01-05T10:30")
out["table"] = record(t=out["M8[3M]"], d=stack([out["m8[h]"]] * 2, axis=1), n=ticks)
out.create_dataset("listed", data=["2024-01-05T10", "NaT"], dtype="datetime64[D]")
out.attrs["start"] = nanmin(out["M8[s]"])
"""
READING = f"""
src = open(param("input"))
for name in {WITH_CF + OPAQUE}:
    print(**{{name: [src[name].dtype, src[name].astype(int64)]}})
print(one=src["one"][()], table=src["table"]["t"], listed=src["listed"], start=src.attrs["start"])
"""


def assert_reads_back(riffle, path, rows=slice(None)):
    printed = riffle.run(READING, params={"input": path}).ok().printed
    assert printed == {
        name: [str(np.dtype(name)), TICKS[rows].tolist()] for name in WITH_CF + OPAQUE
    } | {
        "one": "2024-01-05T10:30",
        "table": ["1969-04", "1970-01", "1989-04", "NaT"][rows],
        "listed": ["2024-01-05", "NaT"][rows],
        "start": "1969-12-31T23:59:57",
    }


@pytest.mark.quick
def test_what_is_written_reads_back_and_is_copied_with_its_dtype(riffle):
    riffle.run(WRITING, params={"compression": "gzip"}, ranks=2).ok()
    assert_reads_back(riffle, "out.h5")
    riffle.run("""
src, whole, part = open("out.h5"), create("whole.h5"), create("part.h5")
whole["/"] = src
part.attrs.update(src.attrs)
for name, d in src.items():
    part[name] = d[::-1] if d.ndim else d
""").ok()
    assert_reads_back(riffle, "whole.h5")
    assert_reads_back(riffle, "part.h5", slice(None, None, -1))


def test_h5py_and_xarray_understand_what_is_written(riffle):
    xarray = pytest.importorskip("xarray")
    written = riffle.run(WRITING).ok()
    stored, attributes = written.datasets(), written.attributes()
    for name in OPAQUE:
        assert_array_equal(stored[f"/{name}"], TICKS.view(name))
    assert_array_equal(stored["/table"]["t"], TICKS.view("M8[3M]"))
    assert_array_equal(stored["/table"]["d"][:, 1], TICKS.view("m8[h]"))
    for name in WITH_CF:
        own = {key: value for (owner, key), value in attributes.items() if owner == f"/{name}"}
        decoded = xarray.decode_cf(xarray.Dataset({"x": ("row", stored[f"/{name}"], own)}))
        assert_array_equal(decoded["x"].values, TICKS.view(name), name)


def test_h5pys_opaque_times_are_read_and_stay_opaque(riffle):
    times = np.arange(600).reshape(200, 3).view("M8[ms]")
    table = np.zeros(200, [("n", "u1"), ("t", h5py.opaque_dtype(np.dtype(">M8[ms]")))])
    table["t"] = times[:, 0]
    for name in ["a.h5", "b.h5"]:
        with h5py.File(riffle.folder / name, "w") as f:
            f.create_dataset(
                "t", data=times.astype(h5py.opaque_dtype(times.dtype)), compression="gzip"
            )
            f["table"], f["big"] = table, table["t"]
    job = """
src, out = open("[ab].h5"), create("out.h5")
keep = src["table"]["t"] > "1970-01-01T00:00:00.3"
for name in src:
    out[name] = src[name][keep]
print(sum=sum(src["t"][:, 1] - src["big"]))
"""
    result = riffle.run(job).ok()
    assert result.printed == {"sum": "400 milliseconds"}
    wanted, found = np.concatenate([times[101:]] * 2), result.datasets()
    assert_array_equal(found["/t"], wanted)
    assert_array_equal(found["/big"], wanted[:, 0])
    assert_array_equal(found["/table"]["t"], wanted[:, 0])

    riffle.write("b.h5", t=times.view("M8[s]").astype(h5py.opaque_dtype(np.dtype("M8[s]"))))
    riffle.run('print(t=max(open("[ab].h5")["t"]))').fails(1, "datetime64[ms]", "datetime64[s]")


def test_decoded_times_are_written_with_their_calendar(riffle):
    with h5py.File(riffle.write("in.h5", t=[29.5, 0, np.nan]), "a") as f:
        f["t"].attrs.update(units="days since 2001-02-01", calendar="360_day")
    job = 'create("out.h5")["t"] = sort(decode_time(open("in.h5")["t"])) + np.timedelta64(1, "h")'
    attributes = riffle.run(job).ok().attributes()
    assert attributes["/t", "calendar"] == "360_day"
    wanted = ["2001-02-01T01:00:00.000000", "2001-02-30T13:00:00.000000", "NaT"]
    reading = 'd = open("out.h5")["t"]\nprint(t=decode_time(d), dtype=d.dtype)'
    assert riffle.run(reading).ok().printed == {"t": wanted, "dtype": "time[360_day]"}

    with h5py.File(riffle.folder / "out.h5", "a") as f:  # which makes them plain numbers again
        f["t"].attrs["units"] = "seconds since 1971-01-01"
    later = [text.replace("2001", "2002") for text in wanted]
    assert riffle.run(reading).ok().printed == {"t": later, "dtype": "float64"}


def test_times_are_printed_as_numpy_prints_them(riffle):
    units = ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as", "25h"]
    ticks = [-(10**9) - 7, -1972, -1, 0, 10**9 + 7, NAT]
    job = f"""
for kind in "Mm":
    print(**{{kind: [array({ticks}, f"{{kind}}8[{{unit}}]") for unit in {units}]}})
t = array([np.datetime64("2024-01-05"), "2024-02", np.datetime64("NaT")])
print(text=f"{{nanmax(t)}} in {{t}}", kind=t.dtype.kind, same=t.dtype == "M8[D]",
      latest=max(t[0], t[1]), listed=[str(day) for day in t])
print(is_one=isinstance(t[0], np.datetime64) and np.isscalar(t[0]))
"""
    assert riffle.run(job).ok().printed == {
        kind: [list(map(str, np.array(ticks).view(f"{kind}8[{unit}]"))) for unit in units]
        for kind in "Mm"
    } | {
        "text": "2024-02-01 in [2024-01-05, 2024-02-01, NaT]",
        "kind": "M",
        "same": True,
        "latest": "2024-02-01",
        "listed": ["2024-01-05", "2024-02-01", "NaT"],
        "is_one": True,
    }


def test_shards_and_unwritten_chunks(riffle):
    with h5py.File(riffle.folder / "in.h5", "w") as f:
        opaque = h5py.opaque_dtype(np.dtype("M8[s]"))
        f.create_dataset("t", (4,), opaque, chunks=(2,))[:2] = np.array([5, 70], opaque)
    job = """
t, out = open("in.h5")["t"], create("out.h5", shards=2)
out["opaque"], out["minutes"] = t, t.astype("M8[m]")
out.attrs["ends"] = t[:2]
"""
    riffle.run(job).ok()
    reading = 'f = open("out.h5")\nprint(a=f["opaque"].second, b=f["minutes"], c=f.attrs["ends"])'
    assert riffle.run(reading).ok().printed == {
        "a": [5, 10, 0, 0],
        "b": [f"1970-01-01T00:0{minute}" for minute in (0, 1, 0, 0)],
        "c": ["1970-01-01T00:00:05", "1970-01-01T00:01:10"],
    }


@pytest.mark.gpu
def test_calendars_and_strings_on_a_gpu(riffle):
    ticks = np.random.default_rng(0).integers(-(2**62), 2**62, 20_000)
    ticks[::9] = NAT
    riffle.write("in.h5", ticks=ticks)
    job = """
t, out = open("in.h5")["ticks"][:].astype("M8[ns]"), create(param("output"))
out["fields"] = stack([t.year, t.month, t.day, t.dayofyear, t.weekday, t.minute], axis=1)
out["text"] = t.astype("S29")
out["again"], out["mean"] = out["text"][:].astype("M8[ns]"), nanmean(t)
"""
    on_cpu, on_gpu = (
        riffle.run(job, params={"output": f"{device}.h5"}, device=device)
        .ok()
        .datasets(f"{device}.h5")
        for device in ["cpu", "cuda"]
    )
    assert_array_equal(on_gpu["/again"], ticks)
    for name, wanted in on_cpu.items():
        assert_array_equal(on_gpu[name], wanted, name)


@pytest.mark.parametrize(
    ("expression", "phrase"),
    [
        ("t + t", "add a duration to a time, or subtract two times"),
        ("t + 0.5", "give a duration such as"),
        ("t > 5", 'give a time such as "2024-01-05"'),
        ("t == t - t", "cannot mix datetime64[D] and timedelta64[D]"),
        ('t // np.timedelta64(5, "m")', "to truncate times"),
        ('t + np.timedelta64(1, "M")', "years and months vary in length"),
        ("histogram(t, t[2])", "needs the edges of its bins"),
        ("sum(t)", "takes durations"),
        ("sqrt(t - t)", "divide it by a unit"),
        ("np.datetime64(5)", "only with a unit"),
        ('np.timedelta64(1.5, "h")', "takes an integer"),
        ('np.timedelta64(1, "min")', "there is no unit 'min'"),
        ('np.datetime64("now")', "pass the time as a parameter"),
        ('t.astype(str).astype("datetime64")', "needs the unit"),
        ("isnat(arange(3))", "write isnan(x)"),
    ],
)
def test_mistakes(riffle, expression, phrase):
    riffle.run(f't = arange(3).astype("M8[D]")\nprint(x={expression})').fails(2, phrase)
