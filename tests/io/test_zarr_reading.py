"""Zarr stores as inputs, compared with what zarr-python reads from them."""

import json
import os
import shutil
import signal
from functools import reduce

import numpy as np
import pytest

from background import Background
from harness import JOBS
from setups import Setup

zarr = pytest.importorskip("zarr")

import numcodecs  # noqa: E402

from random_zarr import leaves_of, random_index, text_of_index, write_random_store  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")
SEEDS = range(int(os.environ.get("RIFFLE_ZARR_SEEDS", "1")))
SUM = 'print(n=sum(open("a.zarr")))'


def assert_reads(riffle, expected, setup=None):
    """`expected` has NumPy's values, by the expressions that give them."""
    leaves = [leaf for text, values in expected.items() for leaf in leaves_of(values, text)]
    lines = [f'out["{i}"] = {text}' for i, (text, _) in enumerate(leaves)]
    job = "\n".join(['out = create("out.h5")', *lines])
    found = (setup or Setup(threads=2)).run(riffle, job, "--overwrite").ok().datasets()
    for i, (text, values) in enumerate(leaves):
        ours = found[f"/{i}"]
        assert ours.shape == values.shape, text
        if values.dtype.kind in "SO":
            assert ours.tolist() == values.tolist(), text
        else:
            assert ours.dtype.newbyteorder("=") == values.dtype.newbyteorder("="), text
            np.testing.assert_array_equal(ours, values, text)


def random_reads(folder, seed, count):
    rng, expected = np.random.default_rng(seed), {}
    for version in 2, 3:
        store = write_random_store(folder / f"{version}.zarr", version, seed, count)
        for name, values in store.items():
            for index in (slice(None),) * values.ndim, random_index(rng, values.shape):
                text = f'open("{version}.zarr")["{name}"][{text_of_index(index)}]'
                expected[text] = values[(*index, ...)]
    return expected


@pytest.mark.quick
@pytest.mark.parametrize("seed", SEEDS)
def test_random_arrays(riffle, seed):
    expected = random_reads(riffle.folder, seed, 40)
    assert_reads(riffle, expected)
    assert_reads(riffle, dict(list(expected.items())[::4]), Setup(ranks=2, batch_rows=3))


@pytest.mark.gpu
def test_random_arrays_on_gpus(riffle):
    setup = Setup(device="cuda", ranks=2, batch_rows=3)
    assert_reads(riffle, random_reads(riffle.folder, 1, 10), setup)


def test_public_stores(riffle, corpus):
    formats = corpus.parent / "formats"
    expected = {}
    for path in sorted(formats.glob("*.zarr")):
        path = path / "group" if (path / "group").is_dir() else path
        top = zarr.open(path, mode="r")
        if isinstance(top, zarr.Array):
            expected[f'open("{path}")[:]'] = top[...]
            continue
        for name, member in top.members(max_depth=None):
            if isinstance(member, zarr.Array):
                expected[f'open("{path}")["{name}"][()]'] = member[...]
    assert len(expected) > 50
    assert_reads(riffle, expected)


