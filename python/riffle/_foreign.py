"""Other libraries' arrays of numbers as the engine's sources, with no copy.

A Source keeps its array alive. The engine pins it for each pass, and it then checks that the memory
is still where it was, since its owner may have resized, closed or freed it.
"""

from __future__ import annotations

import contextlib
import mmap
import re
import sys
import zlib
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from riffle import _dtypes, _native
from riffle._context import current
from riffle._devices import DL_CPU, DL_CUDA, DL_CUDA_HOST, DL_CUDA_MANAGED
from riffle._values import decode

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from riffle._array import Array

WRAP_AGAIN = "since Riffle wrapped it; call riffle.asarray on it again"


class Source:
    """`original` is what the user gave."""

    def __init__(self, original: Any) -> None:
        self.original = original
        self._held: list[object] = []

    def check(self) -> object:
        """Raises if the elements are gone. The result keeps them in place while it lives."""
        return None

    def may_change(self) -> bool:
        """Whether the script can still write to the elements."""
        return True

    def pin(self) -> None:
        self._held.append(self.check())

    def unpin(self) -> None:
        self._held.pop()

    def _wrap(self, dtype: np.dtype[Any], shape: tuple[int, ...], **details: Any) -> Array:
        if not shape:
            if details.get("own_rows"):
                raise ValueError("an array with no axes has no rows for a rank to own")
            return self._wrap(dtype, (1,), **(details | {"strides": None}))[0, ...]
        made: Array = decode(
            _native.wrap(current(), self, _dtypes.code_of(dtype), shape, **details)
        )
        return made


# NumPy.


def refuse_mask(array: object) -> None:
    # Importing numpy.ma takes long, and without it there is no masked array.
    if "numpy.ma" in sys.modules and np.ma.is_masked(array):
        raise TypeError(
            "Riffle has no masked arrays, and this one has masked elements; give "
            "a.filled(np.nan), or a.data and a.mask as two arrays. For a variable of netCDF4, call "
            "set_auto_mask(False), or use riffle.open and riffle.unpack"
        )


def _owner_of(array: object) -> object:
    """What is at the end of its chain of views."""
    while True:
        base = array.obj if isinstance(array, memoryview) else getattr(array, "base", None)
        if base is None:
            return array
        array = base


def _check_file(mapping: mmap.mmap, needed_bytes: int) -> None:
    """Reading a page past the end of a mapped file would kill the process."""
    try:
        size = mapping.size()
    except (OSError, ValueError):  # it has no file, or has not kept that open
        return
    offset = re.search(r"offset=(\d+)", mmap.mmap.__repr__(mapping))  # which it tells nowhere else
    needed_bytes += int(offset[1]) if offset else 0
    if size < needed_bytes:
        raise OSError(
            f"the file of a memory-mapped array has been cut to {size} bytes, and the array "
            f"needs {needed_bytes}"
        )


class NumPySource(Source):
    def __init__(self, original: NDArray[Any]) -> None:
        super().__init__(original)
        self.is_constant = False
        self._owner = _owner_of(original)
        self._low, self._high = byte_bounds(original) if original.size else (0, 0)

    def check(self) -> object:
        held: Any = self._owner
        if self._low == self._high:
            return None
        if not isinstance(held, np.ndarray):
            try:  # a buffer cannot be closed or resized while this lives
                held = np.asarray(memoryview(held))
            except (TypeError, BufferError):  # it only keeps the memory alive, as a capsule does
                held = None
        if held is not None:
            low, high = byte_bounds(held)
            if self._low < low or self._high > high:
                raise ValueError(f"the memory of an array has been resized or freed {WRAP_AGAIN}")
            if isinstance(self._owner, mmap.mmap):
                _check_file(self._owner, self._high - low)
        refuse_mask(self.original)
        return held

    def is_frozen(self) -> bool:
        """Whether its memory is read-only, and not just this view of it."""
        owner = self._owner
        if isinstance(owner, np.ndarray):
            return not owner.flags.writeable
        return isinstance(owner, bytes | mmap.mmap) and memoryview(owner).readonly

    def may_change(self) -> bool:
        return not self.is_constant and not self.is_frozen()

    def wrap(self, own_rows: bool, is_constant: bool = False) -> Array:
        array, self.is_constant = self.original, is_constant
        self.check()
        return self._wrap(
            array.dtype,
            array.shape,
            address=array.__array_interface__["data"][0],
            strides=array.strides,
            is_swapped=not array.dtype.isnative,
            own_rows=own_rows,
            is_constant=is_constant,
            is_read_only=not array.flags.writeable,
        )


