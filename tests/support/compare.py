"""Compares what two runs, or a run and the oracle, wrote and printed.

Shapes, dtypes and bits must be equal. The one exception is against the oracle: a dataset in a
group named like `ulp2` may be that many floats away.
"""

import re

import h5py
import numpy as np


def _bits(x):
    return x.view(f"u{x.itemsize}")


def _with_canonical_nan(x):
    if x.dtype.kind != "f":
        return x
    return np.where(np.isnan(x), x.dtype.type(np.nan), x).astype(x.dtype)


def _ulps_apart(a, b):
    size_a, size_b = _bits(np.abs(a)), _bits(np.abs(b))
    same_side = np.maximum(size_a, size_b) - np.minimum(size_a, size_b)
    return np.where(np.signbit(a) == np.signbit(b), same_side, size_a + size_b)


def _sequence_difference(*both):
    lengths = [np.array([len(row) for row in x.flat]) for x in both]
    values = [np.concatenate([np.empty(0, h5py.check_vlen_dtype(x.dtype)), *x.flat]) for x in both]
    return difference(*lengths) or difference(values[0], _with_canonical_nan(values[1]))


def difference(actual, expected, ulps=0):
    """How two arrays differ, in words, or something false. Padding does not count."""
    if actual.dtype.names and actual.dtype.names == expected.dtype.names:
        fields = {name: difference(actual[name], expected[name]) for name in actual.dtype.names}
        return "; ".join(f"{name}: {problem}" for name, problem in fields.items() if problem)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    if h5py.check_enum_dtype(actual.dtype) != h5py.check_enum_dtype(expected.dtype):
        return "the names of the enum differ"
    if actual.dtype.kind == "O" and isinstance(h5py.check_vlen_dtype(actual.dtype), np.dtype):
        return _sequence_difference(actual, expected)
    if actual.dtype.kind in "OS":
        return actual.tolist() != expected.tolist() and f"{actual!r}, not {expected!r}"
    flat, wanted = actual.ravel(), expected.ravel()
    wrong = _bits(flat) != _bits(wanted)
    if ulps and actual.dtype.kind == "f":
        wrong &= np.isnan(flat) | np.isnan(wanted) | (_ulps_apart(flat, wanted) > ulps)
    if not wrong.any():
        return None
    first = int(wrong.argmax())
    index = [int(i) for i in np.unravel_index(first, actual.shape)]
    got, want = (f"{x[first]!r} ({_bits(x)[first]:#x})" for x in (flat, wanted))
    return f"{wrong.sum()} of {flat.size} differ; at {index}, {got}, not {want}"


def dataset_differences(actual, expected, from_oracle=False):
    if actual.keys() != expected.keys():
        return [f"on one side only: {sorted(actual.keys() ^ expected.keys())}"]
    found = []
    for name, wanted in expected.items():
        allowed = from_oracle and re.search(r"/ulp(\d+)/", name)
        wanted = _with_canonical_nan(wanted) if from_oracle else wanted
        if problem := difference(actual[name], wanted, int(allowed[1]) if allowed else 0):
            found.append(f"{name}: {problem}")
    return found


def value_differences(actual, expected):
    """For printed values and attributes. JSON has no dtypes, so numbers take the expected one."""
    if actual.keys() != expected.keys():
        return [f"on one side only: {sorted(actual.keys() ^ expected.keys())}"]
    found = []
    for name, value in expected.items():
        got, wanted = np.asarray(actual[name]), _with_canonical_nan(np.asarray(value))
        if wanted.dtype.kind in "OSU":
            problem = got.tolist() != wanted.tolist() and f"{got!r}, not {wanted!r}"
        elif isinstance(actual[name], np.ndarray | np.generic):
            problem = difference(got, wanted)
        elif got.size and got.dtype.kind.replace("u", "i") != wanted.dtype.kind.replace("u", "i"):
            problem = f"{actual[name]!r} is not of the same kind as {value!r}"
        else:
            problem = difference(got.astype(wanted.dtype), wanted)
        if problem:
            found.append(f"{name}: {problem}")
    return found


def assert_no_differences(differences, context):
    shown = "\n".join(differences[:40])
    assert not differences, f"{len(differences)} differences from {context}\n{shown}"
