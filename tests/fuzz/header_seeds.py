"""Seeds for the parsers of .npy and netCDF-3 headers and of HDF5's indexes of chunks, as their own
libraries write them."""

import io
import struct

import h5py
import netCDF4
import numpy as np

DTYPES = [
    *["?", ">i2", "<f4", "c16", "S5", "U3", "M8[5ms]", "m8", "O", "V4"],
    [("a", "f4", (2, 3)), (("title", "é'\\\n"), [("x", "u1"), ("y", "U2", (2,))])],
    np.dtype([("a", "u1"), ("b", "f8")], align=True),
]


def npy():
    for dtype in DTYPES:
        for shape, order, version in [((), "C", 1), ((3, 2), "F", 2), ((0, 4, 1), "C", 3)]:
            file = io.BytesIO()
            np.lib.format.write_array(file, np.zeros(shape, dtype, order), (version, 0))
            yield file.getvalue()
        descr = np.lib.format.dtype_to_descr(np.dtype(dtype))
        yield repr({"descr": descr, "shape": (-1, 2), "offset": 8}).encode()


def npy_words():
    keys = ["'descr': ", "'shape': ", "'offset': ", "'fortran_order': "]
    return [*keys, "True", "False", "-1", "\\x", "\\u", "\\U", "L,", str(2**31), str(2**63 - 1)]


def netcdf3():
    for kind in ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"]:
        for record_variables in range(3):
            file = netCDF4.Dataset("seed", "w", format=f"NETCDF3_{kind}", memory=0)
            file.title, file.levels = "text", np.arange(3, dtype="i2")
            file.createDimension("time", None)
            file.createDimension("x", 3)
            file.createVariable("scalar", "f8").units = "K"
            file.createVariable("name", "S1", ("x", "x"))
            for index in range(record_variables):
                file.createVariable(f"v{index}", "i2", ("time", "x"))[:] = np.ones((2, 3))
            yield bytes(file.close())[:1024]


def indexed_file(libver, shape, limits, places, **storage):
    """What chunk_index.c takes: a dataset's numbers, and then its file."""
    stored, chunks = io.BytesIO(), storage.pop("chunks", (2,) * len(shape))
    with h5py.File(stored, "w", libver=libver, meta_block_size=0) as file:
        x = file.create_dataset("x", shape, "u1", chunks=chunks, maxshape=limits, **storage)
        x.attrs["continues the header"] = np.arange(40)
        for place in places:
            x[place] = 1
        numbers = [h5py.h5o.get_info(x.id).addr, len(shape)]
    for axis in zip(chunks, shape, limits, strict=True):
        numbers += [-1 if n is None else n for n in axis]
    return struct.pack(f"<{len(numbers)}i", *numbers).ljust(44, b"\0") + stored.getvalue()


def chunk_indexes():
    early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    yield indexed_file("v110", (5, 6), (5, 8), [], dcpl=early)
    for codec in None, "gzip":
        yield indexed_file("v110", (5,), (5,), [0], chunks=(5,), compression=codec)
        for libver, shape, limits, places in [
            ("earliest", (4, 6, 3), (4, 6, 3), [np.s_[:]]),
            ("earliest", (140,), (None,), [np.s_[:]]),  # two levels
            ("v110", (6, 8), (9, 8), [np.s_[2:]]),
            ("v110", (2100,), (2100,), [-1]),  # pages
            ("v110", (4, 40), (4, None), [np.s_[:, ::4]]),
            ("v110", (900,), (None,), [0, 30, -1]),  # a super block
            ("v110", (300_000,), (None,), [-1]),  # and pages
            ("v110", (6, 6), (None, None), [np.s_[:4]]),
            ("v110", (20, 20), (None, None), [np.s_[:]]),  # two levels
        ]:
            yield indexed_file(libver, shape, limits, places, compression=codec)[:16384]


def index_words():
    return ["OHDR\2", "TREE\1", "FAHD", "FADB", "EAHD", "EAIB", "EASB", "EADB", "BTHD", "BTIN"]
