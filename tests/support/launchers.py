"""The launchers of both families of MPI, as command prefixes."""

import shutil
import subprocess

import pytest

from harness import MPI_SETTINGS, MPIRUN

FAMILIES = "openmpi", "mpich"
# Debian's names. Its mpirun and mpicc stay Open MPI's when both are installed.
MPICH_LAUNCHER, MPICH_COMPILER = "mpiexec.mpich", "mpicc.mpich"
LIBRARIES = {"openmpi": "libmpi.so.40", "mpich": "libmpich.so.12"}


def need_mpich():
    if not shutil.which(MPICH_LAUNCHER) or not shutil.which(MPICH_COMPILER):
        pytest.skip("no MPICH beside Open MPI: ./dev cluster-tools installs it")


def launcher(family, ranks, folder):
    """`folder` takes Open MPI's session files."""
    settings = ["env", "ASAN_OPTIONS=detect_leaks=0"]  # both libraries leak
    if family == "mpich":
        need_mpich()
        return [*settings, "UCX_TLS=self,posix", MPICH_LAUNCHER, "-n", str(ranks)]
    settings += [f"{name}={value}" for name, value in MPI_SETTINGS.items()]
    settings.append(f"OMPI_MCA_orte_tmpdir_base={folder}")
    return [*settings, *MPIRUN, "--bind-to", "none", "-n", str(ranks)]


def path_of(family):
    """Where the loader finds that family's library."""
    need_mpich()
    listed = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True).splitlines()
    return next(line.split()[-1] for line in listed if line.split()[0] == LIBRARIES[family])
