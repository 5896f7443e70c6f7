"""A context follows the files that an input leads to, as they change between its calls."""

import pytest

from c_api import run_python
from harness import is_sanitized

PROGRAM = """
import time
import h5py
from c_api import Context, Failure

def write(path, **members):
    with h5py.File(path, "w") as file:
        for name, value in members.items():
            file[name] = value
    time.sleep(0.02)  # a file is not trusted in the tick in which it was written

def length(name):
    try:
        return int(rf.function("len")(main[name]))
    except Failure:
        return None

rf = Context(device="cpu")
links = {"x": h5py.ExternalLink("other.h5", "/x"), "group": h5py.ExternalLink("other.h5", "/")}
write("main.h5", **links)
main = rf.function("open")("main.h5")
assert length("x") is None
write("other.h5", x=[1, 2])
assert length("x") == 2
write("other.h5", x=[1, 2, 3])
assert length("x") == 3

rf.do("set_option", rf.handle, "threads", "2")  # which makes the context forget other.h5
assert length("group/y") is None
write("other.h5", y=[1])
assert length("group/y") == 1
rf.close()
"""


def test_external_links(riffle):
    if is_sanitized():
        pytest.skip("Python cannot load a library that needs the sanitizers")
    run_python(riffle, "-c", PROGRAM)
