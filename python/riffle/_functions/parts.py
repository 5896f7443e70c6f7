"""Cutting arrays into parts along an axis, and taking parts out or putting them in."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = [
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "delete",
    "hsplit",
    "insert",
    "pad",
    "split",
    "vsplit",
]


def split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: SupportsIndex = 0) -> list[Array]:
    """Views of so many equal parts, or of the parts between those indices."""
    return call("split", ary, indices_or_sections, axis=axis)


def array_split(
    ary: ArrayLike, indices_or_sections: ArrayLike, axis: SupportsIndex = 0
) -> list[Array]:
    """As `split`, but the first parts may be longer by one."""
    return call("array_split", ary, indices_or_sections, axis=axis)


def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the rows."""
    return call("vsplit", ary, indices_or_sections)


def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[Array]:
    """`split` along the columns, or along the only axis."""
    return call("hsplit", ary, indices_or_sections)


def atleast_1d(*arys: ArrayLike) -> Any:
    """A view with at least one axis, or a tuple of those for several arrays."""
    return call("atleast_1d", *arys)


def atleast_2d(*arys: ArrayLike) -> Any:
    """A view with axes added in front until it has two, or a tuple of those for several arrays."""
    return call("atleast_2d", *arys)


def delete(arr: ArrayLike, obj: ArrayLike | slice, axis: SupportsIndex | None = None) -> Array:
    """A new array without those indices of the axis. With no axis, it is flattened first."""
    return call("delete", arr, obj, axis=axis)


def insert(
    arr: ArrayLike, obj: ArrayLike | slice, values: ArrayLike, axis: SupportsIndex | None = None
) -> Array:
    """A new array with the values before each index. With no axis, it is flattened first."""
    return call("insert", arr, obj, values, axis=axis)


def pad(
    array: ArrayLike,
    pad_width: ArrayLike,
    mode: str = "constant",
    *,
    constant_values: ArrayLike | None = None,
    stat_length: ArrayLike | None = None,
    end_values: ArrayLike | None = None,
    reflect_type: Literal["even", "odd"] | None = None,
) -> Array:
    """Extends each axis at both ends, by one width, a pair, or a pair for each axis."""
    return call(
        "pad",
        array,
        pad_width,
        mode,
        constant_values=constant_values,
        stat_length=stat_length,
        end_values=end_values,
        reflect_type=reflect_type,
    )
