"""Checkpoints that earlier releases wrote resume, and give the bits of an undisturbed run.

If a change fails this, docs/checkpoints.md says what it has to keep.
"""

import re
import shutil
from pathlib import Path

import h5py
import pytest

from harness import ROOT, Riffle
from resuming import Reference, manifest, position, rewrite_manifest, stop, stored_plan
from setups import Setup, as_params

ARCHIVES = sorted(Path(__file__).parent.glob("released/checkpoints-*.tar.xz"))
ROLES = {"whole", "rows", "keys", "rowcuts", "keycuts", "cells", "carry", "flat", "chunks", "band"}
RESTART = "starting the work saved in saved again"

pytestmark = pytest.mark.filterwarnings("ignore:Python 3.14 will:DeprecationWarning")


@pytest.mark.parametrize("setup", as_params(Setup(threads=2), Setup(1, "cuda", 2)))
@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_checkpoints_resume(tmp_path, kernel_cache, archive, setup):
    shutil.unpack_archive(archive, tmp_path)
    roles = set()
    for folder in sorted(tmp_path.iterdir()):
        if setup.device == "cuda" and folder.name not in ("streams", "cells"):
            continue  # compiling all their kernels takes minutes
        riffle, job = Riffle(folder, kernel_cache), folder / "job.rf"
        reference = Reference(riffle, job)
        for saved in sorted(folder.glob("saved-*")):
            saved.replace(folder / "saved")
            roles.update(re.findall(r":riffle-(\w+)-", manifest(riffle)))
            result = stop(riffle, job, 0, setup)
            assert "resuming from saved" in result.stderr, str(result)
            assert RESTART not in result.stderr, str(result)
            reference.check(result)
    assert roles == ROLES or setup.device == "cuda"


def test_format_1_becomes_format_2_where_it_stopped(tmp_path, kernel_cache):
    shutil.unpack_archive(ARCHIVES[0], tmp_path)
    for folder in sorted(tmp_path.iterdir()):
        riffle, job = Riffle(folder, kernel_cache), folder / "job.rf"
        reference = Reference(riffle, job)
        for saved in sorted(folder.glob("saved-*"))[::2]:
            saved.replace(folder / "saved")
            before = position(riffle)
            first = stop(riffle, job, 1).fails(75, "resuming from saved", f"at row {before[3]}\n")
            assert position(riffle) > before and RESTART not in first.stderr
            assert manifest(riffle).startswith("riffle checkpoint 2\n")
            assert "\nlowering 1\n" in manifest(riffle) and stored_plan(manifest(riffle))
            second = stop(riffle, job, 0)
            assert "resuming from saved" in second.stderr and RESTART not in second.stderr
            reference.check(second)


def test_the_archives_have_every_kind_of_node(tmp_path):
    """A new kind needs an archive of its own before it is released."""
    kinds = re.findall(r'kind_form\)\{"(\w+)"', (ROOT / "src/plan/stored/words.c").read_text())
    words = set()
    for archive in ARCHIVES[1:]:
        shutil.unpack_archive(archive, tmp_path / archive.name)
    for path in tmp_path.rglob("riffle.manifest"):
        words.update(re.findall(r"^(\w+) \w+ \[", path.read_text(), re.M))
    assert words == set(kinds) and len(kinds) > 20


@pytest.fixture
def begun(tmp_path, kernel_cache):
    """A job with two plans that release 0.1 stopped in the last, and what it should give."""
    shutil.unpack_archive(ARCHIVES[0], tmp_path)
    riffle = Riffle(tmp_path / "streams", kernel_cache)
    (riffle.folder / "saved-2-13").replace(riffle.folder / "saved")
    return riffle, riffle.folder / "job.rf", Reference(riffle, riffle.folder / "job.rf")


def test_a_run_keeps_the_storage_that_it_began_with(begun):
    riffle, job, reference = begun
    stop(riffle, job, 1).fails(75)
    assert manifest(riffle).startswith("riffle checkpoint 2\n")
    assert "\nlowering 1\n" in manifest(riffle)
    result = stop(riffle, job, 0).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert (file["packed"].compression, file["packed"].fletcher32) == ("gzip", False)
    reference.check(result)


@pytest.mark.parametrize(("plan", "ranks"), [(0, 1), (1, 2)])
def test_work_that_a_correction_voids_starts_again(begun, plan, ranks):
    """Another fingerprint stands for the correction, and damage to the journals for wrong work."""
    riffle, job, reference = begun
    fingerprint = re.findall(r"^plan (-?\d+)", manifest(riffle), re.M)[plan]
    rewrite_manifest(riffle, f"^plan {fingerprint}", "plan 7")
    for journal in (riffle.folder / "saved").glob("*.saved"):
        journal.write_bytes(bytes(journal.stat().st_size))
    first = stop(riffle, job, 1, Setup(ranks, batch_rows=500)).fails(75, RESTART)
    assert "resuming" not in first.stderr and manifest(riffle).count("\nvalue ") == plan
    second = stop(riffle, job, 0)
    assert "resuming from saved" in second.stderr and RESTART not in second.stderr
    reference.check(second)
