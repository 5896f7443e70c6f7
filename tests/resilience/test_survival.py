"""Signals, lost ranks, rival runs and changing inputs: no hang, and never a wrong file."""

import os
import re
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

from background import Background, unfinished
from harness import is_sanitized
from setups import Setup, as_params, cuda_setup
from wrappers import after, in_shell

quick = pytest.mark.quick
ENDLESS = 'create("out.h5")["total"] = sum(sin(arange(10**14)))'
BRIEF = 'create("out.h5")["x"] = arange(5)'
COPY = 'create("out.h5")["y"] = open("in*.h5")["x"][:] + 1'
HOST = re.escape(os.uname().nodename[:63])


class Syncing(Setup):
    """As a user runs it: with fsync."""

    def run(self, riffle, job, *options, **launch):
        return riffle.run(job, *options, "--quiet", "--threads=1", ranks=self.ranks, **launch)


@pytest.fixture
def gate(tmp_path_factory):
    return tmp_path_factory.mktemp("gate") / "gate"


def files(riffle):
    return {path.name for path in riffle.folder.iterdir()} - {"job.rf"}


def only_error(result, pattern):
    assert result.code != 0 and result.stderr.count("error:") == 1, str(result)
    assert re.search(pattern, result.stderr, re.S), str(result)


class TestSignals:
    @pytest.mark.parametrize(
        ("setup", "number", "ranks", "code"),
        [
            pytest.param(Setup(), signal.SIGINT, [], -signal.SIGINT, marks=quick),
            pytest.param(Setup(), signal.SIGUSR1, [], 138, marks=quick),
            pytest.param(Setup(ranks=3), signal.SIGTERM, [2], 143, marks=quick),
            (Setup(ranks=2), signal.SIGINT, [0], 130),
            (Setup(ranks=2), signal.SIGUSR1, [], 138),
            pytest.param(cuda_setup(2, 10**5), signal.SIGTERM, [1], 143, marks=pytest.mark.gpu),
        ],
        ids=str,
    )
    def test_all_ranks_stop_and_leave_the_old_file(self, riffle, setup, number, ranks, code):
        old = riffle.write("out.h5", earlier=[1]).read_bytes()
        with Background(riffle, setup, ENDLESS, "--overwrite") as run:
            run.wait_for_output()
            run.signal(number, *ranks)
            result = run.result().fails(code)
        assert result.stderr == f"riffle: stopped by {number.name}; no output was written\n"
        assert files(riffle) == {"out.h5"} and (riffle.folder / "out.h5").read_bytes() == old

    def test_another_ranks_signal_stops_rank_0_examining_files(self, riffle):
        """Were rank 0 to go on, it would fail on the last file."""
        riffle.write("a.h5", x=[1])
        (riffle.folder / "bad.h5").write_text("no HDF5")
        names = [f"{i:b}".replace("0", "./").replace("1", ".//") + "a.h5" for i in range(1, 60000)]
        (riffle.folder / "list.txt").write_text("\n".join([*names, "bad.h5"]))
        with Background(riffle, Setup(ranks=2), 'print(n=sum(open("@list.txt")["x"]))') as run:

            def has_it_open():
                return any(
                    os.path.realpath(link).endswith("/a.h5") for link in run.proc("fd").iterdir()
                )

            run.wait_for(lambda: self.unless_gone(has_it_open))
            run.signal(signal.SIGTERM, 1)
            run.result().fails(143, "stopped by SIGTERM")

    @staticmethod
    def unless_gone(look):
        try:
            return look()
        except FileNotFoundError:  # a descriptor was closed meanwhile
            return False

    @quick
    def test_one_ends_the_wait_for_a_job_from_a_pipe(self, riffle):
        pipe = riffle.folder / "pipe.rf"
        os.mkfifo(pipe)
        with Background(riffle, Setup(), pipe) as run, pipe.open("w"):
            run.signal(signal.SIGTERM)
            run.result().fails(-signal.SIGTERM)

    def test_a_blocked_run_cleans_up_and_a_second_ctrl_c_ends_it(self, riffle, hindered, gate):
        with Background(riffle, Syncing(), BRIEF, wrapper=hindered(fsync=gate)) as run:
            run.wait_for(gate.exists)
            run.signal(signal.SIGINT)
            run.wait_for(lambda: not files(riffle))
            run.signal(signal.SIGINT)
            run.result().fails(-signal.SIGINT)

    def test_one_during_the_last_fsync_commits_nothing(self, riffle, hindered, gate):
        with Background(riffle, Syncing(), BRIEF, wrapper=hindered(fsync=gate)) as run:
            run.wait_for(gate.exists)
            run.signal(signal.SIGTERM)
            run.wait_for(lambda: not files(riffle))
            gate.unlink()
            run.result().fails(143, "stopped by SIGTERM")
        assert not files(riffle)


