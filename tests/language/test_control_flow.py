"""Loops, branches, functions and containers mean what they do in Python."""

import re

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, check_job, cuda_setup

# Each leaves its findings in `r`. Python itself gives the expected text of that.
PROGRAMS = {
    "loops": """
r = []
for i in range(10, -3, -4):
    if i == 6: continue
    for c in "aé日":
        if c == "日":
            break
        r.append((i, c))
    else:
        r.append("never")
else:
    r.append(i)
for a, (b, *c) in [(1, "xyz"), [2, (3,)]]: r += [a, b, c]
for n in 1, 2,: pass
grow = [3]
for k in grow:
    if k: grow.append(k - 1)
for i, (p, q) in enumerate(zip(range(10**15), "ab", strict=False), start=n):
    r.append([i, p, q])
r.append([grow, list(zip()), list(zip(*[(1, 2), (3, 4)])), list(reversed(range(3)))])
r.append([len(range(0, 10, 3)), range(9)[-2], list(range(20)[3:15:4]), 4 in range(0, 9, 2)])
r.append([list(range(5, 5)), list(range(3, 0)), not range(0), range(3) == range(0, 3, 1)])
""",
    "branches": """
r = []
for v in [0, 1, 2.5, "", "a", [], [0], {}, {1: 2}, (), None]:
    if v is None:
        r.append("none")
    elif isinstance(v, (list, tuple)) and v:
        r.append("items")

    # a comment, at another indentation
      # and another
    elif not v:
        r.append(0 if v == 0 else "empty" if isinstance(v, str) else f"{v if v else 'no'}")
    else:
        r.append(v)
r.append(1 if True else undefined)
r.append([isinstance(v, c) for v in (True, 1, 1.0, "s", {}) for c in (int, bool, float, str, dict)])
""",
    "comprehensions": """
x = "outer"
r = [[x * y for x in range(4) if x if x != 2 for y in range(x)], x]
r.append({k: [v] * n for n, (k, v) in enumerate({"a": 1, "b": 2}.items())})
r.append([[i + j for j in range(i)] for i in range(3)])
g = (i * i for i in range(10**12))
r.append([next(g), next(g), next(v for v in g if v > 50), next(iter(()), None)])
once = zip("ab", "cd")
r.append([list(once), list(once), "-".join(str(i) for i in range(3))])
r.append([sum(i for i in range(5)), sum(([i] for i in "ab"), []), max(len(s) for s in ["a", "bc"])])
r.append([any(1 // i for i in (1, 0)), all(i for i in (1, 0)), min(["b", "a"])])
r.append([max(["aa", "b", "cc"], key=len), min({}, default=7)])
""",
    "functions": '''
scale = 2
def f(a, b=scale, /, c=3, *rest, d: int = 4, **more) -> list:
    """A docstring."""
    return [a, b, c, rest, d, more, scale]
scale = 5
r = [f(1), f(1, 2, 3, 4, 5, d=6, e=7, a=8), f(*[1], *"xy", **{"d": 0}, z=1), f(d=1, *[2])]
def adder(n):
    def add(v, *, times=1): return v + n * times
    n += 1
    return add
def first_even(items):
    for scale in items:
        if scale % 2 == 0:
            return scale, "found"
def nothing(seen=[]):
    seen.append(len(seen))
    r.append(list(seen))
    return
def compose(f, g):
    def both(v): return f(g(v))
    return both
r += [adder(1)(2, times=3), first_even([1, 4, 6]), first_even([]), nothing(), nothing(), scale]
r.append([compose(compose(adder(0), adder(1)), adder(2))(0), adder(0)(adder(0)(0))])
''',
    "lists": """
a = b = [3, 1, 2]
a += (4,); a.extend(a); a[0], a[-1] = a[-1], a[0]; a[1] += 10
r = [list(b), b + [0], [*b[:2], 9, *"ab"], (*range(2),), 11 in b, 11 not in b]
a[1:3] = "xyz"; a[7:2] = [None]; a[::4] = [0, 0, 0]; a.insert(-100, "head"); a.remove("y")
r += [a.pop(), a.pop(0), a.index("z"), a.count(0), a.copy()]
a *= 2; a.reverse()
r.append(b)
c = [1, 2]
c[1], c[0] = c
first, *middle, last = range(5)
r += [c, first, middle, last, [1, 2] < [1, 3], (1,) >= (1, 0), [[1]] == [[1.0]], [] == ()]
words = ["bb", "a", "Cc", "d", "é"]
r += [sorted(words), sorted(words, key=len, reverse=True), sorted([(2, "a"), (1.5, "z"), (2, "A")])]
words.sort(key=len)
r += [words, sorted([(i * 7) % 11 for i in range(11)]), list(), tuple(), str(), str(None)]
""",
    "dicts": """
d = {"b": 1, "a": 2, **{"b": 3}, 1: "one", (1, "x"): None, 2.5: 0, "1": "text"}
keys = d.keys()
d[True] = "true"; d["c"] = []; d["a"] += 1; d.setdefault("c", 0).append(5)
d.update([("e", 1)], f=2)
r = [d.pop("b"), d.pop("b", None), list(keys), len(keys), list(d.values()), list(d.items())]
d["b"] = "last"
r += [d, d.get("a"), d.get("q"), d.get("q", 4), "a" in d, "q" in d, 1.0 in keys, len(d), d[1, "x"]]
r += [dict(zip("ab", [1, 2]), c=3), dict(), d == d.copy(), {1: 2} == {1: 3}, {1: 2} != {2: 2}]
r += [{"a": 1, "b": 2} == {"b": 2, "a": 1}, ("a", 3) in d.items(), sum({1: 2, 3: 4}.values())]
""",
    "strings": r"""
r = []
for s in ["", " ", "a", " a  b\tc\u00a0é ", "a,b,,c,", ",,", "aaa", "éaé"]:
    r.append([len(p) for p in s.split() + s.split(None, 1) + s.rsplit(None, 1) + s.split(None, 0)])
    r.append([len(p) for p in (s.strip(), s.lstrip(), s.rstrip(), s.strip("é,"), s.strip("è"))])
    s = s.replace("\u00a0", "_")
    r.append([s.split(","), s.split(",", 2), s.rsplit(",", 1), s.split("aa"), s.rsplit("aa")])
    r.append([s.replace("a", "x"), s.replace(",", "", 2), s.removeprefix("a"), s.removesuffix("é")])
    r.append([s.startswith(("a", "é")), s.endswith(","), s.startswith(""), "a" in s, ",," not in s])
r.append(["aB1".upper(), "aB1".lower(), "12".isdigit(), "".isdigit(), "/".join("ab"), "x".join([])])
""",
}


