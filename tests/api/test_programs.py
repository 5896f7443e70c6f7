"""Runs the C tests of this folder, and the example against an installed library."""

import os
import re
import shutil
import subprocess

import pytest

from compare import assert_no_differences, dataset_differences
from harness import BUILD, JOBS, PROGRAM, ROOT, is_sanitized

PROGRAMS = BUILD / "tests/api"
STRICT = "-std=c11 -Wall -Wextra -Wpedantic -Werror"
on_gpu = pytest.mark.gpu


@pytest.mark.quick
@pytest.mark.parametrize(
    ("ranks", "device"), [(1, "cpu"), (3, "cpu"), pytest.param(1, "cuda", marks=on_gpu)]
)
@pytest.mark.parametrize("name", ["values", "changes", "leaves"])
def test_values(riffle, name, ranks, device):
    words = [device] + ["mpi"] * (ranks > 1)
    result = riffle.command(*words, program=PROGRAMS / name, ranks=ranks, timeout=400).ok()
    assert result.stdout + result.stderr == ""


@pytest.mark.quick
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=on_gpu)])
def test_long_life(riffle, device):
    riffle.command(device, program=PROGRAMS / "long_life", timeout=600).ok()
    assert [path.name for path in riffle.folder.iterdir()] == ["out.h5"]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_checkpoints(riffle, ranks):
    riffle.command(*["mpi"] * (ranks > 1), program=PROGRAMS / "checkpoints", ranks=ranks).ok()


def test_the_program_runs_on_the_shared_library_and_as_one_file(riffle):
    alone = shutil.copy(PROGRAM, riffle.folder)
    assert "libriffle" not in subprocess.check_output(["ldd", alone], text=True)
    (riffle.folder / "job.rf").write_text("print(n=sum(arange(5)))")
    for program in alone, PROGRAMS / "api_program":
        result = riffle.command("run", "job.rf", "--device", "cpu", program=program)
        assert result.ok().stdout == "n = 10\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved."""
    if is_sanitized():
        pytest.skip("a program needs the sanitizers to use this library")
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "prefix")


def test_the_manual_s_program_prints_what_it_shows(riffle, prefix):
    page = (ROOT / "docs/c-api.md").read_text()
    code, command, shown = re.search(
        r"```c\n(.*?)```.*?\$ (cc .*?)\n\$ .*?\n(.*?)```", page, re.S
    ).groups()
    (riffle.folder / "first.c").write_text(code)
    (folder,) = {path.parent for path in prefix.rglob("riffle.pc")}
    env = {
        "PKG_CONFIG_PATH": folder,
        "LD_LIBRARY_PATH": f"{folder.parent}:{os.getenv('LD_LIBRARY_PATH', '')}",
    }
    riffle.command("-c", f"{command} {STRICT}", program="sh", env=env).ok()
    assert riffle.command(program="./first", env=env).ok().stdout == shown


@pytest.fixture
def simulation(prefix, tmp_path):
    """Built from the installed copy of its source."""
    source, build = prefix / "share/riffle/examples/simulation", tmp_path / "build"
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={STRICT}"]
    subprocess.run(["cmake", "-S", source, "-B", build, *settings], check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    linked = subprocess.check_output(["ldd", build / "simulation"], text=True)
    assert str(prefix) in linked and str(ROOT) not in linked
    return build / "simulation"


def test_the_example_gives_the_bits_of_the_job_file(riffle, simulation):
    alone = riffle.command(300_001, "1.h5", "particles.h5", program=simulation, mpirun=[]).ok()
    three = riffle.command(300_001, "3.h5", program=simulation, ranks=3).ok()
    params = {"input": "particles.h5", "output": "job.h5"}
    job = riffle.run(JOBS / "standardize.rf", params=params).ok()
    assert 100_000 < job.printed["kept"] < 300_000
    assert alone.stdout == three.stdout and f"kept = {job.printed['kept']}\n" in alone.stdout
    for path in "1.h5", "3.h5":
        differences = dataset_differences(job.datasets(path), job.datasets("job.h5"))
        assert_no_differences(differences, "the job file")
