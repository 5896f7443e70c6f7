"""Riffle under a real Slurm: see private_slurm.py. test_launch.py has what needs none."""

import json
import re
import sys

import pytest

from background import unfinished
from compare import assert_no_differences, dataset_differences
from harness import JOBS, MPIRUN, PROGRAM, ROOT, read_datasets
from launchers import SCRIPT_SETTINGS, path_of
from private_slurm import Job, private_cluster

SCRIPTS = ROOT / "slurm"
EXAMPLE = JOBS / "standardize.rf"
# Small batches make it last some seconds, however fast the machine computes.
LONG = """x = default_rng(1).normal(size=4_000_000)
out = create(param("output"))
out["walk"], out["spread"] = cumsum(x[x > -1]), std(x)
"""
SLOWLY = "--batch-rows=150", "--threads=1"


@pytest.fixture(scope="module")
def cluster():
    with private_cluster() as started:
        yield started


@pytest.fixture
def expected(riffle):
    """The example's output on one rank, from in.h5."""
    riffle.run(JOBS / "particles.rf", params={"rows": 50000, "output": "in.h5"}).ok()
    params = {"input": "in.h5", "output": "expected.h5"}
    return riffle.run(EXAMPLE, params=params).ok().datasets("expected.h5")


def assert_same(path, expected):
    assert_no_differences(dataset_differences(read_datasets(path), expected), "one rank")


def test_the_shipped_cpu_and_array_scripts(riffle, cluster, expected):
    folder = riffle.folder
    arguments = EXAMPLE, "input=in.h5", "output=out.h5", "--report=report.json", "--batch-rows=3000"
    job = cluster.submit("sbatch", "-c1", SCRIPTS / "cpu-nodes.sbatch", *arguments, cwd=folder)
    for name in "a b&.h5", "c.h5":
        (folder / name).symlink_to("in.h5")
    (folder / "list").write_text("./a b&.h5\nc.h5\n")
    arguments = "list", EXAMPLE, "input={}", "output={name}.out.h5", "--device=cpu"
    array = cluster.submit(
        "sbatch", "--array=1-2", SCRIPTS / "array.sbatch", *arguments, cwd=folder
    )
    assert job.wait() == 0, job.log()
    assert array.wait() == 0, array.log()
    for name in "out.h5", "a b&.out.h5", "c.out.h5":
        assert_same(folder / name, expected)
    ranks = json.loads((folder / "report.json").read_text())["ranks"]
    assert [(rank["threads"], rank["memory_budget"]) for rank in ranks] == [(1, 512 << 20)] * 4


def test_submit(riffle, cluster, expected):
    output = 'it\'s $(a) `b` "c"\r\n#SBATCH *\\.h5'
    arguments = EXAMPLE, "input=in.h5", f"output={output}", "--device=cpu", "--threads=1"
    slurm = "--nodes=2", "--time=7", "--account=lab#1", "--partition=main", "--"
    slurm += "--comment=two words", "--ntasks-per-node=2"
    job = cluster.submit(PROGRAM, "submit", *arguments, *slurm, cwd=riffle.folder)
    assert job.wait() == 0, job.log()
    assert_same(riffle.folder / output, expected)
    assert "4 ranks x 1 thread" in job.log()
    assert (job.field("TimeLimit"), job.field("NodeList")) == (["00:07:00"], ["n[1-2]"])
    assert job.field("Account") == ["lab#1"]
    again = *arguments, "--overwrite", "--partition=absent"
    refused = cluster.run(PROGRAM, "submit", *again, cwd=riffle.folder)
    assert refused.returncode == 1 and "invalid partition" in refused.stderr, refused


PREPARES = """import sys, riffle as rf
total = int(rf.arange(int(sys.argv[1])).sum())
if rf.rank() == 0:
    print(f"{rf.rank_count()} ranks give {total}")
"""


def test_a_python_script(riffle, cluster):
    (riffle.folder / "prep.py").write_text(PREPARES)
    settings = "/usr/bin/env", *(f"{name}={value}" for name, value in SCRIPT_SETTINGS.items())
    options = "--nodes=2", f"--python={sys.executable}"
    job = cluster.submit(
        *settings, PROGRAM, "submit", "prep.py", "100000", *options, cwd=riffle.folder
    )
    assert job.wait() == 0 and job.log() == "2 ranks give 4999950000\n", job.log()
    task = *settings, sys.executable, "prep.py", "5"
    done = cluster.run("srun", "--nodes=2", "--mpi=none", *task, cwd=riffle.folder)
    assert done.returncode and "MPI has not joined" in done.stderr and not done.stdout, done


def test_mpich_under_srun(riffle, cluster):
    library = f"RIFFLE_MPI_LIBRARY={path_of('mpich')}"
    task = "/usr/bin/env", library, "ASAN_OPTIONS=detect_leaks=0", PROGRAM, "doctor", "--device=cpu"
    done = cluster.run("srun", "--nodes=1", "--ntasks=2", "--mpi=pmi2", *task, cwd=riffle.folder)
    assert "MPICH" in done.stdout and "MPI works: a sum over 2 ranks" in done.stdout, done


