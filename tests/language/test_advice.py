"""The code that a message offers gives NumPy's result, and a guess never changes the meaning."""

import builtins
import difflib
import math
import re

import numpy as np
import pytest

from harness import ROOT
from plain_python import run_in_python

pytestmark = pytest.mark.quick

RNG = np.random.default_rng(0)


def whole(*shape):
    return RNG.integers(-9, 10, shape)


def message_for(riffle, job):
    result = riffle.explain(job).fails(2)
    return result.stderr


def defining(riffle, variables):
    """The lines of a job, or of Python, that give it those variables."""
    arrays = {name: value for name, value in variables.items() if isinstance(value, np.ndarray)}
    riffle.write("in.h5", **arrays)
    lines = [
        f"{n} = src['{n}'][:]" if n in arrays else f"{n} = {v!r}" for n, v in variables.items()
    ]
    return "\n".join([*lines, "def f(item): return item * 2", ""])


def results_of(riffle, setup, ours, numpys):
    """Pairs of arrays from our code and from NumPy's, which may be statements and then a value."""
    *statements, value = numpys.split("; ")
    program = "\n".join([setup, *statements, f"result = {value}"])
    expected = run_in_python(program, riffle.folder)["result"]
    expected = expected if isinstance(expected, tuple) else [expected]
    job = f"""src, out = open('in.h5'), create('out.h5')
{setup}result = {ours}
for i, part in enumerate(result if isinstance(result, tuple) else [result]): out[str(i)] = part"""
    found = riffle.run(job, "--overwrite").ok().datasets()
    return zip(found.values(), map(np.asarray, expected), strict=True)


def check(riffle, setup, ours, numpys):
    for found, expected in results_of(riffle, setup, ours, numpys):
        assert found.shape == expected.shape
        assert found.dtype == expected.dtype
        if found.dtype.kind == "f":
            tolerance = 4e-6 if found.dtype == "f4" else 2e-13
            np.testing.assert_allclose(found, expected, rtol=tolerance, err_msg=ours)
        else:
            np.testing.assert_array_equal(found, expected, err_msg=ours)


def test_each_name_that_jobs_lack_gets_its_advice(riffle):
    table = (ROOT / "src/lang/registry/advice.c").read_text().split("absent[] = {")[1]
    rows = re.findall(r'\{" ([\w ]+) ",\s+"([^"\\]+)', table.split("\n};")[0])
    assert any("eigh" in names for names, _ in rows)
    for names, advice in rows:
        for name in names.split():
            owner = "np.linalg" if hasattr(np.linalg, name) else "np"
            assert advice in message_for(riffle, f"{owner}.{name}"), name


SQUARE = whole(3, 3)
# What is refused, what it stands for in NumPy, and the pattern of the code in its message.
HABITS = [
    ("not x", "logical_not(x)", r"write (.*)"),
    ("not mask", "logical_not(mask)", r"write (.*)"),
    ("a and b", "logical_and(a, b)", r"write (.*), or"),
    ("a or b", "logical_or(a, b)", r"write (.*), or"),
    ("-mask", "logical_not(mask)", r"write (.*), or"),
    ("max(a, b)", "maximum(a, b)", r"write (.*) to compare"),
    ("min(items)", "np.min(items)", r"or (np\S*)"),
    ("sum(items)", "a + b", r"write (.*) to take each"),
    ("x in values", "isin(x, values)", r"write (.*), or"),
    ("len(s.replace('', new))", "len(s.replace('', new))", r"write (.*)"),
    ("ones((3, 2, 2)) * v", "v.reshape(3, 1, 1)", r"write (.*)"),
    ("put_rows(base, mask, rows)", "base[mask] = rows; base", r"write (.*)"),
]


@pytest.mark.parametrize(("refused", "numpys", "pattern"), HABITS, ids=[h[0] for h in HABITS])
def test_advice_for_a_habit(riffle, refused, numpys, pattern):
    variables = {"x": SQUARE, "a": SQUARE, "b": SQUARE.T * 2, "mask": SQUARE > 0, "v": SQUARE[0]}
    variables |= {"value": 2.5, "values": [0, 1, 3], "s": "abc", "new": "--", "rows": 50}
    setup = defining(riffle, variables | {"base": SQUARE}) + "items = [a, b]\n"
    ours = re.search(pattern, message_for(riffle, f"src = open('in.h5')\n{setup}{refused}"))[1]
    check(riffle, setup, f"len({ours})" if refused.startswith("len") else ours, numpys)


def real_names():
    """What Python and NumPy have that is spelt nearly like something in a job."""
    sources = "".join(path.read_text() for path in (ROOT / "src/lang").rglob("*.c"))
    ours = set(re.findall(r'^    \{"(\w+)",', sources, re.M))
    numpys = np.__all__  # other packages add names to the module
    owners = {"": numpys + dir(builtins) + dir(math), "np.": numpys, "ones(1).": dir(np.ndarray)}
    for prefix, names in owners.items():
        for name in set(names) - ours:
            if name.islower() and difflib.get_close_matches(name, ours, 1, cutoff=0.8):
                yield prefix + name


def test_a_real_name_gets_no_guess(riffle):
    names = [*real_names(), "bin", "tau", "ones(1, 'float128')", "'a'.partition"]
    names += ["default_rng(0).power", "np.strings.add", "np.record", "np.strings.partition"]
    assert len(names) > 30
    pattern = "did you mean|without the dot|topk"
    assert [name for name in names if re.search(pattern, riffle.explain(name).stderr)] == []


@pytest.mark.parametrize(
    ("slip", "meant"),
    [("sqrtt", "sqrt"), ("np.concatinat", "concatenate"), ("ones(1, 'flaot32')", "float32")],
)
def test_a_slip_gets_one(riffle, slip, meant):
    assert f"did you mean '{meant}'?" in message_for(riffle, slip)
