"""Walking, building and copying groups and attributes, as with h5py."""

import h5py
import numpy as np
import pytest

from setups import Setup, check_job

HEAD = 'src, out = open("in.h5"), create("out.h5")\n'


def write_run(path, first=0):
    with h5py.File(path, "w") as file:
        file.attrs.update(site="north", gain=[1.5, 2.5])
        file["run/x"] = np.arange(first, first + 20, dtype=">i4")
        file["run/x"].attrs["units"] = "GeV"
        file["run/inner/state"] = np.array([0, 1, 1], h5py.enum_dtype({"off": 0, "on": 1}, "u1"))
        file["run/names"], file["run/title"], file["run/count"] = [b"a", b"bc"], "run", 3
        file["run"].attrs["version"] = 2
        file.create_group("run/empty").attrs["why"] = "unused"


@pytest.mark.quick
def test_walking_building_and_copying(riffle):
    write_run(riffle.folder / "in.h5")
    job = """
import h5py
run = src["run"]
print(keys=list(run.keys()), count=len(run), names=[item.name for item in run.values()])
print(groups=[name for name in run if isinstance(run[name], h5py.Group)])
print(datasets=[name for name, item in run.items() if isinstance(item, Dataset)])
print(has=["x" in run, "/run/inner/state" in run, "y" in run, "y/z" in src, "site" in src.attrs])
print(fallback=run.get("y", 7), units=run["x"].attrs.get("units"), attributes=list(src.attrs))
out["copy/of"] = run
out["copy/of/inner"]["more"] = run["x"][run["x"] % 3 == 0]
made = out.create_group("a/b")
made.attrs.update(src.attrs)
out.require_group("a").attrs.update({"k": 1}, j=[2, 3])
out.require_group("a/b").create_dataset("narrow", data=run["x"] * 20 - 150, dtype="i1")
out.require_group("new").create_dataset("listed", data=[1, 2], dtype=float32)
out.attrs["next"] = out["a"].attrs["k"] + out["copy/of"].attrs["version"]
print(written=list(out.keys()), inside=["a/b" in out, "b" in out], set=list(out["a"].attrs))
"""
    check_job(riffle, HEAD + job, [Setup(), Setup(ranks=2, batch_rows=3)])


def test_a_filtered_dataset_keeps_its_type_and_attributes(riffle):
    write_run(riffle.folder / "in.h5")
    job = """
x = src["run/x"]
out["kept"], out["moved"], out["computed"] = x[x > 3][::2], x[19 - arange(20)], x[x > 3] + 0
"""
    result = riffle.run(HEAD + job).ok()
    dtypes = {name: data.dtype for name, data in result.datasets().items()}
    assert dtypes == {"/kept": ">i4", "/moved": ">i4", "/computed": "=i4"}
    assert {owner for owner, name in result.attributes() if name == "units"} == {"/kept", "/moved"}


def test_many_files_singly_and_as_one(riffle):
    for number in (10, 2, 1):
        write_run(riffle.folder / f"in{number}.h5", first=100 * number)
    with h5py.File(riffle.folder / "in2.h5", "r+") as file:
        file["extra"] = [5, 6]
    (riffle.folder / "list.txt").write_text("in10.h5\nin1.h5\n")
    job = """
src, out = open("in*.h5", missing="skip"), create("out.h5")
print(names=[f.filename for f in src.files], firsts=[f["run/x"][0] for f in src.files])
print(anywhere="extra" in src, where=["extra" in f for f in src.files], keys=sorted(src.keys()))
out["/"] = src
out["listed"], out["given"] = open("@list.txt")["run/x"], open(["in2.h5", "in1*.h5"])["run/x"]
print(site=src.attrs["site"])
"""
    check_job(riffle, job, [Setup(), Setup(ranks=2, batch_rows=7)])


