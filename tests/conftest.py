"""Fixtures and markers. harness.py shows how a test uses them."""

import contextlib
import os
import subprocess

import pytest

# If netCDF4 came first, h5py would load that package's filters, which do not work in it.
with contextlib.suppress(ImportError):
    import hdf5plugin  # noqa: F401

pytest.register_assert_rewrite("harness")

from harness import BUILD, CORPUS, PROGRAM, ROOT, Riffle, has_gpu  # noqa: E402
from wrappers import after  # noqa: E402


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: a slice of the suite, for the sanitizer build")
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU")


def pytest_collection_modifyitems(items):
    on_gpu = [item for item in items if item.get_closest_marker("gpu")]
    if on_gpu and not has_gpu():
        for item in on_gpu:
            item.add_marker(pytest.mark.skip(reason="nvidia-smi lists no GPU"))


@pytest.fixture(scope="session")
def kernel_cache():
    """One folder of compiled kernels for all workers and runs."""
    return os.environ.get("RIFFLE_CACHE", BUILD / "kernel-cache")


@pytest.fixture
def riffle(tmp_path, kernel_cache):
    assert PROGRAM.is_file(), f"no {PROGRAM}: build it, or set RIFFLE to the program"
    return Riffle(tmp_path, kernel_cache)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files."""
    if not CORPUS.is_dir():
        pytest.skip("no corpus of real files: set RIFFLE_CORPUS")
    return CORPUS


@pytest.fixture(scope="session")
def formats(corpus):
    """The folder of real files in other formats than HDF5."""
    if not (corpus.parent / "formats").is_dir():
        pytest.skip("there is no folder formats beside RIFFLE_CORPUS")
    return corpus.parent / "formats"


@pytest.fixture(scope="session")
def hindrances(tmp_path_factory):
    library = tmp_path_factory.mktemp("hindrances") / "hindrances.so"
    source = ROOT / "tests/tools/hindrances.c"
    subprocess.run(
        [os.environ.get("CC", "cc"), "-shared", "-fPIC", source, "-o", library], check=True
    )
    return library


@pytest.fixture
def hindered(hindrances):
    """Makes a wrapper from the settings of tools/hindrances.c."""
    sanitizer = 'export ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0"'
    return lambda **settings: [
        *after(sanitizer),
        "env",
        f"LD_PRELOAD={hindrances}",
        *(f"HINDER_{name.upper()}={value}" for name, value in settings.items()),
    ]
