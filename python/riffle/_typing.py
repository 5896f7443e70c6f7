"""The types of arguments. Only type checkers import this."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict

from numpy.typing import ArrayLike, DTypeLike, NDArray

from riffle._array import Array
from riffle._functions.grouping import GroupBy

__all__ = [
    "ArrayLike",
    "Axes",
    "By",
    "Casting",
    "DTypeLike",
    "Order",
    "Output",
    "Shape",
    "UfuncOptions",
]

# A length may be a lazy integer, such as mask.sum().
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Order: TypeAlias = Literal["C", "F", "A", "K"]
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Output: TypeAlias = Array | NDArray[Any]
By: TypeAlias = GroupBy | ArrayLike
Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]


class UfuncOptions(TypedDict, total=False):
    """The keywords of an element-wise function."""

    out: Output | tuple[Output | None, ...] | None
    where: ArrayLike  # the elements of `out` that are set
    dtype: DTypeLike | None  # to compute in
    casting: Casting  # of the result to `out`
