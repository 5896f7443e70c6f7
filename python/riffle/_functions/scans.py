"""Running totals, products and extremes, and differences."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, By, DTypeLike, Output

__all__ = [
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "nancumprod",
    "nancumsum",
]


def cumsum(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    *,
    exclusive: bool = False,
    reset: ArrayLike | None = None,
    by: By | None = None,
) -> Array:
    """Running sums along an axis, or through the flattened array. Along axis 0 each is exact.

    With exclusive=True, a sum leaves out its own element. reset= has a flag for each row, and the
    sums start afresh where it is true. With by=, each group of rows has sums of its own.
    """
    return call(
        "cumsum", a, axis=axis, dtype=dtype, out=out, exclusive=exclusive, reset=reset, by=by
    )


def cummin(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    *,
    reset: ArrayLike | None = None,
    by: By | None = None,
) -> Array:
    """Running minima, which start afresh at each row whose flag in reset= is true."""
    return call("cummin", a, axis=axis, reset=reset, by=by)


def cummax(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    *,
    reset: ArrayLike | None = None,
    by: By | None = None,
) -> Array:
    """Running maxima, which start afresh at each row whose flag in reset= is true."""
    return call("cummax", a, axis=axis, reset=reset, by=by)


def diff(
    a: ArrayLike,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Each element less the one before it along an axis, n times over."""
    return call("diff", a, n=n, axis=axis, prepend=prepend, append=append)


def cumprod(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    *,
    exclusive: bool = False,
    reset: ArrayLike | None = None,
    by: By | None = None,
) -> Array:
    """Running products, with the options of cumsum() and the arithmetic of prod()."""
    return call(
        "cumprod", a, axis=axis, dtype=dtype, out=out, exclusive=exclusive, reset=reset, by=by
    )


def nancumsum(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    *,
    exclusive: bool = False,
    reset: ArrayLike | None = None,
    by: By | None = None,
) -> Array:
    """cumsum(), with NaN taken as 0."""
    return call(
        "nancumsum", a, axis=axis, dtype=dtype, out=out, exclusive=exclusive, reset=reset, by=by
    )


def nancumprod(
    a: ArrayLike,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    *,
    exclusive: bool = False,
    reset: ArrayLike | None = None,
    by: By | None = None,
) -> Array:
    """cumprod(), with NaN taken as 1."""
    return call(
        "nancumprod", a, axis=axis, dtype=dtype, out=out, exclusive=exclusive, reset=reset, by=by
    )


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    include_initial: bool = False,
) -> Array:
    """Running sums, perhaps after a first 0. An array with several axes needs axis=."""
    return call(
        "cumulative_sum", x, axis=axis, dtype=dtype, out=out, include_initial=include_initial
    )


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Output | None = None,
    include_initial: bool = False,
) -> Array:
    """Running products, perhaps after a first 1. An array with several axes needs axis=."""
    return call(
        "cumulative_prod", x, axis=axis, dtype=dtype, out=out, include_initial=include_initial
    )
