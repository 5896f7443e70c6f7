"""rf.ragged and rf.Ragged."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from riffle import _compute, _dispatch
from riffle._assignment import index_of
from riffle._nested import found_in
from riffle._operators import Operators
from riffle._ragged_parts import RaggedParts, from_rows
from riffle._sources import asarray
from riffle._table_methods import TableMethods
from riffle._values import Kind, Value, attribute, call, decoders, index, method

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator

    from numpy.typing import DTypeLike, NDArray

    from riffle._typing import ArrayLike

_ROWS_AT_A_TIME = 4096


def _forwarded(name: str) -> Callable[..., Any]:
    def forward(self: Ragged, /, *arguments: object, **keywords: object) -> Any:
        if name == "argsort" and keywords.get("axis", 0) is None:
            arguments = (None,)  # a keyword that is None would be left out
        return method(self, name, *arguments, **keywords)

    forward.__name__ = name
    forward.__doc__ = f"As `riffle.{name}`."
    return forward


class Ragged(RaggedParts, TableMethods, Operators):
    """A lazy array whose rows differ in length. It never changes.

    Axis 0 is its rows, and axis 1 the values of each. Operators and element-wise functions take it
    with a number, with one value for each row, or with a ragged array of the same lengths.
    Reductions, scans and sorts take `axis=1`. Make one with `riffle.ragged`, or read a dataset of
    variable-length sequences.
    """

    __slots__ = ()
    __array_priority__ = 12

    def __new__(cls, *arguments: object, **keywords: object) -> Ragged:
        raise TypeError("make a Ragged with riffle.ragged")

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of the values."""
        return self.values.dtype

    @property
    def ndim(self) -> int:
        return self.values.ndim + 1

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The length of each axis, with None for axis 1."""
        return len(self), None, *self.values._layout()[1][1:]

    @property
    def size(self) -> int:
        return int(attribute(self, "size"))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, key: object) -> Any:
        """One row, or one place in each, is an ordinary array. Other parts are ragged."""
        return index(self, index_of(key))

    def __setitem__(self, key: object, value: object) -> None:
        raise TypeError("a ragged array cannot be changed; make another, as with np.where")

    def __repr__(self) -> str:
        dtype, shape = self.values._layout()
        lengths = (self.lengths._layout()[1][0], None, *shape[1:])
        return f"<riffle.Ragged shape={str(lengths).replace('-1', '?')}, dtype={dtype}>"

    def __bool__(self) -> bool:
        raise ValueError("the truth value of a ragged array is ambiguous; use r.any() or r.all()")

    # Computing.

    def compute(self) -> NDArray[Any]:
        """As h5py gives sequences: an array of objects, with a NumPy array for each row.

        For many rows, `riffle.compute(r.values, r.offsets)` is quicker.
        """
        rows: NDArray[Any] = _compute.compute(self)[0]
        return rows

    def persist(self) -> Ragged:
        """Computes the array now, and gives one that holds the result. See `riffle.persist`."""
        kept: Ragged = _compute.persist(self)[0]
        return kept

    def tolist(self) -> list[list[Any]]:
        """Computes the array, and gives a list for each row."""
        return [row.tolist() for row in self.compute()]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        """Computes the array once, and then fetches a few of its rows at a time."""
        kept = self.persist()
        for first in range(0, len(kept), _ROWS_AT_A_TIME):
            yield from kept[first : first + _ROWS_AT_A_TIME].compute()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a lazy array has no memory to share, so copy=False cannot be met")
        return np.asarray(self.compute(), dtype)

    # NumPy's protocols and methods.

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return _dispatch.ufunc(ufunc, method, inputs, keywords)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
    ) -> Any:
        return _dispatch.function(function, types, arguments, keywords)

    all, any = _forwarded("all"), _forwarded("any")
    argmax, argmin, argsort = _forwarded("argmax"), _forwarded("argmin"), _forwarded("argsort")
    astype, clip, copy = _forwarded("astype"), _forwarded("clip"), _forwarded("copy")
    cummax, cummin = _forwarded("cummax"), _forwarded("cummin")
    cumprod, cumsum = _forwarded("cumprod"), _forwarded("cumsum")
    max, mean, min = _forwarded("max"), _forwarded("mean"), _forwarded("min")
    prod, std, sum, var = map(_forwarded, ("prod", "std", "sum", "var"))
    repeat, round, take = _forwarded("repeat"), _forwarded("round"), _forwarded("take")
    ravel = flatten = _forwarded("flatten")


decoders[Kind.RAGGED] = Ragged._of


def ragged(
    values: ArrayLike | Ragged, offsets: ArrayLike | None = None, lengths: ArrayLike | None = None
) -> Ragged:
    """The array whose row i is `values[offsets[i] : offsets[i + 1]]`.

    The offsets start with 0, never decrease, and end with the number of values. `lengths` may be
    given in their place. With neither, `values` is the rows themselves, such as a list of lists.
    """
    is_listed = isinstance(values, list | tuple) and not found_in(values, Value)
    made: Ragged = (
        from_rows(values, asarray)  # type: ignore[arg-type]
        if offsets is None and lengths is None and is_listed
        else call("ragged", values, offsets, lengths)
    )
    return made
