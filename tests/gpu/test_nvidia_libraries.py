"""Which NVRTC and NCCL a run loads, and the declarations that serve a build with no toolkit."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT
from stand_in_cards import CARDS, StandIn

OWN = ROOT / "cmake/nvidia"
NVRTC = """
int nvrtcVersion(int *major, int *minor) { *major = MAJOR, *minor = 1; return 0; }
int nvrtcGetNumSupportedArchs(int *count) { *count = 2; return 0; }
int nvrtcGetSupportedArchs(int *all) { all[0] = MAJOR == 12 ? 70 : 75, all[1] = 90; return 0; }
"""
PLACES = {12: "nvidia/cuda_nvrtc/lib", 13: "nvidia/cu13/lib"}


def cc(*words, source=""):
    return subprocess.run(["cc", *map(str, words)], input=source, capture_output=True, text=True)


def make_nvrtc(folder, major):
    """It tells its version and its architectures, and compiles nothing."""
    names = set(re.findall(r"(nvrtc[A-Z]\w+)\(", (OWN / "nvrtc.h").read_text()))
    rest = "".join(f"long {name}() {{ return 1; }}\n" for name in names if f"{name}(" not in NVRTC)
    rest = rest.replace("String() { return 1;", 'String() { return (long)"a stand-in";')
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in (f"nvrtc.so.{major}", NVRTC + rest), (f"nvrtc-builtins.so.{major}.1", ""):
        words = f"-DMAJOR={major}", f"-Wl,-soname,lib{name}", "-o", folder / f"lib{name}"
        assert cc("-shared", "-fPIC", "-xc", "-", *words, source=source).returncode == 0
    return folder / f"libnvrtc.so.{major}"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """For each major release, a folder that is laid out as NVIDIA's wheels install."""
    folders = {major: tmp_path_factory.mktemp(f"site{major}") for major in PLACES}
    for major, folder in folders.items():
        make_nvrtc(folder / PLACES[major], major)
        (folder / "nvidia/nccl/lib").mkdir(parents=True)
        (folder / "nvidia/nccl/lib/libnccl.so.2").symlink_to(
            BUILD / "tests/gpu/cards/libidle_nccl.so"
        )
    return folders


def card_env(folder, card, driver):
    return StandIn(folder).env(CARDS[card]) | {"CARD_DRIVER": driver * 1000}


@pytest.mark.parametrize(
    ("driver", "card", "installed", "chosen"),
    [
        (13, "H100", [12, 13], 13),
        (14, "H100", [12, 13], 13),
        (12, "H100", [13, 12], 12),
        (13, "H100", [12], 12),
        (13, "V100", [13, 12], 12),
    ],
)
def test_the_packages_that_suit_the_driver_and_the_card(
    riffle, tmp_path_factory, packages, driver, card, installed, chosen
):
    env = card_env(tmp_path_factory.mktemp("lib"), card, driver)
    env["RIFFLE_PACKAGE_PATH"] = ":".join(str(packages[major]) for major in installed)
    said = riffle.command("doctor", env=env).stdout
    assert f"NVRTC from {packages[chosen] / PLACES[chosen]}/libnvrtc.so.{chosen}\n" in said
    assert f"NCCL from {packages[installed[0]]}/nvidia/nccl/lib/libnccl.so.2\n" in said


def test_a_driver_that_is_too_old(riffle, tmp_path_factory):
    env = card_env(tmp_path_factory.mktemp("lib"), "H100", 11)
    riffle.run("print(n=1)", device="cuda", env=env).fails(1, "runs CUDA 11", "12 or later")


@pytest.mark.parametrize("is_loaded", [False, True], ids=["imported", "loaded"])
def test_python_takes_the_copy_that_its_other_packages_use(
    riffle, tmp_path_factory, packages, is_loaded
):
    if not (BUILD / "python/riffle").exists():
        pytest.skip("this build has no Python package")
    folder = tmp_path_factory.mktemp("lib")
    other = make_nvrtc(folder / "torch", 13)
    script = f"""
import contextlib, ctypes, riffle as rf
if {is_loaded}:
    ctypes.CDLL("{other}")
with contextlib.suppress(RuntimeError), rf.configure(device="cuda"):
    int(rf.arange(10**6).sum())
print(*{{line.split()[-1] for line in open("/proc/self/maps") if "libnvrtc.so" in line}})
"""
    env = card_env(folder, "H100", 13) | {"RIFFLE_CACHE": folder}
    env["PYTHONPATH"] = f"{BUILD / 'python'}:{packages[13]}"
    expected = other if is_loaded else packages[13] / PLACES[13] / "libnvrtc.so.13"
    result = riffle.command("-c", script, program=sys.executable, env=env)
    assert result.ok().stdout == f"{expected}\n"


def test_the_back_end_compiles_without_a_toolkit():
    sources = [*(ROOT / "src/kernels/cuda").glob("*.c"), ROOT / "src/runner/comm/nccl.c"]
    flags = ["-std=c11", "-fsyntax-only", "-Wall", "-Werror", "-D_GNU_SOURCE"]
    done = cc(*flags, '-DRF_VERSION=""', "-I", ROOT / "src", "-I", OWN, *sources)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("header", ["cuda.h", "nvrtc.h", "nccl.h"])
def test_the_declarations_agree_with_nvidia_s(header):
    toolkit = Path(os.environ.get("RIFFLE_NVRTC", "/nowhere/lib/none")).parents[1] / "include"
    if not (toolkit / header).exists():
        pytest.skip(f"the toolkit has no {header}")
    own = re.sub(r"/\*.*?\*/", "", (OWN / header).read_text(), flags=re.S)
    functions = re.findall(r"^(?!typedef)\w[^\n(]*?(\w+)(\(.*?\));", own, re.M | re.S)
    renamed = dict(re.findall(r"#define (cu\w+) (\w+)", own))
    facts = [f"{name} == {value}" for name, value in re.findall(r"(\w+) = (\d+)", own)]
    facts += [f"sizeof({t}) == {n}" for n, t in re.findall(r"\[(\d+)\];\s*} (\w+)", own)]
    source = f"#include <{header}>\n" + "".join(f'_Static_assert({f}, "");\n' for f in facts)
    source += "".join(re.findall(r"^(?!typedef)\w[^\n(]*\(.*?\);\n", own, re.M | re.S))
    source += "void *all[] = {" + ", ".join(name for name, _ in functions) + "};"
    done = cc("-S", "-xc", "-", "-o", "-", "-w", "-I", toolkit, source=source)
    assert done.returncode == 0 and len(facts) > 1, done.stderr
    symbols = re.findall(r"\.(?:quad|xword)\s+(\w+)", done.stdout)
    assert symbols == [renamed.get(name, name) for name, _ in functions] and len(symbols) > 10
