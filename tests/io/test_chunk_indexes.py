"""Each kind of index in which HDF5 keeps the addresses of a dataset's chunks."""

import struct

import h5py
import numpy as np
import pytest

from setups import Setup

# The format, and how far the dataset may grow along each axis beyond its shape.
KINDS = {
    "version 1 B-tree": ("earliest", (0, 0, 0), b"TREE\1"),
    "fixed array": ("latest", (0, 0, 0), b"FADB"),
    "fixed array with room": ("latest", (9, 4, 7), b"FADB"),
    "extensible array": ("latest", (None, 0, 5), b"EADB"),
    "extensible array along axis 1": ("latest", (3, None, 0), b"EADB"),
    "extensible array along axis 2": ("latest", (0, 8, None), b"EADB"),
    "version 2 B-tree": ("latest", (None, 0, None), b"BTLF"),
}
CHUNKS = (2, 3, 2)


def open_new(path, kind, **options):
    libver = KINDS[kind][0]
    return h5py.File(
        path, "w", libver=(libver, "v110") if libver == "earliest" else "v110", **options
    )


def create(file, kind, name, shape, **storage):
    limits = tuple(
        more if more is None else n + more for n, more in zip(shape, KINDS[kind][1], strict=True)
    )
    return file.create_dataset(
        name, shape, "i1", chunks=CHUNKS, maxshape=limits, fillvalue=-1, **storage
    )


def test_chunks_are_found_however_many_are_written(riffle):
    rng, job, expected = np.random.default_rng(1), 'out = create("out.h5")\n', {}
    for number, kind in enumerate(KINDS):
        path = riffle.folder / f"in{number}.h5"
        with open_new(path, kind, userblock_size=512 * (number % 2) or None) as file:
            # Only the far end of a large extensible array has pages.
            large = (150, 200, 60)
            few = [tuple(place) for place in rng.integers(0, large, (20, 3))]
            writes = {
                "full": ((41, 40, 11), [np.s_[:]]),
                "none": ((50, 30, 20), []),
                "few": (large, few),
                "many": (large, [np.s_[5:9, 3:150, :26], *few]),
            }
            for turn, (name, (shape, places)) in enumerate(writes.items(), number):
                x = create(file, kind, name, shape, compression=turn % 2 or None)
                values = np.full(shape, -1, "i1")
                for place in places:
                    x[place] = values[place] = rng.integers(0, 100, values[place].shape)
                expected[f"/{name}{number}"] = values[::-1]
                job += f'out["{name}{number}"] = open("{path.name}")["{name}"][::-1] * 1\n'
        assert KINDS[kind][2] in path.read_bytes()
    assert "one thread" not in riffle.explain(job).ok().stdout
    written = Setup(threads=2).run(riffle, job).ok().datasets()
    for name, values in expected.items():
        np.testing.assert_array_equal(written[name], values, name)


@pytest.mark.quick
def test_the_smallest_indexes(riffle):
    data = np.arange(60).reshape(10, 6)
    with h5py.File(riffle.folder / "in.h5", "w", libver="v110") as file:
        file.create_dataset("single", data=data, chunks=data.shape)
        file.create_dataset("filtered", data=data, chunks=data.shape, compression="gzip")
        early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        file.create_dataset("implicit", data=data, chunks=(3, 4), maxshape=(20, 13), dcpl=early)
    names = ["single", "filtered", "implicit"]
    job = (
        f'out = create("out.h5")\nfor name in {names}:\n    out[name] = open("in.h5")[name][:] + 0'
    )
    for name, values in Setup().run(riffle, job).ok().datasets().items():
        np.testing.assert_array_equal(values, data, name)


@pytest.mark.quick
@pytest.mark.parametrize(
    "kind", ["version 1 B-tree", "fixed array", "extensible array", "version 2 B-tree"]
)
def test_a_damaged_block_is_met_only_by_the_reads_that_need_it(riffle, kind):
    path = riffle.folder / "in.h5"
    with open_new(path, kind) as file:
        x = create(file, kind, "x", (80, 30, 20))
        x[...] = 7
        last = x.id.get_chunk_info_by_coord((78, 27, 18)).byte_offset
    stored = bytearray(path.read_bytes())
    entry = stored.index(last.to_bytes(8, "little"), 100)
    stored[stored.rindex(b"TREE", 0, entry) if kind == "version 1 B-tree" else entry] ^= 1
    path.write_bytes(stored)
    assert Setup().run(riffle, 'print(v=open("in.h5")["x"][0, 0, 0])').ok().printed == {"v": 7}
    result = Setup().run(riffle, 'print(v=sum(open("in.h5")["x"][:]))')
    result.fails(1, "cannot read /x in in.h5: the index of its chunks is damaged")


@pytest.mark.quick
@pytest.mark.parametrize(
    "field, value, cause",
    [
        ("corner", 7, "the index of its chunks is damaged"),  # of no chunk
        ("corner", 2, "the index of its chunks is damaged"),  # out of order
        ("last corner", 1000, "the index of its chunks is damaged"),  # in another node's range
        ("address", 2**40, "the chunk at row 6 is damaged: it lies past the end"),
        ("size", 0, "the chunk at row 6 is damaged: it is empty"),
        ("size", 3 << 19, "the chunk at row 6 is damaged: it is far larger"),
    ],
)
def test_a_wrong_key_in_a_tree_without_checksums_is_no_unwritten_chunk(riffle, field, value, cause):
    path = riffle.folder / "in.h5"
    with open_new(path, "version 1 B-tree") as file:
        file.create_dataset("x", data=np.arange(200), chunks=(2,), compression="gzip")
        file["more"] = np.zeros(2 << 20, "u1")
        address = file["x"].id.get_chunk_info_by_coord((6,)).byte_offset
    stored = bytearray(path.read_bytes())
    entry = stored.index(struct.pack("<QQQ", 6, 0, address))
    node = stored.rindex(b"TREE", 0, entry)
    last = node + 32 * struct.unpack_from("<H", stored, node + 6)[0]
    places = {"size": entry - 8, "corner": entry, "address": entry + 16, "last corner": last}
    struct.pack_into("<Q", stored, places[field], value)
    path.write_bytes(stored)
    Setup().run(riffle, 'print(v=sum(open("in.h5")["x"][:]))').fails(1, cause)


def test_a_dataset_that_has_shrunk_and_grown(riffle):
    rng, expected = np.random.default_rng(2), {}
    job = 'out = create("out.h5")\n'
    for kind in "version 1 B-tree", "version 2 B-tree":
        with open_new(riffle.folder / f"{kind}.h5", kind) as file:
            x = file.create_dataset("x", (60, 60), "i2", chunks=(1, 2), maxshape=(None, None))
            for _ in range(6):
                for row in rng.permutation(len(x))[:30]:
                    x[row, rng.integers(10) :] = rng.integers(1, 99)
                x.resize(rng.integers(12, 70, 2))
            expected[f"/{kind}"] = x[:]
        job += f'out["{kind}"] = open("{kind}.h5")["x"][:] + 0\n'
    np.testing.assert_equal(Setup().run(riffle, job).ok().datasets(), expected)
