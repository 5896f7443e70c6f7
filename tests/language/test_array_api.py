"""Corners of the Array API's functions in jobs, against plain NumPy."""

import itertools

import numpy as np
import pytest

from inputs import DTYPES
from plain_python import as_printed, run_in_python

pytestmark = pytest.mark.quick

PRELUDE = """x, cube, names, table = src["x"][:], src["cube"][:], src["names"][:], src["table"][:]
v, one, none, kept = x[:, 0], array(2.5), zeros((0, 3)), x[x[:, 0] > 3]
"""

# Expressions, separated by semicolons.
ANSWERED = {
    "creation": """
        eye(0); eye(2, 0); eye(3, k=-1); eye(2, 3, 9, bool); identity(2, int8); tril(none);
        triu(cube, -1); tril(v); tril(x > 3, 10**12); zeros_like(x, shape=2);
        full_like(x, 3, shape=(1, 2)); empty(()).shape; asarray(x, copy=False);
        array(x, float32, copy=None); reshape(x, -1, copy=True); x.reshape(2, 6, copy=False);
        arange(3 - 2**63, -(2**63), -(2**62)); arange(2**64 - 3, 2**64 - 1, 7, dtype=uint64);
        arange(1 - 2**63, 1e16, -(2**61)); arange(1, 1e38, 1e39, dtype=float32); eye(2, k=-(2**65))
    """,
    "broadcasting": """
        broadcast_to(one, ()); broadcast_to(1, 2); broadcast_to(x[:1], (0, 3));
        broadcast_to(none, (2, 0, 3)); broadcast_to(kept, (2, *kept.shape));
        broadcast_to(names, (2, 2)); broadcast_to(table[:, None], (2, 3))["b"];
        broadcast_arrays(names[:, None], v)[0]; broadcast_arrays(one, 1)[1];
        len(broadcast_arrays()); broadcast_shapes(); broadcast_shapes(3, (2, 1));
        broadcast_shapes((len(v[v > 8]),), (5,)); broadcast_shapes((0, 1), (1, 1, 4));
        len(meshgrid()); meshgrid(v)[0]; meshgrid(x, one, [])[1]; meshgrid(v, [1, 2], v)[2];
        meshgrid(v, [1, 2], v, sparse=True, copy=False)[2]
    """,
    "axes": """
        x.mT; matrix_transpose(cube); none.mT; permute_dims(one, ()); permute_dims(cube);
        concat([x, none]); concat((x, one), axis=None); unstack(v); unstack(kept);
        unstack(cube, axis=-2); len(unstack(none)); unstack(x, axis=1); unstack(names[None])[0]
    """,
    "indexing": """
        x[True]; x[False]; one[True]; one[array(False)]; x[:, True, 1]; x[..., False];
        x[True, :, [0, 2]]; x[0, True]; x[max(v) > 3]; names[True]; x[zeros(0, bool)];
        x[True, True]; cube[..., :0][cube[..., 0] > 4];
        x[zeros((4, 0), bool)]; x[zeros((0, 3), bool)]; x[:, zeros(0, bool)];
        cube[:, cube[0] > 4]; cube[1, cube[0] > 4]; cube[[0], cube[0] > 4]; cube[None, cube > 20];
        cube[..., None, cube[0] % 2 == 0]; cube[cube[..., 0] > 9, [1]];
        cube[:, [[True, False, False, True]] * 3]; table[None][:, table["a"] > 0]["b"]
    """,
    "products": """
        tensordot(one, 2, 0); tensordot(one, x, 0); tensordot(x, one, 0); tensordot(v, v, 0);
        tensordot(v, v, 1); tensordot(none, none, (0, 0)); tensordot(none, x, (1, 1));
        tensordot(none.T, none, 1); tensordot(x, none, (1, 1)); tensordot(x > 3, x < 5, (0, 0));
        tensordot(cube, x, ([1, 2], [1, 0])); tensordot(x, cube, (range(2), [2, 1]));
        tensordot(cube[None, None], cube[None], ([2], [1])); tensordot(kept, kept);
        vecdot(v, v); vecdot(none, none); vecdot(none, none, axis=0); vecdot(x.T, cube, axis=-2);
        vecdot(x, cube, axis=1); vecdot(x[:, None], x); vecdot(x > 3, x < 9); dot(x, cube);
        cube[:, None] @ cube.mT; x[0] @ cube; none @ cube; none.T @ none
    """,
    "statistics": """
        var(x, correction=1); std(x, axis=1, correction=1.0); var(x, ddof=0.5); var(x, ddof=-1.5);
        std(x, axis=0, correction=1.5); var(x, axis=1, ddof=2.5, keepdims=True); var(v, ddof=4.5);
        nanvar(where(x > 3, x, nan), axis=0, ddof=2.5); var(x, ddof=mean(v));
        linalg.vector_norm(x, ord=1); linalg.vector_norm(cube, axis=(0, 2), ord=inf, keepdims=True);
        linalg.vector_norm(cube); linalg.vector_norm(one); linalg.vector_norm(x, axis=-1, ord=0)
    """,
    "sets": """
        unique_values(one); unique_all(one).inverse_indices; unique_all(none).inverse_indices;
        unique_counts([nan, 1, nan, 1]).counts; unique_inverse(names)[1]; len(unique_all(x))
    """,
}
# With part of the message. NumPy refuses them too.
REFUSED = {
    "broadcast_to(x, (3,))": "shape (4, 3) cannot be broadcast to the shape (3,)",
    "broadcast_to(x, (1, 3))": "cannot be broadcast to",
    "broadcast_to(kept, (4, 3))": "the lengths do not match",
    "broadcast_shapes(2, 3)": "lengths do not match",
    "broadcast_arrays(x, v)": "cannot be broadcast together",
    "meshgrid(v, indexing='yx')": 'must be "xy" or "ij"',
    "v.mT": "at least 2 dimensions",
    "unstack(one)": "not one value",
    "tril(one)": "needs a matrix",
    "eye(-1)": "cannot be negative",
    "asarray(x, float32, copy=False)": "without a copy",
    "array([1], copy=False)": "without a copy",
    "tensordot(x, x, 1)": "axis 1 of the shape (4, 3) and axis 0 of (4, 3)",
    "tensordot(x, v)": "cannot sum over 2 axes",
    "tensordot(x, x, ([0], [0, 1]))": "as many axes",
    "tensordot(x, kept, (0, 0))": "the lengths do not match",
    "vecdot(x, x[:, :1])": "lengths differ",
    "vecdot(v[:1], kept[:, 0])": "the lengths do not match",
    "var(x, ddof=1, correction=1)": "not both",
    "cube[:, x > 0]": "a mask of shape (4, 3) does not fit",
    "x[zeros((3, 0), bool)]": "the lengths do not match",
    "iinfo(float32)": "needs an integer dtype",
    "finfo(int8)": "needs a float dtype",
    "isdtype(int8, 'integer')": "not 'integer'",
    "can_cast(1, int8)": "not an int",
    "unique_counts(x).count_": "no attribute 'count_'",
}


