"""Chunks, compression, stored types and shards in outputs, as h5py and h5dump read them."""

import re
import shutil
import subprocess
import threading
import time

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup
from wrappers import after, in_shell, with_private_mounts

quick = pytest.mark.quick
ROWS = 1000
OPEN = 'src = open("in.h5")\n'
SETUPS = as_params(
    Setup(threads=3),
    Setup(threads=2, batch_rows=7),
    Setup(ranks=2, threads=2, batch_rows=170),
    Setup(ranks=3, batch_rows=11),
    cuda_setup(rows=ROWS),
    cuda_setup(2, ROWS),
)
ALONE_AND_TOGETHER = as_params(Setup(), Setup(ranks=3, batch_rows=90))


def write_numbers(riffle):
    rng = np.random.default_rng(0)
    data = {
        "line": np.arange(ROWS) // 3,
        "noise": rng.integers(0, 256, (ROWS, 9), np.uint8),
        "cube": rng.integers(0, 9, (ROWS, 5, 7)).astype(np.float32),
        "keep": rng.random(ROWS) < np.repeat([0.9, 0, 0.05, 1], ROWS // 4),
    }
    riffle.write("in.h5", **data)
    return data


def assert_same(got, wanted, name=""):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
    if wanted.dtype.names:
        for field in wanted.dtype.names:
            assert_same(got[field], wanted[field], f"{name}.{field}")
    else:
        np.testing.assert_array_equal(got, wanted, name)


def assert_dumps(path):
    if shutil.which("h5dump"):
        dump = subprocess.run(["h5dump", path], capture_output=True, check=False)
        assert (dump.returncode, dump.stderr) == (0, b"")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != "job.rf")


@pytest.mark.parametrize("setup", SETUPS)
def test_any_chunk_shape_with_any_batches(riffle, setup):
    data = write_numbers(riffle)
    shapes = {
        "line": [(1,), (16,), (333,), (ROWS,)],
        "noise": [(50, 9), (64, 4), (3, 1)],
        "cube": [(10, 5, 7), (37, 2, 3), (400, 5, 1)],
    }
    job, wanted = OPEN + 'out = create("out.h5")\n', {}
    for source, all_chunks in shapes.items():
        for i, chunks in enumerate(all_chunks):
            how = ["compression='gzip'", "compression='lzf', shuffle=True", "shuffle=False"][i % 3]
            for kind, rows in ("all", "[:]"), ("kept", "[src['keep'][:]]"):
                name = f"{kind}/{source}{i}"
                job += f"out.create_dataset('{name}', data=src['{source}']{rows}, "
                job += f"chunks={chunks}, {how})\n"
                values = data[source] if kind == "all" else data[source][data["keep"]]
                wanted[name] = values, tuple(np.minimum(chunks, values.shape))
    setup.run(riffle, job).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        for name, (values, chunks) in wanted.items():
            assert_same(file[name][()], values, name)
            assert file[name].chunks == chunks


