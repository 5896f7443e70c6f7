"""NumPy's functions of strings. Text counts characters, and bytes count bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = [
    "add",
    "count",
    "endswith",
    "find",
    "lower",
    "lstrip",
    "replace",
    "rfind",
    "rstrip",
    "startswith",
    "str_len",
    "strip",
    "upper",
]


def add(x1: ArrayLike, x2: ArrayLike) -> Array:
    """Each string of x1, followed by that of x2."""
    return call("strings.add", x1, x2)


def count(
    a: ArrayLike, sub: ArrayLike, start: ArrayLike | None = None, end: ArrayLike | None = None
) -> Array:
    """How often `sub` occurs in each string, without overlaps."""
    return call("strings.count", a, sub, start=start, end=end)


def endswith(
    a: ArrayLike, suffix: ArrayLike, start: ArrayLike | None = None, end: ArrayLike | None = None
) -> Array:
    """Whether each string ends with the suffix."""
    return call("strings.endswith", a, suffix, start=start, end=end)


def find(
    a: ArrayLike, sub: ArrayLike, start: ArrayLike | None = None, end: ArrayLike | None = None
) -> Array:
    """Where `sub` first occurs in each string, or -1."""
    return call("strings.find", a, sub, start=start, end=end)


def lower(a: ArrayLike) -> Array:
    """Each string in lower case."""
    return call("strings.lower", a)


def lstrip(a: ArrayLike, chars: ArrayLike | None = None) -> Array:
    """Each string without white space, or those characters, at its start."""
    return call("strings.lstrip", a, chars=chars)


def replace(a: ArrayLike, old: ArrayLike, new: ArrayLike, count: ArrayLike | None = None) -> Array:
    """Each string with `new` in place of `old`, at most `count` times."""
    return call("strings.replace", a, old, new, count=count)


def rfind(
    a: ArrayLike, sub: ArrayLike, start: ArrayLike | None = None, end: ArrayLike | None = None
) -> Array:
    """Where `sub` last occurs in each string, or -1."""
    return call("strings.rfind", a, sub, start=start, end=end)


def rstrip(a: ArrayLike, chars: ArrayLike | None = None) -> Array:
    """Each string without white space, or those characters, at its end."""
    return call("strings.rstrip", a, chars=chars)


def startswith(
    a: ArrayLike, prefix: ArrayLike, start: ArrayLike | None = None, end: ArrayLike | None = None
) -> Array:
    """Whether each string starts with the prefix."""
    return call("strings.startswith", a, prefix, start=start, end=end)


def str_len(x: ArrayLike) -> Array:
    """The length of each string."""
    return call("strings.str_len", x)


def strip(a: ArrayLike, chars: ArrayLike | None = None) -> Array:
    """Each string without white space, or those characters, at both ends."""
    return call("strings.strip", a, chars=chars)


def upper(a: ArrayLike) -> Array:
    """Each string in upper case."""
    return call("strings.upper", a)
