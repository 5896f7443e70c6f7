"""A right job on wrong data: one clear message, no hang, and every file as it was before."""

import re

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup

ROWS = 5000
PRELUDE = """src, out = open("in.h5"), create("out.h5")
x, row, table = src["/run/energy"], src["row"], src["table"]
out["copy"] = x
"""
FAULTY_LINE = "job.rf:4:"

# name: (line 4 of the job, patterns that the message must match)
BEFORE_READING = {
    "missing file": ('open("on.h5")["x"]', r"on\.h5"),
    "not HDF5": ('open("job.rf")["x"]', r"HDF5"),
    "misspelt dataset": ('src["/run/enrgy"]', r"enrgy", r"/run/energy"),
    "misspelt group": ('src["/rum/energy"]', r"/rum", r"/run"),
    "misspelt attribute": ('x.attrs["unit"]', r"\bunits\b"),
    "lengths of datasets": ('out["y"] = x + src["short"]', r"\b5,?000\b", r"\b4,?999\b"),
    "length of a mask": ('out["y"] = x[src["short"] > 0]', r"\b5,?000\b", r"\b4,?999\b"),
}
WHILE_RUNNING = {
    "assertion": ('assert max(row) < 10, f"rows reach {max(row)}"', r"rows reach 4999"),
    "index too large": ('out["y"] = table[where(row >= 2500, row + 7, 0)]', "row 2500", "2507"),
    "index too small": ('out["y"] = table[where(row % 999 == 998, -11, -10)]', "row 998", "-11"),
    "index in the last row": ('out["y"] = table[row // 4999 * 77]', "row 4999", r"\b77\b"),
    "lengths of filters": ('out["y"] = x[row < 123] + x[row > 4542]', r"\b123\b", r"\b457\b"),
    "sum overflows": ('out["y"] = sum(row * 2**50)', r"overflow|fit|range"),
    "unsigned sum overflows": ('out["y"] = sum(row.astype(uint64) << 50)', r"overflow|fit|range"),
    "cumsum overflows midway": (
        'out["y"] = cumsum(where(row < 2500, 2**52, -2**52))',
        r"overflow|fit|range",
    ),
    "minimum of nothing": ('out["y"] = min(x[row < 0])', r"empty|no elements|nothing|zero-size"),
    "element beyond a filter": ('out["y"] = x[row < 123][456]', r"\b456\b"),
    "sample too large": ('out["y"] = default_rng(0).sample(sum(row < 123), 456)', r"\b456\b"),
    "negative size": ('out["y"] = zeros(min(row) - 3)', r"negative|-3"),
    "no bins": ('out["y"] = histogram(x, min(row), range=(0, 1))[0]', r"bins"),
    "range of NaN": ('out["y"] = histogram(sqrt(x - 9), 4)[0]', r"finite|nan|NaN"),
}
FAULTS = BEFORE_READING | WHILE_RUNNING
SEVERAL_RANKS = Setup(ranks=3, batch_rows=400, spill=True)


def write_input(riffle):
    rows = np.arange(ROWS)
    datasets = {"run/energy": rows / 7, "row": rows, "short": rows[1:], "table": np.ones(10)}
    with h5py.File(riffle.write("in.h5", **datasets), "a") as file:
        file["/run/energy"].attrs["units"] = "GeV"


def files_in(folder):
    """With their contents. The harness itself writes job.rf."""
    paths = (path for path in folder.rglob("*") if path.name != "job.rf")
    return {path.name: path.is_file() and path.read_bytes() for path in paths}


def run_failing(riffle, setup, job, *options, code=1):
    """Returns the message."""
    before = files_in(riffle.folder)
    result = setup.run(riffle, job, *options).fails(code)
    assert result.stdout == ""
    assert result.stderr.count("error:") == 1, str(result)
    assert files_in(riffle.folder) == before
    return result.stderr


def check_fault(riffle, setup, name):
    line, *patterns = FAULTS[name]
    write_input(riffle)
    riffle.write("out.h5", earlier=[1, 2, 3])
    message = run_failing(riffle, setup, PRELUDE + line, "--overwrite")
    assert FAULTY_LINE in message
    for pattern in patterns:
        assert re.search(pattern, message.replace(line, "")), f"no {pattern!r} in {message}"


@pytest.mark.quick
@pytest.mark.parametrize("name", FAULTS)
def test_alone(riffle, name):
    check_fault(riffle, Setup(), name)


@pytest.mark.parametrize("name", FAULTS)
def test_on_several_ranks(riffle, name):
    check_fault(riffle, SEVERAL_RANKS, name)


@pytest.mark.gpu
@pytest.mark.parametrize("name", WHILE_RUNNING)
def test_on_gpu(riffle, name):
    check_fault(riffle, cuda_setup(rows=ROWS // 2), name)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["assertion", "index in the last row", "cumsum overflows midway"])
def test_over_nccl(riffle, name):
    check_fault(riffle, cuda_setup(2, ROWS), name)


@pytest.mark.quick
@pytest.mark.parametrize("setup", as_params(Setup(), SEVERAL_RANKS))
class TestOutputs:
    def test_an_existing_one_needs_overwrite(self, riffle, setup):
        write_input(riffle)
        riffle.write("out.h5", earlier=[1, 2, 3])
        message = run_failing(riffle, setup, PRELUDE)
        assert "out.h5" in message and "--overwrite" in message
        assert set(setup.run(riffle, PRELUDE, "--overwrite").ok().datasets()) == {"/copy"}

    @pytest.mark.parametrize("path", ["in.h5", "./in.h5", "link.h5"])
    def test_an_input_cannot_be_one(self, riffle, setup, path):
        write_input(riffle)
        (riffle.folder / "link.h5").symlink_to("in.h5")
        job = PRELUDE.replace("out.h5", path)
        assert "input" in run_failing(riffle, setup, job, "--overwrite", code=2)

    def test_none_is_committed_if_one_fails(self, riffle, setup):
        write_input(riffle)
        job = PRELUDE + 'create("no/such/folder.h5")["y"] = row'
        assert "no/such" in run_failing(riffle, setup, job)


@pytest.mark.parametrize("setup", as_params(Setup(), Setup(ranks=2)))
def test_a_row_that_cannot_fit_names_enough_memory(riffle, setup):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.create_dataset("wide", (2, 6_000_000), np.float32, fillvalue=1)
    job = 'print(total=sum(cumsum(open("in.h5")["wide"], axis=1)[:, -1]))'
    message = run_failing(riffle, setup, job, "--memory", "16M")
    needed = re.search(r"--memory[ =](\d+[KMG]?)", message)
    assert needed, message
    assert setup.run(riffle, job, "--memory", needed[1]).ok().printed == {"total": 12_000_000}


@pytest.mark.parametrize("setup", as_params(Setup(), Setup(ranks=2)))
def test_a_missing_scratch_folder_is_named(riffle, setup):
    write_input(riffle)
    job = PRELUDE + 'out["y"] = diff(x[row % 2 == 0])'
    result = setup.run(riffle, job, "--scratch", "absent", env={"RIFFLE_STORE_MEMORY": 0})
    assert result.code in (1, 2) and "absent" in result.stderr, str(result)
    assert set(files_in(riffle.folder)) == {"in.h5"}
