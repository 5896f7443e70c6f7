"""NumPy's everyday functions whose results have one right value, to the bit."""

import numpy as np

AS_IN_NUMPY = """
    choose piecewise compress extract trim_zeros union1d setdiff1d setxor1d partition argpartition
    ix_ unravel_index ravel_multi_index diag diagonal kron r_ c_ dstack block rot90 resize insert
    packbits unpackbits ediff1d gcd lcm ldexp frexp modf bitwise_count
    bitwise_and bitwise_or bitwise_xor logical_and logical_or logical_xor
"""
EVERYDAY = {name: getattr(np, name) for name in AS_IN_NUMPY.split()}
