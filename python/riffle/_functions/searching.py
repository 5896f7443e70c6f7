"""Choosing by a condition, and finding values in tables."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = [
    "argwhere",
    "digitize",
    "flatnonzero",
    "interp",
    "isin",
    "nonzero",
    "searchsorted",
    "select",
    "where",
]


def where(condition: ArrayLike, x: ArrayLike | None = None, y: ArrayLike | None = None) -> Any:
    """x where the condition is true, and y elsewhere. With neither, it is nonzero(condition)."""
    return call("where", condition, x=x, y=y)


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """The indices of the non-zero elements, as an array for each axis."""
    return call("nonzero", a)


def argwhere(a: ArrayLike) -> Array:
    """A row of indices for each element that is true, in C order."""
    return call("argwhere", a)


def flatnonzero(a: ArrayLike) -> Array:
    """The indices of the non-zero elements of the flattened array."""
    return call("flatnonzero", a)


def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each of v would be inserted in the sorted a. An a that is out of order is an error."""
    return call("searchsorted", a, v, side=side, sorter=sorter)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin that holds each value. The edges in bins rise or fall."""
    return call("digitize", x, bins, right=right)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: ArrayLike | None = None,
) -> Array:
    """Interpolates linearly between the points (xp, fp), in float64. xp must rise."""
    return call("interp", x, xp, fp, left=left, right=right, period=period)


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Whether each element is among test_elements. Both hold numbers, or both strings."""
    return call(
        "isin", element, test_elements, assume_unique=assume_unique, invert=invert, kind=kind
    )


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> Array:
    """At each element, the choice of the first condition that is true, or else the default."""
    return call("select", condlist, choicelist, default=default)
