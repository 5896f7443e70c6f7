"""Scripts that are killed or edited, and run again. Each run tells which passes it began."""

import json
import os
import signal

import h5py
import numpy as np
import pytest

from compare import assert_no_differences, dataset_differences
from launchers import run_script

ROWS, BATCH = 40_000, 5_000

# `work` gets the row at which each pass of a step began. At KILL="step row", the script signals
# itself once it has come so far in that step.
WATCHING = f"""
import hashlib, json, signal, warnings
warnings.simplefilter("ignore")
work, now, latest = {{}}, None, None
victim, row = os.environ.get("KILL", "none 0").split()

def watch(progress):
    global latest
    place = now, progress.pass_number, progress.rows_done
    if not latest or place[:2] != latest[:2] or place[2] < latest[2]:
        work.setdefault(now, []).append(progress.rows_done)
    latest = place
    if now == victim and progress.pass_number == progress.pass_count:
        if progress.rows_done >= int(row):
            os.kill(os.getpid(), int(os.environ.get("SIGNAL", signal.SIGKILL)))
        time.sleep(0.06)  # so that each round is reported, and followed by a save

def step(name):
    global now
    now = name

def finish(*results):
    digest = hashlib.sha256(b"".join(np.asarray(each).tobytes() for each in results)).hexdigest()
    if rf.rank() == 0:
        say(json.dumps({{"work": work, "digest": digest}}))

rf.configure(checkpoint=os.environ.get("FOLDER", "ck") or None, checkpoint_every=0.001,
             batch_rows={BATCH} // rf.rank_count(), device="cpu", progress=watch)
"""
STEPS = ["scalar", "shape", "arrays", "persist", "job", "create", "last"]
SCRIPT = """
x, k = rf.open("in.h5")["x"][:], rf.open("keys.h5")["k"][:]
step("scalar")
middle = float(x.mean())
step("shape")
table = rf.zeros((2, k.max() + 1))
step("arrays")
walk, counts = rf.compute(np.cumsum(x[x > middle]), np.bincount(k, minlength=table.shape[1]))
weights = np.sqrt(np.arange(20_000.0) + counts[0])[::-2]
step("persist")
kept = (x * rf.asarray(weights)[k]).persist()
step("job")
printed = rf.run("job.rf")
step("create")
with rf.create("out.h5") as out:
    out["y"] = np.cumsum(kept) * 2
    out.attrs["note"] = "first"
step("last")
finish(middle, walk, counts, printed["top"], rf.open("out.h5")["y"][:].sum())
"""


def write_inputs(riffle):
    random = np.random.default_rng(5)
    riffle.write("in.h5", x=random.normal(size=ROWS))
    riffle.write("keys.h5", k=random.integers(0, 9_000, ROWS))
    (riffle.folder / "job.rf").write_text('print(top=sort(open("in.h5")["x"][:])[-3:])')


def start(riffle, script=SCRIPT, ranks=1, **env):
    return run_script(riffle, WATCHING + script, ranks, env=env)


def run(riffle, script=SCRIPT, ranks=1, **env):
    return json.loads(start(riffle, script, ranks, **env).ok().stdout)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def undisturbed(riffle):
    write_inputs(riffle)
    result = run(riffle, FOLDER="")
    assert list(result["work"]) == STEPS
    (riffle.folder / "out.h5").rename(riffle.folder / "expected.h5")
    return result


def assert_same_output(riffle):
    with h5py.File(riffle.folder / "out.h5") as a, h5py.File(riffle.folder / "expected.h5") as b:
        assert_no_differences(dataset_differences({"y": a["y"][:]}, {"y": b["y"][:]}), "one run")


@pytest.mark.quick
def test_killed_in_every_step_in_turn(riffle, undisturbed):
    """Each run gets one step further, so it must resume the one before."""
    for victim in STEPS:
        assert start(riffle, KILL=f"{victim} 1").code == -signal.SIGKILL
    result = run(riffle)
    assert list(result["work"]) == ["last"] and result["digest"] == undisturbed["digest"]
    assert_same_output(riffle)
    assert run(riffle) == {"work": {}, "digest": undisturbed["digest"]}
    assert names_in(riffle.folder / "ck") == ["riffle.results"]


@pytest.mark.parametrize(
    ("victim", "ranks"), [("shape", 1), ("arrays", 2), ("persist", 3), ("create", 2)]
)
def test_the_killed_step_goes_on_at_its_row_on_other_ranks(riffle, undisturbed, victim, ranks):
    assert start(riffle, KILL=f"{victim} {ROWS // 2}").code == -signal.SIGKILL
    result = run(riffle, ranks=ranks)
    assert list(result["work"]) == STEPS[STEPS.index(victim) :]
    (first_row,) = result["work"][victim]
    assert first_row >= ROWS // 2 - 2 * BATCH and result["digest"] == undisturbed["digest"]
    assert_same_output(riffle)
    assert run(riffle)["work"] == {}


