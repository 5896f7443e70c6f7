"""One rank of test_same_bits.py. It gives the arrays of in.h5 to libriffle, and saves the results.

evaluate.py SOURCE SINK OPTION VALUE... with the expressions in expressions.txt
"""

import ctypes
import os
import pickle
import re
import sys
from pathlib import Path

import numpy as np

from c_api import Context
from harness import read_datasets

source, sink, *options = sys.argv[1:]
rank = int(os.environ.get("OMPI_COMM_WORLD_RANK", 0))
ranks = int(os.environ.get("OMPI_COMM_WORLD_SIZE", 1))
if "device" in source + sink:
    import cupy

rf = Context(**dict(zip(options[::2], options[1::2], strict=True)))
if ranks > 1:
    mpi = ctypes.CDLL("libmpi.so", ctypes.RTLD_GLOBAL)
    mpi.MPI_Init(None, None)
    rf.do("set_communicator", rf.handle, 0)  # Open MPI's MPI_COMM_WORLD


def unaligned(array):
    copy = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def give(name, array):
    if source == "file":
        return rf.make("open", "in.h5")[name]
    if array.dtype == bool:
        array = (array.view(np.uint8) * np.uint8(6)).view(bool)  # any byte but 0 is true
    if source == "reader":
        return rf.wrap_reader(array)
    if "own" in source:  # unequal shares, and rank 1 has none
        cuts = [0, len(array) // 5, len(array) // 5, len(array)] if ranks > 1 else [0, len(array)]
        array = array[cuts[rank] : cuts[rank + 1]].copy()
    if "device" in source:
        array = cupy.asarray(array.view(np.uint8)).view(array.dtype)
        cupy.cuda.runtime.deviceSynchronize()
    if source == "unaligned":
        array = unaligned(array)
    return rf.wrap(array, "wrap_own_rows" if "own" in source else "wrap")


text = Path("expressions.txt").read_text()
names = {name: rf.function(name) for name in re.findall(r"(\w+)\(", text)}
names |= {name[1:]: give(name, array) for name, array in read_datasets("in.h5").items()}
names["rng"] = rf.function("default_rng")(5)
values = [eval(line, names) for line in text.splitlines()]

xp = cupy if "device" in sink else np
if "stream" in sink:
    pieces = [list(rf.stream(value if value.axes() else value[None], xp)) for value in values]
else:
    pieces = [[piece] for piece in rf.compute(values, xp, own_rows="own" in sink)]
pieces = [[(first, rows if xp is np else rows.get()) for first, rows in own] for own in pieces]
Path(f"rank{rank}.pickle").write_bytes(pickle.dumps(pieces))
rf.close()
if ranks > 1:
    mpi.MPI_Finalize()
