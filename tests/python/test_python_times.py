"""datetime64 and timedelta64, against NumPy and pandas."""

import datetime
import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf
from times import FIELDS, NAT, UNITS, assert_all_same, assert_same, sample

pytestmark = pytest.mark.quick


def both_ways(expressions, **arrays):
    """An expression may be a pair, of which the second is for NumPy."""
    lazy = {name: rf.asarray(array) for name, array in arrays.items()}
    pairs = []
    for expression in expressions:
        ours, theirs = (expression,) * 2 if isinstance(expression, str) else expression
        with np.errstate(all="ignore"):
            wanted = eval(theirs, {"np": np} | arrays)
        got = eval(ours, {"np": np, "rf": rf} | lazy)
        is_several = isinstance(wanted, tuple | list)
        pairs += [
            (ours, *pair)
            for pair in (zip(got, wanted, strict=True) if is_several else [(got, wanted)])
        ]
    return pairs


def test_conversion_between_all_units_rounds_down():
    pairs = []
    for kind, source in itertools.product("Mm", UNITS):
        # NumPy's own products overflow on the way from nanoseconds to durations of months.
        targets = [
            u
            for u in UNITS
            if kind == "M" or not {source[-1], u[-1]} & {"Y", "M"} or "ns" not in (source, u)
        ]
        pairs += both_ways(
            [f"x.astype('{kind}8[{unit}]')" for unit in targets], x=sample(f"{kind}8[{source}]")
        )
    assert_all_same(pairs)


def test_units_promote_as_in_numpy():
    pairs = []
    for first, second in itertools.combinations(UNITS, 2):
        arrays = {"a": sample(f"M8[{first}]", shape=9), "b": sample(f"M8[{second}]", 1, 9)}
        # Months are no whole weeks, which NumPy would round them to.
        in_days = "W" in (first, second) and {first[-1], second[-1]} & {"Y", "M"}
        pairs += both_ways([("a - b", "a.astype('M8[D]') - b") if in_days else "a - b"], **arrays)
    assert_all_same(pairs)


