"""Whichever allocation or file call fails, a run is right, or says why and changes nothing.

Each test strikes a seeded sample of the calls. RIFFLE_SWEEP=all strikes every one.
"""

import random

import h5py
import numpy as np
import pytest

from fault_sweep import CAUSES, EVERY_CALL, SEED, Fault, Sweep, files_under
from resuming import SAVING, stop
from setups import Setup
from wrappers import after, in_shell, with_private_mounts

ROWS = 600
OPTIONS = ["--threads", 2, "--batch-rows", 200, "--scratch", ".", "--overwrite"]
SPILLING = {"RIFFLE_STORE_MEMORY": 0, "RIFFLE_TABLE_MEMORY": 1024}
JOBS = {
    # Chunks from two files, a spill, groups, and a flat file that replaces an old one.
    "groups": """
src, out = open("in*.h5"), create("out.h5")
x, key = src["x"], src["key"]
kept = x[x > 0]
out["steps"] = diff(cumsum(kept))
out["means"] = mean(x, by=key, groups=max(key) + 1)
out.attrs["units"] = x.attrs["units"]
print(kept=len(kept), text=f"{std(x):.3f}")
""",
    # An exchange through scratch, variable strings, and two compressed files, one of them new.
    "moves": """
src = open("in0.h5")
x = src["x"]
create("out.h5", compression="gzip")["sorted"] = sort(x)
create("new.h5", compression="zstd")["names"] = src["name"][default_rng(1).permutation(len(x))]
""",
    # Records, a copied group, and shards under a view.
    "shards": """
src, out = open("in0.h5"), create("out.h5", shards=2)
out["few"] = src["table"][src["x"] > 0]
out["notes"] = src["notes"]
""",
    # A filter that only libhdf5 has, a virtual dataset, and a reference in an attribute.
    "oddities": """
src, out = open("odd.h5"), create("out.h5")
out["scaled"], out["virtual"], out["title"] = src["scaled"], src["virtual"][::2], "text"
""",
    "references": 'create("out.h5")["/"] = open("odd.h5")',
    # netCDF's short and static variables, with strings that were never written.
    "dimensions": """
src, out = open("in?.nc"), create("out.h5")
out["count"] = count_nonzero(src["label"] == "none")
print(total=sum(src["lat"]) + sum(src["time"]))
""",
    # Chunks that are moved, strings, a named type, a hard link, and a fill value that is kept.
    "copies": """
src, out = open("kept.h5"), create("out.h5")
out["/"], out["some"] = src, src["x"][5:]
""",
    # Shards, strings and a scalar, in a store that replaces another.
    "stores": """
src, out = open("in0.h5"), create("out.zarr")
out.create_dataset("x", data=src["x"], chunks=(150,), shards=(450,))
out["g/names"], out["notes"] = src["name"], src["notes"]
""",
}
RESUMED = """
x, out = open("in0.h5")["x"], create("out.h5")
out["sorted"] = sort(x)
out.create_dataset("sums", data=cumsum(x), chunks=(250,), compression="lzf")
print(total=sum(x))
"""
STOP_AFTER = {"saving": 3, "finishing": 0}


def write_netcdf(path, start):
    with h5py.File(path, "w") as file:
        file.attrs["_NCProperties"] = np.bytes_("version=2")
        file["lat"] = [10, 20]
        file.create_dataset("time", data=np.arange(start, start + 6), maxshape=(None,))
        options = {"maxshape": (None,), "chunks": (2,), "fillvalue": "none"}
        file.create_dataset("label", (4,), h5py.string_dtype(), **options)[3] = "one"
        file["lat"].make_scale()
        file["label"].dims[0].attach_scale(file["time"])