class TestRivals:
    @quick
    def test_a_killed_run_leaves_the_old_file_and_the_next_clears_up(self, riffle):
        old = riffle.write("out.h5", earlier=[1]).read_bytes()
        with Background(riffle, Setup(), ENDLESS, "--overwrite") as run:
            run.wait_for_output()
            run.signal(signal.SIGKILL)
            run.result()
        assert (riffle.folder / "out.h5").read_bytes() == old and unfinished(riffle.folder)
        assert set(Setup().run(riffle, BRIEF, "--overwrite").ok().datasets()) == {"/x"}
        assert files(riffle) == {"out.h5"}

    @pytest.mark.parametrize("poverty", [{}, {"flock": 1}], ids=["flock", "no-flock"])
    def test_the_second_of_two_is_refused(self, riffle, hindered, gate, poverty):
        (riffle.folder / "link.h5").symlink_to("out.h5")
        with Background(riffle, Syncing(), BRIEF, wrapper=hindered(fsync=gate, **poverty)) as run:
            run.wait_for(gate.exists)
            job = 'create("link.h5")["other"] = 1'
            second = riffle.run(job, "--overwrite", wrapper=hindered(**poverty))
            only_error(second, rf"another run is writing link.h5 \(process \d+ on {HOST}\)")
            gate.unlink()
            assert set(run.result().ok().datasets()) == {"/x"}
        assert files(riffle) == {"out.h5", "link.h5"}

    def test_without_flock_a_run_taken_for_dead_commits_nothing(self, riffle, hindered, gate):
        with Background(
            riffle, Syncing(), BRIEF, "--overwrite", wrapper=hindered(fsync=gate, flock=1)
        ) as run:
            run.wait_for(gate.exists)
            run.signal(signal.SIGSTOP)
            run.wait_for(lambda: "(stopped)" in run.proc("status").read_text())
            os.utime(riffle.folder / ".out.h5.claim.partial", (0, time.time() - 60))
            riffle.run('create("out.h5")["other"] = 1', wrapper=hindered(flock=1)).ok()
            assert files(riffle) == {"out.h5"}
            gate.unlink()
            run.signal(signal.SIGCONT)
            assert set(run.result().fails(1, "out.h5").datasets()) == {"/other"}


class TestChangingInputs:
    @staticmethod
    def rewrite(path):
        with h5py.File(path, "a", locking=False) as file:
            file["x"][0] = 7

    @staticmethod
    def replace(path):
        subprocess.run(["cp", "-p", path, path.with_name("copy")], check=True)
        path.with_name("copy").replace(path)

    @pytest.mark.parametrize(
        ("change", "ranks", "words"),
        [(rewrite, 2, "was changed"), (replace, 1, "was replaced"), (os.unlink, 1, "was removed")],
        ids=["rewrite", "replace", "remove"],
    )
    def test_it_is_named_and_nothing_is_written(self, riffle, hindered, gate, change, ranks, words):
        for name in "in1.h5", "in2.h5":
            os.utime(riffle.write(name, x=np.arange(100)), (0, 0))
        with Background(riffle, Syncing(ranks), COPY, wrapper=hindered(fsync=gate)) as run:
            run.wait_for(gate.exists)
            change(riffle.folder / "in2.h5")
            run.wait_for(lambda: gate.unlink(missing_ok=True) or run.future.done())
            only_error(run.result(), f"the input in2.h5 {words} during the run")
        assert files(riffle) <= {"in1.h5", "in2.h5"}

    def test_it_is_blamed_for_the_failure_that_it_causes(self, riffle):
        with h5py.File(riffle.folder / "in.h5", "w") as file:
            file.create_dataset("x", (2**34,), np.uint8, fill_time="never")[-1] = 1  # a hole
        job = 'create("out.h5")["y"] = sum(sin(open("in.h5")["x"][:].astype(float64)))'
        with Background(riffle, Setup(), job) as run:
            run.wait_for_output()
            os.truncate(riffle.folder / "in.h5", 4096)
            only_error(run.result(), "the input in.h5 was changed during the run")
        assert files(riffle) == {"in.h5"}


