"""`riffle` as a namespace of the Array API standard, and what it says about itself."""

import sys
from types import ModuleType

from riffle import _devices
from riffle._devices import Device, DeviceLike
from riffle._functions import dtypes
from riffle._functions.dtype_queries import isdtype
from riffle._functions.dtypes import ScalarType

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
MOST_DIMENSIONS = 8
# The standard has no float16.
_DTYPE_NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64"


def namespace(api_version: str | None) -> ModuleType:
    if api_version is not None and api_version not in API_VERSIONS:
        known = ", ".join(API_VERSIONS)
        raise ValueError(f"the Array API's version must be one of {known}, not {api_version!r}")
    return sys.modules["riffle"]


class NamespaceInfo:
    """What the namespace can do. All devices have the same dtypes."""

    def capabilities(self) -> dict[str, bool | int]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MOST_DIMENSIONS,
        }

    def default_device(self) -> Device:
        return _devices.default_device()

    def devices(self) -> tuple[Device, ...]:
        """The host, and the GPUs that this process sees."""
        return _devices.devices()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, ScalarType]:
        """The dtypes of new arrays. There is none for complex numbers."""
        _devices.check_device(device)
        return {"real floating": dtypes.float64, "integral": dtypes.int64, "indexing": dtypes.int64}

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, ScalarType]:
        """The standard's dtypes by name, or those of a kind that `isdtype` knows."""
        _devices.check_device(device)
        known = {name: getattr(dtypes, name) for name in _DTYPE_NAMES.split()}
        return {name: t for name, t in known.items() if kind is None or isdtype(t, kind)}
