"""Assignment and views from Python, against NumPy. Nothing may be left to NumPy."""

import contextlib
import copy
import operator
import pickle
import re
import threading

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf
from random_assignments import Program

pytestmark = pytest.mark.quick


@pytest.fixture(autouse=True)
def no_fallback(monkeypatch):
    monkeypatch.setattr(rf._fallback, "MOST_BYTES", -1)


@pytest.fixture
def undo():
    with contextlib.ExitStack() as stack:
        yield stack


def matrix():
    return np.arange(12.0).reshape(4, 3)


def is_unsure(error):
    return "may or may not have changed" in str(error)


@pytest.mark.parametrize("unsure_views", [False, True])
def test_random_programs_equal_numpy_or_raise(unsure_views, undo):
    compared = raised = 0
    for seed in range(150):
        if seed == 10:  # a GPU would compile kernels for each program
            undo.enter_context(rf.configure(device="cpu"))
        program = Program(1000 + seed, 10, unsure_views)
        text = "\n".join(program.lines)
        variables = {"np": np, "src": {name: rf.asarray(x) for name, x in program.given.items()}}
        try:
            exec(re.sub(r"np\.(as)?array", r"rf.\1array", text), {"rf": rf}, variables)
        except ValueError as error:
            assert is_unsure(error), text
            raised += 1
            continue
        for name in program.names:
            try:
                assert_array_equal(
                    np.asarray(variables[name]), program.variables[name], text, strict=True
                )
                compared += 1
            except ValueError as error:
                assert is_unsure(error), text
                raised += 1
    assert compared > 250
    assert bool(raised) == unsure_views


def test_every_holder_sees_the_change_and_earlier_results_do_not():
    def clear(a):
        a[a > 9] = 0

    def script(x):
        same, column, before = x, x[:, 1], x + 0
        clear(x)
        x[1:3] += 100
        x *= 2
        column[0] = -1
        for other in x.T:
            other -= other.max()
        assert same is x
        return x, column, before

    given = matrix()
    for found, expected in zip(script(rf.asarray(given)), script(matrix()), strict=True):
        assert_array_equal(found, expected)
    assert_array_equal(given, matrix())


@pytest.mark.parametrize(
    "name",
    [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
        "matmul",
    ],
)
def test_in_place_operator(name):
    apply = getattr(operator, f"i{name}")
    expected = np.arange(1, 10, dtype="f4" if name == "truediv" else "i4").reshape(3, 3)
    x, other = rf.array(expected), np.int8([[1, 2, 3]] * 3)
    assert apply(x, other) is x
    assert_array_equal(x.compute(), apply(expected, other), strict=True)


def test_a_scalar_is_replaced_and_not_changed():
    total = before = rf.arange(4).sum()
    total += 0.5
    assert (float(total), int(before)) == (6.5, 6)
    with pytest.raises(TypeError, match="only an array can"):
        before[...] = 1


def test_an_unsure_view_names_the_line_of_the_write():
    x = rf.asarray(matrix()).T * 2
    flat = x.ravel()
    exec(compile("\n\nflat[0] = 5", "prep.py", "exec"))
    assert float(flat[0]) == 5
    with pytest.raises(ValueError, match=r"(?s)assignment on line 3 .*\.copy\(\).*prep.py:3"):
        x + 1


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("x[4] = 1", IndexError),
        ("x[0, [3]] = 1", IndexError),
        ("x[0.5] = 1", IndexError),
        ("x[0] = [1, 2]", ValueError),
        ("x[0] = np.nan", ValueError),
        ("x[0] = 300", OverflowError),
        ("x += 0.5", TypeError),
        ("x[:1] += np.ones((2, 3), 'u1')", ValueError),
        ("np.add(x, 0.5, out=x)", TypeError),
    ],
)
def test_a_mistake_raises_as_in_numpy_and_changes_nothing(statement, error):
    for x in (np.ones((4, 3), "u1"), rf.ones((4, 3), "u1")):
        with pytest.raises(error):
            exec(statement)
        assert x.sum() == 12


def test_what_is_read_only_refuses(tmp_path):
    given = matrix()
    given.flags.writeable = False
    for x in (rf.asarray(given), rf.asarray(given)[1:].T):
        with pytest.raises(ValueError, match="read-only"):
            x[0] = 1
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["x"] = given
    dataset = rf.open(tmp_path / "in.h5")["x"]
    with pytest.raises(OSError, match="dataset"):
        np.putmask(dataset, dataset > 1, 0)
    for x in (rf.array(given), rf.asarray(given).copy(), dataset[:]):
        x[0] = 1
        assert x.sum() == dataset[1:].sum() + 3


