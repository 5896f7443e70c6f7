"""The types of arguments. Only type checkers import this."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

from numpy.typing import ArrayLike, DTypeLike, NDArray

from riffle._array import Array

__all__ = ["ArrayLike", "Axes", "Casting", "DTypeLike", "Order", "Output", "Shape"]

# A length may be a lazy integer, such as mask.sum().
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Order: TypeAlias = Literal["C", "F", "A", "K"]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Output: TypeAlias = Array | NDArray[Any]
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
