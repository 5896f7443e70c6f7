"""Tests on arrays of strings, which are compared as UTF-8 bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["endswith", "startswith"]


def startswith(a: ArrayLike, prefix: ArrayLike, start: None = None, end: None = None) -> Array:
    """Whether each string starts with the prefix."""
    return call("strings.startswith", a, prefix, start=start, end=end)


def endswith(a: ArrayLike, suffix: ArrayLike, start: None = None, end: None = None) -> Array:
    """Whether each string ends with the suffix."""
    return call("strings.endswith", a, suffix, start=start, end=end)
