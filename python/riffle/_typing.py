"""The types of arguments. Only type checkers import this."""

from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

from numpy.typing import ArrayLike, DTypeLike

__all__ = ["ArrayLike", "Axes", "DTypeLike", "Shape"]

# A length may be a lazy integer, such as mask.sum().
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
