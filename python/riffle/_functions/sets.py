"""The distinct elements of an array, in order. Unlike in `unique`, each NaN is distinct."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["unique_all", "unique_counts", "unique_inverse", "unique_values"]


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct values."""
    return call("unique_values", x)


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    return UniqueCountsResult(*call("unique_counts", x))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The distinct values, and the place among them of each element of x."""
    return UniqueInverseResult(*call("unique_inverse", x))


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """The distinct values, their first places in the flattened x, the inverse and the counts."""
    return UniqueAllResult(*call("unique_all", x))
