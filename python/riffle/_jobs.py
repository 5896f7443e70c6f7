"""rf.run and rf.explain."""

import os
from itertools import chain
from typing import Any

import numpy as np

from riffle import _dtypes, _elements, _native
from riffle._compute import arrays_in
from riffle._context import current
from riffle._values import Kind, handle_of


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


class Plan(str):
    """A text that a prompt shows as it is, with no quotes."""

    def __repr__(self) -> str:
        return str(self)


def explain(*arrays: object) -> Plan:
    """The passes that `compute` would make for these arrays or outputs, and what they cost.

    It reads no rows. With several ranks all must call it, and the text is empty but on the first.
    """
    leaves: list[object] = []
    for array in chain.from_iterable(map(arrays_in, arrays)):
        is_array = handle_of(array).kind in (Kind.ARRAY, Kind.DATASET)
        for leaf in _elements.elements_of(array).split_compactly(array) if is_array else [array]:
            leaves += leaf if isinstance(leaf, tuple) else [leaf]
    return Plan(_native.explain(current(), tuple(map(handle_of, leaves))))
