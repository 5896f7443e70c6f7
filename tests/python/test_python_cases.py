"""The jobs of numpy/cases, run as real Python on the package, write the job file's bits."""

from contextlib import ExitStack

import pytest

from case_files import CASES, Sizes
from compare import assert_no_differences, dataset_differences

rf = pytest.importorskip("riffle")

SIZES = Sizes("few", (257, 33), batch_rows=0, most_elements=20_000)


@pytest.mark.parametrize("case", CASES.values(), ids=str)
def test_case_gives_the_same_bits(riffle, case, monkeypatch):
    job, outputs = case.trial(riffle.folder, SIZES)
    result = riffle.run(job, "--no-sync").ok()
    expected = {path: result.datasets(path) for path in outputs}
    for path in outputs:
        (riffle.folder / path).unlink()

    monkeypatch.chdir(riffle.folder)
    with ExitStack() as files:
        names = {name: value for name, value in vars(rf).items() if not name.startswith("_")}
        names |= {"np": rf, "create": lambda *a, **k: files.enter_context(rf.create(*a, **k))}
        exec(compile(job, case.name, "exec"), names)

    for path, datasets in expected.items():
        assert datasets
        assert_no_differences(dataset_differences(result.datasets(path), datasets), "the job file")
