"""Python's operators on arrays."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from riffle._dtypes import NoDtypeError
from riffle._times import holds_times, is_time
from riffle._values import Value, call, operate

if TYPE_CHECKING:
    from riffle._array import Array

_OPERANDS = (Value, int, float, complex, np.ndarray, np.generic, list, tuple, str, bytes, range)
UFUNCS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "@": np.matmul,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.remainder,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "~": np.invert,
    "**": np.power,
}


def is_operand(other: object) -> bool:
    """False for what should have its own turn, such as a DataArray around one of our arrays."""
    if isinstance(other, _OPERANDS) or is_time(other) or holds_times(other):
        return True
    kind = type(other)
    if hasattr(kind, "__array_ufunc__") and not hasattr(kind, "__dlpack__"):
        return False
    if hasattr(kind, "toarray"):  # SciPy's sparse arrays
        return False
    return hasattr(kind, "__dlpack__") or (hasattr(other, "shape") and hasattr(other, "dtype"))


def _apply(symbol: str, left: object, right: object, other: object) -> Any:
    if isinstance(other, np.matrix) and symbol in ("*", "**"):
        raise TypeError(f"for a numpy.matrix, {symbol} is not element-wise; give its .A, or use @")
    if other is None and symbol in ("==", "!="):
        return call("full_like", left, symbol == "!=", dtype=bool)
    try:
        return operate(symbol, left, right) if is_operand(other) else NotImplemented
    except NoDtypeError:
        pass
    return UFUNCS[symbol](left, right)  # for NumPy, if it is small


def _binary(symbol: str) -> Callable[[Any, Any], "Array"]:
    return lambda x, other: _apply(symbol, x, other, other)


def _reflected(symbol: str) -> Callable[[Any, Any], "Array"]:
    return lambda x, other: _apply(symbol, other, x, other)


def _unary(symbol: str) -> Callable[[Any], "Array"]:
    return lambda x: operate(symbol, x)


class Operators(Value):
    __slots__ = ()

    __add__, __radd__ = _binary("+"), _reflected("+")
    __sub__, __rsub__ = _binary("-"), _reflected("-")
    __mul__, __rmul__ = _binary("*"), _reflected("*")
    __matmul__, __rmatmul__ = _binary("@"), _reflected("@")
    __truediv__, __rtruediv__ = _binary("/"), _reflected("/")
    __floordiv__, __rfloordiv__ = _binary("//"), _reflected("//")
    __mod__, __rmod__ = _binary("%"), _reflected("%")
    __pow__, __rpow__ = _binary("**"), _reflected("**")
    __and__, __rand__ = _binary("&"), _reflected("&")
    __or__, __ror__ = _binary("|"), _reflected("|")
    __xor__, __rxor__ = _binary("^"), _reflected("^")
    __lshift__, __rlshift__ = _binary("<<"), _reflected("<<")
    __rshift__, __rrshift__ = _binary(">>"), _reflected(">>")
    __lt__, __le__ = _binary("<"), _binary("<=")
    __gt__, __ge__ = _binary(">"), _binary(">=")
    __eq__ = _binary("==")  # type: ignore[assignment]
    __ne__ = _binary("!=")  # type: ignore[assignment]
    __neg__, __pos__, __invert__ = _unary("-"), _unary("+"), _unary("~")
    __hash__ = None  # type: ignore[assignment]

    def __abs__(self) -> "Array":
        result: Array = call("abs", self)
        return result

    def __divmod__(self, other: Any) -> tuple["Array", "Array"]:
        return operate("//", self, other), operate("%", self, other)

    def __rdivmod__(self, other: Any) -> tuple["Array", "Array"]:
        return operate("//", other, self), operate("%", other, self)
