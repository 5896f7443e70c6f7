"""What scripts and notebooks do out of habit gives NumPy's result, or a clear error."""

import math
import pydoc

import h5py
import numpy as np
import pytest

rf = pytest.importorskip("riffle")

pytestmark = pytest.mark.quick

TABLE = np.random.default_rng(0).normal(size=(4, 3))
TOO_LONG = 10**9


def assert_same(got, wanted):
    got, wanted = np.asarray(got), np.asarray(wanted)
    if wanted.dtype.kind == "U":  # text varies in length
        wanted = wanted.astype(object)
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    if got.dtype.kind == "f":
        np.testing.assert_allclose(got, wanted, rtol=1e-6)
    else:
        np.testing.assert_array_equal(got, wanted)


LAZY = [
    "np.select([x > 0], ['high'], default='low')",
    "np.where(x > 0, 'high', 'low')",
    "x.astype(str)",
    "np.concatenate(x)",
    "np.stack(x, axis=1)",
    "np.hstack(x)",
    "np.vstack(x)",
    "np.column_stack(x)",
    "np.lexsort(x.T > 0)",
    "x.copy(order='F')",
    "x.reshape(np.array([4, 12]) // 2)",
    "x[None].transpose(np.argsort([2, 0, 1]))",
    "x[None].transpose(range(2, -1, -1))",
    "np.broadcast_to(x[0], np.array([1, 3])) + x",
    "np.tile(x, np.array([2, 1]))",
    "np.roll(x, np.array([2, 1]), np.array([0, 1]))",
    "np.moveaxis(x, np.array([0]), [1])",
    "x.astype('f4', order='K', casting='same_kind', subok=True)",
    "x.trace()",
    "x.ravel(order='F')",
    "x.flatten('F')",
    "x.reshape(2, 6, order='F')",
    "(x * 9).mean(0, dtype=int)",
    "x.diagonal(1)",
    "x.argpartition(1, axis=0)[1]",
    "x.compress([True, False, True], axis=1)",
    "(x > 0).astype(int).choose([5, 7])",
    "(x > 0).astype(int).choose(5, x)",
    "np.datetime64('2020-01-01') + (x * 9).astype(int)",
    "np.linspace(x.min(0), x.max(0), 5)",
]
BY_NUMPY = [
    "x.astype(complex)",
    "x.astype('>f4')",
    "x * np.full(3, 1j)",
    "x @ [1j, 2, 3]",
    "x == np.complex64(1)",
    "x ** np.longdouble(2)",
    "np.zeros_like(x, dtype=complex)",
    "np.concatenate([x[0], np.full(3, 1j)])",
    "x.tobytes()",
    "bytes((x * 9 + 99).astype('u2'))",
    "list(reversed(x[:, 0]))",
]


@pytest.mark.parametrize("text", LAZY + BY_NUMPY)
def test_as_in_numpy(text):
    got = eval(text, {"np": np, "x": rf.array(TABLE)})
    assert isinstance(got, rf.Array) or text in BY_NUMPY
    assert_same(got, eval(text, {"np": np, "x": TABLE}))


@pytest.mark.parametrize("make", [np.zeros, rf.zeros])
@pytest.mark.parametrize(
    "text",
    ["x.sum(0, out=out)", "x.max(0, out)", "np.std(x, 0, None, out, 1)", "x[0].cumsum(out=out)"],
)
def test_out(text, make):
    out = make(3)
    assert eval(text, {"np": np, "x": rf.array(TABLE), "out": out}) is out
    assert_same(out, eval(text, {"np": np, "x": TABLE, "out": np.zeros(3)}))


@pytest.mark.parametrize("name", ["sum", "mean", "var", "std"])
def test_numpys_own_method_refuses_a_lazy_out(name):
    out, expected = rf.zeros(3), getattr(TABLE, name)(0)
    with pytest.raises(TypeError, match="lazy out="):
        getattr(TABLE, name)(0, out=out)
    assert not out.any()
    getattr(np, name)(TABLE, 0, out=out)
    np.testing.assert_allclose(out, expected)
    assert_same(np.add.reduce(TABLE, out=np.zeros(3), where=rf.ones(3, bool)), TABLE.sum(0) * 1.0)


def test_a_ufuncs_method_works_in_the_dtype_of_out():
    x = rf.asarray([[1], [3]], "u1")
    assert np.subtract.reduce(x, out=np.zeros(1)) == -2
    assert np.subtract.accumulate(x, out=rf.zeros((2, 1))).tolist() == [[1], [-2]]


def test_methods_that_change_or_write(tmp_path):
    x = rf.array(TABLE)
    x[:, 1].partition([1, 2])
    wanted = TABLE.copy()
    wanted[:, 1].partition([1, 2])
    x.tofile(tmp_path / "x")
    assert_same(np.fromfile(tmp_path / "x"), wanted.ravel())


@pytest.mark.parametrize("text", ["x.tobytes()", "bytes(x)", "x.astype(complex)"])
def test_no_method_loads_a_large_array(text):
    with pytest.raises(NotImplementedError, match="too large"):
        eval(text, {"x": rf.arange(TOO_LONG)})


