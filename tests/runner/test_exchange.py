"""The mechanism under sorts, shuffles and gathers: what it gives, reads, spills and holds."""

import re

import h5py
import numpy as np
import pytest

from harness import is_sanitized
from setups import Setup, as_params, check_job, cuda_setup

MIB = 2**20
ROWS = 6000
START = 'src, out = open("in.h5"), create("out.h5")\nrng = default_rng(3)\n'
RECORD = np.dtype([("a", "<i2"), ("name", "S5"), ("v", "<f8", (3,))])

EVERY_WAY = """
x, wide, records, index = src["x"][:], src["wide"][:], src["records"], src["index"][:]
for name in ["random", "equal", "few", "rising", "falling", "extreme"]:
    out[name] = argsort(src[name][:])

order = argsort(src["few"][:])
out["sorted_wide"], out["sorted_records"] = wide[order], records[order]
out["middle"], out["every_third"] = x[order[1000:4500]], x[order[5::3]]
out["later_payload"] = (x - max(x[order][:10]))[order]

shuffle = rng.permutation(len(x))
out["shuffled_wide"], out["shuffled_records"] = wide[shuffle], records[shuffle]
out["train"], out["test"] = x[shuffle[:5000]], x[shuffle[5000:]]
out["backwards"], out["a_few"] = x[shuffle[::-1]], (x + 1)[shuffle[:7]]
out["two_orders"] = x[shuffle] - x[order]
kept = x[x % 3 > 0]
out["kept"] = kept[rng.permutation(len(kept))][: len(kept) // 2]
out["none"] = sort(x[x < 0])

out["gathered_wide"], out["gathered_records"] = wide[index], records[index]
out["gathered_sums"] = cumsum(wide, axis=0)[index]
out["nested"] = x[index[index % len(index)]]
out["one_row"] = wide[zeros(9000, int64) + 17]
out["repeated"] = repeat(cumsum(x), x % 3)
"""


def write_every_way(riffle):
    rng = np.random.default_rng(0)
    records = np.zeros(ROWS, RECORD)
    records["a"], records["v"] = np.arange(ROWS), rng.normal(size=(ROWS, 3))
    records["name"] = np.arange(ROWS).astype("S5")
    riffle.write(
        "in.h5",
        x=rng.integers(0, 10**6, ROWS),
        wide=rng.integers(0, 100, (ROWS, 11)),
        records=records,
        index=rng.integers(-ROWS, ROWS, 7000),
        random=rng.normal(size=ROWS),
        equal=np.ones(ROWS, np.int32),
        few=rng.integers(0, 4, ROWS).astype(np.uint8),
        rising=np.arange(ROWS) // 3,
        falling=-np.arange(ROWS, dtype=np.float32),
        extreme=rng.choice(np.array([0, 1, 2**63, 2**64 - 1], np.uint64), ROWS),
    )


@pytest.mark.parametrize(
    "setup",
    [
        pytest.param(Setup(threads=2), id="in-memory", marks=pytest.mark.quick),
        *as_params(
            Setup(threads=3, batch_rows=80, spill=True, table_bytes=256),
            Setup(ranks=2, threads=2, batch_rows=1100),
            Setup(ranks=3, batch_rows=333, spill=True, table_bytes=256),
            Setup(ranks=5, batch_rows=900, table_bytes=256),
            cuda_setup(),
            Setup(device="cuda", threads=2, batch_rows=700, spill=True, table_bytes=256),
            Setup(2, "cuda", threads=2, batch_rows=1300, table_bytes=256),
            Setup(4, "cuda", threads=2, batch_rows=1100, spill=True, table_bytes=256),
        ),
    ],
)
def test_every_way_agrees_with_numpy(riffle, setup):
    write_every_way(riffle)
    check_job(riffle, START + EVERY_WAY, [setup])


def test_rows_of_a_reshape_are_picked_from_where_it_is_kept(riffle):
    riffle.write("in.h5", x=np.arange(ROWS) * 7 % 1001)
    job = """x = src["x"][:]
for name, kept in [("many", x[x % 3 > 0]), ("few", x[x == 7]), ("two", stack([x, -x], 1)[x > 9])]:
    count = kept.size // 40
    packed = kept.ravel()[: count * 40].reshape(count, 40)
    out[name] = packed[rng.permutation(count)]
    out[name + "_repeated"] = packed[argsort(packed[:, 3]) // 2] + packed
"""
    check_job(riffle, START + job, [Setup(threads=2, batch_rows=700), Setup(spill=True)])
    shuffle = START + job[: job.index('    out[name + "_repeated"]')]
    plan = riffle.explain(shuffle, "--device", "cpu").ok().stdout
    assert "keep" in plan and "merge" not in plan


def test_a_table_is_put_together_from_large_and_small_segments(riffle):
    """The first batch leaves over 1 MiB, the next ones fill that in pairs, and the last little."""
    job = """i = arange(1600000)
x = (i * 3)[(i < 200000) | ((i < 1000000) & (i % 4 == 0)) | (i % 1000 == 0)]
create("out.h5")["y"] = x[arange(len(x)) * 7919 % len(x)]
"""
    result = riffle.run(job, "--batch-rows", 200_000, ranks=3).ok()
    i = np.arange(1_600_000)
    x = (i * 3)[(i < 200_000) | ((i < 1_000_000) & (i % 4 == 0)) | (i % 1000 == 0)]
    np.testing.assert_array_equal(result.datasets()["/y"], x[np.arange(len(x)) * 7919 % len(x)])


