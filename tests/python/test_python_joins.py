"""join() and take(mode="fill") on what Python programs have: lists, NumPy's arrays and pandas'."""

import datetime
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.quick


def test_a_left_join_gives_the_frame_that_pandas_does():
    day = np.datetime64("2020-01-01", "s")
    left = pd.DataFrame({"city": ["Łódź", "Oslo", "Lima", "Oslo"], "year": [1, 2, 1, 1]})
    right = pd.DataFrame(
        {"city": ["Oslo", "Łódź", "Oslo"], "year": [1.0, 1.0, 1.0], "count": [5, 6, 7]}
    )
    right["seen"] = day + np.arange(3)
    expected = left.merge(right, how="left")
    pair = rf.join((left.city, left.year), (right.city, right.year), how="left")
    i, j = pickle.loads(pickle.dumps(pair))
    assert len(i) == len(expected)
    assert_array_equal(left.year.to_numpy()[i], expected.year)
    assert_array_equal(
        rf.take(right["count"], j, mode="fill", fill_value=np.nan), expected["count"]
    )
    assert_array_equal(np.take(rf.asarray(right.seen), j, mode="fill"), expected.seen)
    with pytest.raises(IndexError, match="index 3 is out of range"):
        rf.asarray(right["count"])[j].compute()


def test_tolerances_of_times():
    times = np.array([0, 10, 20], "datetime64[s]")
    sought = times.astype("datetime64[ms]") + [0, 2500, 2501]
    for tolerance in np.timedelta64(2500, "ms"), datetime.timedelta(seconds=2.5):
        assert_array_equal(rf.join(sought, times, "asof", tolerance)[1], [0, 1, 3])


def test_fills_of_records_strings_and_ragged_rows():
    j = rf.join([5, 6, 7], [7, 5], how="left")[1]
    table = np.array([(1, 0.5), (2, 1.5)], [("n", "i4"), ("x", "f8")])
    filled = rf.take(table, j, mode="fill", fill_value={"n": -1, "x": 9}).compute()
    assert filled.tolist() == [(2, 1.5), (-1, 9), (1, 0.5)]
    assert rf.take(["a", "b"], j, mode="fill", fill_value="none").tolist() == ["b", "none", "a"]
    rows = rf.ragged([1, 2, 3], [0, 1, 3])
    assert rf.take(rows, j, axis=0, mode="fill").tolist() == [[2, 3], [], [1]]
    with pytest.raises(TypeError, match="only with empty rows"):
        rf.take(rows, j, axis=0, mode="fill", fill_value=0)
