"""Arrays of records and of strings, against NumPy and h5py."""

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, check_job, cuda_setup

ROWS = 61
ON_CPU = [Setup(threads=2), Setup(ranks=3, batch_rows=7, spill=True)]
COLOUR = h5py.enum_dtype({"red": 1, "green": 5}, basetype="i2")
POINT = np.dtype([("xy", "<f4", (2,)), ("tag", "S2")])
EVENT = np.dtype(
    [
        ("id", ">i4"),
        ("e", "f8"),
        ("gene", "S7"),
        ("note", h5py.string_dtype()),
        ("colour", COLOUR),
        ("ok", "?"),
        ("cov", "f4", (2, 3)),
        ("vertex", POINT),
        ("hits", POINT, (3,)),
    ],
    align=True,
)
GENES = [b"MT-CO1", b"MT-ND4L", b"ACTB", b"", b"MT", b"AMT-", b"RPL1", b"MT-CO"]
NOTES = ["", "µ-ray", "a rather longer note", "ray", "ACTB"]

HEAD = 'src, out = open("in.h5"), create("out.h5")\n'
JOBS = {
    "fields": """
t = src["events"]
print(names=list(t.dtype.names), shape=t.shape, rows=len(t), inner=list(t["vertex"].dtype.names))
print(kinds=[t.dtype[name].kind for name in t.dtype.names], member=t.dtype["cov"].shape)
print(plain=t["e"].dtype.names is None, grid=src["grid"].shape, hits=t["hits"]["xy"].shape)
for name in t.dtype.names:
    out[f"all/{name}"] = t[name]
out["sum"] = t["cov"][:, 1] * t["e"][:, None] + t["hits"]["xy"][..., 0]
out["pair"], out["tags"] = t[["gene", "id"]], t["hits"]["tag"]
out["cell"] = src["grid"]["xy"][:, 2, 1]
""",
    "indexing": """
t, grid = src["events"], src["grid"]
keep = t["e"] > 0
out["copy"], out["kept"], out["none"] = t, t[keep], t[t["e"] > 99]
out["twice"] = t[keep][t["ok"][keep]][1::2]
out["looked_up"] = t[(t["id"] * 7) % len(t)][["note", "hits"]]
out["listed"], out["one_hit"] = t[[5, -1, 5]], t["hits"][3:40, 1]
out["grid/mask"] = grid[grid["xy"][..., 0] > 0]
out["grid/view"], out["grid/last"] = grid[2:, None, ::-1], grid[..., -1]
out["grid/row"], out["grid/pairs"] = grid[4], grid[[1, 2], [3, 0]]
out["row/cov"], out["row/hits"] = t[3]["cov"], t["hits"][3]
print(kept=len(t[keep]), e=t[-1]["e"], gene=t["gene"][keep][2], note=t["note"][2])
out.attrs["done"] = 1
""",
    "building": """
t = src["events"]
keep = t["ok"]
out["made"] = record(r=sqrt(abs(t["e"])), cov=t["cov"], gene=t["gene"], run=7, site="CERN")[keep]
out["nested"] = record(**{name: t[name][keep] for name in ["colour", "vertex", "hits", "note"]})
out["grid"] = record(a=src["grid"]["xy"][..., 0], b=src["grid"]["tag"])
out["shifted"] = record(before=t["id"][:-1], after=t["id"][1:], sums=cumsum(t["e"])[1:])
out["field"] = record(a=t["e"], b=t["id"])[keep]["b"] + 1
""",
    "strings": """
gene, note, tags = src["gene"], src["note"], src["grid"]["tag"]
for i, text in enumerate(["MT-CO1", b"MT", "", "MT-ND4L", "MT-ND4L!", "µ-ray", "ray", "T"]):
    for name, x in {"gene": gene, "note": note}.items():
        tests = [x == text, text != x, strings.startswith(x, text), np.strings.endswith(x, text)]
        out[f"{name}{i}"] = stack(tests, axis=1)
out["same"], out["shifted"] = gene == note, gene[1:] != gene[:-1]
out["grid"] = tags == tags[:, :1]
out["grid_ends"], out["grid_in"] = strings.endswith(tags, "b"), isin(tags, ["ab", "c"])
out["among"] = isin(gene, ["ACTB", "", "MT-CO", "ACTB", "far too long to fit", "BTCA"])
out["many"] = isin(gene, [f"RPL{i}" for i in range(3000)], invert=True)
out["of_array"], out["of_none"] = isin(note, gene[:4]), isin(note, [])
mito = strings.startswith(gene, "MT-")
out["mito/gene"], out["mito/note"], out["mito/e"] = gene[mito], note[mito], src["events"]["e"][mito]
out["category"], out["every_third"] = gene[src["events"]["id"] % 5], note[::3]
out["title"], out["labels"] = f"{count_nonzero(mito)} of {src['title'][()]}", ["α", "", "b"]
out["title_copy"] = src["title"]
print(same=[gene[2] == "ACTB", gene[3] == "ACTB", src["title"] == "Größe"])
""",
}