@pytest.mark.quick
def test_filters_of_numcodecs_and_strings(riffle):
    rng, group = np.random.default_rng(0), zarr.group(riffle.folder / "a.zarr", zarr_format=2)
    scaled = numcodecs.FixedScaleOffset(3.3, 7, "f4", "i2")
    cases = [
        ("f4", [numcodecs.Delta("f4")]),
        ("i8", [numcodecs.Delta("i8", "i2"), numcodecs.Shuffle(2)]),
        ("f4", [scaled, numcodecs.Delta("i2")]),
        ("f8", [numcodecs.FixedScaleOffset(3.3, 7, "f8", "f4")]),
        ("f8", [numcodecs.Quantize(2, "f8", "f4")]),
        ("f4", [numcodecs.BitRound(5), numcodecs.Fletcher32()]),
        ("f8", [numcodecs.AsType("i1", "f8")]),
        ("?", [numcodecs.PackBits()]),
        ("f4", [numcodecs.AsType("f2", "f4")]),
        ("f8", [numcodecs.Delta("i2")]),
        ("m8[s]", [numcodecs.Delta("i8")]),
    ]
    expected = {}
    for i, (dtype, filters) in enumerate(cases):
        array = group.create_array(
            f"{i}", shape=(9, 7), chunks=(5, 3), dtype=dtype, filters=filters
        )
        array[...] = (rng.normal(size=(9, 7)) * 30 * rng.integers(0, 2, (9, 7))).astype(dtype)
        expected[f'open("a.zarr/{i}")[:]'] = array[...]
    texts = group.create_array("texts", shape=(3,), chunks=(2,), dtype=str, fill_value="né")
    texts[2] = "written"
    expected['open("a.zarr/texts")[:]'] = texts[...]
    raw = zarr.create_array(
        riffle.folder / "b.zarr", shape=(3,), chunks=(2,), dtype=zarr.dtype.VariableLengthBytes()
    )
    raw[:2] = np.array([b"a\0b", b"\xff"], object)
    assert_reads(riffle, expected)
    job = 'print(n=strings.str_len(open("b.zarr")[:]))'
    assert riffle.run(job).ok().printed == {"n": [3, 1, 0]}


def test_corners_of_zarr_2(riffle):
    group, values = zarr.group(riffle.folder / "a.zarr", zarr_format=2), np.arange(6).reshape(2, 3)
    group.create_array("nested", data=values, chunk_key_encoding={"name": "v2", "separator": "/"})
    edit(riffle.folder / "a.zarr/nested/.zarray", lambda old: old.replace(b"dimension_sep", b"no"))
    times = group.create_array("times", shape=(2,), dtype="M8[s]", fill_value=None)
    empty = group.create_array("empty", shape=(3, 0), chunks=(2, 2), dtype="f4")
    group.create_array("netcdf", data=values, filters=[numcodecs.Shuffle(8)])
    edit(riffle.folder / "a.zarr/netcdf/.zarray", lambda old: old.replace(b'size": 8', b'size": 0'))
    expected = {"nested": values, "times": times[...], "empty": empty[...], "netcdf": values}
    assert_reads(riffle, {f'open("a.zarr/{name}")[:]': expected[name] for name in expected})


def test_shards_of_transposed_arrays(riffle):
    """zarr-python transposes within shards, and tensorstore also around them."""
    tensorstore = pytest.importorskip("tensorstore")
    transpose = lambda *order: {"name": "transpose", "configuration": {"order": order}}  # noqa: E731
    sharding = {
        "chunk_shape": [2, 1, 3],
        "codecs": [transpose(1, 0, 2), {"name": "bytes", "configuration": {"endian": "big"}}],
        "index_codecs": [{"name": "bytes", "configuration": {"endian": "big"}}],
    }
    values = np.arange(5 * 7 * 9, dtype="i4").reshape(5, 7, 9)
    metadata = {
        "shape": values.shape,
        "data_type": "int32",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 6, 4]}},
        "codecs": [transpose(2, 0, 1), {"name": "sharding_indexed", "configuration": sharding}],
    }
    spec = {"driver": "zarr3", "kvstore": f"file://{riffle.folder}/a.zarr", "metadata": metadata}
    tensorstore.open(spec, create=True).result()[...] = values
    assert_reads(riffle, {'open("a.zarr")[:]': values})


