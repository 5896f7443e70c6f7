"""Times and durations."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._functions.dtypes import ScalarType
from riffle._values import call

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["datetime64", "datetime_as_string", "datetime_data", "isnat", "timedelta64"]


class TimeType(ScalarType):
    """Stands for the dtype with no unit. Calling it makes one lazy value, in NumPy's way."""

    __slots__ = ()

    def __call__(self, value: object = None, unit: str | None = None) -> Array:
        return call(f"np.{self.dtype.name}", value=value, unit=unit)

    def __reduce__(self) -> tuple[type[ScalarType], tuple[str]]:
        return TimeType, (self.dtype.name,)


datetime64 = TimeType("datetime64")
timedelta64 = TimeType("timedelta64")


def isnat(x: ArrayLike, /) -> Array:
    """Where a time or a duration is NaT, which stands for one that is missing."""
    return call("isnat", x)


def datetime_data(dtype: DTypeLike, /) -> tuple[str, int]:
    """The unit of a dtype of times or durations, and how many of it make one tick."""
    return call("datetime_data", dtype)


def datetime_as_string(arr: ArrayLike, unit: str | None = None) -> Array:
    """Each time as ISO 8601 text, down to its own unit or the given one."""
    return call("datetime_as_string", arr, unit=unit)
