"""Each job in cases/ gives the oracle's values, and the same bits however it is run."""

import pytest

from case_files import CASES, EDGES, LARGE, ONE_EDGE, TINY
from setups import Setup, check_job, cpu_setups

# Starting ranks is slow, so the sizes share out the setups.
TURNS = {TINY: (0, 1, 4), EDGES: (0, 1, 3), LARGE: (0, 2)}


@pytest.mark.parametrize("case", CASES.values(), ids=str)
@pytest.mark.parametrize("sizes", [TINY, EDGES, LARGE], ids=str)
def test_case(riffle, case, sizes):
    job, _ = case.trial(riffle.folder, sizes)
    setups = [cpu_setups(sizes.batch_rows)[i] for i in TURNS[sizes]]
    if sizes is TINY:
        setups[0] = Setup(threads=2, shares=True)
    results = check_job(riffle, job, setups)
    for setup, result in zip(setups, results, strict=True):
        if case.spills:
            assert (result.stage_bytes("scratch_write") > 0) == setup.spill, str(result)
            assert (result.stage_bytes("scratch_read") > 0) == setup.spill, str(result)


@pytest.mark.quick
@pytest.mark.parametrize("case", CASES.values(), ids=str)
def test_case_alone_and_on_two_spilling_ranks(riffle, case):
    job, _ = case.trial(riffle.folder, ONE_EDGE)
    check_job(riffle, job, [Setup(), Setup(ranks=2, batch_rows=1500, spill=True)])
