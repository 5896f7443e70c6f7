"""Calls into the engine's language: Python's objects go in as arguments, and come back by kind.

The extension encodes None, Ellipsis, numbers, strings, tuples, lists and slices by itself, and asks
`translate` about anything else. A keyword whose value is None is left out.
"""

import enum
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from riffle import _dtypes, _native
from riffle._context import current
from riffle._native import Context, Handle
from riffle._origin import origin

if TYPE_CHECKING:
    from riffle._file_state import FileState


class Kind(enum.IntEnum):
    """riffle_kind."""

    NONE = 0
    OTHER = 1
    NUMBER = 2
    ARRAY = 3
    TEXT = 4
    TUPLE = 5
    LIST = 6
    DICT = 7
    DTYPE = 8
    GROUP = 9
    DATASET = 10
    ATTRIBUTES = 11
    GENERATOR = 12
    RAGGED = 13


class Form:
    """The ways to make a value. The owner of a method, attribute or index is the first operand."""

    CONSTANT, CALL, METHOD, ATTRIBUTE, INDEX, OPERATOR, ASSIGN = range(7)


class Value:
    """A Python object that stands for one of the engine's values."""

    __slots__ = ("__weakref__", "_handle")
    _handle: Handle

    @classmethod
    def _of(cls, handle: Handle) -> Self:
        value = object.__new__(cls)
        value._handle = handle
        return value

    def _use(self, context: Context) -> Handle:
        """The handle, for a call in that context. Every use passes here, and may be refused."""
        if self._handle.context is not context:
            self._handle = _native.adopt(context, self._handle)
        return self._handle

    def _output(self) -> "FileState | None":
        """Of the file that computing this writes, if any."""
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        from riffle import _pickling

        return _pickling.reduce(self)


def handle_of(value: object) -> Handle:
    return _native.encode(current(), value)


def make(form: int, name: str, operands: tuple[object, ...], keywords: dict[str, Any]) -> Handle:
    return _native.make(current(), form, name, operands, keywords, origin())


# Arguments.

_translators: list[Callable[[object], object]] = []
_T = TypeVar("_T", bound=Callable[..., object])


def translator(function: _T) -> _T:
    """Adds a function that gives a simpler object, or NotImplemented. The last is tried first."""
    _translators.append(function)
    return function


def _translate_plain(item: object) -> object:
    if isinstance(item, np.generic) and item.dtype.kind in "biuf":
        name = "bool_" if item.dtype.kind == "b" else _dtypes.spelling_of(item.dtype)
        return make(Form.CALL, name, (item.item(),), {})
    if isinstance(item, int):  # a subclass, or too large for int64
        small = -(2**63) <= item < 2**63
        return int(item) if small else make(Form.CALL, "int", (str(int(item)),), {})
    if isinstance(item, float):
        return float(item)
    if isinstance(item, complex | np.generic) and not isinstance(item, bytes):
        raise _dtypes.NoDtypeError(
            f"Riffle cannot use a scalar of the dtype {np.result_type(item)}"
        )
    if isinstance(item, bytes):
        return item.decode(errors="surrogateescape")
    if isinstance(item, os.PathLike):
        return os.fsdecode(item)
    if isinstance(item, range):
        return make(Form.CALL, "range", (item.start, item.stop, item.step), {})
    if isinstance(item, Mapping):
        return make(Form.CALL, "dict", (list(item.items()),), {})
    if item is str or item is bytes:
        return make(Form.CONSTANT, item.__name__, (), {})
    if isinstance(item, type | np.dtype):
        return make(Form.CALL, "np.dtype", (_dtypes.spelling_of(np.dtype(item)),), {})
    return NotImplemented


def translate(item: object, context: Context) -> object:
    """For the extension: something simpler that means the same to the engine."""
    if isinstance(item, Value):
        return item._use(context)
    for function in (*reversed(_translators), _translate_plain):
        simpler = function(item)
        if simpler is not NotImplemented:
            return simpler
    raise TypeError(f"Riffle cannot use an object of type {type(item).__name__}")


# Results.


def _number_of(handle: Handle) -> bool | int | float:
    text = handle.to_text()
    if text in ("True", "False"):
        return text == "True"
    return int(text) if text.lstrip("-").isdigit() else float(text)


def items_of(handle: Handle) -> list[Any]:
    count = int(make(Form.CALL, "len", (handle,), {}).to_text())
    return [index(handle, i) for i in range(count)]


# The modules that define arrays, files and so on add their kinds. Others come back as a Value.
decoders: dict[int, Callable[[Handle], Any]] = {
    Kind.NONE: lambda handle: None,
    Kind.NUMBER: _number_of,
    Kind.TEXT: Handle.to_text,
    Kind.TUPLE: lambda handle: tuple(items_of(handle)),
    Kind.LIST: items_of,
    Kind.DTYPE: lambda handle: np.dtype(handle.to_text()),
}


def decode(handle: Handle) -> Any:
    return decoders.get(handle.kind, Value._of)(handle)


# Calls.

# Without "np.", the arguments would decide whether these are Python's functions or NumPy's.
_NUMPY_NAMES = {name: f"np.{name}" for name in ("abs", "round", "sum", "min", "max", "any", "all")}


def _called(form: int, name: str, operands: tuple[object, ...], keywords: dict[str, Any]) -> Any:
    if keywords.get("out") is None:
        return decode(make(form, name, operands, keywords))
    from riffle._assignment import call_into

    return call_into(form, name, operands, keywords)


def call(name: str, /, *arguments: object, **keywords: object) -> Any:
    """Calls a function of the language, such as "sum" or "np.linalg.norm"."""
    return _called(Form.CALL, _NUMPY_NAMES.get(name, name), arguments, keywords)


def method(owner: object, name: str, /, *arguments: object, **keywords: object) -> Any:
    return _called(Form.METHOD, name, (owner, *arguments), keywords)


def attribute(owner: object, name: str) -> Any:
    return decode(make(Form.ATTRIBUTE, name, (owner,), {}))


def index(owner: object, key: object) -> Any:
    return decode(make(Form.INDEX, "", (owner, key), {}))


def operate(symbol: str, *operands: object) -> Any:
    """Applies one of Python's unary or binary operators."""
    return decode(make(Form.OPERATOR, symbol, operands, {}))


def assign(owner: object, key: object, value: object) -> None:
    """owner[key] = value, for an output or a part of one."""
    make(Form.ASSIGN, "", (owner, key, value), {})