OPERATIONS = """
t < u; t <= u; t > u; t >= u; t == t[::-1]; t != t; d < e; d >= 0; d == d; np.less(u, t)
t + d; e + t; t - d; t + 3; 3 + t; t - k; d + e; d - e; 5 - d; -d; +d; abs(d); t - t[3]
d * k; k * d; d * 2.5; d * r; d * -3; d / k; d // k; d / 7; d // -2; d / r; d // 2.5; d / 0
d / e; d // e; d % e; divmod(e, d); np.add(t, d); np.multiply(d, 2)
np.remainder(d, np.timedelta64(7, 'h'))
t + np.timedelta64(5, 'm'); np.datetime64('2024-01-05') - t; np.datetime64('NaT') < t
k * np.timedelta64(1, 'h')
np.datetime64('2020-01-01') + k; d / np.timedelta64(1, 's'); t[:, None] - u[None, :4]
np.isnat(t); np.isnan(d); np.isfinite(t); np.isinf(t)
t.astype('i8'); d.astype('f8'); d.astype(bool); k.astype('M8[D]'); r.astype('m8[s]'); t.view('i8')
k.view('m8[h]')
t.astype('M8'); np.where(k > 0, t, u); np.where(k > 0, d, np.timedelta64('NaT'))
np.where(k > 0, d, 0)
np.select([k > 1, k < 0], [t, u], np.datetime64('2000-01'))
np.minimum(t, u); np.maximum(t, u); np.fmin(t, u); np.fmax(d, e)
np.clip(t, np.datetime64('1950'), np.datetime64('1999-05-05'))
t.min(); t.max(); w.min(); w.max(); np.nanmin(t); np.nanmax(t); np.ptp(w); np.ptp(t); m.max(axis=0)
m.min(axis=1); np.nanmin(m, axis=1)
t.argmin(); t.argmax(); w.argmin(); w.argmax(); m.argmax(axis=1); np.maximum.accumulate(t)
np.minimum.accumulate(w)
d.sum(); (w - w[0]).sum(); (m - w[0]).sum(axis=0); (m - w[0]).mean(axis=1); (w - w[0]).mean()
(w[0] - w).mean(); d.mean(); d.cumsum()
np.median(w - w[0]); np.median(d); np.median(m - w[0], axis=1); np.quantile(w, [0, 0.25, 0.6, 1])
np.percentile(w - w[0], 30); np.quantile(w, 0.3, method='lower')
np.diff(t); np.diff(d, 2); np.diff(m, axis=1); np.diff(m, axis=0)
np.diff(t, prepend=u[1], append=u[:2]); np.diff(t[:1])
np.sort(t); np.argsort(t, kind='stable'); np.sort(m); np.sort(m, axis=0); np.lexsort((k, t))
np.unique(t); np.unique(d, return_index=True, return_inverse=True, return_counts=True)
np.searchsorted(np.sort(t), u); np.searchsorted(np.sort(t), t, side='right')
np.searchsorted(np.sort(w), np.datetime64('1980'))
np.isin(t, t[::2]); np.isin(t, u, invert=True); np.intersect1d(t, u)
np.intersect1d(t, t[::3], return_indices=True)
np.concatenate([t, u]); np.append(t, np.datetime64('2024-01-05')); np.stack([t, u], axis=1)
np.vstack([d, e]); np.column_stack([t, t])
t[k > 0]; t[k]; t[::-3]; t[5]; m[:, 1]; m[2, 3]; m.T; m.reshape(-1); m.ravel(); np.take(t, [1, 2])
np.take_along_axis(m, np.argsort(m, kind='stable'), 1)
np.repeat(t, 2); np.tile(t, 2); np.roll(t, 3); np.flip(m); np.broadcast_to(t, (2, 60))
np.expand_dims(t, 1); np.swapaxes(m, 0, 1); np.squeeze(m[:, :1])
np.delete(t, 3); np.insert(t, 2, np.datetime64('2001-01-01')); np.pad(t, 2, mode='edge')
np.pad(d, 1); np.split(t, 3); t.copy(); np.atleast_2d(t)
np.zeros_like(t); np.ones_like(d); np.full_like(t, np.datetime64('2001'))
np.zeros_like(t, dtype='f4'); np.full_like(k, 7, dtype='m8[s]')
np.count_nonzero(d); np.nonzero(d); np.any(d); t[:0].astype('M8[M]'); np.sort(t[:0])
np.ediff1d(t); np.ediff1d(d, d[:2], d[3:4]); np.choose(k % 2, [t, u]); k * [d[0]]
np.add.reduce(m - w[0]); np.fmax.reduce(m, axis=1); np.minimum.reduce(w, initial=u[1])
np.histogram(w, np.sort(u[~np.isnat(u)]))
"""


def test_operations_give_numpys_values_and_dtypes():
    rng = np.random.default_rng(3)
    expressions = [each.strip() for each in OPERATIONS.replace("\n", ";").split(";") if each]
    expressions += [
        ("t > '1980-03'", "t > np.datetime64('1980-03')"),
        ("'1970-01-01T00:00:01' == t", "t == np.datetime64(1, 's')"),
        ("t - '1980-03-01'", "t - np.datetime64('1980-03-01')"),
        ("rf.where(k > 0, t, 'NaT')", "np.where(k > 0, t, np.datetime64('NaT'))"),
        (
            "rf.between(t, '1960', '1990')",
            "(t >= np.datetime64('1960')) & (t <= np.datetime64('1990'))",
        ),
        ("rf.isin(t, ['1970-01-01', 'NaT'])", "t == np.datetime64(0, 's')"),
        ("rf.sort(t, descending=True)", "(-np.sort(-t.view('m8[s]'))).view(t.dtype)"),
        ("t[rf.nanargmin(t)], t[rf.nanargmax(t)]", "np.nanmin(t), np.nanmax(t)"),
        ("np.sign(d)", "np.sign(d.view('i8')).view(d.dtype)"),  # a float in later NumPys
        ("rf.nansum(d)", "d[~np.isnat(d)].sum()"),
        ("rf.nanmean(d)", "d[~np.isnat(d)].mean()"),
        ("rf.nanmedian(d)", "np.median(d[~np.isnat(d)])"),
        ("rf.digitize(w, np.sort(u)[:20])", "np.searchsorted(np.sort(u)[:20], w, 'right')"),
        ("rf.take(t, [0, 60], mode='fill')", "np.array([t[0], 'NaT'], t.dtype)"),
        ("rf.record(t=t, d=d)[k > 0]['d']", "d[k > 0]"),
        ("rf.asarray([t[0], u[1]])", "np.array([t[0], u[1]])"),
        ("rf.full(3, u[1])", "np.full(3, u[1])"),
        ("rf.zeros(3, 'm8[h]')", "np.zeros(3, 'm8[h]')"),
        ("rf.unique_counts(t)", "np.unique_counts(t)"),
        (
            "rf.interp(w, np.sort(w)[::7], r[:9])",
            "np.interp(w.view('i8'), np.sort(w)[::7].view('i8'), r[:9])",
        ),
    ]
    assert_all_same(
        both_ways(
            expressions,
            t=sample("M8[s]"),
            u=sample("M8[ms]", 1),
            w=sample("M8[s]", 2, missing=0),
            m=sample("M8[m]", 3, (12, 5), 0.05),
            d=sample("m8[s]", 4),
            e=sample("m8[h]", 5),
            k=rng.integers(-3, 4, 60),
            r=np.append([np.nan, 0.0], rng.normal(size=58)),
        )
    )


