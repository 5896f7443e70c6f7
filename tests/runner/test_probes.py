"""A run looks at indices and labels where that may spare a sort. `explain` does not."""

import numpy as np
import pytest

from setups import Setup, check_job

ROWS = 9000
OUT_OF_CORE = Setup(spill=True, table_bytes=35_000)
START = 'src, out = open("in.h5"), create("out.h5")\nx, k = src["x"][:], src["k"][:]\n'


def scratch_written(riffle, keys, expression):
    riffle.write("in.h5", x=np.arange(ROWS) * 0.5, k=keys)
    (result,) = check_job(riffle, f'{START}out["y"] = {expression}', [OUT_OF_CORE])
    return result.stage_bytes("scratch_write")


@pytest.mark.parametrize(
    ("keys", "expression"),
    [(np.arange(ROWS) // 3, "x[k]"), (np.arange(ROWS) % 2, "x[cumsum(k)]")],
)
def test_an_index_that_ascends_is_not_sorted(riffle, keys, expression):
    assert scratch_written(riffle, keys, expression) == 0
    late_exception = np.concatenate([keys[:-1], [-1]])
    assert scratch_written(riffle, late_exception, expression) > 0


@pytest.mark.parametrize("last", [-2, -1, 65534, 65535])
def test_labels_are_counted(riffle, last):
    keys = np.append(np.arange(ROWS - 1) % 7, last).astype(np.int32)
    written = scratch_written(riffle, keys, "concatenate(unique(k, True, False, True))")
    assert (written < ROWS) == (last in (-1, 65534))


def test_explain_reads_no_rows_for_a_probe(riffle):
    """Reading would find the negative count."""
    riffle.write("in.h5", x=np.arange(70_000.0), k=np.full(70_000, -1))
    job = f'{START}out["y"], out["z"] = repeat(x, k), bincount(k)[k]'
    riffle.explain(job).ok()
    riffle.run(job).fails(1, "-1 at row 0")


def test_costly_draws_are_kept(riffle):
    riffle.write("in.h5", x=np.ones(100_000, np.float32), k=[0])
    job = f"{START}g = default_rng(0).gamma(x)\nprint(n=count_nonzero(g > mean(g)))"
    assert Setup().run(riffle, job).ok().stage_bytes("read") == 400_000
