"""The functions that change their first argument. If that is NumPy's, they compute at once."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from riffle._assignment import change

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"]


def copyto(
    dst: Array | NDArray[Any],
    src: ArrayLike,
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "same_kind",
    where: ArrayLike = True,
) -> None:
    """Copies src, broadcast, into the elements of dst that `where` picks."""
    change("copyto", dst, src, casting, None if where is True else where)


def putmask(a: Array | NDArray[Any], /, mask: ArrayLike, values: ArrayLike) -> None:
    """Sets a.flat[n] to values.flat[n] wherever the mask is true. Too few values repeat."""
    change("putmask", a, mask, values)


def fill_diagonal(a: Array | NDArray[Any], val: ArrayLike, wrap: bool = False) -> None:
    """Sets the elements whose indices are all equal. Too few values repeat."""
    change("fill_diagonal", a, val, wrap)


def put(
    a: Array | NDArray[Any],
    ind: ArrayLike,
    v: ArrayLike,
    mode: Literal["raise", "wrap", "clip"] = "raise",
) -> None:
    """Sets the elements at those positions, counted in C order. Too few values repeat."""
    change("put", a, ind, v, mode)


def put_along_axis(
    arr: Array | NDArray[Any], indices: ArrayLike, values: ArrayLike, axis: SupportsIndex
) -> None:
    """Sets the elements that take_along_axis would take."""
    change("put_along_axis", arr, indices, values, axis)


def place(arr: Array | NDArray[Any], mask: ArrayLike, vals: ArrayLike) -> None:
    """Puts the values, in turn, where the mask is true. Too few values repeat."""
    change("place", arr, mask, vals)
