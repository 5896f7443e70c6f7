"""The methods that an Array has in common with NumPy's ndarray."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, SupportsIndex

from riffle._numpy_methods import convert
from riffle._numpy_methods import lazily_or_by_numpy as _method
from riffle._values import Value, call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, By, Casting, DTypeLike, Order, Output, Shape


class ArrayMethods(Value):
    """The methods of riffle.Array that are functions of the language too."""

    __slots__ = ()

    def astype(
        self,
        dtype: DTypeLike,
        order: Order | None = None,
        casting: Casting | None = None,
        subok: bool | None = None,
        copy: bool | None = None,
    ) -> Array:
        """Converts to a dtype. From floats to integers it saturates, and NaN gives 0."""
        return convert(self, dtype, order, casting, subok, copy)

    def view(self, dtype: DTypeLike | None = None, type: None = None) -> Array:
        """The same bytes as another dtype. Another item size changes the last axis's length."""
        return _method(self, "view", dtype=dtype, type=type)

    def copy(self, order: Order | None = None) -> Array:
        """The same values, which assignments to a do not reach. No data is copied."""
        return _method(self, "copy", order=order)

    def reshape(self, *shape: Shape, order: Order | None = None, copy: bool | None = None) -> Array:
        """The same elements, in C order, in another shape. One length may be -1."""
        return _method(self, "reshape", *shape, order=order, copy=copy)

    def ravel(self, order: Order | None = None) -> Array:
        """All the elements, in C order, along one axis."""
        return _method(self, "ravel", order=order)

    def flatten(self, order: Order | None = None) -> Array:
        """A copy of all the elements, in C order, along one axis."""
        return _method(self, "flatten", order=order)

    def transpose(self, *axes: Axes | None) -> Array:
        """Reorders the axes, by default into reverse."""
        return _method(self, "transpose", *axes)

    def swapaxes(self, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
        """Exchanges two axes."""
        return _method(self, "swapaxes", axis1, axis2)

    def squeeze(self, axis: Axes | None = None) -> Array:
        """Removes the given axes of length 1, or all of them."""
        return _method(self, "squeeze", axis=axis)

    def clip(
        self, min: ArrayLike | None = None, max: ArrayLike | None = None, out: Output | None = None
    ) -> Array:
        """Limits the values to an interval. Either bound may be None."""
        return _method(self, "clip", min=min, max=max, out=out)

    def round(self, decimals: SupportsIndex = 0, out: Output | None = None) -> Array:
        """Rounds to a number of decimals, which may be negative, with ties to even."""
        return _method(self, "round", decimals=decimals, out=out)

    def sum(
        self,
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
        """The sum."""
        return _method(
            self,
            "sum",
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
        self,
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
        return _method(
            self,
            "mean",
            axis=axis,
            dtype=dtype,
            out=out,
            keepdims=keepdims,
            where=where,
            by=by,
            groups=groups,
        )

    def var(
        self,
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
        """The variance: the sum of squared deviations, divided by the count less ddof."""
        return _method(
            self,
            "var",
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
        self,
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
        return _method(
            self,
            "std",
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

    def min(
        self,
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
        return _method(
            self,
            "min",
            axis=axis,
            out=out,
            keepdims=keepdims,
            initial=initial,
            where=where,
            by=by,
            groups=groups,
        )

    def max(
        self,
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
        return _method(
            self,
            "max",
            axis=axis,
            out=out,
            keepdims=keepdims,
            initial=initial,
            where=where,
            by=by,
            groups=groups,
        )

    def argmin(
        self,
        axis: Axes | None = None,
        out: Output | None = None,
        keepdims: bool = False,
        *,
        initial: ArrayLike | None = None,
        where: ArrayLike | None = None,
        by: By | None = None,
        groups: SupportsIndex | None = None,
    ) -> Array:
        """The first place of the smallest value, or of a NaN."""
        return _method(
            self,
            "argmin",
            axis=axis,
            out=out,
            keepdims=keepdims,
            initial=initial,
            where=where,
            by=by,
            groups=groups,
        )

    def argmax(
        self,
        axis: Axes | None = None,
        out: Output | None = None,
        keepdims: bool = False,
        *,
        initial: ArrayLike | None = None,
        where: ArrayLike | None = None,
        by: By | None = None,
        groups: SupportsIndex | None = None,
    ) -> Array:
        """The first place of the largest value, or of a NaN."""
        return _method(
            self,
            "argmax",
            axis=axis,
            out=out,
            keepdims=keepdims,
            initial=initial,
            where=where,
            by=by,
            groups=groups,
        )

    def any(
        self,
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
        return _method(
            self,
            "any",
            axis=axis,
            out=out,
            keepdims=keepdims,
            initial=initial,
            where=where,
            by=by,
            groups=groups,
        )

    def all(
        self,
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
        return _method(
            self,
            "all",
            axis=axis,
            out=out,
            keepdims=keepdims,
            initial=initial,
            where=where,
            by=by,
            groups=groups,
        )

    def cumsum(
        self,
        axis: SupportsIndex | None = None,
        dtype: DTypeLike | None = None,
        out: Output | None = None,
        *,
        exclusive: bool = False,
        reset: ArrayLike | None = None,
        by: By | None = None,
    ) -> Array:
        """Running sums along an axis, or through the flattened array."""
        return _method(
            self, "cumsum", axis=axis, dtype=dtype, out=out, exclusive=exclusive, reset=reset, by=by
        )

    def cummin(
        self,
        axis: SupportsIndex | None = None,
        *,
        reset: ArrayLike | None = None,
        by: By | None = None,
    ) -> Array:
        """Running minima, which start afresh at each row whose flag in reset= is true."""
        return _method(self, "cummin", axis=axis, reset=reset, by=by)

    def cummax(
        self,
        axis: SupportsIndex | None = None,
        *,
        reset: ArrayLike | None = None,
        by: By | None = None,
    ) -> Array:
        """Running maxima, which start afresh at each row whose flag in reset= is true."""
        return _method(self, "cummax", axis=axis, reset=reset, by=by)

    def dot(self, b: ArrayLike, out: Output | None = None) -> Array:
        """The product of two vectors or matrices, or of an array and a number."""
        return _method(self, "dot", b, out=out)

    def argsort(
        self,
        axis: SupportsIndex | None = -1,
        kind: str | None = None,
        order: str | list[str] | None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> Array:
        """The indices that sort the values along an axis, with equal ones in their order."""
        return _method(
            self, "argsort", axis, kind=kind, order=order, stable=stable, descending=descending
        )

    def searchsorted(
        self, v: ArrayLike, side: Literal["left", "right"] = "left", sorter: ArrayLike | None = None
    ) -> Array:
        """Where each of v would be inserted in the sorted a."""
        return _method(self, "searchsorted", v, side=side, sorter=sorter)

    def nonzero(self) -> tuple[Array, ...]:
        """The indices of the non-zero elements, as an array for each axis."""
        return _method(self, "nonzero")

    def take(
        self,
        indices: ArrayLike,
        axis: SupportsIndex | None = None,
        out: Output | None = None,
        mode: Literal["raise", "wrap", "clip", "fill"] = "raise",
        fill_value: object = None,
    ) -> Array:
        """The elements at the indices along an axis, or of the flattened array."""
        return _method(self, "take", indices, axis=axis, out=out, mode=mode, fill_value=fill_value)

    def repeat(self, repeats: ArrayLike, axis: SupportsIndex | None = None) -> Array:
        """Repeats each element along an axis, or of the flattened array, a number of times or its
        own.
        """
        return _method(self, "repeat", repeats, axis=axis)

    def prod(
        self,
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
        """The product of the elements, whatever their order. An integer overflow is an error."""
        return _method(
            self,
            "prod",
            axis=axis,
            dtype=dtype,
            out=out,
            keepdims=keepdims,
            initial=initial,
            where=where,
            by=by,
            groups=groups,
        )

    def cumprod(
        self,
        axis: SupportsIndex | None = None,
        dtype: DTypeLike | None = None,
        out: Output | None = None,
        *,
        exclusive: bool = False,
        reset: ArrayLike | None = None,
        by: By | None = None,
    ) -> Array:
        """Running products along an axis, or through the flattened array."""
        return _method(
            self,
            "cumprod",
            axis=axis,
            dtype=dtype,
            out=out,
            exclusive=exclusive,
            reset=reset,
            by=by,
        )

    def conj(self) -> Array:
        """The same values, since no dtype is complex."""
        return _method(self, "conj")

    conjugate = conj

    @property
    def real(self) -> Array:
        """The values themselves, since no dtype is complex."""
        return call("real", self)

    @property
    def imag(self) -> Array:
        """Zeros, since no dtype is complex."""
        return call("imag", self)
