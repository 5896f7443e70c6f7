"""Riffle in a Python process that has other things to do: threads, signals, forks and pickles."""

import copy
import gc
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import pytest

import riffle as rf

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def endless():
    return rf.sin(rf.arange(10**15)).sum()


def run_script(text):
    return subprocess.run([sys.executable, "-c", text], capture_output=True, text=True, timeout=120)


@pytest.fixture
def data(tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file.create_dataset("x", data=np.arange(1000.0), chunks=(100,), compression="gzip")
    return tmp_path / "data.h5"


def interrupt_when_started():
    """From another thread, which can run only if the computation has let go of the GIL."""
    started = threading.Event()
    threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
    return rf.configure(progress=lambda progress: started.set())


@pytest.mark.quick
def test_ctrl_c_leaves_no_output_and_riffle_usable(tmp_path):
    with (
        pytest.raises(KeyboardInterrupt),
        interrupt_when_started(),
        rf.create(tmp_path / "a.h5") as out,
    ):
        out["sum"] = endless()
    assert not list(tmp_path.iterdir())
    assert rf.arange(5).sum() == 10


def test_ctrl_c_while_another_thread_computes_stops_only_the_wait():
    started, enough = threading.Event(), threading.Event()

    def watch(progress):
        started.set()
        if enough.is_set():
            raise TimeoutError

    with rf.configure(progress=watch), ThreadPoolExecutor(1) as pool:
        other = pool.submit(endless().compute)
        started.wait()
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            rf.arange(5).sum().compute()
        time.sleep(0.2)
        assert not other.done()
        enough.set()
        assert isinstance(other.exception(), TimeoutError)


def test_the_programs_own_handler_may_raise():
    def expire(*_):
        raise TimeoutError

    earlier = signal.signal(signal.SIGALRM, expire)
    try:
        with pytest.raises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            endless().compute()
    finally:
        signal.signal(signal.SIGALRM, earlier)


@pytest.mark.quick
def test_threads_share_arrays(data):
    x = rf.open(data)["x"] + rf.asarray(np.ones(1000))
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda n: float(x[x > n].sum()), range(200)))
    assert sums == [sum(range(n + 1, 1001)) for n in range(200)]


def total(x):
    return float(x.sum())


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_compute_pickled_arrays(data, start):
    x = rf.open(data)["x"] * np.arange(1000)
    expected = [total(x[:n]) for n in (10, 1000)]
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.map(total, [x[:10], x]) == expected


