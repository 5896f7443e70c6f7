"""Groups of rows with equal keys, and what is found within each."""

from __future__ import annotations

from typing import TYPE_CHECKING, SupportsIndex

from riffle._values import Form, Value, attribute, call, make

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike, By

__all__ = ["GroupBy", "cumcount", "first", "groupby", "last", "nunique"]


class GroupBy(Value):
    """The groups that groupby() finds, for by=. They are numbered in the order of their keys."""

    __slots__ = ()

    @property
    def keys(self) -> tuple[Array, ...]:
        """For each key, its value in each group."""
        return attribute(self, "keys")

    @property
    def index(self) -> Array:
        """The number of each row's group."""
        return attribute(self, "index")

    @property
    def counts(self) -> Array:
        """How many rows each group has."""
        return attribute(self, "counts")

    def __len__(self) -> int:
        """The number of groups, which is computed."""
        return int(call("len", self))

    def __repr__(self) -> str:
        return f"<riffle.GroupBy of {', '.join(str(key.dtype) for key in self.keys)}>"


def groupby(*keys: ArrayLike) -> GroupBy:
    """Groups the rows that agree in every key. NaN is one key, and -0 is +0."""
    return GroupBy._of(make(Form.CALL, "groupby", keys, {}))


def first(
    a: ArrayLike,
    *,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
    initial: ArrayLike | None = None,
) -> Array:
    """The first row, or that of each group, that is true in where=. Without one, initial=."""
    return call("first", a, where=where, by=by, groups=groups, initial=initial)


def last(
    a: ArrayLike,
    *,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
    initial: ArrayLike | None = None,
) -> Array:
    """The last row, or that of each group, that is true in where=. Without one, initial=."""
    return call("last", a, where=where, by=by, groups=groups, initial=initial)


def nunique(
    a: ArrayLike,
    *,
    where: ArrayLike | None = None,
    by: By | None = None,
    groups: SupportsIndex | None = None,
) -> Array:
    """How many distinct values there are, in all or in each group. NaN is one value."""
    return call("nunique", a, where=where, by=by, groups=groups)


def cumcount(by: By) -> Array:
    """For each row, how many of its group come before it."""
    return call("cumcount", by)
