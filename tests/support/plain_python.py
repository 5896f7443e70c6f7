"""Runs a piece of a job under plain NumPy and h5py, with none of the oracle's changes."""

import builtins
import warnings

import h5py
import numpy as np


def run_in_python(program, folder, **given):
    """The variables that the program leaves. It can read in.h5 as `src`."""
    names = {name: getattr(np, name) for name in np.__all__ if not hasattr(builtins, name)}
    names |= {"np": np, "default_rng": np.random.default_rng, **given}
    with h5py.File(folder / "in.h5") as names["src"], warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exec(program, names)
    return names


def as_printed(value):
    """What a job's print() makes of it in JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [as_printed(item) for item in value]
    return value.decode() if isinstance(value, bytes) else value
