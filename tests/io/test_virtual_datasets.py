"""Virtual datasets: those that become their sources, the rest, and sources that have gone wrong."""

import os

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup
from wrappers import after

quick = pytest.mark.quick
ROWS = np.arange(60 * 4, dtype="i4").reshape(60, 4)
COPY = 'create("out.h5")["x"] = open("d/view.h5")["x"][:]'
s_ = np.s_


def source(name, dataset="rows", shape=(20, 4)):
    return h5py.VirtualSource(name, dataset, shape)


A, B, C = source("a.h5"), source("sub/b.h5"), source("100%%.h5")
# name: (shape, dtype, [(where, source)])
JOINS = {
    "whole": ((60, 4), "i4", [(s_[20:40], B), (s_[:20], A), (s_[40:], C)]),
    "ranges": ((21, 4), ">i4", [(s_[:5], B[15:]), (s_[5:6], A[3:4]), (s_[6:], B[2:17])]),
    "nested": ((45, 4), "i4", [(s_[:25], source(".", "whole", (60, 4))[17:42]), (s_[25:], A)]),
}
OTHERS = {
    "gap": ((45, 4), "i4", [(s_[:20], A), (s_[25:], B)]),
    "tail": ((25, 4), "i4", [(s_[:20], A)]),
    "overlap": ((30, 4), "i4", [(s_[:20], A), (s_[10:], B)]),
    "converted": ((40, 4), "f8", [(s_[:20], A), (s_[20:], B)]),
    "columns": ((20, 8), "i4", [(s_[:, :4], A), (s_[:, 4:], B)]),
    "narrower": ((20, 2), "i4", [(s_[:], A[:, :2])]),
    "interleaved": ((40, 4), "i4", [(s_[::2], A), (s_[1::2], C)]),
    "thinned": ((10, 4), "i4", [(s_[:], B[::2])]),
    "stacked": ((2, 20, 4), "i4", [(s_[0], A), (s_[1], B)]),
    "reshaped": ((40, 2), "i4", [(s_[:], A)]),
    "over another": ((45, 4), "i4", [(s_[:], source(".", "gap", (45, 4)))]),
}


def add_view(path, name, shape, dtype, mappings):
    layout = h5py.VirtualLayout(shape, dtype)
    for where, what in mappings:
        layout[where] = what
    with h5py.File(path, "a") as file:
        file.create_virtual_dataset(name, layout, fillvalue=-1)


@pytest.fixture
def folder(riffle):
    """Holds the sources. It is not the working directory."""
    folder = riffle.folder / "d"
    (folder / "sub").mkdir(parents=True)
    for i, name in enumerate(["a.h5", "sub/b.h5", "100%.h5"]):
        with h5py.File(folder / name, "w") as file:
            options = {"chunks": (6, 3), "compression": "gzip"} if i == 1 else {}
            file.create_dataset("rows", data=ROWS[20 * i : 20 * (i + 1)], **options)
    return folder


@pytest.fixture
def views(folder):
    for name, view in (JOINS | OTHERS).items():
        add_view(folder / "view.h5", name, *view)
    with h5py.File(folder / "view.h5") as file:
        return {name: file[name][()] for name in file}


def copy_job(names):
    lines = [f'out["{name}"] = src["{name}"][:]' for name in names]
    return "\n".join(['src, out = open("d/view.h5"), create("out.h5")', *lines])


@pytest.mark.parametrize(
    "setup",
    [
        pytest.param(Setup(threads=3, batch_rows=7), id="cpu1", marks=quick),
        *as_params(Setup(ranks=3, batch_rows=4), cuda_setup()),
    ],
)
def test_every_kind_reads_as_in_h5py(riffle, views, setup):
    found = setup.run(riffle, copy_job(views)).ok().datasets()
    for name, expected in views.items():
        np.testing.assert_array_equal(found[f"/{name}"], expected, name)


def test_only_those_that_join_rows_bypass_libhdf5(riffle, views):
    lines = riffle.explain(copy_job(views)).ok().stdout.splitlines()
    for name in views:
        (line,) = (line for line in lines if f"/{name} in d/view.h5" in line)
        assert ("libhdf5" in line) == (name in OTHERS), line


def test_shards_that_riffle_wrote_bypass_libhdf5(riffle):
    (riffle.folder / "d").mkdir()
    riffle.run('create("d/5%.h5", shards=3, compression="gzip")["x"] = arange(1000)').ok()
    (riffle.folder / "d").rename(riffle.folder / "moved")
    job = 'print(x=open("moved/5%.h5")["x"][:])'
    assert riffle.run(job).ok().printed == {"x": list(range(1000))}
    assert "decoded on all threads" in riffle.explain(job).ok().stdout