def test_arange():
    day, hours = np.datetime64("2024-02-27"), np.timedelta64(7, "h")
    calls = [
        ("2023-11", "2024-03", None, "M8[M]"),
        ("2024-02", "2024-03", None, "M8[D]"),
        ("1969-12-30", "1970-01-03", 2, "M8"),
        (day, day + 3, hours, None),
        (day + 3, day, -hours, None),
        (day, 4, None, None),
        (day, 4 * hours, hours, None),
        (day, day - 1, None, None),
        (0, 5, None, "m8[s]"),
        (0, 5, None, "M8[Y]"),
        (hours, 9 * hours, np.timedelta64(1, "D"), None),
    ]
    assert_all_same(
        [(str(c), rf.arange(*c[:3], dtype=c[3]), np.arange(*c[:3], dtype=c[3])) for c in calls]
    )


def test_questions_about_dtypes():
    dtypes = [
        np.dtype(f"{kind}8{unit}")
        for kind in "Mm"
        for unit in ["", "[Y]", "[M]", "[D]", "[5m]", "[2m]", "[s]"]
    ]
    for a, b in itertools.product([*dtypes, np.dtype("i4"), np.dtype("f4")], repeat=2):
        for rule in ["no", "safe", "same_kind", "unsafe"]:
            assert rf.can_cast(a, b, rule) == np.can_cast(a, b, rule), (a, b, rule)
        if a.kind == b.kind == "M" and "2m" not in f"{a}{b}":
            assert rf.result_type(a, b) == np.result_type(a, b)
    assert list(map(rf.datetime_data, dtypes)) == list(map(np.datetime_data, dtypes))


