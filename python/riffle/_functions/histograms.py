"""Counting values into bins. Weights are summed exactly."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["bincount", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]


def bincount(x: ArrayLike, weights: ArrayLike | None = None, minlength: SupportsIndex = 0) -> Array:
    """How often each integer from 0 up occurs, or the sum of its weights."""
    return call("bincount", x, weights=weights, minlength=minlength)


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The counts and the edges. bins is a number, the edges, or a rule such as "auto"."""
    return call("histogram", a, bins=bins, range=range, density=density, weights=weights)


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """The counts of points in a grid, and its edges along x and along y."""
    return call("histogram2d", x, y, bins=bins, range=range, density=density, weights=weights)


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Sequence[Array]]:
    """The counts of points, and the edges along each of up to 8 axes.

    sample has a row for each point, or is a list of coordinates.
    """
    return call("histogramdd", sample, bins=bins, range=range, density=density, weights=weights)


def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: Any = None, weights: ArrayLike | None = None
) -> Array:
    """The edges that `histogram` would count in."""
    return call("histogram_bin_edges", a, bins=bins, range=range, weights=weights)