def test_refusals(tmp_path):
    x = rf.array(TABLE)
    with pytest.raises(TypeError, match="by the rule 'safe'"):
        x.astype("f4", casting="safe")
    with pytest.raises(NotImplementedError, match="has no memory"):
        np.shares_memory(x, x[1:])
    assert np.may_share_memory(x, x[1:])
    with pytest.raises(ValueError, match="cannot delete"):
        del x[0]
    with h5py.File(tmp_path / "a.h5", "w") as file, pytest.raises(TypeError, match="not File"):
        file["a.h5"] = 1
        rf.open(file)


def test_pandas_columns_are_arguments():
    pd = pytest.importorskip("pandas")
    table = pd.DataFrame(
        {"keep": [True, False, True, False], "v": [9.0, 2, 3, 4]}, index=[3, 2, 1, 0]
    )

    def script(x):
        first = x[:, 0]
        x[:, 1] = table.v
        first += table.v.to_numpy() if isinstance(x, np.ndarray) else table.v
        return x[table.keep], x[table.index], np.isin(x, table.v), np.where(table.keep, first, 0)

    for got, wanted in zip(script(rf.array(TABLE)), script(TABLE.copy()), strict=True):
        assert isinstance(got, rf.Array)
        assert_same(got, wanted)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_product_of_matrices_is_not_taken_for_an_element_wise_one():
    x = rf.array(TABLE[:3])
    with pytest.raises(TypeError, match="not element-wise"):
        np.matrix(TABLE[:3]) * x
    sparse = pytest.importorskip("scipy.sparse").csr_matrix(TABLE[1:])
    assert_same(x * sparse, TABLE[:3] @ TABLE[1:])


@pytest.mark.parametrize("use", [lambda a: rf.ones(3) + a, lambda a: rf.asarray(a, "f4") + 1])
def test_a_large_operand_that_is_filled_again_is_refused(use, monkeypatch):
    monkeypatch.setattr(rf._sources, "LARGEST_COPY_BYTES", 100)
    buffer = np.zeros((3000, 3))
    result, shared = use(buffer), rf.asarray(buffer)
    assert result.sum() == buffer.size
    buffer[:, 1] = 2
    with pytest.raises(ValueError, match="has changed since it was an operand"):
        result.sum().compute()
    assert shared.sum() == 6000


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-2, 1:]])
@pytest.mark.parametrize("place", [(1, 1), (77_777, 2), (99_999, 2)])
def test_one_edit_to_a_large_operand_is_refused(view, place, monkeypatch):
    monkeypatch.setattr(rf._sources, "LARGEST_COPY_BYTES", 100)
    buffer = np.zeros((100_000, 3), np.int16)
    result = rf.ones(1) + buffer[view]
    assert result.sum() == buffer[view].size
    buffer[place] = 1
    with pytest.raises(ValueError, match="has changed since it was an operand"):
        result.sum().compute()


def test_matplotlib_takes_a_table_by_its_columns():
    axes = pytest.importorskip("matplotlib.figure").Figure().subplots()
    assert_same(axes.hist(rf.array(TABLE), 2)[0], axes.hist(TABLE, 2)[0])


def test_help_lists_the_functions():
    text = pydoc.plain(pydoc.render_doc(rf))
    assert all(f"\n    {name}(" in text for name in ("histogram", "batches", "open"))


def test_scalars():
    large = rf.asarray(2**60 + 1)
    assert math.floor(large) == math.ceil(large) == math.trunc(large) == 2**60 + 1
    x = rf.asarray(-2.5)
    assert (math.floor(x), math.ceil(x), math.trunc(x)) == (-3, -2, -2)
    assert np.array_equal(rf.arange(3), [0, 1, 2]) is True
    assert np.allclose(rf.arange(3), 1) is False


def test_results_keep_the_structure_of_their_arguments():
    x = rf.array(TABLE)
    asked = {"name": "a", "moments": [x.mean(0), (x > 0).sum()], "unique": np.unique_counts(x > 0)}
    for results in rf.compute(asked, x, 2), rf.persist(asked, x, 2):
        got, whole, two = results
        assert got["name"] == "a" and type(got["moments"]) is list and two == 2
        assert_same(got["moments"][0], TABLE.mean(0))
        assert_same(got["moments"][1], (TABLE > 0).sum())
        assert_same(got["unique"].counts, np.unique_counts(TABLE > 0).counts)
        assert_same(whole, TABLE)
    assert rf.explain({"a": [x * 2]}) == rf.explain(x * 2)


def test_a_source_that_raises_stop_iteration_does_not_end_the_batches():
    class Source:
        shape, dtype = (10,), np.dtype("f8")

        def __getitem__(self, rows):
            return next(iter(()))

    with pytest.raises(RuntimeError, match="raised StopIteration"):
        list(rf.batches(Source(), 5))


def test_a_second_loop_over_batches_warns():
    batches = rf.batches(rf.arange(4), 2)
    assert len(list(batches)) == 2
    with pytest.warns(rf.RiffleWarning, match="set_epoch"):
        assert not list(batches)
    batches.set_epoch(1)
    assert len(list(batches)) == 2


def test_messages_speak_python():
    x = rf.arange(10**6) * 1.0
    for mistake in lambda: x + "a", lambda: rf.sqrt("a"):
        with pytest.raises(TypeError, match=r"a string$"):
            mistake()
    with (
        rf.configure(progress=lambda _: x + 1),
        pytest.raises(ValueError, match="progress function"),
    ):
        x.compute()
    with pytest.raises(ValueError, match=r"^the computation has more .* call persist\(\)"):
        for step in range(10**5):
            x = rf.sin(x + step)