@pytest.mark.gpu
def test_rows_pass_between_gpus_through_mpi(riffle):
    write_every_way(riffle)
    job = START + 'out["y"] = cumsum(src["wide"], axis=0)[src["index"]]'
    options = "--collectives", "mpi", "--batch-rows", 900
    result = riffle.run(job, *options, device="cuda", ranks=2, env={"RIFFLE_TABLE_MEMORY": 1}).ok()
    given = result.datasets("in.h5")
    expected = np.cumsum(given["/wide"], axis=0)[given["/index"]]
    np.testing.assert_array_equal(result.datasets()["/y"], expected)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_split_shuffle_reads_spills_and_rereads_each_row_once(riffle, ranks):
    rows = 40_000
    x = np.arange(rows * 64).reshape(rows, 64)
    riffle.write("in.h5", x=x, label=np.arange(rows))
    job = f"""{START}order = rng.permutation({rows})
for name, part in [("train", order[:32_000]), ("test", order[32_000:])]:
    out[name], out[name + "_label"] = src["x"][part], src["label"][part]
"""
    options = "--memory", "8M", "--scratch", riffle.folder
    result = Setup(ranks, spill=True).run(riffle, job, *options[:2]).ok()
    written = result.datasets()
    order = np.concatenate([written["/train_label"], written["/test_label"]])
    np.testing.assert_array_equal(np.sort(order), np.arange(rows))
    np.testing.assert_array_equal(np.concatenate([written["/train"], written["/test"]]), x[order])

    row_bytes, key_bytes = 512 + 8, 4
    assert len(result.report["passes"]) == 3
    assert result.stage_bytes("read") == rows * row_bytes
    assert result.stage_bytes("scratch_write") == rows * (row_bytes + key_bytes)
    assert 1 <= result.stage_bytes("scratch_read") / result.stage_bytes("scratch_write") < 1.05
    assert result.stage_bytes("collective") / x.nbytes == pytest.approx(1 - 1 / ranks, abs=0.05)
    assert sorted(path.name for path in riffle.folder.iterdir()) == ["in.h5", "job.rf", "out.h5"]

    (riffle.folder / "out.h5").unlink()
    plan = riffle.explain(job, *options).ok().stdout
    assert 15 < float(re.search(r"scratch +up to ([\d.]+) MiB", plan)[1]) < 20


def test_a_shuffle_mixes_the_whole_array(riffle):
    rows = 300_000
    job = f'{START}out["y"] = arange({rows})[rng.permutation({rows})]'
    riffle.write("in.h5")
    order = riffle.run(job, "--memory", "1M").ok().datasets()["/y"]
    np.testing.assert_array_equal(np.sort(order), np.arange(rows))
    others = [np.arange(rows), *(np.roll(order, lag) for lag in (1, 2, 512, 1024))]
    assert max(abs(np.corrcoef(order, other)[0, 1]) for other in others) < 4 / rows**0.5
    rises = np.count_nonzero(np.diff(order) > 0)
    assert abs(rises - rows / 2) < 4 * (rows / 12) ** 0.5


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("count_nonzero(argsort(zeros(n, int64)) == arange(n))", 2**24),
        ("sum(x[default_rng(0).integers(5, 6, n // 8)])", 2**21 * 16 * 5),
    ],
    ids=["equal keys", "one row"],
)
def test_skew_stays_within_the_budget(riffle, expression, expected):
    riffle.write("in.h5", x=np.repeat(np.arange(1000), 16).reshape(-1, 16))
    job = f'x, n = open("in.h5")["x"], 2**24\nprint(value={expression})'
    options = "--memory", "16M", "--scratch", riffle.folder
    result = riffle.run(job, *options, env={"RIFFLE_TABLE_MEMORY": 1}).ok()
    assert result.printed == {"value": expected}
    assert result.stage_bytes("scratch_write") > 180 * MIB
    assert is_sanitized() or result.report["ranks"][0]["peak_resident_bytes"] < (16 + 60) * MIB


@pytest.mark.parametrize("setup", as_params(Setup(threads=2), Setup(ranks=2), cuda_setup()))
def test_a_sparse_gather_reads_only_the_chunks_it_touches(riffle, setup):
    """The other chunks are damaged, so reading one fails the run."""
    chunk, touched = 500, [2, 3, 17, 39]
    x = np.arange(40 * chunk * 3).reshape(-1, 3)
    rng = np.random.default_rng(2)
    index = rng.choice(touched, 300) * chunk + rng.integers(0, chunk, 300)
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["index"] = index
        dataset = file.create_dataset("x", data=x, chunks=(chunk, 3), compression="gzip")
        for number in set(range(40)) - set(touched):
            dataset.id.write_direct_chunk((number * chunk, 0), b"not gzip")
    result = setup.run(riffle, START + 'out["y"] = (src["x"][:] * 2)[src["index"]]').ok()
    np.testing.assert_array_equal(result.datasets()["/y"], 2 * x[index])
    assert result.stage_bytes("read") <= index.nbytes + len(touched) * chunk * x[0].nbytes


@pytest.mark.parametrize("ranks", [1, 2])
def test_full_scratch_is_one_clear_error(riffle, ranks):
    job = "print(least=sort(default_rng(1).random(4_000_000))[0])"
    limit = "sh", "-c", 'trap "" XFSZ; ulimit -f 20000; exec "$@"', "sh"
    result = Setup(ranks, spill=True).run(riffle, job, wrapper=limit)
    result.fails(1, "cannot write a scratch file", "--scratch")
    assert result.stderr.count("error") == 1
    assert [path.name for path in riffle.folder.iterdir()] == ["job.rf"]
