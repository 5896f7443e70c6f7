"""Random jobs agree with the oracle. RIFFLE_FUZZ_SEED and RIFFLE_FUZZ_COUNT choose others."""

from dataclasses import replace

import pytest

from random_jobs import SEEDS, write_random_job
from random_statements import MOVING, STREAMING
from random_text import TEXT
from random_times import TIMES
from random_windows import WINDOWS
from resuming import Reference, stop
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


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 5 + 1])
def test_times(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed, TIMES, 20)
    check_job(riffle, job, cpu_setups(batch_rows=rows // 6 + 1)[: 1 + seed % 2])


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 8 + 1])
def test_windows(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed, WINDOWS, 14)
    check_job(riffle, job, [Setup(), Setup(1 + seed % 2, batch_rows=rows // 6 + 1, spill=True)])


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 8 + 1])
def test_text(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed, TEXT, 12)
    check_job(riffle, job, cpu_setups(batch_rows=rows * 4 + 9)[: 1 + seed % 2])


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 8 + 1])
def test_resumed(riffle, seed):
    """Every plan that is stored must pass the reader's checks."""
    vocabulary = [MOVING, WINDOWS, TEXT, TIMES, STREAMING][seed % 5]
    job, rows = write_random_job(riffle.folder, seed, vocabulary, 12)
    reference, setup = Reference(riffle, job), Setup(batch_rows=rows // 3 + 1)
    after = 1
    while (result := stop(riffle, job, after, setup)).code == 75:
        after *= 2
    reference.check(result)


@pytest.mark.gpu
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2 + 1])
def test_on_gpu(riffle, seed):
    words = (MOVING, 10) if seed % 4 > 1 else (STREAMING, 24)
    job, rows = write_random_job(riffle.folder, seed, *words)
    ranks = 2 if seed % 5 == 0 else 1
    check_job(riffle, job, [Setup(), cuda_setup(ranks, rows, spill=seed % 2 == 1)])
