"""Damage to any compressed chunk of an output is noticed, by Riffle and by libhdf5."""

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.quick
NOISE = np.random.default_rng(5).integers(0, 256, 3001, np.uint8)


def damage_middle_of_first_chunk(path, name):
    with h5py.File(path) as file:
        chunk = file[name].id.get_chunk_info(0)
    with open(path, "r+b") as file:
        file.seek(chunk.byte_offset + chunk.size // 2)
        byte = file.read(1)[0]
        file.seek(-1, 1)
        file.write(bytes([byte ^ 16]))


def assert_damage_is_noticed(riffle, name, values, by_libhdf5=True):
    with h5py.File(riffle.folder / "out.h5") as file:
        assert np.array_equal(file[name], values), name
    damage_middle_of_first_chunk(riffle.folder / "out.h5", name)
    if by_libhdf5:
        with h5py.File(riffle.folder / "out.h5") as file, pytest.raises(OSError, match="filter"):
            file[name][()]
    riffle.run(f'create("copy.h5")["x"] = open("out.h5")["{name}"]').fails(1, name, "out.h5")


@pytest.mark.parametrize(
    "how",
    [f"compression='{codec}'" for codec in ("gzip", "zstd", "lz4", "lzf")]
    + ["fletcher32=True", "compression='lzf', shuffle=True"]
    + [f"compression='{codec}', fletcher32=False" for codec in ("gzip", "zstd")],
)
def test_chunks_that_shrink_and_chunks_that_do_not(riffle, how):
    pytest.importorskip("hdf5plugin")
    data = {"noise": NOISE, "digits": (NOISE % 10).astype("i4")}
    riffle.write("in.h5", **data)
    riffle.run(f'create("out.h5", {how})["/"] = open("in.h5")').ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert file["noise"].fletcher32 == ("False" not in how)
    for name, values in data.items():
        # hdf5plugin does not look at what zstd reports.
        assert_damage_is_noticed(riffle, name, values, "zstd', fletcher32" not in how)


def test_one_dataset_asks_for_them(riffle):
    job = """out = create("out.h5")
out.create_dataset("x", data=arange(1000).reshape(-1, 10), chunks=(7, 3), fletcher32=True)
out.create_dataset("words", data=["a", "bc"], fletcher32=True)
out["y"] = arange(3)"""
    riffle.run(job).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert [d.fletcher32 for d in file.values()] == [True, True, False]
        assert file["words"][()].tolist() == [b"a", b"bc"]
    assert_damage_is_noticed(riffle, "x", np.arange(1000).reshape(-1, 10))
