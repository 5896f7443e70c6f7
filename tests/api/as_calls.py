"""For test_replay.py. Runs a job's text as Python, so that each step is a call of libriffle.

as_calls.py JOB NAME=VALUE... computes what the job creates, and ignores what it prints.
"""

import ast
import contextlib
import sys
from pathlib import Path

from c_api import Context, Failure, Target

path, *arguments = sys.argv[1:]
given = dict(argument.split("=", 1) for argument in arguments)
rf = Context(device="cpu", threads=2, no_sync="true")
outputs = []


def param(name, default="", **_):
    text = given.get(name)
    return default if text is None else type(default)(text)


def create(*args, **keywords):
    outputs.append(rf.function("create")(*args, **keywords))
    rf.do("set_option", rf.handle, "threads", "2")  # which makes the context lower all again
    return outputs[-1]


def builtin(name):
    """A class such as `int` is a constant too."""
    if name not in called:
        with contextlib.suppress(Failure):
            return rf.make("constant", name)
    return rf.function(name)


text = Path(path).read_text()
nodes = list(ast.walk(ast.parse(text)))
called = {getattr(node.func, "id", None) for node in nodes if isinstance(node, ast.Call)}
names = {node.id: builtin(node.id) for node in nodes if isinstance(node, ast.Name)}
exec(text, names | {"param": param, "create": create, "print": lambda *_, **__: None})
targets = (Target * len(outputs))(*(Target(output._as_parameter_) for output in outputs))
rf.do("compute", rf.handle, len(outputs), targets)
rf.close()
