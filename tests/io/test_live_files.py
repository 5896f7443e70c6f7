"""Inputs that another program is writing, or was writing when it died."""

import errno
import fcntl
import signal
import subprocess
import sys
from contextlib import contextmanager

import h5py
import numpy as np
import pytest

from background import Background
from setups import Setup

pytestmark = pytest.mark.quick
LOCKED = "locked it for writing"
LUSTRE_NO_LOCKS = 524
DYING_WRITER = """
import os, sys, h5py, numpy as np
files = [h5py.File(path, "w", libver=("v110", "v110"), userblock_size=1024 * (path == "b.h5"))
         for path in sys.argv[2:]]
for file in files:
    x = file.create_dataset("x", (0,), "i4", maxshape=(None,), chunks=(7,))
    z = file.create_dataset("z", (2, 0), "i4", maxshape=(2, None), chunks=(2, 3), compression=1)
    file["block"] = np.arange(4, dtype="i4")
    if sys.argv[1] == "swmr":
        file.swmr_mode = True
    x.resize((50,)), z.resize((2, 25))
    x[:], z[:] = np.arange(50), np.arange(50).reshape(2, 25)
    x.flush(), z.flush()
os._exit(0)
"""


def die_writing(riffle, mode, *paths):
    subprocess.run(
        [sys.executable, "-c", DYING_WRITER, mode, *paths], cwd=riffle.folder, check=True
    )


@contextmanager
def locked(path, how=fcntl.LOCK_EX):
    """As libhdf5 locks a file that it has open."""
    with open(path) as file:
        fcntl.flock(file, how)
        yield


def add_view(file, name, source, selection):
    layout = h5py.VirtualLayout((len(range(50)[selection]),), "i4")
    layout[:] = h5py.VirtualSource(source, "x", (50,))[selection]
    file.create_virtual_dataset(name, layout)


def add_growing_view(file, name, source, dataset, block):
    """With a block, numbered sources of that length; otherwise all of one source."""
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    space = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (block or 1,), (block or 1,))
    taken = h5py.h5s.create_simple((block,)) if block else space
    creation.set_virtual(space, source.encode(), dataset.encode(), taken)
    h5py.h5d.create(file.id, name.encode(), h5py.h5t.STD_I32LE, space, creation)


def refer_to(riffle, source):
    """Returns what each name in front.h5 gives, if the source's x is arange(50)."""
    with h5py.File(riffle.folder / "front.h5", "w") as file:
        file["linked"] = h5py.ExternalLink(source, "x")
        file["group"] = h5py.ExternalLink(source, "/")
        add_view(file, "rows", source, np.s_[:])
        add_view(file, "strided", source, np.s_[::2])
        add_growing_view(file, "growing", source, "x", None)
    x = list(range(50))
    return {"linked": x, "group/x": x, "rows": x, "strided": x[::2], "growing": x}


def printing(path, *names):
    return f'print(v=[open("{path}")[name][:] for name in {list(names)!r}])'


