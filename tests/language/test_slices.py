"""Every slice of every short length picks what it does in Python."""

import itertools

import numpy as np
import pytest

pytestmark = pytest.mark.quick

LENGTHS = range(4)
STEPS = [None, 1, 2, 3, -1, -2, -3]


def slices_of(length, steps=STEPS):
    bounds = [None, *range(-length - 2, length + 2)]
    return list(itertools.product(bounds, bounds, steps))


def check(riffle, length, slices, setup, part):
    """`part` is a list or an array of what a, b and c pick from 1, 2, 3 and so on."""
    values = list(range(1, length + 1))
    x = np.arange(1, length + 1)
    riffle.write("in.h5", x=x, padded=np.append(x, [0, 0]), zero=[0, 0])
    job = f"""src, n = open("in.h5"), {length}
{setup}
parts = [{part} for a, b, c in {slices}]
print(parts=parts, lengths=[len(part) for part in parts])"""
    printed = riffle.run(job).ok().printed
    got = zip(slices, printed["parts"], printed["lengths"], strict=True)
    wrong = [
        (bounds, picked, count)
        for bounds, picked, count in got
        if picked != values[slice(*bounds)] or count != len(picked)
    ]
    assert not wrong


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize(
    ("setup", "part"),
    [
        ("x = list(range(1, n + 1))", "x[a:b:c]"),
        ("x = range(1, n + 1)", "list(x[a:b:c])"),
        ("x = '123'[:n]", "[int(digit) for digit in x[a:b:c]]"),
        ("x = arange(1, n + 1)", "x[a:b:c]"),
        ("x = src['x']", "x[a:b:c]"),
        ("x = arange(1, n + 1)[None]", "x[:, a:b:c][0]"),
        ("x = src['padded'][:]; x = x[x > 0]", "x[a:b:c]"),
    ],
    ids=["list", "range", "string", "generated", "dataset", "later axis", "filtered"],
)
def test_known_bounds(riffle, length, setup, part):
    check(riffle, length, slices_of(length), setup, part)


@pytest.mark.parametrize("length", [0, 1, 3])
@pytest.mark.parametrize("part", ["x[late(a):b:c]", "x[a:late(b):late(c)]"])
def test_bounds_from_the_data(riffle, length, part):
    setup = """x, zero = src["x"], int(sum(src["zero"]))
def late(bound): return None if bound is None else bound + zero"""
    check(riffle, length, slices_of(length, [None, 2, -1, -2]), setup, part)


def test_bounds_far_beyond_the_ends(riffle):
    far = [None, 0, 2**63 - 1, -(2**63), 10**30, -(10**30)]
    slices = [bounds for bounds in itertools.product(far, repeat=3) if bounds[2] != 0]
    for setup in ("x = src['x']", "x = src['padded'][:]; x = x[x > 0]", "x = [1, 2, 3]"):
        check(riffle, 3, slices, setup, "x[a:b:c]")


def test_assignment_to_slices_of_a_list(riffle):
    program = f"""found = []
for a, b, c in {slices_of(3)}:
    x = [1, 2, 3]
    x[a:b:c] = [7, 8] if c in (None, 1) else [-item for item in x[a:b:c]]
    found.append(x)
"""
    names = {}
    exec(program, names)
    assert riffle.run(program + "print(found=found)").ok().printed["found"] == names["found"]
