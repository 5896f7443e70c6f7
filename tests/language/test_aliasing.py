"""After `y += 1`, whatever NumPy would also have changed has changed, and nothing else.

Each case has an original `x`, and ways to make `y` from it. NumPy decides which of them share.
"""

import h5py
import numpy as np
import pytest

from plain_python import as_printed, run_in_python

pytestmark = pytest.mark.quick

ANY_ARRAY = """x; x[...]; x[()]; x[None]; x.T; x.ravel(); x.flatten(); x.reshape(x.shape)
    x.squeeze(); x.copy(); np.copy(x); array(x); asarray(x); asarray(x, float64)
    +x; x.clip(None, None); x.round(); x ** 1; max(v for v in [x]); [x][0]
    float64(x); float32(x); x.astype(float64); x.astype(float64, copy=False); expand_dims(x, 0)
    x.astype(float32, copy=False); transpose(x); where(True, x, x); nan_to_num(x)
    asarray(x, float32); tile(x, 1); roll(x, 0); x.sum(); x.max()"""

# name: (x, what is looked at afterwards, ways to make y)
CASES = {
    "matrix": (
        "src['m'][:]",
        "x",
        f"""{ANY_ARRAY}; x[0]; x[0, 1]; x[0, 1, ...]; x[int64(0)]; x[array(0)]; x[[0]]; x[x > 1]
        x[:, ::-1]; flip(x); swapaxes(x, 0, 1); moveaxis(x, 0, 1); take(x, 0, axis=0); diff(x, 0)
        diff(x); concatenate([x]); sort(x); repeat(x, 1, 0); next(iter(x)); list(x)[1]""",
    ),
    "no axes": ("array(2.0)", "x", ANY_ARRAY),
    "scalar": ("float64(2)", "x", ANY_ARRAY),
    "dataset": ("src['m']", "x[:]", "x[:]; x[0]; asarray(x); float64(x); ravel(x); squeeze(x)"),
    "integers": ("arange(3)", "x", "x.round(); floor(x); nan_to_num(x); int64(x); np.abs(x)"),
    "edges": (
        "array([0.0, 2, 9])",
        "x",
        """histogram(x, x)[1]; histogram(x, 2)[1]; histogram2d(x, x, [x, 2])[1]
        histogramdd([x], [x])[1][0]""",
    ),
    "records": (
        "src['t'][:]",
        "[x['a'], x['v'], x['in']['u'], len(x)]",
        """x['a']; x['v'][:, 0]; x['in']['u']; x[1:]['a']; x[['a', 'b']]['a']; x[0]['a']; x[0]['v']
        x[0, ...]['a']; x[0]['in']['u']; x[[0]]['a']; x[x['b'] > 0]['a']; x['b']; x[['b', 'a']]['b']
        x.copy()['a']; array(x)['a']; asarray(x)['a']; x.astype(x.dtype)['a']
        x.reshape(2, 1)['a']; x.ravel()['a']; x.flatten()['a']; flip(x)['a']; roll(x, 1)['a']
        take(x, 0)['v']; concatenate([x])['a']; src['t']['a']; src['t'][:]['a']
        asarray(x, x.dtype)['a']""",
    ),
    "dataset of records": (
        "src['t']",
        "x['a']",
        "x['a']; x[:]['a']; asarray(x)['a']; ravel(x)['a']; x.fields(['a', 'b'])[:]['a']",
    ),
}

MAKE_NO_AXES = """zeros(()); ones_like(1.0); full((), 2); asarray(1); src['one'][...]
    src['m'][0, 0]; ones(1).reshape(()); ones(1).squeeze(); reshape(1.0, ()); float64(1)[...]
    float64(1).copy(); np.copy(float64(1)); array(1).astype(int8); int64(1).astype(int8); -array(1)
    where(True, 1, 2); cov(arange(3)); corrcoef(arange(3)); isin(1, [1])
    roll(array(1), 1); tile(array(1), ()); default_rng(0).random(()); default_rng(0).choice(3, ())
    default_rng(0).integers(3, size=()); default_rng(0).poisson(3, ()); src['record']['a']
    src['record'][...]['a']; src.attrs['one']; float32(array(1)); dot(ones(2), ones(2))
    src['one'][()]"""


def split(text):
    return [part.strip() for line in text.splitlines() for part in line.split(";")]


