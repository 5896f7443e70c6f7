"""NumPy's own functions on Riffle's arrays, and arrays as Python's own values."""

import numpy as np
import pytest

import riffle as rf
from riffle import _fallback

pytestmark = pytest.mark.quick

DATA = np.arange(1.0, 49.0).reshape(12, 4)

STAY_LAZY = [
    "np.sqrt(x)",
    "np.abs(-x)",
    "np.true_divide(x, 4)",
    "np.remainder(x, 5)",
    "np.power(x, 2)",
    "np.add(x, 1, dtype=np.float32)",
    "np.invert(x > 3)",
    "np.ones(4) + x",
    "np.float32(2) * x.astype(np.float32)",
    "np.ones(4) < x",
    "np.ones((2, 12)) @ x",
    "[1, 2, 3, 4] * x",
    "2 ** x[0]",
    "divmod(x, 5)[1]",
    "np.divmod(x, 5)[0]",
    "np.add.reduce(x)",
    "np.add.reduce(x, axis=None)",
    "np.maximum.reduce(x, 1, keepdims=True)",
    "np.logical_or.reduce(x > 46)",
    "np.add.accumulate(x)",
    "np.maximum.accumulate(-x, axis=1)",
    "np.subtract.outer(x[0], x[:, 0])",
    "np.sum(x, 1)",
    "x.ravel('C').astype('f4', casting='unsafe')",
    "np.add.reduce(x, axis=0, dtype=None)",
    "np.concatenate([x, x], axis=None, out=None)",
    "np.sum(a=x, axis=0, out=None)",
    "np.mean(x, axis=(0, 1), keepdims=True)",
    "np.median(x, axis=0, overwrite_input=False)",
    "np.reshape(x, (6, 8), order='C')",
    "np.zeros_like(x, order='K', subok=True)",
    "np.concatenate([x, np.ones((1, 4))])",
    "np.where(x > 5, x, 0)",
    "np.clip(x, 2, None)",
    "np.clip(x, a_min=2, a_max=9)",
    "np.linalg.norm(x, axis=1)",
    "np.histogram(x, bins=4)[0]",
    "np.unique(x // 5, return_counts=True)[1]",
    "np.sort(-x, axis=None)",
    "np.copy(x)",
    "np.round(x / 7, 2)",
    "np.arange(5, like=x)",
]


@pytest.mark.parametrize("expression", STAY_LAZY)
def test_numpys_function_stays_lazy(expression, monkeypatch):
    monkeypatch.setattr(_fallback, "MOST_BYTES", -1)
    result = eval(expression, {"np": np, "x": rf.asarray(DATA)})
    assert isinstance(result, rf.Array)
    np.testing.assert_array_equal(result, eval(expression, {"np": np, "x": DATA}), strict=True)


def test_what_asks_only_for_the_layout_reads_nothing():
    huge = rf.zeros((2**50, 3), np.int8)
    assert (np.shape(huge), np.ndim(huge), np.size(huge, 1)) == ((2**50, 3), 2, 3)
    assert np.result_type(huge, np.float16) == np.float16
    assert np.isrealobj(huge)
    assert repr(huge) == str(huge) == f"<riffle.Array shape=({2**50}, 3), dtype=int8, size=3.0 PiB>"
    assert "shape=(?, 3)" in repr(huge[huge[:, 0] > 0])
    assert "<td>int8</td>" in huge[huge[:, 0] > 0]._repr_html_()


def test_small_arguments_go_to_numpy():
    x = rf.asarray(DATA)
    assert np.array_equal(np.linalg.eigh(x.T @ x).eigenvalues, np.linalg.eigh(DATA.T @ DATA)[0])
    assert np.array_equal(np.i0(x), np.i0(DATA))
    assert np.array_equal(np.fft.rfft(a=x[x > 3]), np.fft.rfft(DATA[DATA > 3]))
    assert np.array_equal(x * 1j, DATA * 1j)


@pytest.mark.parametrize(
    ("expression", "named"),
    [
        ("np.fft.rfft(x)", "numpy.fft.rfft"),
        ("np.mod.reduce(x)", "numpy.remainder.reduce"),
        ("np.polymul(x[: 2**23], x[: 2**23] + 1)", "numpy.polymul"),
        ("np.polyfit(x, x, 1, full=True)", "numpy.polyfit"),
    ],
)
def test_large_arguments_are_refused(expression, named):
    with pytest.raises(NotImplementedError, match=f"{named}.*too large"):
        eval(expression, {"np": np, "x": rf.arange(2**40)})


def test_no_write_is_lost_to_the_copy_that_numpy_is_handed():
    x = rf.arange(6)
    np.remainder.at(x, [4] * 99, 3)
    assert x.tolist() == [0, 1, 2, 3, 1, 5]
    assert np.floor_divide.accumulate(rf.ones(2000), out=(y := rf.zeros(2000))) is y
    assert y.all()
    with pytest.raises(ValueError, match="read-only"):
        np.real_if_close(x)[0] = 7


def test_numpys_array_takes_a_result_in_place():
    total = np.ones(4)
    total += rf.asarray(DATA).sum(axis=0)
    assert type(total) is np.ndarray and np.array_equal(total, 1 + DATA.sum(axis=0))


def test_another_packages_ufunc_is_not_taken_for_numpys():
    def sqrt(x):
        return -x

    assert np.array_equal(np.frompyfunc(sqrt, 1, 1)(rf.asarray(DATA)), -DATA)


def test_scalars_serve_as_pythons_numbers():
    x = rf.asarray(DATA)
    mean, count = x.mean(), (x > 45).sum()
    assert (float(mean), int(mean), round(mean / 3, 2), bool(mean > 24)) == (24.5, 24, 8.17, True)
    assert f"{mean:.2f} {count:03d} {count} {mean!s}" == "24.50 003 3 24.5"
    assert list(range(count)) == [0, 1, 2]
    assert (x.item(5), x.item(1, 2), x[:1, :1].item()) == (6, 7, 1)
    assert type(count.item()) is int and type(count.compute()) is np.int64
    assert 48 in x and 49 not in x
    assert len(x[x > 45]) == 3 and x[x[:, 0] > 40].shape == (2, 4)
    assert x.tolist() == DATA.tolist()
    assert (x == None).compute().tolist() == (DATA == None).tolist()  # noqa: E711


def test_iteration():
    assert [float(v) for v in rf.arange(10**6)[rf.arange(10**6) % 3 == 0]] == list(
        range(0, 10**6, 3)
    )
    assert np.array_equal(list(rf.ones((3000, 2))), np.ones((3000, 2)))
    first, second = rf.zeros((2, 2**39))
    assert isinstance(first, rf.Array) and second.shape == (2**39,)
    with pytest.raises(ValueError, match="read-only"):
        for row in rf.ones((3000, 2)):
            row += 1


def test_iteration_sees_a_change_to_the_array():
    for x in np.arange(2000), rf.arange(2000):
        seen = []
        for row, value in enumerate(x):
            seen.append(int(value))
            if row == 1990:
                x[row:][3] = -1
        assert seen[1990:1995] == [1990, 1991, 1992, -1, 1994]
