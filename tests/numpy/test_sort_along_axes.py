"""Sorting and taking along later axes, which stay within the row."""

import numpy as np
import pytest

from inputs import Input
from setups import Setup, as_params, check_job, cuda_setup

LENGTHS = {"float32": 40, "float64": 203, "int8": 65, "float16": 4, "uint64": 4096}
JOB = """src, out = open("in.h5"), create("out.h5")
for name in NAMES:
    x = src[name][:]
    out[name + "/order"], out[name + "/sorted"] = argsort(x), sort(x)
cube, words = src["cube"][:], src["words"][:]
order = argsort(cube, axis=1)
out["middle"], out["top"] = take_along_axis(cube, order, 1), topk(cube[cube[:, 0, 0] > 0], 2)
out["words"] = take_along_axis(words, -1 - order[:, :4, 0], 1)
"""


@pytest.mark.parametrize("setup", as_params(Setup(threads=2, batch_rows=7), cuda_setup()))
def test_lines_are_sorted_in_one_pass(riffle, setup):
    lines = {name: Input(30, name, length).column("wild") for name, length in LENGTHS.items()}
    cube = np.random.default_rng(0).integers(-3, 4, (30, 7, 5), np.int16)
    riffle.write("in.h5", **lines, cube=cube, words=cube[:, :, 1].astype("S3"))
    (result,) = check_job(riffle, JOB.replace("NAMES", str(list(LENGTHS))), [setup])
    assert len(result.report["passes"]) <= 2  # the other counts the filter


def test_rows_too_long_for_the_room_give_the_same_bits(riffle):
    riffle.write("in.h5", x=Input(9, "float32", 40).column("odd_nans"))
    job = 'create("out.h5")["y"] = sort(open("in.h5")["x"])'
    sorted_bits = []
    for setup in Setup(), Setup(table_bytes=64):
        result = setup.run(riffle, job, "--overwrite").ok()
        sorted_bits.append(result.datasets()["/y"].view(np.uint32))
    assert np.array_equal(*sorted_bits)


def test_a_place_out_of_range_names_its_row(riffle):
    riffle.write("in.h5", x=np.zeros((5, 9)), i=np.array([[0], [8], [2**40], [-10], [0]]))
    job = 'src = open("in.h5")\nprint(s=sum(take_along_axis(src["x"], src["i"], 1)))'
    riffle.run(job).fails(1, f"index {2**40} is out of range for axis 1 (length 9) at row 2")
