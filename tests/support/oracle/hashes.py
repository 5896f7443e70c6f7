"""hash64(), by the xxhash package."""

import numpy as np
import pytest
from numpy.lib.recfunctions import repack_fields

from .files import encoded


def hash64(x, seed=0):
    digest = pytest.importorskip("xxhash").xxh64_intdigest
    x = np.asarray(x)
    if x.dtype.kind in "OSUT":
        shape, items = x.shape, np.ravel(encoded(x)).tolist()
    else:
        x = repack_fields(x, recurse=True).astype(
            repack_fields(x.dtype, recurse=True).newbyteorder("<")
        )
        shape, items = (
            x.shape[:1],
            [x[i : i + 1].tobytes() for i in range(len(x))] if x.ndim else [x.tobytes()],
        )
    seeds = np.broadcast_to(np.asarray(seed, np.uint64), shape).ravel().tolist()
    return np.array(list(map(digest, items, seeds)), np.uint64).reshape(shape)[()]


HASHES = {"hash64": hash64}