class TestLostRanks:
    @quick
    def test_an_error_names_its_rank_and_host(self, riffle):
        wrapper = in_shell('exec "$@" --scratch "scratch$OMPI_COMM_WORLD_RANK"')
        (riffle.folder / "scratch0").mkdir()
        result = riffle.run(BRIEF, ranks=2, wrapper=wrapper).fails(1)
        only_error(result, rf"scratch1 .*\n  \(rank 1 on {HOST}\)\n")

    @pytest.mark.parametrize(
        ("setup", "rank"),
        [
            (Setup(ranks=2), 0),
            (Setup(ranks=3), 1),
            pytest.param(cuda_setup(2, 10**5), 1, marks=pytest.mark.gpu),
        ],
        ids=str,
    )
    def test_a_stopped_one_is_named(self, riffle, setup, rank):
        with Background(riffle, setup, ENDLESS, self.timeout(setup)) as run:
            self.wait_for_rounds(run)
            run.signal(signal.SIGSTOP, rank)
            only_error(run.result(), f"rank {rank} on {HOST} has not answered")
        assert not (riffle.folder / "out.h5").exists()
        assert rank == 0 or not files(riffle)

    @pytest.mark.parametrize("setup", as_params(Setup(ranks=2), cuda_setup(2, 10**5)))
    def test_a_killed_one_ends_all_though_the_launcher_does_not_see_it(self, riffle, setup):
        wrapper = in_shell(
            '((OMPI_COMM_WORLD_RANK)) || exec "$@"; "$@" & echo $! >pid.1; wait $! || sleep 100'
        )
        env = {"OMPI_MCA_orte_allowed_exit_without_sync": 1}
        with Background(
            riffle, setup, ENDLESS, self.timeout(setup), wrapper=wrapper, env=env
        ) as run:
            self.wait_for_rounds(run)
            os.kill(int((riffle.folder / "pid.1").read_text()), signal.SIGKILL)
            only_error(run.result(), f"rank 1 on {HOST} has not answered|NCCL failed")
        assert files(riffle) == {"pid.1"}

    @staticmethod
    def timeout(setup):
        return f"--timeout={15 if setup.device == 'cuda' else 2}"  # NCCL must start within it

    @staticmethod
    def wait_for_rounds(run):
        run.wait_for_output()
        if run.setup.device == "cuda":
            time.sleep(5)  # for NVRTC, and NCCL's first connections

    def test_a_collective_that_never_ends_is_given_up(self, riffle, hindered, gate):
        wrapper = hindered(allgather=gate)
        with Background(riffle, Setup(ranks=2), ENDLESS, "--timeout", 1.5, wrapper=wrapper) as run:
            run.wait_for_output()
            gate.touch()
            only_error(run.result(), "all ranks have been waiting in MPI")
        assert not files(riffle)

    def test_a_slow_fsync_is_no_stall(self, riffle, hindered, gate):
        wrapper = in_shell('((OMPI_COMM_WORLD_RANK)) || unset HINDER_FSYNC; exec "$@"')
        wrapper = hindered(fsync=gate) + wrapper
        with Background(riffle, Syncing(2), BRIEF, "--timeout", 1.5, wrapper=wrapper) as run:
            run.wait_for(gate.exists)
            time.sleep(3)
            gate.unlink()
            assert set(run.result().ok().datasets()) == {"/x"}


class TestRefusedMemory:
    JOB = "print(total=sum(cumsum(arange(2**25) % 3) % 7))"

    @pytest.mark.parametrize("ranks", [1, 2])
    def test_batches_shrink_on_the_host(self, riffle, ranks):
        if is_sanitized():
            pytest.skip("the sanitizer needs unlimited address space")
        expected = riffle.run(self.JOB).ok().printed
        # Of which 256 MiB are the driver's stack. Only the last rank is short.
        limit = f"((${{OMPI_COMM_WORLD_RANK:-0}} < {ranks - 1})) || ulimit -d 480000"
        options = "--memory=64G", "--batch-rows", 2**25, "--threads=1"
        result = riffle.run(self.JOB, *options, ranks=ranks, wrapper=after(f"{{ {limit}; }}")).ok()
        assert result.printed == expected
        assert result.report["passes"][0]["ranks"][0]["rounds"] > 1
        assert result.stderr.count("smaller batches") == 1
