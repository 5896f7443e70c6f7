"""join() and take(mode="fill") agree with the oracle and with pandas, whichever side fits."""

import itertools

import h5py
import numpy as np
import pytest

import oracle.joins
import resuming
from inputs import DTYPES, special_values
from setups import Setup, as_params, check_job, cuda_setup

INDEXED = Setup(threads=2)
SHORT_SIDE_FITS = Setup(batch_rows=61, table_bytes=2000)
NEITHER_FITS = Setup(ranks=2, batch_rows=97, spill=True, table_bytes=16)
ON_GPU = cuda_setup(), Setup(device="cuda", batch_rows=97, table_bytes=2000)
EVERYWHERE = as_params(INDEXED, SHORT_SIDE_FITS, NEITHER_FITS, *ON_GPU)
HOWS = "inner", "left", "right", "outer", "semi", "anti"
OPENING = 'src, out = open("in.h5"), create("out.h5")\n'


def write_tables(riffle):
    rng = np.random.default_rng(16)
    words = np.array([b"", b"a", b"ab", b"abc", b"seven77", b"eight888", b"nine99999", b"x" * 19])
    columns = {"ids": rng.permutation(400) - 50, "few": rng.integers(-60, 360, 40)}
    for side, rows in (("l", 150), ("r", 200)):
        columns |= {
            f"{side}/key": rng.integers(-20, 100, rows).astype(np.int32),
            f"{side}/skewed": np.where(rng.random(rows) < 0.1, rng.integers(0, 30, rows), 7),
            f"{side}/group": rng.integers(0, 5 + (side == "l"), rows).astype(np.uint8),
            f"{side}/time": rng.integers(-100, 100, rows),
            f"{side}/real": rng.choice([*np.arange(-20, 20) / 4, np.nan, np.inf, -0.0], rows),
        }
    columns["l/name"], columns["r/name"] = rng.choice(words, 150), rng.choice(words[:-2], 200)
    columns["r/name"] = columns["r/name"].astype("S8")
    columns["r/sorted"] = np.sort(columns["r/time"])
    riffle.write("in.h5", **columns)
    with h5py.File(riffle.folder / "in.h5", "a") as file:
        file.create_dataset("r/text", data=list(words[1:]), dtype=h5py.string_dtype())
    return columns


EQUAL = f"""{OPENING}
l, r, ids = src["l"], src["r"], src["ids"][:]
sides = dict(repeated=(l["key"], r["key"]), distinct=(src["few"], ids), all=(ids[::-3], ids),
             none=(l["key"], r["key"][:0]), kept=(l["key"][l["time"][:] > 999], ids[ids > 0]))
for name, (left, right) in sides.items():
    for how in {HOWS} if name in ("repeated", "distinct") else ("inner", "outer"):
        i, j = join(left, right, how=how)
        out[f"{{name}}/{{how}}/i"], out[f"{{name}}/{{how}}/j"] = i, j
        out[f"{{name}}/{{how}}/left"] = take(left, i, mode="fill", fill_value=-99)
        out[f"{{name}}/{{how}}/right"] = take(right, j, mode="fill", fill_value=nan)
sides = dict(
    skewed=(l["skewed"][:9], r["skewed"]),
    real=(l["real"], r["real"]),
    longer=(l["name"], r["name"][:20]),
    shorter=(r["name"], r["text"]),
    one_word=((l["group"], l["key"]), (r["group"], r["key"])),
    words=((l["name"], l["group"], l["real"]), (r["name"], r["group"], r["real"])),
    records=(record(a=l["time"], b=l["group"]), (r["time"], r["group"])),
)
for name, (left, right) in sides.items():
    out[name + "/i"], out[name + "/j"] = join(left, right, how="left")
"""


@pytest.mark.parametrize("setup", EVERYWHERE)
def test_equal_keys(riffle, setup):
    write_tables(riffle)
    check_job(riffle, EQUAL, [setup])


