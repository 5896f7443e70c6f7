"""Functions of strings, and strings of uneven length, from Python."""

import pickle

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import riffle as rf

pytestmark = pytest.mark.quick

WORDS = [" Größe ", "ΟΔΟΣ", "", "a-b-c"]
# Padding these would take 20 GB.
UNEVEN = [f"név {i % 777}" for i in range(20_000)]
UNEVEN[11] = "é" * 500_000


@pytest.mark.parametrize(
    "work",
    [
        lambda d, _: np.strings.str_len(d),
        lambda d, _: np.strings.lower(d),
        lambda d, _: np.char.upper(d[1:]),
        lambda d, _: np.strings.strip(d),
        lambda d, like: np.strings.rstrip(d, like("c ")),
        lambda d, like: np.strings.endswith(d, like("c")),
        lambda d, like: np.strings.replace(d, like("-"), like("ö"), 1),
        lambda d, like: np.strings.add(d, like("é")) + d,
        lambda d, like: like("é") + d,
        lambda d, like: np.strings.find(d, like("e")),
        lambda d, like: np.where(d > like("a"), d, like("none")),
    ],
)
@pytest.mark.parametrize("like", [str, str.encode], ids=["text", "bytes"])
def test_as_in_numpy(work, like):
    d = np.array(list(map(like, WORDS)))
    lazy = work(rf.asarray(d), like)
    assert isinstance(lazy, rf.Array)
    expected = work(d, like)
    assert lazy.compute().tolist() == expected.tolist()
    assert lazy.dtype == (object if expected.dtype.kind == "U" else expected.dtype)


def test_conversions():
    x = np.array([[1.5, -0.0], [1e-7, 123456.789]], np.float32)
    for dtype in (str, bytes, "S4", "U3", np.dtype("U3"), np.dtype("S"), np.str_):
        assert rf.asarray(x).astype(dtype).compute().tolist() == x.astype(dtype).tolist()
    assert_array_equal(rf.asarray(x.astype(str)).astype("f4"), x, strict=True)
    with pytest.raises(ValueError, match="cannot convert the string 'n/a' to float64 at row 1"):
        rf.asarray(np.array(["1", "n/a"])).astype(float).compute()
    with pytest.raises(OverflowError, match="'300' is out of bounds for uint8"):
        rf.asarray(np.array(["300"])).astype("u1").compute()


def test_uneven_strings_come_and_go_at_their_own_length(tmp_path):
    given = np.array(UNEVEN, object)
    d = rf.asarray(given)
    assert d.compute().tolist() == UNEVEN == list(d) == d.tolist()
    assert (d[11], d[-1]) == (UNEVEN[11], UNEVEN[-1])
    assert d.reshape(-1, 4)[:, 3].compute().tolist() == UNEVEN[3::4]
    assert rf.unique(d).compute().tolist() == sorted(set(UNEVEN))
    (kept,) = rf.persist(d[::-1])
    assert rf.strings.upper(kept).compute().tolist() == [s.upper() for s in UNEVEN[::-1]]
    assert pickle.loads(pickle.dumps(d[10:13])).compute().tolist() == UNEVEN[10:13]

    table = np.zeros(len(given), [("id", "i4"), ("name", h5py.string_dtype())])
    table["id"], table["name"] = np.arange(len(given)), given
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["table"] = table
    t = rf.open(tmp_path / "in.h5")["table"]
    assert t[t["id"] % 2 == 1].compute().tolist() == [
        (i, s.encode()) for i, s in table[1::2].tolist()
    ]
    d[3], d[11] = "x" * 70_000, "short"
    assert d[2:12].compute().tolist() == [UNEVEN[2], "x" * 70_000, *UNEVEN[4:11], "short"]
