"""The command line, what it prints, and how the program is launched."""

import contextlib
import fcntl
import json
import math
import os
import pty
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

import numpy as np
import pytest

from harness import PROGRAM
from wrappers import after, in_shell, with_private_mounts

quick = pytest.mark.quick
SUM = 'print(total=sum(arange(param("rows", 100000))))'
ENDLESS = "print(total=sum(sin(arange(10**14))))"
STAGES = [
    "read",
    "decode",
    "upload",
    "compile",
    "compute",
    "collective",
    "download",
    "scratch_write",
    "scratch_read",
    "encode",
    "write",
]
CPUS = sorted(os.sched_getaffinity(0))


def run_plainly(riffle, job, *arguments, **launch):
    """Without the --json and --report that the harness adds."""
    (riffle.folder / "job.rf").write_text(job)
    return riffle.command("run", "job.rf", "--device", "cpu", *arguments, **launch)


def of_each_rank(result, key):
    return [rank[key] for rank in result.ok().report["ranks"]]


@quick
class TestArguments:
    def test_version_is_printed_once(self, riffle):
        assert re.fullmatch(r"riffle \d+\.\d+\.\d+\n", riffle.command("--version", ranks=2).stdout)

    @pytest.mark.parametrize(
        ("line", "message"),
        [
            ("", "no command"),
            ("rnu job.rf", "did you mean run?"),
            ("job.rf", "did you mean riffle run job.rf?"),
            ("run", "no job file"),
            ("run jbo.rf", "did you mean job.rf?"),
            ("run .", "Is a directory"),
            ("run job.rf in.h5", "expected name=value"),
            ("run job.rf --thread 2", "did you mean --threads?"),
            ("run job.rf --rows=5", "written name=value"),
            ("run job.rf --threads", "needs a value"),
            ("run job.rf --scratch --quiet", "needs a value"),
            ("run job.rf --device gpu", "did you mean cuda?"),
            ("run job.rf --collectives ncl", "did you mean nccl?"),
            ("run job.rf --overwrite=maybe", "takes 1 or 0"),
            ("run job.rf --timeout 0.5", "at least 1"),
            ("run job.rf --timeout 2m", "number of seconds"),
            ("run job.rf --checkpoint-every 5", "needs --checkpoint"),
            ("run job.rf --nodes 2", "not an option of riffle run"),
            ("submit job.rf --time 2h", "hours:minutes:seconds"),
            ("submit - --dry-run", "in a file"),
            ("doctor job.rf", "only options"),
            ("run job.rf --emit cuda", "not an option of riffle run"),
            ("explain job.rf --json", "not an option of riffle explain"),
            ("explain job.rf --emit ptx", "takes cuda"),
            *((f"run job.rf --threads {n}", "whole number") for n in ["0", "-1", "2x", "1.5"]),
            ("run job.rf --threads 4294967297", "at most"),
            ("run job.rf --batch-rows 99999999999999999999", "at most"),
            *(
                (f"run job.rf --memory {s}", "a size")
                for s in ["0", "-1G", "G", "1X", "1GG", "1e9", "0x10", "nan"]
            ),
            ("run job.rf --device-memory 99999999999T", "too large"),
        ],
    )
    def test_a_mistake(self, riffle, line, message):
        (riffle.folder / "job.rf").write_text(SUM)
        result = riffle.command(*line.split()).fails(2, message)
        assert result.stdout == "" and re.fullmatch("riffle: error: .*\n", result.stderr)

    @pytest.mark.parametrize(
        "size", ["1610612736", "1572864k", "1536M", "1.5G", "1.5GiB", "1536MB"]
    )
    def test_sizes(self, riffle, size):
        assert of_each_rank(riffle.run(SUM, f"--memory={size}"), "memory_budget") == [3 << 29]

    def test_options_come_from_the_environment_unless_given(self, riffle):
        env = {"RIFFLE_THREADS": 3, "RIFFLE_BATCH_ROWS": 25000, "RIFFLE_QUIET": "yes"}
        result = riffle.run(SUM, env=env | {"RIFFLE_MEMORY": ""})
        assert of_each_rank(result, "threads") == [3]
        assert result.report["passes"][0]["ranks"][0]["rounds"] == 4
        assert result.stderr == ""
        result = riffle.run(SUM, "--threads", 5, "--quiet=0", env=env)
        assert of_each_rank(result, "threads") == [5]
        assert "done" in result.stderr
        riffle.run(SUM, env={"RIFFLE_THREADS": "many"}).fails(2, "RIFFLE_THREADS", "'many'")

    def test_a_double_dash_ends_the_options(self, riffle):
        (riffle.folder / "-job.rf").write_text(SUM)
        assert riffle.command("run", "--", "-job.rf", "rows=4").ok().stdout == "total = 6\n"

    @pytest.mark.parametrize("ranks", [1, 2])
    @pytest.mark.parametrize("script", ['cat job.rf | "$@" -', '"$@" <(cat job.rf)'])
    def test_the_job_may_be_a_pipe(self, riffle, script, ranks):
        (riffle.folder / "job.rf").write_text(SUM)
        result = riffle.command("run", "--device=cpu", wrapper=in_shell(script), ranks=ranks)
        assert result.ok().stdout == "total = 4999950000\n"

    def test_an_endless_job_text_is_refused(self, riffle):
        riffle.command("run", "-", wrapper=in_shell('yes "x = 1" | "$@"')).fails(2, "1 MiB")

    @pytest.mark.parametrize("folder", ["absent", "job.rf"])
    def test_scratch_must_be_a_folder(self, riffle, folder):
        riffle.run(SUM, "--scratch", folder).fails(1, f"{folder} as the scratch folder")

    def test_cuda_without_a_gpu_is_an_error(self, riffle):
        result = riffle.run(SUM, device="cuda", env={"CUDA_VISIBLE_DEVICES": ""})
        assert result.fails(1, "riffle: error: ").stdout == ""