def test_srun(riffle, cluster):
    (riffle.folder / "job.rf").write_text('create("out.h5")["x"] = 1')
    srun = "srun", "--nodes=2", "--ntasks-per-node=2", "--kill-on-bad-exit"
    done = cluster.run(*srun, PROGRAM, "run", "job.rf", cwd=riffle.folder)
    assert done.returncode and done.stderr.count("--mpi=pmix") == 1, done
    assert [path.name for path in riffle.folder.iterdir()] == ["job.rf"]

    done = cluster.run(*srun, "--mpi=pmix", PROGRAM, "doctor", "--device=cpu", cwd=riffle.folder)
    assert done.returncode == 0 and "MPI works: a sum over 4 ranks" in done.stdout, done
    assert re.findall(r"^rank \d on (\w+): 1 thread", done.stdout, re.M) == ["n1", "n1", "n2", "n2"]


@pytest.mark.parametrize(("mpi", "tasks"), [("pmix", 2), ("pmix", 1), ("pmi2", 1), ("none", 2)])
def test_in_the_shell_of_srun_pty(riffle, cluster, mpi, tasks):
    """The shell's variables reach all that is started from it."""
    folder = riffle.folder
    (folder / "job.rf").write_text('print(ran=param("way"))')
    (folder / "wrapper").write_text('"$@"\nexit $?\n')
    (folder / "list").write_text("batch\n")
    srun = "srun --overlap --overcommit -n2"
    # It must not look for the nodes, whose names are made up.
    mpirun = f"OMPI_MCA_ras=^slurm OMPI_MCA_orte_tmpdir_base=$PWD {' '.join(MPIRUN)}"
    ways = {  # with the ranks that each gets
        "typed": ("", 1),
        "again": ("setsid --wait bash wrapper", 1),
        "step": (f"{srun} --mpi=pmix", 2),
        "wrapped": (f"{srun} --mpi=pmix bash wrapper", 2),
        "inherited": (srun, 2 * (mpi == "pmix")),
        "unjoined": (f"{srun} --mpi=none bash wrapper", 0),
        "mpirun": (f"{mpirun} -n 2", 2),
    }
    if mpi == "pmi2":
        del ways["inherited"]  # the MPI library may lack it
    run = '"$RIFFLE" run job.rf --device=cpu way={0} --report={0}.json >{0}.out 2>&1'
    lines = [f"{launcher} {run.format(way)}" for way, (launcher, _) in ways.items()]
    batch = f"{SCRIPTS}/array.sbatch list job.rf way={{}} --device=cpu"
    lines.append(f"sbatch --parsable --array=1 -c1 {batch} >number")
    shown = cluster.type_in([f"--mpi={mpi}", f"-n{tasks}"], lines, folder)

    for way, (_, ranks) in ways.items():
        said = (folder / f"{way}.out").read_text()
        assert said.count("ran = ") == bool(ranks), f"{way}: {said}\n{shown}"
        if ranks:
            assert len(json.loads((folder / f"{way}.json").read_text())["ranks"]) == ranks, way
        else:
            assert "2 tasks that MPI has not joined" in said, f"{way}: {said}"
    job = Job(cluster, (folder / "number").read_text().strip(), folder)
    assert job.wait() == 0 and job.log().count("ran = ") == 1, job.log()


def test_as_the_tasks_of_srun_pty(riffle, cluster):
    (riffle.folder / "job.rf").write_text("print(a=1)")
    line = 'srun --overlap --overcommit -n2 --mpi=pmix --pty "$RIFFLE" run job.rf --device=cpu'
    assert "2 ranks" in cluster.type_in([], [line], riffle.folder)


def test_a_signal_without_a_checkpoint_cleans_up(riffle, cluster):
    (riffle.folder / "job.rf").write_text('create("out.h5")["x"] = sum(sin(arange(10**14)))')
    script = SCRIPTS / "cpu-nodes.sbatch"
    job = cluster.submit(
        "sbatch", "-c1", "--ntasks-per-node=1", script, "job.rf", cwd=riffle.folder
    )
    job.wait_for(lambda: unfinished(riffle.folder))
    job.signal("USR1")
    assert job.wait() != 0
    assert job.log().count("stopped by SIGUSR1") == 1, job.log()
    assert not unfinished(riffle.folder) and not (riffle.folder / "out.h5").exists()


def test_a_signalled_job_is_requeued_and_gives_the_same_bits(riffle, cluster):
    folder = riffle.folder
    expected = riffle.run(LONG, params={"output": "expected.h5"}).ok().datasets("expected.h5")
    run = folder / "job.rf", "output=out.h5", "--device=cpu", *SLOWLY
    commands = {
        "script": ("sbatch", "--ntasks-per-node=1", SCRIPTS / "requeue.sbatch"),
        "submit": (PROGRAM, "submit", "--nodes=2", "--checkpoint=saved.checkpoint"),
    }
    jobs = []
    for name, command in commands.items():
        (folder / name).mkdir()
        jobs.append(job := cluster.submit(*command, *run, cwd=folder / name))
        job.wait_for(lambda at=job.folder: unfinished(at))
        job.signal("USR1")
        job.wait_for(lambda job=job: job.field("Restarts") == ["1"])
    for job in jobs:
        assert job.wait() == 0, job.log()
        assert job.log().count("resuming from") == 1, job.log()
        assert_same(job.folder / "out.h5", expected)
        assert not unfinished(job.folder)
