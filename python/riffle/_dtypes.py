"""NumPy's dtypes and the engine's."""

from typing import Any

import numpy as np

# By riffle_dtype.
NUMBERS: tuple[np.dtype[Any], ...] = tuple(
    np.dtype(code)
    for code in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
)
_CODES = {dtype: code for code, dtype in enumerate(NUMBERS)}


class NoDtypeError(TypeError, NotImplementedError):
    """For values that NumPy has and Riffle lacks, so that a small array is left to NumPy."""


def code_of(dtype: np.dtype[Any]) -> int:
    """The riffle_dtype that has the same values, in either byte order."""
    code = _CODES.get(dtype if dtype.isnative else dtype.newbyteorder())
    if code is None:
        raise NoDtypeError(f"Riffle has no dtype {dtype}")
    return code


def spelling_of(dtype: np.dtype[Any]) -> str:
    """What the engine takes as the name of a dtype."""
    return dtype.str[1:] if dtype.kind in "SMm" else NUMBERS[code_of(dtype)].name