@quick
class TestResults:
    def test_lines(self, riffle):
        job = """print(n=3, x=float32(0.1), yes=True, text=f"{2.5:.2f} m", names=["a", "b"])
print(table=array([[1, 2], [3, 4]]), none=zeros(0), long=arange(5000), wide=zeros((2, 999), int8))
"""
        assert run_plainly(riffle, job).ok().stdout.splitlines() == [
            "n = 3",
            "x = 0.1",
            "yes = True",
            "text = 2.50 m",
            "names = ['a', 'b']",
            "table = [[1, 2], [3, 4]]",
            "none = []",
            "long = [0, 1, 2, ..., 4997, 4998, 4999] (shape 5000)",
            "wide = [[0, 0, 0, ..., 0, 0, 0], [0, 0, 0, ..., 0, 0, 0]] (shape 2 x 999)",
        ]

    def test_json_reads_back_exactly(self, riffle):
        noise = np.random.default_rng(0).bytes(8 * 1200)
        arrays = {code: np.frombuffer(noise, code, 1200).reshape(200, 2, 3) for code in "efdqQbB"}
        arrays["edges"] = np.array([np.nan, np.inf, -np.inf, -0.0, 1, 1e22, 5e-324])
        arrays["flags"] = np.array([True, False])
        arrays["empty"] = np.zeros((2, 0))
        riffle.write("in.h5", **arrays)
        job = "\n".join(f'print({name}=open("in.h5")["{name}"][:])' for name in arrays)
        printed = riffle.run(job).ok().printed
        assert list(printed) == list(arrays)
        for name, array in arrays.items():
            assert json.dumps(printed[name]) == json.dumps(array.tolist()), name

    def test_json_escapes_text(self, riffle):
        text = 'a"b\\c\n\t\x01/é😀'
        result = riffle.run('print(text=param("text"))', params={"text": text}).ok()
        assert result.printed == {"text": text}

    def test_json_of_a_job_that_prints_nothing(self, riffle):
        assert riffle.run('create("out.h5")["x"] = 1').ok().printed == {}

    @pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
    def test_a_failed_write_is_an_error(self, riffle, redirection):
        result = run_plainly(riffle, SUM, wrapper=in_shell(f'"$@" {redirection}'))
        result.fails(1, "cannot write to standard output")

    def test_a_closed_pipe_is_an_error_and_not_a_signal(self, riffle):
        wrapper = in_shell('set -o pipefail; "$@" | true')
        result = run_plainly(riffle, "print(x=arange(100000))", "--json", wrapper=wrapper)
        result.fails(1, "Broken pipe")

    def test_several_ranks_print_once(self, riffle):
        result = run_plainly(riffle, SUM + '\ncreate("out.h5")["x"] = 1', ranks=3).ok()
        assert result.stdout == "total = 4999950000\n"
        assert re.fullmatch(r"riffle: done in .* 3 ranks .*1 pass;.* wrote out.h5\n", result.stderr)


