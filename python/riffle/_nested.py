"""Finding and replacing what lies inside lists, tuples and dicts."""

from collections.abc import Callable
from typing import Any


def replaced(item: Any, replace: Callable[[Any], Any], kind: type) -> Any:
    """The same structure, with each instance of `kind` replaced."""
    if isinstance(item, kind):
        return replace(item)
    if isinstance(item, list | tuple):
        rebuild = getattr(item, "_make", list if isinstance(item, list) else tuple)
        return rebuild(replaced(part, replace, kind) for part in item)
    if isinstance(item, dict):
        return {key: replaced(part, replace, kind) for key, part in item.items()}
    return item


def found_in(item: Any, kind: type) -> list[Any]:
    """The instances of `kind`, in the order in which `replaced` meets them."""
    found: list[Any] = []
    replaced(item, found.append, kind)
    return found
