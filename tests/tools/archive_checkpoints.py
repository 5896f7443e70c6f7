#!/usr/bin/env python3
"""Stops many jobs part-way, and packs what they saved for test_released.py. Run it before a release
that stores something new. Never replace an archive: it stands for what users have on their disks.

    PYTHONPATH=tests/support tests/tools/archive_checkpoints.py \\
        tests/resilience/released/checkpoints-NAME.tar.xz

After the path, --cases adds the jobs of tests/numpy/cases, and names keep only those jobs.
"""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import h5py
import numpy as np

import resuming
from case_files import CASES, Sizes
from harness import Riffle
from resuming import outputs, position, stop
from setups import Setup

FEW_ROWS = Sizes("few", (150,), 0, 600)
WHOLE_SECOND = 1_000_000_000  # which any file system gives back as it was
COPIES = """src, out = open("in.h5"), create("out.h5")
out["/"], out["kept"] = src, src["pos"][src["key"][:] > 20]
out["gaps"], out["again"] = src["sparse"][1:], src["pos"]
"""


def write_plain_input(riffle):
    """As resuming.write_input, but it compresses well."""
    row = np.arange(resuming.ROWS)
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["x"], file["key"], file["i"] = (row * 7 % 20 - 9) / 4, row * 13 % 100, row
        pos = (row[:, None] % [4, 5, 10]).astype("f4")
        file.create_dataset("pos", data=pos, chunks=(256, 3), compression="gzip")
        file["names"] = np.array(["name"[: i % 4] for i in row], h5py.string_dtype())
        how = {"chunks": (100,), "maxshape": (None,), "fillvalue": 3, "compression": "lzf"}
        file.create_dataset("sparse", row.shape, "i2", **how)[1000:3000] = 1


def keep_checkpoints(riffle, job, setup, most):
    """Leaves the job, its inputs, and its first checkpoint in each of the last `most` passes."""
    for path in riffle.folder.glob("*.h5"):
        os.utime(path, (WHOLE_SECOND, WHOLE_SECOND))
    kept = []
    while (result := stop(riffle, job, 1, setup)).code == 75:
        plan, index, _, rows = position(riffle)
        if rows and (name := f"saved-{plan}-{index}") not in kept:
            kept.append(name)
            shutil.copytree(riffle.folder / "saved", riffle.folder / name)
    result.ok()
    for path in outputs(riffle):
        path.unlink()
    for name in ["saved", *kept[:-most]]:
        shutil.rmtree(riffle.folder / name)
    if not kept:
        shutil.rmtree(riffle.folder)


def make_all(root, cases):
    def riffle_in(name):
        (root / name).mkdir()
        return Riffle(root / name, root / "unused")

    for name, job, setup, most in [
        ("streams", resuming.STREAMS, Setup(3, batch_rows=1100), 9),
        ("moves", resuming.MOVES, Setup(batch_rows=2500), 2),
        ("cramped", resuming.MOVES, Setup(batch_rows=2500, table_bytes=1000), 2),
        ("cells", resuming.CELLS.replace("sin(i)", "(i % 3)"), Setup(batch_rows=2500), 9),
        ("wide", resuming.WIDE.replace("% 251", "% 2"), Setup(), 9),
        ("within", resuming.WITHIN_ROWS, Setup(batch_rows=2500, rewrites=False), 3),
        ("rewritten", resuming.REWRITTEN, Setup(batch_rows=2500), 4),
        ("joins", resuming.JOINS, Setup(batch_rows=2500), 9),
        ("products", resuming.PRODUCTS, Setup(batch_rows=2500), 3),
        ("text", resuming.TEXT, Setup(batch_rows=40_000), 3),
        ("windows", resuming.WINDOWS, Setup(batch_rows=2500), 3),
        ("copies", COPIES, Setup(batch_rows=2500), 9),
    ]:
        riffle = riffle_in(name)
        write_plain_input(riffle)
        keep_checkpoints(riffle, job, setup, most)
    for case in cases:
        riffle = riffle_in(case.name)
        job, _ = case.trial(riffle.folder, FEW_ROWS)
        keep_checkpoints(riffle, job, Setup(batch_rows=70), 1)


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    member.mtime = WHOLE_SECOND
    return member


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tarfile.open(sys.argv[1], "x:xz") as archive:
        make_all(Path(folder), CASES.values() if "--cases" in sys.argv[2:] else [])
        for job in sorted(Path(folder).iterdir()):
            if job.name in sys.argv[2:] or not set(sys.argv[2:]) - {"--cases"}:
                archive.add(job, job.name, filter=without_owner)
