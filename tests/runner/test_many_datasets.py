"""Jobs with many small datasets, which go in shared passes."""

import h5py
import numpy as np
import pytest

from background import unfinished
from compare import assert_no_differences, dataset_differences
from harness import is_sanitized
from resuming import run_in_relays
from setups import Setup, as_params, check_job

COUNT = 70  # over the 64 from which passes are shared
OPENING = """src, out = open("in.h5"), create("out.h5")
datasets = list(src["g"].items())
"""
FILTER = OPENING + "for name, d in datasets: out[name] = d[d[:] > 20]"
# The large dataset takes ordinary passes, before and after the shared ones.
MIXED = f"""{OPENING}level = max(src["large"]) // 4
peaks = []
for i, (name, d) in enumerate(datasets):
    x = d[:]
    if i % 7 == 0: out[name] = x[x > level]
    if i % 7 == 1: out[name] = cumsum(x > level, axis=0)
    if i % 7 == 2: out[name] = sort(x, axis=0)[::2]
    if i % 7 == 3: out[name] = d
    if i % 7 == 4: out[name] = quantile(x, [0.25, 0.5], axis=0, method="lower")
    if i % 7 == 5: out[name] = median(x[x >= x.min()])
    if i % 7 == 6: out.create_dataset(name, data=x * 2, compression="gzip")
    peaks.append(x.max().astype(float64))
out["peaks"] = array(peaks)
print(above=sum(src["large"][:] > min(array(peaks))))
"""


def write_input(riffle, count=COUNT, flat=False):
    """Returns the small datasets, some of which are equally long."""
    rng, arrays = np.random.default_rng(0), {}
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["large"] = rng.integers(90, size=(1 << 20) + 1, dtype="u1")
        for i in range(count):
            shape = (rng.integers(1, 60), *[(), (3,)][i % 2 and not flat])
            x = arrays[f"d{i}"] = rng.integers(100, size=shape).astype(["f8", "i2", "f4"][i % 3])
            file.create_dataset(f"g/d{i}", data=x, compression="gzip" if i % 5 == 0 else None)
    return arrays


@pytest.mark.quick
@pytest.mark.parametrize(
    "setup",
    as_params(
        Setup(threads=3, shares=True),
        Setup(3, batch_rows=100_000, spill=True, shares=True),
        Setup(1, "cuda", 2, shares=True),
        Setup(2, "cuda", 2, shares=True),
    ),
)
def test_shared_passes_give_the_bits_of_ordinary_ones(riffle, setup):
    write_input(riffle)
    ordinary, shared = check_job(riffle, MIXED, [Setup(), setup])
    assert len(shared.report["passes"]) < 12 < 40 < len(ordinary.report["passes"])


def test_filters_take_two_passes_in_all(riffle):
    arrays = write_input(riffle, flat=True)
    result = riffle.run(FILTER).ok()
    wanted = {f"/{name}": x[x > 20] for name, x in arrays.items()}
    assert_no_differences(dataset_differences(result.datasets("out.h5"), wanted), "NumPy")
    assert len(result.report["passes"]) == 2
    assert "pass 2: shared by " in riffle.explain(FILTER, "--overwrite").ok().stdout


def test_a_run_resumes_between_shared_passes_on_other_ranks(riffle):
    write_input(riffle)
    legs = [(2, Setup(shares=True)), (3, Setup(2, shares=True))]
    assert len(run_in_relays(riffle, MIXED, legs)) >= 2


def test_the_first_failure_is_reported_whichever_rank_has_it(riffle):
    write_input(riffle, flat=True)
    job = OPENING + "for i, (name, d) in enumerate(datasets): out[name] = d[:][d[:] * 0 == 0]\n"
    job += "for i in (31, 32): out[f'bad{i}'] = arange(3)[datasets[i][1][:].astype(int) + 100 * i]"
    first, second = (Setup(n, shares=True).run(riffle, job) for n in (1, 2))
    first.fails(1, "out of range")
    second.fails(1, first.stderr.splitlines()[0])
    assert not (riffle.folder / "out.h5").exists() and not unfinished(riffle.folder)


def peak_bytes(result):
    return result.ok().report["ranks"][0]["peak_resident_bytes"]


def test_a_median_of_each_takes_little_memory(riffle):
    arrays = {f"d{i}": np.random.default_rng(i).random(1 + i % 50) for i in range(400)}
    riffle.write("in.h5", **arrays)
    result = riffle.run('print(m=[median(d) for d in open("in.h5").values()])')
    assert result.ok().printed["m"] == [np.median(arrays[name]) for name in sorted(arrays)]
    assert is_sanitized() or peak_bytes(result) < 80 << 20


def test_each_field_of_a_wide_table_takes_little_memory(riffle):
    table = np.arange(3 * 2000.0).view([(f"c{i}", "f8") for i in range(2000)])
    np.save(riffle.folder / "in.npy", table)
    result = riffle.run('t = open("in.npy")\nprint(s=[t[1:][c].sum() for c in t.dtype.names])')
    assert result.ok().printed["s"] == [table[c][1:].sum() for c in table.dtype.names]
    assert is_sanitized() or peak_bytes(result) < 120 << 20
