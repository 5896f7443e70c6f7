"""Runs the riffle program as a user would, and collects what it printed and wrote.

    def test_double(riffle):
        riffle.write("in.h5", x=np.arange(3))
        result = riffle.run('create("out.h5")["y"] = open("in.h5")["x"][:] * 2', ranks=2).ok()
        assert result.datasets("out.h5")["/y"].tolist() == [0, 2, 4]

The `riffle` fixture works in the test's own temporary folder, so relative paths are private.
"""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
JOBS = ROOT / "jobs"
BUILD = Path(os.environ.get("RIFFLE_BUILD", ROOT / "build")).resolve()
PROGRAM = Path(os.environ.get("RIFFLE", BUILD / "riffle")).resolve()
CORPUS = Path(os.environ.get("RIFFLE_CORPUS", ROOT / "../shared/corpus")).resolve()

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe"]
MPI_SETTINGS = {
    "OMPI_MCA_mpi_yield_when_idle": "1",  # there are more ranks than cores
    "OMPI_MCA_pml": "ob1",  # probing for fabrics would double the start-up time
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",  # containers forbid it, noisily
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_orte_execute_quiet": "1",
    "HWLOC_PLUGINS_PATH": "",  # each rank would load X11, OpenCL and libxml2
    "HWLOC_COMPONENTS": "-linux:pci,-linux:io",  # in a VM, listing devices is a third of a launch
}
# NCCL accepts several ranks on one GPU only if they seem to be on different hosts.
AS_SEPARATE_HOSTS = [
    "sh",
    "-c",
    'NCCL_HOSTID="host$OMPI_COMM_WORLD_RANK" NCCL_SOCKET_IFNAME=lo exec "$@"',
    "sh",
]
SANITIZER_REPORT = re.compile(r"(Address|Leak|UndefinedBehavior)Sanitizer|: runtime error: ")


def _objects_in(group):
    yield group
    for item in group.values():
        yield from _objects_in(item) if isinstance(item, h5py.Group) else [item]


def datasets_in(file):
    """Every dataset, as {"/a/b": array}. Scalars have shape ()."""
    datasets = (item for item in _objects_in(file) if isinstance(item, h5py.Dataset))
    return {dataset.name: np.asarray(dataset[()]) for dataset in datasets}


def attributes_of(item):
    """An object reference is given as the name of what it points to."""
    return {
        name: item.file[value].name if isinstance(value, h5py.Reference) and value else value
        for name, value in item.attrs.items()
    }


def attributes_in(file):
    """Every attribute, as {("/object", "name"): value}."""
    found = ((item.name, attributes_of(item)) for item in _objects_in(file))
    return {(owner, name): value for owner, own in found for name, value in own.items()}


def read_datasets(path):
    with h5py.File(path, "r") as file:
        return datasets_in(file)


def read_attributes(path):
    with h5py.File(path, "r") as file:
        return attributes_in(file)


def write_datasets(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array
    return path


@dataclass
class Result:
    command: list
    folder: Path
    code: int
    stdout: str
    stderr: str
    report: dict | None = None  # what --report wrote

    def __str__(self):
        return f"{' '.join(self.command)}\nin {self.folder}: exit {self.code}\n{self.stderr}"

    def ok(self):
        assert self.code == 0, str(self)
        return self

    def fails(self, code, *phrases):
        """Asserts the exit code, that stderr has each phrase, and that it has no HDF5 stack."""
        assert self.code == code, str(self)
        assert "HDF5-DIAG" not in self.stderr, str(self)
        for phrase in phrases:
            assert phrase in self.stderr, f"no {phrase!r} from {self}"
        return self

    @property
    def printed(self):
        return json.loads(self.stdout)

    def datasets(self, path="out.h5"):
        return read_datasets(self.folder / path)

    def attributes(self, path="out.h5"):
        return read_attributes(self.folder / path)

    def stage_bytes(self, stage):
        """Bytes through a stage of the report, over all passes and ranks."""
        passes = self.report["passes"]
        return sum(rank["stages"][stage]["bytes"] for p in passes for rank in p["ranks"])


class Riffle:
    """The program, with a working folder."""

    def __init__(self, folder, cache):
        self.folder = Path(folder)
        self.cache = cache

    def write(self, name, /, **arrays):
        """Makes an input file."""
        return write_datasets(self.folder / name, **arrays)

    def run(self, job, *options, params=None, device="cpu", **launch):
        """`riffle run` with --json and --report. `job` is a Path, or text to save as job.rf.

        `options` are further arguments, and `launch` goes to `command`.
        """
        with tempfile.TemporaryDirectory() as private:
            report = Path(private) / "report.json"
            fixed = ["--device", device, "--json", "--report", report]
            result = self.command("run", *self._job(job, params), *fixed, *options, **launch)
            if result.code == 0:
                result.report = json.loads(report.read_text())
        return result

    def explain(self, job, *options, params=None, **launch):
        return self.command("explain", *self._job(job, params), *options, **launch)

    def command(
        self, *arguments, ranks=1, env=None, wrapper=(), mpirun=None, timeout=120, program=PROGRAM
    ):
        """Runs `wrapper riffle arguments...`, with `env` added to the environment.

        Several ranks start under mpirun, as does one if `mpirun` (its further options) is given.
        """
        arguments = [str(argument) for argument in arguments]
        command = [*map(str, wrapper), str(program), *arguments]
        environment = self._environment()
        with tempfile.TemporaryDirectory() as session:
            if ranks > 1 or mpirun is not None:
                options = ["--bind-to", "none"] if mpirun is None else mpirun
                hosts = AS_SEPARATE_HOSTS if "nccl" in arguments else []
                command = [*MPIRUN, *options, "-n", str(ranks), *hosts, *command]
                environment |= MPI_SETTINGS
                # Concurrent launches race to make a shared session folder.
                environment["OMPI_MCA_orte_tmpdir_base"] = session
                # Open MPI itself leaks.
                environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"
            environment |= {name: str(value) for name, value in (env or {}).items()}
            result = self._wait(command, environment, timeout)
        assert not SANITIZER_REPORT.search(result.stderr), str(result)
        return result

    def _job(self, job, params):
        if not isinstance(job, Path):
            (self.folder / "job.rf").write_bytes(job.encode() if isinstance(job, str) else job)
            job = "job.rf"
        return [job, *(f"{name}={value}" for name, value in (params or {}).items())]

    def _environment(self):
        """The caller's, without the variables that riffle would take as options."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith("RIFFLE_")}
        return kept | {"RIFFLE_CACHE": str(self.cache), "OMP_WAIT_POLICY": "passive"}

    def _wait(self, command, environment, timeout):
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired as expired:
            process.terminate()  # mpirun passes this on to its ranks
            try:
                process.wait(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()
            said = (expired.stderr or b"").decode(errors="replace")
            raise AssertionError(f"no end in {timeout} s: {' '.join(command)}\n{said}") from None
        return Result(command, self.folder, process.returncode, stdout, stderr)


def has_gpu():
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, timeout=60, check=False)
    except OSError:
        return False
    return listing.stdout.startswith(b"GPU ")


def is_sanitized():
    return b"__asan_init" in PROGRAM.read_bytes()
