"""Python's built-in functions give Python's values and types on Python's numbers."""

import itertools
import math

import numpy as np
import pytest

pytestmark = pytest.mark.quick

NUMBERS = [True, False, 0, 3, -7, 2**53 + 1, 0.0, -0.0, 0.1, -2.5, 3.0, math.inf, math.nan]
# Makes a number of the same type and value that is not known while the job is planned.
LATE = """unit = max(open("in.h5")["unit"])
def late(v):
    return v & bool(unit) if isinstance(v, bool) else v * int(unit)
"""


def check(riffle, expressions):
    """repr() tells apart the types, NumPy's scalars, and the two zeros."""
    expected = {}
    for expression in expressions:
        try:
            names = {"late": lambda v: v, "inf": math.inf, "nan": math.nan, "np": np}
            expected[expression] = repr(eval(expression, names))
        except (ArithmeticError, ValueError):
            continue
    assert len(expected) > len(expressions) / 2
    riffle.write("in.h5", unit=[1, 1])
    result = riffle.run(f"{LATE}print(found=[repr(v) for v in [{', '.join(expected)}]])").ok()
    found = dict(zip(expected, result.printed["found"], strict=True))
    assert {e: (found[e], expected[e]) for e in expected if found[e] != expected[e]} == {}
    return result


@pytest.mark.parametrize("spelling", ["({})", "late({})"])
def test_functions_of_one_number(riffle, spelling):
    calls = ["abs({})", "round({})", "round({}, 1)", "round({}, ndigits=-1)", "round({}, None)"]
    calls += ["int({})", "float({})", "bool({})", "pow({}, 1)", "divmod({}, 2)", "divmod(7.5, {})"]
    check(riffle, [call.format(spelling.format(v)) for call in calls for v in NUMBERS])


@pytest.mark.parametrize("spelling", ["({})", "late({})"])
def test_functions_of_several_numbers(riffle, spelling):
    calls = ["min({}, {})", "max([{}, {}])", "max(v for v in ({}, {}))", "sum(({}, {}))"]
    calls += ["sum([{}], start={})", "any([{}, {}])", "all([{}, {}])"]
    pairs = itertools.product([True, 3, -7, 3.0, 0.0, -0.0, math.nan], repeat=2)
    check(riffle, [call.format(spelling.format(a), b) for a, b in pairs for call in calls])


def test_other_arguments(riffle):
    expressions = """sum([]); any([]); all(()); sum(range(5)); max(range(2, 9, 3)); min(4, 2, 3)
        sum([2**62, 2**62, 2**62]); max([2**70, 1]); abs(-2**70); round(1e20); round(2**100, -25)
        max("a", "b"); min("hello"); any([0, None, "a"]); all([1, {}]); sorted([-3, 2], key=abs)
        sum([0.5] * 200_000); max(late(1), 2**70); round(late(4 * 10**18), -19); round(5, -99)
        np.abs(-2); np.round(2.675, 2); np.sum([1, 2]); np.max([1, 2.5]); np.any([0, 1])
        np.max([[1, 5], [2, 0]], 1)[1]; np.sum([np.arange(3), np.arange(3)]); abs(np.int8(-2))"""
    check(riffle, [part.strip() for line in expressions.splitlines() for part in line.split(";")])


def test_powers_of_floats(riffle):
    check(
        riffle, [f"pow({base}, {n})" for base in (10.0, 0.1, 7.4) for n in [0.5, *range(-30, 30)]]
    )


def hard_to_round(rng, digits):
    """Decimal ties and their neighbours, from the smallest to those beyond a float's precision."""
    for size in (1, 10, 10**4, 10**9, 10**14, 2**52, 2**53, 2**55):
        tie = float(f"{rng.choice([-1, 1]) * int(rng.integers(size))}.5e{-digits}")
        yield from (tie, math.nextafter(tie, rng.choice([-math.inf, math.inf])))


@pytest.mark.parametrize("spelling", ["{!r}", "late({!r})"])
def test_rounding_is_exact(riffle, spelling):
    rng = np.random.default_rng(0)
    places = [-22, -9, -2, -1, 0, 1, 2, 3, 7, 15, 22]
    cases = [(v, digits) for digits in places for v in hard_to_round(rng, digits)]
    cases += itertools.product([2.675, -0.04, 5e-324, 1.5e308, 50.0, 50.5, 5e22], [-23, -2, 2, 330])
    cases += itertools.product([5, 15, -15, -25, 149, 150, 2**62 + 1], [-1, -2, -18])
    check(riffle, [f"round({spelling.format(v)}, {digits})" for v, digits in cases])


def test_results_stay_weak_and_cost_no_pass(riffle):
    riffle.write("in.h5", x=np.float32([0.1, 0.2, -1]))
    job = """x = open("in.h5")["x"][:]
n, m = len(x[x > 0]), float(mean(x))
numbers = [abs(m), round(m, 2), round(n, -1), max(x.shape), min(n, 9), sum([n, 1]), max([m, 0.5])]
print(dtypes=[(x * number).dtype for number in numbers], numbers=numbers)"""
    result = riffle.run(job).ok()
    assert result.printed["dtypes"] == ["float32"] * 7
    assert result.printed["numbers"][1:] == [-0.23, 0, 3, 2, 3, 0.5]
    assert len(result.report["passes"]) == 1


def test_imported_names_are_numpys(riffle):
    job = "from numpy import sum, abs\nprint(a=sum([[1, 2], [3, 4]], 0), b=repr(abs(-1)))"
    assert riffle.run(job).ok().printed == {"a": [4, 6], "b": "np.int64(1)"}


@pytest.mark.parametrize(
    ("expression", "code", "phrases"),
    [
        ("sum([arange(2), arange(2)])", 2, ["sum(item for item in items)", "np.sum(items)"]),
        ("min([(1, 2), (0, 3)])", 2, ["min(item for item in items)", "np.min(items)"]),
        ("any([[0], [0]])", 2, ["any(item for item in items)", "np.any(items)"]),
        ("sum([1, 2], 0)", 2, ["sum(a, start=b)", "np.sum(a, axis=b)"]),
        ("max((1, 2), (3, 0))", 2, ["max(iter([a, b]))", "maximum(a, b)", "np.max(a, axis=b)"]),
        ("max([])", 2, ["no items"]),
        ("round(1.7e308, -308)", 2, ["too large"]),
        ("round(late(nan))", 1, ["cannot convert nan"]),
        ("abs(late(-2**63))", 1, ["limited to 64 bits"]),
    ],
)
def test_refusals(riffle, expression, code, phrases):
    riffle.write("in.h5", unit=[1, 1])
    riffle.run(f"{LATE}print(v={expression})").fails(code, *phrases)
