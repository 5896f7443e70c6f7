"""CUDA gives the CPU's bits. test_cases.py holds the CPU to the oracle on the same trials.

Other files have tests marked `gpu` too: run them all with `pytest -n 12 -m gpu`.
"""

import os
import re
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest

from case_files import CASES, EDGES, LARGE, ONE_EDGE, TINY
from compare import assert_no_differences, dataset_differences
from harness import BUILD
from setups import Setup, check_same_bits, cuda_setup

pytestmark = pytest.mark.gpu

# The cases that combine something across ranks, and how many ranks each gets.
OVER_NCCL = {
    "chained_scans": 2,
    "columns": 2,
    "data_dependent": 2,
    "filtered_rows": 2,
    "filters": 4,
    "hard_scans": 4,
    "hard_sums": 2,
    "histograms": 4,
    "lookups": 2,
    "misaligned": 2,
    "nested_filters": 2,
    "reductions": 4,
    "scans": 2,
    "segmented_scans": 4,
}
SANITIZED = {
    "memcheck": ["misaligned", "columns", "lookups", "filtered_rows", "sampling"],
    "racecheck": ["filters", "chained_scans", "histograms", "reductions"],
}


def assert_ran_on_gpu(result):
    assert result.stage_bytes("upload") > 0, str(result)
    assert any(rank["peak_device_bytes"] > 0 for rank in result.report["ranks"]), str(result)


@pytest.mark.parametrize("case", CASES.values(), ids=str)
@pytest.mark.parametrize(
    ("sizes", "setup"),
    [
        pytest.param(EDGES, cuda_setup(), id="edges"),
        pytest.param(TINY, Setup(device="cuda", batch_rows=4, spill=True), id="tiny"),
        pytest.param(LARGE, Setup(device="cuda", threads=2, batch_rows=131_101), id="large"),
    ],
)
def test_case_alone(riffle, case, sizes, setup):
    job, outputs = case.trial(riffle.folder, sizes)
    _, (_, on_gpu) = check_same_bits(riffle, job, outputs, [Setup(), setup])
    assert_ran_on_gpu(on_gpu)
    if case.spills:
        assert (on_gpu.stage_bytes("scratch_write") > 0) == setup.spill


@pytest.mark.parametrize(("name", "ranks"), OVER_NCCL.items())
def test_case_over_nccl(riffle, name, ranks):
    case = CASES[name]
    job, outputs = case.trial(riffle.folder, ONE_EDGE)
    setup = cuda_setup(ranks, rows=ONE_EDGE.rows[0], spill=case.spills)
    _, (_, on_gpu) = check_same_bits(riffle, job, outputs, [Setup(), setup])
    assert_ran_on_gpu(on_gpu)


def test_sort_gather_and_scatter(kernel_cache):
    environment = os.environ | {"RIFFLE_CACHE": str(kernel_cache)}
    subprocess.run([BUILD / "tests/unit/test_reorder", "cuda"], env=environment, check=True)


def test_ranks_on_one_gpu_fall_back_to_mpi_and_say_so(riffle):
    job, (output,) = CASES["nested_filters"].trial(riffle.folder, ONE_EDGE)
    on_cpu = Setup().run(riffle, job).ok().datasets(output)
    one_gpu = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]}
    options = "--overwrite", "--batch-rows", 3000, "--device-memory", "2G"
    result = riffle.run(job, *options, device="cuda", ranks=2, env=one_gpu).ok()
    assert (result.report["backend"], result.report["collectives"]) == ("cuda", "mpi")
    assert sum("share" in line for line in result.stderr.splitlines()) == 1, result.stderr
    assert_no_differences(dataset_differences(result.datasets(output), on_cpu), "the CPU")


@pytest.mark.parametrize(
    ("tool", "name"), [(tool, name) for tool, names in SANITIZED.items() for name in names]
)
def test_compute_sanitizer_is_clean(riffle, tool, name):
    sanitizer = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:/usr/local/cuda/bin")
    if not sanitizer:
        pytest.skip("no compute-sanitizer")
    job, _ = CASES[name].trial(riffle.folder, ONE_EDGE)
    log = riffle.folder / "sanitizer.log"
    wrapper = [sanitizer, "--tool", tool, "--log-file", log]
    result = cuda_setup().run(riffle, job, wrapper=wrapper)
    findings = log.read_text()
    assert re.search(r"SUMMARY: 0 (errors|hazards)", findings), f"{findings[:4000]}\n{result}"
    assert_ran_on_gpu(result.ok())


def test_float32_normals_have_the_same_bits(riffle):
    """Their square root is the one step that the GPU takes in its own way."""
    job = 'create("out.h5")["x"] = default_rng(7).standard_normal(2**26, dtype=float32)'
    check_same_bits(riffle, job, ["out.h5"], [Setup(threads=2), cuda_setup()])


def test_long_float_scans(riffle):
    """Several warps' runs: certain ones, ones with ties, and ones that must be redone."""
    job = """
rng, n, out = default_rng(3), 21_003, create("out.h5")
x, row = rng.standard_normal(n), arange(n)
out["double"], out["narrowed"] = cumsum(x), cumsum(x, dtype=float32, exclusive=True)
single, huge = x.astype(float32), where(row % 9001 == 5, 1e30, where(row % 9001 == 4500, -1e30, 0))
out["single"], out["widened"] = cumsum(single), cumsum(single, dtype=float64)
out["ties"] = cumsum(floor(single * 4096 + 9000))
out["doubtful"] = cumsum((huge + where(row % 3 == 0, x * 1e-30, x)).astype(float32))
out["nan"], out["half"] = cumsum(where(row == 9000, nan, single)), cumsum(x.astype(float16))
"""
    check_same_bits(riffle, job, ["out.h5"], [Setup(), Setup(device="cuda", batch_rows=13_001)])


def test_even_bins_at_their_edges(riffle):
    job = """
out, nudge = create("out.h5"), arange(30_000) % 9 - 4
place = (arange(30_000) // 9 % 260 - 2) / 255
for dtype, step in [(float32, 2.0**-24), (float64, 2.0**-53)]:
    for low, high, bins in [(-4, 3.3, 255), (1000.1, 1000.2, 255), (0, 1e-36, 255), (0, 7, 10_200)]:
        x = ((low + (high - low) * place) * (1 + nudge * step)).astype(dtype)
        x = where(place > 1.006, nan, where(place < -0.006, inf * nudge, x))
        out[f"{step} {high}"] = histogram(x, bins=bins, range=(low, high))[0]
"""
    check_same_bits(riffle, job, ["out.h5"], [Setup(), cuda_setup()])


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_one_mask_over_several_columns(riffle, dtype):
    """Each count of columns is a kernel of its own, with other registers and predicates."""
    rng, arrays, lines = (
        np.random.default_rng(8),
        {},
        ['src, out = open("in.h5"), create("out.h5")'],
    )
    for turn, (columns, mask) in enumerate(product(range(2, 7), ["{}[:]", "{}[:] * 2 > 1"])):
        rows = 20_000 + turn
        arrays[f"m{turn}"] = rng.random(rows) < 0.5
        keep = mask.format(f'src["m{turn}"]')
        for name in (f"x{turn}_{column}" for column in range(columns)):
            arrays[name] = rng.integers(0, 256, rows).astype(dtype)
            lines.append(f'out["{name}"] = src["{name}"][{keep}]')
    riffle.write("in.h5", **arrays)
    check_same_bits(riffle, "\n".join(lines), ["out.h5"], [Setup(), cuda_setup()])