@pytest.fixture(autouse=True)
def source(riffle):
    table = np.array([(0, 1.5), (7, 2.5)], [("a", "i4"), ("b", "f8")])
    x, cube = np.arange(12).reshape(4, 3), np.arange(24).reshape(2, 3, 4)
    riffle.write("in.h5", x=x, cube=cube, names=np.array([b"bb", b"a"]), table=table)


def job_of(program):
    return f'src, out = open("in.h5"), create("out.h5")\n{PRELUDE}{program}'


@pytest.mark.parametrize("area", ANSWERED)
def test_answered(riffle, area):
    expressions = [text.strip() for text in ANSWERED[area].split(";")]
    program = "\n".join(f'out["{i}"] = array({text})' for i, text in enumerate(expressions))
    expected = run_in_python(PRELUDE + program, riffle.folder, out={})["out"]
    found = riffle.run(job_of(program)).ok().datasets()
    for i, text in enumerate(expressions):
        ours, numpys = np.asarray(found[f"/{i}"]), expected[str(i)]
        assert ours.shape == numpys.shape, text
        if numpys.dtype.kind == "S":
            assert ours.tolist() == numpys.tolist(), text
        else:
            np.testing.assert_allclose(ours, numpys, rtol=1e-15, err_msg=text, strict=True)


@pytest.mark.parametrize("expression", REFUSED)
def test_refused(riffle, expression):
    with pytest.raises((AttributeError, IndexError, TypeError, ValueError)):
        run_in_python(PRELUDE + expression, riffle.folder)
    result = riffle.run(job_of(f'out["y"] = {expression}'))
    assert result.code in (1, 2) and REFUSED[expression] in result.stderr, str(result)


def test_questions_about_dtypes(riffle):
    names = [f"np.{name}" for name in DTYPES]
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "numeric", "real floating"]
    questions = ["result_type(x, 1.5).name", "result_type(1, True).name", "result_type('u1').name"]
    for a, b in itertools.product(names, names):
        rules = "('no', 'equiv', 'safe', 'same_kind', 'unsafe')"
        questions += [f"result_type({a}, {b}).name", f"[can_cast({a}, {b}, r) for r in {rules}]"]
    for a in names:
        questions += [f"[result_type({a}, weak).name for weak in (True, 300, 1.5)]"]
        questions += [f"[isdtype({a}, k) for k in {kinds} + [('complex floating', int8)]]"]
        if "int" in a:
            questions += [f"iinfo({a}).{field}" for field in ("bits", "min", "max", "dtype.name")]
        if "float" in a:
            fields = "bits min max eps tiny smallest_normal smallest_subnormal eps.dtype.name"
            questions += [f"finfo({a}).{field}" for field in fields.split()]
    listed = f"[{', '.join(questions)}]"
    expected = run_in_python(f"{PRELUDE}answers = {listed}", riffle.folder)["answers"]
    printed = riffle.run(job_of(f"print(answers={listed})")).ok().printed["answers"]
    for question, ours, numpys in zip(questions, printed, expected, strict=True):
        assert (type(numpys)(ours) if "finfo" in question else ours) == as_printed(numpys), question


def test_descending_strings_keep_the_order_of_equals(riffle):
    job = 'words = array(["b", "", "ab", "b", "a"])\n'
    job += "print(order=argsort(words, descending=True), words=sort(words, descending=True))"
    printed = riffle.run(job).ok().printed
    assert printed == {"order": [0, 3, 2, 4, 1], "words": ["b", "b", "ab", "a", ""]}


def test_unstack_refuses_to_make_an_array_of_each_of_many_rows(riffle):
    riffle.run("parts = unstack(arange(10**9))").fails(2, "at most 8192 arrays")
