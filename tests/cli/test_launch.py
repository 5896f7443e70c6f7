"""riffle submit, riffle doctor and the Slurm scripts, with stand-ins for Slurm's programs."""

import json
import os
import re
import subprocess
import sys

import pytest

from harness import ROOT, is_sanitized
from launchers import SCRIPT_SETTINGS
from wrappers import AS_PLAIN_USER

pytestmark = pytest.mark.quick
ECHO = 'print(text=param("text"))'
AWKWARD = [
    'two  words * ~ {a,b} $(touch oops) `touch oops` $HOME !! "q" é;&|<>',
    "it's\\n\\\r\n#SBATCH --nodes=9\n\x011",
    "",
]
STAND_INS = {
    "srun": '[[ $1 != --mpi=list ]] || { printf "${PLUGINS-}" >&2; exit; }\n'
    'while [[ $1 == --* ]]; do echo "$1" >>srun.options; shift; done; exec "$@"',
    "sbatch": 'printf "%s\\n" "$@" >sbatch.options; cat >sbatch.script; exit "${SBATCH_EXIT:-0}"',
    "scontrol": 'echo "$@" >scontrol.options',
    "riffle": 'printf "%s\\0" "$@" >riffle.options; exit "${RIFFLE_EXIT:-0}"',
}
# What versions of srun --mpi=list print, and the plugin to take.
PLUGINS = [
    ("MPI plugin types are...\n\tpmix\n\tnone\n\tpmi2\nspecific pmix versions: pmix_v4\n", "pmix"),
    ("MPI plugin types are...\n\tnone\n\tcray_shasta\n\tpmi2\n", "pmi2"),
    ("srun: MPI types are...\nsrun: pmi2\nsrun: pmix_v3\nsrun: none\n", "pmix_v3"),
    ("srun: error: cannot create mpi context for pmix\nMPI plugin types are...\n\tpmi2\n", "pmi2"),
    ("srun: fatal: Could not establish a configuration source\n", "pmix"),
]


@pytest.fixture
def env(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for name, text in STAND_INS.items():
        (folder / name).write_text(f"#!/bin/bash\n{text}\n")
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}", "RIFFLE": "riffle", "SLURM_JOB_ID": "7"}


def shell(riffle, env, *command):
    return subprocess.run(
        command, cwd=riffle.folder, env=os.environ | env, capture_output=True, check=False
    )


class TestSubmit:
    @pytest.fixture
    def submit(self, riffle, env):
        def run(job, *arguments, **more):
            (riffle.folder / "my job.rf").write_text(job)
            return riffle.command("submit", "my job.rf", *arguments, env=env | more)

        return run

    @pytest.mark.parametrize("text", AWKWARD)
    def test_arguments_reach_the_run_unchanged(self, riffle, env, submit, text):
        submit(ECHO, f"text={text}", "--json", "--device=cpu", "--", "-A", text).ok()
        assert (riffle.folder / "sbatch.options").read_bytes() == f"-A\n{text}\n".encode()
        script = (riffle.folder / "sbatch.script").read_bytes()
        assert b"\r" not in script and b"\n#SBATCH --nodes=9" not in script
        assert json.loads(shell(riffle, env, "bash", "sbatch.script").stdout) == {"text": text}
        assert not (riffle.folder / "oops").exists()

    @pytest.mark.parametrize(("listed", "plugin"), [*PLUGINS, ("\tnone\n\tcray_shasta\n", None)])
    def test_the_mpi_plugin_is_one_that_slurm_has(self, submit, listed, plugin):
        script = submit(ECHO, "text=a", "--dry-run", PLUGINS=listed).ok().stdout
        assert re.findall(r"--mpi=(\S+)", script) == [plugin] * bool(plugin)

    def test_the_users_own_plugin_account_and_partition(self, riffle, env, submit):
        text = AWKWARD[0] + AWKWARD[1]
        options = f"--account={text}", "--partition", "gpu,debug", "--", "--qos=low"
        submit(ECHO, "text=a", "--device=cpu", *options, RIFFLE_MPI=text).ok()
        wanted = f"--account={text}\n--partition=gpu,debug\n--qos=low\n"
        assert (riffle.folder / "sbatch.options").read_bytes() == wanted.encode()
        script = (riffle.folder / "sbatch.script").read_bytes()
        assert b"\n#SBATCH --partition=gpu,debug\n" in script
        assert b"\n#SBATCH --nodes=9" not in script
        assert shell(riffle, env, "bash", "sbatch.script").returncode == 0
        assert (riffle.folder / "srun.options").read_bytes().startswith(f"--mpi={text}\n".encode())
        assert not (riffle.folder / "oops").exists()

    def test_misplaced_options_are_explained(self, submit):
        submit(ECHO, "text=a", "--reservation=x").fails(2, "sbatch go last, after --")
        submit(ECHO, "text=a", "--mpi=list").fails(2, "--mpi takes a plugin")

    def test_a_dry_run_prints_the_requests_and_submits_nothing(self, riffle, submit):
        options = "--nodes=3", "--gpus-per-node=4", "--time=1-12", "--scratch=/on/the/nodes"
        script = submit(ECHO, "text=a", "--dry-run", *options).ok().stdout
        requests = dict(re.findall(r"^#SBATCH --([a-z-]+)=(.*)", script, re.M))
        wanted = {"nodes": "3", "gpus-per-node": "4", "ntasks-per-node": "4", "time": "1-12"}
        assert wanted.items() <= requests.items() and requests["job-name"] == "riffle-my_job"
        assert "--mpi=pmix" in script and " --device=cuda --scratch=/on/the/nodes " in script
        assert [path.name for path in riffle.folder.iterdir()] == ["my job.rf"]

    @pytest.mark.parametrize(
        ("job", "code", "message"),
        [
            (ECHO, 2, "text"),
            ('print(x=open("absent.h5")["x"][:])', 1, "absent.h5"),
            ('create("old.h5")["x"] = 1', 1, "--overwrite"),
        ],
    )
    def test_a_job_that_would_fail_is_not_submitted(self, riffle, submit, job, code, message):
        riffle.write("old.h5", x=[1])
        submit(job).fails(code, message)
        assert not (riffle.folder / "sbatch.script").exists()

    def test_a_failing_or_missing_sbatch(self, submit):
        submit(ECHO, "text=a", SBATCH_EXIT=1).fails(1, "sbatch failed")
        submit(ECHO, "text=a", PATH="/absent").fails(1, "cannot run sbatch")


