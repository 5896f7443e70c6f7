"""Seeds for the parsers of .npy and netCDF-3 headers, as their own libraries write them."""

import io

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
