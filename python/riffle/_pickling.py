"""Values pickle as their recipe: the calls that made them, and the arrays that those were given."""

import functools
import mmap
from typing import Any

import numpy as np

from riffle import _fallback, _native
from riffle._context import current
from riffle._display import size_text
from riffle._native import Handle
from riffle._sources import asarray
from riffle._values import Value, decode, handle_of


def _mapped(path: str, mode: Any, **layout: Any) -> object:
    return np.ndarray(buffer=np.memmap(path, np.uint8, mode), **layout)


def _remapping(array: "np.memmap[Any, Any]") -> object:
    """NumPy would pickle all the elements of a memmap, so its file is named where that is exact."""
    root: Any = array
    while isinstance(root.base, np.ndarray):
        root = root.base
    if not isinstance(root.base, mmap.mmap) or not root.filename or root.mode == "c":
        return array
    return functools.partial(
        _mapped,
        str(root.filename),
        "r+" if array.flags.writeable else "r",
        shape=array.shape,
        dtype=array.dtype,
        strides=array.strides,
        offset=root.offset + array.ctypes.data - root.ctypes.data,
    )


def _portable(handle: Handle, source: Any) -> object:
    if source is not None:
        original = source.original
        return _remapping(original) if isinstance(original, np.memmap) else original
    persisted = decode(handle)
    if persisted.nbytes > _fallback.MOST_BYTES:
        raise TypeError(
            f"a persisted array of {size_text(persisted.nbytes)} is too large to pickle; "
            "write it to a file, and open that"
        )
    return persisted.compute()


def rebuild(kind: type[Value], recipe: bytes, sources: list[object]) -> Value:
    """Stored pickles name this function."""
    arrays = (asarray(x() if isinstance(x, functools.partial) else x) for x in sources)
    return kind._of(_native.from_recipe(current(), recipe, tuple(map(handle_of, arrays))))


def reduce(value: Value) -> tuple[Any, ...]:
    recipe, sources = _native.recipe_of(handle_of(value))
    state: Any = object.__getstate__(value)
    slots = {name: item for name, item in state[1].items() if name != "_handle"}
    return rebuild, (type(value), recipe, [_portable(*source) for source in sources]), (None, slots)
