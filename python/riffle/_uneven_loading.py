"""Batches of strings of uneven length.

A loader's rows are all of one size. So the strings' lengths come in the batches, and their bytes
come from a loader of their own, end to end and in the same order.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from riffle._loading import Loading, Settings
from riffle._values import call, handle_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from riffle._array import Array

_BLOCK_BYTES = 1 << 18


class Uneven(NamedTuple):
    """A leaf of such strings."""

    values: Array
    lengths: Array
    padded_width: Array  # of one element


def _own_rows(rows: int, s: Settings) -> Array:
    """The numbers of the rows that a loader gives, in its order."""
    import riffle

    first = min(s.start * s.size, rows)
    end = max(rows - rows % s.size if s.drop_last else rows, first)
    places = riffle.arange(first, end)
    order = places
    if s.seed is not None:
        order = riffle.default_rng([s.seed, s.epoch]).permutation(rows)[first:end]
    if s.world == 1:
        return order
    within = places % s.size
    share, extra = divmod(riffle.minimum(rows - (places - within), s.size), s.world)
    low, high = (share * rank + riffle.minimum(extra, rank) for rank in (s.rank, s.rank + 1))
    return order[(within >= low) & (within < high)]


class _Bytes:
    """Those of a leaf's strings in the given rows."""

    def __init__(self, leaf: Uneven, rows: Array) -> None:
        sizes = leaf.lengths.sum(axis=tuple(range(1, leaf.lengths.ndim)))
        values = call("ragged", leaf.values, lengths=sizes)[rows].values
        self.loading = Loading([handle_of(values)], Settings(_BLOCK_BYTES))
        self._rest: NDArray[Any] = np.empty(0, np.uint8)

    def take(self, count: int) -> NDArray[Any]:
        blocks = [self._rest]
        for _ in range(math.ceil((count - len(self._rest)) / _BLOCK_BYTES)):
            blocks += self.loading.take() or []
        ready = np.concatenate(blocks) if blocks[1:] else self._rest
        if len(ready) < count:
            raise ValueError("the arrays have changed during the epoch")
        self._rest = ready[count:]
        return ready[:count]


class LeafLoading(Loading):
    """A Loading that gives an uneven leaf as a tuple of its bytes and its lengths."""

    def __init__(self, leaves: Sequence[Array | Uneven], settings: Settings) -> None:
        self._settings = settings
        self._uneven = {i: x for i, x in enumerate(leaves) if isinstance(x, Uneven)}
        self._bytes: dict[int, _Bytes] = {}
        even = [x.lengths if isinstance(x, Uneven) else x for x in leaves]
        super().__init__([handle_of(x) for x in even], settings)

    def _bytes_of(self, i: int) -> _Bytes:
        if i not in self._bytes:
            self._bytes[i] = _Bytes(self._uneven[i], _own_rows(self.rows, self._settings))
        return self._bytes[i]

    def start(self) -> None:
        super().start()
        for i in self._uneven:
            self._bytes_of(i).loading.start()

    def take(self) -> list[Any] | None:
        arrays = super().take()
        if arrays is not None:
            for i in self._uneven:
                arrays[i] = (self._bytes_of(i).take(int(arrays[i].sum())), arrays[i])
        return arrays

    def cancel(self) -> None:
        super().cancel()
        for own in self._bytes.values():
            own.loading.cancel()

    def close(self) -> None:
        super().close()
        for own in self._bytes.values():
            own.loading.close()
