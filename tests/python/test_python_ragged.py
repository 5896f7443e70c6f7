"""Ragged arrays and reduceat from Python, against lists and NumPy."""

import itertools
import pickle

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

rf = pytest.importorskip("riffle")

pytestmark = pytest.mark.quick

ROWS = [[3, 1, 2], [], [5], [4, 4, 9, 0, 7], []]


def test_computing_persisting_and_pickling():
    r = rf.ragged(np.concatenate(ROWS).astype(np.int16), [0, 3, 3, 4, 9, 9])
    assert isinstance(r, rf.Ragged) and repr(r) == "<riffle.Ragged shape=(5, None), dtype=int16>"
    assert (r.shape, r.ndim, r.size, r.dtype, len(r)) == ((5, None), 2, 9, np.int16, 5)
    for same in (
        r,
        r.persist(),
        pickle.loads(pickle.dumps(r)),
        rf.ragged(ROWS),
        rf.asarray(r.compute()),
    ):
        assert isinstance(same, rf.Ragged) and same.tolist() == ROWS
    assert [row.tolist() for row in r] == ROWS
    found, total = rf.compute({"rows": r[r > 3]}, r.sum())
    assert [row.tolist() for row in found["rows"]] == [
        [],
        [],
        [5],
        [4, 4, 9, 7],
        [],
    ] and total == 35
    assert rf.ragged([]).tolist() == [] and rf.ragged([[], []]).tolist() == [[], []]


def test_numpys_functions_and_methods():
    r, w = rf.ragged(ROWS), np.arange(5)
    table = rf.record(n=r, half=r / 2)
    names = rf.ragged(rf.asarray(np.array(list("ihgfedcba"))), r.offsets)
    pairs = [
        (np.sqrt(r * r), ROWS),
        (w + r, [[n + i for n in row] for i, row in enumerate(ROWS)]),
        (np.where(r > 3, r, w[:, None]), [[0, 0, 0], [], [5], [4, 4, 9, 3, 7], []]),
        (np.isin(r, [4, 5]), [[n in (4, 5) for n in row] for row in ROWS]),
        (np.divmod(r, 4)[1], [[n % 4 for n in row] for row in ROWS]),
        (np.select([r < 2, r > 5], [-r, w], 6), [[6, -1, 6], [], [6], [6, 6, 3, 0, 3], []]),
        (np.sum(r, axis=-1, where=r > 2, keepdims=True), [[3], [0], [5], [24], [0]]),
        (r.prod(axis=1), [6, 1, 5, 0, 1]),
        (r.argmax(axis=1, initial=-1), [0, -1, 0, 2, -1]),
        (np.median(r[r.lengths > 0], axis=1), [2, 5, 4]),
        (r[r.lengths > 0].max(axis=1), [3, 5, 9]),
        (r[r.lengths > 0, 0], [3, 5, 4]),
        (r[[0, 3]][:, [0, -1]], [[3, 2], [4, 7]]),
        (r[3, 2], 9),
        (rf.arange(10, 20)[r], [[n + 10 for n in row] for row in ROWS]),
        (rf.take(w, r, mode="clip"), [[min(n, 4) for n in row] for row in ROWS]),
        (r[:, : w % 3], [[], [], [5], [], []]),
        (np.take_along_axis(r[[0, 3]], np.array([[2, 1], [4, 0]]), axis=1), [[2, 1], [7, 4]]),
        (rf.sort(r, descending=True), [sorted(row, reverse=True) for row in ROWS]),
        (np.sort(r, axis=None), sorted(itertools.chain(*ROWS))),
        (np.append(r, 8, axis=1), [[*row, 8] for row in ROWS]),
        (np.concatenate([np.ones((1, 2), int), r]), [[1, 1], *ROWS]),
        (rf.concatenate(r), list(itertools.chain(*ROWS))),
        (np.repeat(r, [2, 0, 0, 0, 1], axis=0), [ROWS[0], ROWS[0], []]),
        (np.flip(r), [row[::-1] for row in ROWS[::-1]]),
        (r.pad(), [[*row, *[0] * (5 - len(row))] for row in ROWS]),
        (r.pad(1, 0.5), [[3], [0.5], [5], [4], [0.5]]),
        (table[table["n"] > 4]["half"], [[], [], [2.5], [4.5, 3.5], []]),
        (np.sort(names, axis=1)[::3], [list("ghi"), list("abcde")]),
        (r[names == "h"], [[1], [], [], [], []]),
    ]
    for number, (lazy, wanted) in enumerate(pairs):
        assert isinstance(lazy, rf.Array | rf.Ragged) and lazy.tolist() == wanted, number
    assert np.array_equal(r, r[:, :5]) and not np.array_equal(r, r[[0, 2, 1, 3, 4]])


def test_slices_are_those_of_lists():
    r, bounds = rf.ragged(ROWS), [None, 0, 2, -1, -4, 2**70]
    slices = [slice(*parts) for parts in itertools.product(bounds, bounds, [None, 2, -1, -3])][::3]
    found = rf.compute([r[s] for s in slices], [r[:, s] for s in slices])
    for s, rows, within in zip(slices, *found, strict=True):
        assert [row.tolist() for row in rows] == ROWS[s], s
        assert [row.tolist() for row in within] == [row[s] for row in ROWS], s


