"""NumPy's own functions on Riffle's arrays: lazy where Riffle has them, and else left to NumPy."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, cast

import numpy as np

from riffle import _assignment, _fallback
from riffle._dtypes import NoDtypeError
from riffle._nested import found_in
from riffle._operators import UFUNCS, Operators, is_operand
from riffle._values import operate

_OPERATORS = {ufunc: symbol for symbol, ufunc in UFUNCS.items() if symbol != "**"}
_METHODS: dict[str, dict[np.ufunc, str]] = {
    "reduce": {
        np.add: "sum",
        np.multiply: "prod",
        np.minimum: "min",
        np.maximum: "max",
        np.logical_and: "all",
        np.logical_or: "any",
    },
    "accumulate": {
        np.add: "cumsum",
        np.multiply: "cumprod",
        np.minimum: "cummin",
        np.maximum: "cummax",
    },
}
_SCATTERS = (np.add, np.subtract, np.maximum, np.minimum)
# NumPy's code for these looks only at attributes.
_BY_ATTRIBUTES = (np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj)
# These take an array as the sequence of its rows.
_OF_SEQUENCES = (
    np.concatenate,
    np.stack,
    np.vstack,
    np.hstack,
    np.dstack,
    np.column_stack,
    np.lexsort,
)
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
    defaults.pop("axis", None)  # a ufunc's method has another than the function that serves it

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


def _with_out_by_name(
    ours: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    names = ours.__code__.co_varnames[: ours.__code__.co_argcount]
    if "out" not in names[: len(arguments)] or len(arguments) > len(names):
        return arguments, keywords
    at = names.index("out")
    return arguments[:at], dict(zip(names[at:], arguments[at:], strict=False)) | keywords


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
    if theirs in _OF_SEQUENCES and arguments and isinstance(arguments[0], Operators):
        arguments = (list(cast("Iterable[Any]", arguments[0])), *arguments[1:])
    if ours := _counterpart(name):
        arguments, keywords = _with_out_by_name(ours, arguments, keywords)
    if keywords.get("out") is not None and ours:
        result = function(theirs, types, arguments, keywords | {"out": None})
        _assignment.change("copyto", keywords["out"], result)
        return keywords["out"]
    return _call(name, ours, theirs, arguments, keywords)


def _ufunc_into(
    theirs: np.ufunc, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """For a call with out=, which is how `numpy_array += lazy_array` comes too."""
    keywords = dict(keywords)
    outs, casting = keywords.pop("out"), keywords.pop("casting", None)
    where = keywords.pop("where", None) if method == "__call__" else None
    results = ufunc(theirs, method, inputs, keywords)
    results = results if isinstance(results, tuple) else (results,)
    for out, result in zip(outs, results, strict=True):
        if out is not None:
            _assignment.change("copyto", out, result, casting, where)
    given = tuple(new if out is None else out for out, new in zip(outs, results, strict=True))
    return given if len(given) > 1 else given[0]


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
    if "out" in keywords and method in _METHODS and theirs not in _METHODS[method]:
        name = f"numpy.{theirs.__name__}.{method}"  # which NumPy does in the dtype of out
        _call(name, None, getattr(theirs, method), inputs, keywords)
        return outs[0]
    if "out" in keywords:
        return _ufunc_into(theirs, method, inputs, keywords)
    if method == "at" and theirs in _SCATTERS:
        return _assignment.change(f"np.{theirs.__name__}.at", *inputs)
    # Other packages have ufuncs of the same names.
    is_numpys = getattr(np, theirs.__name__, None) is theirs
    name = f"numpy.{theirs.__name__}" if is_numpys else theirs.__name__
    if method == "__call__":
        keywords.pop("where", None)  # without out=, the other elements may be anything
        if theirs in _OPERATORS and not keywords:
            with contextlib.suppress(NoDtypeError):
                return operate(_OPERATORS[theirs], *inputs)
        return _call(name, _counterpart(name) if is_numpys else None, theirs, inputs, keywords)
    if method == "outer":
        import riffle

        left, right = map(riffle.asarray, inputs)
        return theirs(left[(..., *[None] * right.ndim)], right, **keywords)
    ours = None
    if theirs in _METHODS.get(method, ()):
        ours = _counterpart(f"numpy.{_METHODS[method][theirs]}")
        keywords = {"axis": 0, **keywords}
    return _call(f"{name}.{method}", ours, getattr(theirs, method), inputs, keywords)
