"""The functions that NumPy took from the Array API standard, and their like."""

import numpy as np

from .moving import unique

AS_IN_NUMPY = """
    eye identity tril triu meshgrid broadcast_to broadcast_arrays broadcast_shapes
    concat unstack permute_dims matrix_transpose result_type can_cast isdtype iinfo finfo
"""


def _unique_parts(function):
    """NumPy's names for the parts, which here are always in order."""
    result_type = type(function([]))

    def call(x):
        parts = unique(x, True, True, True, equal_nan=False)
        named = np.unique_all([])._make(parts)
        return result_type._make(getattr(named, field) for field in result_type._fields)

    return call


ARRAY_API = {name: getattr(np, name) for name in AS_IN_NUMPY.split()} | {
    "empty": np.zeros,
    "empty_like": np.zeros_like,
    "unique_values": lambda x: unique(x, equal_nan=False),
    "unique_all": _unique_parts(np.unique_all),
    "unique_counts": _unique_parts(np.unique_counts),
    "unique_inverse": _unique_parts(np.unique_inverse),
}
