"""NumPy's own functions on Riffle's arrays: lazy where Riffle has them, and else left to NumPy."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from riffle import _assignment, _fallback
from riffle._dtypes import NoDtypeError
from riffle._nested import found_in
from riffle._operators import UFUNCS, Operators, is_operand
from riffle._values import call, operate

_OPERATORS = {ufunc: symbol for symbol, ufunc in UFUNCS.items() if symbol != "**"}
_UFUNC_METHODS = ("reduce", "accumulate", "reduceat", "outer", "at")
_UFUNC_KEYWORDS = {"out", "where", "dtype", "casting"}
# NumPy's code for these looks only at attributes.
_BY_ATTRIBUTES = (np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj)
# For a single matrix, these are better left to LAPACK, whose result and error come at once.
_OF_MATRICES = (
    np.linalg.inv,
    np.linalg.solve,
    np.linalg.det,
    np.linalg.slogdet,
    np.linalg.cholesky,
)
# NumPy gives real arrays to the function, and fits even too few points.
_NUMPYS_IF_SMALL = (np.apply_along_axis, np.polyfit)
_CHOOSERS = (np.where, np.select)


@functools.cache
def _counterpart(path: str) -> Any:
    """Riffle's function for a name such as "numpy.linalg.norm", or None."""
    import riffle

    package, *names = path.split(".")
    found: Any = riffle if package == "numpy" else None
    for name in names:
        found = getattr(found, name, None)
    return found if inspect.isfunction(found) else None


@functools.cache
def _parameters(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function)


def _accepts(
    ours: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> bool:
    code = ours.__code__
    if not keywords and len(arguments) <= code.co_argcount:
        return True
    try:
        _parameters(ours).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _without_defaults(theirs: Callable[..., Any], keywords: dict[str, Any]) -> dict[str, Any]:
    """Libraries pass on keywords such as out=None and order="C", which ask for nothing."""
    try:
        defaults = {name: given.default for name, given in _parameters(theirs).parameters.items()}
    except ValueError:  # it is written in C
        defaults = {"out": None, "dtype": None}
    defaults.pop("axis", None)  # for a ufunc's method, None is not the default

    def is_default(name: str, value: object) -> bool:
        default = defaults.get(name, inspect.Parameter.empty)
        return value is default or (type(value) is type(default) is str and value == default)

    return {name: value for name, value in keywords.items() if not is_default(name, value)}


def _call(
    name: str,
    ours: Callable[..., Any] | None,
    theirs: Callable[..., Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    given = keywords and _without_defaults(theirs, keywords)
    if ours is None:
        lack = f"Riffle has no {name}"
    elif not _accepts(ours, arguments, given):
        lack = f"Riffle's {name} takes only {', '.join(_parameters(ours).parameters)}"
    else:
        try:
            return ours(*arguments, **given)
        except NotImplementedError as error:
            lack = f"Riffle cannot do this {name} ({error})"
        except TypeError:
            if theirs not in _CHOOSERS or not found_in((arguments, keywords), str):
                raise
            lack = f"Riffle's {name} does not take these strings"
    return _fallback.hand_to_numpy(lack, theirs, arguments, keywords)


def function(
    theirs: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """__array_function__."""
    for kind in types:
        if not issubclass(kind, Operators | np.ndarray) and not hasattr(kind, "__dlpack__"):
            return NotImplemented
    if theirs in _BY_ATTRIBUTES:
        return inspect.unwrap(theirs)(*arguments, **keywords)
    name = f"{theirs.__module__}.{theirs.__name__}"
    if theirs is np.may_share_memory:  # which is the safe answer, and needs no rows
        return True
    if theirs is np.shares_memory:
        raise NotImplementedError(f"{name} cannot tell, since a lazy array has no memory")
    is_one_matrix = theirs in _OF_MATRICES and arguments and np.ndim(arguments[0]) == 2
    if is_one_matrix or theirs in _NUMPYS_IF_SMALL:
        with contextlib.suppress(NotImplementedError):  # if the arguments are large
            return _fallback.hand_to_numpy(name, theirs, arguments, keywords)
    return _call(name, _counterpart(name), theirs, arguments, keywords)


def _string_function(theirs: np.ufunc) -> Any:
    """Riffle's function for a hidden ufunc that one of numpy.strings calls, or None."""
    if getattr(sys.modules["numpy._core.umath"], theirs.__name__, None) is not theirs:
        return None
    name = theirs.__name__.strip("_").removesuffix("_whitespace").removesuffix("_chars")
    return _counterpart(f"numpy.strings.{name}")


def ufunc(theirs: np.ufunc, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """__array_ufunc__."""
    outs = [out for out in keywords.get("out", ()) if out is not None]
    if not all(map(is_operand, (*inputs, *outs))):
        return NotImplemented
    is_sum = theirs is np.add and method == "reduce"
    if is_sum and found_in(outs, Operators) and not found_in(inputs, Operators):
        # NumPy's methods go on to divide the sum, but in place only in their own arrays.
        raise TypeError(
            "a method of a NumPy array cannot take a lazy out=; call the function, as in "
            "np.mean(a, out=x)"
        )
    # Other packages have ufuncs of the same names.
    is_numpys = getattr(np, theirs.__name__, None) is theirs
    name = f"numpy.{theirs.__name__}" if is_numpys else theirs.__name__
    ours = _counterpart(name) if is_numpys else _string_function(theirs)
    if method != "__call__":
        ours, theirs_method = getattr(ours, method, None), getattr(theirs, method)
        return _call(f"{name}.{method}", ours, theirs_method, inputs, keywords)
    if not outs:
        keywords.pop("where", None)  # the other elements may be anything
    if theirs in _OPERATORS and not keywords:
        with contextlib.suppress(NoDtypeError):
            return operate(_OPERATORS[theirs], *inputs)
    if not theirs.signature and _without_defaults(theirs, keywords).keys() - _UFUNC_KEYWORDS:
        ours = None
    return _call(name, ours, theirs, inputs, keywords)


def _ufunc_method(path: str) -> Callable[..., Any]:
    def method(*arguments: Any, **keywords: Any) -> Any:
        if path.endswith(".at"):
            return _assignment.change(path, *arguments, **keywords)
        if keywords.get("axis", 0) is None:  # which as a keyword would be left out
            arguments += (keywords.pop("axis"),)
        return call(path, *arguments, **keywords)

    return method


def give_ufunc_methods(functions: dict[str, Any]) -> None:
    """Makes `add.reduce` and the like, for those that are element-wise in NumPy."""
    for name, ours in functions.items():
        theirs = vars(np).get(name)
        if isinstance(theirs, np.ufunc) and not theirs.signature:
            for method in _UFUNC_METHODS if theirs.nin == 2 else ("at",):
                setattr(ours, method, _ufunc_method(f"np.{name}.{method}"))
