"""rf.compute and rf.persist, and a lazy array's side of DLPack."""

from __future__ import annotations

import contextlib
import os
import sys
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from riffle import _devices, _elements, _native, _parts, _tensor
from riffle._context import current
from riffle._devices import HOST, Device
from riffle._nested import found_in, replaced
from riffle._ragged_parts import is_ragged
from riffle._values import Value, call, decode, handle_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from riffle._array import Array
    from riffle._devices import DeviceLike
    from riffle._snapshots import Snapshots


def _tensors(arrays: Iterable[object], device: Device, own_rows: bool = False) -> list[Any]:
    """The engine works on the GPU that has the inputs, so a result may have to move."""
    handles = tuple(map(handle_of, arrays))
    if device.type == "cpu":
        return _native.compute(current(), handles, False, HOST, own_rows)
    results = _native.compute(current(), handles, True, _devices.preferred_gpu(device), own_rows)
    return [
        x if x is None or device.index in (None, x.describe()[3]) else x.copy_to(device.index)
        for x in results
    ]


def _leaf_by_leaf(
    arrays: list[list[Any]], work: Callable[[Iterable[Any]], Iterable[Any]]
) -> list[list[Any]]:
    """Does the work on all the leaves at once. A leaf may be a tuple of arrays."""
    parts = [leaf if isinstance(leaf, tuple) else (leaf,) for leaf in chain(*arrays)]
    results = iter(work(chain(*parts)))

    def result_of(leaf: Any) -> Any:
        return tuple(islice(results, len(leaf))) if isinstance(leaf, tuple) else next(results)

    return [list(map(result_of, leaves)) for leaves in arrays]


def _in_numpy(arrays: Sequence[Any], own_rows: bool) -> Iterator[Any]:
    def work(flat: Iterable[Any]) -> list[Any]:
        return [x if x is None else np.asarray(x) for x in _tensors(flat, _devices.CPU, own_rows)]

    kinds = [_elements.composite(x) for x in arrays]
    leaves = [
        [x] if not kind else kind.split(x) if own_rows else kind.split_compactly(x)
        for x, kind in zip(arrays, kinds, strict=True)
    ]
    for kind, parts in zip(kinds, _leaf_by_leaf(leaves, work), strict=True):
        array = kind.pack(parts) if kind else parts[0]
        yield array if array is None or array.ndim else array[()]


def arrays_in(argument: object) -> list[Any]:
    """What an argument of `compute` asks for: the lazy values in it, or else itself."""
    return found_in(argument, Value) or [argument]


def _each(arguments: Sequence[Any], work: Callable[[list[Any]], Iterable[Any]]) -> tuple[Any, ...]:
    """Does the work on all the arrays at once, and puts each result where its array was."""
    if all(isinstance(x, Value) for x in arguments):
        return tuple(work(list(arguments)))
    results = iter(work([x for argument in arguments for x in arrays_in(argument)]))
    return tuple(
        replaced(x, lambda _: next(results), Value) if found_in(x, Value) else next(results)
        for x in arguments
    )


def compute(
    *arrays: object, device: DeviceLike | None = None, own_rows: bool = False
) -> tuple[Any, ...]:
    """Computes the arrays in shared passes, and gives NumPy's arrays and scalars in their order.

    Args:
        arrays: Lazy arrays, and outputs, which are written and closed, and give None. A tuple, list
            or dict that holds lazy arrays gives one that holds their results.
        device: With "cuda" the results stay on the GPU, each as a `riffle.Tensor`.
        own_rows: Each rank gets only a consecutive share of the rows. Scalars go to all.

    Raises:
        MemoryError: As soon as it is known that a result does not fit.
    """

    def work(flat: list[Any]) -> tuple[Any, ...]:
        on_gpu = device is not None and Device(device).type != "cpu"
        if (own_rows or on_gpu) and any(map(is_ragged, flat)):
            raise TypeError(
                "a ragged array comes whole, to NumPy; compute its .values and .offsets"
            )
        return _parts.computed(flat, lambda parts: _compute(parts, device, own_rows))

    return _each(arrays, work)


@contextlib.contextmanager
def _inputs_unchanged(outputs: Iterable[Snapshots]) -> Iterator[None]:
    """Around the computation of those outputs. A store's chunks are checked as they are read."""
    stores: list[tuple[int, str]] = []
    for snapshots in outputs:
        snapshots.check_inputs()
        stores += ((since, path) for path, since in snapshots.stores.items())
    try:
        for since, path in sorted(stores, reverse=True):  # the last one counts
            current().expect_unchanged(os.fsencode(path), since)
        yield
    finally:
        if stores:
            current().expect_unchanged(b"", 0)


def _compute(arrays: list[Any], device: DeviceLike | None, own_rows: bool) -> tuple[Any, ...]:
    outputs = [x._output() for x in arrays if isinstance(x, Value)]
    with _inputs_unchanged(output.snapshots for output in outputs if output):
        if device is None or (wanted := Device(device)).type == "cpu":
            results = tuple(_in_numpy(arrays, own_rows))
        else:
            tensors = _tensors(arrays, wanted, own_rows)
            results = tuple(x if x is None else _tensor.Tensor(x) for x in tensors)
    for output in filter(None, outputs):
        output.close()
    return results


@overload
def persist(*arrays: Array) -> tuple[Array, ...]: ...
@overload
def persist(*arrays: object) -> tuple[Any, ...]: ...
def persist(*arrays: object) -> tuple[Any, ...]:
    """Computes the arrays in shared passes, and gives arrays that hold the results.

    Those stay on the GPU, in memory or in the scratch folder, within the budgets, for as long as
    any array is made from them. They do not change when the inputs do. As in `compute`, the
    arrays may be inside tuples, lists and dicts.
    """
    return _each(arrays, lambda flat: _parts.persisted(flat, _persist))


def _persist(arrays: list[Any]) -> tuple[Array, ...]:
    lazy: list[Any] = [x if isinstance(x, Value) else call("asarray", x) for x in arrays]
    types = [_elements.type_of(x) for x in lazy]
    leaves = [
        elements.split_compactly(x if shape else call("reshape", x, (1,)))
        for x, (elements, shape) in zip(lazy, types, strict=True)
    ]
    kept = _leaf_by_leaf(
        leaves, lambda flat: map(decode, _native.persist(current(), tuple(map(handle_of, flat))))
    )
    joined = [elements.join(own) for own, (elements, _) in zip(kept, types, strict=True)]
    return tuple(x if shape else x[0, ...] for x, (_, shape) in zip(joined, types, strict=True))


def dlpack_device(array: Array) -> tuple[int, int]:
    return _devices.dlpack_device(_devices.ordinal_of(array.device))


def dlpack(
    array: Array,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    def obtain(gpu: int) -> Any:
        return _tensors([array], _devices.device_at(gpu))[0]

    own_gpu = _devices.ordinal_of(array.device)
    return _tensor.export(obtain, own_gpu, stream, max_version, dl_device, copy)


def in_cupy(array: Array) -> Any:
    """On CuPy's current device, as its own functions would give it."""
    cupy = sys.modules["cupy"]
    return cupy.from_dlpack(compute(array, device=f"cuda:{cupy.cuda.runtime.getDevice()}")[0])
