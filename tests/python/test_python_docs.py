"""The manual's Python runs.

A page's `py` blocks run in order, among the inputs of the manual's jobs. A `py recipe` block needs
more than that, and is only parsed. A `pycon` block is a session, in an empty folder.
"""

import ast
import doctest
import runpy
import sys

import h5py
import numpy as np
import pytest

import riffle as rf
from harness import JOBS, ROOT
from manual import PAGES, blocks, write_inputs


def pages_with(kind):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, kind)], ids=lambda page: page.stem
    )


@pages_with("py")
def test_examples_run(page, riffle, monkeypatch):
    if page.stem == "xarray":
        pytest.importorskip("netCDF4"), pytest.importorskip("xarray")
    write_inputs(riffle)
    monkeypatch.chdir(riffle.folder)
    names = {"np": np, "rf": rf}
    for number, example in enumerate(blocks(page, "py"), 1):
        exec(compile(example, f"{page.name}, example {number}", "exec"), names)


@pages_with("py recipe")
def test_recipes_name_what_exists(page):
    nodes = [node for text in blocks(page, "py recipe") for node in ast.walk(ast.parse(text))]
    of_names = [node for node in nodes if isinstance(node, ast.Attribute)]
    named = {node.attr for node in of_names if getattr(node.value, "id", "") == "rf"}
    assert named <= set(dir(rf))


@pages_with("pycon")
def test_sessions_print_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n".join(blocks(page, "pycon"))
    session = doctest.DocTestParser().get_doctest(text, {}, page.name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(session)
    assert attempted and not failed


def test_the_example_script_gives_the_jobs_bits(tmp_path, monkeypatch, capsys):
    source, by_job, by_script = (tmp_path / f"{name}.h5" for name in ("in", "job", "script"))
    rf.run(JOBS / "particles.rf", rows=100_000, output=source)
    monkeypatch.setattr(sys, "argv", ["", str(source), str(by_script)])
    runpy.run_path(str(ROOT / "examples/python/standardize.py"))
    printed = rf.run(JOBS / "standardize.rf", input=source, output=by_job)
    assert (
        capsys.readouterr().out == f"kept {printed['kept']}, mean radius {printed['mean_r']:.7f}\n"
    )
    with h5py.File(by_job) as expected, h5py.File(by_script) as written:
        assert {k: x[:].tobytes() for k, x in written.items()} == {
            k: x[:].tobytes() for k, x in expected.items()
        }
