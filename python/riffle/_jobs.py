"""rf.run."""

import os
from typing import Any

import numpy as np

from riffle import _dtypes, _native
from riffle._context import current


def _argument(name: str, value: object) -> bytes:
    if isinstance(value, bool | np.bool_):
        value = str(value).lower()
    elif isinstance(value, np.floating):
        value = float(value)
    elif isinstance(value, bytes | os.PathLike):
        value = os.fsdecode(value)
    elif not isinstance(value, str | int | float | np.integer):
        raise TypeError(
            f"the parameter '{name}' must be a bool, a number, a string or a path, "
            f"not {type(value).__name__}"
        )
    return os.fsencode(f"{name}={value}")


def _result(printed: Any) -> Any:
    if isinstance(printed, list):
        return [_result(item) for _, item in printed]
    if isinstance(printed, tuple):
        dtype, shape, data = printed
        array = np.frombuffer(data, _dtypes.NUMBERS[dtype]).reshape(shape)
        return array if shape else array[()]
    return printed


def run(job: str | os.PathLike[str], /, **parameters: object) -> dict[str, Any]:
    """Runs a job file as `riffle run` does, and returns what it prints, by name.

    Each keyword sets one of the job's `param()`s, unless it is None. Numbers come back as NumPy's
    scalars and arrays.
    """
    given = tuple(_argument(name, value) for name, value in parameters.items() if value is not None)
    printed = _native.run(current(), os.fsencode(job), given)
    return {name: _result(value) for name, value in printed}
