"""searchsorted, digitize, interp and isin give NumPy's answers, whether or not the table fits."""

import numpy as np
import pytest

from inputs import DTYPES, Input
from setups import Setup, as_params, check_job, cuda_setup

# The first holds the few values but not the long table, and the second holds neither.
SMALL_ROOMS = Setup(table_bytes=400), Setup(ranks=2, batch_rows=97, spill=True, table_bytes=16)


def test_every_dtype_and_mixture(riffle):
    columns = {dtype: Input(400).column(dtype) for dtype in DTYPES}
    tables = {f"sorted_{dtype}": np.sort(x[::3]) for dtype, x in columns.items()}
    riffle.write("in.h5", **columns, **tables)
    pairs = [(dtype, dtype) for dtype in DTYPES] + [("int64", "uint64"), ("uint64", "int8")]
    pairs += [("float32", "int32"), ("uint8", "float16"), ("float64", "float32"), ("bool", "int8")]
    job = f"""
src, out = open("in.h5"), create("out.h5")
for of_table, of_x in {pairs}:
    table, x, name = src["sorted_" + of_table], src[of_x], of_table + of_x
    out[name + "/left"] = searchsorted(table, x)
    out[name + "/right"] = searchsorted(table, x, side="right")
    out[name + "/among"] = isin(x, src[of_table][:50])
    out[name + "/few"] = isin(x, [2, -1, nan, 0], invert=True)
    out[name + "/listed"] = isin(x, [64, 7, -2, 0, 127, 1, 8, 32, 63, 7, 255, 2**63 - 1])
"""
    check_job(riffle, job, [Setup(threads=2)])


TABLES = """
src, out = open("in.h5"), create("out.h5")
x, table, y, grid = src["x"][:], src["table"][:], src["y"][:], src["grid"]
edges = table[isfinite(table)]
for name, v in {"many": x, "few": x[:20], "grid": grid, "kept": x[x > 0], "one": x[7]}.items():
    out[name + "/left"] = searchsorted(table, v)
    out[name + "/falling"] = digitize(v, -edges)
    out[name + "/among"] = isin(v, y)
    out[name + "/line"] = interp(v, edges, y[isfinite(table)], left=-7, right=nan)
out["right"] = searchsorted(table, x, "right")
out["rising"], out["closed"] = digitize(x, edges), digitize(x, edges, right=True)
out["falling_closed"] = digitize(x, -edges, right=True)
"""


def write_tables(riffle):
    rng = np.random.default_rng(5)
    special = [np.nan, np.inf, -np.inf, 0.0, -0.0, np.nan]

    def values(count):
        return rng.permutation(np.append(rng.integers(-60, 60, count) / 4, special))

    x = values(500) + 0.125 * rng.integers(0, 2, 506)
    grid = values(114).reshape(20, 2, 3).astype(np.float32)
    riffle.write("in.h5", x=x, table=np.sort(values(150)), y=values(150), grid=grid)


@pytest.mark.parametrize("setup", as_params(*SMALL_ROOMS, cuda_setup()))
def test_tables_of_any_size(riffle, setup):
    write_tables(riffle)
    check_job(riffle, TABLES, [Setup(), setup])


@pytest.mark.quick
def test_corners(riffle):
    write_tables(riffle)
    job = """
src, out = open("in.h5"), create("out.h5")
x, y = src["x"][:], src["y"][:]
out["no_table"], out["no_bins"] = searchsorted([], x), digitize(x, [])
out["in_nothing"], out["in_one"], out["in_grid"] = isin(x, []), isin(x, 0), isin(x, src["grid"])
out["no_values"] = searchsorted([1, 2], x[:0])
out["sorter"] = searchsorted(y, x, sorter=argsort(y))
out["level_bins"] = digitize(x, [1, 1, 1])
out["one_point"], out["ends"] = interp(x, [1], [5], left=0), interp(x, [-1, 0, 2], [3, inf, inf])
out["period"] = interp(x[isfinite(x)], [190, -190, 350, -355], [5, 10, 3, 4], period=360)
out["narrow"] = searchsorted(array([0.1, 0.2], float32), [0.1, 0.2], side="right")
"""
    check_job(riffle, job, [Setup()])


@pytest.mark.parametrize(
    ("call", "code", "phrases"),
    [
        ("searchsorted(x, 2)", 1, ["sorted", "falls to 4 at row 3"]),
        ("digitize(x, [1, 5, 3, 9])", 1, ["only rise or only fall", "3 at row 2"]),
        ("interp(2, x, x)", 1, ["xp to increase", "row 3"]),
        ("interp(x, [1, 2], [1, 2, 3])", 1, ["lengths do not match"]),
        ("interp(x, [], [])", 2, ["at least one point"]),
        ('searchsorted([1], x, side="up")', 2, ['"left" or "right"']),
        ("searchsorted([[1]], x)", 2, ["must be 1-D"]),
    ],
)
def test_mistakes_are_named(riffle, call, code, phrases):
    riffle.write("in.h5", x=np.array([1, 2, 5, 4]))
    riffle.run(f'x = open("in.h5")["x"][:]\nprint(found={call})').fails(code, *phrases)
