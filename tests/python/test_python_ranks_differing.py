"""Ranks that ask for different things get an error, and harmless differences just work."""

import re

import h5py
import numpy as np
import pytest

from background import unfinished
from launchers import FAMILIES, run_script

# Each case fails on every rank with the same message, after which the ranks still compute.
DIFFERENCES = """
    rank = rf.rank()
    x = rf.open("in.h5")["x"][:]
    def write(name):
        with rf.create(name) as out:
            out["y"] = x
    def with_option():
        with rf.configure(batch_rows=100 + rank // 2):
            x.sum().compute()
    def deep():
        y = x[x > 0.25 * (rank == 1)]
        for _ in range(20):
            y = y + 1
        y.sum().compute()
    def changed():
        table = np.zeros(1000)
        y = x + rf.asarray(table)
        y.compute()
        table[777] = rank == 2
        y.compute()
    def shared_otherwise():
        a, b = rf.asarray(np.ones(1000)), rf.asarray(np.ones(1000))
        (a + b + (a if rank else b)).compute()
    def drawn_more():
        generator = rf.random.default_rng(1)
        if rank == 0:
            generator.normal(size=3)
        generator.normal(size=3).compute()
    cases = {
        "expression": lambda: (x.mean() if rank else x.max()).compute(),
        "deep": deep,
        "count": lambda: rf.compute(*[x.sum()] * (1 + rank)),
        "kind": lambda: x.persist() if rank == 1 else x.compute(),
        "output": lambda: write(f"out{rank}.h5"),
        "option": with_option,
        "unseeded": lambda: (x * np.random.default_rng().random(1000)).sum().compute(),
        "copied": lambda: rf.array(np.arange(100_000) + rank).sum().compute(),
        "strided": lambda: rf.asarray(np.arange(4000)[rank::4]).sum().compute(),
        "changed": changed,
        "sharing": shared_otherwise,
        "draws": drawn_more,
        "shape": lambda: rf.zeros((2, (x > 0).sum() + rank)),
    }
    for name, case in cases.items():
        try:
            case()
        except rf.RankError as error:
            say(name, repr(str(error)))
        assert int(rf.arange(100_000).sum()) == 4999950000
"""


@pytest.fixture
def inputs(riffle):
    for name in "in.h5", "in2.h5":
        riffle.write(name, x=np.linspace(-1, 1, 1000))
        with h5py.File(riffle.folder / name, "r+") as file:
            file.attrs["units"] = "GeV"
            file.attrs["scale"], file.attrs["axes"] = 2.5, [[1, 2], [3, 4]]


def test_each_difference_is_named_and_riffle_stays_usable(riffle, inputs):
    said = run_script(riffle, DIFFERENCES, 3).ok().stdout.splitlines()
    assert {said.count(line) for line in said} == {3}
    errors = {name: eval(text) for name, text in (line.split(" ", 1) for line in said)}
    array = "differs in its layout or its values"
    for name, pattern in {
        "expression": r"rank 0: compute .*max.*script.py:\d+.*\n  ranks 1 and 2: compute .*mean",
        "deep": r"first differ in:\n  ranks 0 and 2: .* > 0.0 \(.*\n  rank 1: .* > 0.25 \(",
        "count": r"rank 2: compute .* and 1 more",
        "kind": r"ranks 0 and 2: compute .*\n  rank 1: persist ",
        "output": r"rank 0: .*'.*out0.h5'.*\n  rank 1: .*'.*out1.h5'",
        "option": r"different options:\n  ranks 0 and 1: .*batch-rows=100\n  rank 2: .*=101",
        "unseeded": rf"{array}.*\n  rank 0: <float64 array of 1000>",
        "copied": array,
        "strided": array,
        "changed": rf"{array}.*\n  ranks 0 and 1: .*\n  rank 2: ",
        "sharing": "rank 0: .*\n  ranks 1 and 2: ",
        "draws": r"rank 0: .*normal.*\n  ranks 1 and 2: ",
        "shape": r"rank 0: find the shape of .*zeros",
    }.items():
        assert re.search(pattern, errors.pop(name)), name
    assert not errors and not list(riffle.folder.glob("*out*"))


@pytest.mark.parametrize("family", FAMILIES)
def test_harmless_differences(riffle, inputs, family):
    script = """
        src = rf.open("in*.h5")
        x = src["x"][:]
        if rf.rank() == 0:
            say(x.shape, x.dtype, src.attrs["units"], list(src), "float64" in repr(x[x > 0]))
            say(src.attrs["scale"], src.attrs["axes"].tolist())
            for _ in range(3000):
                unused = np.sqrt(x * np.ones(2000)) + rf.array([1.0])
            say(rf.open("in2.h5")["x"].shape)
            try:
                x.reshape(7, 7)
            except ValueError:
                pass
            with rf.configure(alone=True):
                say(int(rf.arange(4).sum()))
        rf.configure(threads=1 + rf.rank(), memory=f"{64 + rf.rank()}M")
        wide = rf.ones((2, (x > 0).sum()))
        y = (x * rf.array(np.arange(2000.0)) + np.ones(2000)).persist()
        say(wide.shape, int(wide.sum()), round(float(y.sum())))
    """
    x = np.tile(np.linspace(-1, 1, 1000), 2)
    computed = f"(2, 1000) 2000 {round((x * np.arange(2000) + 1).sum())}"
    said = run_script(riffle, script, 2, family).ok().stdout.splitlines()
    assert said == [
        "(2000,) float64 GeV ['x'] True",
        "2.5 [[1, 2], [3, 4]]",
        "(1000,)",
        "6",
        computed,
        computed,
    ]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("asking", [0, 1])
