"""Scripts in plain NumPy run on lazy arrays as they are, and none of it is left to NumPy."""

import inspect

import h5py
import numpy as np
import pytest

import riffle as rf
from everyday import SCRIPTS, make_data

pytestmark = pytest.mark.quick

DATA = make_data(1500)
IN_MEMORY = {"one_hot_in_memory", "bin_onto_grid"}  # their results are arrays that np.zeros made


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("everyday") / "in.h5"
    with h5py.File(path, "w") as written:
        written.update(DATA)
    return rf.open(path)


@pytest.mark.parametrize("source", ["memory", "file"])
@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, source, file, monkeypatch, capsys):
    def run(load):
        results = SCRIPTS[name](*map(load, inspect.signature(SCRIPTS[name]).parameters))
        return results if isinstance(results, tuple) else (results,), capsys.readouterr().out

    monkeypatch.setattr(rf._fallback, "MOST_BYTES", -1)
    expected, printed = run(lambda name: DATA[name].copy())
    with rf.configure(batch_rows=400):
        found, ours = run(
            lambda name: file[name][:] if source == "file" else rf.asarray(DATA[name])
        )
        assert ours == printed
        assert isinstance(found[0], rf.Array) == (name not in IN_MEMORY)
        for result, wanted in zip(found, expected, strict=True):
            np.testing.assert_allclose(np.asarray(result), wanted, 1e-4, 1e-4, strict=True)
