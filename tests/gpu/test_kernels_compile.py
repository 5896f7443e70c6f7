"""The CUDA source of every case and shipped job compiles. NVRTC needs no GPU for that."""

import ctypes
import hashlib
import os
import re

import pytest

import real_jobs
from case_files import CASES, EDGES
from harness import JOBS, ROOT
from setups import NEVER_SHARE
from shipped_jobs import SHIPPED, prepare
from tuned_job import EVERY_FORM, LARGEST, write_input

# Machine code takes most of the time, and adds only the limits on shared memory and parameters.
MACHINE_CODE, PTX = b"--gpu-architecture=sm_90", b"--gpu-architecture=compute_90"
OPTIONS = [b"--std=c++17", b"--fmad=false", b"--device-int128", b"-I%b/src" % ROOT]


class Compiler:
    def __init__(self, library, compiled):
        self.nvrtc, self.compiled = ctypes.CDLL(library), compiled
        major, minor = ctypes.c_int(), ctypes.c_int()
        assert self.nvrtc.nvrtcVersion(ctypes.byref(major), ctypes.byref(minor)) == 0
        # The PTX is thrown away, so it need not be optimized.
        self.further = {MACHINE_CODE: [], PTX: [b"--Ofast-compile=max"] * (major.value >= 13)}

    def errors(self, source, target=MACHINE_CODE):
        """NVRTC's log if the source does not compile, else None."""
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        arguments = ctypes.byref(program), source.encode(), b"pass.cu", 0, None, None
        assert self.nvrtc.nvrtcCreateProgram(*arguments) == 0
        chosen = [target, *OPTIONS, *self.further[target]]
        options = (ctypes.c_char_p * len(chosen))(*chosen)
        status = self.nvrtc.nvrtcCompileProgram(program, len(options), options)
        self.nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        self.nvrtc.nvrtcGetProgramLog(program, log)
        self.nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        return f"status {status}: {log.value.decode()}" if status else None

    def is_new(self, source):
        """True for the first test that asks, on any worker."""
        try:
            (self.compiled / hashlib.sha256(source.encode()).hexdigest()).touch(exist_ok=False)
        except FileExistsError:
            return False
        return True

    def check(self, emitted, target=MACHINE_CODE):
        """Compiles each step once, however many passes have it, and with others like it."""
        _, *passes = re.split(r"^// ==== pass \d+.*\n", emitted, flags=re.MULTILINE)
        assert any("__global__" in source for source in passes), "no kernels were emitted"
        by_headers = {}
        for number, source in enumerate(passes, 1):
            headers, *steps = re.split(r"^(?=struct s\d+ )", source, flags=re.M)
            for step in steps:
                if self.is_new(re.sub(r"\b(s|step)\d+", "", step).strip()):
                    renamed = re.sub(r"\b(s|step)\d+", rf"pass{number}_\g<0>", step)
                    by_headers.setdefault(headers, []).append(renamed)
        for headers, steps in by_headers.items():
            errors = self.errors(headers + "".join(steps), target)
            assert errors is None, errors[:3000]


@pytest.fixture(scope="session")
def compiler(tmp_path_factory):
    if not os.environ.get("RIFFLE_NVRTC"):
        pytest.skip("no NVRTC: set RIFFLE_NVRTC to libnvrtc.so")
    shared = tmp_path_factory.getbasetemp()
    compiled = (shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared) / "compiled"
    compiled.mkdir(exist_ok=True)
    return Compiler(os.environ["RIFFLE_NVRTC"], compiled)


@pytest.mark.parametrize("target", [MACHINE_CODE, PTX], ids=["machine code", "ptx"])
def test_wrong_source_is_noticed(compiler, target):
    assert "undeclared" in compiler.errors("__global__ void kernel() { undeclared(); }", target)


def test_key_index(compiler):
    source = """#include "kernels/cuda/device/key_index.cuh"
        __global__ void all(rf_key_search search) {
            rf_measure_keys_kernel(search);
            rf_insert_keys_kernel(search);
            rf_find_keys_kernel(search);
        }"""
    assert compiler.errors(source) is None


def test_sort_and_move(compiler):
    source = """#include "kernels/cuda/device/reorder.cuh"
        __global__ void all(rf_sort_arguments a, rf_row_move move) {
            rf_sort_count_kernel<uint32_t>(a);
            rf_sort_starts_kernel(a);
            rf_sort_tile<uint64_t, 256, 2, 2>::sort(a);
            rf_move_rows_kernel<uint4, 256, 2>(move);
        }"""
    assert compiler.errors(source) is None


def test_lines(riffle, compiler):
    job = "print(y=sort(default_rng(0).random((9999, 40)).astype(float16))[:, 1].sum())"
    compiler.check(riffle.explain(job, "--emit", "cuda").ok().stdout)


def test_strings(riffle, compiler):
    job = """x = arange(99_999)
d = strings.replace(strings.strip((x / 7).astype(str)), "1", "2") + x.astype(uint64).astype("U3")
d = strings.lower(d)
print(a=sum(strings.find(d, "2", -3) + strings.str_len(d) + x.astype("S").astype(int)))
print(b=sum(d.astype(float)))
"""
    compiler.check(riffle.explain(job, "--emit", "cuda").ok().stdout)


def test_flushing_and_finishing(compiler):
    source = """#include "kernels/cuda/device/cells.cuh"
        __global__ void all(rf_finishing f) {
            rf_merge_copies_kernel<RF_COMBINE_ADD>(f.sums);
            rf_carry_kernel(f.sums);
            rf_finish_kernel<false>(f);
            rf_finish_kernel<true>(f);
        }"""
    assert compiler.errors(source) is None


@pytest.mark.parametrize("case", CASES.values(), ids=str)
def test_case(riffle, compiler, case):
    job, _ = case.trial(riffle.folder, EDGES)
    compiler.check(riffle.explain(job, "--emit", "cuda", env=NEVER_SHARE).ok().stdout, PTX)


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_job(riffle, compiler, name):
    params = prepare(name, riffle.folder)
    compiler.check(riffle.explain(JOBS / f"{name}.rf", "--emit", "cuda", params=params).ok().stdout)


@pytest.mark.parametrize("name", [n for n in real_jobs.NAMES if (JOBS / f"{n}.rf").exists()])
def test_real_job(riffle, compiler, name):
    job, params = real_jobs.load(name), {"input": "in.h5", "output": "out.h5"}
    job.write_input(riffle.folder / "in.h5", job.TEST_ROWS)
    compiler.check(
        riffle.explain(ROOT / job.PATH, "--emit", "cuda", params=params).ok().stdout, PTX
    )


def test_the_largest_tuning(riffle, compiler):
    write_input(riffle)
    compiler.check(riffle.explain(EVERY_FORM, "--emit", "cuda", "--tune", LARGEST).ok().stdout)
