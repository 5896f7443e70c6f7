"""PyTables' bools, which it stores as bit fields."""

import h5py
import numpy as np
import pytest

tables = pytest.importorskip("tables")
pytestmark = pytest.mark.quick
MASK = np.array([True, False, False, True])


@pytest.fixture(autouse=True)
def nodes(riffle):
    inner = np.dtype([("on", "?"), ("byte", "u1")])
    rows = np.zeros(4, [("n", "i4"), ("ok", "?"), ("pair", "?", 2), ("inner", inner)])
    rows["n"], rows["ok"], rows["pair"][:, 1] = range(4), MASK, MASK
    rows["inner"]["on"], rows["inner"]["byte"] = MASK, 200
    with tables.open_file(riffle.folder / "in.h5", "w") as file:
        file.create_table("/", "table", rows, filters=tables.Filters(1))
        file.create_array("/", "array", MASK).attrs.mask = MASK
        file.create_carray("/", "carray", obj=MASK)
        file.create_earray("/", "earray", obj=MASK)
        file.create_array("/", "scalar", np.True_)
        file.root._v_attrs.flag = np.True_
    riffle.write("h5py.h5", array=MASK)


def test_they_are_masks(riffle):
    masks = ['t["ok"]', 't["pair"][:, 1]', 't["inner"]["on"]', 'src["array"].attrs["mask"]']
    masks += [f'src["{name}"][:]' for name in ("array", "carray", "earray")]
    job = f"""src = open("in.h5")
t = src["table"]
print(v=[t["n"][~mask] for mask in [{", ".join(masks)}]], byte=t["inner"]["byte"][0])
print(no=[~src["scalar"][()], ~src.attrs["flag"]], both=open(["in.h5", "h5py.h5"])["array"][:])
"""
    printed = riffle.run(job).ok().printed
    assert printed["v"] == [[1, 2]] * len(masks) and printed["byte"] == 200
    assert repr(printed["no"]) == "[False, False]"
    assert repr(printed["both"]) == repr(MASK.tolist() * 2)


def test_they_stay_bools_in_an_output(riffle):
    job = """src, out = open("in.h5"), create("out.h5")
t = src["table"]
out["field"], out["inner"], out["twice"] = t["ok"], t["inner"], concatenate([t, t])
out["rows"], out["array"] = t[t["ok"]], src["array"]
"""
    riffle.run(job).ok()
    parts = '["field"]', '["inner"]["on"]', '["twice"]["ok"]', '["rows"]["ok"]', '["array"]'
    dtypes = ", ".join(f'str(open("out.h5"){part}.dtype)' for part in parts)
    assert riffle.run(f"print(v=[{dtypes}])").ok().printed["v"] == ["bool"] * len(parts)
    with tables.open_file(riffle.folder / "out.h5") as file:
        assert file.root.rows.col("ok").dtype == file.root.array.dtype == bool


def test_other_bit_fields_are_integers(riffle):
    with h5py.File(riffle.folder / "in.h5", "a") as file:
        h5py.h5d.create(file.id, b"flags", h5py.h5t.STD_B8LE, h5py.h5s.create_simple((2,)))
        file["flags"][:] = np.uint8([6, 255])
    assert riffle.run('print(v=open("in.h5")["flags"][:])').ok().printed["v"] == [6, 255]