def test_a_buffer_may_be_filled_again(monkeypatch):
    monkeypatch.setattr(rf._sources, "LARGEST_COPY_BYTES", 0)
    x, buffer = rf.zeros((3, 2)), np.zeros(2)
    for i in range(3):
        buffer[:] = i
        x[i] = buffer
        x[i] += buffer
    assert x.tolist() == [[0, 0], [2, 2], [4, 4]]


CHANGES = [
    "np.add(x, y, out=x)",
    "np.sqrt(y, out=x, where=y > 3)",
    "np.divmod(y, 5, out=(None, x))",
    "np.multiply(y[:, 0], 2, out=x[:, 1])",
    "np.maximum.accumulate(y, out=x)",
    "np.clip(y, 2, 5, out=x)",
    "y.clip(2, 5, out=x)",
    "np.sum(y, axis=0, out=x[0])",
    "x += y",
    "np.add.at(x, y[:, 0].astype(int) % 2, y)",
    "np.minimum.at(x, (y[:, 0].astype(int) % 2, 1), -y[:, 1])",
    "np.copyto(x, y, where=y > 3)",
    "np.putmask(x, y > 3, y)",
    "np.put_along_axis(x, y.argmax(1)[:, None], 0, 1)",
    "x[...] = y; x.sort(0); x[0].fill(7); np.fill_diagonal(x, -1); x.put([-1], 9)",
    "x[0] = np.nan; assert np.nan_to_num(x, copy=False) is x",
]


@pytest.mark.parametrize("target", [np.array, rf.array])
@pytest.mark.parametrize("statement", CHANGES)
def test_numpys_ways_to_change_an_array(statement, target):
    expected, x = matrix(), target(matrix())
    exec(statement, {"np": np, "x": expected, "y": matrix()[::-1]})
    exec(statement, {"np": np, "x": x, "y": rf.asarray(matrix()[::-1])})
    assert_array_equal(np.asarray(x), expected)


def test_what_numpy_changes_for_us_is_assigned(monkeypatch):
    monkeypatch.setattr(rf._fallback, "MOST_BYTES", 100)
    x = rf.arange(5)
    np.multiply.at(x[1:], [1, 1], 3)
    assert x.tolist() == [0, 1, 18, 3, 4]


def test_shuffle():
    for x in (np.arange(30), rf.arange(30)):
        rf.default_rng(1).shuffle(x)
        assert x.tolist() == rf.default_rng(1).permutation(30).tolist()


def test_copies_and_pickles_are_on_their_own():
    x = rf.array(matrix())
    x[0] = 1
    pair = x, x[1:]
    for whole, part in (
        pickle.loads(pickle.dumps(pair)),
        copy.deepcopy(pair),
        map(copy.copy, pair),
    ):
        row = whole[2]
        whole[1:] = 0
        assert (whole.sum(), row.sum(), part.sum(), x.sum()) == (3, 0, 63, 66)


def test_views_that_part_ways_refuse_writes(monkeypatch):
    x, alone = rf.arange(4), rf.arange(4)
    view = x[1:]
    x[1] = 7
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(rf._context, "_current", rf._context.new_context())
        alone[0] = 5
        for one in (x, view):
            with pytest.raises(ValueError, match="could not follow a change"):
                one[0] = 1
    alone[1] = 5
    with pytest.raises(ValueError, match="could not follow a change"):
        view[:1] += 1
    assert (view.tolist(), alone.tolist()) == ([7, 2, 3], [5, 5, 2, 3])


def test_one_thread_writes_while_another_reads():
    x = rf.zeros(3, int)
    view, seen = x[1:], []
    reader = threading.Thread(target=lambda: seen.extend(int(view[0]) for _ in range(50)))
    reader.start()
    for i in range(200):
        x[:] = i
    reader.join()
    assert (seen, view.tolist()) == (sorted(seen), [199, 199])


@pytest.mark.filterwarnings("ignore:you are shuffling")
def test_numpys_shuffle_never_loses_a_row():
    for shuffle in np.random.default_rng(0).shuffle, np.random.RandomState(0).shuffle:
        with pytest.raises(ValueError, match="has lost a row"):
            shuffle(rf.array(matrix()))
    numbers, expected = rf.arange(6), np.arange(6)
    np.random.default_rng(0).shuffle(numbers)
    np.random.default_rng(0).shuffle(expected)
    assert_array_equal(numbers, expected)
    for x in matrix(), rf.array(matrix()):
        x[0] = x[1]
        x[1] = x[0]
        assert_array_equal(x, matrix()[[1, 1, 2, 3]])