def write_inputs(riffle):
    rng = np.random.default_rng(0)
    for index in range(2):
        write_netcdf(riffle.folder / f"in{index}.nc", 6 * index)
        with h5py.File(riffle.folder / f"in{index}.h5", "w") as file:
            x, key = rng.normal(size=ROWS), rng.integers(5, size=ROWS)
            file.create_dataset("x", data=x, chunks=(250,), compression="gzip", shuffle=True)
            file["x"].attrs["units"] = "m"
            file["key"] = key
            file["name"] = [f"row {row}" for row in range(ROWS)]
            file["table"] = np.rec.fromarrays([key, x], names="key,x")
            file["notes/version"] = 3
    with h5py.File(riffle.folder / "odd.h5", "w", userblock_size=512) as file:
        scaled = file.create_dataset("scaled", data=np.arange(50), scaleoffset=0)
        file["references"] = np.array([scaled.ref], h5py.ref_dtype)
        scaled.attrs["itself"] = scaled.ref
        layout = h5py.VirtualLayout((ROWS,), "i8")
        layout[:] = h5py.VirtualSource("in0.h5", "key", (ROWS,))
        file.create_virtual_dataset("virtual", layout)
    with h5py.File(riffle.folder / "kept.h5", "w", track_order=True) as file:
        file["type"] = np.dtype("f4")
        how = {"chunks": (250,), "compression": "gzip", "fillvalue": 2}
        file.create_dataset("x", (ROWS,), file["type"], **how)[:300] = 1
        file["again"], file["words"] = file["x"], ["a", "bc"]
    riffle.write("out.h5", earlier=[1, 2, 3])


def with_faults(names):
    """MPI is slow to start, so a sample has few cases with two ranks."""
    alone = [(name, Fault(kind)) for name in names for kind in CAUSES]
    shared = [
        (name, Fault(kind, 2, rank))
        for name in names
        for kind in ("memory", "arena", "error", "full")
        for rank in (0, 1)
    ]
    if not EVERY_CALL:
        shared = random.Random(SEED).sample(shared, 2 * len(names))
    return [pytest.param(*case, marks=pytest.mark.quick) for case in alone] + shared


@pytest.mark.parametrize(("job", "fault"), with_faults(JOBS), ids=str)
def test_a_failing_call(riffle, job, fault):
    if job == "moves":  # libhdf5 skips a filter that fails, so the same values may be other bytes
        pytest.importorskip("hdf5plugin")
    write_inputs(riffle)
    if job == "stores":
        riffle.run('create("out.zarr")["earlier"] = arange(3)', "--no-sync").ok()
    (riffle.folder / "job.rf").write_text(JOBS[job])
    Sweep(riffle, fault, OPTIONS, SPILLING).check(sample=4 if fault.ranks == 1 else 1)


@pytest.mark.parametrize(("goal", "fault"), with_faults(STOP_AFTER), ids=str)
def test_a_failing_call_of_a_resume(riffle, goal, fault):
    """After a failure, the same command must finish the job."""
    write_inputs(riffle)
    stop(riffle, RESUMED, 2, Setup(batch_rows=200), "--overwrite").fails(75)
    sweep = Sweep(riffle, fault, [*OPTIONS, *SAVING], {"RIFFLE_STOP_AFTER": STOP_AFTER[goal]})
    sweep.check(sample=2 if fault.ranks == 1 else 1)


def test_a_full_disk_for_checkpoints(riffle):
    (riffle.folder / "saved").mkdir()
    wrapper = with_private_mounts(after("mount -t tmpfs -o size=64k tmpfs saved"))
    wrapper += in_shell('"$@"; code=$?; ls -A saved; exit $code')
    job = 'create("out.h5")["x"] = cumsum(arange(10**5))'
    result = stop(riffle, job, 50, wrapper=wrapper).fails(1, "saved", "No space left on device")
    assert "partial" not in result.stdout and files_under(riffle.folder).keys() == {"job.rf"}


def test_outputs_stay_if_only_the_results_cannot_be_printed(riffle):
    job = 'create("out.h5")["x"] = arange(3)\nprint(done=True)'
    result = riffle.run(job, wrapper=in_shell('"$@" >/dev/full'))
    result.fails(1, "standard output", "complete and in place")
    assert result.datasets()["/x"].tolist() == [0, 1, 2]
