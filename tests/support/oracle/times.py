"""datetime64 and timedelta64, which are left to NumPy's own functions."""

import functools

import numpy as np


def _concerns_times(value):
    if isinstance(value, list | tuple):
        return any(map(_concerns_times, value))
    if isinstance(value, str):
        return value.startswith(("datetime64", "timedelta64", "M8", "m8"))
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "Mm"


def _numpys_on_times(name, function):
    own = {
        "astype": lambda x, dtype: x.astype(dtype),
        "argsort": functools.partial(np.argsort, kind="stable"),
    }
    numpys = own.get(name) or getattr(np, name)

    def call(*arguments, **options):
        is_on_times = _concerns_times([*arguments, *options.values()])
        return (numpys if is_on_times else function)(*arguments, **options)

    return call


def with_times(functions):
    names = "astype min max minimum maximum fmin fmax clip"
    names += " sum mean cumsum median sort argsort take repeat"
    changed = {name: _numpys_on_times(name, functions[name]) for name in names.split()}
    return changed | {name: getattr(np, name) for name in ("datetime64", "timedelta64", "isnat")}
