"""The dtypes and the constants."""

from __future__ import annotations

import builtins
from math import e, inf, nan, pi
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import dtype

from riffle._values import call, translator

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = [
    "bool",
    "bool_",
    "byte",
    "double",
    "dtype",
    "e",
    "float16",
    "float32",
    "float64",
    "half",
    "inf",
    "int16",
    "int32",
    "int64",
    "int8",
    "int_",
    "intc",
    "intp",
    "longlong",
    "nan",
    "newaxis",
    "pi",
    "short",
    "single",
    "ubyte",
    "uint",
    "uint16",
    "uint32",
    "uint64",
    "uint8",
    "uintc",
    "uintp",
    "ulonglong",
    "ushort",
]


class ScalarType:
    """Stands for a dtype, in Riffle and in NumPy, and equals it.

    Calling it converts lazily, where NumPy's own type would load the array.
    """

    __slots__ = ("dtype",)

    def __init__(self, name: str) -> None:
        self.dtype: np.dtype[Any] = np.dtype(name)

    def __call__(self, x: ArrayLike, /) -> Array:
        return call(f"np.{self.dtype.name}", x)

    def __eq__(self, other: object) -> builtins.bool:
        # NumPy takes None for float64.
        return other is not None and self.dtype == other

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __reduce__(self) -> tuple[type[ScalarType], tuple[str]]:
        return ScalarType, (self.dtype.name,)

    def __repr__(self) -> str:
        return f"riffle.{self.dtype.name}"


@translator
def _translate(item: object) -> object:
    return item.dtype if isinstance(item, ScalarType) else NotImplemented


bool = bool_ = ScalarType("bool")
int8 = byte = ScalarType("int8")
int16 = short = ScalarType("int16")
int32 = intc = ScalarType("int32")
int64 = intp = int_ = longlong = ScalarType("int64")
uint8 = ubyte = ScalarType("uint8")
uint16 = ushort = ScalarType("uint16")
uint32 = uintc = ScalarType("uint32")
uint64 = uintp = uint = ulonglong = ScalarType("uint64")
float16 = half = ScalarType("float16")
float32 = single = ScalarType("float32")
float64 = double = ScalarType("float64")

newaxis = None
