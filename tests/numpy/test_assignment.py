"""x[index] = value in jobs. NumPy is the judge of the values, and the report of the cost."""

import numpy as np
import pytest

from plain_python import as_printed, run_in_python
from random_assignments import Program
from setups import Setup, as_params

SETUPS = as_params(
    Setup(),
    Setup(batch_rows=2, table_bytes=16, rewrites=False),
    Setup(ranks=3, batch_rows=1, spill=True),
    Setup(device="cuda", batch_rows=3),
)


def check_lines(riffle, setup, lines, expected):
    """Runs lines that read in.h5, and compares the variables that are named in `expected`."""
    job = ["src, out = open('in.h5'), create('out.h5')", *lines]
    job += [f"out['{name}'] = {name}" for name in expected]
    result = setup.run(riffle, "\n".join(job), "--overwrite").ok()
    found = result.datasets()
    for name, wanted in expected.items():
        np.testing.assert_array_equal(found[f"/{name}"], wanted, name, strict=True)
    return result


def check_program(riffle, setup, program, names="x"):
    variables = run_in_python(program, riffle.folder)
    return check_lines(riffle, setup, [program], {name: variables[name] for name in names.split()})


@pytest.mark.parametrize("setup", SETUPS)
def test_random_programs(riffle, setup):
    count = 100 if setup == Setup() else 20
    programs = [Program(seed + 100 * (setup.batch_rows or 0)) for seed in range(count)]
    riffle.write("in.h5", **{name: x for p in programs for name, x in p.given.items()})
    expected = {name: p.variables[name] for p in programs for name in p.names}
    check_lines(riffle, setup, [line for p in programs for line in p.lines], expected)


@pytest.fixture
def table(riffle):
    rng = np.random.default_rng(0)
    x = rng.integers(-9, 10, (3000, 300)).astype("f4")
    riffle.write("in.h5", x=x, y=x[::-1] + 1, label=rng.integers(0, 300, len(x)))


NOTHING_FITS = Setup(batch_rows=700, table_bytes=4096, spill=True)
MAPS = [
    "x[x < 0] = 0",
    "x[x < 0] *= -2",
    "x[np.where(x > 5)] = y[x > 5] / 2",
    "x[x[:, 0] > 0] -= arange(300)",
    "x[x[:, 0] > 0, 3:9] = y[x[:, 0] > 0, :6]",
    "x[:, 2] = y[:, 0]",
    "x[..., ::-2] = y[:, :150]",
    "x[:, arange(300) % 3 == 0] = 1",
    "x[5:-7] += 3",
    "x[::3, 1] += y[::3, 2]",
    "x[1:] -= x[:-1].copy()",
    "x[100:200] = y[:100]",
    "x[arange(len(x)), src['label'][:]] = 100",
    "column = x[:, 4]; column[column < 0] = 0",
    "np.fill_diagonal(x, 0)",
]


@pytest.mark.parametrize("statement", MAPS)
@pytest.mark.usefixtures("table")
def test_it_streams(riffle, statement):
    program = f"x, y = src['x'][:], src['y'][:]\n{statement}"
    report = check_program(riffle, NOTHING_FITS, program).report
    assert len(report["passes"]) == 1  # so nothing was kept for another


# The loop, and the most passes that it may take.
LOOPS = {
    "columns": ("for j in range(300): x[:, j] -= x[:, j].max()", 2),
    "two sweeps": ("for j in range(600): x[x[:, j % 300] < 0, j % 300] = x[:, j % 300].max()", 3),
    "views": ("for j in range(300): c = x[:, j]; c[c < 0] = c.max()", 2),
    "rows": ("for i in range(300): x[i * 7] = x[i * 7] * 2 + i", 12),
    "blocks": ("for i in range(0, 3000, 10): x[i : i + 10] = src['y'][i : i + 10] * 2", 8),
    "elements": ("for i in range(300): x[i, i] = i", 12),
    "one slice": ("for i in range(300): x[1:] += 1", 4),
    "stencil": ("for i in range(30): x[1:-1] = np.maximum(x[2:], x[:-2]); x -= 1", 60),
}


