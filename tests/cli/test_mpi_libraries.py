"""One build loads Open MPI or MPICH, whichever the launcher or the calling program has."""

import re
import shutil
import subprocess

import pytest

from compare import assert_no_differences, dataset_differences
from harness import BUILD, JOBS, PROGRAM, ROOT, is_sanitized
from launchers import FAMILIES, LIBRARIES, MPICH_COMPILER, launcher, need_mpich, path_of
from wrappers import in_shell, with_private_mounts

WRITES = 'create("out.h5")["x"] = 1'
NAMES = {"openmpi": "Open MPI v", "mpich": "MPICH Version: "}


def test_one_rank_loads_no_mpi(riffle):
    for linked in PROGRAM, BUILD / "libriffle.so":
        assert "libmpi" not in subprocess.check_output(["readelf", "-d", linked], text=True)
    loaded = riffle.run("print(a=1)", env={"LD_DEBUG": "files"}).ok().stderr
    assert "libhwloc" in loaded and not re.search(r"libmpi.*dynamically loaded", loaded)


@pytest.mark.parametrize("family", FAMILIES)
def test_doctor_names_the_library(riffle, tmp_path, family):
    shown = riffle.command("doctor", "--device=cpu", wrapper=launcher(family, 2, tmp_path)).ok()
    assert NAMES[family] in shown.stdout and "MPI works: a sum over 2 ranks" in shown.stdout
    assert re.search(rf"^  MPI from /\S+/{LIBRARIES[family]}$", shown.stdout, re.M)


def test_mpich_gives_the_bits_of_one_rank(riffle, tmp_path):
    job = (JOBS / "standardize.rf").read_text()
    job += '\ne = open("in.h5")["particles/energy"][:]\nprint(top=sort(e)[-3:], least=min(e))'
    riffle.run(JOBS / "particles.rf", params={"rows": 20000, "output": "in.h5"}).ok()
    one = riffle.run(job, params={"input": "in.h5", "output": "1.h5"}).ok()
    how = {"params": {"input": "in.h5", "output": "2.h5"}}
    two = riffle.run(job, "--batch-rows=6000", wrapper=launcher("mpich", 2, tmp_path), **how).ok()
    assert len(two.report["ranks"]) == 2 and two.printed == one.printed
    differences = dataset_differences(two.datasets("2.h5"), one.datasets("1.h5"))
    assert_no_differences(differences, "one rank")


def test_a_program_that_links_mpich_gives_the_same_bits(riffle, tmp_path):
    need_mpich()
    if is_sanitized():
        pytest.skip("a program needs the sanitizers to use this library")
    source, flags = ROOT / "examples/simulation/simulation.c", [f"-I{ROOT}/include", "-std=c11"]
    flags += [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lriffle", "-lm"]
    for family, compiler in ("openmpi", "mpicc"), ("mpich", MPICH_COMPILER):
        subprocess.run([compiler, source, "-o", tmp_path / family, *flags], check=True)
    results = [
        riffle.command(
            20001, f"{family}.h5", program=tmp_path / family, wrapper=launcher(family, 2, tmp_path)
        ).ok()
        for family in FAMILIES
    ]
    assert results[0].stdout == results[1].stdout and "kept = " in results[0].stdout
    outputs = [results[0].datasets(f"{family}.h5") for family in FAMILIES]
    assert_no_differences(dataset_differences(*outputs), "Open MPI")


def test_the_launcher_s_own_prefix_comes_first(riffle, tmp_path):
    library = path_of("mpich")
    for folder in "bin", "lib":
        (tmp_path / "prefix" / folder).mkdir(parents=True)
    for program in "mpiexec.hydra", "hydra_pmi_proxy":
        shutil.copy(shutil.which(program), tmp_path / "prefix/bin")
    (tmp_path / "prefix/lib/libmpi.so.12").symlink_to(library)
    *settings, _, option, ranks = launcher("mpich", 2, tmp_path)
    wrapper = [*settings, tmp_path / "prefix/bin/mpiexec.hydra", option, ranks]
    wrapper += in_shell('"$@"; exit $?')
    shown = riffle.command("doctor", "--device=cpu", wrapper=wrapper).ok().stdout
    assert f"MPI from {tmp_path}/prefix/lib/libmpi.so.12\n" in shown


@pytest.mark.parametrize(("family", "other"), [FAMILIES, FAMILIES[::-1]])
def test_the_other_family_s_library_is_refused(riffle, tmp_path, family, other):
    env = {"RIFFLE_MPI_LIBRARY": path_of(other)}
    result = riffle.run(WRITES, wrapper=launcher(family, 2, tmp_path), env=env)
    assert result.code and "2 tasks that MPI has not joined" in result.stderr, result
    assert LIBRARIES[other] in result.stderr and not (riffle.folder / "out.h5").exists()


class TestNoLibrary:
    LAUNCHED = {"OMPI_COMM_WORLD_SIZE": 2, "OMPI_COMM_WORLD_RANK": 0}

    @pytest.mark.parametrize(
        ("named", "message"),
        [("/absent/libmpi.so", "cannot load the library"), ("libm.so.6", "not an MPI library")],
    )
    def test_a_wrong_name(self, riffle, named, message):
        env = self.LAUNCHED | {"RIFFLE_MPI_LIBRARY": named}
        riffle.run(WRITES, env=env).fails(2, message, named)
        riffle.run(WRITES, "--alone", env=env).ok()

    def test_none_is_installed(self, riffle):
        hidden = [f"mount --bind /dev/null {path_of(family)}" for family in FAMILIES]
        wrapper = with_private_mounts(in_shell(" && ".join([*hidden, 'exec "$@"'])))
        riffle.run(WRITES, env=self.LAUNCHED, wrapper=wrapper).fails(2, "no MPI library was found")
        shown = riffle.command("doctor", "--device=cpu", wrapper=wrapper).ok().stdout
        assert "no MPI library was found" in shown
        riffle.run(WRITES, wrapper=wrapper).ok()


def test_a_wrapper_that_closes_the_launcher_s_socket(riffle, tmp_path):
    closing = in_shell('eval "exec $PMI_FD>&-"; exec "$@"')
    result = riffle.run(WRITES, wrapper=[*launcher("mpich", 2, tmp_path), *closing])
    assert result.code and "has closed the launcher's socket" in result.stderr, result
