"""Job files print what Python prints for the same text."""

import contextlib
import io

import h5py
import numpy as np
import pytest

from plain_python import run_in_python

pytestmark = pytest.mark.quick

X = np.array([3.5, -1.25, 8.0, 0.5, 2.0, 6.25])
LABEL = np.array([7, 2, 7, 40, 2, 2], np.int32)

PROGRAMS = {
    "lambda": """
double, late = lambda v: v * 2, [lambda k=k: k for k in range(3)]
print(double(4), [f() for f in late], (lambda *a, n=1, **more: (a, n, more))(1, 2, z=3))
print(sorted(["bb", "a", "ccc"], key=lambda s: -len(s)), (lambda: 5)(), f"{(lambda v: v + 1)(1)}")
print(list(map(lambda a, b: a * b, [1, 2, 3], (4, 5))), list(filter(None, [0, 1, "", "a"])))
print(list(filter(lambda v: v % 2, range(6))), sum(map(int, "1,2,3".split(","))), callable(double))
print(float(double(x).sum()), {1: lambda: 2}[1]())
""",
    "sets": """
a, b = {3, 1, 2, 1.0}, {v * 2 for v in range(3)}
print(a, b, a | b, a & b, a - b, a ^ b, set(), len(a), 2 in a, 5 not in a, not set(), {*a, 7})
print(a == {1, 2, 3}, a != b, a < a, a <= a, a > {1}, a >= b, a == [1, 2, 3], max(a), sum(b))
same = a
a |= {5}; a.add(6); a.discard(9); a.remove(1); a -= {2}; a.update([0], (7,))
print(same, a.union([1], [2]), a.intersection(range(6)), a.difference([0]), a.issubset(range(9)))
print(a.isdisjoint([1]), a.issuperset([0]), a.symmetric_difference([0, 1]), a.copy().pop(), a)
print(sorted({"b": 1, "a": 2}.keys() - ["b"]), sorted(set("hello")), {(1, 2)} == {(1, 2)})
print([int(v) for v in sorted(set(label))], int(np.isin(label, list({2, 40})).sum()))
frozen = kept = frozenset([1])
frozen |= {2}
print(len(frozen), len(kept), isinstance(frozen, set), isinstance(a, (set, frozenset)))
print(frozen, frozenset())
""",
    "long sets and lists": """
seen, names = set(), list(range(50_000))
for i in range(3000):
    seen |= {i}
    seen.update([-i])
del names[:25_000], names[9:3], names[::1000]
print(len(seen), all({i} <= seen and seen > {i} for i in range(1000)), len(names), names[:2])
""",
    "templates": """
print("%d %d %d" % (1e19, -2.9, x.max()))
print("{} and {:>6.2f}|{!r}|{{}}".format(1, 2.5, "s"), "{1}{0}{1}".format("a", "b"))
print("{name:{width}}|{0[1]}|{d[k]:03d}".format([5, 6], name="n", width=4, d={"k": 7}))
print("mean {:.3f} of {:,} rows".format(x.mean(), len(x[x > 0]) * 1000), format(0.25, ".0%"))
print("%d %5.1f|%-5s|%5s|%r %% %x %+e %05d %.2s" % (3.9, 2.25, "a", "b", "c", 255, 1.5, -42, "xyz"))
print("%s" % [1], "%(a)d-%(b)s" % {"a": 1, "b": None}, "%d of %.1f" % (label.max(), x.sum()))
print("7".zfill(3), "-7".zfill(4), "é".ljust(3, "."), "ab".rjust(1), "a/é/c".rfind("/"))
print("a=b=c".partition("="), "a=b=c".rpartition("="), "a".partition("="), "a".rpartition("="))
print("banana".count("an"), "banana".find("x"), "".find(""), "ab".rfind(""), "ab".count(""))
print(1, 2, sep=", ", end="!")
print(None, True, x.shape, x.dtype, {"k": (1,)}, flush=True)
""",
    "math": """
import math
from math import ceil, pi as half_turn
print(math.sqrt(2), math.log(1000, 10), math.log10(1000), math.exp(1), math.e, math.tau, half_turn)
print(ceil(2.1), math.floor(-2.1), math.trunc(-2.9), math.floor(10**30), math.pow(2, 3), math.inf)
print(math.isnan(math.nan), math.isinf(-math.inf), math.isfinite(1), math.exp(math.inf))
print(math.gcd(12, -18), math.lcm(4, 6, 0), math.lcm(4, 6), math.isqrt(10**30 - 1), math.gcd())
print(math.factorial(30), math.comb(120, 60), math.comb(3, 5), math.perm(5, 2), math.comb(0, 0))
print(math.prod([2, 3], start=2), math.prod(x.shape), math.fsum([0.1] * 10), math.fsum([]))
print(math.isclose(1, 1 + 1e-10), math.isclose(0, 1e-9), math.isclose(math.inf, 1, rel_tol=2))
print(math.hypot(3, 4), math.degrees(1), math.radians(33), math.atan2(1, -1), math.erf(0.5))
print(math.sqrt(x.max()), ceil(len(x[x > 0]) / 2), math.floor(x.min()), math.fsum(x))
print((np.float32(x[0]) / math.sqrt(x.max())).dtype, math.erf(x.min()), math.isnan(x.mean()))
""",
    "decisions": """
if x.mean() > 100:
    raise ValueError("never")
elif x.max() > 7 and len(x[x < 0]):
    print("some are negative", "yes" if (label == 40).any() else "no")
cut, steps = 100.0, 0
while (x > cut).sum() < 3:
    cut /= 2
    steps += 1
    if steps == 2: continue
else:
    print(cut, steps)
while True:
    break
print(min(x.max(), 3), max(x.max(), 3), min(x.min(), x.mean()), max(label[0], label[1], 4))
print(type(min(x.max(), 3)), type(1.5) is float, type("s") == str, type(x) is np.ndarray)
columns = {"x": x, "label": label, "neg": -x}
print(sorted(columns, key=lambda k: columns[k].sum()), [k for k in columns if columns[k].min() > 0])
print(max(columns, key=lambda k: columns[k].max()), type(x[0]) == np.float64, (1 < 2) is True)
""",
    "names": """
n: int = 3
items, table = list(range(8)), {"a": 1, "b": 2}
del items[0], items[::-3], table["a"], n
n = 4
print(items, table, n, hasattr(x, "shape"), hasattr(n, "shape"), getattr(x, "ndim"))
print(getattr(x, "nothing", "none"), getattr(np, "sqrt")(4.0), type(n).__name__)
if __name__ == "__main__":
    with np.errstate(divide="ignore"):
        print(np.log(x * 0).max())
""",
    "files": """
import h5py
with h5py.File(path, "r") as f, h5py.File(path) as again:
    print(float(f["x"][:].sum()), isinstance(f, h5py.File), isinstance(f["g"], h5py.File), f["g"])
    found = []
    f.visititems(lambda name, item: found.append((name, isinstance(item, h5py.Dataset))))
    print(found, again["g"].visit(lambda name: name if "deep" in name else None))
    f.visit(print)
with (
    h5py.File(path) as f,
):
    print(len(f["g/h/deep"]))
f = h5py.File(path)
f.close()
""",
}