@quick
class TestReport:
    def test_format(self, riffle):
        riffle.write("in.h5", x=np.arange(100000))
        job = 'create("out.h5")["y"] = open("in.h5")["x"][:].astype(int16)'
        result = riffle.run(job, "--batch-rows", 10000, ranks=2).ok()
        report = result.report
        assert list(report) == ["version", "backend", "collectives", "seconds", "ranks", "passes"]
        assert (report["version"], report["backend"], report["collectives"]) == (1, "cpu", "mpi")
        assert of_each_rank(result, "rank") == [0, 1]
        assert of_each_rank(result, "host") == [os.uname().nodename[:63]] * 2
        assert of_each_rank(result, "peak_device_bytes") == [0, 0]
        assert min(of_each_rank(result, "peak_resident_bytes")) > 1 << 20
        (only_pass,) = report["passes"]
        assert only_pass["pass"] == 1
        for rank, share in enumerate(only_pass["ranks"]):
            assert (share["rank"], share["rows"], share["rounds"]) == (rank, 50000, 5)
            assert 0 < share["seconds"] < report["seconds"]
            assert list(share["stages"]) == STAGES
        assert (result.stage_bytes("read"), result.stage_bytes("write")) == (800000, 200000)

    @pytest.mark.parametrize(
        ("path", "code"),
        [("./job.rf", 2), ("./out.h5", 2), ("in.h5", 2), ("absent/report.json", 1), (".", 1)],
    )
    @pytest.mark.parametrize("noun", ["report", "trace"])
    def test_a_bad_path_is_refused_before_the_run(self, riffle, noun, path, code):
        before = riffle.write("in.h5", x=[1]).read_bytes()
        job = 'create(param("output"))["y"] = open("in.h5")["x"][:]'
        run_plainly(riffle, job, "output=out.h5", f"--{noun}", path).fails(code, noun, path)
        assert {path.name for path in riffle.folder.iterdir()} == {"in.h5", "job.rf"}
        assert (riffle.folder / "in.h5").read_bytes() == before
        assert (riffle.folder / "job.rf").read_text() == job

    @pytest.mark.parametrize("option", ["--report", "--trace"])
    def test_it_never_replaces_an_output(self, riffle, option):
        result = run_plainly(riffle, 'create("out.h5")["y"] = 1', option, "out.h5")
        result.fails(2, "out.h5 would replace an output")
        assert not (riffle.folder / "out.h5").exists()


@contextlib.contextmanager
def running(riffle, job, stderr, *options):
    (riffle.folder / "job.rf").write_text(job)
    command = [PROGRAM, "run", "job.rf", "--device=cpu", "--threads=1", *options]
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, cwd=riffle.folder, stderr=stderr, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(descriptor, pattern):
    text, deadline = "", time.monotonic() + 60
    while not re.search(pattern, text):
        ready = select.select([descriptor], [], [], max(deadline - time.monotonic(), 0))[0]
        more = os.read(descriptor, 4096) if ready else b""
        assert more, f"no {pattern!r} in {text!r}"
        text += more.decode()
    return text


class TestProgress:
    @pytest.fixture
    def terminal(self):
        screen, device = pty.openpty()
        yield screen, device
        os.close(screen)
        os.close(device)

    @quick
    def test_a_terminal_gets_a_bar_with_rate_and_time_left(self, riffle, terminal):
        screen, device = terminal
        with running(riffle, ENDLESS, device):
            text = read_until(screen, r"\rpass 1 of 1 \[[#-]+\] +\d+%, .*/s, .* left")
        assert "\n" not in text

    @quick
    def test_the_bar_is_gone_before_the_summary(self, riffle, terminal):
        screen, device = terminal
        with running(riffle, SUM, device):
            text = read_until(screen, "\n")
        bar, blank, summary = text.rstrip().split("\r")[-3:]
        assert bar.startswith("pass 1") and blank == " " * len(bar)
        assert summary.startswith("riffle: done")

    def test_the_bar_fits_a_narrow_terminal(self, riffle, terminal):
        screen, device = terminal
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 30, 0, 0))
        with running(riffle, ENDLESS, device):
            text = read_until(screen, r"(\r[^\r]+){3}")
        assert max(map(len, text.split("\r"))) == 29

    def test_a_log_gets_plain_lines(self, riffle):
        with running(riffle, ENDLESS, subprocess.PIPE) as process:
            text = read_until(process.stderr.fileno(), "\n")
        assert re.fullmatch(r"riffle: pass 1 of 1: 0% of 10{14} rows, .*/s, .* left\n", text)

    def test_quiet_keeps_a_terminal_clear(self, riffle, terminal):
        screen, device = terminal
        with running(riffle, SUM, device, "--quiet") as process:
            assert process.wait(60) == 0
        assert select.select([screen], [], [], 0.1)[0] == []