class TestSubmitPython:
    SHOWS = """import json, os, sys, riffle
print(json.dumps([sys.argv[1:], {name: os.getenv("RIFFLE_" + name) for name in NAMES}]))
""".replace("NAMES", '["MEMORY", "CHECKPOINT", "OVERWRITE", "DEVICE"]')

    @pytest.fixture
    def submit(self, riffle, env):
        if is_sanitized():
            pytest.skip("Python needs the sanitizers to import this build")
        env["PYTHONPATH"] = str(SCRIPT_SETTINGS["PYTHONPATH"])

        def run(text, *arguments):
            (riffle.folder / "my prep.py").write_text(text)
            how = env | {"RIFFLE_PYTHON": sys.executable}
            return riffle.command("submit", "my prep.py", *arguments, env=how)

        return run

    def test_arguments_and_options_reach_the_script(self, riffle, env, submit):
        own = ["--memory", "1", "-h", *AWKWARD]
        options = "--memory=2G", "--checkpoint", AWKWARD[1], "--overwrite", "--gpus-per-node=2"
        submit(self.SHOWS, "in.h5", *options, "--args", *own, "--", "--qos=low").ok()
        assert (riffle.folder / "sbatch.options").read_text() == "--qos=low\n"
        assert "#SBATCH --requeue" in (riffle.folder / "sbatch.script").read_text()
        arguments, variables = json.loads(shell(riffle, env, "bash", "sbatch.script").stdout)
        assert arguments == ["in.h5", *own]
        assert list(variables.values()) == ["2G", AWKWARD[1], "1", "cuda"]

    def test_mistakes_show_before_the_queue(self, riffle, submit):
        submit("import riffle\nx = (").fails(2, "cannot run my prep.py: SyntaxError")
        submit(self.SHOWS, "--python=/absent").fails(2, "/absent cannot run", "No such file")
        submit(self.SHOWS, "--rate=3").fails(2, "those of a script go after --args")
        submit(self.SHOWS, "--memory=lots").fails(2, "--memory")
        assert not (riffle.folder / "sbatch.script").exists()

    def test_a_job_may_have_such_a_name(self, submit):
        script = submit(f"import numpy as np\n{ECHO}", "text=a", "--dry-run").ok().stdout
        assert "riffle run -- " in script


