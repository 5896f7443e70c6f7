"""New arrays. They take no memory, since each batch is generated when it is needed.

`device` is where other libraries get the result through DLPack, as in `Array.to_device`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

from riffle._devices import placed
from riffle._values import call

if TYPE_CHECKING:
    from riffle._array import Array
    from riffle._devices import DeviceLike
    from riffle._typing import ArrayLike, Casting, DTypeLike, Order, Shape

__all__ = [
    "arange",
    "astype",
    "copy",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "identity",
    "linspace",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def arange(
    start: ArrayLike | None = None,
    stop: ArrayLike | None = None,
    step: ArrayLike = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Evenly spaced values from start up to, but without, stop. A lone number is the stop."""
    return placed(call("arange", start=start, stop=stop, step=step, dtype=dtype), device)


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """num evenly spaced values from start to stop, and with retstep the step between them."""
    made = call("linspace", start, stop, num, endpoint, retstep, dtype, axis)
    return tuple(placed(x, device) for x in made) if retstep else placed(made, device)


def empty(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array to assign to, by default float64. It starts as zeros."""
    return placed(call("empty", shape, dtype=dtype, order=order), device)


def zeros(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of zeros, by default float64."""
    return placed(call("zeros", shape, dtype=dtype, order=order), device)


def ones(
    shape: Shape,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ones, by default float64."""
    return placed(call("ones", shape, dtype=dtype, order=order), device)


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array filled with a value, or with an array that broadcasts to the shape."""
    return placed(call("full", shape, fill_value, dtype=dtype, order=order), device)


def empty_like(
    prototype: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    subok: None = None,
    shape: Shape | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array to assign to, with the shape of the prototype, and by default its dtype."""
    return placed(
        call("empty_like", prototype, dtype=dtype, order=order, subok=subok, shape=shape), device
    )


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    subok: None = None,
    shape: Shape | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Zeros with the shape of a, and by default its dtype."""
    return placed(call("zeros_like", a, dtype=dtype, order=order, subok=subok, shape=shape), device)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    subok: None = None,
    shape: Shape | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Ones with the shape of a, and by default its dtype."""
    return placed(call("ones_like", a, dtype=dtype, order=order, subok=subok, shape=shape), device)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    subok: None = None,
    shape: Shape | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of fill_value with the shape of a, and by default its dtype."""
    return placed(
        call("full_like", a, fill_value, dtype=dtype, order=order, subok=subok, shape=shape), device
    )


def eye(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An N by M matrix with ones on diagonal k, which is positive above the main one."""
    return placed(call("eye", N, M=M, k=k, dtype=dtype, order=order), device)


def identity(n: SupportsIndex, dtype: DTypeLike | None = None) -> Array:
    """A square matrix with ones on its main diagonal."""
    return call("identity", n, dtype=dtype)


def tril(m: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A matrix, or a stack of them, with zeros above diagonal k."""
    return call("tril", m, k)


def triu(m: ArrayLike, k: SupportsIndex = 0) -> Array:
    """A matrix, or a stack of them, with zeros below diagonal k."""
    return call("triu", m, k)


def copy(a: ArrayLike, order: Order | None = None) -> Array:
    """The same values, which assignments to a do not reach. No data is copied."""
    return call("copy", a, order=order)


def astype(
    x: ArrayLike,
    dtype: DTypeLike,
    order: Order | None = None,
    casting: Casting | None = None,
    subok: None = None,
    copy: bool = True,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Converts to a dtype. From floats to integers it saturates, and NaN gives 0."""
    return placed(
        call("astype", x, dtype, order=order, casting=casting, subok=subok, copy=copy), device
    )