class TestLaunching:
    @pytest.fixture
    def cores(self, riffle):
        (threads,) = of_each_rank(riffle.run(SUM), "threads")
        if threads < 2 or threads != len(CPUS):
            pytest.skip("needs several cores and no CPU quota")
        return threads

    @pytest.mark.parametrize("ranks", [1, 2])
    def test_the_default_binding_of_mpirun_is_widened(self, riffle, cores, ranks):
        assert sum(of_each_rank(riffle.run(SUM, ranks=ranks, mpirun=[]), "threads")) == cores

    def test_it_is_widened_behind_a_script(self, riffle, cores):
        result = riffle.run(SUM, mpirun=[], wrapper=in_shell('"$@"; exit $?'))
        assert of_each_rank(result, "threads") == [cores]

    def test_a_binding_that_the_user_chose_stays(self, riffle, cores):
        assert of_each_rank(riffle.run(SUM, mpirun=["--bind-to", "hwthread"]), "threads") == [1]
        assert of_each_rank(riffle.run(SUM, wrapper=["taskset", "-c", CPUS[0]]), "threads") == [1]

    def test_unbound_ranks_share_the_cores_and_memory(self, riffle, cores):
        (alone,) = of_each_rank(riffle.run(SUM), "memory_budget")
        result = riffle.run(SUM, ranks=3)
        assert of_each_rank(result, "threads") == [max(cores // 3, 1)] * 3
        assert math.isclose(sum(of_each_rank(result, "memory_budget")), alone)

    @pytest.mark.parametrize(
        "env",
        [{"SLURM_MEM_PER_NODE": 1024}, {"SLURM_MEM_PER_CPU": 256, "SLURM_CPUS_ON_NODE": 4}],
        ids=["mem", "mem-per-cpu"],
    )
    def test_memory_follows_the_allocation(self, riffle, env):
        assert of_each_rank(riffle.run(SUM, ranks=2, env=env), "memory_budget") == [256 << 20] * 2

    @pytest.mark.parametrize(
        ("version_mark", "files"),
        [
            ("0::", {"memory.max": 2**30, "memory.high": "max", "cpu.max": "50000 100000"}),
            (
                ":memory:",
                {
                    "memory/memory.limit_in_bytes": 2**30,
                    "cpu/cpu.cfs_quota_us": 50000,
                    "cpu/cpu.cfs_period_us": 100000,
                },
            ),
        ],
        ids=["v2", "v1"],
    )
    def test_threads_and_memory_follow_the_cgroup(self, riffle, cores, version_mark, files):
        if version_mark not in Path("/proc/self/cgroup").read_text():
            pytest.skip("this system has the other version of cgroups")
        for name, value in files.items():
            path = riffle.folder / "cgroup" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{value}\n")
        wrapper = with_private_mounts(after("mount --bind cgroup /sys/fs/cgroup"))
        (rank,) = riffle.run(SUM, wrapper=wrapper).ok().report["ranks"]
        assert (rank["threads"], rank["memory_budget"]) == (1, 512 << 20)

    def test_threads_follow_the_allocation(self, riffle, cores):
        assert of_each_rank(riffle.run(SUM, env={"SLURM_CPUS_ON_NODE": 1}), "threads") == [1]

    @pytest.mark.parametrize("variable", ["TMPDIR", "SLURM_TMPDIR"])
    def test_scratch_follows_tmpdir(self, riffle, variable):
        plan = riffle.explain(SUM, env={variable: riffle.folder}).ok().stdout
        assert re.search(f"scratch .* {re.escape(str(riffle.folder))}$", plan, re.M)

    def test_scratch_avoids_a_tmp_that_is_in_memory(self, riffle):
        # The program and its libraries may be under /tmp, so what was there is linked back in.
        script = (
            'exec 3</tmp && mount -t tmpfs tmpfs /tmp && ln -s /proc/self/fd/3/* /tmp/ && exec "$@"'
        )
        wrapper = with_private_mounts(in_shell(script))
        plan = riffle.explain(SUM, env={"TMPDIR": ""}, wrapper=wrapper).ok().stdout
        assert re.search("scratch .* /var/tmp$", plan, re.M)

    @quick
    def test_all_ranks_take_options_from_the_environment_of_rank_0(self, riffle):
        wrapper = in_shell('RIFFLE_THREADS=$((3 + OMPI_COMM_WORLD_RANK)) exec "$@"')
        assert of_each_rank(riffle.run(SUM, ranks=2, wrapper=wrapper), "threads") == [3, 3]

    @quick
    def test_every_rank_has_the_exit_code_and_one_has_the_message(self, riffle):
        wrapper = in_shell('"$@"; echo $? >code.$OMPI_COMM_WORLD_RANK')
        result = riffle.command("run", "absent.rf", ranks=3, wrapper=wrapper)
        assert [path.read_text() for path in riffle.folder.glob("code.*")] == ["2\n"] * 3
        assert result.stderr.count("riffle: error:") == 1