def in_python(program):
    names = {}
    exec(program, names)
    return str(names["r"])


@pytest.mark.quick
@pytest.mark.parametrize("name", PROGRAMS)
def test_as_in_python(riffle, name):
    printed = riffle.run(PROGRAMS[name] + "print(r=str(r))").ok().printed
    assert printed["r"] == in_python(PROGRAMS[name])


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_tabs_and_other_line_ends(riffle, line_end):
    job = PROGRAMS["functions"].replace("    ", "\t") + "if r:\n\tprint(r=str(r))\n\t"
    printed = riffle.run(job.replace("\n", line_end)).ok().printed
    assert printed["r"] == in_python(PROGRAMS["functions"])


ON_ARRAYS = """
src, out = open("in.h5"), create("out.h5")
def standardized(x, keep=None):
    if keep is not None:
        x = x[keep]
    return x - min(x) if x.ndim == 1 and len(src["c0"]) > 1 else x
columns = {name: src[name][:] for name in [f"c{i}" for i in range(12)]}
keep = ones(len(columns["c0"]), bool)
for x in list(columns.values())[:2]:
    keep &= x > 10
for name, x in columns.items():
    out[name.upper()] = standardized(x, keep=keep)
    print(**{f"{name}_max": max(x)})
out["table"] = stack([x for name, x in columns.items() if not name.endswith("1")], axis=1)
out["counted"] = array(range(4)) * range(4)
for i, edge in enumerate(linspace(0, 90, 4)):
    if edge > 0:
        out[f"below/{i}"] = count_nonzero(columns["c3"] < edge)
print(found=50 in columns["c0"], absent=500 in columns["c0"], among=max(keep * 1) in [0, 1])
"""


@pytest.mark.parametrize(
    "setup", as_params(Setup(), Setup(ranks=3, batch_rows=7), cuda_setup(2, rows=100))
)
def test_loops_over_arrays(riffle, setup):
    rng = np.random.default_rng(1)
    riffle.write("in.h5", **{f"c{i}": rng.permutation(100) for i in range(12)})
    check_job(riffle, ON_ARRAYS, [setup])


def test_generators_of_arrays_fold_as_in_python(riffle):
    riffle.write("in.h5", a=[1, 2, 3], b=[10, 20, 30])
    job = """src = open("in.h5")
print(total=sum(src[n][:] for n in "ab"), some=any(max(src[n]) > 5 for n in "ab"))
print(every=all(max(src[n]) > 5 for n in "ab"), turns=[i for i in range(max(src["a"]))])
"""
    expected = {"total": [11, 22, 33], "some": True, "every": False, "turns": [0, 1, 2]}
    assert riffle.run(job).ok().printed == expected


