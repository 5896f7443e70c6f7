"""`riffle` as a namespace of the Array API standard, and what it says about itself."""

import sys
from types import ModuleType

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def namespace(api_version: str | None) -> ModuleType:
    if api_version is not None and api_version not in API_VERSIONS:
        known = ", ".join(API_VERSIONS)
        raise ValueError(f"the Array API's version must be one of {known}, not {api_version!r}")
    return sys.modules["riffle"]
