"""CF's packed numbers and times, decoded one file and one value at a time."""

import re
from datetime import datetime, timedelta

import numpy as np

UNIT_SECONDS = {"days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
PER_SECOND = {"milliseconds": 1e3, "microseconds": 1e6}
COMMON_YEAR = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
MONTHS = {"noleap": COMMON_YEAR, "all_leap": [31, 29, *COMMON_YEAR[2:]], "360_day": [30] * 12}
EPOCH = datetime(1970, 1, 1)


def _text(attributes, name, default=""):
    value = attributes.get(name, default)
    return value.decode() if isinstance(value, bytes) else value


def _unpack_part(part):
    stored, attributes = part[()], part.attrs
    markers = [np.ravel(attributes.get(name, [])) for name in ("_FillValue", "missing_value")]
    missing = np.isin(stored, np.concatenate(markers).astype(stored.dtype))
    if _text(attributes, "_Unsigned") == "true":
        stored = stored.astype(f"u{stored.itemsize}")
    values = stored.astype(np.float64) * attributes.get("scale_factor", 1)
    return np.where(missing, np.nan, values + attributes.get("add_offset", -0.0))


def unpack(dataset, dtype=np.float64):
    return np.concatenate([_unpack_part(part) for part in dataset.parts]).astype(dtype)


def _seconds_of_part(part, months):
    """Units are "unit since" and ISO 8601, from 1583 on."""
    unit, start = re.split(" since ", _text(part.attrs, "units"))
    start = datetime.fromisoformat(start)
    days = (start.date() - EPOCH.date()).days
    if months:
        days = (start.year - 1970) * sum(months) + sum(months[: start.month - 1]) + start.day - 1
    clock = start - start.replace(hour=0, minute=0, second=0, microsecond=0)
    epoch = days * 86400 + (clock - (start.utcoffset() or timedelta())).total_seconds()
    return _unpack_part(part) * UNIT_SECONDS.get(unit, 1) / PER_SECOND.get(unit, 1) + epoch


class Times:
    def __init__(self, seconds, months):
        self.seconds, self._months = seconds, months
        dates = np.array([self._date(value) for value in np.ravel(seconds)], np.int64)
        dates = dates.reshape(*np.shape(seconds), 3)
        self.year, self.month, self.day = (dates[..., i][()] for i in range(3))

    def __getitem__(self, index):
        return Times(self.seconds[index], self._months)

    def __len__(self):
        return len(self.seconds)

    def _date(self, seconds):
        if np.isnan(seconds):
            return 0, 0, 0
        elapsed = timedelta(seconds=float(seconds))
        if not self._months:
            return (EPOCH + elapsed).timetuple()[:3]
        years, day = divmod(elapsed.days, sum(self._months))
        month = 0
        while day >= self._months[month]:
            day, month = day - self._months[month], month + 1
        return 1970 + years, month + 1, day + 1


def decode_time(dataset):
    months = MONTHS.get(_text(dataset.attrs, "calendar"))
    return Times(np.concatenate([_seconds_of_part(part, months) for part in dataset.parts]), months)