@pytest.fixture
def data(riffle):
    with h5py.File(riffle.write("in.h5", x=X, label=LABEL), "a") as file:
        file["g/h/deep"], file["g/a"], file["B"] = [1, 2], [3], 4
        file["g/same"], file["g/h/up"] = file["g/a"], file["g"]
        file["soft"], file["broken"] = h5py.SoftLink("/g"), h5py.SoftLink("/nowhere")


def run(riffle, program, *options, **launch):
    start = 'path = "in.h5"\nsrc = open(path)\nx, label = src["x"][:], src["label"][:]\n'
    (riffle.folder / "job.rf").write_text(start + program)
    return riffle.command("run", "job.rf", "--device", "cpu", "--quiet", *options, **launch)


@pytest.mark.parametrize("name", PROGRAMS)
def test_prints_as_python(riffle, data, name):
    with contextlib.redirect_stdout(io.StringIO()) as expected:
        given = {"x": X, "label": LABEL, "path": riffle.folder / "in.h5", "__name__": "__main__"}
        run_in_python(PROGRAMS[name], riffle.folder, **given)
    assert run(riffle, PROGRAMS[name]).ok().stdout == expected.getvalue()


def test_ranks_decide_alike(riffle, data):
    program = PROGRAMS["decisions"]
    many = run(riffle, program, "--batch-rows", 2, ranks=3)
    assert many.ok().stdout == run(riffle, program).stdout