def test_a_forked_child_uses_its_parents_arrays(data):
    file, rng, weights = rf.open(data), rf.default_rng(1), np.arange(1000.0)
    x = file["x"] * rf.asarray(weights) + rng.random(1000)
    expected = total(x), total(file["x"]), total(copy.deepcopy(rng).random(5))
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    child = context.Process(
        target=lambda: results.put((total(x), total(file["x"]), total(rng.random(5))))
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0 and results.get() == expected
    assert (total(x), total(file["x"]), total(rng.random(5))) == expected


@pytest.mark.quick
def test_an_array_pickles_as_its_recipe(data):
    x = rf.open(data)["x"]
    rng = rf.default_rng(7)
    rng.random(3)
    y = rf.where(x > 5, x * 0.1, -np.inf)[::-2, None] + rng.normal(size=2) + np.float32([1, 2])
    y = y.astype(np.float32) + (2**64 - 1) * 1e-30
    assert len(pickle.dumps(rf.tile(y, (10**9, 1)))) < 20_000
    assert pickle.loads(pickle.dumps(y)).compute().tobytes() == y.compute().tobytes()
    assert pickle.loads(pickle.dumps(x)).name == "/x"
    assert np.array_equal(pickle.loads(pickle.dumps(rng)).random(4), rng.random(4))
    stored = pickle.dumps(x.sum())
    with h5py.File(data, "w") as file:
        file["x"] = [1, 2]
    assert pickle.loads(stored) == 3


def test_a_stored_pickle_still_opens():
    stored = pickle.loads((Path(__file__).parent / "released/recipe_1.pickle").read_bytes())
    assert stored["array"].tolist() == [4, 17, 11]
    assert stored["generator"].integers(10, size=3).tolist() == [3, 6, 9]


def test_a_memmap_pickles_by_its_name_and_a_persisted_array_by_value(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(10**6).reshape(-1, 10))
    view = np.load(tmp_path / "a.npy", mmap_mode="r")[::-3, 2:]
    x = rf.asarray(view) + rf.arange(8).persist()
    assert len(pickle.dumps(x)) < 5000
    assert np.array_equal(pickle.loads(pickle.dumps(x)), view + np.arange(8))


@pytest.mark.quick
def test_a_long_chain_is_pickled_and_freed():
    x = rf.zeros(2)
    for _ in range(20_000):
        x = x + 1
    assert pickle.loads(pickle.dumps(x)).tolist() == [20_000] * 2


@pytest.mark.quick
def test_a_copy_is_its_own_array():
    x = rf.zeros(3)
    for duplicate in (copy.copy, copy.deepcopy):
        duplicate(x)[0] = 1
    assert x.tolist() == [0, 0, 0]


@pytest.mark.quick
def test_what_cannot_be_pickled(tmp_path):
    with rf.create(tmp_path / "out.h5") as out, pytest.raises(TypeError, match="output"):
        pickle.dumps(out)
    stored = pickle.dumps(rf.arange(3) + 1)
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(stored.replace(b'"of":[0', b'"of":[9'))
    with pytest.raises(ValueError, match="later Riffle"):
        pickle.loads(stored.replace(b'"recipe":1', b'"recipe":2'))


@pytest.mark.quick
def test_memory_is_held_as_long_as_an_array_needs_it():
    source = np.ones(10**6)
    alive = weakref.ref(source)
    y = rf.asarray(source) * 2
    del source
    gc.collect()
    assert y.sum() == 2 * 10**6
    del y
    assert alive() is None


@pytest.mark.parametrize("others", ["h5py", "netCDF4", "torch", "mpi4py.MPI"])
def test_other_libraries_come_before_or_after(others, data):
    pytest.importorskip(others.partition(".")[0])
    use = f"import riffle as rf; print(rf.open({str(data)!r})['x'].sum())"
    for script in (f"import {others}; {use}", f"{use}; import {others}"):
        done = run_script(script)
        assert (done.returncode, done.stdout, done.stderr) == (0, "499500.0\n", "")


def test_exit_while_a_daemon_thread_writes(tmp_path):
    done = run_script(f"""
import threading, riffle as rf
started = threading.Event()
rf.configure(progress=lambda progress: started.set())
def write():
    with rf.create({str(tmp_path / "out.h5")!r}) as out:
        out["sum"] = rf.sin(rf.arange(10**15)).sum()
threading.Thread(target=write, daemon=True).start()
started.wait()
""")
    assert done.returncode == 0
    assert not list(tmp_path.iterdir())


def test_importing_starts_nothing():
    done = run_script("""
import os, sys, numpy
threads, modules = os.listdir("/proc/self/task"), set(sys.modules)
import riffle
assert os.listdir("/proc/self/task") == threads
packages = {name.partition(".")[0] for name in set(sys.modules) - modules}
assert packages <= {"riffle", "_riffle_command", "numpy", *sys.stdlib_module_names}, packages
""")
    assert (done.returncode, done.stderr) == (0, "")


def test_exit_after_a_file_could_not_be_closed(tmp_path):
    done = run_script(f"""
import resource, riffle as rf
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
rf.configure(device="cpu")
try:
    with rf.create({str(tmp_path / "out.h5")!r}, compression="gzip") as out:
        for name in range(50):
            out[str(name)] = rf.default_rng(0).random(10**4)
except OSError as error:
    print(error)
""")
    assert done.returncode == 0 and "File too large" in done.stdout
    assert not list(tmp_path.iterdir())