class OperandSource(NumPySource):
    """Stands for a copy that was too large to make, so the array must not change.

    Sums of its blocks show an edit, and a sample of its elements shows a reordering within them.
    A mapped file is only sampled, since it may be far larger than memory.
    """

    _SAMPLED = 500

    def __init__(self, original: NDArray[Any]) -> None:
        super().__init__(original)
        super().check()
        is_fixed = self.is_frozen() or not original.size
        # The fractions of multiples of the golden ratio spread evenly, and keep to no one column.
        fractions = np.arange(0 if is_fixed else self._SAMPLED) * (5**0.5 - 1) / 2 % 1
        self._places = (fractions * original.size).astype(np.intp)
        self._is_summed = not is_fixed and not isinstance(self._owner, mmap.mmap)
        self._then = self._checksum()

    def _checksum(self) -> int:
        array = np.asarray(self.original)
        checksum = zlib.crc32(array.flat[self._places].tobytes())
        if not self._is_summed:
            return checksum
        flags: Any = ["external_loop", "buffered"], [["readonly", "contig"]]
        for part in np.nditer(array, flags[0], flags[1], buffersize=1 << 18):
            data = np.asarray(part).view(np.uint8)
            whole = len(data) // 4096 * 4096
            sums = data[:whole].view(np.uint64).reshape(-1, 512).sum(axis=1)
            checksum = zlib.crc32(data[whole:].data, zlib.crc32(sums.data, checksum))
        return checksum

    def check(self) -> object:
        held = super().check()
        if self._checksum() != self._then:
            raise ValueError(
                f"a NumPy array of the shape {self.original.shape} has changed since it was an "
                "operand, and was too large to copy unasked; give riffle.array(a) to copy it, or "
                "riffle.asarray(a) to follow its changes"
            )
        return held


# DLPack, and the CUDA Array Interface.


class Layout(NamedTuple):
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # in bytes
    on_gpu: bool
    is_read_only: bool


def is_exporter(array: object) -> bool:
    return hasattr(array, "__dlpack__") or hasattr(array, "__cuda_array_interface__")


def _capsule_of(array: Any) -> object:
    # PyTorch exports only from its current device.
    on_own_device = (
        sys.modules["torch"].cuda.device(array.device)
        if "torch" in sys.modules and getattr(array, "is_cuda", False)
        else contextlib.nullcontext()
    )
    with on_own_device:
        try:
            return array.__dlpack__(max_version=(1, 0))
        except TypeError:  # it is from before DLPack had versions
            return array.__dlpack__()


def _export(array: Any) -> tuple[Layout, object]:
    """Where the elements lie now, and what keeps them there."""
    if not hasattr(array, "__dlpack__"):
        given = array.__cuda_array_interface__
        if given.get("mask") is not None:
            raise TypeError("Riffle has no masked arrays")
        (address, is_read_only), dtype = given["data"], np.dtype(given["typestr"])
        shape, strides = tuple(given["shape"]), given.get("strides")
        return Layout(address, dtype, shape, strides and tuple(strides), True, is_read_only), array
    capsule = _capsule_of(array)
    address, code, shape, steps, kind, is_read_only = _native.describe_dlpack(capsule)
    if kind not in (DL_CPU, DL_CUDA, DL_CUDA_HOST, DL_CUDA_MANAGED):
        raise BufferError(f"Riffle cannot read a device of DLPack's type {kind}")
    dtype = _dtypes.NUMBERS[code]
    # CuPy divides a negative stride as if it had no sign, and the product wraps back to it.
    strides = steps and tuple((step * dtype.itemsize + 2**63) % 2**64 - 2**63 for step in steps)
    on_gpu = kind in (DL_CUDA, DL_CUDA_MANAGED)
    return Layout(address, dtype, shape, strides, on_gpu, is_read_only), capsule


class ExportedSource(Source):
    def __init__(self, original: Any) -> None:
        super().__init__(original)
        self.layout, self._capsule = _export(original)
        self._is_copy = _export(original)[0].address != self.layout.address

    def check(self) -> object:
        if self._is_copy:
            return None
        layout, held = _export(self.original)
        if layout[:4] != self.layout[:4]:
            name = type(self.original).__name__
            raise ValueError(f"the memory of a {name} has been resized or freed {WRAP_AGAIN}")
        return held

    def wrap(self, own_rows: bool) -> Array:
        layout = self.layout
        return self._wrap(
            layout.dtype,
            layout.shape,
            address=layout.address,
            strides=layout.strides,
            on_gpu=layout.on_gpu,
            is_swapped=not layout.dtype.isnative,
            own_rows=own_rows,
            is_read_only=layout.is_read_only,
        )