def random_records(rng, dtype, shape):
    table = np.zeros(shape, dtype)
    for name in dtype.names:
        member, field = dtype[name].base, table[name]
        if member.names:
            field[...] = random_records(rng, member, field.shape)
        elif member.kind in "SO":
            choices = {"gene": GENES, "note": NOTES, "tag": [b"ab", b"b", b"c", b""]}[name]
            field[...] = np.resize(np.array(choices, member), field.shape)
        elif name == "colour":
            field[...] = rng.choice([1, 5], field.shape)
        elif member.kind == "f":
            field[...] = rng.normal(size=field.shape)
        else:
            field[...] = rng.integers(2 if member.kind == "b" else 1000, size=field.shape)
    return table


@pytest.fixture
def events(riffle):
    rng = np.random.default_rng(3)
    table = random_records(rng, EVENT, (ROWS,))
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.create_dataset("events", data=table, chunks=(16,), compression="gzip")
        file["events"].attrs["source"] = "simulation"
        file["grid"] = random_records(rng, POINT, (9, 4))
        file["gene"], file["note"], file["title"] = table["gene"], table["note"], "Größe"
    return table


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.quick] * (name != "fields")) for name in JOBS]
)
def test_as_in_numpy(riffle, events, name):
    check_job(riffle, HEAD + JOBS[name], ON_CPU)


@pytest.mark.parametrize("name", ["indexing", "strings"])
@pytest.mark.parametrize("setup", as_params(cuda_setup(), cuda_setup(2, ROWS)))
def test_on_gpu(riffle, events, name, setup):
    check_job(riffle, HEAD + JOBS[name], [Setup(), setup])


def test_h5py_spellings_and_text(riffle, events):
    job = """
t = src["events"]
out["a"], out["b"], out["c"] = t["e", 2:5], t.fields(["ok", "e"])[:2], t["id", "gene"]
out["short"] = src["gene"].astype("S3")
out.create_dataset("padded", data=["a", "bc"], dtype="S4")
out["named"] = array(["even", "odd"])[t["id"] % 2]
out.attrs["first"] = src["note"].asstr()[:3]
print(few=src["gene"][:3].tolist(), title=src["title"], upper=src["title"][()].decode()[:2].upper())
print(tags=src["grid"]["tag"][:2, 1:3], mito=t["gene"][:5][strings.startswith(t["gene"][:5], "MT")])
print(has="ACTB" in src["gene"], lacks="ACT" in src["gene"], dtype=src["gene"].dtype)
print(raw=sum(src["note"] == b"\\xc2\\xb5-ray"), same=src["gene"].dtype == t.dtype["gene"])
"""
    result = riffle.run(HEAD + job).ok()
    data = result.datasets()
    assert data["/a"].tolist() == events["e"][2:5].tolist()
    assert data["/b"].tolist() == events[["ok", "e"]][:2].tolist()
    assert data["/c"].tolist() == events[["id", "gene"]].tolist()
    assert data["/short"].tolist() == events["gene"].astype("S3").tolist()
    assert (data["/padded"].dtype, data["/padded"].tolist()) == ("S4", [b"a", b"bc"])
    assert data["/named"].tolist() == [[b"even", b"odd"][i % 2] for i in events["id"]]
    assert result.attributes()["/", "first"].tolist() == NOTES[:3]
    assert result.printed == {
        "few": ["MT-CO1", "MT-ND4L", "ACTB"],
        "tags": [["b", "c"], ["b", "c"]],
        "mito": ["MT-CO1", "MT-ND4L", "MT"],
        "title": "Größe",
        "upper": "GR",
        "has": True,
        "lacks": False,
        "dtype": "|S7",
        "raw": 12,
        "same": True,
    }