ASOF = f"""{OPENING}
l, r = src["l"], src["r"]
def asof(left, right, **options):
    return join(left, right, how="asof", **options)[1]
for direction in ("backward", "forward", "nearest"):
    out[direction + "/sorted"] = asof(l["time"], r["sorted"], direction=direction)
    out[direction + "/by"] = asof((l["group"], l["real"]), (r["group"], r["real"]),
                                  direction=direction, tolerance=0.5, allow_exact_matches=False)
out["names"] = asof((l["name"], l["group"], l["key"]), (r["name"], r["group"], r["time"]),
                    tolerance=20.5)
out["mixed"] = asof(l["real"][:].astype(float32), r["key"][r["time"][:] > 0], tolerance=0)
out["empty"] = asof((l["group"], l["time"]), (r["group"][:0], r["time"][:0]), direction="nearest")
stamps = where(l["group"][:] == 0, -2**63, l["time"]).astype("datetime64[m]")
for way in ("backward", "forward"):
    out[way + "/times"] = asof(stamps, stamps[:40].astype("datetime64[s]"), direction=way)
out["lately"] = asof(stamps, stamps[:40], tolerance=array(150).astype("timedelta64[s]"))
out["same_time"] = join(stamps[:9], stamps.astype("datetime64[ms]"))[1]
far = array([-2**63, -1, 2**63 - 1])
out["far"] = asof(far, far[::-2], direction="nearest", allow_exact_matches=False)
"""


@pytest.mark.parametrize("setup", EVERYWHERE)
def test_asof(riffle, setup):
    write_tables(riffle)
    check_job(riffle, ASOF, [setup])


def test_the_oracle_agrees_with_pandas(riffle):
    pd = pytest.importorskip("pandas")
    columns = write_tables(riffle)
    left, right = (
        pd.DataFrame({n[2:]: x for n, x in columns.items() if n.startswith(side)})
        for side in ("l/", "r/")
    )
    left["i"], right["j"] = np.arange(len(left)), np.arange(len(right))

    def keys(names):
        return [tuple(side[name].to_numpy() for name in names) for side in (left, right)]

    def pairs(merged):
        rows = merged[["i", "j"]].fillna({"i": len(left), "j": len(right)})
        return rows.sort_values(["i", "j"]).to_numpy().T

    for how, on in itertools.product(HOWS[:4], (["key"], ["group", "real"])):
        expected = pairs(left.merge(right, how, on))
        np.testing.assert_array_equal(oracle.joins.join(*keys(on), how), expected)
    ordered = [side.sort_values("time", kind="stable") for side in (left, right)]
    for direction, exact in itertools.product(("backward", "forward", "nearest"), (True, False)):
        options = {"direction": direction, "allow_exact_matches": exact, "tolerance": 4}
        expected = pairs(pd.merge_asof(*ordered, on="time", by="group", **options))
        found = oracle.joins.join(*keys(["group", "time"]), "asof", **options)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("setup", as_params(INDEXED, cuda_setup()))
def test_numbers_of_any_two_dtypes_compare_exactly(riffle, setup):
    def values(dtype):
        if dtype.kind == "b":
            return np.array([True, False])
        near = [2**bits + step for bits in (11, 24, 53) for step in (0, 1)]
        most = float(np.finfo(dtype).max) if dtype.kind == "f" else np.iinfo(dtype).max
        return np.append(special_values(dtype), np.array([n for n in near if n <= most], dtype))

    riffle.write("in.h5", **{name: values(np.dtype(name)) for name in DTYPES})
    pairs = list(itertools.product(DTYPES, DTYPES))[:: 11 if setup.device == "cuda" else 1]
    job = f"""{OPENING}
for a, b in {pairs}:
    out[a + "_in_" + b] = join(src[a], src[b], how="semi")[1]
"""
    check_job(riffle, job, [setup])


@pytest.mark.parametrize("setup", as_params(Setup(threads=3), cuda_setup()))
def test_large_indexes(riffle, setup):
    """Many threads insert, and the index outgrows the cache, with keys of each kind of width."""
    rng = np.random.default_rng(7)
    dense = rng.integers(-70_000, 70_000, 150_000).astype(np.int32)
    sought = rng.integers(-80_000, 80_000, 100_000).astype(np.int32)
    forms = {
        "dense": lambda x: x,
        "top": lambda x: (x.astype(np.int64) + 2**62).view(np.uint64) + np.uint64(2**62),
        "spread": lambda x: x * np.int32(9973),
        "high": lambda x: x.astype(np.int64) << 40,
        **{f"S{n}": lambda x, n=n: x.astype(f"S{n}") for n in (7, 11, 16)},
    }
    riffle.write("in.h5", **{n: form(np.append(dense, sought)) for n, form in forms.items()})
    job = f"""{OPENING}
for name, x in src.items():
    out[name] = join(x[150000:], x[:150000], how="semi")[1]
out["i"], out["j"] = join(src["dense"][-50:], src["dense"][:150000])
"""
    found = setup.run(riffle, job).ok().datasets()
    first = oracle.joins.join(sought, dense, "semi")[1]
    for name in forms:
        np.testing.assert_array_equal(found["/" + name], first, name)
    np.testing.assert_array_equal(
        [found["/i"], found["/j"]], oracle.joins.join(sought[-50:], dense)
    )


