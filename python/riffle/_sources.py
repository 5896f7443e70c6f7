"""Other libraries' arrays as Riffle's."""

import numpy as np
from numpy.typing import DTypeLike

from riffle import _dtypes, _native
from riffle._array import Array
from riffle._context import current
from riffle._values import Value, call, translator


def _is_lazy(item: object) -> bool:
    return isinstance(item, Value) or (isinstance(item, list | tuple) and any(map(_is_lazy, item)))


def asarray(a: object, /, dtype: DTypeLike | None = None) -> Array:
    """An Array of the same values, which shares the memory where it can."""
    if isinstance(a, Array) and dtype is None:
        return a
    if _is_lazy(a):
        result: Array = call("asarray", a, dtype=dtype)
        return result
    data = np.asarray(a, dtype)
    code = _dtypes.code_of(data.dtype)
    rows = np.require(np.atleast_1d(data), _dtypes.NUMBERS[code], ("C", "A"))
    result = Array._of(_native.wrap(current(), rows, code))
    return result if data.ndim else result[0, ...]


def array(a: object, /, dtype: DTypeLike | None = None) -> Array:
    """As `asarray`, but it copies."""
    if _is_lazy(a):
        result: Array = call("array", a, dtype=dtype)
        return result
    return asarray(np.array(a, dtype))


@translator
def _translate(item: object) -> object:
    return asarray(item) if isinstance(item, np.ndarray) else NotImplemented
