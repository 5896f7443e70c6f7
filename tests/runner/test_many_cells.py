"""Reductions whose cells are many, skewed, or more than the budget holds."""

import numpy as np
import pytest

from harness import is_sanitized
from setups import Setup, as_params, check_job, check_same_bits, cuda_setup

MIB = 2**20
ROWS, GROUPS = 150_000, 100_000
STATISTICS = """src, out = open("in.h5"), create("out.h5")
x, wild, key, pair = src["x"][:], src["wild"][:], src["key"][:], src["pair"][:]
by = {"by": key, "groups": GROUPS}
out["sum"], out["count"], out["max"] = sum(x, **by), bincount(key), max(x, initial=-inf, **by)
out["var"], out["wild"], out["pair"] = var(x, **by), std(wild, **by), mean(pair, **by)
out["chain"] = sum(-wild, initial=sum(x, dtype=float64, initial=sum(wild, **by), **by), **by)
out["onto"] = sum(x, initial=arange(GROUPS, dtype=float32), **by)
out["runs"] = mean(x, by=arange(len(x)) * 3 // 2, groups=len(x) * 2)
print(largest=max(sum(x, **by)))
"""


def write_input(riffle):
    """Sums of x are exact in float64. Half of the rows are in one group."""
    rng = np.random.default_rng(4)
    x = (rng.integers(-(2**20), 2**20, ROWS) / 1024).astype(np.float32)
    wild = rng.normal(size=ROWS) * 10.0 ** rng.integers(-40, 40, ROWS)
    key = np.where(rng.random(ROWS) < 0.5, 77_777, rng.integers(0, GROUPS, ROWS))
    wild[:3], key[:3] = [np.nan, np.inf, 5e-324], [1, 2, GROUPS - 1]
    riffle.write("in.h5", x=x, wild=wild, key=key, pair=np.stack([x, -x], axis=1))
    return x, key


SMALL_BUDGETS = [
    (Setup(threads=3), "--memory", "24M"),
    (Setup(ranks=3, batch_rows=9001, spill=True), "--memory", "24M"),
    (Setup(ranks=2, table_bytes=4096), "--memory", "48M"),
    (Setup(device="cuda", threads=2), "--device-memory", "2G"),
    (Setup(device="cuda", threads=2), "--device-memory", "24M"),
    (cuda_setup(2, ROWS, spill=True), "--device-memory", "48M"),
]


@pytest.mark.parametrize("groups", [GROUPS, "max(key) + 1"])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_any_budget_gives_the_same_bits(riffle, device, groups):
    x, key = write_input(riffle)
    job = STATISTICS.replace("GROUPS", str(groups))
    plain = Setup(threads=2).run(riffle, job).ok()
    found = plain.datasets()
    sums, counts = np.bincount(key, x), np.bincount(key)
    assert plain.printed == {"largest": pytest.approx(sums.max())}
    np.testing.assert_array_equal(found["/sum"], sums.astype(np.float32), strict=True)
    np.testing.assert_array_equal(found["/count"], counts, strict=True)
    np.testing.assert_array_equal(found["/onto"], (sums + np.arange(GROUPS)).astype(np.float32))
    np.testing.assert_array_equal(found["/chain"][3:-1], sums[3:-1])
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(found["/pair"][:, 1], (-sums / counts).astype(np.float32))
    np.testing.assert_array_equal(found["/runs"][np.arange(ROWS) * 3 // 2], x)
    for setup, *budget in SMALL_BUDGETS:
        if setup.device != device:
            continue
        result = setup.run(riffle, job, "--overwrite", *budget).ok()
        assert result.stdout == plain.stdout
        for name, values in result.datasets().items():
            assert values.tobytes() == found[name].tobytes(), f"{name} in {result}"


@pytest.mark.parametrize("groups", ["20_000_000", "max(key) + 1"])
def test_a_result_larger_than_the_budget(riffle, groups):
    job = f"""key = arange(3_000_000) * 7919 % 20_000_000
key = where(arange(len(key)) == 5, 19_999_999, key)
total = sum(key * 0.5, by=key, groups={groups})
print(total=sum(total), weighted=sum(total != 0.5 * arange(len(total))), n=len(total))
"""
    result = riffle.run(job, "--memory", "32M", "--scratch", riffle.folder).ok()
    key = np.arange(3_000_000) * 7919 % 20_000_000
    key[5] = 19_999_999
    total = np.bincount(key, key * 0.5)
    unlike = int(np.sum(total != 0.5 * np.arange(len(total))))
    assert result.printed == {"total": total.sum(), "weighted": unlike, "n": 20_000_000}
    assert is_sanitized() or result.report["ranks"][0]["peak_resident_bytes"] < (32 + 100) * MIB


@pytest.mark.parametrize("setup", as_params(Setup(ranks=2, threads=2), cuda_setup()))
def test_an_overflow_among_many_cells(riffle, setup):
    job = "key = arange(200_000) // 2\nout = create('out.h5')\n"
    job += "out['sum'] = sum(where(key == 99_000, 2**62, 1), by=key, groups=100_000)"
    setup.run(riffle, job).fails(1, "job.rf:3:", "overflows int64")
    assert not (riffle.folder / "out.h5").exists()


SHAPES = """out = create("out.h5")
for name, a in open("in.h5").items():
    x = a[:] * a[0]
    out[name + "/first"], out[name + "/last"] = sum(x, axis=0), sum(x, axis=-1)
    out[name + "/mixed"], out[name + "/middle"] = std(x, axis=(0, 2)), sum(x, axis=1)
    out[name + "/both"], out[name + "/most"] = sum(x, axis=(1, 2)), max(x, axis=1)
"""


@pytest.mark.parametrize("setup", as_params(Setup(ranks=2, threads=3, batch_rows=2), cuda_setup()))
def test_long_axes_are_cut_into_parts(riffle, setup):
    rng = np.random.default_rng(5)
    shapes = {"along": (3, 2, 9001), "down": (3, 4200, 9), "strided": (4, 4097, 2)}
    riffle.write("in.h5", **{name: rng.integers(-99, 99, s) / 8 for name, s in shapes.items()})
    check_job(riffle, SHAPES, [setup])
    riffle.write("in.h5", **{name: rng.normal(size=s) for name, s in shapes.items()})
    check_same_bits(riffle, SHAPES, ["out.h5"], [Setup(portable=True), setup])


def test_results_that_outgrow_the_budget_together_take_turns(riffle):
    riffle.write("in.h5", k=np.arange(1000))
    job = """k = open("in.h5")["k"][:]
print(most=[max(sum(k + j, by=k, groups=60000)) for j in range(40)])"""
    result = riffle.run(job, "--memory", "16M").ok()
    assert result.printed == {"most": list(range(999, 1039))}
