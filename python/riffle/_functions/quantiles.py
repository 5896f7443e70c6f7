"""Exact quantiles, of arrays of any size. They take where= and by= as other reductions do."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, By, Output

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]


def median(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """The exact median."""
    return call(
        "median",
        a,
        axis=axis,
        out=out,
        overwrite_input=overwrite_input,
        keepdims=keepdims,
        where=where,
        by=by,
        groups=groups,
    )


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """Exact quantiles, for q from 0 to 1. All the q of one call share their passes."""
    return call(
        "quantile",
        a,
        q,
        axis=axis,
        out=out,
        overwrite_input=overwrite_input,
        method=method,
        keepdims=keepdims,
        weights=weights,
        where=where,
        by=by,
        groups=groups,
    )


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """Exact percentiles, for q from 0 to 100. All the q of one call share their passes."""
    return call(
        "percentile",
        a,
        q,
        axis=axis,
        out=out,
        overwrite_input=overwrite_input,
        method=method,
        keepdims=keepdims,
        weights=weights,
        where=where,
        by=by,
        groups=groups,
    )


def nanmedian(
    a: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """median() of the values that are not NaN."""
    return call(
        "nanmedian",
        a,
        axis=axis,
        out=out,
        overwrite_input=overwrite_input,
        keepdims=keepdims,
        where=where,
        by=by,
        groups=groups,
    )


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """quantile() of the values that are not NaN."""
    return call(
        "nanquantile",
        a,
        q,
        axis=axis,
        out=out,
        overwrite_input=overwrite_input,
        method=method,
        keepdims=keepdims,
        weights=weights,
        where=where,
        by=by,
        groups=groups,
    )


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes | None = None,
    out: Output | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """percentile() of the values that are not NaN."""
    return call(
        "nanpercentile",
        a,
        q,
        axis=axis,
        out=out,
        overwrite_input=overwrite_input,
        method=method,
        keepdims=keepdims,
        weights=weights,
        where=where,
        by=by,
        groups=groups,
    )