def test_shards_within_shards_and_within_codecs(riffle):
    codecs, expected = zarr.codecs, {}
    group, rng = zarr.group(riffle.folder / "a.zarr"), np.random.default_rng(0)
    for dtype, to_bytes, fill in (
        ("i4", codecs.BytesCodec(endian="big"), 7),
        ("T", codecs.VLenUTF8Codec(), "né"),
    ):
        plain = [codecs.TransposeCodec(order=(1, 0)), to_bytes, codecs.GzipCodec()]
        inner = codecs.ShardingCodec(chunk_shape=(2, 3), codecs=plain, index_location="start")
        nested = codecs.ShardingCodec(chunk_shape=(4, 6), codecs=[inner])
        checked = codecs.ShardingCodec(chunk_shape=(4, 6), codecs=[inner, codecs.Crc32cCodec()])
        for i, (serializer, around) in enumerate(
            [(inner, "auto"), (nested, None), (checked, "auto")]
        ):
            array = group.create_array(
                f"{dtype}{i}",
                shape=(11, 17),
                chunks=(8, 12),
                dtype=dtype,
                fill_value=fill,
                serializer=serializer,
                compressors=around,
            )
            array[3:, :14] = rng.integers(1000, size=(8, 14)).astype(dtype)
            expected[f'open("a.zarr/{dtype}{i}")[1:]'] = array[1:]
    assert_reads(riffle, expected)
    edit(riffle.folder / "a.zarr/i41/c/0/0", flip(0))
    riffle.run('print(sum(open("a.zarr/i41")))').fails(1, "i41/c/0/0", "checksum of its index")


@pytest.mark.quick
@pytest.mark.parametrize("version", [2, 3])
def test_groups_and_attributes(riffle, version):
    attributes = {
        "nan": float("nan"),
        "odd": [float("-inf"), 1],
        "large": 2**64 - 1,
        "huge": 10**30,
        "grid": [[1, 2], [3, 4]],
        "none": None,
        "mixed": [1, "é", [], [None]],
        "scales": [{"sets": [{"path": "g/x"}], "9" * 30: True}],
    }
    top = zarr.group(riffle.folder / "a.zarr", zarr_format=version, attributes=attributes)
    top.create_array("gone", data=np.arange(2))
    zarr.consolidate_metadata(top.store)
    shutil.rmtree(riffle.folder / "a.zarr/gone")
    top.create_array("g/x", data=np.arange(4))
    (riffle.folder / "a.zarr/notes").mkdir()
    (riffle.folder / "a.zarr/.DS_Store").touch()
    job = """
src = open("a.zarr/")
a = src.attrs
print(names=list(src), keys=list(a), x=src[a["scales"][0]["sets"][0]["path"]][:])
print(sub=open("a.zarr/g")["x"][1], one=open("a.zarr/g/x/")[2], has=["gone" in src, "g/x" in src])
print(nan=isnan(a["nan"]), odd=a["odd"] < 0, large=a["large"], huge=a["huge"], grid=a["grid"].shape)
print(none=a["none"] is None, mixed=a["mixed"], inner=list(a["scales"][0]))
create("out.h5").attrs.update(a)
"""
    result = riffle.run(job).ok()
    assert result.printed == {
        "names": ["g"],
        "keys": list(attributes),
        "x": [0, 1, 2, 3],
        "sub": 1,
        "one": 2,
        "has": [False, True],
        "nan": True,
        "odd": [True, False],
        "large": 2**64 - 1,
        "huge": 1e30,
        "grid": [2, 2],
        "none": True,
        "mixed": attributes["mixed"],
        "inner": ["sets", "9" * 30],
    }
    assert json.loads(result.attributes()["/", "scales"]) == attributes["scales"]
    riffle.run('open("a.zarr")["g/y"]').fails(1, "a.zarr has no /g/y")


