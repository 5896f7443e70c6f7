"""Picking elements by an index, a condition or their rank."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from riffle._values import call

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from riffle._array import Array
    from riffle._typing import ArrayLike, Axes, Output

__all__ = [
    "apply_along_axis",
    "argpartition",
    "choose",
    "compress",
    "extract",
    "partition",
    "piecewise",
    "trim_zeros",
]


def choose(
    a: ArrayLike,
    choices: ArrayLike | Sequence[ArrayLike],
    out: Output | None = None,
    mode: Literal["raise", "wrap", "clip"] = "raise",
) -> Array:
    """For each element of a, that of the choice which it names. All are broadcast together."""
    return call("choose", a, choices, out=out, mode=mode)


def compress(
    condition: ArrayLike, a: ArrayLike, axis: SupportsIndex | None = None, out: Output | None = None
) -> Array:
    """The slices along an axis for which the condition is true."""
    return call("compress", condition, a, axis=axis, out=out)


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements for which the condition is true, in C order."""
    return call("extract", condition, arr)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes | None = None) -> Array:
    """A view without the zeros at the front, the back or both."""
    return call("trim_zeros", filt, trim=trim, axis=axis)


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
) -> Array:
    """A copy with element kth where a sort would put it, and no greater one before it."""
    return call("partition", a, kth, axis, kind=kind, order=order)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: SupportsIndex | None = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
) -> Array:
    """The indices that `partition` takes."""
    return call("argpartition", a, kth, axis, kind=kind, order=order)


def apply_along_axis(
    func1d: Callable[..., Any], axis: SupportsIndex, arr: ArrayLike, *args: Any, **kw: Any
) -> Array:
    """Calls the function on each line along the axis, of which there may be 1,024."""
    results = [func1d(line, *args, **kw) for line in call("lines_along", arr, axis)]
    return call("from_lines", arr, axis, results)


def piecewise(
    x: ArrayLike,
    condlist: Any,
    funclist: Sequence[Callable[..., Any] | ArrayLike],
    *args: Any,
    **kw: Any,
) -> Array:
    """Gives each function the elements that its condition picks. One more takes the rest."""
    pieces = call("pieces", x, condlist, len(funclist))
    values = [
        f(piece, *args, **kw) if callable(f) else f
        for f, piece in zip(funclist, pieces, strict=True)
    ]
    return call("piecewise", x, condlist, values)
