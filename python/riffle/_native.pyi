"""libriffle's C interface. The source is in python/native, and the contracts are in riffle.h."""

from collections.abc import Callable
from typing import Any, Self, final

VERSION: str

class Context:
    def __new__(
        cls,
        progress: Callable[[int, int, int, int, int], object] | None,
        notice: Callable[[str], object],
    ) -> Self: ...
    @property
    def rank(self) -> int: ...
    @property
    def rank_count(self) -> int: ...
    def set_option(self, name: str, value: str | None, source: str, /) -> None: ...
    def close(self) -> None: ...

@final
class Handle:
    @property
    def context(self) -> Context: ...
    @property
    def kind(self) -> int: ...
    def layout(self) -> tuple[int, tuple[int, ...]]: ...
    def to_text(self) -> str: ...

# values.c
def encode(context: Context, value: object, /) -> Handle: ...
def make(
    context: Context,
    form: int,
    name: str,
    operands: tuple[object, ...],
    keywords: dict[str, Any],
    origin: tuple[bytes, int],
    /,
) -> Handle: ...

# tensor.c
@final
class Tensor:
    def capsule(self, is_versioned: bool, is_copy: bool, /) -> object: ...
    def copy_to(self, gpu: int, /) -> Tensor: ...
    def describe(self) -> tuple[int, int, tuple[int, ...], int]: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

# dlpack.c
def describe_dlpack(
    capsule: object, /
) -> tuple[int, int, tuple[int, ...], tuple[int, ...] | None, int, bool]: ...

# devices.c
def gpus() -> tuple[int, int]: ...
def empty_cache() -> None: ...
def place(handle: Handle, gpu: int, /) -> Handle: ...
def place_of(handle: Handle, /) -> int | None: ...

# sources.c
def wrap(
    context: Context,
    source: object,
    dtype: int,
    shape: tuple[int, ...],
    address: int = 0,
    strides: tuple[int, ...] | None = None,
    on_gpu: bool = False,
    is_swapped: bool = False,
    own_rows: bool = False,
    is_constant: bool = False,
    is_read_only: bool = False,
    chunk_rows: int = 0,
) -> Handle: ...

# compute.c
def persist(context: Context, handles: tuple[Handle, ...], /) -> list[Handle]: ...
def compute(
    context: Context,
    handles: tuple[Handle, ...],
    on_gpu: bool = False,
    gpu: int = -1,
    own_rows: bool = False,
    /,
) -> list[Tensor]: ...

# types.c
def type_of(handle: Handle, /) -> tuple[tuple[Any, ...], tuple[int, ...]]: ...
def check_output(handle: Handle, /) -> None: ...

# ranks.c
def join(context: Context, fortran_handle: int = ..., /) -> None: ...
def shared_variables(context: Context, /) -> list[str]: ...
def leave(context: Context, has_failed: bool, /) -> None: ...
