"""What Riffle lacks is left to NumPy, but only for small arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from riffle import _compute
from riffle._display import size_text
from riffle._nested import found_in, replaced
from riffle._operators import Operators
from riffle._ragged_parts import is_ragged

MOST_BYTES = 64 << 20  # of all the lazy arguments of one call


def hand_to_numpy(
    lack: str, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Calls it on the computed arguments. `lack` says why, in errors."""
    lazy = {id(x): x for x in found_in((arguments, keywords), Operators)}
    if any(map(is_ragged, lazy.values())):
        raise NotImplementedError(f"{lack}, and NumPy has no ragged arrays")
    size = sum(x.nbytes for x in lazy.values())
    if size > MOST_BYTES:
        raise NotImplementedError(
            f"{lack}, and its arguments are too large to hand to NumPy: {size_text(size)}, where "
            f"the limit is {size_text(MOST_BYTES)}. Call compute() to load an array anyway"
        )
    computed = dict(zip(lazy, _compute.compute(*lazy.values()), strict=True))
    before = {key: x.tobytes() for key, x in computed.items() if isinstance(x, np.ndarray)}
    arguments, keywords = replaced((arguments, keywords), lambda x: computed[id(x)], Operators)
    result = function(*arguments, **keywords)
    for key, old in before.items():
        if computed[key].tobytes() != old:  # NumPy has changed it in place
            lazy[key][...] = computed[key]
    for part in found_in(result, np.ndarray):
        # A write to a view of the copy would be lost to the lazy array.
        if any(np.may_share_memory(part, computed[key]) for key in before):
            part.flags.writeable = False
    # NumPy gives back what it was given as out=.
    given = {id(computed[key]): lazy[key] for key in before}
    outs = keywords.get("out")
    return result if outs is None else replaced(result, lambda x: given.get(id(x), x), np.ndarray)


def hand_method_to_numpy(
    lack: str, array: object, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    def function(computed: Any, /, *rest: Any, **named: Any) -> Any:
        return getattr(computed, name)(*rest, **named)

    return hand_to_numpy(lack, function, (array, *arguments), keywords)