def test_keys_with_equal_hashes_stay_apart(riffle):
    """Beyond memory, long keys are sorted by XXH64. These pairs of words undo its two rounds."""
    xxhash = pytest.importorskip("xxhash")
    one, two, four, five = (
        0x9E3779B185EBCA87,
        0xC2B2AE3D27D4EB4F,
        0x85EBCA77C2B2AE63,
        0x27D4EB2F165667C5,
    )

    def rotated(x, bits):
        x %= 2**64
        return (x << bits | x >> (64 - bits)) % 2**64

    def partner(word):
        state = rotated((five + 16) ^ rotated(word * two, 31) * one, 27) * one + four
        return rotated(state * pow(one, -1, 2**64), 33) * pow(two, -1, 2**64) % 2**64

    keys = np.array([(word, partner(word)) for word in range(3)] + [(7, 7)], np.uint64)
    assert len({xxhash.xxh64_intdigest(key.tobytes()) for key in keys}) == 2
    riffle.write("in.h5", keys=keys)
    job = f"""{OPENING}
left = src["keys"][:][[1, 0, 2, 3, 0, 1]]
for name, rows in dict(distinct=[3, 0], repeated=[0, 3, 0], colliding=[0, 1, 0, 3]).items():
    right = src["keys"][:][rows]
    i, j = join((left[:, 0], left[:, 1]), (right[:, 0], right[:, 1]), how="left")
    out[name] = stack([i, j])
"""
    check_job(riffle, job, [Setup(table_bytes=1)])


def test_many_columns_that_each_fit_stay_within_the_budget(riffle):
    ids = np.random.default_rng(3).permutation(100_000).astype(np.int32)
    riffle.write("in.h5", id=ids, sought=ids[::-1], x=np.arange(200_000).reshape(-1, 2))
    job = f"""{OPENING}
i, j = join(src["sought"], src["id"])
print(total=sum(sum((src["x"][:] + k)[j] * i[:, None]) for k in range(14)))
"""
    rows = np.arange(200_000).reshape(-1, 2)[::-1]
    total = sum(((rows + k) * np.arange(100_000)[:, None]).sum() for k in range(14))
    assert Setup().run(riffle, job, "--memory", "16M").ok().printed == {"total": total}


@pytest.mark.parametrize("memory", ["16M", "23M"])
def test_tables_and_kept_arrays_share_the_budget(riffle, memory):
    """At these budgets each array just fits as a table."""
    keys = np.random.default_rng(4).integers(0, 250_000, (2, 250_000), np.int32)
    riffle.write("in.h5", left=keys[0], right=keys[1])
    job = f"""{OPENING}
left, right = src["left"][:], src["right"][:]
i, j = join(left, right)
for k in range(5):
    out[f"gap{{k}}"] = cummax(left * 1.0 + k)[i] - (right * 1.0 + k)[j]
"""
    found = Setup().run(riffle, job, "--memory", memory).ok().datasets()
    partners = np.bincount(keys[1], minlength=250_000)[keys[0]]
    gaps = np.repeat(np.maximum.accumulate(keys[0]) - keys[0], partners)
    np.testing.assert_array_equal(list(found.values()), [gaps] * 5)


FILLED = f"""{OPENING}
l, r = src["l"], src["r"]
at, grid = l["key"][:] * 3 - 150, r["time"][:].reshape(50, 4)
out["nan"], out["few"] = take(r["real"], at, mode="fill"), take(r["real"], [3, 200], mode="fill")
out["rows"] = take(grid, at, axis=0, mode="fill", fill_value=-1)
out["columns"] = take(grid, [[0, 4], [-4, -5]], axis=1, mode="fill", fill_value=9.0)
out["flat"] = take(grid, at.reshape(30, 5), mode="fill", fill_value=0.5)
out["unsigned"] = take(r["key"], at.astype(uint64), mode="fill", fill_value=0)
out["emptied"] = take(grid[grid[:, 0] > 999], at, axis=0, mode="fill", fill_value=3)
out["names"] = take(r["name"][:100], at, mode="fill", fill_value="no such name")
out["blank"] = take(r["name"], at, mode="fill")
print(one=take(r["key"], 200, mode="fill", fill_value=5), other=take(r["real"], -1, mode="fill"))
"""