@pytest.mark.parametrize("name", LOOPS)
@pytest.mark.usefixtures("table")
def test_loops_share_their_passes(riffle, name):
    loop, most = LOOPS[name]
    report = check_program(riffle, Setup(batch_rows=700), f"x = src['x'][:]\n{loop}").report
    assert len(report["passes"]) <= most


def test_wide_rows(riffle):
    riffle.write("in.h5", x=np.random.default_rng(0).integers(-9, 9, (3, 3, 700_001), "i1"))
    program = """x = src['x'][:]
x[x < -7] += 20
x[:, 1] = x[:, 2] * 2
x[1:, :, 5::2] -= 1
x[x[:, 0, 0] > 0] *= 3
x[[2, 0]] = x[:2]
x[0, 0, [3, -1]] = 7"""
    check_program(riffle, Setup(threads=2), program)


RECORDS = [
    "t['a'] = 5",
    "t['b'] *= t['a']",
    "t['v'][t['a'] > 1, 0] = -1",
    "t['in']['u'][1:] += 1",
    "t[1]['a'] = 70",
    "t[0] = t[2]",
    "t[t['a'] > 1] = t[:2].copy()",
    "t[[2, 0]] = t[:2].copy()",
    "t[1] = (1, 2.5, [3, 4], (5,), 'new')",
    "t[['a', 'b']] = t[['b', 'a']].copy()",
    "t[['a', 'v']][::2] = 3",
    "t['name'][1:] = 'too long to fit'",
    "u = t[::-1]; u['a'] = arange(3); u[:1]['b'] = 0",
    "t = t[t['a'] > 1]; t['a'] += 1; t = t[::-1]; t['b'][0] = 0",
    "t['name'].sort()",
]


def test_records_and_strings(riffle):
    fields = [("a", "i4"), ("b", "f8"), ("v", "i2", 2), ("in", [("u", "i4")]), ("name", "S4")]
    rows = [(i, i / 2, (3, 4 + i), (5 * i,), name) for i, name in enumerate(["z", "ab", "c"], 1)]
    riffle.write("in.h5", t=np.array(rows, fields), s=np.array([b"a", b"bc", b""], object))
    lines = [f"t = src['t'][:]; {statement}; t{i} = t" for i, statement in enumerate(RECORDS)]
    check_program(riffle, Setup(), "\n".join(lines), " ".join(f"t{i}" for i in range(len(lines))))
    job = "s = open('in.h5')['s'][:]; s[s == ''] = 'unknown'; s[:1] = ['b']; print(s=s)"
    assert riffle.run(job).ok().printed["s"] == ["b", "bc", "unknown"]


def test_casts_and_functions(riffle):
    riffle.write("in.h5", x=np.array([[1.5, np.nan, -2.5], [np.inf, 0, 7]]))
    statements = [
        "v = arange(4); v[1:] = [1.9, -2.9, True]",
        "v = zeros(3, bool); v[:2] = [0.5, 0]",
        "v = zeros(2, uint8); v[:] = array([300, -1])",
        "v = ones(3); v[1] = int8(4); v[:] = v[None, None, ::-1]",
        "v = src['x'][:]; np.nan_to_num(v, copy=False, posinf=9)",
        "v = zeros(3, bool); np.add.at(v, [0, 0], True); np.minimum.at(v, [0, 2], True)",
        "v = full(3, 9, uint8); np.subtract.at(v, [0, 0, 2], 4)",
        "v = zeros((2, 3)); np.add.at(v, (np.s_[:], [0, 0, 2]), [[1], [2]])",
        "v = zeros(3); np.maximum.at(v, [0, 1, 1], [nan, -inf, -3]); v = isnan(v) + (v == 0) * 2",
        "v = arange(6).reshape(2, 3); np.put_along_axis(v, array([[2], [0]]), -1, 1)",
        "v = arange(6).reshape(2, 3); v.put([7, -9], [50, 60], 'clip'); v.put(8, 70, 'wrap')",
    ]
    expected = [as_printed(run_in_python(line, riffle.folder)["v"]) for line in statements]
    job = "\n".join(f"{line}; print(v{i}=v)" for i, line in enumerate(statements))
    job = job.replace("(np.s_[:], ", "(arange(2)[:, None], ")
    assert list(riffle.run(f"src = open('in.h5')\n{job}").ok().printed.values()) == expected