@quick
@pytest.mark.parametrize("view", [JOINS["whole"], OTHERS["gap"]], ids=["joining", "other"])
class TestBadSources:
    @pytest.fixture(autouse=True)
    def _view(self, folder, view):
        add_view(folder / "view.h5", "x", *view)

    def refused(self, riffle, *phrases):
        riffle.run(COPY).fails(1, "/x in d/view.h5", "d/a.h5", *phrases)
        assert not (riffle.folder / "out.h5").exists()

    def test_one_in_the_working_directory_is_not_taken_instead(self, riffle, folder):
        (folder / "a.h5").rename(riffle.folder / "a.h5")
        self.refused(riffle, "missing", "working directory")
        riffle.run(COPY, env={"HDF5_VDS_PREFIX": riffle.folder}).ok()

    def test_truncated(self, riffle, folder):
        os.truncate(folder / "a.h5", (folder / "a.h5").stat().st_size - 10)
        self.refused(riffle, "truncated")

    def test_without_the_dataset(self, riffle):
        riffle.write("d/a.h5", rowz=ROWS[:20])
        self.refused(riffle, "has no /rows")

    def test_with_too_few_rows(self, riffle):
        riffle.write("d/a.h5", rows=ROWS[:19])
        self.refused(riffle, "(19, 4)")

    def test_it_is_no_output(self, riffle):
        riffle.run(COPY.replace("out.h5", "d/a.h5"), "--overwrite").fails(2, "also an input")

    def test_they_are_found_beside_the_target_of_a_link(self, riffle):
        (riffle.folder / "elsewhere").mkdir()
        (riffle.folder / "elsewhere/view.h5").symlink_to("../d/view.h5")
        found = riffle.run(COPY.replace("d/", "elsewhere/")).ok().datasets()
        np.testing.assert_array_equal(found["/x"][:20], ROWS[:20])


@quick
def test_one_that_draws_on_itself(riffle, folder):
    add_view(folder / "view.h5", "x", (20, 4), "i4", [(s_[:], source("other.h5", "y"))])
    add_view(folder / "other.h5", "y", (20, 4), "i4", [(s_[:], source("view.h5", "x"))])
    riffle.run(COPY).fails(1, "d/view.h5", "draws on itself")


@quick
def test_numbered_sources(riffle, folder):
    for i in range(3):
        riffle.write(f"d/n{i}.h5", rows=ROWS[20 * i : 20 * (i + 1)])
    space = h5py.h5s.create_simple((0, 4), (h5py.h5s.UNLIMITED, 4))
    space.select_hyperslab((0, 0), (h5py.h5s.UNLIMITED, 1), (20, 1), (20, 4))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, b"n%b.h5", b"rows", h5py.h5s.create_simple((20, 4)))
    with h5py.File(folder / "view.h5", "w") as file:
        h5py.h5d.create(file.id, b"x", h5py.h5t.STD_I32LE, space, creation).close()
    np.testing.assert_array_equal(riffle.run(COPY).ok().datasets()["/x"], ROWS)
    (folder / "n1.h5").unlink()
    riffle.run(COPY, "--overwrite").fails(1, "d/n1.h5", "missing")


@quick
def test_a_source_that_grows(riffle, folder):
    with h5py.File(folder / "log.h5", "w") as file:
        file.create_dataset("rows", data=ROWS, maxshape=(None, 4))
    layout = h5py.VirtualLayout((1, 4), "i4", maxshape=(None, 4))
    log = h5py.VirtualSource("log.h5", "rows", (1, 4), maxshape=(None, 4))
    layout[: h5py.h5s.UNLIMITED] = log[: h5py.h5s.UNLIMITED]
    with h5py.File(folder / "view.h5", "w") as file:
        file.create_virtual_dataset("x", layout)
    np.testing.assert_array_equal(riffle.run(COPY).ok().datasets()["/x"], ROWS)


def test_a_row_that_needs_more_files_than_may_be_open(riffle, folder):
    for i in range(40):
        riffle.write(f"d/column{i}.h5", rows=[[i]])
    columns = [(s_[:, i : i + 1], source(f"column{i}.h5", shape=(1, 1))) for i in range(40)]
    add_view(folder / "view.h5", "x", (1, 40), "i8", columns)
    riffle.run(COPY, wrapper=after("ulimit -n 32")).fails(1, "/x in d/view.h5", "ulimit -n")
    found = riffle.run(COPY, wrapper=after("ulimit -n 64")).ok().datasets()
    assert found["/x"].tolist() == [list(range(40))]