@pytest.mark.parametrize("version", [2, 3])
def test_stores_of_xarray_are_joined_and_decoded(riffle, version):
    xr = pytest.importorskip("xarray")
    heat = np.array([[1.5, np.nan], [0.25, 3], [np.nan, -2], [0, 7]])
    days = np.arange("2001-02-27", "2001-03-03", dtype="M8[D]").astype("M8[ns]")
    whole = xr.Dataset(
        {"packed": (("time", "x"), heat), "marked": (("time", "x"), heat), "mask": ("x", [0, 1])},
        {"time": days, "x": [10.0, 20.0]},
    )
    encoding = {
        "packed": {"dtype": "i2", "scale_factor": 0.25, "_FillValue": -99},
        "marked": {"dtype": "f4", "_FillValue": -9.9e30},
    }
    for i, rows in enumerate([slice(0, 1), slice(1, 4)]):
        path = riffle.folder / f"{i}.zarr"
        whole.isel(time=rows).to_zarr(path, zarr_format=version, encoding=encoding)
    job = """
src = open("*.zarr")
print(packed=unpack(src["packed"]), marked=unpack(src["marked"]), mask=unpack(src["mask"]))
print(x=src["x"][:], day=decode_time(src["time"]).day, dims=src["packed"].scales)
"""
    printed = riffle.run(job, ranks=version - 1).ok().printed
    for name in "packed", "marked":
        np.testing.assert_array_equal(printed.pop(name), heat)
    assert printed == {
        "mask": [0, 1],
        "x": [10, 20],
        "day": [27, 28, 1, 2],
        "dims": ["/time", "/x"],
    }


def test_times_that_differ_only_in_their_epochs_are_joined(riffle):
    xr = pytest.importorskip("xarray")
    for year in 2001, 2002:
        days = np.arange(f"{year}-01-01", f"{year}-01-03", dtype="M8[D]").astype("M8[ns]")
        part = xr.Dataset({"v": (("site", "time"), np.eye(2))}, {"time": days, "site": [7, 8]})
        part.to_zarr(riffle.folder / f"{year}.zarr")
    job = 'src = open("*.zarr")\nprint(year=decode_time(src["time"]).year, site=src["site"][:])'
    assert riffle.run(job).ok().printed == {"year": [2001, 2001, 2002, 2002], "site": [7, 8]}


def test_single_cells_from_a_store(riffle, corpus):
    anndata = pytest.importorskip("anndata")
    cells = anndata.read_h5ad(corpus / "anndata_adata.h5ad")
    cells.write_zarr(riffle.folder / "in.zarr")
    cells.write_h5ad(riffle.folder / "in.h5ad")
    found = []
    for name in "in.h5ad", "in.zarr":
        params = {"input": name, "output": f"{name}.h5", "min_genes": 7, "min_cells": 9}
        riffle.run(JOBS / "single_cells.rf", params=params).ok()
        found.append(anndata.read_h5ad(riffle.folder / f"{name}.h5"))
    assert found[0].X.nnz and (found[0].X != found[1].X).nnz == 0
    assert found[0].obs.equals(found[1].obs[found[0].obs.columns])


# Bad input.


def make_store(riffle, **options):
    options = {"data": np.arange(1, 41), "chunks": (5,), "overwrite": True} | options
    return zarr.create_array(riffle.folder / "a.zarr", **options)


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def flip(at):
    return lambda old: old[:at] + bytes([old[at] ^ 1]) + old[at:][1:]


CHECKED = {"compressors": [zarr.codecs.Crc32cCodec()]}
STRINGS = {"data": np.array([*"abcdefghij"], "T"), "compressors": None}
DAMAGE = {
    "truncated": ({}, lambda old: old[:-3], "does not decode as zstd"),
    "empty": ({}, lambda old: b"", "is empty"),
    "short": ({"compressors": None}, lambda old: old[:-1], "has the wrong size"),
    "flipped": (CHECKED, flip(3), "fails its checksum"),
    "bomb": ({}, lambda old: numcodecs.Zstd().encode(bytes(1 << 24)), "does not decode as zstd"),
    "index": ({"shards": (20,)}, flip(-9), "fails the checksum of its index"),
    "truncated shard": ({"shards": (20,)}, lambda old: old[:-1], "may be truncated"),
    "tiny shard": ({"shards": (20,)}, lambda old: old[:9], "is shorter than its index"),
    "index first": (
        {"shards": {"shape": (20,), "index_location": "start"}},
        lambda old: old[:-1],
        "lies past its end",
    ),
    "string count": (STRINGS, flip(0), "does not hold 5 strings"),
    "string length": (STRINGS, flip(7), "reaches past its end"),
}


