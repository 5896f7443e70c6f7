"""Python has each function and parameter that the engine has, and no others."""

import ast
import inspect
import re
import textwrap
from functools import partial

import numpy as np
import pytest

from harness import ROOT

rf = pytest.importorskip("riffle")
from riffle._values import call, method  # noqa: E402

pytestmark = pytest.mark.quick

# What Python has in another form.
NOT_FUNCTIONS = {"dtype", "ndarray", "item", "open", "create", "asarray", "array", "record"}
# These look at dtypes and shapes alone, so NumPy answers.
NOT_FUNCTIONS |= {"finfo", "iinfo", "isdtype", "issubdtype", "promote_types", "isscalar"}
NOT_FUNCTIONS |= {"shape", "ndim", "size", "tolist", "ndindex", "isrealobj", "iscomplexobj"}
# Parameters that Python leaves out: an alias, and those that NumPy's methods have not.
ONLY_IN_ENGINE = {"Array.clip": {"a_min", "a_max"}}
ONLY_IN_PYTHON = {"device", "out", "kw"}
WITHOUT_EFFECT = {"order"}  # where the engine takes any layout, and does not list it
ONLY_IN_METHODS = {"order", "casting", "subok"}


def table_names(*folders):
    sources = [path.read_text() for f in folders for path in (ROOT / "src/lang" / f).rglob("*.c")]
    tables = re.findall(r"const rf_function \w+\[\] = \{\n(.*?)^\};", "".join(sources), re.M | re.S)
    return set(re.findall(r'^    \{"(\w+)",(?!.*RF_FOR_PROGRAMS)', "".join(tables), re.M))


def complaint(caller, name):
    try:
        caller(name, qqqqqqqqqqqq=0)
    except Exception as error:
        return str(error)
    return ""


def engine_functions():
    """By their names in Python, the parameters that each lists when it is given a wrong one.

    The list is None for a function that reads its arguments itself, perhaps only to refuse them.
    """
    callers = {
        "": call,
        "linalg.": lambda name, **wrong: call(f"linalg.{name}", **wrong),
        "strings.": lambda name, **wrong: call(f"strings.{name}", **wrong),
        "Array.": partial(method, rf.zeros(3)),
        "random.RandomState.": partial(method, rf.default_rng(0)),
    }
    found = {}
    for name in table_names("numpy", "h5py") - NOT_FUNCTIONS:
        for prefix, caller in callers.items():
            message = complaint(caller, name)
            if not re.search(rf"no attribute|'{name}' is not (defined|supported)", message):
                listed = re.search(r"it takes \((.*?)\)", message)
                found[prefix + name] = listed and re.findall(r"\w+=?", listed[1])
    return found


def python_functions():
    found = {name: f for name, f in vars(rf).items() if inspect.isfunction(f)}
    found = {n: f for n, f in found.items() if f.__module__.startswith("riffle._functions.")}
    for module in "linalg", "strings":
        found |= {
            f"{module}.{name}": in_python(f"{module}.{name}") for name in in_python(module).__all__
        }
    for kind, owner in (
        ("Array", rf._array_methods.ArrayMethods),
        ("random.RandomState", rf.random.Generator),
        ("random.RandomState", rf.random.RandomState),
    ):
        found |= {f"{kind}.{n}": f for n, f in vars(owner).items() if inspect.isfunction(f)}
    return {path: f for path, f in found.items() if not path.endswith("__init__")}


