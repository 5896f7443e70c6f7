"""Jobs that add to a file. python/test_python_adding.py has the types and the storage."""

import os
import re
import shutil

import h5py
import numpy as np
import pytest

from background import Background
from resuming import SAVING, stop
from setups import Setup, as_params, cuda_setup
from wrappers import in_shell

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


def stamps(folder, pattern="out*"):
    files = {str(path.relative_to(folder)): path.stat() for path in folder.glob(pattern)}
    return {name: (status.st_ino, status.st_mtime_ns) for name, status in files.items()}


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
    os.rename(riffle.folder / "out.0-of-2.h5", riffle.folder / "away")  # no old shard is opened
    riffle.run('create("out.h5", mode="a")["x"].append(-4)').ok()
    os.rename(riffle.folder / "away", riffle.folder / "out.0-of-2.h5")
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


COUNTED = in_shell('"$@"; cat /proc/$$/io >&2')  # a shell has the counts of its children


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("out.h5", "shards=2"),
        ("out.zarr", "zarr_format=2, compression=None"),
        ("out.zarr", "shards=40, compression=None"),
    ],
)
def test_the_cost_is_that_of_the_new_rows(riffle, path, options):
    """By the kernel's counts, for a result of 1,000 chunks against one of 10."""
    costs = []
    for chunks in 10, 1000:
        data = f"data=arange({chunks * 1000 - 300}), chunks=(1000,)"
        first = f'create("{path}", {options}).create_dataset("x", {data})'
        riffle.run(first, "--overwrite", "--no-sync").ok()
        before = stamps(riffle.folder, "**/*")
        job = f'out = create("{path}", mode="a")\nout["x"].append(arange(5000))\nout["y"] = [1]'
        counts = riffle.run(job, "--no-sync", wrapper=COUNTED).ok().stderr
        costs.append([int(re.search(rf"{name}: (\d+)", counts)[1]) for name in ("rchar", "wchar")])
        assert len(before.items() - stamps(riffle.folder, "**/*").items()) < 10  # mostly documents
    shard = 25 * 8000 * options.startswith("shards=40")
    assert costs[0][1] > 5000 * 8 and max(np.subtract(costs[1], costs[0])) < 50_000 + shard


GROWING = """
out = create("out.zarr", mode="a")
first = len(out["x"])
x = (arange(first * 900, (first + 37) * 900) % 1001).reshape(-1, 30, 30).astype(int32)
out["x"].append(x)
out["tall"].append(x[x[:, 0, 0] % 3 > 0])
out["names"].append(open("in.h5")["names"])
"""


@pytest.mark.parametrize("other", as_params(Setup(3, threads=2, batch_rows=5), cuda_setup(2, 7)))
def test_a_store_grows_alike_on_any_ranks_and_when_resumed(riffle, other):
    zarr = pytest.importorskip("zarr")
    x = (np.arange(58 * 900, dtype="i4") % 1001).reshape(-1, 30, 30)
    names = ["long" * 200, *"abcdefghijklmnopqrstuvwxyz"]
    riffle.write("in.h5", names=np.array(names, h5py.string_dtype()))
    first = zarr.group(riffle.folder / "first.zarr")
    first.create_array("x", data=x[:21], chunks=(2, 30, 10), shards=(12, 30, 20))
    first.create_array("tall", data=x[:21], chunks=(50, 8, 7))
    first.create_array("names", shape=(7,), dtype=str, chunks=(2,), shards=(4,))[:] = names[:7]
    path, found = riffle.folder / "out.zarr", []
    for setup, is_stopped in (other, False), (Setup(batch_rows=5), True):
        shutil.rmtree(path, ignore_errors=True)
        shutil.copytree(riffle.folder / "first.zarr", path)
        if is_stopped:
            assert stop(riffle, GROWING, 12, setup).code == 75
        setup.run(riffle, GROWING, *SAVING * is_stopped).ok()
        found.append({p: p.read_bytes() for p in path.rglob("*") if p.is_file()})
    assert found[0] == found[1]
    store, new = zarr.open_group(path), x[21:]
    assert np.array_equal(store["x"][:], x) and store["names"][:].tolist() == names[:7] + names
    assert np.array_equal(store["tall"][:], np.concatenate([x[:21], new[new[:, 0, 0] % 3 > 0]]))


@pytest.mark.parametrize("path", ["out.h5", "out.zarr"])
def test_a_second_run_loses_no_rows(riffle, path):
    """The slow run has read the file before the other adds to it."""
    riffle.run(f'create("{path}")["x"] = [0]').ok()
    os.mkfifo(riffle.folder / "list.txt")
    slow = f'out = create("{path}", mode="a")\nout["x"].append(open("@list.txt")["x"])'
    riffle.write("in.h5", x=[1])
    with Background(riffle, Setup(), slow) as run:
        with open(riffle.folder / "list.txt", "w") as waiting:
            (riffle.folder / "other.rf").write_text(f'create("{path}", mode="a")["x"].append(2)')
            riffle.command("run", "other.rf", "--device=cpu").ok()
            waiting.write("in.h5\n")
        run.result().fails(1, path, "during the run")
    assert riffle.run(f'print(x=open("{path}")["x"][:])').ok().printed == {"x": [0, 2]}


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
