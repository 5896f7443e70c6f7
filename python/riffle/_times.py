"""The times and durations of NumPy, pandas, cftime and Python, as arguments."""

from __future__ import annotations

import datetime
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from riffle._values import Form, make, translator

if TYPE_CHECKING:
    from numpy.typing import NDArray


def _is_cftime(item: object) -> bool:
    return "cftime" in sys.modules and isinstance(item, sys.modules["cftime"].datetime)


def is_time(item: object) -> bool:
    """For the scalars that are not NumPy's. Those of pandas are subclasses of Python's."""
    return isinstance(item, datetime.date | datetime.timedelta) or _is_cftime(item)


def holds_times(item: object) -> bool:
    """For a series or an index of pandas, which cannot operate on lazy times itself."""
    kind = (
        getattr(getattr(item, "dtype", None), "kind", None)
        if hasattr(type(item), "__pandas_priority__")
        else None
    )
    return kind in ("M", "m")


def _in_numpy(item: Any) -> Any:
    """One with a time zone is taken in UTC. pandas's NaT, which is of both kinds, gives None."""
    if item is None or item != item:  # noqa: PLR0124
        return None
    if hasattr(item, "to_numpy"):
        return item.to_numpy()
    if isinstance(item, datetime.timedelta):
        microseconds = item // datetime.timedelta(microseconds=1)
        return np.timedelta64(microseconds, "us")  # which raises where NumPy's cast would wrap
    if isinstance(item, datetime.datetime):
        offset = item.utcoffset() or datetime.timedelta()
        return np.datetime64(item.replace(tzinfo=None)) - np.timedelta64(offset)
    return np.datetime64(item) if isinstance(item, datetime.date) else item


def _first_of(data: NDArray[Any]) -> Any:
    return next((item for item in data.flat if item is not None), None)


def from_objects(data: NDArray[Any]) -> NDArray[Any] | None:
    """An array of Python's or pandas's times or durations in NumPy's dtype, or else None."""
    if not isinstance(_first_of(data), datetime.date | datetime.timedelta):
        return None
    items = [_in_numpy(item) for item in data.flat]
    dtypes = {np.asarray(item).dtype for item in items if item is not None}
    kinds = {dtype.kind for dtype in dtypes} or {"M"}
    if kinds not in ({"M"}, {"m"}):
        raise TypeError("an array of objects cannot mix times or durations with anything else")
    return np.array(items, np.result_type(f"{kinds.pop()}8", *dtypes)).reshape(data.shape)


def seconds_of_dates(data: NDArray[Any]) -> tuple[NDArray[Any], str] | None:
    """An array of cftime's dates as seconds since 1970, with its calendar, or else None."""
    first = _first_of(data)
    if not _is_cftime(first):
        return None
    epoch = first.replace(year=1970, month=1, day=1, hour=0, minute=0, second=0, microsecond=0)
    seconds = [np.nan if item is None else (item - epoch).total_seconds() for item in data.flat]
    return np.reshape(seconds, data.shape), first.calendar


@translator
def _translate(item: Any) -> object:
    if _is_cftime(item):
        return make(Form.CALL, "asarray", (item.isoformat(), f"time[{item.calendar}]"), {})
    if is_time(item):
        item = _in_numpy(item)
        return "NaT" if item is None else item
    if not isinstance(item, np.datetime64 | np.timedelta64):
        return NotImplemented
    unit, count = np.datetime_data(item.dtype)
    ticks = "NaT" if np.isnat(item) else int(item.view(np.int64))
    tick = unit if count == 1 else f"{count}{unit}"
    return make(Form.CALL, f"np.{type(item).__name__}", (ticks, tick), {})
