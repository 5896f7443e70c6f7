"""Random jobs agree with the oracle. RIFFLE_FUZZ_SEED and RIFFLE_FUZZ_COUNT choose others."""

from dataclasses import replace

import pytest

from random_jobs import SEEDS, write_random_job
from random_statements import MOVING, STREAMING
from setups import Setup, check_job, cpu_setups, cuda_setup

FIRST_FEW_ARE_QUICK = [
    pytest.param(seed, marks=[pytest.mark.quick] if seed in SEEDS[:4] else []) for seed in SEEDS
]
TABLE_BYTES = [1, 5000, None]


@pytest.mark.parametrize("seed", FIRST_FEW_ARE_QUICK)
def test_on_cpu(riffle, seed):
    moves = seed % 2
    job, rows = write_random_job(riffle.folder, seed, *((MOVING, 16) if moves else (STREAMING, 24)))
    plain, *others = cpu_setups(batch_rows=rows // (6 if moves else 20) + 1)
    others = others[:-1] if moves else others  # many passes are slow on more ranks than cores
    other = replace(others[seed // 2 % len(others)], table_bytes=TABLE_BYTES[seed // 6 % 3])
    check_job(riffle, job, [plain, other])


@pytest.mark.gpu
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2 + 1])
def test_on_gpu(riffle, seed):
    words = (MOVING, 10) if seed % 4 > 1 else (STREAMING, 24)
    job, rows = write_random_job(riffle.folder, seed, *words)
    ranks = 2 if seed % 5 == 0 else 1
    check_job(riffle, job, [Setup(), cuda_setup(ranks, rows, spill=seed % 2 == 1)])
