"""The packages and what is in them. `./dev try-install` does the same from a clone."""

import os
import re
import shutil
import subprocess

import pytest

from harness import BUILD, PROGRAM, ROOT, is_sanitized, read_datasets

PACKAGING = ROOT / "packaging"


def need(*programs):
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"no {', '.join(missing)}: ./dev cluster-tools installs it")


def output(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **settings)
    assert done.returncode == 0, done
    return done.stdout


def pack(generator, folder, pattern):
    if not (BUILD / "CPackConfig.cmake").is_file():
        pytest.skip("no build folder: set RIFFLE_BUILD")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", folder)
    (package,) = folder.glob(pattern)
    return package


CLIENT = """#include <riffle_tools.h>
#include <stdio.h>
int main(void) {
    riffle_context *context = riffle_context_new();
    riffle_outcome *outcome = riffle_run_text(context, "job", "print(n=sum(arange(5)))", NULL);
    fputs(outcome ? riffle_outcome_text(outcome) : riffle_error(), stdout);
    riffle_outcome_free(outcome);
    riffle_context_free(context);
}
"""
CLIENT_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(client C)
find_package(Riffle 0.1 REQUIRED)
add_executable(client client.c)
target_link_libraries(client Riffle::riffle)
"""


def check_clients(prefix, folder):
    """A program builds against the library, with CMake and with pkg-config."""
    (folder / "client.c").write_text(CLIENT)
    (folder / "CMakeLists.txt").write_text(CLIENT_PROJECT)
    flags = ["-fsanitize=address,undefined"] if is_sanitized() else []
    settings = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(flags)}"
    output("cmake", "-S", folder, "-B", folder / "built", *settings)
    output("cmake", "--build", folder / "built")
    assert output(folder / "built/client") == "n = 10\n"
    need("pkg-config")
    (description,) = prefix.glob("lib*/**/pkgconfig/riffle.pc")
    flags += output("pkg-config", "--cflags", "--libs", description).split()
    output("cc", "client.c", *flags, f"-Wl,-rpath,{description.parents[1]}", cwd=folder)
    assert output(folder / "a.out") == "n = 10\n"


def check_installation(prefix, folder):
    program, jobs = prefix / "bin/riffle", prefix / "share/riffle/jobs"
    for arguments in (
        [jobs / "particles.rf", "rows=1000", "output=in.h5"],
        [jobs / "standardize.rf", "input=in.h5", "output=out.h5"],
    ):
        output(program, "run", *arguments, cwd=folder, env=os.environ | {"HOME": str(folder)})
    assert abs(read_datasets(folder / "out.h5")["/z"].std() - 1) < 1e-3
    linked = output("ldd", program)
    assert str(BUILD) not in linked and str(ROOT / "src") not in linked
    for path in "man/man1/riffle.1", "bash-completion/completions/riffle", "doc/riffle/README.md":
        assert (prefix / "share" / path).is_file()
    assert os.access(prefix / "share/riffle/slurm/cpu-nodes.sbatch", os.X_OK)


def test_the_tarball_runs_the_example_and_has_a_module(tmp_path):
    output("tar", "-xf", pack("TGZ", tmp_path / "packages", "*.tar.gz"), cwd=tmp_path)
    (prefix,) = tmp_path.glob("riffle-*")
    check_installation(prefix, tmp_path)
    need("modulecmd")
    script = 'eval "$(modulecmd bash load riffle)"; command -v riffle'
    env = os.environ | {"MODULEPATH": str(prefix / "share/riffle/modulefiles")}
    assert output("bash", "-c", script, env=env) == f"{prefix}/bin/riffle\n"


def test_programs_build_against_the_tarball(tmp_path):
    output("tar", "-xf", pack("TGZ", tmp_path / "packages", "*.tar.gz"), cwd=tmp_path)
    (prefix,) = tmp_path.glob("riffle-*")
    check_clients(prefix, tmp_path)


def test_the_deb_runs_the_example_and_names_its_libraries(tmp_path):
    need("dpkg-deb", "dpkg-shlibdeps", "file")
    if os.environ.get("CMAKE_PREFIX_PATH"):
        pytest.skip("a .deb needs libraries from the system's packages, not from CMAKE_PREFIX_PATH")
    package = pack("DEB", tmp_path / "packages", "*.deb")
    output("dpkg-deb", "-x", package, tmp_path / "root")
    check_installation(tmp_path / "root/usr", tmp_path)
    depends = output("dpkg-deb", "-f", package, "Depends")
    for library in "blosc", "deflate", "hdf5", "hwloc", "json-c", "lz4", "lzf", "zstd":
        assert library in depends
    assert not re.search("mpi|cuda|nccl|nvrtc", depends)


def test_the_man_page_has_the_commands_and_options_of_help():
    helped, page = output(PROGRAM, "--help"), (PACKAGING / "riffle.1.in").read_text()
    tags = re.findall(r'^\.TP\n\.B[IR]? (\S+)(?: " (.*)")?', page.replace("\\-", "-"), re.M)
    commands = [(name, "") for name in re.findall(r"^  riffle (\w+)", helped, re.M)]
    assert set(tags) == {*commands, *re.findall(r"^  (--\S+) (\S*)", helped, re.M)}
    need("groff")
    done = subprocess.run(["groff", "-man", "-ww", "-z"], input=page.encode(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("words", "offers"),
    [
        (["d"], ["describe", "doctor"]),
        (["run", "--dev"], ["--device", "--device-memory"]),
        (["run", "--n"], ["--no-sync"]),
        (["submit", "--n"], ["--no-sync", "--nodes"]),
        (["t"], ["tune"]),
        (["run", "--tune", "rng"], ["rng_threads=", "rng_min_per_thread="]),
        (["run", "--device", "c"], ["cpu", "cuda"]),
        (["run", "--collectives", "="], ["auto", "nccl", "mpi"]),
        (["run", "--quiet", "jobs/standardize.rf", ""], ["cut=", "input=", "output="]),
        (["run", "jobs/standardize.rf", "input", "=", "c"], []),  # left to bash: file names
        (["run", "jobs/standardize.rf", "--scratch", ""], []),
    ],
)
def test_completion(words, offers):
    script = (
        'source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _riffle; echo "${COMPREPLY[@]}"'
    )
    shown = output("bash", "-c", script, PACKAGING / "riffle.bash", PROGRAM, *words, cwd=ROOT)
    assert shown.split() == offers


def test_a_build_names_the_packages_of_what_is_missing(tmp_path):
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON", "-DLzf_LIBRARY="
    command = "cmake", "-S", ROOT, "-B", tmp_path, "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON", *hidden
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode and "sudo apt install libhdf5-dev liblzf-dev\n" in done.stderr


def test_the_spack_recipe_has_every_dependency():
    (recipe,) = (path.read_text() for path in PACKAGING.glob("spack/**/package.py"))
    cmake = (ROOT / "cmake/Dependencies.cmake").read_text()
    needed = re.findall(r"^riffle_import\(\w+ \S+ ([\w-]+)", cmake, re.M)
    needed += re.findall(r"^find_package\((?!Threads)(\w+)", cmake, re.M)
    declared = re.findall(r'depends_on\("(?:lib|c-)?([\w-]+)', recipe)
    in_spack = {"z": "zlib-api"}
    assert len(needed) > 5
    assert {in_spack.get(name, name.lower()) for name in needed} <= set(declared)
