"""Scripts in plain NumPy run on lazy arrays as they are, and none of it is left to NumPy."""

import inspect

import h5py
import numpy as np
import pytest

import riffle as rf
from everyday import SCRIPTS, make_data
from harness import ROOT
from launchers import run_script

pytestmark = pytest.mark.quick

DATA = make_data(1500)
IN_MEMORY = {"one_hot_in_memory", "bin_onto_grid"}  # their results are arrays that np.zeros made


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("everyday") / "in.h5"
    with h5py.File(path, "w") as written:
        written.update(DATA)
    return rf.open(path)


@pytest.mark.parametrize("source", ["memory", "file", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, source, file, monkeypatch, capsys):
    def run(load):
        results = SCRIPTS[name](*map(load, inspect.signature(SCRIPTS[name]).parameters))
        return results if isinstance(results, tuple) else (results,), capsys.readouterr().out

    monkeypatch.setattr(rf._fallback, "MOST_BYTES", -1)
    expected, printed = run(lambda name: DATA[name].copy())
    with rf.configure(batch_rows=400, device="cuda" if source == "cuda" else "cpu"):
        found, ours = run(
            lambda name: file[name][:] if source == "file" else rf.asarray(DATA[name])
        )
        assert ours == printed
        assert isinstance(found[0], rf.Array) == (name not in IN_MEMORY)
        for result, wanted in zip(found, expected, strict=True):
            np.testing.assert_allclose(np.asarray(result), wanted, 1e-4, 1e-4, strict=True)


DIGESTS = f"""
    import hashlib, inspect, io
    sys.path.append({str(ROOT / "tests/support")!r})
    from everyday import SCRIPTS, make_data
    rf.configure(batch_rows=300)
    data, sys.stdout = make_data(1000), io.StringIO()
    for name, script in SCRIPTS.items():
        results = script(*(rf.asarray(data[p]) for p in inspect.signature(script).parameters))
        parts = results if isinstance(results, tuple) else [results]
        say(name, hashlib.sha256(b"".join(np.asarray(x).tobytes() for x in parts)).hexdigest())
"""


def test_ranks_give_the_same_bits(riffle):
    alone, together = (run_script(riffle, DIGESTS, n).ok().stdout.splitlines() for n in (1, 2))
    assert len(alone) == len(SCRIPTS)
    assert sorted(together) == sorted(alone * 2)


def test_many_labels_are_counted_and_not_sorted():
    label = np.arange(1 << 18) * 7 % 10
    reports = []
    with rf.configure(progress=reports.append):
        values, counts = rf.compute(*np.unique(rf.asarray(label), return_counts=True))
    assert (values.tolist(), counts.tolist()) == (list(range(10)), np.bincount(label).tolist())
    assert sum(report.rows_done == len(label) for report in reports) == 2  # a sort takes 4
