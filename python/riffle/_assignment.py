"""Assignment to an Array, and its in-place operators. The engine keeps its views up to date."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeVar

import numpy as np

from riffle._native import write_count
from riffle._operators import is_operand
from riffle._values import (
    Form,
    Value,
    assign,
    attribute,
    call,
    decode,
    handle_of,
    index,
    make,
    method,
    operate,
    translator,
)

if TYPE_CHECKING:
    from riffle._typing import ArrayLike

_A = TypeVar("_A", bound=Value)


def as_it_is_now(item: Any) -> Any:
    """An argument with copies of its NumPy arrays, however large: buffers get filled again."""
    if type(item) is np.ndarray and item.flags.writeable and item.dtype.kind in "biuf":
        import riffle

        return riffle.array(item)
    return tuple(map(as_it_is_now, item)) if type(item) is tuple else item


def index_of(key: Any) -> Any:
    """The index, with NumPy's arange made lazy, since x[arange(len(x)), j] then streams."""
    first = key[0] if type(key) is tuple and len(key) > 1 else None
    if type(first) is not np.ndarray or first.dtype.kind not in "iu" or first.ndim != 1:
        return key
    is_arange = first.size and not first[0] and np.array_equal(first, np.arange(len(first)))
    return (call("arange", len(first)), *key[1:]) if is_arange else key


@contextmanager
def changing(target: Any) -> Iterator[Any]:
    """Gives an Array to change. If the target is NumPy's, it then gets that one's values."""
    if not isinstance(target, np.ndarray):
        yield target
        return
    import riffle

    lazy = riffle.asarray(target)
    yield lazy
    target[...] = lazy.compute()


def change(name: str, target: Any, /, *arguments: Any, **keywords: Any) -> None:
    """Calls a function of the language that changes its first argument."""
    with changing(target) as array:
        call(name, array, *as_it_is_now(arguments), **keywords)


def call_into(form: int, name: str, operands: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Makes a call that has out=, and gives that. One call changes only one array."""
    out = keywords["out"]
    if type(out) is tuple and len(out) > 1:
        options = {key: keywords.pop(key, None) for key in ("out", "casting", "where")}
        pairs = list(
            zip(out, decode(make(form, name, as_it_is_now(operands), keywords)), strict=True)
        )
        for target, result in pairs:
            if target is not None:
                change("copyto", target, result, options["casting"], options["where"])
        return tuple(result if target is None else target for target, result in pairs)
    out = out[0] if type(out) is tuple else out
    if isinstance(out, Value):
        operands = as_it_is_now(operands)
        keywords = {key: as_it_is_now(value) for key, value in keywords.items()}
    with changing(out) as array:
        make(form, name, operands, keywords | {"out": array})
    return out


def _in_place(symbol: str) -> Callable[[_A, Any], _A]:
    def operator(x: Any, other: Any) -> Any:
        # Given its turn, a Series would make a new object, and the views would miss the change.
        if not is_operand(other) and not hasattr(other, "__pandas_priority__"):
            return NotImplemented
        new = operate(symbol, x, as_it_is_now(other))  # None, unless x is like NumPy's scalars
        return x if new is None else new

    return operator


class Flat:
    """`x.flat`. A part of it is a copy, and an assignment to it changes x."""

    def __init__(self, base: Any) -> None:
        self.base = base

    def __getitem__(self, key: object) -> Any:
        return index(make(Form.ATTRIBUTE, "flat", (self.base,), {}), key)

    def __setitem__(self, key: object, value: object) -> None:
        change("set_flat", self.base, key, value)

    def __len__(self) -> int:
        return int(self.base.size)

    def __iter__(self) -> Iterator[Any]:
        yield from self[:]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self[:].__array__(dtype, copy)


@translator
def _translate(item: object) -> object:
    return item[:] if isinstance(item, Flat) else NotImplemented


class Assignment(Value):
    __slots__ = ("_last_move", "_row_of")
    _row_of: tuple[int, int]  # of x[i]: the id of x, and i
    _last_move: tuple[int, int]  # after x[i] = x[j]: i and j

    def _check_move(self, row: int, value: Assignment) -> None:
        """numpy.random's shuffle swaps rows so, and only its own arrays' come out right."""
        owner, source = getattr(value, "_row_of", (0, 0))
        if owner != id(self) or source == row or not attribute(value, "ndim"):
            return
        if getattr(self, "_last_move", None) == (source, row) and write_count(handle_of(value)):
            raise ValueError(
                "x[i], x[j] = x[j], x[i] has lost a row, since x[i] is a view. Swap with "
                "x[[i, j]] = x[[j, i]], and shuffle with riffle.default_rng(seed).shuffle(x)"
            )
        self._last_move = row, source

    def __setitem__(self, key: object, value: object) -> None:
        if type(key) is int and isinstance(value, Assignment):
            self._check_move(key, value)
        assign(self, as_it_is_now(index_of(key)), as_it_is_now(value))

    def fill(self, value: ArrayLike) -> None:
        """Sets every element."""
        method(self, "fill", value)

    def put(
        self,
        indices: ArrayLike,
        values: ArrayLike,
        mode: Literal["raise", "wrap", "clip"] = "raise",
    ) -> None:
        """Sets the elements at those positions, counted in C order. Too few values repeat."""
        change("put", self, indices, values, mode)

    def sort(
        self,
        axis: SupportsIndex = -1,
        kind: str | None = None,
        order: str | list[str] | None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> None:
        """Sorts along an axis, in place. Equal elements keep their order, and NaN comes last."""
        method(self, "sort", axis, kind=kind, order=order, stable=stable, descending=descending)

    def partition(
        self,
        kth: ArrayLike,
        axis: SupportsIndex = -1,
        kind: Literal["introselect"] = "introselect",
        order: None = None,
    ) -> None:
        """As `riffle.partition`, in place."""
        method(self, "partition", kth, axis, kind=kind, order=order)

    @property
    def flat(self) -> Flat:
        """The elements in C order, to index, assign to or loop over."""
        return Flat(self)

    @flat.setter
    def flat(self, value: object) -> None:
        Flat(self)[:] = value

    __iadd__ = _in_place("+=")
    __isub__ = _in_place("-=")
    __imul__ = _in_place("*=")
    __imatmul__ = _in_place("@=")
    __itruediv__ = _in_place("/=")
    __ifloordiv__ = _in_place("//=")
    __imod__ = _in_place("%=")
    __ipow__ = _in_place("**=")
    __iand__ = _in_place("&=")
    __ior__ = _in_place("|=")
    __ixor__ = _in_place("^=")
    __ilshift__ = _in_place("<<=")
    __irshift__ = _in_place(">>=")