@quick
@pytest.mark.parametrize(
    ("codec", "filter_id"), [("gzip", 1), ("lzf", 32000), ("lz4", 32004), ("zstd", 32015)]
)
def test_each_codec_is_read_by_others(riffle, codec, filter_id):
    if codec in ("lz4", "zstd"):
        pytest.importorskip("hdf5plugin")
    result = riffle.run(f"""out = create("out.h5", compression="{codec}")
out["steps"] = arange(300000) // 100
out["noise"] = default_rng(0).integers(0, 256, 5000).astype(uint8)
out["again"] = default_rng(0).integers(0, 256, 5000).astype(int64)
out["none"], out["thin"], out["one"] = zeros((0, 3)), zeros((4, 0)), 7
""").ok()
    assert result.stage_bytes("encode") > 10 * result.stage_bytes("write") > 0
    with h5py.File(riffle.folder / "out.h5") as file:
        steps = file["steps"]
        assert steps.chunks == (131072,) and steps.id.get_create_plist().get_filter_by_id(filter_id)
        assert steps.id.get_storage_size() < steps.nbytes / 10
        assert_same(steps[()], np.arange(300000) // 100)
        assert file["noise"].id.get_storage_size() == 5000 + 4  # as it is, and a checksum
        np.testing.assert_array_equal(file["noise"], file["again"])
        assert (file["none"].shape, file["thin"].shape, file["one"][()]) == ((0, 3), (4, 0), 7)


def test_a_very_wide_row_is_cut_into_chunks(riffle):
    job = 'create("out.h5", compression="gzip")["x"] = zeros((2, 3, 300000)) + arange(300000)'
    riffle.run(job).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert file["x"].chunks == (1, 1, 131072)
        assert (file["x"][()] == np.arange(300000)).all()


def test_compressing_stays_within_the_budget(riffle):
    job = 'create("out.h5", compression="lzf")["x"] = arange(30_000_000) // 1000'
    result = riffle.run(job, "--memory", "24M", "--threads", 2, "--no-sync").ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert_same(file["x"][::99991], np.arange(0, 30_000_000, 99991) // 1000)
    small = riffle.run(job.replace("30_000_000", "3"), "--overwrite").ok()
    peaks = [run.report["ranks"][0]["peak_resident_bytes"] for run in (result, small)]
    assert peaks[0] - peaks[1] < 32 << 20


def test_a_chunk_that_cannot_fit_names_enough_memory(riffle):
    job = """out = create("out.h5")
out.create_dataset("x", data=arange(6_000_000), chunks=(3_000_000,), compression="lzf")"""
    refused = riffle.run(job, "--memory", "16M").fails(1)
    assert names_in(riffle.folder) == []
    riffle.run(job, "--memory", re.search(r"--memory (\d+M)", refused.stderr)[1], "--no-sync").ok()


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_disk_that_fills_with_chunks(riffle, ranks):
    (riffle.folder / "disk").mkdir()
    job = 'create("disk/out.h5", compression="lzf")["x"] = default_rng(0).random(2_000_000)'
    if ranks == 1:
        wrapper = with_private_mounts(after("mount -t tmpfs -o size=2m tmpfs disk"))
        wrapper += in_shell('"$@"; code=$?; ls -A disk; exit $code')
    else:
        wrapper = after("trap '' XFSZ && ulimit -f 6000")
    result = riffle.run(job, "--batch-rows", 50000, wrapper=wrapper, ranks=ranks)
    result.fails(1, "disk/out.h5", "No space left" if ranks == 1 else "File too large")
    assert result.stderr.count("error:") == 1
    assert result.stdout == "" and names_in(riffle.folder / "disk") == []


@pytest.mark.parametrize("setup", ALONE_AND_TOGETHER)
def test_a_fault_while_chunks_are_under_way(riffle, setup):
    write_numbers(riffle)
    job = """out = create("out.h5", compression="gzip", shards=2)
out.create_dataset("x", data=arange(300)[src["line"][:]], chunks=(7,))"""
    setup.run(riffle, OPEN + job).fails(1, "row 900")
    assert names_in(riffle.folder) == ["in.h5"]


def write_typed(riffle):
    rng = np.random.default_rng(1)
    colour = h5py.enum_dtype({"red": 0, "green": 1, "blue": 300}, basetype=">i2")
    inner = np.dtype([("a", ">f4"), ("tag", "S3", (2,))])
    padded = np.dtype(
        {
            "names": ["id", "flag", "inner", "colour", "grid"],
            "formats": ["<i8", "?", (inner, (2,)), colour, (">u2", (2, 3))],
            "offsets": [48, 1, 4, 26, 30],
            "itemsize": 64,
        }
    )
    words = np.array(["", "a", "größe", "a longer one"], object)[rng.integers(0, 4, ROWS)]
    table = np.zeros(ROWS, padded)
    table["id"], table["flag"] = np.arange(ROWS), rng.random(ROWS) < 0.5
    table["inner"]["a"], table["colour"] = rng.random((ROWS, 2)), rng.choice([0, 1, 300], ROWS)
    table["inner"]["tag"] = rng.choice([b"", b"x", b"xyz"], (ROWS, 2, 2))
    table["grid"] = rng.integers(0, 60000, (ROWS, 2, 3))
    notes = np.zeros(ROWS, [("n", ">i4"), ("text", h5py.string_dtype()), ("x", "f8")])
    notes["n"], notes["text"], notes["x"] = np.arange(ROWS), words, rng.random(ROWS)
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["table"], file["notes"], file["big"] = (
            table,
            notes,
            rng.random((ROWS, 2)).astype(">f8"),
        )
        file["wide"] = np.stack([table, table[::-1]], axis=1).astype(padded)
        file["fixed"] = np.char.encode(words.astype(str)).astype(h5py.string_dtype(length=14))
        file.create_dataset("words", data=words, dtype=h5py.string_dtype())
        file.create_dataset("colour", data=table["colour"], dtype=colour)
        spaced, narrow = h5py.h5t.C_S1.copy(), h5py.h5t.STD_I32BE.copy()
        spaced.set_size(5)
        spaced.set_strpad(h5py.h5t.STR_SPACEPAD)
        narrow.set_precision(20)
        for name, stored, values in [
            (b"spaced", spaced, table["inner"]["tag"][:, 0, 0].copy()),
            (b"narrow", narrow, np.arange(ROWS, dtype="i4") - 500),
        ]:
            dataset = h5py.h5d.create(file.id, name, stored, h5py.h5s.create_simple((ROWS,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return table


@pytest.mark.parametrize("setup", SETUPS)
def test_filtered_datasets_keep_their_types(riffle, setup):
    keep = write_typed(riffle)["flag"]
    job = """keep = src["table"]["flag"]
flat, packed = create("flat.h5"), create("packed.h5", compression="gzip")
cut = create("cut.h5", shards=4)
for name, d in src.items():
    flat[name], packed[name], cut[name] = d[keep], d[keep], d[keep]
packed.create_dataset("tiles", data=src["wide"][keep], chunks=(9, 1), shuffle=True)
flat["made"] = record(id=src["table"]["id"], word=src["words"], tag=src["fixed"])[keep]
flat["subset"] = src["table"][["colour", "id"]]
"""
    setup.run(riffle, OPEN + job).ok()
    with h5py.File(riffle.folder / "in.h5") as source:
        for path in "flat.h5", "packed.h5", "cut.h5":
            assert_dumps(riffle.folder / path)
            with h5py.File(riffle.folder / path) as file:
                for name, dataset in source.items():
                    assert file[name].id.get_type() == dataset.id.get_type(), (path, name)
                    assert_same(file[name][()], dataset[()][keep], f"{path} {name}")
        with h5py.File(riffle.folder / "packed.h5") as file:
            assert_same(file["tiles"][()], source["wide"][()][keep])
        with h5py.File(riffle.folder / "flat.h5") as file:
            assert file["subset"].dtype.itemsize == 10
            assert_same(file["subset"]["colour"], source["colour"][()])
            assert_same(file["made"]["word"], source["words"][()][keep])
            assert_same(file["made"]["tag"], source["fixed"][()][keep])


SHARDED = (
    OPEN
    + """out = create("out%.h5", shards=3, compression=param("compression", "") or None)
out["line"], out["in/100%"] = src["line"], src["cube"]
out["kept"] = src["noise"][src["keep"][:]]
out["few"], out["small"], out["none"] = arange(2), arange(50), zeros(0)
out["total"] = sum(src["line"])
out["in"].attrs["note"] = "hello"
"""
)
SHARDS = [f"out%.{i}-of-3.h5" for i in range(3)]


@pytest.mark.parametrize("compression", ["", "gzip"])
@pytest.mark.parametrize("setup", [SETUPS[1], SETUPS[2], SETUPS[5]])
def test_shards_open_alone_and_together_in_any_folder(riffle, setup, compression):
    data = write_numbers(riffle)
    wanted = {"line": data["line"], "in/100%": data["cube"], "kept": data["noise"][data["keep"]]}
    wanted |= {"few": np.arange(2), "small": np.arange(50), "none": np.zeros(0)}
    setup.run(riffle, SHARDED, params={"compression": compression}).ok()
    assert names_in(riffle.folder) == ["in.h5", *SHARDS, "out%.h5"]
    moved = riffle.folder / "moved"
    moved.mkdir()
    for index, path in enumerate([*SHARDS, "out%.h5"]):
        (riffle.folder / path).rename(moved / path)
        assert_dumps(moved / path)
        with h5py.File(moved / path) as file:
            assert file["total"][()] == data["line"].sum() and file["in"].attrs["note"] == "hello"
            assert file.attrs["riffle_job"] == SHARDED
            assert file["line"].is_virtual == (index == 3)
            for name, values in wanted.items():
                assert_same(file[name][()], [*np.array_split(values, 3), values][index], name)


@quick
@pytest.mark.parametrize("setup", ALONE_AND_TOGETHER)
class TestShardsAreOutputs:
    def test_an_existing_one_needs_overwrite(self, riffle, setup):
        write_numbers(riffle)
        (riffle.folder / SHARDS[1]).write_text("earlier")
        setup.run(riffle, SHARDED).fails(1, SHARDS[1], "--overwrite")
        assert names_in(riffle.folder) == ["in.h5", SHARDS[1]]
        for _ in range(2):
            setup.run(riffle, SHARDED, "--overwrite").ok()
            assert names_in(riffle.folder) == ["in.h5", *SHARDS, "out%.h5"]

    def test_an_input_cannot_be_one(self, riffle, setup):
        riffle.write(SHARDS[2], x=[1])
        job = f'create("out%.h5", shards=3)["x"] = open("{SHARDS[2]}")["x"]'
        setup.run(riffle, job, "--overwrite").fails(2, SHARDS[2], "input")

    def test_one_that_cannot_take_its_name_undoes_the_others(self, riffle, setup):
        for name in SHARDS[0], "out%.h5":
            (riffle.folder / name).write_text("earlier")

        def obstruct():
            deadline = time.monotonic() + 60
            while not list(riffle.folder.glob(".out%.h5*")) and time.monotonic() < deadline:
                time.sleep(0.001)
            (riffle.folder / SHARDS[2]).mkdir()

        obstacle = threading.Thread(target=obstruct)
        obstacle.start()
        job = 'create("out%.h5", shards=3)["x"] = arange(9) + sum(sin(arange(20_000_000)))'
        result = riffle.run(job, "--overwrite", "--threads", 1, ranks=setup.ranks)
        obstacle.join()
        result.fails(1, SHARDS[2])
        assert names_in(riffle.folder) == [SHARDS[0], SHARDS[2], "out%.h5"]
        assert {(riffle.folder / name).read_text() for name in (SHARDS[0], "out%.h5")} == {
            "earlier"
        }


@quick
def test_explain_tells_how_datasets_are_stored(riffle):
    job = """out = create("out.h5", shards=2, compression="gzip", compression_opts=1)
out["x"] = record(a=arange(5), b=ones(5))"""
    text = riffle.explain(job).ok().stdout
    assert "/x in out.h5 (2 shards), field 2 of 2, in chunks with gzip level 1" in text


@pytest.mark.quick
@pytest.mark.parametrize("syncing", [[], ["--no-sync"]], ids=["synced", "unsynced"])
def test_threads_fill_one_file_side_by_side(riffle, syncing):
    """The pieces are large enough to be mapped, and share pages with their neighbours."""
    job = """out, i = create("out.h5"), arange(5_000_001)
out["a"], out["b"], out["c"] = i, (i % 251).astype(uint8), (i * 3).astype(int32)"""
    found = riffle.run(job, "--threads", 8, "--batch-rows", 700_001, *syncing).ok().datasets()
    i = np.arange(5_000_001)
    for name, expected in {"/a": i, "/b": i % 251, "/c": i * 3}.items():
        assert np.array_equal(found[name], expected), name
