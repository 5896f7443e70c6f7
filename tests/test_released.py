"""Checkpoints that earlier releases wrote resume, and give the bits of an undisturbed run.

If a change to the language or the planner fails this, docs/checkpoints.md says what it owes.
"""

import re
import shutil
from pathlib import Path

import pytest
from harness import Riffle
from resuming import Reference, manifest, stop
from setups import Setup, as_params

ARCHIVES = sorted(Path(__file__).parent.glob("released/checkpoints-*.tar.xz"))
ROLES = {"whole", "rows", "keys", "rowcuts", "keycuts", "cells", "carry", "flat", "chunks", "band"}


@pytest.mark.filterwarnings("ignore:Python 3.14 will:DeprecationWarning")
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
            reference.check(result)
    assert roles == ROLES or setup.device == "cuda"
