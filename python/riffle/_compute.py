"""rf.compute."""

from typing import Any

import numpy as np

from riffle import _dtypes, _native
from riffle._context import current
from riffle._values import handle_of


def _allocate(dtype: int, shape: tuple[int, ...]) -> object:
    return np.empty(shape, _dtypes.NUMBERS[dtype])


def compute(*arrays: object) -> tuple[Any, ...]:
    """Computes the arrays in shared passes, and gives NumPy's arrays and scalars in their order."""
    results = _native.compute(current(), tuple(map(handle_of, arrays)), _allocate)
    return tuple(x if x is None or x.ndim else x[()] for x in results)
