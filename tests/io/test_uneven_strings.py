"""Strings of uneven length, however they are stored, and what they cost."""

import h5py
import numpy as np
import pytest

from setups import Setup

TEXT = h5py.string_dtype()
HEAD = 'src, out = open("in.h5"), create("out.h5")\n'


def uneven(count, longest=200_000):
    strings = [f"s{i * 7 % 1000}".encode() * (i % 3) for i in range(count)]
    strings[count // 2], strings[-1] = b"long" * (longest // 4), "é".encode() * 3000
    return np.array(strings, TEXT)


def write_layouts(folder):
    d = uneven(6000)
    with h5py.File(folder / "in.h5", "w", userblock_size=512) as file:
        file["contiguous"], file["grid"] = d, d.reshape(-1, 3, 2)
        file.create_dataset("gzip", data=d, chunks=(700,), compression="gzip", shuffle=True)
        file.create_dataset("tiles", data=d.reshape(-1, 6), chunks=(90, 4))
        file.create_dataset("sparse", (9000,), TEXT, chunks=(500,))[2000:8000] = d
        file.create_dataset("filled", (9000,), TEXT, chunks=(500,), fillvalue="?")[2000:8000] = d
        file["rewritten"] = d[::-1]
        file["rewritten"][::2] = d[::2]
        table = np.zeros(3000, [("id", "i2"), ("pair", TEXT, (2,))])
        table["id"], table["pair"] = np.arange(3000), d.reshape(-1, 2)
        file["table"] = table
        return {name: file[name][:] for name in file if name != "table"} | {"table": table["pair"]}


@pytest.mark.parametrize("setup", [Setup(threads=3), Setup(ranks=2, batch_rows=5001)], ids=str)
def test_layouts(riffle, setup):
    expected = write_layouts(riffle.folder)
    job = """
for name, d in src.items():
    d = d["pair"] if name == "table" else d
    out[name], out[name + " few"] = d[1:], d[::-501].astype("S9")
t = src["table"]
create("parts.h5", shards=2)["t"] = record(t=t[t["id"] > 2].reshape(-1, 3), x=0.5, s="fixed")
"""
    setup.run(riffle, HEAD + job).ok()
    with h5py.File(riffle.folder / "out.h5") as out:
        for name, d in expected.items():
            assert out[name][:].tolist() == d[1:].tolist(), name
            assert out[name + " few"][:].tolist() == d[::-501].astype("S9").tolist(), name
        assert out["gzip"].compression == "gzip"
    with h5py.File(riffle.folder / "parts.h5") as parts:
        found = parts["t"][:].ravel()
    assert found["t"]["pair"].tolist() == expected["table"][3:].tolist()
    assert found["t"]["id"].tolist() == list(range(3, 3000))
    assert set(found[["x", "s"]].tolist()) == {(0.5, b"fixed")}


def test_files_of_fixed_and_varying_strings(riffle):
    parts = [uneven(900), np.array([b"ab", b"", b"abcde"]), uneven(0 + 2, 8)]
    for number, d in enumerate(parts):
        riffle.write(f"part{number}.h5", d=d)
    result = riffle.run('print(d=open("part*.h5")["d"][800:])').ok()
    assert result.printed["d"] == [s.decode() for d in parts for s in d][800:]


def test_a_damaged_heap_is_an_error(riffle):
    riffle.write("in.h5", d=uneven(900))
    path = riffle.folder / "in.h5"
    path.write_bytes(path.read_bytes().replace(b"GCOL", b"GONE"))
    riffle.run(HEAD + 'out["d"] = src["d"][1:]').fails(1, "cannot read /d", "heap", "damaged")


def test_one_long_string_costs_its_own_length(riffle):
    d = uneven(20_000, 3_000_000)
    names = np.array([s.decode() for s in d], object)
    riffle.write("in.h5", d=d, k=np.arange(len(d)))
    job = """
d, k = src["d"], src["k"][:]
g = groupby(d)
i, j = join(d, d[9999:10002])
t = record(k=k, name=d)
out["keys"], out["counts"], out["i"], out["j"] = g.keys[0], g.counts, i, j
out["filled"] = take(d, [10000, 10**6, 1], mode="fill", fill_value="none")
out["field"], out["upper"] = t[k % 2 == 0]["name"], strings.upper(d)
out["records"] = t[k % 4 == 0]
out["hashes"] = hash64(d)[:50] == hash64(d[:50].astype("S20"))
short = k.astype(str)
out["within"] = strings.count(short, d)
out["padding"] = take(short, [1, 10**6], mode="fill", fill_value=d[-1])
changed = d[:]
changed[k % 2 == 1] = "odd"
changed += "!"
out["changed"] = changed
print(tail=d[-2:], size=len(d[10001]), distinct=nunique(d))
"""
    result = riffle.run(HEAD + job, "--memory", "512M").ok()
    keys, counts = np.unique(d, return_counts=True)
    pairs = [(i, j) for i, s in enumerate(d) for j in range(3) if s == d[9999 + j]]
    with h5py.File(riffle.folder / "out.h5") as out:
        found = {name: out[name][:].tolist() for name in out}
    assert found == {
        "keys": keys.tolist(),
        "counts": counts.tolist(),
        "i": [i for i, _ in pairs],
        "j": [j for _, j in pairs],
        "filled": [d[10000], b"none", d[1]],
        "field": d[::2].tolist(),
        "upper": [s.upper().encode() for s in names],
        "records": list(enumerate(d))[::4],
        "hashes": [True] * 50,
        "within": [str(i).count(s) for i, s in enumerate(names)],
        "padding": [b"1", d[-1]],
        "changed": [b"odd!" if i % 2 else s + b"!" for i, s in enumerate(d)],
    }
    assert result.printed == {
        "tail": list(names[-2:]),
        "size": len(d[10001]),
        "distinct": len(keys),
    }
    assert result.stage_bytes("read") < 40 * sum(map(len, d))


def test_strings_move_the_fields_behind_them(riffle):
    """In a file, a string's reference is larger than its pointer in memory."""
    inner = np.dtype([("c", ">i2", (3,)), ("s", TEXT), ("f", "S3")], align=True)
    fields = {
        "z": ("f8", 80),
        "a": ("u1", 1),
        "in": (inner, 24),
        "last": (TEXT, 64),
        "t": (TEXT, 8),
    }
    formats, offsets = zip(*fields.values(), strict=True)
    table = np.zeros(
        500, {"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": 96}
    )
    table["z"], table["a"], table["in"]["c"] = np.arange(500) / 3, 7, np.arange(1500).reshape(-1, 3)
    table["in"]["s"], table["in"]["f"], table["last"], table["t"] = uneven(500), b"abc", b"x", b"yy"
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["flat"] = table
        file.create_dataset("chunked", data=table, chunks=(64,), compression="lzf")
    job = HEAD + 'out["flat"], out["chunked"] = src["flat"][1:], src["chunked"][1:]'
    assert "one thread" not in riffle.explain(job).ok().stdout
    riffle.run(job).ok()
    with h5py.File(riffle.folder / "out.h5") as out:
        for found in out["flat"][:], out["chunked"][:]:
            for name in "z", "a", "last", "t":
                assert found[name].tolist() == table[name][1:].tolist()
            for name in inner.names:
                assert found["in"][name].tolist() == table["in"][name][1:].tolist()
