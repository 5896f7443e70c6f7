"""However a run that adds to files ends, each is all old or all new, and no row comes twice."""

import random
import re
import shutil
import signal

import h5py
import numpy as np
import pytest

from fault_sweep import EVERY_CALL, SEED, Fault, Sweep, files_under
from harness import Riffle, read_datasets
from launchers import run_script
from resuming import SAVING

FILES = ["grows.h5", "fixed.h5", "view.h5", "new.h5"]
FIRST = """
create("grows.h5", mode="a", compression="gzip")["x"].append(arange(700))
create("fixed.h5")["x"] = arange(700)
create("view.h5", shards=2)["x"] = arange(700)
"""
ADDING = f"""
for path in {FILES}:
    out = create(path, mode="a")
    out["x"].append(arange(700, 1200))
    out["z"] = cumsum(arange(900))
"""


def prepare(riffle):
    riffle.run(FIRST).ok()
    (riffle.folder / "job.rf").write_text(ADDING)


def has_grown(path):
    """Asserts that it is all old or all new."""
    if path.name == "new.h5" and not path.exists():
        return False
    found = read_datasets(path)
    first, end = 700 * (path.name == "new.h5"), 1200 if "/z" in found else 700
    assert found["/x"].tolist() == list(range(first, end)), path
    assert "/z" not in found or found["/z"][-1] == 899 * 450
    return "/z" in found


@pytest.mark.parametrize("kind", ["error", "full", "memory", "short", "interrupted"])
def test_a_run_that_fails_changes_nothing(riffle, kind):
    prepare(riffle)
    Sweep(riffle, Fault(kind), ["--threads=1"]).check(3)


@pytest.mark.quick
def test_a_killed_job_adds_once(riffle):
    """Strikes a seeded sample, and what follows each rename. RIFFLE_SWEEP=all strikes all."""
    prepare(riffle)
    sweep = Sweep(riffle, Fault("killed"), [*SAVING, "--threads=1"])
    calls = sweep.run(sweep.fresh_folder(0), 0)[1]
    chosen = range(1, len(calls) + 1)
    if not EVERY_CALL:
        renames = [at + 1 for at in chosen if calls[at - 1].startswith("rename")]
        chosen = {*random.Random(SEED).sample(chosen, 2), *renames}
    mixed = 0
    for at in chosen:
        copy = Riffle(sweep.fresh_folder(at), riffle.cache)
        assert sweep.run(copy.folder, at)[0].code == -signal.SIGKILL
        grown = [has_grown(copy.folder / name) for name in FILES]
        mixed += any(grown) and not all(grown)
        if not all(grown) or (copy.folder / "saved/riffle.manifest").exists():
            copy.run(ADDING, *SAVING).ok()
        assert all(has_grown(copy.folder / name) for name in FILES), at
        shutil.rmtree(copy.folder)
    assert mixed


def test_the_next_days_rows_do_not_pass_for_those_that_were_added(riffle):
    job = 'create("out.h5", mode="a")["x"].append(open("day.h5")["x"])'
    riffle.write("day.h5", x=[1])
    riffle.run(job).ok()
    sweep = Sweep(riffle, Fault("killed"), [*SAVING, "--threads=1"])
    calls = sweep.run(sweep.fresh_folder(0), 0)[1]
    assert sweep.run(riffle.folder, calls.index("rename /out.h5") + 2)[0].code == -signal.SIGKILL
    riffle.write("day.h5", x=[2, 2])
    refused = riffle.run(job, *SAVING).fails(
        2, "has added to out.h5", "day.h5 is new or has changed"
    )
    assert refused.datasets()["/x"].tolist() == [1, 1]


STORES = {"two.zarr": "zarr_format=2", "three.zarr": "shards=2"}
FIRST_STORES = "".join(
    f"""
out = create("{path}", {options})
out.create_dataset("g/x", data=arange(700), chunks=(150,))
out["y"] = [0]
"""
    for path, options in STORES.items()
)
ADDING_TO_STORES = f"""
for path in {list(STORES)}:
    out = create(path, mode="a", overwrite=True)
    out["g/x"].append(arange(700, 1200))
    out["y"], out["z"] = [1, 1], [2]
"""


def prepare_stores(riffle):
    riffle.run(FIRST_STORES).ok()
    (riffle.folder / "two.zarr/g/.zattrs").unlink()
    (riffle.folder / "job.rf").write_text(ADDING_TO_STORES)


