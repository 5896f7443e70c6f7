"""Scripts under launchers: joining, mpi4py, and processes that only inherit a launch."""

import pytest

from compare import assert_no_differences, dataset_differences
from harness import PROGRAM
from launchers import FAMILIES, mpi4py_on, run_script
from wrappers import in_shell

PREPARES = """
    x = rf.random.default_rng(3).normal(size=200_000).astype("f4")
    kept = x[x > -1]
    with rf.create(f"{os.environ['NAME']}.h5") as out:
        out["z"], out["walk"] = (kept - kept.mean()) / kept.std(), np.cumsum(kept)
    say(rf.rank(), rf.rank_count(), float(np.median(kept)).hex(), len(kept))
"""


def lines(result):
    return sorted(result.ok().stdout.splitlines())


@pytest.mark.parametrize("family", FAMILIES)
def test_ranks_give_the_bits_of_one(riffle, family):
    (alone,) = lines(run_script(riffle, PREPARES, 1, env={"NAME": "one"}))
    two = run_script(riffle, PREPARES, 2, family, env={"NAME": "two"})
    assert lines(two) == [alone.replace("0 1", f"{rank} 2", 1) for rank in range(2)]
    assert two.stderr == ""
    differences = dataset_differences(two.datasets("two.h5"), two.datasets("one.h5"))
    assert_no_differences(differences, "one rank")


def test_one_process_loads_no_mpi(riffle):
    script = "say(rf.arange(9).sum().compute(), 'libmpi' in open('/proc/self/maps').read())"
    assert lines(run_script(riffle, script, 1)) == ["36 False"]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("is_first", [True, False], ids=["before", "after"])
def test_with_mpi4py(riffle, family, is_first):
    script = f"""
        if not {is_first}:
            rf.rank()
        from mpi4py import MPI
        total = int(rf.arange(100_000).sum())
        say(rf.rank() == MPI.COMM_WORLD.rank, MPI.COMM_WORLD.allreduce(total) // total)
    """
    result = run_script(riffle, script, 2, family, mpi4py_on(family, riffle.folder))
    assert lines(result) == ["True 2"] * 2 and result.stderr == ""


@pytest.mark.parametrize("family", FAMILIES)
def test_the_script_finalizes_mpi_itself(riffle, family):
    script = """
        from mpi4py import MPI
        x = rf.arange(100_000)
        int(x.sum())
        MPI.Finalize()
        try:
            int(x.max())
        except rf.RankError as error:
            say(rf.rank(), (x + 1).shape, error)
    """
    message = "(100000,) MPI has been finalized, so the ranks cannot compute"
    result = run_script(riffle, script, 2, family, mpi4py_on(family, riffle.folder))
    assert lines(result) == [f"0 {message}", f"1 {message}"]


def test_communicators(riffle):
    pytest.importorskip("mpi4py")
    script = """
        from mpi4py import MPI
        world = MPI.COMM_WORLD
        def total(n):
            return f"{rf.rank()}/{rf.rank_count()}:{int(rf.arange(n).sum())}"
        part = world.Split(world.rank == 0, -world.rank)
        with rf.configure(comm=part, memory="64M"):
            split = total(100_000 * part.size)
            with rf.configure(alone=True):
                alone = total(world.rank + 2)
            again = total(5)
        part.Free()
        whole = total(10)
        rf.configure(comm=world.Split(world.rank == 2))  # perhaps with the freed one's handle
        say(world.rank, split, alone, again, whole, total(3))
        for wrong in MPI.COMM_NULL, part, 0:
            try:
                rf.configure(comm=wrong)
                say("accepted", wrong)
            except (TypeError, ValueError):
                pass
    """
    assert lines(run_script(riffle, script, 3)) == [
        "0 0/1:4999950000 0/1:1 0/1:10 0/3:45 0/2:3",
        "1 1/2:19999900000 0/1:3 1/2:10 1/3:45 1/2:3",
        "2 0/2:19999900000 0/1:6 0/2:10 2/3:45 0/1:3",
    ]


@pytest.mark.parametrize("family", FAMILIES)
def test_children_of_a_rank_are_alone(riffle, family):
    script = """
        import multiprocessing, subprocess
        def work(n):
            return rf.rank_count(), int(rf.arange(n).sum())
        def children(method):
            with multiprocessing.get_context(method).Pool(1) as pool:
                assert pool.apply(work, [4]) == (1, 6)
            run = [os.environ["PROGRAM"], "run", "-", "--quiet"]
            assert subprocess.check_output(run, input=b"print(a=1)") == b"a = 1\\n"
        if __name__ == "__main__":
            children("fork")
            assert work(5) == (2, 10)
            if rf.rank() == 1:
                children("fork")
                children("spawn")
                code = "import riffle; assert riffle.rank_count() == 1"
                subprocess.run([sys.executable, "-c", code], check=True, close_fds=False)
            say(*work(6))
    """
    result = run_script(riffle, script, 2, family, env={"PROGRAM": PROGRAM})
    assert lines(result) == ["2 15"] * 2


COUNTS = "say(rf.rank_count(), int(rf.arange(5).sum()))"


@pytest.mark.parametrize("variable", ["TORCHELASTIC_RUN_ID", "JPY_PARENT_PID"])
def test_workers_of_torchrun_and_kernels_of_a_notebook_are_alone(riffle, variable):
    step = {"SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": 1, "PMIX_RANK": 1}
    starts_worker = in_shell(f'{variable}=1 "$@"; exit $?')
    assert lines(run_script(riffle, COUNTS, 1, env=step, inside=starts_worker)) == ["1 10"]


def test_a_launch_from_a_notebook_joins_through_a_wrapper(riffle):
    how = {"env": {"JPY_PARENT_PID": 1}, "inside": in_shell('"$@"; exit $?')}
    assert lines(run_script(riffle, COUNTS, **how)) == ["2 10"] * 2


def test_tasks_that_are_not_joined_are_refused_unless_they_are_alone(riffle):
    step = {"SLURM_STEP_NUM_TASKS": 2, "SLURM_PROCID": 1}
    run_script(riffle, COUNTS, 1, env=step).fails(1, "2 tasks that MPI has not joined")
    assert lines(run_script(riffle, COUNTS, 1, env=step | {"RIFFLE_ALONE": 1})) == ["1 10"]
    asks = f"rf.configure(threads=1); rf.configure(alone=True); {COUNTS}"
    assert lines(run_script(riffle, asks, 1, env=step)) == ["1 10"]


def test_mpi4py_with_the_other_family_s_library_is_refused(riffle):
    script = f"from mpi4py import MPI; {COUNTS}"
    result = run_script(riffle, script, env=mpi4py_on("mpich", riffle.folder))
    assert result.code and "MPI has not joined" in result.stderr and not result.stdout, result


def test_rank_0_speaks_and_its_variables_reach_all(riffle):
    script = """
        rf.configure(tune={"rng_threads": 1024})
        say(len(rf.open("in.h5")["x"]), int(rf.arange(5).sum()))
    """
    riffle.write("in.h5", x=range(9))
    first_only = in_shell('((OMPI_COMM_WORLD_RANK)) || export RIFFLE_LIMIT_ROWS=4; exec "$@"')
    result = run_script(riffle, script, inside=first_only)
    assert lines(result) == ["4 10"] * 2
    assert result.stderr.count("RiffleWarning: configure(tune=) has no effect") == 1