def test_only_the_fields_that_are_used_need_to_be_readable(riffle):
    fields = [(f"c{i}", "f4") for i in range(100)] + [("ragged", h5py.vlen_dtype("i4"))]
    table = np.zeros(50, fields)
    table["c7"] = np.arange(50)
    for row in range(50):
        table["ragged"][row] = np.arange(row % 3, dtype="i4")
    riffle.write("in.h5", t=table)
    kept = 't = src["t"]\nkept = t[t["c7"] > 40]\n'
    riffle.run(HEAD + kept + 'out["x"] = kept').fails(1, "ragged", "/t")
    result = riffle.run(HEAD + kept + 'out["x"], out["copy"] = kept[["c7", "c9"]], t').ok()
    assert result.datasets()["/x"]["c7"].tolist() == list(range(41, 50))
    assert result.datasets()["/copy"]["ragged"][5].tolist() == [0, 1]
    assert result.stage_bytes("read") <= 50 * 2 * 4 * 2


def test_scalar_records_and_unreadable_neighbours(riffle):
    dtype = [("n", "i2"), ("name", "S4"), ("pair", "f4", (2,)), ("tags", "S1", (2,))]
    header = np.array((3, b"run", [1, 2], [b"a", b"b"]), dtype)
    riffle.write("in.h5", header=header, opaque=np.zeros(2, "V3"), x=[1.5])
    job = """
h = src["header"]
out["header"], out["tags"] = h[()], h["tags"]
print(n=h["n"], name=h["name"], pair=h["pair"], kinds=[d.dtype.kind for d in src.values()])
"""
    result = riffle.run(HEAD + job).ok()
    assert result.printed == {"n": 3, "name": "run", "pair": [1, 2], "kinds": ["V", "O", "f"]}
    assert result.datasets()["/header"] == header
    assert result.datasets()["/tags"].tolist() == [b"a", b"b"]


@pytest.mark.parametrize(
    ("line", "phrases"),
    [
        ("t + 1", ["the records of /events in in.h5", "'id', 'e'"]),
        ('sum(src["gene"])', ["the strings of /gene", "astype(float64)"]),
        ('src["gene"] - "M"', ["the strings of /gene"]),
        ('src["gene"] == 3', ["must be strings, not an int"]),
        ('src["grid"]["tag"] == ["a", "b"]', ["shapes (9, 4) and (2,)"]),
        ("t == t", ["pick a field"]),
        ('t["gen"]', ["no field 'gen'", "did you mean 'gene'?"]),
        ('t[["e", "e"]]', ["'e' is named twice"]),
        ('t["e"]["x"]', ["has no fields"]),
        ('src["gene"][0, 0]', ["too many indices", "(61,)"]),
        ("t[61]", ["index 61 is out of range"]),
        ('record(t["e"])', ["named fields"]),
        ("record(a=1)", ["at least one field that is an array"]),
        ('out["x"] = t[0]', ["x[i:i + 1]"]),
        ('isin(t["id"], ["a"])', ["a string"]),
    ],
)
def test_mistakes_are_named(riffle, events, line, phrases):
    riffle.run(HEAD + 't = src["events"]\n' + line).fails(2, "job.rf:3:", *phrases)
    assert not (riffle.folder / "out.h5").exists()