def store_has_grown(path):
    """Asserts that zarr-python finds all old or all new, with consolidated metadata and without."""
    zarr, states = pytest.importorskip("zarr"), set()
    for is_listed in True, False:
        store = zarr.open_group(path, mode="r", use_consolidated=is_listed)
        states.add(grown := "z" in store)
        assert store["g/x"][:].tolist() == list(range(1200 if grown else 700))
        assert store["y"][:].tolist() == ([1, 1] if grown else [0])
        assert store.attrs.get("riffle_additions", 0) == grown
    assert len(states) == 1
    return grown


@pytest.mark.parametrize("kind", ["error", "full", "memory"])
def test_a_run_that_fails_changes_no_store(riffle, kind):
    prepare_stores(riffle)
    Sweep(riffle, Fault(kind), ["--threads=1", "--no-sync"]).check(3)


@pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")
def test_a_killed_job_leaves_stores_whole_and_adds_once(riffle):
    """Strikes either side of each turn, and a seeded sample of the other renames."""
    prepare_stores(riffle)
    options = [*SAVING, "--threads=1", "--no-sync"]
    sweep = Sweep(riffle, Fault("killed"), options)
    right, calls = sweep.run(sweep.fresh_folder(0), 0)
    renames = [at for at, call in enumerate(calls, 1) if re.match(r"rename.* /\w+\.zarr/", call)]
    turns = [at + step for at in renames if calls[at - 1].endswith("/now") for step in (0, 1)]
    assert len(turns) == 4
    for at in renames if EVERY_CALL else {*random.Random(SEED).sample(renames, 2), *turns}:
        copy = Riffle(sweep.fresh_folder(at), riffle.cache)
        assert sweep.run(copy.folder, at)[0].code == -signal.SIGKILL
        grown = [store_has_grown(copy.folder / name) for name in STORES]
        job = f"print(n=[len(open(path)['g/x']) for path in {list(STORES)}])"
        assert copy.run(job).ok().printed == {"n": [700 + 500 * each for each in grown]}
        if not all(grown) or (copy.folder / "saved/riffle.manifest").exists():
            copy.run(ADDING_TO_STORES, *options).ok()
        for name in STORES:
            assert files_under(copy.folder / name) == files_under(right.folder / name), at
        shutil.rmtree(copy.folder)


SCRIPT = """
import signal
rf.configure(checkpoint="ck", device="cpu")
for day in range(int(os.environ["DAYS"])):
    with rf.create("out.h5", mode="a") as out:
        if "lat" not in out:
            out["lat"] = np.arange(3.0)
        if "day" in out:
            out["day"].append(np.full(2, day))
        else:
            out.create_dataset("day", data=np.full(2, day), chunks=(3,))
        out["ones"].append(rf.open("in.h5")["one"])
        out.attrs["last"] = day
    with rf.create("out.h5", mode="a") as out:
        days = rf.open("out.h5")["day"]
        out["again"].append(days[-1:] * 10)
        if day == 0:
            out["early"] = days[:] + 1
    if day == int(os.environ.get("KILL", -1)):
        os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_script_that_runs_again_adds_once(riffle):
    riffle.write("in.h5", one=np.ones(1, int))
    assert run_script(riffle, SCRIPT, 1, env={"DAYS": 3, "KILL": 1}).code == -signal.SIGKILL
    result = run_script(riffle, SCRIPT, 2, env={"DAYS": 3}).ok()
    found = {name: x.tolist() for name, x in result.datasets().items()}
    assert found == {
        "/lat": [0, 1, 2],
        "/day": [0, 0, 1, 1, 2, 2],
        "/ones": [1, 1, 1],
        "/again": [0, 10, 20],
        "/early": [1, 1],
    }
    riffle.write("in.h5", one=np.full(1, 2))
    run_script(riffle, SCRIPT, 1, env={"DAYS": 1}).ok()
    with h5py.File(riffle.folder / "out.h5") as f:
        assert f["ones"][:].tolist() == [1, 1, 1, 2] and len(f["day"]) == 6
        assert (f.attrs["last"], f.attrs["riffle_additions"]) == (2, 6)


def test_a_script_that_makes_a_store_and_adds_to_it_can_run_again(riffle):
    script = """
rf.configure(checkpoint="ck", device="cpu")
with rf.create("out.zarr") as out:
    out["x"] = [0]
for day in 1, 2:
    with rf.create("out.zarr", mode="a") as out:
        out["x"].append(day)
assert rf.open("out.zarr")["x"][:].tolist() == [0, 1, 2]
"""
    for _ in range(2):
        run_script(riffle, script, 1).ok()
