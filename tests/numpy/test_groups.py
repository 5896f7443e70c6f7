"""groupby() and by=, for keys that suit each way of finding groups."""

import h5py
import numpy as np
import pytest

from random_groups import GROUPS
from random_jobs import SEEDS, write_random_job
from resuming import run_in_relays
from setups import Setup, check_job, cuda_setup

ROWS = 40_000  # enough for the keys to be surveyed


def names(numbers, pattern):
    return np.array([pattern % number for number in numbers.tolist()], "S")


def keys_of_every_kind(rows):
    """Each item is the keys of one groupby()."""
    rng = np.random.default_rng(rows)

    def few(count):
        return rng.integers(0, count, rows)

    extremes = np.array([-(2**63), -1, 0, 2**63 - 1])
    floats = np.array([-np.inf, -1.5, -0.0, 0.0, 1e-300, np.inf, np.nan, -np.nan])
    times = np.array(["NaT", "1969-12-31", "2024-02-29T12"], "datetime64[s]")
    rare = np.where(few(50) == 0, rng.integers(0, 2**62, rows), few(20) << 40)
    return {
        "narrow": [(few(90) * 3 - 100).astype(np.int32)],
        "high": [np.uint64(2**64 - 1) - few(7).astype(np.uint64)],
        "constant": [np.full(rows, -7)],
        "names": [names(few(120), b"id%03d"), few(2).astype(bool)],
        "sparse": [rare],
        "floats": [floats[few(8)], floats[few(8)].astype(np.float16)],
        "times": [times[few(3)]],
        "in_order": [np.sort(few(3000)).astype(np.int32)],
        "ascending": [np.sort(few(50)) * 10**15],
        "distinct": [
            rng.integers(-(2**63), 2**63, rows)[few(max(rows, 1))],
            few(2).astype(np.int8),
        ],
        "many_words": [extremes[few(4)] for _ in range(4)],
        "hexadecimal": [names(rare % 3**35 * 97, b"%x") + b"-\xc3\xa9"],
        "long": [names(few(30), b"https://example.org/" + b"a/" * 25 + b"%d"), few(2)],
    }


def write_keys(path, keys, **values):
    with h5py.File(path, "w") as file:
        for name, array in ({f"k{i}": key for i, key in enumerate(keys)} | values).items():
            file[name] = (
                array.astype(h5py.opaque_dtype(array.dtype)) if array.dtype.kind == "M" else array
            )


@pytest.mark.parametrize("rows", [0, 300, ROWS])
def test_against_pandas(rows, tmp_path):
    pd, rf = pytest.importorskip("pandas"), pytest.importorskip("riffle")
    v = np.random.default_rng(1).integers(0, 50, rows) / 4
    for name, keys in keys_of_every_kind(rows).items():
        write_keys(tmp_path / f"{name}.h5", keys)
        file = rf.open(tmp_path / f"{name}.h5")
        g = rf.groupby([file[f"k{i}"] for i in range(len(keys))])
        columns = [
            key.astype({"S": object, "f": float}.get(key.dtype.kind, key.dtype)) for key in keys
        ]
        theirs = pd.Series(v).groupby(columns, dropna=False)
        by_value = pd.DataFrame({"g": theirs.ngroup(), "v": -v}).sort_values(
            ["g", "v"], kind="stable"
        )
        pairs = {
            "index": (g.index, theirs.ngroup()),
            "counts": (g.counts, theirs.size()),
            "sum": (rf.sum(v, by=g), theirs.sum()),
            "std": (rf.std(v, by=g, ddof=1), theirs.std()),
            "min": (rf.min(v, by=g), theirs.min()),
            "argmax": (rf.argmax(v, by=g), theirs.idxmax()),
            "median": (rf.median(v, by=g), theirs.median()),
            "first": (rf.first(v, by=g), theirs.first()),
            "last": (rf.last(v, by=g), theirs.last()),
            "nunique": (rf.nunique(v, by=g), theirs.nunique()),
            "cumsum": (rf.cumsum(v, by=g), theirs.cumsum()),
            "cummax": (rf.cummax(v, by=g), theirs.cummax()),
            "cumcount": (rf.cumcount(g), theirs.cumcount()),
            "topk": (rf.topk(v, 3, by=g), by_value.groupby("g").head(3).index),
        }
        ours, distinct = rf.compute({what: pair[0] for what, pair in pairs.items()}, g.keys)
        for what, (_, wanted) in pairs.items():
            np.testing.assert_allclose(ours[what], wanted, 1e-12, err_msg=f"{what} by {name}")
        for key, values in zip(keys, distinct, strict=True):
            assert values.dtype == key.dtype and len(values) == theirs.ngroups
            np.testing.assert_array_equal(values[ours["index"]], key, err_msg=name)


