"""The chunk manager through which xarray computes, stores and maps Riffle's arrays.

xarray takes an array that has `chunks` as lazy, and looks for its manager among the entry points.
Riffle chooses its own batches, so to xarray every array is one chunk.
"""

# mypy: allow-subclassing-any
from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xarray.namedarray.parallelcompat import ChunkManagerEntrypoint

import riffle as rf
from riffle import _fallback

_STORED_AT_ONCE = 64 << 20  # bytes


class _Namespace:
    """`riffle`, as xarray calls it for arrays that have chunks."""

    def __getattr__(self, name: str) -> Any:
        return getattr(rf, name)

    @staticmethod
    def full(shape: Any, fill_value: Any, dtype: Any = None, chunks: Any = None) -> rf.Array:
        return rf.full(shape, fill_value, dtype=dtype)


def _masked(data: rf.Array, encoded_fill_values: Any, decoded_fill_value: Any, dtype: Any) -> Any:
    data = data.astype(dtype)
    for fill in encoded_fill_values:
        data = rf.where(data == fill, data.dtype.type(decoded_fill_value), data)
    return data


def _lazy_decoder(function: Callable[..., Any]) -> Callable[[rf.Array], Any] | None:
    """For xarray's decoders of the CF conventions, two of which would load their argument."""
    if not isinstance(function, functools.partial):
        return None
    keywords = function.keywords
    if function.func is np.asarray:
        return lambda data: data[...].astype(keywords["dtype"])
    if function.func.__module__ != "xarray.coding.variables":
        return None
    if keywords.keys() == {"encoded_fill_values", "decoded_fill_value", "dtype"}:
        return functools.partial(_masked, **keywords)
    return function if "scale_factor" in keywords else None


def _in_numpy(function: Callable[..., Any], arguments: Sequence[Any], keywords: Any) -> Any:
    name = getattr(getattr(function, "func", function), "__name__", "a function")
    lack = f"xarray asks for {name}, which takes only NumPy's arrays"
    return _fallback.hand_to_numpy(lack, function, tuple(arguments), keywords)


class ChunkManager(ChunkManagerEntrypoint):
    def __init__(self) -> None:
        self.array_cls = rf.Array

    @property
    def array_api(self) -> Any:
        return _Namespace()

    def chunks(self, data: rf.Array) -> Any:
        return self.normalize_chunks(None, data.shape)

    def normalize_chunks(self, chunks: Any, shape: Any = None, *more: Any, **named: Any) -> Any:
        return tuple((length,) for length in shape)

    def get_auto_chunk_size(self) -> int:
        return _STORED_AT_ONCE

    def from_array(self, data: Any, chunks: Any, **keywords: Any) -> Any:
        """Strings and times stay NumPy's, which has more functions for them."""
        return rf.asarray(data) if data.dtype.kind in "biuf" else np.asarray(data)

    def rechunk(self, data: Any, chunks: Any, **keywords: Any) -> Any:
        return data

    def unify_chunks(self, *arguments: Any, **keywords: Any) -> Any:
        arrays, names = arguments[::2], arguments[1::2]
        chunks: dict[object, object] = {}
        for array, dimensions in zip(arrays, names, strict=True):
            chunks.update(zip(dimensions, self.chunks(array), strict=True))
        return chunks, list(arrays)

    def shuffle(self, x: Any, indexer: list[list[int]], axis: int, chunks: Any) -> Any:
        return rf.take(x, np.concatenate(indexer), axis=axis)

    def _each(self, function: Callable[..., Sequence[Any]], data: Sequence[Any]) -> tuple[Any, ...]:
        results = iter(function(*filter(self.is_chunked_array, data)))
        return tuple(next(results) if self.is_chunked_array(x) else x for x in data)

    def compute(self, *data: Any, **keywords: Any) -> tuple[Any, ...]:
        return self._each(lambda *lazy: [np.asarray(x) for x in rf.compute(*lazy)], data)

    def persist(self, *data: Any, **keywords: Any) -> tuple[Any, ...]:
        return self._each(rf.persist, data)

    def store(
        self,
        sources: Any,
        targets: Any,
        *,
        regions: Any = None,
        compute: bool = True,
        **keywords: Any,
    ) -> None:
        """Large arrays are persisted first, so that they share passes, and so that no input is
        being read while the targets, which may use the same libhdf5, are written."""
        if not compute:
            raise NotImplementedError("Riffle cannot put off writing; leave out compute=False")
        is_small = sum(x.nbytes for x in sources) <= _STORED_AT_ONCE
        sources = self.compute(*sources) if is_small else self.persist(*sources)
        for x, target, region in zip(
            sources, targets, regions or [None] * len(sources), strict=True
        ):
            if not x.size or not x.ndim:
                target[region or ...] = np.asarray(x)
                continue
            rows, *others = region or (slice(None),)
            start, step = rows.start or 0, max(_STORED_AT_ONCE * len(x) // x.nbytes, 1)
            for first in range(0, len(x), step):
                part = np.asarray(x[first : first + step])
                target[(slice(start + first, start + first + len(part)), *others)] = part

    def map_blocks(
        self,
        func: Callable[..., Any],
        *arguments: Any,
        dtype: Any = None,
        chunks: Any = None,
        drop_axis: Any = None,
        new_axis: Any = None,
        **keywords: Any,
    ) -> Any:
        lazy = _lazy_decoder(func)
        return lazy(*arguments) if lazy else _in_numpy(func, arguments, keywords)

    def apply_gufunc(
        self,
        func: Callable[..., Any],
        signature: str,
        *arguments: Any,
        vectorize: bool | None = None,
        output_dtypes: Any = None,
        **keywords: Any,
    ) -> Any:
        if vectorize:
            func = np.vectorize(func, signature=signature, otypes=output_dtypes)
        elif getattr(getattr(func, "func", func), "__qualname__", "").startswith(
            "Variable.quantile"
        ):
            return func(*arguments)  # which only calls NumPy's own quantile
        return _in_numpy(func, arguments, {})

    def reduction(
        self, arr: Any, func: Callable[..., Any], axis: Any, keepdims: bool, **keywords: Any
    ) -> Any:
        return _in_numpy(func, (arr,), {"axis": axis, "keepdims": keepdims})
