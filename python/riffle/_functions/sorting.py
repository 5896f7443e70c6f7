"""Sorting and sets, at any size. Every sort is stable, NaN comes last, and -0 equals +0."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, By

__all__ = ["argsort", "intersect1d", "lexsort", "sort", "topk", "unique"]


def sort(
    a: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: str | Sequence[str] | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The values in order along an axis. With axis=None they are flattened first."""
    return call("sort", a, axis, kind=kind, order=order, stable=stable, descending=descending)


def argsort(
    a: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: str | Sequence[str] | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Array:
    """The indices that sort the values along an axis, with equal ones in their order."""
    return call("argsort", a, axis, kind=kind, order=order, stable=stable, descending=descending)


def lexsort(keys: Sequence[ArrayLike] | Array, axis: SupportsIndex = -1) -> Array:
    """The indices that sort by several keys, of which the last counts most."""
    return call("lexsort", keys, axis=axis)


def topk(
    x: ArrayLike, k: SupportsIndex, axis: SupportsIndex = -1, *, by: By | None = None
) -> Array:
    """The indices of the k largest values, largest first. A small k needs no full sort.

    With by=, it gives the rows of up to k in each group, one group after another.
    """
    return call("topk", x, k, axis=axis, by=by)


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct values in order, or with axis=0 the distinct rows.

    If any of the first places, the inverse and the counts are asked for, it gives a tuple.
    """
    return call(
        "unique",
        ar,
        return_index=return_index,
        return_inverse=return_inverse,
        return_counts=return_counts,
        axis=axis,
        equal_nan=equal_nan,
        sorted=sorted,
    )


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct values that both have, and with return_indices their first places in each."""
    return call("intersect1d", ar1, ar2, assume_unique=assume_unique, return_indices=return_indices)