class TestScripts:
    @pytest.mark.parametrize("name", ["gpu-node", "gpu-nodes", "cpu-nodes", "requeue"])
    def test_arguments_are_passed_through(self, riffle, env, name):
        script = ROOT / f"slurm/{name}.sbatch"
        done = shell(riffle, env | {"SLURM_CPUS_PER_TASK": "6"}, script, "my job.rf", *AWKWARD)
        assert done.returncode == 0, done
        words = (riffle.folder / "riffle.options").read_bytes().decode().split("\0")[:-1]
        assert words[0] == "run" and words[-4:] == ["my job.rf", *AWKWARD]
        options = (riffle.folder / "srun.options").read_text().split()
        assert {"--mpi=pmix", "--cpus-per-task=6"} <= set(options)
        requests = dict(re.findall(r"^#SBATCH --([a-z-]+)=(.*)", script.read_text(), re.M))
        assert "gpus-per-task" not in requests
        assert requests.get("gpus-per-node") in (None, requests["ntasks-per-node"])

    @pytest.mark.parametrize("name", ["gpu-node", "gpu-nodes", "cpu-nodes", "requeue"])
    def test_the_mpi_plugin_is_one_that_slurm_has(self, riffle, env, name):
        settings = [({"PLUGINS": listed}, plugin) for listed, plugin in PLUGINS]
        for setting, plugin in *settings, ({"RIFFLE_MPI": "cray_shasta"}, "cray_shasta"):
            assert not shell(riffle, env | setting, ROOT / f"slurm/{name}.sbatch", "j").returncode
            options = riffle.folder / "srun.options"
            assert set(re.findall("--mpi=(.*)", options.read_text())) == {plugin}
            options.unlink()

    @pytest.mark.parametrize("code", [0, 1, 75])
    def test_only_75_requeues(self, riffle, env, code):
        done = shell(riffle, env | {"RIFFLE_EXIT": str(code)}, ROOT / "slurm/requeue.sbatch", "j")
        asked = [path.read_text() for path in riffle.folder.glob("scontrol.options")]
        assert (done.returncode, asked) == (code, ["requeue 7\n"] if code == 75 else [])


class TestLoneTasks:
    JOB = 'create("out.h5")["x"] = 1'
    SRUN = {"SLURM_STEP_NUM_TASKS": 4, "SLURM_PROCID": 0}

    def test_they_are_refused(self, riffle):
        riffle.run(self.JOB, env=self.SRUN).fails(2, "4 tasks", "--mpi=pmix", "--alone")
        riffle.command("doctor", env=self.SRUN).fails(2, "--mpi=pmix")
        assert [path.name for path in riffle.folder.iterdir()] == ["job.rf"]

    def test_unless_they_are_meant(self, riffle):
        riffle.run(self.JOB, "--alone", env=self.SRUN).ok()
        riffle.run(self.JOB, "--overwrite", env=self.SRUN | {"SLURM_PTY_PORT": 1}).ok()
        riffle.run(self.JOB, "--overwrite", env=self.SRUN, mpirun=[]).ok()

    def test_alone_under_mpirun(self, riffle):
        (riffle.folder / "job.rf").write_text("print(a=1)")
        result = riffle.command("run", "job.rf", "--alone", "--device=cpu", ranks=2).ok()
        assert result.stdout == "a = 1\n" * 2


class TestDoctor:
    """tests/unit/test_diagnosis.c has the mistakes that need other hardware."""

    def test_each_rank_is_shown_and_the_collectives_are_tried(self, riffle):
        threads = f"--threads={os.cpu_count() + 1}"
        shown = riffle.command("doctor", "--device=cpu", threads, ranks=2).ok().stdout
        assert re.findall(r"^rank (\d) on .* cores, .* of memory, cpu", shown, re.M) == ["0", "1"]
        assert re.search(r"riffle [\d.]+, .*MPI.*, HDF5 \d", shown) and "MPI works" in shown
        assert re.search(r"^advice: rank 0 .* \(and 1 more\): .* oversubscribed", shown, re.M)

    def test_a_problem_fails_it(self, riffle):
        (riffle.folder / "locked").mkdir(0o555)
        env = {"CUDA_VISIBLE_DEVICES": "", "SLURM_GPUS_ON_NODE": 1}
        result = riffle.command("doctor", "--scratch=locked", env=env, wrapper=AS_PLAIN_USER)
        scratch, gpu = re.findall(r"^problem: (.*)", result.fails(1).stdout, re.M)
        assert "locked cannot be used (Permission denied)" in scratch and "no GPU" in gpu

    def test_scratch_in_memory(self, riffle):
        shown = riffle.command("doctor", "--device=cpu", "--scratch=/dev/shm").ok().stdout
        assert "/dev/shm is held in RAM" in shown

    @pytest.mark.gpu
    def test_gpus(self, riffle):
        one = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]}
        shown = riffle.command("doctor", "--collectives", "nccl", ranks=2, env=one).ok().stdout
        assert re.search(r"CUDA driver \d+\.\d, NVRTC \d+\.\d, NCCL 2\.\d+", shown)
        assert "NCCL works" in shown and "2 ranks share a GPU" in shown
