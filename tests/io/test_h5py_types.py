"""What h5py converts, and what it gives as an array, is the same in a job."""

import itertools
import os
import shutil

import h5py
import numpy as np
import pytest

from harness import ROOT, Riffle
from plain_python import as_printed, run_in_python

pytestmark = pytest.mark.quick

INTEGERS = [f"{kind}int{bits}" for kind in ("", "u") for bits in (8, 16, 32, 64)]


def check(riffle, expressions, setup=""):
    program = f"{setup}\nfound = [{', '.join(expressions)}]"
    expected = as_printed(run_in_python(program, riffle.folder)["found"])
    found = riffle.run(f"src = open('in.h5')\n{program}\nprint(found=found)").ok().printed["found"]
    assert dict(zip(expressions, found, strict=True)) == dict(
        zip(expressions, expected, strict=True)
    )


def test_a_dataset_saturates_and_an_array_wraps(riffle):
    limits = {name: np.iinfo(name) for name in INTEGERS}
    riffle.write(
        "in.h5", **{n: np.array([i.min, 7, i.max // 2, i.max], n) for n, i in limits.items()}
    )
    ways = ["{d}.astype({to})[:]", "{d}[:].astype({to})", "asarray({d}, {to})", "{to}({d})"]
    ways += ["array({d}, dtype={to})", "{d}.astype({to})[-1]"]
    pairs = itertools.product(INTEGERS, repeat=2)
    check(riffle, [way.format(d=f"src['{name}']", to=to) for name, to in pairs for way in ways])


@pytest.mark.filterwarnings("ignore:Python 3.14 will:DeprecationWarning")
def test_work_that_was_saved_with_wrapped_values_starts_again(tmp_path, kernel_cache):
    """The job has `digit.astype(uint8)`. While every digit fits, test_released.py resumes it."""
    shutil.unpack_archive(ROOT / "tests/resilience/released/checkpoints-1.tar.xz", tmp_path)
    folder = tmp_path / "lookups"
    source = folder / "in_float32_150.h5"
    before = source.stat()
    with h5py.File(source, "a") as file:
        file["digit"][0] = -1
        first = file["table"][0]
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    saved = next(folder.glob("saved-*"))
    result = Riffle(folder, kernel_cache).run(folder / "job.rf", "--checkpoint", saved).ok()
    assert "again" in result.stderr
    assert "resuming from" not in result.stderr
    assert result.datasets("out_float32_150.h5")["/narrow_index"][0] == first


@pytest.fixture
def with_names(riffle):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.attrs["names"], file.attrs["one"] = ["b", "a", "cé"], ["a"]
        file.attrs["grid"] = [["a", "b"], ["c", "a"]]
        file.attrs["none"] = np.array([], h5py.string_dtype())
        file.attrs["many"] = [f"n{i}" for i in range(2000)]
        file["x"] = np.arange(9).reshape(3, 3)


@pytest.mark.usefixtures("with_names")
def test_strings_in_an_attribute_are_an_array(riffle):
    setup = (
        "names, one, grid, none, many = [src.attrs[k] for k in 'names one grid none many'.split()]"
    )
    expressions = """names == 'a'; 'a' != names; names == ['b', 'b', 'cé']; names == names
        names[1:] == 'a'; names.copy() == 'a'; list(names) == 'a'
        one == 'a'; names.tolist() == ['b', 'a', 'cé']
        grid == 'a'; grid[1] == 'a'; grid.shape; 'c' in grid; none == 'a'; none.shape; names.shape
        names[names != 'a']; names[[2, 0]]; names[-1]; src['x'][:][:, names == 'a']; 'a' in names
        isinstance(names, ndarray); isinstance(names, list); '-'.join(names); sorted(names)
        list(names) + ['d']; [name + '!' for name in names]; len([name for name in many])
        flatnonzero(many == 'n1999'); len(many.tolist()); dict(src.attrs)['one'] == 'b'"""
    check(riffle, [e.strip() for line in expressions.splitlines() for e in line.split(";")], setup)


@pytest.mark.usefixtures("with_names")
def test_an_attribute_that_is_read_back_or_copied(riffle):
    job = """out = create('out.h5')
out.attrs['new'], out.attrs['copied'] = ['p', 'q'], open('in.h5').attrs['names']
print(v=out.attrs['new'] == 'q')"""
    result = riffle.run(job).ok()
    assert result.printed == {"v": [False, True]}
    assert result.attributes()["/", "copied"].tolist() == ["b", "a", "cé"]


@pytest.mark.usefixtures("with_names")
@pytest.mark.parametrize("line", ["y = names + ['d']", "y = 2 * names", "names += ['d']"])
def test_what_a_list_would_do_differently_is_refused(riffle, line):
    riffle.run(f"names = open('in.h5').attrs['names']\n{line}").fails(2, "write list(x)")
