"""The reductions that leave out NaN."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, By, DTypeLike, Output

__all__ = [
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


def nansum(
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
    """sum() of the values that are not NaN."""
    return call(
        "nansum",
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


def nanmean(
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
    """mean() of the values that are not NaN."""
    return call(
        "nanmean",
        a,
        axis=axis,
        dtype=dtype,
        out=out,
        keepdims=keepdims,
        where=where,
        by=by,
        groups=groups,
    )


def nanvar(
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
    """var() of the values that are not NaN."""
    return call(
        "nanvar",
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


def nanstd(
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
    """std() of the values that are not NaN."""
    return call(
        "nanstd",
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


def nanmin(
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
    """min() of the values that are not NaN, or NaN if all are."""
    return call(
        "nanmin",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def nanmax(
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
    """max() of the values that are not NaN, or NaN if all are."""
    return call(
        "nanmax",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def nanargmin(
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
    """argmin() of the values that are not NaN."""
    return call(
        "nanargmin",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def nanargmax(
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
    """argmax() of the values that are not NaN."""
    return call(
        "nanargmax",
        a,
        axis=axis,
        out=out,
        keepdims=keepdims,
        initial=initial,
        where=where,
        by=by,
        groups=groups,
    )


def nanprod(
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
    """prod() of the values that are not NaN."""
    return call(
        "nanprod",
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
