"""Ragged arrays in job files, against an oracle that works row by row."""

import h5py
import numpy as np
import pytest

from random_jobs import SEEDS, write_random_job
from random_ragged import RAGGED
from resuming import run_in_relays
from setups import Setup, check_job, cuda_setup

pytest.importorskip("xxhash")

JOB = """
src, out = open("in.h5"), create("out.h5")
x, key = ragged(src["x"], src["offsets"]), ragged(src["key"], lengths=diff(src["offsets"]))
pos, weight = ragged(src["pos"], src["offsets"]), src["weight"][:]
filled, rng = x.lengths > 0, default_rng(3)

out["same"], out["offsets"] = x, x[1:].offsets
out["mixed"] = where(key > 2, x * weight, -key).astype(float32)
out["centred"] = x - mean(x, axis=1)[:, None]
out["sum"], out["counts"], out["spread"] = x.sum(axis=1), (key > 2).sum(axis=1), std(pos, axis=1)
out["most"], out["where"] = max(key, axis=1, initial=-1), argmin(x[filled], axis=1)
out["all"], out["running"], out["steps"] = sum(x), cumsum(x, axis=1), diff(key, axis=1)

out["rows"], out["values"] = x[weight > 0], x[key < 3]
out["both"] = key[x > 0][(x > 0).sum(axis=1) > 1][:, 1]
out["shuffled"], out["picked"] = x[rng.permutation(len(x))], key[rng.integers(-len(x), len(x), 40)]
out["sliced"], out["backwards"], out["row"] = x[3:-2], key[::-3], x[7]
out["heads"], out["tails"], out["reversed"] = x[:, :2], key[5:, -3:], key[:, 7::-2]
out["last"], out["chosen"] = pos[filled, -1, 2], x[flatnonzero(filled), x.lengths[filled] // 2]
out["padded"], out["boxed"] = key.pad(3, -1), pos[weight < 0].pad(2)

out["sorted"], out["leading"] = sort(x, axis=1), x[argsort(-key, axis=1)[:, :2]]
out["longer"] = concatenate([x[5:], key])
out["wider"] = concatenate([key[:, :1], key, key[x > 1]], axis=1)
out["hashes"], out["seeded"] = hash64(key), hash64(pos[::2], seed=arange(0, len(x), 2))
out["of_bytes"] = hash64(key.astype(uint8)[key != 1], seed=key.values.sum())
"""


def write_input(riffle, rows=60):
    """Many rows are empty, the first and the last too, and one holds most of the values."""
    rng = np.random.default_rng(5)
    lengths = rng.integers(0, 9, rows) * (rng.random(rows) < 0.7)
    lengths[[0, 7, -1]] = 0, 11 * rows, 0
    count = lengths.sum()
    riffle.write(
        "in.h5",
        offsets=np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32),
        x=rng.normal(size=count),
        key=rng.integers(0, 6, count).astype(np.int16),
        pos=rng.normal(size=(count, 3)).astype(np.float32),
        weight=rng.normal(size=rows),
    )


@pytest.mark.quick
def test_on_ranks_and_beyond_memory(riffle):
    write_input(riffle)
    small = Setup(ranks=3, batch_rows=67, spill=True, table_bytes=64)
    check_job(riffle, JOB, [Setup(threads=2), Setup(batch_rows=5, rewrites=False), small])


@pytest.mark.gpu
def test_on_gpu(riffle):
    write_input(riffle, 3000)
    beyond = Setup(device="cuda", batch_rows=5000, table_bytes=64)
    check_job(riffle, JOB, [Setup(), cuda_setup(), beyond, cuda_setup(2, 40_000)])


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 6 + 1])
def test_random_jobs(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed, RAGGED, 14)
    check_job(riffle, job, [Setup(batch_rows=rows // 5 + 1, table_bytes=[None, 100][seed % 2])])


def test_membership_and_steps_of_times(riffle):
    job = """r = ragged([[1, 2], [], [3]])
days = ragged(array(["2020-01-01", "2020-01-03", "2020-01-07"], "datetime64[D]"), [0, 3])
print(held=2 in r, absent=5 in r, steps=diff(days, axis=1).astype(int64))
"""
    printed = Setup().run(riffle, job).ok().printed
    assert printed == {"held": True, "absent": False, "steps": [[2, 4]]}


def test_resumes_within_a_row(riffle):
    write_input(riffle)
    job = """src, out = open("in.h5"), create("out.h5", shards=2)
x = ragged(src["x"], src["offsets"])
out["hashes"], out["positive"] = hash64(x), x[x > 0]
"""
    legs = [(9, Setup(batch_rows=70)), (4, Setup(ranks=2, batch_rows=90))]
    assert len(run_in_relays(riffle, job, legs)) > 2


def test_sequences_of_many_files_to_shards_and_chunks(riffle):
    rng, rows = np.random.default_rng(1), []
    for number, count in enumerate([50, 0, 40_000]):
        own = [rng.integers(0, 999, rng.integers(0, 4), np.int32) for _ in range(count)]
        rows += own
        with h5py.File(riffle.folder / f"in{number}.h5", "w") as file:
            data = np.fromiter(own, h5py.vlen_dtype(np.int32), count)
            file.create_dataset("hits", data=data, chunks=(7,) if number == 0 else None)
            file["hits"].attrs["units"] = "ns"
    job = """hits, out = open("in*.h5")["hits"], create("out.h5", shards=3)
out["all"], out["large"], out["none"] = hits, hits > 500, hits[:0]
out.create_dataset("small", data=hits[::-1], dtype=int8, compression="gzip", chunks=(100,))
out["again"] = out["small"].lengths
print(shape=hits.shape, first=hits[:3], listed=hits[1:3].tolist(), text=str(hits[:2]))
"""
    result = Setup(ranks=2).run(riffle, job, "--memory", "64M").ok()
    lists = [row.tolist() for row in rows]
    assert result.printed == {
        "shape": [len(rows)],
        "first": lists[:3],
        "listed": lists[1:3],
        "text": str(lists[:2]),
    }
    with h5py.File(riffle.folder / "out.h5") as file:
        assert [row.tolist() for row in file["all"][:]] == lists
        assert file["all"].attrs["units"] == "ns" and file["none"].shape == (0,)
        assert h5py.check_vlen_dtype(file["large"].dtype) == np.bool_
        assert np.array_equal(np.concatenate(file["large"][:]), np.concatenate(rows) > 500)
        assert np.array_equal(
            np.concatenate(file["small"][:]), np.concatenate(rows[::-1]).clip(0, 127)
        )
        assert file["again"][:].tolist() == [len(row) for row in rows[::-1]]
    assert not [path for path in riffle.folder.iterdir() if "staged" in path.name]


def test_bad_offsets_fail_on_all_ranks_and_leave_nothing(riffle):
    riffle.write("in.h5", x=np.arange(900), offsets=np.r_[0:500, 10**15, 501:901])
    job = 'src = open("in.h5")\ncreate("out.h5")["r"] = ragged(src["x"], src["offsets"])[::2]'
    result = Setup(ranks=2, batch_rows=50, table_bytes=64).run(riffle, job)
    assert result.code and "offsets[501] is below offsets[500]" in result.stderr, str(result)
    assert sorted(path.name for path in riffle.folder.iterdir()) == ["in.h5", "job.rf"]