def test_a_copy_keeps_links_that_it_cannot_or_need_not_follow(riffle):
    riffle.write("other.h5", far=[7, 8])
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["g/x"], file["outside"] = [1, 2], [3, 4]
        file["g/sub/y"] = np.array([1j])
        file["g/sub/hard_loop"], file["g/sub/soft_loop"] = file["g"], h5py.SoftLink("/g")
        file["g/near"], file["g/inside"] = h5py.SoftLink("x"), h5py.SoftLink("/g/x")
        file["g/out"], file["g/broken"] = h5py.SoftLink("/outside"), h5py.SoftLink("/nowhere")
        file["g/far"] = h5py.ExternalLink("other.h5", "/far")
        file["g/type"], file["g/null"] = np.dtype("f4"), h5py.Empty("f4")
    job = """
out["g"], out["h"] = src["g"], src["g"]
print(datasets=[name for name, item in src["g"].items() if isinstance(item, Dataset)])
print(usable="broken" in src["g"])
"""
    printed = riffle.run(HEAD + job).ok().printed
    assert printed == {"datasets": ["far", "inside", "near", "null", "out", "x"], "usable": False}
    (riffle.folder / "other.h5").unlink()
    with h5py.File(riffle.folder / "out.h5") as file:
        for name, links in {"g": {"near", "inside", "broken"}, "h": {"near", "broken"}}.items():
            g = file[name]
            assert {n for n in g if isinstance(g.get(n, getlink=True), h5py.SoftLink)} == links
            values = [g[n][0] for n in ("near", "inside", "out", "far", "sub/y", "sub/hard_loop/x")]
            assert values == [1, 1, 3, 7, 1j, 1]
            assert isinstance(g["type"], h5py.Datatype) and g["null"].shape is None
        assert file["g/sub/soft_loop"] == file["g"]


def test_storage_and_scales(riffle):
    job = """
out = create("out.h5", compression="gzip", compression_opts=2)
x = arange(600).reshape(-1, 6)
out["usual"], out["scalar"] = x, 5
out.create_dataset("plain", data=x, compression=None)
out.create_dataset("default_level", data=x, compression="gzip", shuffle=True)
out.create_dataset("legacy", data=x, compression=7, chunks=(10, 3))
out.create_dataset("lzf", data=x, compression="lzf")
d = out.create_dataset("chunked", data=x, compression=None, chunks=True)
out["column"] = arange(6)
out["column"].make_scale("c")
d.dims[-1].attach_scale(out["column"])
"""
    riffle.run(job).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        storage = {
            name: (d.compression, d.compression_opts, d.shuffle, d.chunks is not None)
            for name, d in file.items()
        }
        assert file["legacy"].chunks == (10, 3)
        assert file["chunked"].dims[1]["c"] == file["column"] and not len(file["chunked"].dims[0])
    assert storage == {
        "usual": ("gzip", 2, False, True),
        "column": ("gzip", 2, False, True),
        "scalar": (None, None, False, False),
        "plain": (None, None, False, False),
        "default_level": ("gzip", 4, True, True),
        "legacy": ("gzip", 7, False, True),
        "lzf": ("lzf", None, False, True),
        "chunked": (None, None, False, True),
    }


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ('out.create_dataset("y", data=x, compression="szip")', 'not "szip"'),
        ('out.create_dataset("y", data=x, compression="gzip", compression_opts=10)', "0 to 9"),
        ('out.create_dataset("y", data=x, compression="lzf", compression_opts=1)', "no levels"),
        ('out.create_dataset("y", data=x, compression_opts=1)', "needs a compression"),
        ('out.create_dataset("y", data=x, chunks=(2, 2))', "each axis of the shape (20,)"),
        ('out.create_dataset("y", data=x, chunks=0)', "must be positive"),
        ('out.create_dataset("y", data=x[:, None], chunks=(2, 2))', "larger than the shape"),
        ('out.create_dataset("y", data=x, chunks=False, shuffle=True)', "need chunks"),
        ('out.create_dataset("y", data=1, compression="gzip")', "a scalar dataset"),
        ('out.create_dataset("y", dtype="f4")', "needs data="),
        ('create("b.h5", shards=0)', "shards must be from 1"),
        ('out.create_group("x")', "/x already exists"),
        ('out.require_group("x/y")', "/x is a dataset"),
        ('src.create_group("g")', "read-only"),
        ('out["x"].dims[0].attach_scale(x)', "of the same output"),
        ('out["x"].dims[0].attach_scale(out["x"])', "is a scale"),
        ('out["x"].attrs["unit"]', "did you mean 'units'?"),
        ('out["y"] = out', "only a group of an input"),
        ('open("in.h5", missing="ignore")', '"error" or "skip"'),
        ("open([])", "the list is empty"),
        ('open(["in.h5", "in.h5"]).filename', ".files[0].filename"),
    ],
)
def test_mistakes_are_named(riffle, line, phrase):
    write_run(riffle.folder / "in.h5")
    riffle.run(HEAD + 'x = out["x"] = src["run/x"]\n' + line).fails(2, "job.rf:3:", phrase)
