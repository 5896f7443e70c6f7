"""`riffle` as a namespace of the Array API standard. The functions' values are tested as jobs."""

import inspect

import numpy as np
import pytest

rf = pytest.importorskip("riffle")

pytestmark = pytest.mark.quick

# The main namespace of the revision 2025.12.
NAMES = """
    abs acos acosh add all any arange argmax argmin argsort asarray asin asinh astype atan atan2
    atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
    broadcast_arrays broadcast_shapes broadcast_to can_cast ceil clip concat conj copysign cos cosh
    count_nonzero cumulative_prod cumulative_sum diff divide empty empty_like equal exp expand_dims
    expm1 eye finfo flip floor floor_divide from_dlpack full full_like greater greater_equal hypot
    iinfo imag isdtype isfinite isin isinf isnan less less_equal linspace log log10 log1p log2
    logaddexp logical_and logical_not logical_or logical_xor matmul matrix_transpose max maximum
    mean meshgrid min minimum moveaxis multiply negative nextafter nonzero not_equal ones ones_like
    permute_dims positive pow prod real reciprocal remainder repeat reshape result_type roll round
    searchsorted sign signbit sin sinh sort sqrt square squeeze stack std subtract sum take
    take_along_axis tan tanh tensordot tile tril triu trunc unique_all unique_counts unique_inverse
    unique_values unstack var vecdot where zeros zeros_like
"""
CUBE = np.arange(24, dtype="f4").reshape(2, 3, 4) % 7


def test_every_function_is_there():
    names = NAMES.split()
    assert len(names) == 135
    assert [name for name in names if not inspect.isfunction(getattr(rf, name, None))] == []


def test_an_array_names_its_namespace():
    x = rf.ones(2)
    assert x.__array_namespace__() is rf
    assert x.__array_namespace__(api_version=rf.__array_api_version__) is rf
    assert x.__array_namespace__(api_version="2023.12") is rf
    with pytest.raises(ValueError, match=r"2024\.12.*not '2020\.10'"):
        x.__array_namespace__(api_version="2020.10")


def test_what_the_namespace_says_of_itself_is_true():
    info = rf.__array_namespace_info__()
    most = info.capabilities()["max dimensions"]
    assert rf.zeros((1,) * most).ndim == most
    with pytest.raises((ValueError, NotImplementedError), match="dimensions"):
        rf.zeros((1,) * (most + 1))
    assert info.default_dtypes() == {
        "real floating": rf.asarray(1.0).dtype,
        "integral": rf.asarray(1).dtype,
        "indexing": rf.argmax(rf.ones(2)).dtype,
    }
    assert info.default_device() == rf.ones(2).device
    for kind in "numeric", "unsigned integer", ("bool", "real floating"):
        numpys = np.__array_namespace_info__().dtypes(kind=kind)
        assert info.dtypes(kind=kind) == {n: t for n, t in numpys.items() if "complex" not in n}
    with pytest.raises(ValueError, match="no device cuda:99"):
        info.dtypes(device="cuda:99")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, (2,)) for name in ("arange", "empty", "eye", "ones", "zeros")),
        *((name, (CUBE,)) for name in ("empty_like", "ones_like", "zeros_like")),
        ("astype", (CUBE, rf.int8)),
        ("full", (2, 7)),
        ("full_like", (CUBE, 7)),
        ("linspace", (0, 1, 3)),
    ],
)
def test_new_arrays_take_a_device(name, arguments):
    make = getattr(rf, name)
    for device in rf.__array_namespace_info__().devices()[:2]:
        assert make(*arguments, device=device).device == device
    with pytest.raises(ValueError, match="no device cuda:99"):
        make(*arguments, device="cuda:99")


def test_questions_about_dtypes_read_no_rows():
    endless = rf.arange(10**15).astype(rf.float32)
    kept = endless[endless > 0]
    assert rf.result_type(kept, 1.5, rf.int8) == np.result_type(kept, np.int8) == rf.float32
    assert rf.result_type(kept, np.float64(1)) == rf.float64
    assert rf.can_cast(kept, rf.float64)
    assert not np.can_cast(kept, np.float16)
    assert rf.isdtype(kept.dtype, ("integral", rf.float32))
    assert not rf.isdtype(rf.bool, "numeric")
    limits = rf.finfo(kept)
    assert (limits.bits, limits.eps, limits.smallest_normal) == (32, 2**-23, 2**-126)
    assert {type(limits.eps), type(limits.max)} == {float}
    assert rf.iinfo(rf.uint64).max == 2**64 - 1
    assert rf.iinfo(np.int8).min == -128


@pytest.mark.parametrize(
    "work",
    [
        lambda xp, x: xp.broadcast_to(x, (2, *x.shape)),
        lambda xp, x: xp.broadcast_arrays(x[0], x[:, :1]),
        lambda xp, x: xp.meshgrid(x[0, 0], x[1, :, 0], indexing="ij", sparse=True),
        lambda xp, x: xp.concat(xp.unstack(x, axis=1), axis=None),
        lambda xp, x: (xp.permute_dims(x, (1, -1, 0)), xp.matrix_transpose(x), x.mT),
        lambda xp, x: (xp.tril(x, k=-1), xp.triu(x[0], 2), xp.zeros_like(x, shape=3)),
        lambda xp, x: (xp.tensordot(x, x, ((0, 2), (0, 2))), xp.vecdot(x, x[0], axis=-2)),
        lambda xp, x: (xp.var(x, axis=0, correction=0.5), xp.reshape(x, -1, copy=True)),
        lambda xp, x: xp.clip(x, min=2, max=5),
        lambda xp, x: (xp.unique_all(x).indices, xp.unique_counts(x).counts),
        lambda xp, x: (xp.unique_inverse(x).inverse_indices, xp.sort(xp.unique_values(x))),
        lambda xp, x: (x[..., :0][x[..., 0] > 3], x[x[0, 0, 0] > 0], x[:, x[0] > 3]),
    ],
)
def test_both_namespaces_stay_lazy_and_agree(work):
    def as_tuple(result):
        return result if isinstance(result, tuple) else (result,)

    for xp in rf, np:
        lazy = as_tuple(work(xp, rf.asarray(CUBE)))
        assert all(isinstance(part, rf.Array) for part in lazy)
        for found, expected in zip(rf.compute(*lazy), as_tuple(work(np, CUBE)), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-6, strict=True)


def test_descending_sorts_are_stable_and_put_nan_last():
    x = rf.asarray([1.0, np.nan, 3.0, 1.0, -np.inf])
    assert rf.argsort(x, descending=True).tolist() == [2, 0, 3, 4, 1]
    np.testing.assert_array_equal(rf.sort(x, descending=True), [3, 1, 1, -np.inf, np.nan])


def test_a_mask_that_does_not_fit_is_an_index_error():
    x = rf.zeros((2, 3))
    for shape in (3,), (2, 2), (2, 3, 1), (3, 0):
        with pytest.raises(IndexError):
            x[rf.ones(shape, dtype=rf.bool)]


def test_copies_and_views_under_assignment():
    x = rf.zeros((2, 3))
    copy, row, turned = rf.reshape(x, 6, copy=True), rf.unstack(x)[1], x.mT
    grid = rf.meshgrid(x[1], x[0])[0]
    x[1, 2] = 5
    assert (copy.sum().item(), grid.sum().item()) == (0, 0)
    assert (row[2].item(), turned[2, 1].item()) == (5, 5)