@pytest.mark.parametrize("setup", as_params(INDEXED, NEITHER_FITS, cuda_setup()))
def test_take_fills(riffle, setup):
    write_tables(riffle)
    check_job(riffle, FILLED, [setup])


def test_take_fills_records_and_decoded_times(riffle):
    table = np.array([(1, 0.5, b"a"), (2, 1.5, b"bc")], [("n", "i2"), ("x", "f4"), ("s", "S2")])
    riffle.write("in.h5", table=table, time=np.array([0, 36, 48]))
    with h5py.File(riffle.folder / "in.h5", "a") as file:
        file["time"].attrs["units"] = "hours since 1970-01-01"
    job = f"""{OPENING}
fills = dict(number=-1, named=dict(n=7), listed=(0, 2, "zz"), row=src["table"][0])
for name, fill in fills.items():
    out[name] = take(src["table"], [1, 2], mode="fill", fill_value=fill)
times = decode_time(src["time"])
j = join(times, times[1:2], how="asof", tolerance=np.timedelta64(1, "D"))[1]
out["seconds"] = take(times[1:2], j, mode="fill").seconds
"""
    found = INDEXED.run(riffle, job).ok().datasets()
    fills = {"number": (-1, -1, b""), "named": (7, np.nan, b""), "listed": (0, 2, b"zz")}
    for name, fill in (fills | {"row": table[0]}).items():
        assert found["/" + name].tobytes() == np.array([table[1], fill], table.dtype).tobytes()
    np.testing.assert_array_equal(found["/seconds"], [np.nan, 129600, 129600])


def test_keys_that_are_known_to_be_distinct_need_no_pass_to_show_it(riffle):
    key = write_tables(riffle)["l/key"]

    def run(right):
        job = f'{OPENING}key = src["l/key"][:]\nout["j"] = join(key, {right}, how="left")[1]'
        result = INDEXED.run(riffle, job, "--overwrite").ok()
        np.testing.assert_array_equal(result.datasets()["/j"], np.unique_inverse(key)[1])
        return len(result.report["passes"])

    for right in "unique(key)", "groupby(key).keys[0]":
        assert run(right) < run(f"{right} | 0")


def test_resuming_on_other_ranks(riffle):
    resuming.write_input(riffle)
    reference = resuming.Reference(riffle, resuming.JOINS)
    for setup in Setup(batch_rows=1000), Setup(ranks=2, batch_rows=700), Setup(batch_rows=900):
        resuming.stop(riffle, resuming.JOINS, 11, setup).fails(75)
    reference.check(Setup(threads=2).run(riffle, resuming.JOINS, *resuming.SAVING))


MISTAKES = {
    'r["key"][join(l["key"], r["key"], how="left")[1]]': "index 200 is out of range",
    'join(l["key"], r["key"], how="full")': "'semi', 'anti' or 'asof', not 'full'",
    'join(l["key"], r["key"], tolerance=1)': 'only with how="asof"',
    'join(l["key"], r["name"])': "join() cannot compare",
    'join((l["key"], l["time"]), r["key"])': "has 2 on the left and 1 on the right",
    'join((l["key"], r["key"]), (r["key"], r["key"]))': "the lengths do not match",
    'join(l["key"][:].reshape(-1, 2), r["key"])': "takes 1-D keys",
    'join(l["name"], r["name"], how="asof")': "so it cannot be strings",
    'join(l["key"], r["key"], how="asof", tolerance=-1)': "0 or more, not -1",
    'join(l["time"][:] + 2**60, r["real"], how="asof")[1]': "as float64, which cannot hold",
    'take(r["key"], l["key"], mode="fill")': "needs a fill_value for int32",
    'take(r["group"], l["key"], mode="fill", fill_value=-1)': "uint8 cannot hold the fill_value -1",
    'take(ones((200, 3)), join(l["key"], r["key"], "left")[1], mode="fill")': "give axis=0",
    'take(r["key"], l["key"], fill_value=0)': 'only with mode="fill"',
    'take(record(a=r["real"]), l["key"], mode="fill", fill_value=dict(b=0))': "'b'",
}


def test_mistakes(riffle):
    write_tables(riffle)
    for expression, phrase in MISTAKES.items():
        result = riffle.run(f'{OPENING}l, r = src["l"], src["r"]\nout["x"] = {expression}')
        assert result.code in (1, 2), str(result)
        assert phrase in result.stderr, str(result)
