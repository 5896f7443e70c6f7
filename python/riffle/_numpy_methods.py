"""The methods of NumPy's ndarray, and their arguments, that the engine lacks.

As for NumPy's functions, those that need the values are left to NumPy if the array is small.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np

from riffle._fallback import hand_method_to_numpy
from riffle._values import Value, method

if TYPE_CHECKING:
    from riffle._typing import ArrayLike, DTypeLike

_OWN_KEYWORDS = ("by", "groups", "exclusive", "reset", "descending")


def lazily_or_by_numpy(array: object, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Calls one of the engine's methods."""
    try:
        return method(array, name, *arguments, **keywords)
    except NotImplementedError as error:
        given = {key: x for key, x in keywords.items() if x is not None}
        own = [given.pop(key, False) for key in _OWN_KEYWORDS]
        if any(x is not False for x in own) or not hasattr(np.ndarray, name):
            raise
        lack = f"Riffle cannot do this {name} ({error})"
        return hand_method_to_numpy(lack, array, name, arguments, given)


def convert(
    array: Any, dtype: Any, order: Any, casting: Any, subok: bool | None, copy: bool | None
) -> Any:
    """`astype`. An Array has no layout for `order` to choose, and no subclass for `subok`."""
    if casting not in (None, "unsafe") and not np.can_cast(array.dtype, dtype, casting):
        raise TypeError(f"cannot cast {array.dtype} to {np.dtype(dtype)} by the rule {casting!r}")
    if array.dtype.kind in "Mm" and dtype is not str and np.dtype(dtype).kind in "OU":
        lack = f"Riffle cannot convert times to {np.dtype(dtype).name}"
        return hand_method_to_numpy(lack, array, "astype", (dtype,), {})
    try:
        return lazily_or_by_numpy(array, "astype", dtype, order=order, copy=copy)
    except TypeError:
        if array.dtype.kind not in "biuf" or np.dtype(dtype).kind in "biuf":
            raise
    lack = f"Riffle cannot convert numbers to {np.dtype(dtype).name}"
    return hand_method_to_numpy(lack, array, "astype", (dtype,), {})


def _by_numpy(array: object, name: str, *arguments: object) -> Any:
    return hand_method_to_numpy(f"Riffle has no method {name}", array, name, arguments, {})


def _by_function(name: str, *arguments: object) -> Any:
    """Through NumPy's protocols, so that it is lazy if Riffle has the function."""
    return getattr(np, name)(*arguments)


class NumPyMethods(Value):
    __slots__ = ()

    def argpartition(
        self,
        kth: ArrayLike,
        axis: SupportsIndex | None = -1,
        kind: Literal["introselect"] = "introselect",
        order: str | None = None,
    ) -> Any:
        """As `numpy.argpartition`."""
        return _by_function("argpartition", self, kth, axis, kind, order)

    def choose(
        self, *choices: Any, out: Any = None, mode: Literal["raise", "wrap", "clip"] = "raise"
    ) -> Any:
        """As `numpy.choose`, with this array as the indices."""
        return _by_function("choose", self, choices[0] if len(choices) == 1 else choices, out, mode)

    def compress(
        self, condition: ArrayLike, axis: SupportsIndex | None = None, out: Any = None
    ) -> Any:
        """As `numpy.compress`."""
        return _by_function("compress", condition, self, axis, out)

    def diagonal(
        self, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
    ) -> Any:
        """As `numpy.diagonal`."""
        return _by_function("diagonal", self, offset, axis1, axis2)

    def trace(
        self,
        offset: SupportsIndex = 0,
        axis1: SupportsIndex = 0,
        axis2: SupportsIndex = 1,
        dtype: DTypeLike | None = None,
        out: Any = None,
    ) -> Any:
        """As `numpy.trace`."""
        return _by_function("trace", self, offset, axis1, axis2, dtype, out)

    def tobytes(self, order: Literal["C", "F"] = "C") -> bytes:
        """The bytes of a small array."""
        data: bytes = _by_numpy(self, "tobytes", order)
        return data

    def __bytes__(self) -> bytes:
        """Without it, Python would make one byte of each element."""
        return self.tobytes()

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Writes the bytes or the text of a small array. `riffle.create` takes any size."""
        _by_numpy(self, "tofile", fid, sep, format)
