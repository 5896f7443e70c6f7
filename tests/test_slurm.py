"""Riffle under a real Slurm: see private_slurm.py. test_launch.py has what needs none."""

import json
import re

import pytest
from background import unfinished
from compare import assert_no_differences, dataset_differences
from harness import JOBS, PROGRAM, ROOT, read_datasets
from private_slurm import private_cluster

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
    slurm = "--nodes=2", "--time=7", "--", "--comment=two words", "--ntasks-per-node=2"
    job = cluster.submit(PROGRAM, "submit", *arguments, *slurm, cwd=riffle.folder)
    assert job.wait() == 0, job.log()
    assert_same(riffle.folder / output, expected)
    assert "4 ranks x 1 thread" in job.log()
    assert (job.field("TimeLimit"), job.field("NodeList")) == (["00:07:00"], ["n[1-2]"])


def test_srun(riffle, cluster):
    (riffle.folder / "job.rf").write_text('create("out.h5")["x"] = 1')
    srun = "srun", "--nodes=2", "--ntasks-per-node=2", "--kill-on-bad-exit"
    done = cluster.run(*srun, PROGRAM, "run", "job.rf", cwd=riffle.folder)
    assert done.returncode and done.stderr.count("--mpi=pmix") == 1, done
    assert [path.name for path in riffle.folder.iterdir()] == ["job.rf"]

    done = cluster.run(*srun, "--mpi=pmix", PROGRAM, "doctor", "--device=cpu", cwd=riffle.folder)
    assert done.returncode == 0 and "MPI works: a sum over 4 ranks" in done.stdout, done
    assert re.findall(r"^rank \d on (\w+): 1 thread", done.stdout, re.M) == ["n1", "n1", "n2", "n2"]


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
