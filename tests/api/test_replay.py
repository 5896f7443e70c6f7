"""Whole jobs, made call by call through the C interface, write what their files do."""

from pathlib import Path

import pytest

from c_api import run_python
from case_files import CASES, ONE_EDGE
from compare import assert_no_differences, dataset_differences, value_differences
from harness import JOBS, is_sanitized, read_attributes, read_datasets
from shipped_jobs import prepare


def contents(path):
    """References cannot be compared, so only their number is."""
    kept = {
        key: len(value) if key[1].endswith("_LIST") else value
        for key, value in read_attributes(path).items()
        if not key[1].startswith("riffle_")
    }
    return read_datasets(path), kept


def check_as_calls(riffle, job, params):
    if is_sanitized():
        pytest.skip("Python cannot load a library that needs the sanitizers")
    (riffle.folder / "calls.rf").write_text(job)
    inputs = set(riffle.folder.glob("*.h5"))
    riffle.run(job, "--no-sync", params=params).ok()
    expected = {path: contents(path) for path in set(riffle.folder.glob("*.h5")) - inputs}
    assert expected
    for path in expected:
        path.unlink()
    words = [f"{name}={value}" for name, value in params.items()]
    run_python(riffle, Path(__file__).with_name("as_calls.py"), "calls.rf", *words)
    for path, (datasets, attributes) in expected.items():
        found = contents(path)
        differences = dataset_differences(found[0], datasets)
        assert_no_differences(differences + value_differences(found[1], attributes), path.name)


@pytest.mark.parametrize("name", ["draws", "known_values", "sampling"])
def test_case(riffle, name):
    check_as_calls(riffle, CASES[name].trial(riffle.folder, ONE_EDGE)[0], {})


@pytest.mark.parametrize(
    "name", ["embeddings", "jets", "monthly_means", "titanic_fares", "tenx_genes"]
)
def test_shipped_job(riffle, name):
    check_as_calls(riffle, (JOBS / f"{name}.rf").read_text(), prepare(name, riffle.folder))
