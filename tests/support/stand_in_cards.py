"""Runs riffle on cards that this machine lacks, through the libraries in cards/."""

import ctypes
import os
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from harness import BUILD

LIBRARIES = BUILD / "tests/gpu/cards"
KIB = 1024


class Card(NamedTuple):
    architecture: int
    opt_in_shared: int
    multiprocessor_shared: int
    multiprocessor_threads: int
    threads: int = 1024
    shared: int = 48 * KIB

    @property
    def limits(self):
        block = f"{self.threads} {self.shared} {self.opt_in_shared}"
        return f"{block} {self.multiprocessor_threads} {self.multiprocessor_shared}"


CARDS = {
    "P100": Card(60, 48 * KIB, 64 * KIB, 2048),
    "V100": Card(70, 96 * KIB, 96 * KIB, 2048),
    "T4": Card(75, 64 * KIB, 64 * KIB, 1024),
    "A100": Card(80, 163 * KIB, 164 * KIB, 2048),
    "A10": Card(86, 99 * KIB, 100 * KIB, 1536),
    "L40": Card(89, 99 * KIB, 100 * KIB, 1536),
    "H100": Card(90, 227 * KIB, 228 * KIB, 2048),
    "B200": Card(100, 227 * KIB, 228 * KIB, 2048),
    "RTX5090": Card(120, 99 * KIB, 100 * KIB, 1536),
    "future": Card(250, 227 * KIB, 228 * KIB, 2048),
}
# No card is this small. It shows that each kind of kernel follows the limits.
TINY_CARD = Card(90, 24 * KIB, 32 * KIB, 1024, threads=512, shared=16 * KIB)


def loaded_path(name):
    """Where the dynamic linker finds a library."""
    try:
        ctypes.CDLL(name)
    except OSError as error:
        pytest.skip(str(error))
    mapped = Path("/proc/self/maps").read_text().split()
    return Path(next(word for word in mapped if f"/{name.split('.')[0]}.so" in word))


def nvrtc_architectures():
    if not os.environ.get("RIFFLE_NVRTC"):
        pytest.skip("no NVRTC: set RIFFLE_NVRTC to libnvrtc.so")
    nvrtc, count = ctypes.CDLL(os.environ["RIFFLE_NVRTC"]), ctypes.c_int()
    assert nvrtc.nvrtcGetNumSupportedArchs(ctypes.byref(count)) == 0
    architectures = (ctypes.c_int * count.value)()
    assert nvrtc.nvrtcGetSupportedArchs(architectures) == 0
    return list(architectures)


def by_rank(*settings):
    """A wrapper that gives each rank its own dict of variables."""
    words = (shlex.join(f"{name}={value}" for name, value in own.items()) for own in settings)
    cases = "".join(f'{rank}) exec env {own} "$@";; ' for rank, own in enumerate(words))
    return ["sh", "-c", f"case $OMPI_COMM_WORLD_RANK in {cases}esac", "sh"]


class StandIn:
    """A folder of libraries. With `real`, NVIDIA's driver and NCCL are beneath the card."""

    def __init__(self, folder, real=False):
        if not (LIBRARIES / "libcuda.so.1").exists():
            pytest.skip("this build has no CUDA toolkit")
        self.folder, self.log = folder, folder / "log"
        driver = loaded_path("libcuda.so.1") if real else LIBRARIES / "libdriver.so"
        (folder / "libcuda.so.1").symlink_to(LIBRARIES / "libcuda.so.1")
        (folder / "libdriver.so").symlink_to(driver)
        if not real:
            (folder / "libnccl.so.2").symlink_to(LIBRARIES / "libidle_nccl.so")

    def env(self, card):
        self.log.write_text("")
        search = filter(None, [str(self.folder), os.environ.get("LD_LIBRARY_PATH")])
        return {
            "LD_LIBRARY_PATH": ":".join(search),
            "CARD_ARCHITECTURES": str(card.architecture),
            "CARD_LIMITS": card.limits,
            "CARD_PLACE": "1 1",
            "CARD_LOG": str(self.log),
        }

    def _lines(self):
        lines = map(str.split, self.log.read_text().splitlines())
        return {(what, int(first), int(second)) for what, first, second in lines}

    def images(self):
        """Each kind that was loaded: ("cubin" or "ptx", its architecture, the GPU's number)."""
        return {line for line in self._lines() if line[0] != "launch"}

    def launches(self):
        """Each (threads, bytes of shared memory) of a block."""
        return {line[1:] for line in self._lines() if line[0] == "launch"}
