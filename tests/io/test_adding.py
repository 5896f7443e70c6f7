"""Jobs that add to a file. python/test_python_adding.py has the types and the storage."""

import os
import shutil

import h5py
import numpy as np
import pytest

from background import Background
from setups import Setup

DAILY = """
day, out = open("day.h5"), create("out.h5", mode="a", shards=param("shards", 1), compression="gzip")
x = day["x"][:]
out["x"].append(x[x[:, 0] > 0.2])
out["x"].append(-x)
out["names"].append(day["names"])
if "first" not in out:
    out["first"] = x[:2]
out.attrs["rows"] = len(out["x"])
print(rows=out["x"].shape[0])
"""


def write_day(riffle, seed, rows=3000):
    """Returns the rows that the daily job appends."""
    x = np.random.default_rng(seed).random((rows, 3))
    riffle.write("day.h5", x=x, names=np.array([f"{seed}" * 3] * 4, h5py.string_dtype()))
    return np.concatenate([x[x[:, 0] > 0.2], -x])


def run_daily(riffle, setups, shards):
    days = []
    for day, setup in enumerate(setups):
        days.append(write_day(riffle, day))
        result = setup.run(riffle, DAILY, params={"shards": shards}).ok()
        found, attributes = result.datasets(), result.attributes()
        assert np.array_equal(found["/x"], np.concatenate(days))
        assert result.printed["rows"] == attributes["/", "rows"] == len(found["/x"])
        assert found["/names"][::4].tolist() == [b"%d" % i * 3 for i in range(day + 1)]
        assert np.array_equal(found["/first"], -days[0][-3000:-2998])
    return attributes


@pytest.mark.parametrize("shards", [1, 3])
def test_a_daily_job_on_any_ranks(riffle, shards):
    attributes = run_daily(riffle, [Setup(), Setup(2, batch_rows=700), Setup()], shards)
    assert attributes["/", "riffle_additions"] == 2
    for suffix in "", "_1", "_2":
        assert attributes["/", f"riffle_job{suffix}"] == DAILY
        assert attributes["/", f"riffle_parameters{suffix}"].tolist() == [f"shards={shards}"]


@pytest.mark.gpu
@pytest.mark.parametrize("shards", [1, 3])
def test_a_daily_job_on_a_gpu(riffle, shards):
    on_nccl = Setup(2, batch_rows=700, device="cuda")
    run_daily(riffle, [Setup(device="cuda"), on_nccl, Setup(device="cuda")], shards)


@pytest.mark.quick
def test_a_job_reads_the_file_that_it_adds_to(riffle):
    riffle.write("out.h5", x=np.arange(4), y=[1])
    job = """
src, out = open("out.h5"), h5py.File("out.h5", "a")
out["x"].append(src["x"][:] + 4)
out["z"] = src["x"][:] * 2
out["y"] = out["x"][::2]
"""
    riffle.run(job).fails(2, "job.rf:5", "/y already exists in out.h5", "--overwrite")
    riffle.run(job, "--overwrite", "--limit-rows=2").fails(2, "a trial")
    riffle.explain(job, "--overwrite").ok()
    found = riffle.run(job, "--overwrite").ok().datasets()
    assert {name: x.tolist() for name, x in found.items()} == {
        "/x": list(range(8)),
        "/y": [0, 2, 4, 6],
        "/z": [0, 2, 4, 6],
    }
    riffle.run('print(create("out.h5", mode="a")["w"][:])').fails(2, "/w has not been written")
    riffle.run('create("out.h5", mode="r+")').fails(2, 'mode must be "w", or "a"')
    riffle.run('create("out.h5", mode="a", shards=2)').fails(2, "has 1 shard")


def stamps(folder):
    files = (path for path in folder.glob("out*"))
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


@pytest.mark.quick
@pytest.mark.parametrize("release", ["this", "0.1"])
def test_shards_stay_and_only_the_view_is_replaced(riffle, release):
    riffle.run('create("out.h5", shards=2)["x"] = arange(500_000)').ok()
    if release == "0.1":
        with h5py.File(riffle.folder / "out.h5", "a") as view:
            del view.attrs["riffle_shards"]
    before = stamps(riffle.folder)
    job = 'out = create("out.h5", mode="a")\nout["x"].append([-1, -2, -3])\nout["y"] = [1.5]'
    assert riffle.run(job).ok().stage_bytes("read") == 0
    riffle.run('create("out.h5", mode="a")["x"].attrs["units"] = "m"').ok()
    riffle.run('create("out.h5", mode="a")["x"].append(-4)').ok()
    after = stamps(riffle.folder)
    assert {name for name in before if before[name] != after[name]} == {"out.h5"}
    added = sorted(after.keys() - before.keys())
    assert added == [f"out.add000{n}.{i}-of-2.h5" for n in (1, 3) for i in (0, 1)]
    assert sum(os.path.getsize(riffle.folder / name) for name in [*added, "out.h5"]) < 100_000

    (moved := riffle.folder / "moved").mkdir()
    for name in after:
        shutil.copy(riffle.folder / name, moved)
    with h5py.File(moved / "out.h5") as view:
        assert view["x"][-5:].tolist() == [499_999, -1, -2, -3, -4] and view["y"][0] == 1.5
        assert view["x"].attrs["units"] == "m"
    assert riffle.run('print(n=len(open("out.*-of-2.h5")["x"]))').ok().printed == {"n": 500_004}
    riffle.run('create("out.h5", shards=2)["x"] = arange(3)', "--overwrite").ok()
    assert stamps(riffle.folder).keys() == before.keys()


def test_a_second_run_loses_no_rows(riffle):
    """The slow run has read the file before the other adds to it."""
    riffle.write("out.h5", x=[0])
    os.mkfifo(riffle.folder / "list.txt")
    slow = 'out = create("out.h5", mode="a")\nout["x"].append(open("@list.txt")["x"])'
    riffle.write("in.h5", x=[1])
    with Background(riffle, Setup(), slow) as run:
        with open(riffle.folder / "list.txt", "w") as waiting:
            (riffle.folder / "other.rf").write_text('create("out.h5", mode="a")["x"].append(2)')
            riffle.command("run", "other.rf", "--device=cpu").ok()
            waiting.write("in.h5\n")
        result = run.result().fails(1, "out.h5 was replaced during the run")
    assert result.datasets()["/x"].tolist() == [0, 2]


@pytest.mark.parametrize("later", ["(2_200_001,)", "(3, 5)"])
def test_rows_of_any_width(riffle, later):
    job = f"""
out = create("out.h5", mode="a", compression="lzf")
first = len(out["x"]) if "x" in out else 0
rows = arange(first, first + 2).astype(uint8).reshape(2, *[1 for n in {later}])
out["x"].append(rows + zeros((2, *{later}), uint8))
"""
    for _ in range(2):
        x = riffle.run(job).ok().datasets()["/x"]
    assert [np.unique(row).tolist() for row in x] == [[0], [1], [2], [3]]
