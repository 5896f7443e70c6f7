"""What arrays of strings, records and times have, and those of numbers lack."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from riffle._elements import elements_of
from riffle._values import Value, attribute, method

if TYPE_CHECKING:
    from riffle._array import Array


class CompositeMethods(Value):
    __slots__ = ()

    @property
    def __pandas_priority__(self) -> int:
        """Above a DataFrame's for times, since pandas would take those for its own arrays."""
        return 5000 if elements_of(self).dtype.kind in "Mm" else -1

    def asstr(self) -> Array:
        """The same strings, which compute to str and not to bytes. They are taken as UTF-8."""
        return method(self, "asstr")

    def fields(self, names: str | Sequence[str]) -> Array:
        """One field of records, or records of several, as `x[names]` gives."""
        return method(self, "fields", names)

    @property
    def seconds(self) -> Array:
        """Of times: float64 seconds since 1970 in their calendar, and NaN where one is missing."""
        return attribute(self, "seconds")

    @property
    def year(self) -> Array:
        """Of times: int64, and 0 where one is missing."""
        return attribute(self, "year")

    @property
    def month(self) -> Array:
        """Of times: from 1 to 12, and 0 where one is missing."""
        return attribute(self, "month")

    @property
    def day(self) -> Array:
        """Of times: the day of the month, and 0 where one is missing."""
        return attribute(self, "day")

    @property
    def dayofyear(self) -> Array:
        """Of times: from 1 to 366, and 0 where one is missing."""
        return attribute(self, "dayofyear")

    @property
    def weekday(self) -> Array:
        """Of times: from 0 for Monday to 6, and -1 where one is missing."""
        return attribute(self, "weekday")

    @property
    def hour(self) -> Array:
        """Of times: from 0 to 23, and -1 where one is missing."""
        return attribute(self, "hour")

    @property
    def minute(self) -> Array:
        """Of times: from 0 to 59, and -1 where one is missing."""
        return attribute(self, "minute")

    @property
    def second(self) -> Array:
        """Of times: from 0 to 59, and -1 where one is missing."""
        return attribute(self, "second")
