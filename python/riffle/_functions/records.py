"""Records, and the CF conventions for packed numbers and times."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike

__all__ = ["decode_time", "record", "unpack"]


def record(**fields: ArrayLike) -> Array:
    """An array of records, with the leading axes that the fields share.

    Their other axes belong to each field. A number or a string is repeated.
    """
    if any(field is None for field in fields.values()):
        raise TypeError("a field holds an array, a number or a string, not None")
    return call("record", **fields)


def unpack(d: Array, dtype: DTypeLike | None = None, valid_range: bool = True) -> Array:
    """What a dataset's stored numbers stand for, in float64 unless `dtype` says otherwise.

    It applies each file's `scale_factor`, `add_offset` and `_Unsigned`, and gives NaN for a fill
    value, a missing value, and with `valid_range` one outside the valid range.
    """
    return call("unpack", d, dtype=dtype, valid_range=valid_range)


def decode_time(d: Array, valid_range: bool = True, dtype: DTypeLike | None = None) -> Array:
    """The times that a dataset holds, by its `units` and `calendar`.

    They have `.seconds`, and fields such as `.month` and `.dayofyear`. They compute to
    datetime64[us], or to cftime's dates in a calendar that NumPy lacks. A `dtype` such as
    "datetime64[ns]" converts them, and stored integers are then exact.
    """
    return call("decode_time", d, valid_range=valid_range, dtype=dtype)
