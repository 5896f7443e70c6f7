"""rf.batches."""

import operator
import os
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from riffle._array import Array
from riffle._devices import HOST, Device, DeviceLike, check_device, preferred_gpu
from riffle._elements import elements_of
from riffle._errors import warn
from riffle._loading import Loading, Settings
from riffle._sources import asarray
from riffle._uneven_loading import LeafLoading, Uneven
from riffle._values import call

_STATE_FORMAT = 1
_SAMPLED_ROWS = 16

# Builds a batch, or a part of one, from the next of the leaves' arrays.
_Builder = Callable[[Iterator[Any]], Any]


def _map(function: Callable[[Any], Any], arrays: Any) -> Any:
    """The same tuples, lists and dicts, with the function applied to each array in them."""
    if isinstance(arrays, Mapping):
        return {key: _map(function, item) for key, item in arrays.items()}
    if not isinstance(arrays, tuple | list):
        return function(arrays)
    items = [_map(function, item) for item in arrays]
    return getattr(arrays, "_make", list if isinstance(arrays, list) else tuple)(items)


def _builder(arrays: Any, path: str, leaves: dict[str, Array | Uneven], on_host: bool) -> _Builder:
    """Also adds the arrays of numbers that the batches are made of to `leaves`, by their places."""
    if isinstance(arrays, dict):
        named = [(k, _builder(v, f"{path}[{k!r}]", leaves, on_host)) for k, v in arrays.items()]
        return lambda rows: {key: build(rows) for key, build in named}
    if isinstance(arrays, tuple | list):
        parts = [_builder(v, f"{path}[{i}]", leaves, on_host) for i, v in enumerate(arrays)]
        make = getattr(arrays, "_make", type(arrays))
        return lambda rows: make([build(rows) for build in parts])
    elements = elements_of(arrays)
    if elements.is_numbers:
        leaves[path] = arrays
        return next
    if not on_host:
        raise TypeError(f"only numbers can go to a GPU, and {path} has the dtype {elements.dtype}")
    split = elements.split_compactly(arrays)
    for number, leaf in enumerate(split):
        if isinstance(leaf, tuple):
            leaf = Uneven(leaf[0], leaf[1], call("padded_width", arrays, number))
        leaves[f"{path}.{number}"] = leaf
    return lambda rows: elements.pack([next(rows) for _ in split])


def _described(path: str, leaf: Array | Uneven, rows: Any) -> Iterator[bytes]:
    """Some rows of a leaf, for a checksum. Strings count as padded, however they are held."""
    if not isinstance(leaf, Uneven):
        yield f"{path} {rows.dtype.name} {rows.shape}".encode()
        yield rows.tobytes()
        return
    values, lengths = rows
    width = max(*(int(x[0]) for x in Batches(leaf.padded_width, Settings(1))), 1)
    yield f"{path} uint8 {(*lengths.shape, width)}".encode()
    for string in np.split(values, np.cumsum(lengths))[:-1]:
        yield string.tobytes().ljust(width, b"\0")


def _snapshot(array: object) -> Array:
    """An Array that later assignments to the given one do not change."""
    return asarray(asarray(array), copy=True)