@pytest.mark.quick
@pytest.mark.parametrize("case", DAMAGE)
def test_damaged_chunks(riffle, case):
    options, change, cause = DAMAGE[case]
    make_store(riffle, **options)
    edit(riffle.folder / "a.zarr/c/1", change)
    riffle.run('create("out.h5")["x"] = open("a.zarr")[:]').fails(1, "a.zarr/c/1", cause)
    assert sorted(os.listdir(riffle.folder)) == ["a.zarr", "job.rf"]


def grid(*chunks):
    return {"name": "regular", "configuration": {"chunk_shape": chunks}}


def sharding(*codecs, chunk=1):
    settings = {"chunk_shape": [chunk], "codecs": codecs, "index_codecs": ["bytes"]}
    return {"name": "sharding_indexed", "configuration": settings}


FAULTS = [
    ({"codecs": ["bytes", {"name": "numcodecs.lzma"}]}, "codec 'numcodecs.lzma', which is not"),
    ({"codecs": ["zstd", "bytes"]}, "invalid 'codecs'"),
    ({"codecs": [reduce(lambda c, _: sharding(c), range(6), "bytes")]}, "nested too deeply"),
    ({"codecs": [sharding("bytes", chunk=2)]}, "do not divide"),
    ({"codecs": [sharding("bytes")], "chunk_grid": grid(2**40)}, "chunks in a shard"),
    ({"future": {"must_understand": True}}, "extension 'future'"),
    ({"storage_transformers": [{"name": "moved"}]}, "storage transformer 'moved'"),
    ({"data_type": "bfloat16"}, "data type 'bfloat16'"),
    ({"chunk_grid": {"name": "rectilinear"}}, "chunk grid 'rectilinear'"),
    ({"chunk_grid": grid(0)}, "invalid 'chunk_shape'"),
    ({"chunk_grid": grid(2**40)}, "chunks of more than 4 GiB"),
    ({"shape": [2**62]}, "larger than 2^62 bytes"),
    ({"shape": [10**16]}, "too large to go through"),
    ({"shape": [10**30]}, "invalid 'shape'"),
    ({"shape": [-1]}, "invalid 'shape'"),
    ({"shape": [1] * 9}, "more than 8 axes"),
    ({"fill_value": 2**63}, "invalid 'fill_value'"),
    ({"zarr_format": 4}, "invalid 'zarr_format'"),
]


@pytest.mark.quick
def test_bad_metadata(riffle):
    make_store(riffle)
    path = riffle.folder / "a.zarr/zarr.json"
    sound = json.loads(path.read_text())
    for change, cause in FAULTS:
        path.write_text(json.dumps(sound | change))
        riffle.run(SUM).fails(1, "a.zarr", cause)
    path.write_text(json.dumps(sound)[:-1])
    riffle.run(SUM).fails(1, "zarr.json that is not valid JSON")
    path.write_text("\ufeff" + json.dumps(sound | {"future": {"must_understand": False}}))
    assert riffle.run(SUM).ok().printed == {"n": 820}


@pytest.mark.quick
def test_a_broken_link_is_no_missing_chunk(riffle):
    make_store(riffle)
    (riffle.folder / "a.zarr/c/1").unlink()
    assert riffle.run(SUM).ok().printed == {"n": 820 - 40}
    (riffle.folder / "a.zarr/c/1").symlink_to("not-fetched")
    riffle.run(SUM).fails(1, "cannot open a.zarr/c/1")