def test_arrays_are_shown_by_their_ends(riffle, data):
    program = """
big = np.arange(10**13)
print("x is", x[x > 3], [label[:2]], src["x"], np.array(["a", "b"]))
print(big, np.zeros((2, 2000), int), np.arange(4000)[np.arange(4000) % 2 == 1], n=1)
print(len(f"{label[:2]}"), record(a=x, b=label)[:2], record(a=x)[2], default_rng(0))
"""
    zeros = "[0, 0, 0, ..., 0, 0, 0]"
    assert run(riffle, program).ok().stdout.splitlines() == [
        """x is [3.5, 8.0, 6.25] [[7, 2]] <HDF5 dataset "x": shape (6,), type float64> """
        "['a', 'b']",
        "[0, 1, 2, ..., 9999999999997, 9999999999998, 9999999999999] (shape 10000000000000) "
        f"[{zeros}, {zeros}] (shape 2 x 2000) [1, 3, 5, ..., 3995, 3997, 3999] (shape 2000)",
        "n = 1",
        "6 {'a': [3.5, -1.25], 'b': [7, 2]} {'a': np.float64(8.0)} <a random generator>",
    ]


def test_lines_have_names_in_json(riffle, data):
    result = run(riffle, 'print("max", x.max())\nprint(end=1)\nprint(2)', "--json").ok()
    assert result.printed == {"print 1": "max 8.0", "end": 1, "print 3": "2"}


def test_a_file_is_written_and_read_back(riffle, data):
    program = """
with h5py.File("out.h5", "w") as out:
    out.create_dataset("y", data=x * 2)
with h5py.File("out.h5") as back:
    back.visit(print)
    print(back["y"][:].sum())
"""
    result = run(riffle, program).ok()
    assert result.stdout == f"y\n{X.sum() * 2}\n"
    assert np.array_equal(result.datasets()["/y"], X * 2)
    run(riffle, program).fails(1, "out.h5", "--overwrite")


MISTAKES = {
    'if x.min() < 0: raise ValueError(f"least is {x.min()}")': "ValueError: least is -1.25",
    "raise NotImplementedError": "NotImplementedError",
    'raise Oops("a")': "not an exception",
    "print(math.sqrt(x.min()))": "math.sqrt(-1.25) has no finite value",
    "print(math.log(0))": "math.log(0.0) has no finite value",
    "print(math.sqrt(x))": "takes one number",
    "print(math.factorial(40))": "127 bits",
    "print(math.nothing)": "math has no attribute",
    'print("{} {0}".format(1))': "both {} and {0}",
    'print("{} {}".format(1))': "no argument for field 1",
    'print("{".format(1))': "never closed",
    'print("%d %d" % 1)': "too few values",
    'print("%d" % (1, 2))': "too many values",
    'print("%d" % math.nan)': "cannot convert nan to an integer",
    'print("%d" % (x.max() * 1e30))': "cannot convert 8e+30 to an integer",
    'print("%x" % 1.5)': "%x takes an integer",
    'print("%" % 1)': "is not supported",
    "print({1} | [2])": "cannot apply | to a set and a list",
    "print({[1]})": "not a list",
    "frozenset().add(1)": "no attribute 'add'",
    "del x; print(x)": "'x' is not defined",
    "with x as y: pass": "'with' takes a file",
    'h5py.File("in.h5", "r+")': "mode must be",
    "while True: pass": "2,000,000 steps",
    "import os": "only numpy, h5py and math",
}


@pytest.mark.parametrize("program", MISTAKES)
def test_mistakes(riffle, data, program):
    result = run(riffle, 'create("out.h5")["y"] = x\n' + program)
    assert result.code and MISTAKES[program] in result.stderr and "job.rf:5" in result.stderr, (
        result
    )
    assert not (riffle.folder / "out.h5").exists()