def test_nanoseconds_are_exact():
    ticks = np.random.default_rng(0).integers(2**62, 2**63 - 1, 1001)
    key = np.arange(len(ticks)) % 3
    t = rf.asarray(ticks.view("M8[ns]"))
    exact = [sum(map(int, ticks[key == k])) // int((key == k).sum()) for k in range(3)]
    assert_same(rf.mean(t, by=key).compute(), np.array(exact, "M8[ns]"))
    assert rf.median(t).compute() == np.datetime64(int(np.sort(ticks)[500]), "ns")
    assert_same(
        rf.max(t, by=key).compute(), np.array([ticks[key == k].max() for k in range(3)], "M8[ns]")
    )


@pytest.mark.parametrize(
    "expression",
    [
        "far.astype('M8[ns]')",
        "far.astype('M8[M]').astype('M8[ns]')",
        "far < np.datetime64(0, 'ns')",
        "rf.concatenate([far, edge])",
        "edge + np.timedelta64(2, 'ns')",
        "edge - edge[::-1]",
        "edge - np.timedelta64(1, 'ns')",
        "rf.diff(edge)",
        "edge.view('m8[ns]') * 2",
        "edge.view('m8[ns]') * rf.arange(2, 4)",
        "edge.view('m8[ns]') * 1.5",
        "abs(edge.view('m8[ns]')).sum()",
        "rf.asarray([2**63], 'u8').astype('M8[s]')",
        "rf.asarray([2**62]).astype('M8[Y]').month",
        "edge > '2300-01-01'",
        "rf.asarray(['2300-01-01']).astype('M8[ns]')",
    ],
)
def test_overflow_is_an_error(expression):
    far = rf.asarray(np.array(["2000", "NaT", "2263"], "M8[D]"))
    edge = rf.asarray(np.array([NAT + 1, 2**63 - 2], "M8[ns]"))
    with pytest.raises(OverflowError, match="overflow"):
        eval(expression, {"np": np, "rf": rf, "far": far, "edge": edge}).compute()


def test_fields_are_those_of_pandas():
    pandas = pytest.importorskip("pandas")
    every_day = np.arange("1599-12-25", "2101-01-05", dtype="M8[D]")
    pairs = []
    for times in [every_day, *(sample(f"M8[{unit}]") for unit in UNITS)]:
        index, lazy = pandas.DatetimeIndex(times.astype("M8[s]")), rf.asarray(times)
        for place, name in enumerate(FIELDS):
            wanted = getattr(index, name).fillna(0 if place < 4 else -1).to_numpy(np.int64)
            pairs.append((f"{times.dtype} {name}", getattr(lazy, name), wanted))
    assert_all_same(pairs)
    assert_array_equal(rf.asarray(np.array([-1500, NAT], "M8[ms]")).seconds, [-1.5, np.nan])


def test_strings_to_times_and_back():
    pairs = []
    for unit in UNITS:
        times = sample(f"M8[{unit}]")
        texts = np.datetime_as_string(times).astype("S40")
        pairs.append((unit, rf.asarray(times).astype("S40"), texts))
        for target in ["M", "s", "ns"]:
            pairs.append(
                (
                    f"{unit} to {target}",
                    rf.asarray(texts).astype(f"M8[{target}]"),
                    texts.astype(f"M8[{target}]"),
                )
            )
    assert_all_same(pairs)
    spelled = {
        "2024-02-29 10:30Z": "2024-02-29T10:30",
        "2024-03-01T01:00:00.5+02:00": "2024-02-29T23:00:00.5",
        "2024-03-01T01-0330": "2024-03-01T04:30",
        "1969-12-31T23:59:59.999999999-01": "1970-01-01T00:59:59.999999999",
        "1677-09-21T00:12:43.145224193": "1677-09-21T00:12:43.145224193",
        "": "NaT",
        "nat": "NaT",
    }
    wanted = np.array(list(spelled.values()), "M8[ns]")
    assert_same(rf.asarray(list(spelled)).astype("M8[ns]").compute(), wanted)
    assert_array_equal(rf.asarray(wanted) == list(spelled), ~np.isnat(wanted))
    assert np.datetime_as_string(rf.asarray(wanted), unit="D").tolist()[1::4] == [
        "2024-02-29",
        "NaT",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "2023-02-29",
        "2024-13-01",
        "2024-00",
        "2024-01-00",
        "2024-1-5",
        "2024-01-05T24",
        "2024-01-05T10:60",
        "2024-01-05T",
        "2024-01-05Z",
        "2024-01-05T10:30+2",
        "2024-01-05T10:30Zx",
        "05/01/2024",
        "2024-01-05T10:30+02:000",
    ],
)
def test_a_string_that_is_no_time_is_an_error(text):
    with pytest.raises(ValueError, match=r"no time of the form .* at row 1"):
        rf.asarray(["2024", text]).astype("M8[s]").compute()
    with pytest.raises(ValueError, match="cannot read"):
        rf.zeros(1, "M8[s]") < text  # noqa: B015


def test_assignment():
    t, other = sample("M8[s]"), sample("M8[ms]", 1)
    results = []
    for x in [t.copy(), rf.array(t)]:
        view, first = x[10:20], x[0]
        x[1], x[2:4], x[5] = "2024-01-05", other[:2], np.datetime64("NaT")
        x[np.isnat(x)] = np.datetime64("1999")
        x += np.timedelta64(1500, "ms")
        view -= 3
        first += 1
        np.put(x, [7, 8], other[4:6].astype("M8[s]"))
        np.putmask(x, np.arange(60) > 55, np.datetime64("2001", "s"))
        np.copyto(x, np.datetime64("2002"), where=np.arange(60) == 40)
        x[30:35].sort()
        x.view("i8")[50] = 0
        x.reshape(6, 10).T[3, 4] = "1999-09-09"
        results.append((np.asarray(x), np.asarray(view), np.asarray(first)))
    for got, wanted in zip(results[1], results[0], strict=True):
        assert_same(got, wanted)


