"""Moving windows: their statistics, views of them, and weighted sums over them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from riffle._values import Form, Value, call, make, method

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes

__all__ = ["Rolling", "convolve", "correlate", "gradient", "rolling", "sliding_window_view"]

Mode = Literal["full", "same", "valid"]


class Rolling(Value):
    """The windows that `rolling` gives. Each statistic is float64, exact and rounded once."""

    __slots__ = ()

    def sum(self) -> Array:
        """The sum of each window. A huge value leaves no trace once it has left."""
        return method(self, "sum")

    def mean(self) -> Array:
        """The mean of each window."""
        return method(self, "mean")

    def var(self, ddof: SupportsIndex = 1) -> Array:
        """The variance of each window, or NaN where it has no more than `ddof` values."""
        return method(self, "var", ddof=ddof)

    def std(self, ddof: SupportsIndex = 1) -> Array:
        """The standard deviation of each window."""
        return method(self, "std", ddof=ddof)

    def min(self) -> Array:
        """The least value in each window."""
        return method(self, "min")

    def max(self) -> Array:
        """The greatest value in each window."""
        return method(self, "max")

    def count(self) -> Array:
        """How many values in each window are not NaN. Here min_periods counts all its rows."""
        return method(self, "count")


def rolling(
    x: ArrayLike,
    window: SupportsIndex,
    min_periods: SupportsIndex | None = None,
    center: bool = False,
) -> Rolling:
    """A window of rows that ends at each row, or is centred on it, as in pandas.

    NaN and infinities are skipped. A window with fewer than `min_periods` other values, by default
    its length, gives NaN. The cost does not grow with the window.
    """
    options = {"min_periods": min_periods, "center": center}
    return Rolling._of(make(Form.CALL, "rolling", (x, window), options))


def sliding_window_view(
    x: ArrayLike,
    window_shape: SupportsIndex | Sequence[SupportsIndex],
    axis: Axes | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """Every window of that shape, along new last axes. Nothing is copied."""
    return call("sliding_window_view", x, window_shape, axis=axis, subok=subok, writeable=writeable)


def convolve(a: ArrayLike, v: ArrayLike, mode: Mode = "full") -> Array:
    """The convolution of two vectors. The shorter must fit in memory."""
    return call("convolve", a, v, mode=mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: Mode = "valid") -> Array:
    """The cross-correlation of two vectors. The shorter must fit in memory."""
    return call("correlate", a, v, mode=mode)


def gradient(
    f: ArrayLike, *varargs: ArrayLike, axis: Axes | None = None, edge_order: Literal[1, 2] = 1
) -> Any:
    """Central differences: an array for one axis, and otherwise a tuple with one for each.

    Each of `varargs` is an axis's spacing, or its coordinates.
    """
    return call("gradient", f, *varargs, axis=axis, edge_order=edge_order)