JOB = """src, out = open("in.h5"), create("out.h5")
x, vectors = src["x"][:], src["vectors"][:]
g = groupby(*[src[name] for name in sorted(src) if name.startswith("k")])
out["key"], out["index"], out["counts"] = g.keys[0], g.index, g.counts
out["mean"], out["positive"] = mean(vectors, by=g), sum(x, by=g, where=x > 0)
out["running"], out["top"] = cumsum(x, by=g), topk(x, 2, by=g)
print(groups=len(g))
"""
ELSEWHERE = {
    "names": Setup(ranks=3, batch_rows=5001, spill=True),
    "sparse": Setup(ranks=2, batch_rows=7001, rewrites=False),
    "floats": Setup(batch_rows=9001, table_bytes=1000, spill=True),
    "ascending": Setup(threads=3, batch_rows=3001, table_bytes=1),
    "long": Setup(ranks=2, portable=True),
}


def write_input(riffle, kind):
    rng = np.random.default_rng(2)
    values = {"x": rng.normal(size=ROWS), "vectors": rng.normal(size=(ROWS, 2)).astype(np.float32)}
    write_keys(riffle.folder / "in.h5", keys_of_every_kind(ROWS)[kind], **values)


@pytest.mark.parametrize("kind", ELSEWHERE)
def test_same_bits(riffle, kind):
    write_input(riffle, kind)
    check_job(riffle, JOB, [Setup(), ELSEWHERE[kind]])


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["names", "sparse", "distinct", "hexadecimal"])
def test_on_gpu(riffle, kind):
    write_input(riffle, kind)
    check_job(riffle, JOB, [Setup(), cuda_setup(rows=ROWS)])


@pytest.mark.gpu
def test_a_gpu_reads_each_input_once(riffle):
    rng, rows = np.random.default_rng(3), 300_001
    inputs = {"k": names(rng.integers(0, 50, rows), b"id%03d"), "x": rng.normal(size=rows)}
    riffle.write("in.h5", **inputs)
    job = """src, out = open("in.h5"), create("out.h5")
g, x = groupby(src["k"]), src["x"]
out["median"], out["top"], out["later"] = median(x, by=g), x[topk(x, 2, by=g)], x[7:] - mean(x)
"""
    for batch_rows in None, 70_001:
        _, result = check_job(riffle, job, [Setup(), Setup(device="cuda", batch_rows=batch_rows)])
        assert result.stage_bytes("read") < 1.2 * sum(array.nbytes for array in inputs.values())


@pytest.mark.parametrize("kind", ["names", "sparse"])
def test_resumes(riffle, kind):
    write_input(riffle, kind)
    assert run_in_relays(riffle, JOB, [(4, Setup(batch_rows=15_000)), (7, Setup(threads=2))])


