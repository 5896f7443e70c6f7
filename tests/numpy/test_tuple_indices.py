"""A tuple given to put_rows(), add_rows() or update_rows() has an index for each axis."""

import numpy as np
import pytest

from setups import Setup, check_job

JOB = """src, out = open("in.h5"), create("out.h5")
x, i, j, v, t = [src[name][:] for name in "xijvt"]
out["put"], out["added"] = put_rows(x, (i, j), v[:, None]), add_rows(x, (i, j, 1), v)
out["updated"] = update_rows(x, (i[:5, None], [0, -1]), [1.5, 2], 0.25, 0.5)
out["one"], out["rows"] = put_rows(x, (3, 1), 7), put_rows(x, ([3, 1],), 7)
out["masked"], out["none"] = put_rows(x, nonzero(x > 1), 0), add_rows(x, ([], []), 1)
out["filtered"] = put_rows(x[x[:, 0, 0] > 0], (i % 3, j), v[:, None])
out["records"] = put_rows(t, (i[:2], 1), t[:2, 0])
"""


def test_as_in_numpy(riffle):
    rng = np.random.default_rng(0)
    table = np.array([[(k, b"n%d" % k), (-k, b"")] for k in range(40)], [("k", "i4"), ("s", "S3")])
    indices = {"i": rng.integers(-40, 40, 90), "j": rng.integers(-3, 3, 90, "i1")}
    riffle.write("in.h5", x=rng.normal(size=(40, 3, 2)), v=rng.normal(size=90), t=table, **indices)
    check_job(riffle, JOB, [Setup(), Setup(ranks=2, batch_rows=16, spill=True, table_bytes=256)])


@pytest.mark.parametrize(
    ("index", "code", "message"),
    [
        ("(0, 3)", 2, "index 3 is out of range for axis 1"),
        ("(arange(2), arange(2) + 2)", 1, "index 3 is out of range for axis 1"),
        ("(0, 1, 0)", 2, "too many indices"),
        ("([0, 1], [0, 1, 2])", 1, "lengths do not match"),
        ("(0, 1.5)", 2, "must be integers"),
        ("()", 2, "needs an index"),
    ],
)
def test_wrong_tuple(riffle, index, code, message):
    riffle.run(f"print(v=put_rows(zeros((2, 3)), {index}, 1))").fails(code, message)
