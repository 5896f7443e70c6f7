"""split(), delete(), insert(), pad() and their kin, against NumPy."""

import numpy as np
import pytest

from plain_python import as_printed, run_in_python
from setups import Setup, as_params

EXPRESSIONS = """split(x, 3); split(x, [1, -1, 9]); split(x, array([2]), 1); array_split(x, 4)
    array_split(kept, 3); array_split(v, 9); vsplit(x, 2); hsplit(x, 2); hsplit(v, [2])
    atleast_1d(1); atleast_1d(x, v); atleast_2d(2.5, v, x); atleast_2d([1, 2]); atleast_1d(x.max())
    delete(x, 2, 1); delete(x, -1, 0); delete(x, [0, -1, 0], 1); delete(x, (1, 4), 0); delete(x, 5)
    delete(kept, 0, 0); delete(x, v > 2, 0); delete(x, [], 1); delete(v, v.argmax())
    delete(cube, v[:2] % 2, 2); insert(x, 0, 1, 1); insert(x, 4, v, 1); insert(x, -1, x[0], 0)
    insert(v, 2, [7.5, 8]); insert(x, 3, 9); insert(cube, 1, [5, 6], 1); insert(kept, 1, 0, 0)
    insert(cube, 1, x[:2, :2], 0); insert(kept, 1, kept[:, 0], 1)
    pad(x, 1); pad(x, (0, 2), constant_values=-1)
    pad(kept, [[1, 0], [2, 3]], constant_values=(7, 8))
    pad(cube, [[1], [0], [2]], 'edge'); pad(x, (9, 13), 'wrap'); pad(x, (9, 13), 'reflect')
    pad(kept, (13, 9), 'symmetric'); pad(x[:1], 2, 'reflect'); pad(v, 0); pad(v[:0], 1)
    argwhere(x > 20); argwhere(v); argwhere(cube < 0)"""
SETUP = "x, v = src['x'][:], src['v'][:]; kept, cube = x[v > 1], x.reshape(6, 2, 2)"


@pytest.fixture(autouse=True)
def source(riffle):
    riffle.write("in.h5", x=np.arange(24).reshape(6, 4), v=np.array([3, 0, 2, 5, 1, 4]))


@pytest.mark.parametrize("setup", as_params(Setup(), Setup(ranks=2, batch_rows=2, table_bytes=16)))
def test_values(riffle, setup):
    texts = [part.strip() for line in EXPRESSIONS.splitlines() for part in line.split(";")]
    program = f"{SETUP}\nfound = {{{', '.join(f'{text!r}: {text}' for text in texts)}}}"
    expected = run_in_python(program, riffle.folder)["found"]
    printed = setup.run(riffle, f"src = open('in.h5')\n{program}\nprint(**found)").ok().printed
    assert printed == {text: as_printed(value) for text, value in expected.items()}


def test_parts_are_views_and_the_rest_are_not(riffle):
    program = f"""{SETUP}
array_split(x, 4)[1][:] = 0; hsplit(x, 2)[1][0] = -1; atleast_2d(v)[0, 1] = 9
pad(v, 0)[0] = delete(v, [])[0] = insert(v, 0, [])[0] = -5"""
    expected = run_in_python(program, riffle.folder)
    printed = riffle.run(f"src = open('in.h5')\n{program}\nprint(x=x, v=v)").ok().printed
    assert printed == {name: expected[name].tolist() for name in "xv"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("split(x, 4)", "a length of 6 does not split into 4"),
        ("array_split(x, 0)", "at least one part"),
        ("vsplit(v, 2)", "cannot split"),
        ("delete(x, [4], 1)", "index 4 is out of range"),
        ("insert(v, 7, 0)", "index 7 is out of range"),
        ("insert(v, [[1]], 0)", "one place, or a list"),
        ("pad(x, -1)", "cannot be negative"),
        ("pad(x, [1, 2, 3])", "a pair for each axis"),
        ("pad(x, 1, 'mode')", "has the modes"),
        ("pad(v[:0], 1, 'edge')", "empty axis"),
    ],
)
def test_refusal(riffle, line, message):
    riffle.run(f"src = open('in.h5')\n{SETUP}\n{line}").fails(2, message)