@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGTERM, 1), (signal.SIGUSR1, 2)])
def test_a_signal_saves_and_asks_for_another_run(riffle, undisturbed, number, ranks):
    script = "rf.configure(checkpoint_every=1000)" + SCRIPT
    stopped = start(riffle, script, ranks, KILL=f"create {BATCH}", SIGNAL=str(int(number)))
    assert stopped.code == 75 and f"stopped by {number.name}" in stopped.stderr
    assert not (riffle.folder / "out.h5").exists()
    result = run(riffle)
    assert result["work"]["create"][0] >= BATCH and result["digest"] == undisturbed["digest"]


def test_a_change_reruns_what_it_affects(riffle, undisturbed):
    def steps_of(script):
        return list(run(riffle, script)["work"])

    output = riffle.folder / "out.h5"
    assert steps_of(SCRIPT) == STEPS
    assert steps_of('step("new"); int(rf.arange(10**5).sum())\n' + SCRIPT) == ["new"]
    assert steps_of(SCRIPT.replace('"first"', '"second"')) == ["create", "last"]
    assert steps_of(SCRIPT.replace("counts[0]", "counts[0] + 1")) == ["persist", "create", "last"]
    assert steps_of(SCRIPT) == ["create", "last"]
    with h5py.File(output, "r+") as file:
        file["y"][0] = 0
    edited = output.read_bytes()
    assert "FileExistsError" in start(riffle).stderr and output.read_bytes() == edited
    assert steps_of("rf.configure(overwrite=True)\n" + SCRIPT) == ["create", "last"]
    assert_same_output(riffle)
    output.unlink()
    assert steps_of(SCRIPT) == ["create", "last"]

    before = (riffle.folder / "keys.h5").stat()
    with h5py.File(riffle.folder / "keys.h5", "r+") as file:
        file["k"][0] += 1
    os.utime(riffle.folder / "keys.h5", ns=(before.st_atime_ns, before.st_mtime_ns))
    result = run(riffle)
    assert list(result["work"]) == ["shape", "arrays", "persist", "create", "last"]
    assert result["digest"] != undisturbed["digest"]

    (riffle.folder / "expected.h5").replace(output)
    assert "FileExistsError" in start(riffle).stderr


def test_damaged_results_are_computed_again(riffle, undisturbed):
    run(riffle)
    log = riffle.folder / "ck/riffle.results"
    content = bytearray(log.read_bytes())
    content[len(content) // 4] ^= 1
    log.write_bytes(content[:-3])
    result = run(riffle)
    assert result["work"].keys() == {"arrays", "last"} and result["digest"] == undisturbed["digest"]


def test_what_comes_through_a_callback_runs_again(riffle):
    script = """
import h5py
x = rf.asarray(h5py.File("in.h5")["x"])
step("create")
with rf.create("out.h5") as out:
    out["y"] = x + 1
step("sum")
finish(x.sum())
"""
    write_inputs(riffle)
    first = run(riffle, script)
    assert run(riffle, script) == first and list(first["work"]) == ["create", "sum"]


def test_many_small_computations_share_one_small_file(riffle):
    script = """
x = rf.open("in.h5")["x"]
finish([float((x[:100_000] * i).max()) for i in range(300)])
"""
    write_inputs(riffle)
    first = run(riffle, "rf.configure(checkpoint_every=None, batch_rows=None)" + script)
    assert run(riffle, script) == {"work": {}, "digest": first["digest"]} and first["work"]
    assert names_in(riffle.folder / "ck") == ["riffle.results"]
    assert (riffle.folder / "ck/riffle.results").stat().st_size < 300 * 200


def test_runs_are_kept_apart_and_workers_are_not_in_the_way(riffle):
    script = """
import shutil, subprocess
def total(n):
    return int(rf.arange(n).sum())
total(100_000)
other = "import riffle as rf; rf.configure(checkpoint='ck'); int(rf.arange(99_999).sum())"
refusal = subprocess.run([sys.executable, "-c", other], capture_output=True, text=True).stderr
assert "another run is writing the checkpoint" in refusal, refusal
if not os.fork():
    os._exit(total(100_001) != 5_000_050_000 or signal.getsignal(15) != signal.SIG_DFL)
assert os.wait()[1] == 0
shutil.rmtree("ck")
finish(total(100_002))
"""
    run(riffle, script)
    assert names_in(riffle.folder / "ck") == ["riffle.results"]


def test_a_rank_that_computes_alone_has_its_own_folder(riffle):
    script = """
rank = rf.rank()
with rf.configure(alone=True):
    own = int(rf.arange(100_000 + rank).sum())
finish(own, rf.arange(200_000).sum())
"""
    assert run(riffle, script, 2)["work"] and not run(riffle, script, 2)["work"]
    assert names_in(riffle.folder / "ck") == ["rank-0", "rank-1", "riffle.results"]
