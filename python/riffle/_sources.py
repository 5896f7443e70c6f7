"""rf.asarray, rf.array and rf.from_dlpack: which arrays are shared, and which are copied."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from riffle import _arrow, _devices, _elements, _foreign, _sliced
from riffle._array import Array
from riffle._values import Value, call, translator

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from riffle._devices import DeviceLike

# An operand, or an array that gets another dtype, is copied up to this size, and else is shared.
LARGEST_COPY_BYTES = 64 << 20


def _is_lazy(item: object) -> bool:
    return isinstance(item, Value) or (isinstance(item, list | tuple) and any(map(_is_lazy, item)))


def _unwrapped(a: Any) -> Any:
    """The array inside one of xarray's or pandas's, unless that has yet to be read."""
    if "xarray" in sys.modules:
        inner = getattr(getattr(a, "variable", a), "_data", None) if hasattr(a, "dims") else None
        if isinstance(inner, Value | np.ndarray) or _foreign.is_exporter(inner):
            return inner
    is_pandas = hasattr(type(a), "__pandas_priority__") and not isinstance(a, Value)
    return np.asarray(a) if is_pandas else a


def _wrap(
    data: NDArray[Any], own_rows: bool, is_constant: bool, stands_for_copy: bool = False
) -> Array:
    if _elements.is_composite(data.dtype):
        _foreign.NumPySource(data).check()
        return _elements.from_numpy(
            data, lambda leaf: _wrap(leaf, own_rows, is_constant, stands_for_copy)
        )
    if own_rows and data.ndim:
        data = np.require(data, data.dtype.newbyteorder("="), "C")
    if is_constant and not data.ndim and not own_rows:
        scalar: Array = call("asarray", data[()])
        return scalar
    source = _foreign.OperandSource if stands_for_copy else _foreign.NumPySource
    return source(data).wrap(own_rows, is_constant)


def _copy_of(a: object, dtype: DTypeLike | None, own_rows: bool) -> Array:
    if isinstance(a, np.ndarray):
        _foreign.NumPySource(a).check()
    elif isinstance(a, list | tuple) and "numpy.ma" in sys.modules:
        for item in a:
            _foreign.refuse_mask(item)
    return _wrap(np.array(a, dtype, order="C"), own_rows, True)


def _converted(array: Array, dtype: DTypeLike | None) -> Array:
    result: Array = array if dtype is None else call("asarray", array, dtype=dtype)
    return result


def _refuse_copy(reason: str) -> ValueError:
    return ValueError(f"copy=False cannot be met, since {reason}")


def _from_numpy(
    a: NDArray[Any], dtype: DTypeLike | None, copy: bool | None, own_rows: bool
) -> Array:
    converts = dtype is not None and np.dtype(dtype) != a.dtype
    is_small = own_rows or a.nbytes <= LARGEST_COPY_BYTES  # all ranks must choose alike
    must_pack = own_rows and not (a.flags.c_contiguous and a.dtype.isnative)
    if copy is False and (converts or must_pack):
        raise _refuse_copy("the dtype differs" if converts else "own rows must be in C order")
    if (converts and is_small) or (copy and (is_small or type(a) is np.ndarray)):
        return _copy_of(a, dtype, own_rows)
    shared = _converted(_wrap(a, own_rows, False, converts), dtype)
    return shared.persist() if copy else shared  # a memmap may be larger than memory


def _from_other(a: object, dtype: DTypeLike | None, copy: bool | None, own_rows: bool) -> Array:
    source = (_foreign.ExportedSource if _foreign.is_exporter(a) else _sliced.SlicedSource)(a)
    if copy and isinstance(source, _foreign.ExportedSource) and not source.layout.on_gpu:
        return _copy_of(np.from_dlpack(source.original), dtype, own_rows)
    shared = source.wrap(own_rows)
    converts = dtype is not None and np.dtype(dtype) != shared.dtype
    if converts and copy is False:
        raise _refuse_copy("the dtype differs")
    array = _converted(shared, dtype)
    return array.persist() if copy else array


def asarray(
    a: object,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    own_rows: bool = False,
) -> Array:
    """An Array of the same values, which shares the memory where it can.

    Each computation reads shared memory as it is then, and never writes to it.

    Args:
        a: A NumPy array or memmap; an array of CuPy, PyTorch, JAX or any library that has DLPack;
            anything with `shape`, `dtype` and slicing, such as an h5py dataset or a zarr array,
            which is read a batch at a time; a table or column of pandas, Polars, DuckDB or pyarrow,
            of which a table gives records; or numbers and lists of them.
        dtype: A dtype to convert to.
        device: Where other libraries get the array from DLPack. By default, where `a` is.
        copy: True copies, as `riffle.array` does. False raises rather than copy.
        own_rows: Each rank gives only its own rows, which follow those of the rank before it.
    """
    if _arrow.is_exporter(a) and (dtype is None or not hasattr(a, "__array__")) and not own_rows:
        a = _arrow.wrap(a)
        if copy:
            a = a.persist()
        if type(a) is not Array and dtype is None:  # lists give a ragged array
            return a  # type: ignore[no-any-return]
    a = _unwrapped(a)
    if _is_lazy(a):
        if own_rows:
            raise TypeError("own_rows is for arrays in each rank's memory, and this one is lazy")
        keeps_dtype = type(a) is Array and (dtype is None or np.dtype(dtype) == a.dtype)
        array: Array = a if keeps_dtype and not copy else call("asarray", a, dtype=dtype, copy=copy)
    elif isinstance(a, np.ndarray):
        array = _from_numpy(a, dtype, copy, own_rows)
    elif not isinstance(a, np.generic) and (_foreign.is_exporter(a) or _sliced.is_sliceable(a)):
        array = _from_other(a, dtype, copy, own_rows)
    elif isinstance(a, list | tuple | range | int | float | str | bytes | np.generic):
        if copy is False:
            raise _refuse_copy(f"a {type(a).__name__} has no array to share")
        array = _copy_of(a, dtype, own_rows)
    else:
        array = _from_numpy(np.asarray(a, copy=copy and None), dtype, copy, own_rows)
    placed = _devices.placed(array, device)
    if copy is False and placed is not array:
        raise _refuse_copy(f"the array is on {array.device}")
    return placed


def array(
    a: object,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = True,
    ndmin: int = 0,
    own_rows: bool = False,
) -> Array:
    """As `asarray`, but it copies, so a later change to `a` is not seen.

    An array on a GPU or in a file is read at once, and is kept as `persist` keeps it. The copy of a
    lazy array is lazy.
    """
    made = asarray(a, dtype, device=device, copy=copy, own_rows=own_rows)
    return made[(None,) * (ndmin - made.ndim)] if ndmin and ndmin > made.ndim else made


def from_dlpack(
    x: object, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """As `asarray`, for an array that has `__dlpack__`."""
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"a {type(x).__name__} has no __dlpack__; use riffle.asarray")
    try:
        return asarray(x, device=device, copy=copy)
    except ValueError as error:
        if str(error).startswith("copy=False"):
            raise BufferError(str(error)) from None
        raise


@translator
def _translate(item: Any) -> object:
    """An operand has the value that it has at this line, unless it is too large to copy."""
    if isinstance(item, np.ndarray):
        return array(item) if item.nbytes <= LARGEST_COPY_BYTES else _wrap(item, False, False, True)
    if isinstance(item, type | np.generic):
        return NotImplemented
    if _foreign.is_exporter(item):
        shared = asarray(item)
        return array(item) if shared.nbytes <= LARGEST_COPY_BYTES else shared
    if (inner := _unwrapped(item)) is not item:
        return inner
    if _arrow.is_exporter(item):
        return _arrow.wrap(item)
    # Others with NumPy's protocols, such as Dask's, have their own idea of an operation.
    if not _sliced.is_sliceable(item) or hasattr(item, "__array_ufunc__"):
        return NotImplemented
    source = _sliced.SlicedSource(item)
    shared = source.wrap(own_rows=False)
    is_copied = shared.nbytes <= LARGEST_COPY_BYTES and source.may_change()
    return array(source.read_all()) if is_copied else shared
