"""Failures are the exceptions that NumPy or h5py would raise, at the line that caused them."""

import inspect

import h5py
import numpy as np
import pytest

import riffle as rf

pytestmark = pytest.mark.quick

# Each is tried on NumPy's arrays too, and must raise an exception of the same type.
MISTAKES = [
    "x[12]",
    "x[0, 4]",
    "x[0, 0, 0]",
    "x[..., ...]",
    "x[1.5]",
    "x['a']",
    "x[x[:3, 0] > 0]",
    "x[::0]",
    "x[xp.asarray([0, 12])]",
    "x[xp.asarray([0.5])]",
    "xp.take(x, xp.asarray([99]))",
    "x + x[:, :3]",
    "x + x[:5]",
    "x + None",
    "x + object()",
    "x @ x",
    "x & 1",
    "~x",
    "-(x > 0)",
    "n.astype('u1') + 300",
    "n + 2**70",
    "n ** -1",
    "x.sum(axis=2)",
    "x.sum(axis=(0, 0))",
    "x.sum(axis=0.5)",
    "x.sum(nonsense=1)",
    "x.nonsense",
    "x.reshape(7, 7)",
    "x.reshape(-1, -1)",
    "x.astype('nonsense')",
    "x.transpose(0)",
    "x[:0].max()",
    "x[x[:, 0] < 0].argmax()",
    "xp.concatenate([x, x.T])",
    "xp.concatenate([])",
    "xp.zeros(-1)",
    "xp.zeros(1.5)",
    "xp.bincount(n - 5)",
    "xp.percentile(x, 101)",
    "xp.histogram(x, bins=0)",
    "xp.searchsorted(n, 1, side='up')",
    "xp.average(n, weights=n * 0)",
    "xp.moveaxis(x, 0, 5)",
    "xp.squeeze(x, 0)",
    "len(x.sum())",
    "list(x.sum())",
    "bool(x)",
    "float(x)",
    "range(x[0, 0])",
    "hash(x)",
    "x.item()",
]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_raises_what_numpy_raises(mistake):
    arrays = {"x": np.arange(48.0).reshape(12, 4), "n": np.arange(12)}
    with pytest.raises(Exception) as in_numpy:  # noqa: B017
        eval(mistake, {"xp": np, **arrays})
    expected = next(
        kind
        for kind in in_numpy.type.__mro__
        if not kind.__name__.endswith("FuncNoLoopError")
        and kind.__module__ in ("builtins", "numpy.exceptions")
    )
    with pytest.raises(expected):
        rf.compute(eval(mistake, {"xp": rf, **{k: rf.asarray(v) for k, v in arrays.items()}}))


def test_files_raise_what_h5py_raises(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["x"] = np.arange(3)
    (tmp_path / "text.h5").write_text("not HDF5")
    for missing in ("b.h5", "b*.h5", "no/b.h5"):
        with pytest.raises(FileNotFoundError, match="b"):
            rf.open(tmp_path / missing)
    with pytest.raises(OSError, match="text.h5"):
        rf.open(tmp_path / "text.h5")["x"]
    with pytest.raises(KeyError, match="has no /y"):
        rf.open(tmp_path / "a.h5")["y"]
    with pytest.raises(KeyError, match="units"):
        rf.open(tmp_path / "a.h5")["x"].attrs["units"]
    with pytest.raises(FileExistsError, match="overwrite=True"):
        rf.create(tmp_path / "a.h5")
    with pytest.raises(FileNotFoundError):
        rf.create(tmp_path / "no" / "a.h5")
    with pytest.raises(FileNotFoundError):
        rf.run(tmp_path / "no.rf")


@pytest.mark.parametrize("take", [rf.take, np.take])
def test_a_fault_in_the_rows_names_the_line_that_made_the_array(take):
    picked, line = take(rf.arange(10), rf.arange(20)), inspect.currentframe().f_lineno
    total = (picked * 2).sum()
    with pytest.raises(IndexError) as caught:
        total.compute()
    assert str(caught.value).endswith(f"at row 10\n  (from {__file__}:{line})")


def test_a_mistake_does_not_name_the_line_that_the_traceback_shows():
    with pytest.raises(IndexError) as caught:
        rf.arange(3)[7]
    assert str(caught.value) == "index 7 is out of range for axis 0 (length 3)"


@pytest.mark.parametrize(
    "argument", [object(), {1, 2}, 1j, np.complex64(1), print, iter([1]), np.array([None])]
)
def test_an_argument_of_a_wrong_type(argument):
    with pytest.raises(TypeError):
        rf.sqrt(argument)


def test_an_argument_that_holds_itself():
    loop = []
    loop.append(loop)
    with pytest.raises((RecursionError, ValueError)):
        rf.sqrt(loop)


def test_a_text_is_not_cut_at_a_nul():
    with pytest.raises(ValueError, match="null"):
        rf.searchsorted(rf.arange(3), 1, side="left\0over")


def test_options_are_named_as_python_spells_them(tmp_path):
    wrong = rf.configure(device="cpu", collectives="nccl")
    with wrong, pytest.raises(ValueError, match=r'go with configure\(device="cpu"\)'):
        rf.arange(3).compute()
    with pytest.raises(FileNotFoundError, match="a --memory.h5"):
        rf.open(tmp_path / "a --memory.h5")
