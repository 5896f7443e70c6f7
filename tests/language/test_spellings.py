"""What users of NumPy type around indices and strings."""

import numpy as np

from setups import Setup, check_job

JOB = """src, out = open("in.h5"), create("out.h5")
x, names, others = src["x"][:], src["names"][:], src["others"][:]
rows, columns = where(x > 0)
out["rows"], out["columns"], out["picked"] = rows, columns, x[(x < -1).nonzero()]
out["first"] = x[where(x[:, 0] > 0)[0]]
out["marked"] = put_rows(x[:, 0] > 1, [3, -1], 1)

out["among"] = isin(names, others)
out["not_among"] = isin(names.reshape(-1, 4), unique(others)[::2], invert=True)
out["none"] = isin(names, others[others == "?"])
out["left"] = searchsorted(sort(others), names)
out["right"] = searchsorted(others, names.reshape(-1, 2), "right", argsort(others))
out["one"] = searchsorted(sort(others), names[5])
"""


def test_indices_of_masks_and_tables_of_strings(riffle):
    rng = np.random.default_rng(0)
    names, others = (rng.integers(0, 3000, n).astype(f"S{w}") for n, w in ((200, 4), (1500, 11)))
    riffle.write("in.h5", x=rng.normal(size=(50, 3)), names=names, others=others)
    check_job(riffle, JOB, [Setup(), Setup(ranks=2, batch_rows=300, spill=True, table_bytes=256)])


def test_bad_tables_and_shapes(riffle):
    riffle.write("in.h5", s=np.array([b"a", b"c", b"b"]))
    for expression, code, message in [
        ("searchsorted(s, s)", 1, "needs sorted strings, but these fall at row 2"),
        ("searchsorted(s, 1)", 2, "cannot compare strings with numbers"),
        ("s.reshape(2, -1)", 2, "size 3, which is no multiple of 2"),
    ]:
        job = f's = open("in.h5")["s"][:]\ncreate("out.h5")["y"] = {expression}'
        riffle.run(job).fails(code, message)