def test_one_rank_computes_at_the_end(riffle, family, asking):
    result = run_script(riffle, f"if rf.rank() == {asking}: float(rf.arange(9).mean())", 2, family)
    wanted = f"RankError: rank {1 - asking} has ended, .* rank {asking} asks to compute .*mean"
    assert result.code and re.search(wanted, result.stderr), result


@pytest.mark.parametrize("ending", ["1 / 0", "sys.exit(0)", "os.kill(os.getpid(), 9)"])
def test_one_rank_ends_while_the_others_compute(riffle, ending):
    script = f"""
        with rf.create("out.h5") as out:
            out["x"] = rf.arange(100_000)
            if rf.rank() == 1:
                {ending}
    """
    result = run_script(riffle, script)
    assert result.code and ("kill" in ending or "rank 1 has ended" in result.stderr), result
    assert not (riffle.folder / "out.h5").exists() and not unfinished(riffle.folder)


def test_sigterm_amid_a_computation_leaves_no_files(riffle):
    script = """
        import glob, threading
        def terminate():
            while len(glob.glob(".out.h5*")) < 2:
                time.sleep(0.01)
            os.kill(os.getpid(), 15)
        if rf.rank() == 0:
            threading.Thread(target=terminate).start()
        with rf.create("out.h5") as out:
            out["x"] = np.sin(rf.arange(10**14)).sum()
    """
    assert run_script(riffle, script).code == 128 + 15
    assert not list(riffle.folder.glob("*out.h5*"))


def test_very_many_files_need_all_ranks(riffle, inputs):
    script = """
        names = ["in.h5"] * 50_001
        try:
            rf.open(names) if rf.rank() else rf.arange(3).compute()
        except rf.RankError as error:
            say("rank 1: find the shape of open(" in str(error))
    """
    assert run_script(riffle, script).ok().stdout == "True\n" * 2


@pytest.mark.gpu
def test_arrays_on_a_gpu_are_compared(riffle):
    pytest.importorskip("cupy")
    script = """
        import cupy
        for size in 100, 1_000_000:
            say(int(rf.asarray(cupy.ones(size)).sum()) == size)
            try:
                rf.asarray(cupy.ones(size) * rf.rank()).sum().compute()
            except rf.RankError as error:
                say("differs in its layout or its values" in str(error))
    """
    assert run_script(riffle, script, env={"RIFFLE_DEVICE": "cuda"}).ok().stdout == "True\n" * 8


def test_a_rank_that_raises_does_not_wait_for_ever(riffle):
    result = run_script(riffle, "1 / rf.rank(); time.sleep(1000)")
    assert result.code and "ZeroDivisionError" in result.stderr, result
    assert "the others have not ended within 10 s" in result.stderr


def test_a_suspended_rank_is_found(riffle):
    script = """
        rf.configure(timeout=2)
        if rf.rank() == 1:
            os.kill(os.getpid(), 19)
        time.sleep(1000)
    """
    result = run_script(riffle, script)
    assert result.code and re.search("rank 1 on .* has not answered", result.stderr), result


def test_giving_up_and_ctrl_c(riffle):
    """A rank that stops waiting is as if it had not called. One that is amid a pass stops all."""
    pytest.importorskip("mpi4py")
    script = """
        import signal
        from mpi4py import MPI
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        def attempt(work):
            try:
                work()
            except (KeyboardInterrupt, rf.RankError) as error:
                say(rf.rank(), type(error).__name__, "has waited 2 s" in str(error))
        x = rf.arange(100_000)
        if rf.rank() == 0:
            with rf.configure(timeout=2):
                attempt(x.min().compute)
        MPI.COMM_WORLD.Barrier()
        say(rf.rank(), int(x.max()))
        if rf.rank() == 1:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            attempt(x.mean().compute)
        MPI.COMM_WORLD.Barrier()
        say(rf.rank(), int(x.sum()))
        def interrupt(progress):
            if rf.rank() == 1:
                raise KeyboardInterrupt
        with rf.configure(progress=interrupt):
            attempt(np.sin(rf.arange(10**14)).sum().compute)
        say(rf.rank(), int((x + 1).max()))
    """
    said = run_script(riffle, script).ok().stdout.splitlines()
    first, second = ([line[2:] for line in said if line[0] == rank] for rank in "01")
    stopped = "KeyboardInterrupt False"
    assert first == ["RankError True", "99999", "4999950000", stopped, "100000"]
    assert second == ["99999", stopped, "4999950000", stopped, "100000"]
