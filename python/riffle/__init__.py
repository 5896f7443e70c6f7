"""Lazy NumPy arrays that stream through CPUs or GPUs, in bounded memory.

    import numpy as np, riffle as rf

    energy = rf.open("snap.*.h5")["particles/energy"]
    with rf.create("clean.h5") as out:
        out["log_energy"] = np.log(energy[energy > 1])

Results have the same bits on any number of ranks, and on any device.
"""

from riffle._array import Array as Array
from riffle._compute import compute as compute
from riffle._configure import configure as configure
from riffle._errors import RiffleWarning as RiffleWarning
from riffle._native import VERSION as _VERSION
from riffle._sources import array as array
from riffle._sources import asarray as asarray

__version__ = _VERSION
