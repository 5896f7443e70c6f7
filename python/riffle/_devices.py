"""rf.Device, and where an array is delivered to other libraries."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, TypeAlias, final

from riffle import _native, _options
from riffle._context import current
from riffle._values import Form, decode, handle_of, make

if TYPE_CHECKING:
    from riffle._array import Array

HOST = -1  # in place of a GPU's ordinal
DL_CPU, DL_CUDA, DL_CUDA_HOST, DL_CUDA_MANAGED = 1, 2, 3, 13  # DLPack's types of device


@final
class Device:
    """The host or a GPU: "cpu", "cuda" or "cuda:1". It equals that text.

    Wherever Riffle takes a device, it takes the text or a `torch.device` too.
    """

    __slots__ = ("index", "type")

    def __init__(self, name: DeviceLike, /) -> None:
        parts = re.fullmatch(r"cpu|cuda(?::(\d{1,4}))?", str(name))
        if not parts:
            raise ValueError(f'a device is "cpu", "cuda" or "cuda:N", not {name!r}')
        self.type: str = parts[0].partition(":")[0]
        self.index: int | None = None if parts[1] is None else int(parts[1])

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"riffle.Device('{self}')"

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, Device | str) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))


DeviceLike: TypeAlias = Device | str
CPU = Device("cpu")


def device_at(gpu: int) -> Device:
    return CPU if gpu == HOST else Device(f"cuda:{gpu}")


def dlpack_device(gpu: int) -> tuple[int, int]:
    return (DL_CPU, 0) if gpu == HOST else (DL_CUDA, gpu)


def devices() -> tuple[Device, ...]:
    """The host, and the GPUs that this process sees."""
    return tuple(map(device_at, range(HOST, _native.gpus()[0])))


def default_device() -> Device:
    """The GPU if the option `device` asks for one, and otherwise the host."""
    option = _options.settings["device"] or os.environ.get("RIFFLE_DEVICE", "")
    return Device(option) if option.startswith("cuda") else CPU


def check_device(device: DeviceLike | None) -> None:
    """Raises ValueError unless there is such a device."""
    if device is not None and (wanted := Device(device)).type == "cuda":
        count = _native.gpus()[0]
        if (wanted.index or 0) >= count:
            raise ValueError(f"there is no device {wanted}: this process sees {count} CUDA GPUs")


def preferred_gpu(device: Device) -> int:
    """The GPU that is named, or else the thread's current one in CuPy or PyTorch, or else HOST."""
    return _native.gpus()[1] if device.index is None else device.index


def ordinal_of(device: DeviceLike) -> int:
    """For "cuda", it is the GPU to which a computation would now deliver."""
    check_device(device)
    wanted = Device(device)
    if wanted.type == "cpu":
        return HOST
    if wanted.index is not None:
        return wanted.index
    nothing = make(Form.CALL, "zeros", (0,), {})
    (delivered,) = _native.compute(current(), (nothing,), True, preferred_gpu(wanted))
    return delivered.describe()[3]


def device_of(array: object) -> Device:
    gpu = _native.place_of(handle_of(array))
    return default_device() if gpu is None else device_at(gpu)


def placed(array: Array, device: DeviceLike | None) -> Array:
    """The array if it is on that device already, and otherwise a lazy copy that is."""
    if device is None:
        return array
    wanted, own = Device(device), device_of(array)
    if wanted in (own, own.type):
        return array
    copy: Array = decode(_native.place(handle_of(array), ordinal_of(wanted)))
    return copy


def empty_cache() -> None:
    """Gives back the GPU memory that Riffle has freed, and has kept for its next computations."""
    _native.empty_cache()