@pytest.mark.parametrize(
    "error, message, expression",
    [
        (ValueError, "must start with 0, but start with 1", "rf.ragged(x, [1, 9])"),
        (ValueError, r"offsets\[2\] is below offsets\[1\]", "rf.ragged(x, [0, 5, 4, 9]).values"),
        (ValueError, "values, which is 9, but end with 8", "rf.ragged(x, [0, 8])[:0]"),
        (ValueError, "offsets are empty", "rf.ragged(x, [])"),
        (ValueError, "offsets must have one axis", "rf.ragged(x, [[0, 9]])"),
        (ValueError, "beyond any array", "rf.ragged(x, np.array([0, 2**63, 9], np.uint64))"),
        (Exception, "offsets must .* integers", "rf.ragged(x, [0.0, 9.0])"),
        (ValueError, "length of row 1 is negative", "rf.ragged(x, lengths=[10, -1])"),
        (ValueError, "which is 9, but add up to 4", "rf.ragged(x, lengths=[4])"),
        (ValueError, "differ in the length of row 0", "r + r[::-1]"),
        (ValueError, "differ in the length of row 0", "r[r[:, 1:] > 0]"),
        (ValueError, "9 rows does not fit a ragged array of 5", "r + x"),
        (IndexError, "index 0 is out of range for axis 1.* at row 1", "r[:, 0]"),
        (IndexError, "index 3 is out of range for axis 1", "r[r]"),
        (IndexError, "index 5 is out of range for axis 0", "r[[5]]"),
        (ValueError, r"max\(\) needs initial=.* at row 1", "r.max(axis=1)"),
        (TypeError, "cannot go along axis 0", "r.sum(axis=0)"),
        (TypeError, r"does not take a ragged array.*\.pad\(n\)", "np.transpose(r)"),
        (TypeError, "not a ragged array", "rf.arange(5).__iadd__(r)"),
        (TypeError, "cannot be changed", "r.__setitem__(0, 1)"),
        (Exception, "read-only", "r.values.__setitem__(0, 1)"),
        (IndexError, "index 9 is out of range", "np.add.reduceat(rf.asarray(x), [0, 9])"),
        (IndexError, "index -1 is out of range", "np.add.reduceat(rf.asarray(x), [-1])"),
    ],
)
def test_mistakes(error, message, expression):
    with pytest.raises(error, match=message):
        rf.compute(eval(expression, globals(), {"x": np.arange(9), "r": rf.ragged(ROWS)}))


def test_sequences_in_files(tmp_path):
    rows = rf.ragged(ROWS).astype(np.float16).compute()
    with rf.create(tmp_path / "a.h5") as out:
        out["lazy"], out["objects"] = rf.ragged(ROWS), rows
        out.create_dataset("bytes", data=rows, dtype=h5py.vlen_dtype(np.uint8))
        assert out["bytes"].lengths.tolist() == [3, 0, 1, 5, 0]
    with h5py.File(tmp_path / "a.h5") as theirs, rf.open(tmp_path / "a.h5") as ours:
        for name, dtype in ("lazy", np.int64), ("objects", np.float16), ("bytes", np.uint8):
            assert h5py.check_vlen_dtype(theirs[name].dtype) == dtype == ours[name][:].dtype
            for found in theirs[name][:], ours[name].compute(), ours[name]:
                assert [row.tolist() for row in found] == ROWS
        assert ours["lazy"].shape == (5,) and ours["lazy"].sum(axis=1).tolist() == list(
            map(sum, ROWS)
        )


UFUNCS = ["add", "multiply", "minimum", "maximum", "fmin", "fmax"]
UFUNCS += ["logical_and", "logical_or", "logical_xor"]
BITWISE = ["bitwise_and", "bitwise_or", "bitwise_xor"]


@pytest.mark.parametrize("dtype", ["float32", "int8", "uint64", "bool"])
def test_reduceat_is_numpys(dtype):
    rng, pairs = np.random.default_rng(2), []
    x = rng.integers(0 if dtype == "uint64" else -2, 3, (12, 5)).astype(dtype)
    if dtype == "float32":
        x[3, 1], x[x == 0] = np.nan, 0.5
    indices = [([2, 2, 3, 9, 11], 0), ([7, 1, 4, 4, 0], 0), ([0, 3, 1], 1), ([], 0)]
    for name in UFUNCS + BITWISE * (dtype != "float32"):
        for given, axis in indices:
            method, given = getattr(np, name).reduceat, np.array(given, int)
            pairs.append((name, method(rf.asarray(x), given, axis), method(x, given, axis)))
    many = rng.integers(0, 5, 300)
    pairs.append(("many", np.add.reduceat(rf.asarray(x), many, 1), np.add.reduceat(x, many, 1)))
    assert all(isinstance(lazy, rf.Array) for _, lazy, _ in pairs)
    for (name, _, wanted), found in zip(pairs, rf.compute(*(p[1] for p in pairs)), strict=True):
        assert_array_equal(found, wanted, name, strict=True)
