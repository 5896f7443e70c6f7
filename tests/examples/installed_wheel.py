"""Tests of the wheel. `./dev try-wheel` runs them in an environment where it is installed."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import riffle

JOBS = Path(__file__).resolve().parents[2] / "jobs"
COMMAND = Path(sys.prefix, "bin/riffle")
FILES = importlib.metadata.distribution("riffle-engine").files
# What manylinux counts on. NumPy needs these too.
SYSTEM = re.compile(r"lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux")


def output(*command, folder=None):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done
    return done.stdout


def test_it_is_the_installed_one_and_has_one_version():
    version = importlib.metadata.version("riffle-engine")
    assert Path(riffle.__file__).is_relative_to(sys.prefix) and riffle.__version__ == version
    assert (
        version
        in output(COMMAND, "--version")
        == output(sys.executable, "-m", "riffle", "--version")
    )
    assert {"py.typed", "_native.pyi"} <= {file.name for file in FILES}


def test_it_loads_no_library_of_the_system_s():
    package = Path(riffle.__file__).parent
    for binary in package / "bin/riffle", package / "_native.abi3.so":
        linked = re.findall(r"(\S+) => (\S+)", output("ldd", binary))
        foreign = [name for name, path in linked if not path.startswith(sys.prefix)]
        assert len(linked) > 10 and all(map(SYSTEM.match, foreign)), foreign


def test_what_it_holds_has_a_licence():
    licences = " ".join(file.name for file in FILES if "licenses" in file.parts)
    held = {re.match("lib[a-z]+", f.name)[0] for f in FILES if f.parts[0].endswith(".libs")}
    assert {name for name in held if name not in licences} <= {"libcurl", "libcrypto"}
    assert "libhdf" in held and sum(file.size or 0 for file in FILES) < 16 << 20


def test_the_command_runs_the_example_alone_and_on_ranks(tmp_path):
    output(COMMAND, "run", JOBS / "particles.rf", "rows=100000", "output=in.h5", folder=tmp_path)
    job = COMMAND, "run", JOBS / "standardize.rf", "input=in.h5", "output=out.h5", "--overwrite"
    alone = output(*job, folder=tmp_path)
    assert "kept = " in alone
    if not shutil.which("mpirun"):
        pytest.skip("no mpirun")
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    os.environ.update(OMPI_MCA_rmaps_base_oversubscribe="1")
    assert output("mpirun", "-n", 2, *job, folder=tmp_path) == alone
    script = "import riffle as rf; print(rf.rank_count() * int(rf.arange(10**6).sum()))"
    assert output("mpirun", "-n", 2, sys.executable, "-c", script).count("999999000000") == 2


def test_the_command_reads_and_writes_parquet(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    assert "parquet" in importlib.metadata.metadata("riffle-engine").get_all("Provides-Extra")
    pq.write_table(pa.table({"n": [1, 2, 3], "s": ["a", "b", None]}), tmp_path / "in.parquet")
    job = 't = open("in.parquet"); create("out.parquet")[...] = t[t["n"] > 1]'
    (tmp_path / "job.rf").write_text(job)
    output(COMMAND, "run", "job.rf", folder=tmp_path)
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {"n": [2, 3], "s": ["b", None]}


@pytest.mark.parametrize("order", [1, -1], ids=["last", "first"])
def test_beside_other_copies_of_hdf5(tmp_path, order):
    modules = ["hdf5plugin, h5py, netCDF4", "riffle as rf"][::order]
    script = f"""
import numpy as np, {", ".join(modules)}
x = np.arange(100_000.0)
with h5py.File("in.h5", "w") as file:
    file.create_dataset("zstd", data=x, **hdf5plugin.Zstd())
    file.create_dataset("szip", data=x, compression="szip")
with netCDF4.Dataset("in.nc", "w") as file:
    file.createDimension("t", len(x))
    file.createVariable("v", "f8", "t", compression="zlib")[:] = x
with h5py.File("in.h5") as held, rf.create("out.h5") as out:
    inputs = rf.open("in.h5")
    total = inputs["zstd"][:] + inputs["szip"][:] + rf.open("in.nc")["v"][:]
    out.create_dataset("y", data=total + rf.asarray(held["zstd"]), compression="zstd")
with h5py.File("out.h5") as file:
    assert (file["y"][:] == 4 * x).all()
"""
    output(sys.executable, "-c", script, folder=tmp_path)


def test_xarray_finds_it():
    import xarray

    assert "riffle" in xarray.backends.list_engines()
