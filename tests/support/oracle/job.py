"""Runs a job's text as Python."""

import ast
import uuid
import warnings
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np

from harness import attributes_in, datasets_in

from .draws import Generator
from .files import Dataset, Group, OutputGroup, paths_of
from .functions import BUILT_IN, FUNCTIONS
from .windows import Rolling

STRICTER_METHODS = {"astype", "clip", "cumsum", "max", "mean", "min", "std", "sum", "var"}
STRICTER_METHODS |= {"argsort", "cumprod", "prod", "repeat", "take"}


@dataclass
class Expected:
    """The same accessors as the harness's Result."""

    printed: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)

    def datasets(self, path="out.h5"):
        return self.files[path][0]

    def attributes(self, path="out.h5"):
        return self.files[path][1]


class _UseStricterFunctions(ast.NodeTransformer):
    """x.sum() becomes sum(x), and a ** b becomes power(a, b). `np` is supplied, not imported."""

    def visit_Call(self, node):
        self.generic_visit(node)
        method = node.func
        if not isinstance(method, ast.Attribute) or method.attr not in STRICTER_METHODS:
            return node
        if isinstance(method.value, ast.Name) and method.value.id == "np":
            return node
        bound = self._call("method", [method.value, ast.Constant(method.attr)], [])
        return ast.Call(bound, node.args, node.keywords)

    def visit_BinOp(self, node):
        self.generic_visit(node)
        is_power = isinstance(node.op, ast.Pow)
        return self._call("power", [node.left, node.right], []) if is_power else node

    def visit_Import(self, node):
        return ast.Pass()

    @staticmethod
    def _call(name, arguments, keywords):
        function = ast.Attribute(ast.Name("np", ast.Load()), name, ast.Load())
        return ast.Call(function, arguments, keywords)


def namespace():
    """Every function that touches no file."""
    names = FUNCTIONS | {"default_rng": Generator}
    module = SimpleNamespace(**names, random=SimpleNamespace(default_rng=Generator))
    module.method = lambda x, name: (
        getattr(x, name) if isinstance(x, Rolling) else partial(names[name], x)
    )
    return names | BUILT_IN | {"np": module}


@contextmanager
def _without_warnings():
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


def execute(text, names):
    tree = ast.fix_missing_locations(_UseStricterFunctions().visit(ast.parse(text)))
    with _without_warnings():
        exec(compile(tree, "job.rf", "exec"), names)


def evaluate(job, folder, params=None):
    """What `job` (a Path, or text) should print and write. Paths are relative to `folder`."""
    expected, outputs = Expected(), {}

    def param(name, default=None):
        if name not in (params or {}):
            return default
        return str(params[name]) if default is None else type(default)(params[name])

    with ExitStack() as stack:

        def open_input(path, missing="error"):
            paths = paths_of(path, Path(folder))
            return Group([stack.enter_context(h5py.File(each, "r")) for each in paths])

        def create(path, **_storage):
            in_memory = h5py.File(uuid.uuid4().hex, "w", driver="core", backing_store=False)
            outputs[path] = stack.enter_context(in_memory)
            return OutputGroup(in_memory)

        host = {"param": param, "open": open_input, "create": create}
        classes = {"Group": Group, "Dataset": Dataset}
        host |= classes | {"h5py": SimpleNamespace(**classes)}
        host["print"] = expected.printed.update
        execute(job.read_bytes() if isinstance(job, Path) else job, namespace() | host)
        for path, file in outputs.items():
            expected.files[path] = datasets_in(file), attributes_in(file)
    return expected
