"""Random jobs agree with the oracle. RIFFLE_FUZZ_SEED and RIFFLE_FUZZ_COUNT choose others."""

import pytest
from random_jobs import SEEDS, write_random_job
from setups import Setup, check_job, cpu_setups, cuda_setup

FIRST_FEW_ARE_QUICK = [
    pytest.param(seed, marks=[pytest.mark.quick] if seed in SEEDS[:4] else []) for seed in SEEDS
]


@pytest.mark.parametrize("seed", FIRST_FEW_ARE_QUICK)
def test_on_cpu(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed)
    plain, *others = cpu_setups(batch_rows=rows // 20 + 1)
    check_job(riffle, job, [plain, others[seed % len(others)]])


@pytest.mark.gpu
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2 + 1])
def test_on_gpu(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed)
    ranks = 2 if seed % 5 == 0 else 1
    check_job(riffle, job, [Setup(), cuda_setup(ranks, rows, spill=seed % 2 == 1)])
