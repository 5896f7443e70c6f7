"""Hashes of rows and strings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._typing import ArrayLike

__all__ = ["hash64"]


def hash64(x: ArrayLike, seed: ArrayLike = 0) -> Array:
    """XXH64, as uint64, of each row's little-endian bytes, or of each string's own bytes.

    The seed may be an array, so `hash64(b, seed=hash64(a))` is a hash of both.
    """
    return call("hash64", x, seed=seed)