@pytest.fixture(autouse=True)
def source(riffle):
    fields = [("a", "i4"), ("b", "f8"), ("v", "i4", 2), ("in", [("u", "i4")])]
    table = np.array([(1, 2, (3, 4), (5,)), (6, 7, (8, 9), (10,))], fields)
    riffle.write("in.h5", m=np.arange(6.0).reshape(2, 3), t=table, record=table[0], one=1.5)
    with h5py.File(riffle.folder / "in.h5", "a") as file:
        file.attrs["one"] = 1.5


def in_riffle(riffle, program):
    return riffle.run(f"src = open('in.h5')\n{program}")


# NumPy gives a view or a copy by the strides of x, which are known only for what was just read.
UNSURE = {"no axes": ["x.ravel()"]}


@pytest.mark.parametrize("name", CASES)
def test_views_agree_with_numpy(riffle, name):
    original, seen, ways = CASES[name]
    programs, expected = [], {}
    for way in split(ways):
        program = f"x = {original}\ny = {way}\ny += 1"
        if way in UNSURE.get(name, ()):
            in_riffle(riffle, f"{program}\nprint(v={seen})").fails(2, "assignment on line 4 may")
            continue
        programs.append(f"{program}\nprint(**{{{way!r}: {seen}}})")
        expected[way] = as_printed(run_in_python(f"{program}\nv = {seen}", riffle.folder)["v"])
    assert in_riffle(riffle, "\n".join(programs)).ok().printed == expected


def test_arrays_of_no_axes_are_not_scalars(riffle):
    ways = split(MAKE_NO_AXES)
    program = f"found = [isinstance(x, ndarray) for x in [{', '.join(ways)}]]"
    expected = run_in_python(program, riffle.folder)["found"]
    found = in_riffle(riffle, f"{program}\nprint(found=found)").ok().printed["found"]
    assert dict(zip(ways, found, strict=True)) == dict(zip(ways, expected, strict=True))


LATER_USES = [
    "x = zeros(()); x += 1; y = x; x += 1; v = y",
    "t = src['t'][:]; a, y = t['a'], t['a']; a += 1; v = y",
    "t = src['t'][:]; a = t['a']; a += 1; v = t[[0]].copy()['a']",
    "t = src['t'][:]\ndef shift(v): v -= 1\nshift(t['a']); v = t[::-1]['a']",
    "x = src['m'][:]\nfor row in x: row /= row.sum()\nv = x",
    "x = src['m'][:]; rows = list(x); x[:, 1] = 9; v = concatenate(rows)",
    "x = src['m'][:]; total = x[0].sum; x[0] = 1; v = total()",
    "x = src['m'][:]\ndef clear(a): a[...] = 0; return 1\nv = x[0] + clear(x)",
    "x, i = src['m'][:], array(1); y = x[i:]; i -= 1; x += 1; v = y",
    "t, names = src['t'][:], ['a', 'b']; u = t[names]; names.pop(); t['b'] = 1; v = u['b']",
    "x = (src['m'][:] * 2).ravel(); y = x[1:]; y[0] = 7; x[-1] = 8; v = [x, y.reshape(1, 5)]",
]


def test_later_uses_see_the_write(riffle):
    job = "\n".join(f"{program}\nprint(v{i}=v)" for i, program in enumerate(LATER_USES))
    expected = [as_printed(run_in_python(program, riffle.folder)["v"]) for program in LATER_USES]
    assert list(in_riffle(riffle, job).ok().printed.values()) == expected


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (
            "x = src['m'][:].T * 2; y = x.ravel()\ny[0] = 1\nprint(v=x)",
            "4:9: error: the assignment on line 3",
        ),
        ("x = src['m'][:].T; y = x.reshape(6)\nx[0] = 1\nprint(v=y)", "call .copy()"),
        ("x = y = src['m']\nx += 1\nprint(v=y)", "in place on line 3"),
    ],
)
def test_what_numpy_leaves_open_is_refused(riffle, program, message):
    in_riffle(riffle, program).fails(2, message)


def test_what_was_copied_before_is_usable(riffle):
    program = """t, out, x = src['t'][:], create('out.h5'), array(100, int8)
out['t'], picked = t, t[[1]]
a = t['a']
a += 1
x += int64(100)
print(v=[a, picked['a'], t[[1]]['b'], out['t']['a'], x, [1, 2] * array(2), [1, 2] * int64(2)])"""
    expected = [[2, 7], [6], [7], [1, 6], -56, [2, 4], [1, 2, 1, 2]]
    assert in_riffle(riffle, program).ok().printed["v"] == expected
