"""riffle describe lists any file and summarizes its datasets; --limit-rows makes a trial run."""

import re

import h5py
import numpy as np
import pytest

from harness import CORPUS

CORPUS_FILES = [path for path in sorted(CORPUS.glob("*")) if h5py.is_hdf5(path)]


def listing(riffle, path, **launch):
    """{name: all that is said of it}"""
    text = riffle.command("describe", path, **launch).ok().stdout
    return dict(re.findall(r"^(/.*?)  +(.*(?:\n    .*)*)", text, re.MULTILINE))


def statistics(riffle, *arguments, device="cpu", **launch):
    """{label: ({figure: text}, [(bin, count)])}"""
    text = riffle.command("describe", *arguments, "--device", device, **launch).ok().stdout
    found = {}
    for block in text.split("\n\n"):
        figures = re.findall(r"  (count|NaNs|infinities|min|max|mean|std) (\S+)", block)
        bins = re.findall(r"^ +(.*?)  +(\d+) \|#*$", block, re.MULTILINE)
        label = re.split(r"  \(| holds ", block)[0]
        found[label] = dict(figures), [(name, int(count)) for name, count in bins]
    return found


def check_figures(found, values):
    figures, bins = found
    values = np.asarray(values)
    finite = values[np.isfinite(values)]
    assert int(figures["count"]) == values.size
    assert int(figures.get("NaNs", 0)) == np.isnan(values).sum()
    assert int(figures.get("infinities", 0)) == np.isinf(values).sum()
    if not finite.size:
        assert "min" not in figures
        return
    assert (figures["min"], figures["max"]) == (str(finite.min()), str(finite.max()))
    wide = finite.astype(np.longdouble)
    assert float(figures["mean"]) == pytest.approx(float(wide.mean()), rel=1e-8, abs=1e-12)
    assert float(figures["std"]) == pytest.approx(float(wide.std()), rel=1e-8, abs=1e-12)
    assert sum(count for _, count in bins) == (finite.size if finite.min() < finite.max() else 0)


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_listing(riffle, ranks):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        storage = {"chunks": (4, 3), "compression": 6, "shuffle": True, "fletcher32": True}
        file.create_dataset("g/x", data=np.ones((9, 3), ">f4"), maxshape=(None, 3), **storage)
        file["g/x"].attrs["units"], file["g/x"].attrs["scale"] = "m", 2
        file["g/loop"], file["soft"] = file["g"], h5py.SoftLink("/g/x")
        file["far"], file["lost"] = h5py.ExternalLink("no.h5", "/y"), h5py.SoftLink("/lost")
        file["table"] = np.zeros(2, [("id", "u2"), ("at", [("v", "f8", (3,))]), ("tag", "S4")])
        file["flag"], file["text"], file["void"] = True, ["a"], h5py.Empty("i1")
        file["kind"], file["odd\x1b[0m"] = h5py.enum_dtype({"A": 0, "B": 1}, "u1"), 1
        file.create_dataset("alien", (4,), "i4", compression=40000, allow_unknown_filter=True)
    found = listing(riffle, "in.h5", ranks=ranks)
    assert re.fullmatch(
        r"\(9, 3\) float32 big-endian, up to \(unlimited, 3\), chunks \(4, 3\), "
        r"shuffle \+ gzip 6 \+ fletcher32, \d+ B stored\n    attrs: scale, units",
        found.pop("/g/x"),
    )
    assert "filter 40000 (not installed)" in found.pop("/alien")
    assert found == {
        "/": "group",
        "/far": "link to /y in no.h5, broken",
        "/flag": "() bool",
        "/g": "group",
        "/g/loop": "same as /g",
        "/kind": "named type, enum of uint8 {A, B}",
        "/lost": "link to /lost, broken",
        r"/odd\x1b[0m": "() int64",
        "/soft": "link to /g/x",
        "/table": "(2,) record of 30 bytes\n    field id: uint16\n"
        "    field at: record {v: array (3,) of float64}\n    field tag: string of 4 bytes",
        "/text": "(1,) string",
        "/void": "empty int8",
    }


def test_a_damaged_object_does_not_hide_the_rest(riffle):
    path = riffle.write("in.h5", a=[1], b=[2], c=[3])
    with h5py.File(path) as file:
        header = h5py.h5o.get_info(file["b"].id).addr
    with path.open("r+b") as file:
        file.seek(header)
        file.write(b"\xff" * 16)
    found = listing(riffle, path)
    assert re.match(r"cannot be opened\n    error: .*damaged", found["/b"])
    assert found["/a"] == found["/c"] == "(1,) int64"


