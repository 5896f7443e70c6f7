"""Gathering and scattering, at any size. An index that is out of range fails the computation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, Output

__all__ = ["add_rows", "put_rows", "repeat", "take", "take_along_axis", "update_rows"]


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: SupportsIndex | None = None,
    out: Output | None = None,
    mode: Literal["raise", "wrap", "clip", "fill"] = "raise",
    fill_value: object = None,
) -> Array:
    """The elements at the indices along an axis, or of the flattened array.

    With mode="fill", an index that is out of range gives fill_value: by default NaN, NaT or an
    empty string. That of records is one value for all fields, or a tuple or dict with one each.
    """
    return call("take", a, indices, axis=axis, out=out, mode=mode, fill_value=fill_value)


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: SupportsIndex | None = -1) -> Array:
    """From each line along an axis, the elements at that line's own indices."""
    return call("take_along_axis", arr, indices, axis)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: SupportsIndex | None = None) -> Array:
    """Repeats each element along an axis, or of the flattened array. Each may have its count."""
    return call("repeat", a, repeats, axis=axis)


def put_rows(base: ArrayLike, idx: ArrayLike, rows: ArrayLike) -> Array:
    """A new array: base with rows put at idx. Of rows with the same index, the last stays.

    A tuple has an index for each of the first axes.
    """
    return call("put_rows", base, idx, rows)


def add_rows(base: ArrayLike, idx: ArrayLike, rows: ArrayLike) -> Array:
    """A new array: base with rows added at idx, exactly. A repeated index counts each time."""
    return call("add_rows", base, idx, rows)


def update_rows(
    base: ArrayLike, idx: ArrayLike, rows: ArrayLike, alpha: ArrayLike, beta: ArrayLike
) -> Array:
    """A new array, where a row c of base that idx names k times is c * (1 - k * alpha * beta) +
    alpha * s, and s is the exact sum of its rows.
    """
    return call("update_rows", base, idx, rows, alpha, beta)
