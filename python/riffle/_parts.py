"""Takes apart what has more than leaves, to be computed or persisted, and joins the results: ragged
arrays, records that have lists, and columns that have nulls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from riffle._elements import composite
from riffle._ragged_parts import is_ragged, rows_of
from riffle._values import Kind, Value, call, handle_of

Work = Callable[[list[Any]], Iterable[Any]]
Join = Callable[[Iterator[Any]], Any]  # takes the results of one array's parts


def computed(arrays: Sequence[Any], work: Work) -> tuple[Any, ...]:
    return _by_parts(arrays, work, _split_for_numpy)


def persisted(arrays: Sequence[Any], work: Work) -> tuple[Any, ...]:
    return _by_parts(arrays, work, _split_to_keep)


def _by_parts(
    arrays: Sequence[Any], work: Work, split: Callable[[Any, list[Any]], Join]
) -> tuple[Any, ...]:
    parts: list[Any] = []
    joins = [split(x, parts) for x in arrays]
    results = iter(work(parts))
    return tuple(join(results) for join in joins)


def _has_lists(x: object) -> bool:
    return (elements := composite(x)) is not None and elements.has_lists


def _split_for_numpy(x: Any, parts: list[Any]) -> Join:
    if is_ragged(x):
        parts += x.values, x.offsets
        return lambda results: rows_of(next(results), next(results))
    if not _has_lists(x):
        parts.append(x)
        return next
    if not x.ndim:
        join = _split_for_numpy(x[np.newaxis], parts)
        return lambda results: join(results)[0]
    joins = {name: _split_for_numpy(x[name], parts) for name in x.dtype.names}

    def join_fields(results: Iterator[Any]) -> Any:
        fields = {name: join(results) for name, join in joins.items()}
        records = np.empty(len(fields[x.dtype.names[0]]), x.dtype)
        for name, field in fields.items():
            records[name] = field
        return records

    return join_fields


def _split_to_keep(x: Any, parts: list[Any]) -> Join:
    ragged = isinstance(x, Value) and is_ragged(x)
    is_array = isinstance(x, Value) and handle_of(x).kind in (Kind.ARRAY, Kind.DATASET)
    if not (ragged or (is_array and call("ndim", x) and call("exceeds_leaves", x))):
        parts.append(x)
        return next
    if not ragged and x.dtype.names:
        joins = {name: _split_to_keep(x[name], parts) for name in x.dtype.names}
        return lambda results: call(
            "records_of", x.ndim, **{k: j(results) for k, j in joins.items()}
        )
    values, valid, column, has_arrow_type = call("split_column", x)
    if ragged:
        join_values = _split_to_keep(values.values, parts)
        parts.append(values.offsets)
    else:
        join_values = next
        parts.append(values)
    if valid is not None:
        parts.append(valid)

    def join(results: Iterator[Any]) -> Any:
        kept = join_values(results)
        if ragged:
            kept = call("ragged", kept, next(results))
        if has_arrow_type:
            kept = call("as_in_arrow", kept)
        return kept if valid is None else call("nullable_of", kept, next(results), column)

    return join
