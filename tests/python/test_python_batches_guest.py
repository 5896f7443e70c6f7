"""rf.batches beside everything else that a training script does."""

import collections
import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import h5py
import numpy as np
import pytest

import riffle as rf
from epochs import check_epoch, expected_rows, traffic
from launchers import run_script

ROWS = 4000
X = np.arange(ROWS * 256, dtype=np.int32).reshape(ROWS, 256)


@pytest.fixture(autouse=True)
def small_machine():
    """The small budgets here would not hold the chunks of many threads."""
    with rf.configure(device="cpu", threads=2):
        yield


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("batches") / "x.h5"
    with h5py.File(path, "w") as file:
        file["plain"] = X
        file.create_dataset("gzip", data=X, chunks=(100, 256), compression="gzip")
        file.create_dataset("scaled", data=X, chunks=(100, 256), scaleoffset=0)
    return path


class Rows:
    """A source that calls `hook` with each slice that is read."""

    shape, dtype = X.shape, X.dtype

    def __init__(self, hook):
        self.hook = hook

    def __getitem__(self, key):
        self.hook(key[0] if isinstance(key, tuple) else key)
        return X[key]


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def loaders():
    return sum(thread.name == "riffle.batches" for thread in threading.enumerate())


def script(text, *arguments):
    command = [sys.executable, "-c", f"import numpy as np, riffle as rf\n{text}"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout


def test_reads_ahead_but_not_before_the_start_or_beyond_the_budget():
    read = []
    with rf.configure(memory="1M"), rf.batches(Rows(read.append), 50, start=10) as iterator:
        assert not read
        next(iterator)
        eventually(lambda: max(rows.stop for rows in read) >= 700)
        assert min(rows.start for rows in read) == 500
        assert max(rows.stop for rows in read) < 2000


def test_two_at_once_with_computing_between(path):
    file = rf.open(path)
    with rf.configure(memory="2M"):
        pairs = zip(
            rf.batches(file["gzip"], 100, seed=1), rf.batches(file["scaled"], 100), strict=True
        )
    for (a, b), rows in zip(pairs, expected_rows(ROWS, 100, seed=1), strict=True):
        assert np.array_equal(a, X[rows])
        first = b[0, 0] // 256
        assert int(file["scaled"][first : first + 100].sum()) == b.sum()


def test_threads_share_one():
    iterator, taken = rf.batches(rf.arange(5000), 5, seed=0), []
    threads = [threading.Thread(target=lambda: taken.extend(iterator)) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert np.array_equal(np.sort(np.concatenate(taken)), np.arange(5000))


def test_later_assignments_and_closing_the_file_change_nothing(path):
    with rf.open(path) as file:
        x = file["plain"] + 0
        iterator = rf.batches(x, ROWS)
    x[0] = -1
    assert np.array_equal(next(iterator), X)
    iterator.set_epoch(1)
    assert np.array_equal(next(iterator), X)


def test_abandoning_one_frees_its_thread_and_scratch(path):
    x = rf.open(path)["gzip"]

    def abandon():
        with rf.configure(memory="2M"):
            batch = next(rf.batches(x, 10, seed=0))
            rf.batches(x, 10)
        gc.collect()
        eventually(lambda: not loaders())
        return batch

    abandon()
    descriptors = len(os.listdir("/proc/self/fd"))
    assert np.array_equal(abandon(), X[expected_rows(ROWS, 10, seed=0)[0]])
    assert len(os.listdir("/proc/self/fd")) == descriptors


def test_ctrl_c_loses_no_batch():
    has_raised = threading.Event()

    def interrupt_once(rows):
        if rows.stop > 2000 and not has_raised.is_set():
            eventually(lambda: len(taken) * 100 >= rows.start - 1000)
            os.kill(os.getpid(), signal.SIGINT)
            assert has_raised.wait(30)

    taken = []
    with rf.configure(memory="1M"):
        iterator = rf.batches(Rows(interrupt_once), 100)
        with pytest.raises(KeyboardInterrupt):
            taken.extend(iterator)
        has_raised.set()
        taken.extend(iterator)
    assert np.array_equal(np.concatenate(taken), X)


def test_ctrl_c_stops_the_counting_of_rows():
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        rf.batches(rf.flatnonzero(rf.arange(2**50) % 3), 10)
    eventually(lambda: not loaders())


def test_a_sources_own_exception_comes_after_the_good_batches():
    def fail(rows):
        if rows.stop > 3000 and not is_mended:
            raise ZeroDivisionError("mine")

    taken, is_mended = [], False
    with rf.configure(memory="1M"):
        iterator = rf.batches(Rows(fail), 100)
        for _ in range(2):
            with pytest.raises(ZeroDivisionError, match="mine"):
                taken.extend(iterator)
        assert 0 < len(taken) <= 30
        is_mended = True
        taken.extend(iterator)
    assert np.array_equal(np.concatenate(taken), X)


@pytest.mark.parametrize("seed", [None, 0])
def test_errors_in_the_data(path, tmp_path, seed):
    with pytest.raises(IndexError, match="out of range"):
        list(rf.batches(rf.arange(10)[rf.open(path)["plain"][:, 0]], 10, seed=seed))

    damaged = bytearray(path.read_bytes())
    with h5py.File(path) as file:
        chunk = file["gzip"].id.get_chunk_info(20)
    damaged[chunk.byte_offset + 20 : chunk.byte_offset + 60] = bytes(40)
    (tmp_path / "bad.h5").write_bytes(damaged)
    with pytest.raises(OSError, match="row 2000 is damaged"):
        list(rf.batches(rf.open(tmp_path / "bad.h5")["gzip"], 10, seed=seed))

    with rf.configure(memory="1M"):
        iterator = rf.batches(rf.open(tmp_path / "bad.h5")["plain"], 10, seed=seed)
    next(iterator)
    os.truncate(tmp_path / "bad.h5", 100_000)
    with pytest.raises(OSError, match="changed"):
        list(iterator)


def test_a_persisted_array_is_not_read_again(path):
    with rf.configure(memory="4M"):  # so that some of it is in scratch
        x = rf.open(path)["gzip"].persist()
    with traffic() as moved:
        check_epoch((x,), (X,), 300, seed=0, rank=1, world=4)
    assert moved["read"] < X.nbytes / 3 and moved["written"] < 4096


def send_rest(iterator, x, pipe):
    pipe.send((list(iterator), list(rf.batches(x, 1000, seed=2, rank=1, world=2))))


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize(("method", "times"), [("fork", 8), ("spawn", 1)])
def test_workers_get_arrays_and_iterators_while_others_are_busy(path, method, times):
    file, is_done = rf.open(path), threading.Event()

    def keep_busy():
        while not is_done.is_set():
            collections.deque(rf.batches((file["scaled"], file["plain"]), 100, seed=0), 0)

    busy = threading.Thread(target=keep_busy)
    iterator = rf.batches(file["scaled"], 1000, seed=1)
    first, processes = next(iterator), multiprocessing.get_context(method)
    busy.start()
    try:
        for _ in range(times):
            ours, theirs = processes.Pipe()
            worker = processes.Process(target=send_rest, args=(iterator, file["gzip"], theirs))
            worker.start()
            has_answered = ours.poll(60)
            rest, others = ours.recv() if has_answered else (None, None)
            worker.kill()
            worker.join()
            assert has_answered
            assert np.array_equal([first, *rest], X[expected_rows(ROWS, 1000, seed=1)])
            assert np.array_equal(others, X[expected_rows(ROWS, 1000, seed=2, rank=1, world=2)])
    finally:
        is_done.set()
        busy.join()
    assert np.array_equal(list(pickle.loads(pickle.dumps(iterator))), list(iterator))


def test_exit_with_some_open(path):
    text = """
import sys, threading
rf.configure(memory="2M", threads=2, progress=False)
file = rf.open(sys.argv[1])
waiting, begun, ended = (rf.batches(file["gzip"], size, seed=0) for size in (10, 10, 4000))
kept = next(begun), next(ended)
sorting = iter(rf.batches(rf.cumsum(rf.arange(2**40) % 2), 10, start=2**36))
threading.Thread(target=lambda: [0 for _ in rf.batches(rf.arange(2**50), 8)], daemon=True).start()
"""
    script(text, path)


def test_memory_stays_within_the_budget():
    text = """
def peak():
    return int(next(l for l in open("/proc/self/status") if "VmHWM" in l).split()[1]) >> 10
rf.configure(memory="16M", threads=2, progress=False)
def epoch(rows):
    x = rf.cumsum(rf.ones(rows, "u1"))[:, None] + rf.zeros((rows, 128), "u8")
    x = rf.cumsum(x, axis=0)
    return sum(len(batch) for batch in rf.batches(x, 512, seed=0))
epoch(100)
before = peak()
print(epoch(160_000), peak() - before)
"""
    rows, grown = map(int, script(text).split())
    assert rows == 160_000 and grown <= 24


def test_ranks_of_a_launcher_go_at_their_own_pace(riffle, path):
    text = """
rank, x = rf.rank(), rf.open(os.environ["INPUT"])["gzip"]
x = (x - x.min())[x[:, 0] % 512 == 0]
for epoch in range(1 + 2 * rank):
    iterator = rf.batches((x, np.arange(2000)), 300, seed=0, epoch=epoch, rank=rank, world=2)
    for number, (rows, numbers) in zip(range(2 + 9 * rank), iterator):
        assert np.array_equal(rows[:, 0], 512 * numbers)
    if rank:
        iterator.state_dict()
assert rf.rank_count() == 2 and len(x) == 2000
try:
    rf.batches(x.persist(), 10)
except ValueError as error:
    say(rank, "only a part" in str(error))
"""
    printed = run_script(riffle, text, 2, env={"INPUT": path}).ok().stdout
    assert sorted(printed.splitlines()) == ["0 True", "1 True"]


def test_tasks_that_mpi_has_not_joined_get_batches_and_compute_nothing(riffle, path):
    text = """
x = rf.open(os.environ["INPUT"])["gzip"]
x = x[x[:, 0] >= x[:, 0].max() - 768][:, 0] // 256
iterator = rf.batches(x, 4, rank=int(os.environ["SLURM_PROCID"]), world=2)
say(next(iterator).tolist(), iterator.state_dict()["start"])
for collective in rf.rank, rf.rank_count, x.compute, x.persist, lambda: len(x):
    try:
        say(collective())
    except ValueError as error:
        say("2 tasks that MPI has not joined" in str(error))
with rf.configure(alone=True):
    say(len(x))
"""
    step = {"SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": 1, "INPUT": path}
    printed = run_script(riffle, text, 1, env=step).ok().stdout
    assert printed.splitlines() == ["[3998, 3999] 1", *["True"] * 5, "4"]