def in_python(path):
    found = rf
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def disagreements(path, function, theirs):
    """A required parameter is passed by position, so its name may be NumPy's or the standard's."""
    ours = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [p for p in ours if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    if any(p.kind == p.VAR_POSITIONAL for p in ours):
        theirs = theirs[1:]  # the engine's first, which gathers the arguments
    optional = {name[:-1] for name in theirs if name.endswith("=")}
    # Those of type None are there for NumPy's order, and the engine refuses them.
    named = {p.name for p in ours if p.annotation != "None"} - ONLY_IN_PYTHON
    named -= WITHOUT_EFFECT - optional
    if "options" in named:  # UfuncOptions
        named = named - {"options"} | optional & {"dtype"}
    if path.startswith("Array."):
        named -= ONLY_IN_METHODS - optional
    for name in optional - named - ONLY_IN_ENGINE.get(path, set()):
        yield f"{path} lacks {name}="
    for name in named - {p.name for p in required} - {name.rstrip("=") for name in theirs}:
        yield f"{path} has {name}=, which the engine lacks"
    if len(ours) < len(theirs) - len(ONLY_IN_ENGINE.get(path, ())):
        yield f"{path} has fewer parameters than {theirs}"


def test_python_has_what_the_engine_has():
    problems, functions = [], engine_functions()
    assert {"sum", "topk", "linalg.norm", "Array.mean", "random.RandomState.normal"} <= set(
        functions
    )
    for path, theirs in functions.items():
        if theirs is None:
            continue
        if not callable(in_python(path)):
            problems.append(f"{path} is missing")
        else:
            problems += disagreements(path, in_python(path), theirs)
    assert not problems, "\n".join(sorted(problems))


def test_the_engine_has_what_python_has():
    assert set(python_functions()) - set(engine_functions()) - NOT_FUNCTIONS == set()


def test_each_function_has_a_docstring_and_uses_its_parameters():
    for path, function in python_functions().items():
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        assert function.__doc__, path
        assert set(inspect.signature(function).parameters) <= used, path


def test_positional_parameters_are_in_numpys_order():
    """NumPy's protocols pass the arguments on as they come."""
    compared = 0
    for path, function in python_functions().items():
        theirs = getattr(np, path, None)
        if not inspect.isfunction(inspect.unwrap(theirs)):
            continue
        pairs = zip(
            *(inspect.signature(f).parameters.values() for f in (function, theirs)), strict=False
        )
        for ours, numpys in pairs:
            if ours.kind == numpys.kind == ours.POSITIONAL_OR_KEYWORD:
                assert numpys.name in (ours.name, f"a_{ours.name}"), path  # clip has both
                compared += 1
    assert compared > 200


def test_constants_and_dtypes():
    source = (ROOT / "src/lang/registry/registry.c").read_text()
    names = set(re.findall(r'^    \{"(\w+)", RF_(?!BARE|IN_MATH|IN_NUMPY_LIB)', source, re.M)) - {
        "char"
    }
    assert "pi" in names
    assert [name for name in names if not hasattr(rf, name)] == []
    for name in [
        "bool",
        *(f"{kind}{bits}" for kind in ("int", "uint", "float") for bits in (16, 32, 64)),
        "int8",
        "uint8",
    ]:
        ours, lazy = getattr(rf, name), getattr(rf, name)(rf.arange(3))
        assert isinstance(lazy, rf.Array)
        assert lazy.dtype == ours == np.dtype(ours) == name
        assert {lazy.dtype: name}[ours] == name
        assert rf.zeros(1, ours).dtype == name
    assert rf.float64 != rf.float32
    assert rf.float64 != None  # noqa: E711
    assert rf.float64 != "no such type"


@pytest.mark.parametrize(
    "expression",
    [
        "xp.sort(x, axis=None)",
        "xp.argsort(x, None, stable=True)",
        "xp.concatenate([x, x], axis=None)",
        "xp.take_along_axis(x, np.array([5, 0]), None)",
        "x.clip(2), x.clip(max=3), xp.clip(x, None, 4), xp.clip(x, min=1, max=2)",
        "x.reshape(3, 2).transpose(1, 0), x.reshape((-1,)), x.transpose()",
        "x.real, x.imag, x.conj(), x.prod(1), x.cumprod()",
        "xp.subtract(x, 5, dtype='i2'), xp.multiply(x, x, dtype='f4'), xp.sqrt(x * 0, dtype='f8')",
        "xp.pow(x, 2), xp.pow(2, 3), *xp.divmod(x, 4), xp.positive(x), xp.fix(x / 2)",
        "xp.bitwise_invert(x), xp.bitwise_left_shift(x, 2), xp.right_shift(x, x % 2)",
        "xp.bitwise_and(x, 6), xp.bitwise_or(x, 6), xp.bitwise_xor(x, 6), xp.float_power(x, 3)",
        "xp.equal(x, 4), xp.less_equal(x, [1, 4, 7]), xp.greater(4, x), xp.equal([1], [1])",
        "xp.isclose(x, x + 1, 0.2), xp.allclose(1, 1 + 1e-6), xp.array_equal(x, x[0])",
        "xp.signbit(xp.copysign(x * np.nan, x - 4.0)), xp.signbit(x * -0.0)",
    ],
)
def test_gives_numpys_values(expression):
    data = np.array([[3, 9, 4], [1, 7, 2]], np.uint8)
    ours = eval(f"[{expression}]", {"np": np, "xp": rf, "x": rf.asarray(data)})
    numpys = eval(f"[{expression}]", {"np": np, "xp": np, "x": data})
    for got, wanted in zip(ours, numpys, strict=True):
        np.testing.assert_array_equal(np.asarray(got), wanted, strict=True)


@pytest.mark.parametrize("expression", ["rf.add(x / 2, 1, dtype=int)", "rf.sqrt(x, dtype=int)"])
def test_a_dtype_that_numpy_refuses_is_refused(expression):
    with pytest.raises(TypeError, match="astype"):
        eval(expression, {"rf": rf, "x": rf.arange(3)})


@pytest.mark.parametrize(
    "made", ["x.real", "x.conj()", "np.conj(x)", "np.positive(x)", "np.fix(x)"]
)
def test_a_result_is_a_view_where_numpys_is(made):
    results = []
    for x in np.arange(3), rf.arange(3):
        eval(made)[0] = 7
        results.append(x.tolist())
    assert results[0] == results[1]