class TestLocks:
    @pytest.fixture(autouse=True)
    def held(self, riffle):
        for name in "a.h5", "b.h5":
            riffle.write(name, x=np.arange(50, dtype="i4"))
        return riffle.folder / "b.h5"

    @pytest.mark.parametrize("ranks", [1, 3])
    def test_one_of_several_files(self, riffle, held, ranks):
        with locked(held):
            riffle.run(printing("?.h5", "x"), ranks=ranks).fails(1, "b.h5", LOCKED)

    @pytest.mark.parametrize("libver", ["earliest", "latest"])
    def test_a_real_writer_is_refused_until_it_closes(self, riffle, held, libver):
        with h5py.File(held, "w", libver=libver, locking=True) as file:
            file["x"] = [1]
            file.flush()
            riffle.run(printing("b.h5", "x")).fails(1, "b.h5", LOCKED)
            riffle.command("describe", "b.h5").fails(1, "b.h5", LOCKED)
            refer_to(riffle, "b.h5")
            riffle.run('print(v="linked" in open("front.h5"))').fails(1, LOCKED)
        assert riffle.run(printing("b.h5", "x")).ok().printed["v"] == [[1]]

    def test_behind_links_and_views(self, riffle, held):
        names = refer_to(riffle, "b.h5")
        with locked(held):
            for name in names:
                riffle.run(printing("front.h5", name)).fails(1, LOCKED)
            riffle.run('print(v="linked" in open("front.h5"))').fails(1, LOCKED)

    def test_other_readers_are_no_obstacle(self, riffle, held):
        with locked(held, fcntl.LOCK_SH):
            assert riffle.run(printing("b.h5", "x")).ok().printed["v"] == [list(range(50))]

    def test_only_the_user_turns_them_off(self, riffle, held):
        job, variable = printing("b.h5", "x"), "HDF5_USE_FILE_LOCKING"
        with locked(held):
            for value in "FALSE", "0":
                riffle.run(job, env={variable: value}).ok()
            for value in "TRUE", "BEST_EFFORT":
                riffle.run(job, env={variable: value}).fails(1, LOCKED)
            inherited = {variable: "FALSE", "RIFFLE_HEEDS_LOCKS": 1}  # from riffle submit
            riffle.run(job, env=inherited).fails(1, LOCKED)

    @pytest.mark.parametrize(
        "code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, LUSTRE_NO_LOCKS]
    )
    def test_a_file_system_without_them(self, riffle, hindered, code):
        right = refer_to(riffle, "b.h5")
        result = riffle.run(printing("front.h5", *right), wrapper=hindered(flock=code))
        assert result.ok().printed["v"] == list(right.values())

    def test_a_writer_that_comes_during_the_run(self, riffle, held):
        job = 'x = open("b.h5")["x"][:]\ncreate("out.h5")["y"] = sum(x) + sum(sin(arange(10**8)))'
        with Background(riffle, Setup(), job) as run:
            run.wait_for_output()
            run.signal(signal.SIGSTOP)
            with h5py.File(held, "r+") as file:
                file["x"][0] = 9
                file.flush()
                run.signal(signal.SIGCONT)
                run.result().fails(1, "b.h5")
        assert not (riffle.folder / "out.h5").exists()


class TestDeadWriters:
    @pytest.mark.parametrize("ranks", [1, 2])
    def test_swmr_files_are_read_and_copied(self, riffle, ranks):
        die_writing(riffle, "swmr", "a.h5", "b.h5")
        before = (riffle.folder / "a.h5").read_bytes()
        result = riffle.run('create("out.h5")["/"] = open("?.h5")', ranks=ranks).ok()
        with h5py.File(riffle.folder / "a.h5", swmr=True) as file:
            assert file["x"][:].tolist() == list(range(50))
            for name, copy in result.datasets().items():
                assert np.array_equal(copy, np.concatenate([file[name][:]] * 2)), name
        assert (riffle.folder / "a.h5").read_bytes() == before
        assert "/x" in riffle.command("describe", "a.h5").ok().stdout

    @pytest.mark.parametrize("ranks", [1, 2])
    def test_swmr_files_behind_links_and_views(self, riffle, ranks):
        die_writing(riffle, "swmr", "n0.h5", "n1.h5")
        right = refer_to(riffle, "n0.h5") | {"numbered": [0, 1, 2, 3] * 2}
        with h5py.File(riffle.folder / "front.h5", "a") as file:
            add_growing_view(file, "numbered", "n%b.h5", "block", 4)
        for name in right if ranks == 1 else ["strided"]:  # singly, so that none helps the next
            job = f'create("out.h5", compression=None)["v"] = open("front.h5")["{name}"]'
            result = riffle.run(job, "--overwrite", "--batch-rows", 3, ranks=ranks).ok()
            assert result.datasets()["/v"].tolist() == right[name], name

    def test_any_other_is_refused(self, riffle):
        die_writing(riffle, "plain", "a.h5")
        riffle.run(printing("a.h5", "x")).fails(1, "a.h5", "died")
        for name in refer_to(riffle, "a.h5"):
            riffle.run(printing("front.h5", name)).fails(1, "died")

    def test_no_report_replaces_one(self, riffle):
        die_writing(riffle, "plain", "a.h5")
        (riffle.folder / "job.rf").write_text("print(v=1)")
        riffle.command("run", "job.rf", "--report", "a.h5").fails(2, "an HDF5 file")
