"""Lazy NumPy arrays that stream through CPUs or GPUs, in bounded memory.

    import numpy as np, riffle as rf

    energy = rf.open("snap.*.h5")["particles/energy"]
    with rf.create("clean.h5") as out:
        out["log_energy"] = np.log(energy[energy > 1])

Results have the same bits on any number of ranks, and on any device.
"""

# ruff: noqa: F403
from typing import TYPE_CHECKING as _TYPE_CHECKING

from riffle import lib as lib
from riffle import linalg as linalg
from riffle import random as random
from riffle import strings as strings
from riffle._array import Array as Array
from riffle._attributes import Attributes as Attributes
from riffle._batches import Batches as Batches
from riffle._batches import batches as batches
from riffle._compute import compute as compute
from riffle._compute import persist as persist
from riffle._configure import configure as configure
from riffle._context import rank as rank
from riffle._context import rank_count as rank_count
from riffle._datasets import Dataset as Dataset
from riffle._devices import Device as Device
from riffle._devices import empty_cache as empty_cache
from riffle._dispatch import give_ufunc_methods as _give_ufunc_methods
from riffle._errors import RankError as RankError
from riffle._errors import RiffleWarning as RiffleWarning
from riffle._files import File as File
from riffle._files import create as create
from riffle._files import open as open
from riffle._functions.arithmetic import *
from riffle._functions.arranging import *
from riffle._functions.broadcasting import *
from riffle._functions.creation import *
from riffle._functions.curves import *
from riffle._functions.dtype_queries import *
from riffle._functions.dtypes import *
from riffle._functions.grouping import *
from riffle._functions.hashes import *
from riffle._functions.histograms import *
from riffle._functions.in_place import *
from riffle._functions.index_arrays import *
from riffle._functions.joins import *
from riffle._functions.logic import *
from riffle._functions.math_functions import *
from riffle._functions.matrices import *
from riffle._functions.moving import *
from riffle._functions.nan_reductions import *
from riffle._functions.number_parts import *
from riffle._functions.parts import *
from riffle._functions.picking import *
from riffle._functions.products import *
from riffle._functions.quantiles import *
from riffle._functions.records import *
from riffle._functions.reductions import *
from riffle._functions.scans import *
from riffle._functions.searching import *
from riffle._functions.set_operations import *
from riffle._functions.sets import *
from riffle._functions.shaping import *
from riffle._functions.sorting import *
from riffle._functions.times import *
from riffle._functions.windows import *
from riffle._groups import Group as Group
from riffle._jobs import explain as explain
from riffle._jobs import run as run
from riffle._namespace import API_VERSIONS as _API_VERSIONS
from riffle._namespace import NamespaceInfo as _NamespaceInfo
from riffle._native import VERSION as _VERSION
from riffle._progress import Progress as Progress
from riffle._ragged import Ragged as Ragged
from riffle._ragged import ragged as ragged
from riffle._sources import array as array
from riffle._sources import asarray as asarray
from riffle._sources import from_dlpack as from_dlpack
from riffle._tensor import Tensor as Tensor
from riffle.linalg import norm as norm
from riffle.random import default_rng as default_rng

__version__ = _VERSION
__array_api_version__ = _API_VERSIONS[-1]
__array_namespace_info__ = _NamespaceInfo
_give_ufunc_methods(globals())


if not _TYPE_CHECKING:
    # help() lists what was defined in other modules only if it is named here.
    __all__ = [name for name in dir() if not name.startswith("_")]