def _number(name: str, value: Any, bits: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not 0 <= number < 2**bits:
        raise ValueError(f"{name} cannot be negative or over {bits} bits; it is {number}")
    return number


def _gpu_named(device: DeviceLike | None) -> str | None:
    """It stays "cuda" if the thread has no current GPU, and the engine then chooses."""
    if device is None or (wanted := Device(device)).type == "cpu":
        return None
    check_device(wanted)
    gpu = preferred_gpu(wanted)
    return "cuda" if gpu == HOST else f"cuda:{gpu}"


class Batches:
    """The iterator that `riffle.batches` returns. Its `len` is how many batches it gives in all."""

    _loading: Loading | None = None

    def __init__(self, arrays: Any, settings: Settings) -> None:
        self._arrays = _map(_snapshot, arrays)
        self._leaves: dict[str, Array | Uneven] = {}
        self._build = _builder(self._arrays, "arrays", self._leaves, settings.device is None)
        if not self._leaves:
            raise ValueError("batches() needs at least one array")
        self._settings = settings
        self._position = settings.start
        self._has_ended = False
        self._digest: str | None = None
        self._locks = {os.getpid(): threading.RLock()}
        self._loading = self._load(settings)
        self._rows, self._batches = self._loading.rows, self._loading.batches

    def _load(self, settings: Settings) -> Loading:
        return LeafLoading(list(self._leaves.values()), settings)

    def _lock(self) -> threading.RLock:
        """A child of fork needs its own, since another thread may have held the parent's."""
        process = os.getpid()
        return self._locks.get(process) or self._locks.setdefault(process, threading.RLock())

    def _current(self) -> Loading:
        """A loader that stands at the position. The last may have failed, or be the parent's."""
        loading = self._loading
        if loading and loading.stands_at(self._position):
            return loading
        self._stop()
        loading = self._load(self._settings._replace(start=self._position))
        if loading.rows != self._rows:
            loading.close()
            raise ValueError(f"the arrays had {self._rows} rows, and now have {loading.rows}")
        self._loading = loading
        return loading

    def _stop(self) -> None:
        loading, self._loading = self._loading, None
        if loading is not None:
            loading.close()

    def _seek(self, epoch: int, start: int) -> None:
        with self._lock():
            if (epoch, start) != (self._settings.epoch, self._position):
                self._stop()
            self._settings = self._settings._replace(epoch=epoch, start=start)
            self._position, self._has_ended = start, False

    def __len__(self) -> int:
        return max(self._batches - self._settings.start, 0)

    def __iter__(self) -> Self:
        with self._lock():
            if not self._has_ended:
                self._current().start()
            elif self._position >= self._batches > self._settings.start:
                warn("these batches are used up, so the loop gets none; call set_epoch() first")
        return self

    def __next__(self) -> Any:
        with self._lock():
            if self._has_ended:
                raise StopIteration
            arrays = self._current().take()
            if arrays is None:
                self.close()
                raise StopIteration
            batch = self._build(iter(arrays))
            self._position += 1
            return batch

    def set_epoch(self, epoch: int) -> None:
        """Starts again, at the first batch of that epoch."""
        self._seek(_number("epoch", epoch, 64), 0)

    def _identity(self) -> dict[str, Any]:
        """What must be the same for a state to lead to the same batches."""
        if self._digest is None:
            start = max(self._rows // _SAMPLED_ROWS - 1, 0)
            loading = self._load(Settings(_SAMPLED_ROWS, start=start))
            checksum = 0
            try:
                for arrays in iter(loading.take, None):
                    for path, rows in sorted(zip(self._leaves, arrays, strict=True)):
                        for piece in _described(path, self._leaves[path], rows):
                            checksum = zlib.crc32(piece, checksum)
            finally:
                loading.cancel()
            self._digest = f"{checksum:08x}"
        s = self._settings
        return {
            "format": _STATE_FORMAT,
            **{"size": s.size, "seed": s.seed, "drop_last": s.drop_last},
            **{"rows": self._rows, "data": self._digest},
        }

    def state_dict(self) -> dict[str, Any]:
        """Where it stands, in plain numbers and strings. It is the same on all ranks."""
        return {**self._identity(), "epoch": self._settings.epoch, "start": self._position}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from that state's epoch and batch, with its own rank, world and device.

        Raises:
            ValueError: The state is of another size, seed or drop_last, or of other data.
        """
        own = self.state_dict()
        if not isinstance(state, Mapping) or not own.keys() <= state.keys():
            raise ValueError("this is not a state that state_dict() of riffle.batches gave")
        for name in ("format", "size", "seed", "drop_last", "rows"):
            if state[name] != own[name]:
                raise ValueError(
                    f"the state has {name}={state[name]!r}, but these batches have {own[name]!r}"
                )
        if state["data"] != own["data"]:
            raise ValueError(
                "the state is of other data: the arrays differ in their names, dtypes, shapes or "
                f"values. To go on all the same, give epoch={state['epoch']} and "
                f"start={state['start']}"
            )
        self._seek(_number("epoch", state["epoch"], 64), _number("start", state["start"], 63))

    def close(self) -> None:
        """Ends the iteration, and frees its memory and scratch. Dropping the iterator does too."""
        with self._lock():
            self._has_ended = True
            self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if self._loading is not None:
            self._loading.cancel()

    def __reduce__(self) -> tuple[Any, ...]:
        return Batches, (self._arrays, self._settings._replace(start=self._position))

    def __repr__(self) -> str:
        s = self._settings
        return (
            f"<riffle.Batches of {s.size} rows: epoch {s.epoch}, at {self._position} of "
            f"{self._batches}, rank {s.rank} of {s.world}>"
        )


def batches(
    arrays: Any,
    size: int,
    seed: int | None = None,
    epoch: int = 0,
    start: int = 0,
    rank: int = 0,
    world: int = 1,
    drop_last: bool = False,
    device: DeviceLike | None = None,
) -> Batches:
    """Iterates over one epoch of batches, which are made ahead of their use.

    Each batch has the structure of `arrays`, and is the caller's to keep and to change. No other
    process takes part, even under mpirun.

    Args:
        arrays: An array, or a tuple or dict of arrays that are equally long.
        size: The rows of a global batch, which all ranks share.
        seed: With one, rows come in the order of `riffle.default_rng([seed, epoch]).permutation`.
            With None, they come in their own order.
        epoch: Which of the seed's orders to take.
        start: The first batch to give.
        rank: Which consecutive part of each batch to give, as `numpy.array_split` cuts them.
        world: The number of those parts.
        drop_last: Whether to leave out a last batch that is short.
        device: None for NumPy's arrays. "cuda" or "cuda:N" for `riffle.Tensor`s on a GPU.
    """
    settings = Settings(
        _number("size", size, 63),
        None if seed is None else _number("seed", seed, 64),
        _number("epoch", epoch, 64),
        _number("start", start, 63),
        _number("rank", rank, 31),
        _number("world", world, 31),
        bool(drop_last),
        _gpu_named(device),
    )
    return Batches(arrays, settings)