def test_scalars_and_arrays_of_python_and_pandas_go_in():
    pandas = pytest.importorskip("pandas")
    t = np.array(["2024-01-05T10:30:00.000000001", "NaT"], "M8[ns]")
    lazy, paris = rf.asarray(t), datetime.timezone(datetime.timedelta(hours=1))
    series = pandas.Series(t)
    for given, same in [
        (datetime.date(2024, 1, 5), np.datetime64("2024-01-05")),
        (datetime.datetime(2024, 1, 5, 11, 30, tzinfo=paris), np.datetime64("2024-01-05T10:30")),
        (datetime.timedelta(days=-1, microseconds=1), np.timedelta64(1 - 86400 * 10**6, "us")),
        (pandas.Timestamp(t[0]).tz_localize("UTC").tz_convert(paris), t[0]),
        (pandas.Timedelta(5, "ns"), np.timedelta64(5, "ns")),
        (pandas.NaT, np.datetime64("NaT")),
    ]:
        assert_same((lazy - given).compute(), t - same)
    for difference in [series - lazy, lazy - series]:
        assert_same(difference.compute(), t - t)
    assert lazy.astype("M8[D]").astype(object).tolist() == [datetime.date(2024, 1, 5), None]
    assert_array_equal(pandas.Timestamp("2024") < lazy, [True, False])
    assert_same((datetime.date(2024, 1, 5) - lazy).compute(), np.datetime64("2024-01-05") - t)
    for given in [
        series,
        pandas.DatetimeIndex(t),
        series.dt.tz_localize("UTC").dt.tz_convert(paris),
        t.astype(">M8[ns]"),
    ]:
        assert_same(rf.asarray(given).compute(), t)
    assert_same(rf.asarray([datetime.date(2024, 1, 5), None]).compute(), t.astype("M8[D]"))


def test_times_persist_pickle_and_come_in_batches():
    table = np.zeros(60, [("t", "M8[5m]"), ("d", "m8[ns]", (2,))])
    table["t"], table["d"] = sample("M8[5m]"), sample("m8[ns]", 1, (60, 2))
    lazy = rf.asarray(table)
    assert lazy.dtype == table.dtype
    assert lazy.persist().compute().tobytes() == table.tobytes()
    assert_same(np.concatenate(list(rf.batches(lazy["t"], 16))), table["t"])
    assert_same(np.array(list(lazy["t"])), table["t"])
    made = rf.arange("2024", "2025", dtype="M8[M]") + np.timedelta64(1, "D")
    assert_same(pickle.loads(pickle.dumps(made)).compute(), made.compute())
    assert_same(made.max().persist().compute(), np.datetime64("2024-12-02"))


def test_times_are_keys_and_values_of_groups_and_joins():
    pandas = pytest.importorskip("pandas")
    t, u = sample("M8[s]", shape=400), sample("M8[ns]", 1, 400, missing=0)
    decade = rf.asarray(t).astype("M8[10Y]")
    g = rf.groupby(decade)
    table = pandas.DataFrame({"key": decade.astype("M8[s]").compute(), "u": u})
    groups = table.groupby("key", dropna=False)["u"]
    pairs = [
        (name, getattr(rf, name)(u, by=g), groups.agg(name).to_numpy())
        for name in ["min", "max", "first", "last"]
    ]
    pairs.append(("keys", g.keys[0].astype("M8[s]"), groups.size().index.to_numpy()))
    left, right = np.sort(t[~np.isnat(t)]), np.unique(u)
    tolerance = np.timedelta64(90, "D")
    found = pandas.merge_asof(
        pandas.DataFrame({"t": left.astype(u.dtype)}),
        pandas.DataFrame({"t": right, "match": right}),
        on="t",
        tolerance=pandas.Timedelta(tolerance),
    )
    j = rf.join(left, right, how="asof", tolerance=tolerance)[1]
    pairs.append(("asof", rf.take(right, j, mode="fill"), found["match"].to_numpy()))
    pairs.append(("inner", rf.join(left, right)[0], np.flatnonzero(np.isin(left, right))))
    assert_all_same(pairs)