def test_a_small_box_touches_only_its_chunks(riffle):
    array = make_store(riffle, data=None, shape=(10**8, 10**6), chunks=(10, 10), dtype="i4")
    array[20:30, 30:40] = 1
    for key in "c/2/4", "c/3":  # whoever looked at these would fail
        (riffle.folder / "a.zarr" / key).symlink_to(os.path.basename(key))
    result = riffle.run('print(n=sum(open("a.zarr")[15:25, 28:33]))').ok()
    assert result.printed == {"n": 15} and result.stage_bytes("decode") == 400


def test_threads_share_the_chunks_across_rows(riffle):
    values = np.zeros((50, 90, 200), ">i4,>f8")
    values["f0"] = values["f1"] = np.arange(values.size).reshape(values.shape)
    make_store(riffle, data=values, chunks=(40, 35, 70), zarr_format=2)
    result = riffle.run('create("out.npy")[...] = open("a.zarr")[:]', "--threads", 3).ok()
    assert (np.load(riffle.folder / "out.npy") == values).all()
    assert result.stage_bytes("decode") == 18 * 40 * 35 * 70 * values.itemsize


def test_outputs_stay_out_of_input_stores(riffle):
    zarr.group(riffle.folder / "a.zarr").create_array("g/x", data=np.arange(4))
    (riffle.folder / "link").symlink_to("a.zarr/g")
    for source, output in ("a.zarr", "a.zarr/out.h5"), ("a.zarr/g", "link/x/c/out.h5"):
        job = f'create("{output}")["n"] = len(open("{source}"))'
        riffle.run(job, "--overwrite").fails(2, "is also an input")
    job = 'create("a.zarr")["x"] = open("link/x")[:]'
    riffle.run(job, "--overwrite").fails(2, "is also an input")


# Changes.


def rewrite(chunks):
    edit(chunks / "0", lambda old: old)


def replace_with_older(chunks):
    for path in chunks.iterdir():
        os.link(chunks.parent / "older", chunks.parent / "moving")
        os.replace(chunks.parent / "moving", path)


@pytest.mark.parametrize("change", [rewrite, replace_with_older, shutil.rmtree])
def test_chunks_that_change_during_a_run(riffle, change):
    array = make_store(riffle, data=None, shape=(200 << 24,), chunks=(1 << 24,), dtype="u1")
    array[0] = 1
    chunks = riffle.folder / "a.zarr/c"
    shutil.copy(chunks / "0", chunks.parent / "older")
    for i in range(1, 200):
        os.link(chunks / "0", chunks / str(i))
    job = 'create("out.h5")["y"] = sum(sin(open("a.zarr").astype(float64)))'
    with Background(riffle, Setup(), job) as run:
        run.wait_for_output()
        run.signal(signal.SIGSTOP)
        change(chunks)
        run.signal(signal.SIGCONT)
        run.result().fails(1, "a.zarr", "was changed during the run")
    assert sorted(os.listdir(riffle.folder)) == ["a.zarr", "job.rf"]


def test_a_checkpoint_notices_a_changed_chunk(riffle):
    make_store(riffle, compressors=None)
    job = 'create("out.h5")["y"] = cumsum(open("a.zarr"))'
    options = "--checkpoint", "saved", "--batch-rows", 4, "--overwrite"
    stop = {"RIFFLE_STOP_AFTER": 3}
    riffle.run(job, *options, env=stop).fails(75)
    assert riffle.run(job, *options, ranks=2).ok().datasets()["/y"][-1] == 820
    riffle.run(job, *options, env=stop).fails(75)
    edit(riffle.folder / "a.zarr/c/0", flip(0))
    riffle.run(job, *options).fails(2, "the input a.zarr/ has changed")


def test_a_round_has_a_bounded_number_of_tiny_chunks(riffle):
    """Each costs a system call, and signals are obeyed between rounds."""
    zarr.create_array(
        riffle.folder / "a.zarr", shape=(2**16,), chunks=(1,), dtype="i1", fill_value=1
    )
    result = riffle.run(SUM, "--threads", 1).ok()
    assert result.printed == {"n": 2**16}
    assert result.report["passes"][0]["ranks"][0]["rounds"] >= 4
