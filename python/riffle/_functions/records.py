"""Records, nulls, and the CF conventions for packed numbers and times."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, DTypeLike

__all__ = ["decode_time", "fill_null", "is_null", "record", "unpack"]


def record(**fields: ArrayLike) -> Array:
    """An array of records, with the leading axes that the fields share.

    Their other axes belong to each field. A number or a string is repeated.
    """
    if any(field is None for field in fields.values()):
        raise TypeError("a field holds an array, a number or a string, not None")
    return call("record", **fields)


def is_null(x: ArrayLike) -> Array:
    """Where a table's column is null: NaN in floats, and NaT in times.

    A ragged array gives one bool for each row, and records give records of bools.
    """
    return call("is_null", x)


def fill_null(x: ArrayLike, value: object) -> Array:
    """`x` with `value` in the place of its nulls.

    For records, give a dict by field, or one value for all the fields of its kind. For a ragged
    array, `[]` fills the rows that are null, and any other value those within rows.
    """
    return call("fill_null", x, value)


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
