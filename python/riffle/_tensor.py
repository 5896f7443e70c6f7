"""rf.Tensor, and DLPack's protocol for it and for lazy arrays."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, final

import numpy as np

from riffle import _devices, _dtypes, _native
from riffle._devices import DL_CPU, DL_CUDA, HOST, Device

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


def export(
    obtain: Callable[[int], _native.Tensor],
    own_gpu: int,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    """The capsule for a call of __dlpack__. `obtain` gives the elements on a GPU or on the host.

    They are complete when it returns, so they are ready for any stream of the consumer's.
    """
    gpu = own_gpu
    if dl_device is not None:
        kind, index = dl_device
        if kind not in (DL_CPU, DL_CUDA):
            raise BufferError(f"Riffle has no device of DLPack's type {int(kind)}")
        gpu = HOST if kind == DL_CPU else index
    if gpu != own_gpu and copy is False:
        raise BufferError(f"the array is on {_devices.device_at(own_gpu)}, so it must be copied")
    if stream is not None and operator.index(stream) != -1 and (gpu == HOST or stream < 0):
        raise ValueError(f"an array on {_devices.device_at(gpu)} has no stream {stream}")
    is_versioned = max_version is not None and max_version[0] >= 1
    return obtain(gpu).capsule(is_versioned, bool(copy) or gpu != own_gpu)


@final
class Tensor:
    """A computed array on a GPU, for other libraries to take with no copy.

    Give it to `torch.from_dlpack`, `cupy.asarray`, `jax.numpy.from_dlpack` or `riffle.asarray`.
    Its memory is freed when none of them uses it any more. `numpy.asarray` copies it to the host.
    """

    __slots__ = ("__weakref__", "_elements")

    def __init__(self, elements: _native.Tensor, /) -> None:
        self._elements = elements

    @property
    def dtype(self) -> np.dtype[Any]:
        return _dtypes.NUMBERS[self._elements.describe()[1]]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._elements.describe()[2]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def _gpu(self) -> int:
        return self._elements.describe()[3]

    @property
    def device(self) -> Device:
        return _devices.device_at(self._gpu)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __repr__(self) -> str:
        return f"riffle.Tensor(shape={self.shape}, dtype={self.dtype}, device='{self.device}')"

    def _on(self, gpu: int, copy: bool | None) -> _native.Tensor:
        return self._elements.copy_to(gpu) if copy or gpu != self._gpu else self._elements

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self._gpu != HOST:
            raise ValueError(f"the array is on {self.device}, so it must be copied")
        return np.asarray(self._on(HOST, copy), dtype)

    def item(self) -> Any:
        """Its one element, as Python's own number."""
        return np.asarray(self).item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __dlpack_device__(self) -> tuple[int, int]:
        return _devices.dlpack_device(self._gpu)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return export(
            lambda gpu: self._on(gpu, copy), self._gpu, stream, max_version, dl_device, copy
        )

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        address, _, shape, gpu = self._elements.describe()
        if gpu == HOST:
            raise AttributeError("an array on the host has no __cuda_array_interface__")
        data = (address if all(shape) else 0, False)
        return {"version": 3, "shape": shape, "typestr": self.dtype.str, "data": data}
