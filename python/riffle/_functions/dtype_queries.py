"""Questions about dtypes and shapes. Riffle's are NumPy's, so NumPy answers them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy import (
    character,
    complexfloating,
    floating,
    generic,
    inexact,
    integer,
    iscomplexobj,
    isrealobj,
    isscalar,
    issubdtype,
    ndim,
    number,
    promote_types,
    shape,
    signedinteger,
    size,
    unsignedinteger,
)

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import DTypeLike

__all__ = [
    "can_cast",
    "character",
    "complexfloating",
    "finfo",
    "floating",
    "generic",
    "iinfo",
    "inexact",
    "integer",
    "isdtype",
    "iscomplexobj",
    "isrealobj",
    "isscalar",
    "issubdtype",
    "ndim",
    "number",
    "promote_types",
    "result_type",
    "shape",
    "signedinteger",
    "size",
    "unsignedinteger",
]


class IntegerInfo(NamedTuple):
    bits: int
    dtype: np.dtype[Any]
    min: int
    max: int


class FloatInfo(NamedTuple):
    bits: int
    dtype: np.dtype[Any]
    min: float
    max: float
    eps: float
    smallest_normal: float
    tiny: float
    smallest_subnormal: float


def _dtype_of(x: Any) -> np.dtype[Any]:
    """A dtype, or that of an array. NumPy's scalar types have a `dtype` that is not one."""
    return np.dtype(x if isinstance(x, type) else getattr(x, "dtype", x))


def result_type(*arrays_and_dtypes: Array | DTypeLike | complex) -> np.dtype[Any]:
    """The dtype that results from combining these. Python's numbers count only by their kind."""
    weak = (bool, int, float, complex)
    operands: list[Any] = [x if type(x) in weak else _dtype_of(x) for x in arrays_and_dtypes]
    return np.result_type(*operands)


def can_cast(
    from_: Array | DTypeLike,
    to: DTypeLike,
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe",
) -> bool:
    """Whether the rule allows the cast. By default, whether promotion could make it."""
    return np.can_cast(_dtype_of(from_), np.dtype(to), casting)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether the dtype is of a kind, or of any in a tuple.

    A kind is a dtype, "bool", "signed integer", "unsigned integer", "integral", "real floating",
    "complex floating" or "numeric".
    """
    kinds = kind if isinstance(kind, tuple) else (kind,)
    return np.isdtype(
        np.dtype(dtype), tuple(k if isinstance(k, str) else np.dtype(k) for k in kinds)
    )


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """The size and limits of an integer dtype, or of an array's."""
    info = np.iinfo(_dtype_of(type))
    return IntegerInfo(info.bits, info.dtype, info.min, info.max)


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """The size, limits and precision of a float dtype, or of an array's, as Python's numbers."""
    info = np.finfo(_dtype_of(type))
    limits = info.min, info.max, info.eps, info.smallest_normal, info.tiny, info.smallest_subnormal
    return FloatInfo(info.bits, info.dtype, *map(float, limits))
