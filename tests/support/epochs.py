"""What rf.batches should give, by NumPy, and how much the process has read and written."""

import contextlib
import pathlib

import numpy as np

import riffle as rf


def expected_rows(rows, size, seed=None, epoch=0, start=0, rank=0, world=1, drop_last=False):
    """The row numbers of each batch."""
    order = np.arange(rows)
    if seed is not None:
        order = np.asarray(rf.default_rng([seed, epoch]).permutation(rows))
    end = rows - rows % size if drop_last else rows
    whole = [order[first : first + size] for first in range(0, end, size)]
    return [np.array_split(batch, world)[rank] for batch in whole[start:]]


def check_epoch(lazy, arrays, size, to_numpy=lambda batch: batch, device=None, **settings):
    """`lazy` and `arrays` are tuples, of Riffle's arrays and of the same in NumPy."""
    wanted = expected_rows(len(arrays[0]), size, **settings)
    iterator = rf.batches(lazy, size, device=device, **settings)
    assert len(iterator) == len(wanted)
    for batch, rows in zip(list(iterator), wanted, strict=True):
        for got, array in zip(batch, arrays, strict=True):
            np.testing.assert_array_equal(to_numpy(got), array[rows], str(settings), strict=True)


@contextlib.contextmanager
def traffic():
    """Afterwards the dict has the bytes that were `read` and `written`, in system calls."""

    def counts():
        text = pathlib.Path("/proc/self/io").read_text()
        lines = dict(line.split(": ") for line in text.splitlines())
        return int(lines["rchar"]), int(lines["wchar"])

    moved, before = {}, counts()
    yield moved
    moved["read"], moved["written"] = np.subtract(counts(), before)