@pytest.mark.parametrize("path", CORPUS_FILES, ids=lambda path: path.name)
def test_corpus_lists_what_h5py_does(riffle, path):
    found, names = listing(riffle, path), []
    with h5py.File(path) as file:
        file.visit(names.append)
        for name in names:
            said, item = found[f"/{name}"], file[name]
            if "needs a newer libhdf5" in said or said.startswith("same as"):
                continue
            if isinstance(item, h5py.Dataset) and item.shape is not None:
                assert said.startswith(str(item.shape))
            assert not item.attrs or f"attrs: {', '.join(item.attrs)}" in said


def awkward_datasets():
    normal = np.random.default_rng(3).normal(size=(300, 2))
    normal[::7, 0], normal[5, 1] = np.nan, -np.inf
    return {
        "normal": normal.astype("f4"),
        "half": normal.astype("f2"),
        "vast": np.array([-1.7e308, 1.7e308, 0]),
        "constant": np.full(3, 1e300),
        "adjacent": np.array([1.0, np.nextafter(1.0, 2)]),
        "nans": np.full(4, np.nan),
        "none": np.zeros((0, 3)),
        "flags": np.array([True, False, True]),
        "small": np.array([-128, -128, 127], "i1"),
        "signed": np.array([-(2**63), 2**63 - 1, 2**62]),
        "unsigned": np.array([0, 2**64 - 1], "u8"),
        "labels": np.array([-1, 1, 1, 2]),
        "scalar": np.float64(2.5),
        "x\"]; y = '{0}=": np.arange(40),
    }


@pytest.mark.parametrize(
    ("device", "ranks"), [("cpu", 1), ("cpu", 3), pytest.param("cuda", 1, marks=pytest.mark.gpu)]
)
def test_statistics(riffle, device, ranks):
    datasets = awkward_datasets()
    riffle.write("in.h5", **datasets)
    found = statistics(riffle, "in.h5", *datasets, "--batch-rows=70", device=device, ranks=ranks)
    for name, values in datasets.items():
        check_figures(found[f"/{name}"], values)
    assert found["/labels"][1] == [("-1", 1), ("0", 0), ("1", 2), ("2", 1)]
    assert found["/flags"][1] == [("False", 1), ("True", 2)]
    assert found["/small"][1][::15] == [("-128 .. -113", 2), ("112 .. 127", 1)]
    finite = datasets["normal"][np.isfinite(datasets["normal"])].astype("f8")
    assert [count for _, count in found["/normal"][1]] == np.histogram(finite, 16)[0].tolist()


@pytest.fixture
def table(riffle):
    rows = np.zeros(30, [("id", ">i4"), ("tag", "S2"), ("at", [("v", "f8", (2,))])])
    rows["id"], rows["at"]["v"] = np.arange(30), np.arange(60).reshape(30, 2) ** 2
    for part, start in (2, 0), (10, 15):
        riffle.write(f"part{part}.h5", table=rows[start : start + 15])
    return rows


def test_fields_over_a_glob(riffle, table):
    found = statistics(riffle, "part*.h5", "table", ranks=2)
    assert list(found) == ["/table[id]", "/table[tag]", "/table[at][v]"]
    check_figures(found["/table[id]"], table["id"])
    check_figures(found["/table[at][v]"], table["at"]["v"])
    assert "part2.h5, the first of 2 files" in riffle.command("describe", "part*.h5").ok().stdout


def test_limit_rows(riffle, table):
    found = statistics(riffle, "part*.h5", "table", "--limit-rows", 20)
    check_figures(found["/table[id]"], table["id"][:20])
    job = 'print(total=sum(open("part*.h5")["table"]["id"]))'
    for rows, total in (0, 0), (4, 6), (99, 435):
        result = riffle.run(job, "--limit-rows", rows, "--quiet", ranks=2).ok()
        assert result.printed == {"total": total}
        assert result.stderr.count("trial run") == 1


@pytest.mark.usefixtures("table")
@pytest.mark.parametrize(
    ("arguments", "code", "phrase"),
    [
        ([], 2, "FILE"),
        (["part3.h5"], 1, "part3.h5"),
        (["part2.h5", "tabel"], 1, "/table"),
        (["part2.h5", "/"], 2, "not a dataset"),
        (["part2.h5", "--overwrite"], 2, "not an option"),
        (["part2.h5", "--limit-rows=-1"], 2, "whole number"),
        ([__file__], 1, "not an HDF5 file"),
    ],
)
def test_mistakes(riffle, arguments, code, phrase):
    result = riffle.command("describe", *arguments).fails(code, phrase)
    assert len(result.stderr.splitlines()) == 1