@pytest.mark.parametrize("kind", ["names", "sparse", "ascending", "long"])
def test_a_sum_moves_no_rows(riffle, kind):
    write_input(riffle, kind)
    job = 'src = open("in.h5")\nprint(sums=sum(src["x"], by=groupby(src["k0"])))'
    result = Setup(spill=True).run(riffle, job).ok()
    key_bytes = keys_of_every_kind(ROWS)[kind][0].nbytes
    assert result.stage_bytes("scratch_write") <= key_bytes


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 5 + 1])
def test_random_jobs(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed, GROUPS, 14)
    other = Setup(ranks=1 + seed % 2, batch_rows=rows // 4 + 1, table_bytes=[1, 5000][seed % 3 > 0])
    check_job(riffle, job, [Setup(), other])


def test_a_scan_of_rows_in_order_moves_none(riffle):
    write_input(riffle, "in_order")
    job = 'src = open("in.h5")\ncreate("out.h5")["y"] = cumsum(src["x"], by=src["k0"])'
    assert Setup(spill=True).run(riffle, job).ok().stage_bytes("scratch_write") == 0


def test_python_reads_keys_only_when_it_must():
    """A length is then found by a survey and a count, and not by one pass that sorts."""
    rf, reads = pytest.importorskip("riffle"), []

    class Keys:
        shape, dtype = (ROWS,), np.dtype(np.int32)

        def __getitem__(self, index):
            reads.append(np.arange(ROWS, dtype=np.int32)[index] % 90)
            return reads[-1]

    g = rf.groupby(rf.asarray(Keys()))
    sums = rf.sum(g.index, by=g)
    assert not reads
    assert sums.shape == (90,) and sum(map(len, reads)) == 2 * ROWS


def test_wide_strings_are_keys(riffle):
    rng = np.random.default_rng(0)
    words = np.array([b"", b"a", b"x" * 5000, b"x" * 5000 + b"y", b"x" * 1500 + b"\0z", b"zz"])
    a, b = words[rng.integers(0, 6, (2, 300))]
    riffle.write("in.h5", a=a, b=b.astype("S1502"))
    job = """src, out = open("in.h5"), create("out.h5")
g = groupby(src["a"], src["b"], src["b"])
out["a"], out["b"], _ = g.keys
out["counts"], out["distinct"] = g.counts, nunique(src["a"])
"""
    found = Setup(ranks=2, batch_rows=70).run(riffle, job).ok().datasets()
    pairs, counts = np.unique(np.rec.fromarrays([a, b.astype("S1502")]), return_counts=True)
    assert list(zip(found["/a"], found["/b"], strict=True)) == pairs.tolist()
    assert (found["/counts"].tolist(), found["/distinct"]) == (counts.tolist(), len(words))


def test_other_forms(riffle):
    table = np.array([(2, b"b"), (1, b"b"), (2, b"b"), (1, b"a")], [("n", "i2"), ("s", "S1")])
    riffle.write("in.h5", t=table, x=np.arange(8.0).reshape(4, 2), label=np.array([3, 0, 3, 3]))
    job = """src, out = open("in.h5"), create("out.h5")
t, x, label = src["t"][:], src["x"][:], src["label"][:]
g = groupby(t)
out["records"], out["last_name"] = g.keys[0], last(t["s"], by=label > 0)
out["first"], out["distinct"] = first(x, where=label < 3), nunique(t, by=label, groups=5)
out["filled"], out["none"] = last(x, by=label, initial=nan), first(x[:0], initial=7)
out["restarted"] = cumprod(x + 1, by=label, reset=t["n"] == 1)
out["quantiles"] = quantile(x, [0, 0.5], by=g)
out["twice"] = sum(x, by=g, initial=sum(x, by=g))
out["sampled"] = default_rng(0).sample(4, 1, by=g)
out["numbered"] = cumcount(g) + sum(label, by=g)[groupby(t["n"], t["s"]).index]
out["zeros"] = sum(array([-0.0, -0.0, inf, -inf]), by=groupby(array([0.5, 1.5, 2.5, 2.5])))
print(names=nunique(t["s"]), places=cumcount((t["s"], label)), listed=first([4, 5]))
"""
    check_job(riffle, job, [Setup()])


MISTAKES = {
    "sum(x, by=key * 10**15)": "write by=groupby(key)",
    "sum(x, by=key * 10**11)": "where by=groupby(key) has one only for each key",
    "sum(x, by=x)": "groupby(key, ...) takes any keys",
    'sum(x, by=array(["a", "b", "c"]))': "groupby(key, ...) takes any keys",
    "sum(x, by=(key, key))": "groupby(key, ...) takes any keys",
    "sum(x, by=g, groups=3)": "leave groups= out",
    "sum(x[1:], by=g)": "the lengths do not match",
    "groupby(key, x[1:]).index": "the lengths do not match",
    "groupby(x[:, None]).index": "give each column by itself",
    "groupby(1).index": "needs one value for each row",
    "[rows for rows in g]": "cannot be indexed or looped over",
    "g.key": "did you mean 'keys'",
    "first(x, by=g, where=x > 5)": "first() needs initial= for the empty group",
    "last(x[:0])": "last() needs initial= for an empty array",
    "cumsum(x[:, None], axis=1, by=g)": "needs axis=0",
    "topk(x, -1, by=g)": "k cannot be negative",
    "topk(x[:, None], 1, by=g)": "needs one number for each row",
}


def test_mistakes(riffle):
    for line, phrase in MISTAKES.items():
        job = f"x, key = arange(3.0), array([1, 0, 1])\ng = groupby(key)\nprint(y={line})"
        result = riffle.run(job)
        assert result.code and phrase in result.stderr, f"{line}: {result}"
