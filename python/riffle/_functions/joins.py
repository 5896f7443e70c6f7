"""Joins, which pair the rows of two tables by their keys, at any size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["join"]


def join(
    left: ArrayLike | tuple[ArrayLike, ...],
    right: ArrayLike | tuple[ArrayLike, ...],
    how: Literal["inner", "left", "right", "outer", "semi", "anti", "asof"] = "inner",
    tolerance: ArrayLike | None = None,
    direction: Literal["backward", "forward", "nearest"] | None = None,
    allow_exact_matches: bool | None = None,
) -> tuple[Array, Array]:
    """The row numbers i and j of the pairs with left[i] == right[j], in order of i and then j.

    Each side is a 1-D key or a tuple of them. A row with no partner gets the other side's length,
    which `take(x, j, mode="fill")` fills. With how="asof" the last key is a time, and the other
    arguments are those of pandas' merge_asof.
    """
    i, j = call(
        "join",
        left,
        right,
        how=how,
        tolerance=tolerance,
        direction=direction,
        allow_exact_matches=allow_exact_matches,
    )
    return i, j