def test_walking_groups_and_attributes(riffle):
    with h5py.File(riffle.write("in.h5", **{"a/b/x": [1, 2], "a/y": [3], "z": [4, 5]}), "a") as f:
        f["a"].attrs.update(units="m", scale=2)
    job = """src = open("in.h5")
groups, totals = [src], {}
for group in groups:
    for item in group.values():
        if isinstance(item, Group):
            groups.append(item)
        elif isinstance(item, Dataset):
            totals[item.name] = sum(item)
def scaled(y, b, scale=1, **others): return y[0] * scale + len(b)
attrs = src["a"].attrs
print(**totals, scaled=scaled(**src["a"], **attrs), names=sorted(src, reverse=True))
print(found=["a/b" in src, "q" in src.keys(), bool(src.attrs)], got=attrs.get("offset", 7))
"""
    assert riffle.run(job, ranks=2).ok().printed == {"/z": 9, "/a/y": 3, "/a/b/x": 3} | {
        "scaled": 7,
        "names": ["z", "a"],
        "found": [True, False, False],
        "got": 7,
    }


PRELUDE = 'x = open("in.h5")["x"][:]\n'
# name: (the job from line 2, "line:column" of the error, a pattern for its message)
WRONG = {
    "array in if": ("y = 1 if x > 0 else 2", "2:12", r"where\("),
    "array in list": ("x in [1, 2]", "2:3", "isin"),
    "loop over rows": ("for v in x: pass", "2:10", "too many rows"),
    "loop over a number": ("for v in 3: pass", "2:10", "range"),
    "recursion": ("def f(): g()\ndef g(): f()\nf()", "3:10", "recursion"),
    "unbound local": ("n = 0\ndef f():\n  n += 1\nf()", "4:3", "local"),
    "leaked local": ("def f(): inside = 1\nf(); inside", "3:6", "not defined"),
    "missing argument": ("def f(a, b): pass\nf(1)", "3:1", "'b'"),
    "extra argument": ("def f(a): pass\nf(1, 2)", "3:6", "too many"),
    "misspelt keyword": ("def f(scale): pass\nf(scal=1)", "3:3", "mean 'scale'"),
    "keyword twice": ("dict(a=1, **{'a': 2})", "2:11", "twice"),
    "keyword and position": ("def f(a): pass\nf(1, a=2)", "3:6", "twice"),
    "double star of a list": ("print(**[1])", "2:7", "dict"),
    "star operand": ("y = x + * 2", "2:9", r"expected an expression, not '\*'"),
    "star alone": ("y = *[1]", "2:5", "expected an expression"),
    "default order": ("def f(a=1, b): pass", "2:12", "default"),
    "break outside": ("for i in []:\n  def f(): break", "3:12", "outside a loop"),
    "return outside": ("return 1", "2:1", "outside a function"),
    "no block": ("if x:\ny = 1", "2:5", "indented block"),
    "no block at the end": ("for i in []:", "2:12", "indented block"),
    "no colon": ("if 1\n  y = 1", "2:5", "':'"),
    "bad dedent": ("if 1:\n    y = 1\n  y = 2", "4:3", "no enclosing block"),
    "tabs and spaces": ("if 1:\n\ty = 1\n        y = 2", "4:9", "tabs"),
    "stray else": ("else: pass", "2:1", "no 'if'"),
    "dict resized": ("d = {1: 1}\nfor k in d: d[k + 1] = 1", "3:10", "changed size"),
    "misspelt key": ("{'mass': 1}['mas']", "2:13", "mean 'mass'"),
    "list holds itself": ("a = []; a.append(a); print(a=a)", "2:28", "holds itself"),
    "two such lists": ("a, b = [], []; a += [a]; b += [b]; a == b", "2:38", "holds itself"),
    "unequal zip": ("list(zip('a', 'bc', strict=True))", "2:1", "differ in length"),
}


@pytest.fixture
def rows(riffle):
    riffle.write("in.h5", x=np.arange(2000))


@pytest.mark.usefixtures("rows")
@pytest.mark.parametrize("name", WRONG)
def test_refusal(riffle, name):
    job, place, pattern = WRONG[name]
    message = riffle.run(PRELUDE + job).fails(2, f"job.rf:{place}: error:").stderr
    assert re.search(pattern, message.splitlines()[0]), message


@pytest.mark.usefixtures("rows")
@pytest.mark.parametrize(("mistake", "code"), [("v + nope", 2), ("v[v + 1]", 1)])
def test_an_error_in_a_function_names_the_calls(riffle, mistake, code):
    job = f"def inner(v):\n  return {mistake}\ndef outer():\n  return 1 + inner(x)\n"
    result = riffle.run(PRELUDE + job + "print(y=sum(outer()))", ranks=2).fails(code, "job.rf:3:")
    assert re.findall(r"called from job\.rf:(\d+:\d+)", result.stderr) == ["5:14", "6:13"]
