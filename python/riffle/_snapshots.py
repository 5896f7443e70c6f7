"""Keeps what is assigned to an output as it was at that line, though it is computed later.

Arrays that the script can still write to are copied into the store. Files from riffle.open are not,
so a change to one is an error.
"""

from __future__ import annotations

import math
import os
import time
from typing import Any

import numpy as np

from riffle import _compute, _elements, _foreign, _native
from riffle._context import current
from riffle._native import Handle
from riffle._sources import asarray
from riffle._values import Form, Kind, Value, call, decode, handle_of, make

_SMALL_BYTES = 1 << 20  # are copied in Python, where that costs less
_LARGE_BYTES = 64 << 20  # of shared arrays, beyond which the value may be kept in their place
_TICK_NS = 10**7  # of files' times, within which a second change would not show
_COMPARED = 8  # of the latest copies, to find one that is still right


def _as_argument(value: Any) -> object:
    if isinstance(value, np.ndarray):
        if value.nbytes > _SMALL_BYTES:
            return asarray(value)  # so that its copy is within the budget
        return value if value.ndim else value[()]
    is_foreign = hasattr(value, "__array__") and not isinstance(value, Value | np.generic)
    return asarray(value) if is_foreign else value


def _opened_in(recipe: bytes) -> list[tuple[str, ...]]:
    """The paths and globs of each call of open()."""
    import json

    steps = json.loads(recipe.decode("latin-1"))["steps"]
    calls = (step for step in steps if step["form"] == "call" and step["text"] == "open")
    return [
        tuple(os.fsdecode(steps[i]["text"].encode("latin-1")) for i in steps[step["of"][0]]["of"])
        for step in calls
    ]


def _stamps(patterns: tuple[str, ...]) -> dict[str, tuple[int, ...]]:
    paths = _elements.texts_of(make(Form.CALL, "paths_of", (patterns,), {}))
    states = {path: os.stat(path) for path in paths}
    return {path: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in states.items()}


def _are_same(a: Any, b: Any) -> bool:
    if (a.dtype, a.shape) != (b.dtype, b.shape):
        return False
    same = a == b
    if a.dtype.kind == "f":
        same = (same & (call("signbit", a) == call("signbit", b))) | ((a != a) & (b != b))
    return bool(same.all())


class Snapshots:
    """Those of one output."""

    def __init__(self) -> None:
        self._copies: list[Any] = []
        self._inputs: dict[tuple[str, ...], dict[str, tuple[int, ...]]] = {}
        self.stores: dict[str, int] = {}  # the time at which each was first assigned from

    def take(self, value: object) -> Handle:
        """What means the same as the value does now, whatever becomes of the script's arrays."""
        handle = handle_of(_as_argument(value))
        if handle.kind == Kind.ARRAY:  # which later assignments to the array would change
            handle = make(Form.METHOD, "copy", (handle,), {})
        recipe, sources = _native.recipe_of(handle)
        opened = _opened_in(recipe) if b'"open"' in recipe else []
        for patterns in opened:
            if patterns not in self._inputs:
                stamps = self._inputs[patterns] = _stamps(patterns)
                stores = dict.fromkeys(filter(os.path.isdir, stamps), time.time_ns())
                self.stores = stores | self.stores
                age = time.time_ns() - max(stamp[-1] for stamp in stamps.values())
                if stores or abs(age) < _TICK_NS:
                    time.sleep(_TICK_NS / 1e9)

        shared = {
            i: decode(made)
            for i, (made, source) in enumerate(sources)
            if isinstance(source, _foreign.Source) and source.may_change()
        }
        if not shared:
            return handle
        shared_bytes = sum(x.nbytes for x in shared.values())
        # A value that draws on a file may keep its attributes, which a persisted one would not.
        if shared_bytes > _LARGE_BYTES and handle.kind == Kind.ARRAY and not opened:
            elements, shape = _elements.type_of(handle)
            if math.prod(shape) * elements.dtype.itemsize < shared_bytes:  # or a filter decides
                return handle_of(_compute.persist(handle)[0])
        kept = (
            self._copy(shared[i]) if i in shared else made for i, (made, _) in enumerate(sources)
        )
        return _native.from_recipe(current(), recipe, tuple(map(handle_of, kept)))

    def _copy(self, array: Any) -> Any:
        copy = next((copy for copy in self._copies if _are_same(copy, array)), None)
        if copy is None:
            copy = array.persist()
            self._copies = [copy, *self._copies[: _COMPARED - 1]]
        return copy

    def check_inputs(self) -> None:
        for patterns, then in self._inputs.items():
            now = _stamps(patterns)
            for path in then | now:
                if then.get(path) != now.get(path):
                    raise OSError(
                        f"{path} has changed since an array from it was assigned, so nothing was "
                        "written; assign x.persist(), which reads it at once"
                    )
