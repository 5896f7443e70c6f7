"""A private Slurm of two nodes on loopback, with everything in one temporary folder."""

import contextlib
import getpass
import os
import pty
import re
import select
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from background import wait_for
from harness import MPI_SETTINGS, PROGRAM

SEARCH_PATH = f"{os.environ['PATH']}:/usr/sbin"
PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch", "srun", "scontrol"]
NODES = ["n1", "n2"]
ENDED = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}

# The nodes claim more than the machine has, so that the shipped scripts fit as they are. A
# requeued job waits until its credential has expired.
CONFIGURATION = """
ClusterName=riffle
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=10
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=512
SchedulerType=sched/builtin
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=30
KillWait=2
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} CPUs=32 RealMemory=65536
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]} CPUs=32 RealMemory=65536
PartitionName=main Nodes=n1,n2 Default=YES State=UP
"""
LAUNCH_SETTINGS = MPI_SETTINGS | {
    "OMPI_MCA_btl": "self,tcp",  # the two nodes would collide in shared memory
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "PMIX_MCA_psec": "native",  # and not the system's munge
    "PMIX_MCA_gds": "hash",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI itself leaks
}


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        return [stack.enter_context(server).getsockname()[1] for server in servers]


class Cluster:
    def __init__(self, folder):
        self.folder, self.daemons = folder, []
        # Nothing may lead to a real cluster that the tests happen to run on.
        foreign = ("SLURM", "SBATCH_", "SRUN_", "SCANCEL_", "SQUEUE_", "SINFO_", "RIFFLE")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(foreign)}
        self.env |= LAUNCH_SETTINGS | {"PATH": SEARCH_PATH, "RIFFLE": str(PROGRAM)}
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")

    def start(self):
        folder = self.folder
        for name in "state", *NODES:
            (folder / name).mkdir()
        text = CONFIGURATION.format(folder=folder, user=getpass.getuser(), ports=free_ports(3))
        (folder / "slurm.conf").write_text(text)
        if "pmix" not in (listed := self.run("srun", "--mpi=list")).stdout + listed.stderr:
            pytest.skip("this Slurm has no PMIx plugin")
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        paths = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed", "log")]
        self.spawn("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *paths)
        wait_for((folder / "munge.socket").exists, self.logs)
        self.spawn("slurmctld", "-D")
        for node in NODES:
            self.spawn("slurmd", "-D", "-N", node)

        def is_up():
            assert all(daemon.poll() is None for daemon in self.daemons), self.logs()
            return self.run("sinfo", "-hN", "-o%T").stdout.split() == ["idle"] * len(NODES)

        wait_for(is_up, self.logs)

    def stop(self):
        try:
            if len(self.daemons) > 1 and self.daemons[1].poll() is None:
                self.run("scancel", "--full", "--signal=KILL", "--partition=main")
                self.run("scancel", "--partition=main")
                wait_for(lambda: not self.run("squeue", "-h").stdout, self.logs, seconds=30)
        finally:
            for daemon in reversed(self.daemons):
                daemon.terminate()
                try:
                    daemon.wait(10)
                except subprocess.TimeoutExpired:
                    daemon.kill()
                    daemon.wait()

    def spawn(self, *command):
        """A daemon dies with this process, however that ends."""
        with (self.folder / f"{command[0]}.out").open("a") as log:
            self.daemons.append(
                subprocess.Popen(
                    ["setpriv", "--pdeathsig", "TERM", *command],
                    env=self.env,
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            )

    def logs(self):
        return "\n".join(f"{p.name}:\n{p.read_text()[-2000:]}" for p in self.folder.glob("*.out"))

    def run(self, *command, cwd=None):
        return subprocess.run(
            [str(word) for word in command],
            env=self.env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def type_in(self, srun_options, lines, cwd):
        """Types the lines into the shell of `srun --pty`, and returns what the terminal shows."""
        terminal, its_end = pty.openpty()
        shell = ["srun", *srun_options, "--pty", "bash", "--norc", "--noediting"]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], its_end)
        env = self.env | {"PS1": "ready> ", "HISTFILE": "/dev/null"}
        srun = subprocess.Popen(shell, env=env, cwd=cwd, **streams)
        shown = b""
        try:
            for count, line in enumerate([*lines, "exit 0"], 1):
                while shown.count(b"ready> ") < count:
                    assert select.select([terminal], [], [], 60)[0], shown.decode()
                    shown += os.read(terminal, 1 << 16)
                os.write(terminal, f"{line}\n".encode())
            srun.wait(60)
        finally:
            srun.kill()
            os.close(terminal)
            os.close(its_end)
        return shown.decode()

    def submit(self, *command, cwd):
        """Runs sbatch, or a command that does."""
        done = self.run(*command, cwd=cwd)
        found = re.fullmatch(r"Submitted batch job (\d+)\n", done.stdout)
        assert found and done.returncode == 0, done
        return Job(self, found[1], Path(cwd))


class Job:
    def __init__(self, cluster, number, folder):
        self.cluster, self.number, self.folder = cluster, number, folder

    def field(self, name):
        """For an array, of each task."""
        shown = self.cluster.run("scontrol", "show", "job", self.number).stdout
        return re.findall(rf"\s{name}=(\S+)", shown)

    def log(self):
        return "".join(path.read_text() for path in self.folder.glob(f"riffle-{self.number}*.log"))

    def wait_for(self, condition):
        return wait_for(condition, lambda: f"{self.log()}\n{self.cluster.logs()}")

    def wait(self):
        """Returns the exit code, or for an array the highest."""
        self.wait_for(lambda: (states := set(self.field("JobState"))) and states <= ENDED)
        codes = [code.split(":") for code in self.field("ExitCode")]
        return max(128 + int(signal) if int(signal) else int(code) for code, signal in codes)

    def signal(self, name):
        """To its ranks, as --signal sends it before the time limit."""
        assert self.cluster.run("scancel", f"--signal={name}", self.number).returncode == 0


@contextlib.contextmanager
def private_cluster():
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=SEARCH_PATH)]:
        pytest.skip(f"no {', '.join(missing)}: ./dev cluster-tools installs Slurm")
    with tempfile.TemporaryDirectory(prefix="slurm") as folder:  # a short path, for the sockets
        cluster = Cluster(Path(folder))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()
