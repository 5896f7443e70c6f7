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

# compute.c
def wrap(context: Context, buffer: object, dtype: int, /) -> Handle: ...
def compute(
    context: Context,
    handles: tuple[Handle, ...],
    allocate: Callable[[int, tuple[int, ...]], object],
    /,
) -> list[Any]: ...

# types.c
def type_of(handle: Handle, /) -> tuple[tuple[Any, ...], tuple[int, ...]]: ...
def check_output(handle: Handle, /) -> None: ...
