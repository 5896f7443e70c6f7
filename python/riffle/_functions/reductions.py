"""Reductions over any axes.

Only the elements that are true in where= count. With by=, axis 0 is reduced within each group. That
is the result of groupby(), or has for each row the number of one of `groups` groups, by default
max(by) + 1 of them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, By, DTypeLike, Output

__all__ = [
    "all",
    "amax",
    "amin",
    "any",
    "argmax",
    "argmin",
    "average",
    "count_nonzero",
    "max",
    "mean",
    "min",
    "ptp",
    "std",
    "sum",
    "var",
]


def sum(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    *,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The sum. Across rows it is exact and rounded once. An integer that overflows is an error.

    With by=groupby(key), or by= an integer below `groups` for each row, each group has a sum.
    """
    return call(
        "sum",
        a,
        axis=axis,
        dtype=dtype,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def mean(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The mean, which across rows comes from an exact sum. That of no values is NaN."""
    return call(
        "mean",
        a,
        axis=axis,
        dtype=dtype,
        out=out,
        keepdims=keepdims,
        where=where,
        by=by,
        groups=groups,
    )


def var(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The sum of squared deviations, divided by the count less ddof or correction."""
    return call(
        "var",
        a,
        axis=axis,
        dtype=dtype,
        out=out,
        ddof=ddof,
        correction=correction,
        keepdims=keepdims,
        where=where,
        by=by,
        groups=groups,
    )


def std(
    a: ArrayLike,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
    *,
    correction: float | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The standard deviation, which is the square root of var()."""
    return call(
        "std",
        a,
        axis=axis,
        dtype=dtype,
        out=out,
        ddof=ddof,
        correction=correction,
        keepdims=keepdims,
        where=where,
        by=by,
        groups=groups,
    )


def average(
    a: ArrayLike,
    axis: Axes | None = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Any:
    """The weighted mean. With returned=True, a pair of it and the sum of the weights."""
    return call(
        "average",
        a,
        axis=axis,
        weights=weights,
        returned=returned,
        keepdims=keepdims,
        where=where,
        by=by,
        groups=groups,
    )


def min(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    *,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The smallest value, or NaN if there is one. With no values it needs initial=."""
    return call(
        "min",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def max(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    *,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The largest value, or NaN if there is one. With no values it needs initial=."""
    return call(
        "max",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def ptp(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The largest value less the smallest. initial= is the result for no values."""
    return call(
        "ptp",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def argmin(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The first place of the smallest value, or of a NaN. initial= is the result for no values."""
    return call(
        "argmin",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def argmax(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The first place of the largest value, or of a NaN. initial= is the result for no values."""
    return call(
        "argmax",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def any(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """Whether some element is non-zero."""
    return call(
        "any",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def all(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    keepdims: bool = False,
    *,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """Whether every element is non-zero."""
    return call(
        "all",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def count_nonzero(
    a: ArrayLike,
    axis: Axes | None = None,
    *,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """How many elements are non-zero."""
    return call(
        "count_nonzero",
        a,
        axis=axis,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


amin = min
amax = max
