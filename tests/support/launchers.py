"""The launchers of both families of MPI, as command prefixes."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest

from harness import BUILD, MPI_SETTINGS, MPIRUN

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


SCRIPT_SETTINGS = {
    "PYTHONPATH": BUILD / "python",
    "RIFFLE_DEVICE": "cpu",
    "RIFFLE_THREADS": 1,
    "OPENBLAS_NUM_THREADS": 1,
}
# `say` writes a whole line at once, since the ranks share their output.
PRELUDE = """import os, sys, time
import numpy as np
import riffle as rf
def say(*words):
    os.write(1, (" ".join(map(str, words)) + "\\n").encode())
"""


def mpi4py_on(family, folder):
    """Variables with which mpi4py loads that family. Its wheel asks for MPICH by its usual name."""
    pytest.importorskip("mpi4py")
    if family == "openmpi":
        return {}
    (folder / "libmpi.so.12").symlink_to(path_of(family))
    return {
        "MPI4PY_LIBMPI": "libmpi.so.12",
        "LD_LIBRARY_PATH": f"{folder}:{os.getenv('LD_LIBRARY_PATH', '')}",
    }


def run_script(riffle, text, ranks=2, family="openmpi", env=None, inside=()):
    """Runs Python text, after PRELUDE, on that many ranks. `inside` wraps each rank."""
    (riffle.folder / "script.py").write_text(PRELUDE + textwrap.dedent(text))
    wrapper = [*launcher(family, ranks, riffle.folder), *inside] if ranks > 1 else inside
    env = SCRIPT_SETTINGS | (env or {})
    return riffle.command("script.py", program=sys.executable, wrapper=wrapper, env=env, timeout=90)


def path_of(family):
    """Where the loader finds that family's library."""
    need_mpich()
    listed = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True).splitlines()
    return next(line.split()[-1] for line in listed if line.split()[0] == LIBRARIES[family])