def test_shuffle_is_permutation(riffle):
    job = """x = arange(40).reshape(20, 2)
column, expected = x[:, 0], default_rng(3).permutation(x)
default_rng(3).shuffle(x)
print(x=x, column=column, expected=expected)"""
    printed = riffle.run(job).ok().printed
    assert printed["x"] == printed["expected"] != sorted(printed["x"])
    assert printed["column"] == [row[0] for row in printed["x"]]


def test_a_changed_copy_is_not_written_as_stored(riffle):
    riffle.write("in.h5", x=np.arange(4))
    job = """x, out = open('in.h5')['x'][:], create('out.h5')
out['before'], out.attrs['before'] = x, x
x[0] = 9
out['after'], out['read'] = x, out['before'][:] + out.attrs['before']"""
    found = {name: x.tolist() for name, x in riffle.run(job).ok().datasets().items()}
    assert found == {"/before": [0, 1, 2, 3], "/after": [9, 1, 2, 3], "/read": [0, 2, 4, 6]}


def test_rows_that_are_not_assigned_raise_nothing(riffle):
    riffle.write("in.h5", x=np.array([0, -999, 2, 1]))
    job = "x = open('in.h5')['x'][:]; m = x >= 0; x[m] = array([5, 6, 7])[x[m]]; print(x=x)"
    assert riffle.run(job).ok().printed["x"] == [5, -999, 7, 6]


REFUSED = {
    "src['x'][0] = 1": (2, "x = d[:]"),
    "src['x'][0] += 1": (2, "open for reading"),
    "out['y'] = x; out['y'][0] = 1": (2, "once it is written"),
    "x.sum()[...] = 1": (2, "only an array can"),
    "x[4] = 1": (2, "index 4 is out of range"),
    "x[[0, -5]] = 1": (2, "index -5 is out of range"),
    "x[x[:, 0] + 1] = 1": (1, "index 5 is out of range"),
    "x[0, 0, 0] = 1": (2, "too many indices"),
    "x[:2] = [1, 2, 3]": (2, "shape (3,) cannot be broadcast to the shape (2, 2)"),
    "x[x > 2] = [1, 2]": (1, "cannot assign 2 values to the 5 places"),
    "x[[True, False]] = 1": (1, "lengths do not match"),
    "x[0] = nan": (2, "cannot assign NaN"),
    "x[0] = 2**63": (2, "out of bounds"),
    "x[0] = 1e30": (2, "out of bounds"),
    "x[0] = 'a'": (2, "not a string"),
    "x[:2] /= 2": (2, "keeps the array's dtype"),
    "x @= ones((2, 3), int)": (2, "keeps the array's shape"),
    "np.copyto(x, 0.5)": (2, "by the rule 'same_kind'"),
    "np.add.at(x, [0], 0.5)": (2, "cannot cast float64"),
    "np.sum.at(x, [0], 2)": (2, "has no attribute 'at'"),
    "np.putmask(x, [True], 1)": (2, "the same size"),
    "default_rng(0).shuffle([1, 2])": (2, "only an array can"),
}


@pytest.mark.parametrize("line", REFUSED)
def test_refusal(riffle, line):
    riffle.write("in.h5", x=np.arange(8).reshape(4, 2))
    job = f"src, out = open('in.h5'), create('out.h5')\nx = src['x'][:]\n{line}\nprint(x=x)"
    code, message = REFUSED[line]
    riffle.run(job).fails(code, "job.rf:3:", message)
