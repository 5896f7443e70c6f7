"""rf.Array."""

import math
import operator
import sys
from collections.abc import Callable, Collection, Iterator
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from riffle import _compute, _devices, _dispatch, _display, _elements, _iteration, _namespace
from riffle._array_methods import ArrayMethods
from riffle._assignment import Assignment, index_of
from riffle._composite_methods import CompositeMethods
from riffle._numpy_methods import NumPyMethods
from riffle._operators import Operators
from riffle._table_methods import TableMethods
from riffle._values import Form, Kind, attribute, call, decoders, index, make


def prepare_xarray() -> None:
    """Either package may be imported first, so this is called before xarray may need it."""
    if "xarray" in sys.modules:
        import riffle._xarray_hooks
        import riffle._xarray_rolling  # noqa: F401


class Array(ArrayMethods, NumPyMethods, CompositeMethods, TableMethods, Assignment, Operators):
    """A lazy array, with NumPy's operators, indexing and methods.

    Making one reads no rows. They are read when it is computed, written or streamed, in passes
    that it shares with whatever is asked for at the same time. Make one with `riffle.open`,
    `riffle.asarray` or a function such as `riffle.arange`.
    """

    __slots__ = ()
    __array_priority__ = 11  # above NumPy's own classes, and below xarray's

    def __new__(cls, *arguments: object, **keywords: object) -> "Array":
        raise TypeError("make an Array with riffle.asarray, riffle.open or another function")

    # What is known without reading rows.

    def _layout(self) -> tuple[np.dtype[Any], tuple[int, ...]]:
        """The dtype and shape, with -1 for a length that only a pass could tell."""
        elements, shape = _elements.type_of(self)
        return elements.dtype, shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._layout()[0]

    @property
    def ndim(self) -> int:
        return len(self._layout()[1])

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def T(self) -> "Array":
        """The array with its axes reversed."""
        result: Array = attribute(self, "T")
        return result

    @property
    def mT(self) -> "Array":
        """The array with its last two axes exchanged."""
        result: Array = attribute(self, "mT")
        return result

    def __getitem__(self, key: object) -> "Array":
        """One string comes at once, as Python's own. Anything else is lazy."""
        try:
            result: Any = index(self, index_of(key))
        except NotImplementedError:
            if type(key) is not int or self.ndim != 1 or self.dtype.kind not in "SO":
                raise
            result = self[[key]].compute()[0]  # the engine's own strings hold no zero byte
        if type(key) is int and isinstance(result, Array):
            result._row_of = id(self), key
        if isinstance(result, str):
            result = _elements.one_string(result, self, key)
        return result  # type: ignore[no-any-return]

    def __deepcopy__(self, memo: object) -> "Array":
        """As `copy()`: lazy, and with the same inputs."""
        return self.copy()

    def __repr__(self) -> str:
        return _display.text(type(self).__name__, *self._layout())

    def _repr_html_(self) -> str:
        return _display.html(type(self).__name__, *self._layout())

    # What may take a pass, to count the rows that a filter keeps.

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis. Where a filter decides one, its rows are counted."""
        prepare_xarray()  # which asks for the shape before it indexes
        shape = self._layout()[1]
        if not shape or shape[0] >= 0:
            return shape
        return int(make(Form.CALL, "len", (self,), {}).to_text()), *shape[1:]

    @property
    def chunks(self) -> Any:
        """One chunk along each axis, in Dask's form. By this, xarray knows that it is lazy."""
        return tuple((length,) for length in self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def __len__(self) -> int:
        shape = self.shape
        if not shape:
            raise TypeError("len() of unsized object")
        return shape[0]

    # Computing.

    def compute(self, *, device: _devices.DeviceLike | None = None) -> Any:
        """The array in NumPy, or one of NumPy's scalars. `riffle.compute` does several at once."""
        return _compute.compute(self, device=device)[0]

    def persist(self) -> "Array":
        """Computes the array now, and gives one that holds the result. See `riffle.persist`."""
        return _compute.persist(self)[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a lazy array has no memory to share, so copy=False cannot be met")
        return np.asarray(self.compute(), dtype)

    def to_numpy(self) -> NDArray[Any]:
        """As `numpy.asarray`. Without it, Matplotlib would take a table for a list of its rows."""
        return np.asarray(self)

    def tolist(self) -> Any:
        """Computes the array, and gives nested lists of Python's own numbers."""
        return self.compute().tolist()

    def item(self, *where: int) -> Any:
        """One element as Python's own number."""
        if len(where) == 1 and self.ndim != 1:
            return call("ravel", self)[where[0]].item()
        if where:
            return self[where].item()
        if self.size != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return self.compute().item()

    def _scalar(self) -> Any:
        if self.ndim:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return self.compute()

    def _number(self) -> float:
        """Python's own, so that a large integer stays exact."""
        number: float = self._scalar().item()
        return number

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                "the truth value of an array is ambiguous unless it has one element; "
                "use a.any() or a.all(), and & | ~ in place of and, or, not"
            )
        return bool(self.compute())

    def __int__(self) -> int:
        return int(self._scalar())

    def __float__(self) -> float:
        return float(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return operator.index(self.compute())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._scalar(), digits)

    def __trunc__(self) -> int:
        return math.trunc(self._number())

    def __floor__(self) -> int:
        return math.floor(self._number())

    def __ceil__(self) -> int:
        return math.ceil(self._number())

    def __str__(self) -> str:
        return repr(self) if self.ndim else str(self.compute())

    def __format__(self, spec: str) -> str:
        return super().__format__(spec) if self.ndim else format(self.compute(), spec)

    def __contains__(self, item: object) -> bool:
        return bool(call("any", self == item))

    def __iter__(self) -> Iterator[Any]:
        return _iteration.rows_of(self)

    def __reversed__(self) -> Iterator[Any]:
        return iter(self[::-1])

    def __delitem__(self, key: object) -> None:
        raise ValueError("cannot delete array elements; riffle.delete gives an array without them")

    # Other libraries' protocols.

    @property
    def device(self) -> _devices.Device:
        """Where DLPack delivers it: the GPU of its inputs, or else the default device."""
        return _devices.device_of(self)

    def to_device(self, device: _devices.DeviceLike, /, *, stream: Any = None) -> "Array":
        """The same lazy array, which DLPack delivers to that device."""
        return _devices.placed(self, _devices.Device(device))

    def __dlpack_device__(self) -> tuple[int, int]:
        return _compute.dlpack_device(self)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return _compute.dlpack(self, stream, max_version, dl_device, copy)

    def __cupy_get_ndarray__(self) -> Any:
        return _compute.in_cupy(self)

    def __array_namespace__(self, *, api_version: str | None = None) -> ModuleType:
        return _namespace.namespace(api_version)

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


decoders[Kind.ARRAY] = decoders[Kind.DATASET] = Array._of
