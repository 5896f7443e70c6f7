"""Parquet and Arrow: files in and out, nulls, many files, the command, and other libraries."""

import decimal
import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

pa = pytest.importorskip("pyarrow")

import pyarrow.parquet as pq  # noqa: E402

import riffle as rf  # noqa: E402
from harness import BUILD  # noqa: E402
from random_tables import plain, random_table, store  # noqa: E402
from setups import Setup, as_params, cuda_setup  # noqa: E402

COMMAND = {
    "program": BUILD / "python/_riffle_command.py",
    "wrapper": [sys.executable],
    "env": {"PYTHONPATH": BUILD / "python"},
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(path="in.parquet", group=None, **columns):
    pq.write_table(pa.table(columns), path, group)
    return rf.open(path)


def written(table, path="out.parquet", **options):
    with rf.create(path, overwrite=True, **options) as out:
        out[...] = table
    return pq.read_table(path) if path.endswith("parquet") else pa.ipc.open_file(path).read_all()


@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.quick), *range(1, 16)])
def test_random_tables_go_in_and_out(seed):
    rng = np.random.default_rng(seed)
    rows = (300, 30, 1, 0)[seed % 7 % 4]
    table = random_table(rng, rows, 6)
    store(rng, table, "in.data")
    columns, mask, order = plain(table), rng.random(rows) < 0.5, rng.permutation(rows)

    def check(result, numbers):
        result.validate(full=True)
        assert plain(result) == {k: [values[i] for i in numbers] for k, values in columns.items()}

    batches = pa.Table.from_batches(table.to_batches(13), table.schema)
    t, in_memory = rf.open("in.data"), rf.asarray(batches if seed % 2 else table)
    check(pa.table(t), range(rows))
    check(written(t[mask]), np.flatnonzero(mask))
    check(pa.table(in_memory[order].persist() if seed % 3 else in_memory[order]), order)
    joined = np.concatenate([t[1::3], in_memory])
    check(written(joined, "out.arrow"), [*range(1, rows, 3), *range(rows)])


def test_public_files_equal_pyarrow(formats):
    paths = sorted(formats.glob("*.parquet"))
    assert paths
    for path in paths:
        assert plain(pa.table(rf.open(path))) == plain(pq.read_table(path)), path


def test_types_in_numpy():
    t = saved(
        day=pa.array([1, None], pa.date32()),
        when=pa.array([5, None], pa.timestamp("us", "Asia/Tokyo")),
        price=[decimal.Decimal("1.10"), None],
        xy=pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2)),
        point=[{"name": "é", "raw": b"a\0"}, {"name": "", "raw": b""}],
        tags=[["a", "bc"], []],
    )
    got = t.compute()
    np.testing.assert_equal(got["day"], np.array([1, "NaT"], "M8[D]"), strict=True)
    np.testing.assert_equal(got["when"], np.array([5, "NaT"], "M8[us]"), strict=True)
    np.testing.assert_equal(got["price"], [1.1, np.nan])
    np.testing.assert_equal(got["xy"], np.int8([[1, 2], [3, 4]]), strict=True)
    assert got["point"].tolist() == [("é", b"a\0"), ("", b"")]
    assert [row.tolist() for row in got["tags"]] == t["tags"].tolist() == [["a", "bc"], []]
    assert t[0]["tags"].tolist() == t[0].compute()["tags"].tolist() == ["a", "bc"]
    assert written(t.persist()).schema.field("when").type == pa.timestamp("us", "UTC")
    assert pickle.loads(pickle.dumps(t["tags"])).lengths.tolist() == [2, 0]


@pytest.mark.quick
def test_nulls_fail_until_they_are_filled_or_dropped():
    t = saved(n=pa.array([1, None, 3], pa.uint8()), s=["a", "b", None], r=[[1, None], None, [2]])
    uses = {"n": t["n"].sum(), "s": t["s"] == "a", "r": t["r"].sum(axis=1)}
    for name, use in [*uses.items(), ("n", rf.is_null(t["n"] + 1))]:
        with pytest.raises(ValueError, match=f"column '{name}' has a null, which fill_null"):
            use.compute()
    assert t["n"].is_null().tolist() == [False, True, False]
    assert int(t["n"][~t["n"].is_null()].sum()) == int(t[[0, 2]]["n"].sum()) == 4
    np.testing.assert_equal(t["n"].fill_null(9).compute(), np.uint8([1, 9, 3]), strict=True)
    np.testing.assert_equal(rf.fill_null(t["n"], np.nan).compute(), [1, np.nan, 3])
    assert t["r"].fill_null([]).fill_null(7).tolist() == [[1, 7], [], [2]]
    assert t[["n", "s"]].fill_null({"n": 0, "s": "?"})[::-1].tolist() == [
        (3, "?"),
        (0, "b"),
        (1, "a"),
    ]
    with pytest.raises(OverflowError):
        t["n"].fill_null(-1)


def test_what_cannot_be_read_is_named_and_the_rest_reads():
    t = saved(deep=[[[1]], []], n=[1, 2], big=[decimal.Decimal(10**30), 1])
    assert t["n"].tolist() == [1, 2]
    with pytest.raises(Exception, match="column 'deep' of .*in.parquet holds lists inside lists"):
        t["deep"]
    with pytest.raises(OverflowError, match="column 'big' .* int64 cannot hold"):
        t["big"].compute()
    times = pa.array([np.datetime64("9999-12-31", "ms")])
    pq.write_table(pa.table({"t": times}), "old.parquet", use_deprecated_int96_timestamps=True)
    with pytest.raises(OSError, match="INT96 time outside"):
        rf.open("old.parquet")["t"].compute()


def test_files_may_differ():
    saved("0.parquet", a=np.int8([1]), b=[2], t=np.array([1], "M8[ms]"), clash=["x"], e=[None])
    saved("1.parquet", t=np.array([1], "M8[us]"), b=[0.5], a=np.uint8([200]), clash=[1], e=["y"])
    saved("2.parquet", a=np.int8([3]), new=[True])
    t = rf.open("*.parquet")
    assert plain(pa.table(t[["a", "b", "t", "e", "new"]])) == {
        "a": [1, 200, 3],
        "b": [2.0, 0.5, "nan"],
        "t": [1000, 1, None],
        "e": [None, "y", None],
        "new": [None, None, True],
    }
    with pytest.raises(Exception, match="holds strings, but in .*1.parquet it holds int64"):
        t["clash"].compute()


def test_a_folder_of_partitions(tmp_path):
    for folder, x in (
        ("y=9/k=007", 1),
        ("y=10/k=a%2Fb", 2),
        ("y=10/k=__HIVE_DEFAULT_PARTITION__", 3),
    ):
        (tmp_path / "table" / folder).mkdir(parents=True)
        saved(f"table/{folder}/part", x=[x])
    (tmp_path / "table/_SUCCESS").touch()
    assert plain(pa.table(rf.open("table/"))) == {
        "x": [1, 3, 2],
        "y": [9, 10, 10],
        "k": ["007", None, "a/b"],
    }
    (tmp_path / "table/_delta_log").mkdir()
    with pytest.raises(Exception, match="Delta Lake"):
        rf.open("table")


@pytest.fixture
def decoded(monkeypatch):
    """The column and row group of each stream that is opened."""
    from _riffle_tables.parquet import ParquetFile

    opened, read = [], ParquetFile.read

    def noting(self, column, group, rows):
        opened.append((*column, group))
        return read(self, column, group, rows)

    monkeypatch.setattr(ParquetFile, "read", noting)
    return opened


def test_only_what_is_needed_is_decoded_and_once(decoded):
    x = np.arange(1_000_000)
    t = saved(group=300_000, key=x, x=x / 2, unused=x)
    assert float(t["x"][t["key"] < 1000].sum()) == 999 * 250
    assert sorted(decoded) == [("key", 0), ("key", 1), ("key", 2), ("key", 3), ("x", 0)]


@pytest.mark.parametrize("memory", ["3M", "1G"])
def test_small_row_groups_are_read_together(decoded, memory):
    x = np.arange(150_000)
    names = pa.array([None, *map(str, range(150))]).take(x // 1000 + x % 2)
    lists = pa.ListArray.from_arrays(np.arange(len(x) + 1) // 2, x[::2])
    t = saved(group=700, x=x, names=names, lists=lists)
    with rf.configure(memory=memory, threads=3):
        for name, column in ("x", pa.array(x)), ("names", names), ("lists", lists):
            assert pa.array(t[name]).equals(column)
    assert max(group for _, group in decoded) == len(x) // 2100


def test_strings_are_measured_once_until_they_change(decoded):
    for names in ["a", None, "b\0"], ["a", "longer", "b"]:
        column = names * 20_000
        t = saved(s=column)
        time.sleep(0.02)  # a file that is new may yet change unseen
        for _ in range(2):
            decoded.clear()
            assert pa.table(t)["s"].to_pylist() == column
    assert decoded == [("s", 0)]


def test_one_large_row_group_in_little_memory(riffle):
    x = np.arange(3_000_000)
    pq.write_table(pa.table({"x": x}), "in.parquet", len(x), "2.6", False)
    job = 't = open("in.parquet"); print(steps=sum(diff(t["x"])), last=t["x"][-1])'
    result = riffle.run(job, "--memory", "16M", "--threads", 4, **COMMAND).ok()
    assert result.printed == {"steps": len(x) - 1, "last": len(x) - 1}


def test_many_columns_in_little_memory_are_decoded_once(decoded, tmp_path):
    x = np.arange(150_000)
    names = pa.array(["a", None, "bc"]).take(x % 3).dictionary_encode()
    t = saved(names=names, **{f"x{i}": x + i for i in range(12)})
    with rf.configure(memory="16M", threads=2):
        *sums, nulls = rf.compute(
            *(t[f"x{i}"].sum() for i in range(12)), t["names"].is_null().sum()
        )
    assert sums == [(x + i).sum() for i in range(12)] and nulls == len(x) // 3
    assert sorted(name for name, _ in decoded if name != "names") == sorted(t.dtype.names[1:])
    assert not [fd for fd in Path("/proc/self/fd").iterdir() if tmp_path in fd.resolve().parents]


def test_threads_write_the_file_that_pyarrow_would(tmp_path):
    from _riffle_tables.writing import Writing, write_parquet

    table = random_table(np.random.default_rng(3), 300, 6)
    pq.write_table(table, "alone.parquet", 37, write_page_checksum=True)
    how = Writing(None, None, 4, 2**30, is_cancelled=lambda: False)
    with pytest.raises(InterruptedError):
        write_parquet(
            b"threads.parquet", table.to_reader(37), how._replace(is_cancelled=lambda: True)
        )
    with pytest.raises(OSError, match="No space left"):
        write_parquet(b"/dev/full", pa.table({"x": np.arange(10**4)}).to_reader(), how)
    write_parquet(b"threads.parquet", table.to_reader(37), how)
    assert (tmp_path / "threads.parquet").read_bytes() == (tmp_path / "alone.parquet").read_bytes()


def test_columns_options_and_metadata(tmp_path):
    x = rf.arange(10)
    with rf.create("out.parquet", compression="zstd", compression_opts=3) as out:
        out.create_dataset("x", data=x, chunks=4).attrs["units"] = "m"
        out["name"], out["rows"] = x.astype(str), rf.ragged(x, lengths=[0, 2] * 5)
        out["hour"] = x.astype("M8[h]")
        out.attrs["limits"] = [1, 2]
        with pytest.raises(ValueError, match="equally long"):
            out["short"] = x[:3]
    file = pq.ParquetFile("out.parquet")
    assert file.num_row_groups == 3 and file.metadata.row_group(0).column(0).compression == "ZSTD"
    assert file.schema_arrow.field("x").metadata == {b"units": b"m"}
    assert file.metadata.metadata[b"limits"].replace(b" ", b"") == b"[1,2]"
    assert rf.open("out.parquet").attrs["riffle_version"] == rf.__version__
    columns = plain(file.read())
    assert columns["name"][9] == "9" and columns["rows"][:2] == [[], [0, 1]]
    assert columns["hour"][1] == 3_600_000
    with pytest.raises(ValueError, match="equally long"), rf.create("bad.parquet") as out:
        out["a"], out["b"] = x, x[x > 3]
    assert [path.name for path in tmp_path.iterdir()] == ["out.parquet"]


JOB = """t = open("in.parquet")
create("out.parquet")[...] = t[t["key"] % 3 > 0]
print(total=sum(t["key"]))"""


@pytest.mark.parametrize(
    "setup",
    as_params(Setup(threads=4), Setup(3, batch_rows=50), cuda_setup(), cuda_setup(2, rows=400)),
)
def test_the_command_reads_and_writes_a_table(riffle, setup):
    table = random_table(np.random.default_rng(1), 400, 8)
    table = table.append_column("key", pa.array(range(400)))
    pq.write_table(table, "in.parquet", 37)
    assert setup.run(riffle, JOB, **COMMAND).ok().printed == {"total": 79800}
    wanted = {k: [v for i, v in enumerate(column) if i % 3] for k, column in plain(table).items()}
    assert plain(pq.read_table("out.parquet")) == wanted


def test_describe_names_lists_and_counts_nulls(riffle):
    saved(n=[1, None, 3], none=pa.array([None] * 3, pa.bool_()), tags=[["a"], [], None])
    assert "tags: list of string" in riffle.command("describe", "in.parquet", **COMMAND).ok().stdout
    text = riffle.command("describe", "in.parquet", "/", **COMMAND).ok().stdout
    assert "count 3  nulls 1\n  min 1  max 3  mean 2 " in text and "count 3  nulls 3" in text


def test_damage_fails_and_leaves_nothing(riffle, tmp_path):
    table = pa.table({"key": np.arange(100_000)})
    pq.write_table(table, "in.parquet", 50_000, write_page_checksum=True)
    whole = (tmp_path / "in.parquet").read_bytes()
    for size in 0, 4, len(whole) - 1:
        (tmp_path / "in.parquet").write_bytes(whole[:size])
        with pytest.raises(OSError, match="cannot open .*in.parquet: .*Parquet"):
            rf.open("in.parquet")
    place = len(whole) * 3 // 4
    (tmp_path / "in.parquet").write_bytes(whole[:place] + b"damage" + whole[place + 6 :])
    result = riffle.run(JOB, ranks=2, **COMMAND)
    result.fails(1, "cannot read column 'key' of in.parquet", "checksum")
    assert {path.name for path in tmp_path.iterdir()} == {"in.parquet", "job.rf"}


def test_each_route_names_what_it_lacks(riffle, tmp_path):
    saved(key=[1])
    for job in JOB, 'create("out.parquet")["x"] = arange(3)':
        riffle.run(job).fails(1, "riffle-engine[parquet]", "python -m riffle")
    (tmp_path / "pyarrow.py").write_text("raise ImportError('none here')")
    without = COMMAND | {"env": {"PYTHONPATH": f"{tmp_path}:{BUILD / 'python'}"}}
    riffle.run(JOB, **without).fails(1, "need pyarrow (none here)", "riffle-engine[parquet]")
    assert riffle.run("print(n=sum(arange(4)))", **without).ok().printed == {"n": 6}


def test_submit_starts_the_same_command(riffle):
    (riffle.folder / "job.rf").write_text("print(1)")
    script = riffle.command("submit", "job.rf", "--dry-run", "--mpi", "pmix", **COMMAND).ok().stdout
    words = script.split(" run -- ")[0].split()[-2:]
    assert words[0] == sys.executable
    assert subprocess.check_output([*words, "--version"]).startswith(b"riffle ")


def test_other_libraries():
    pd, pl, duckdb = map(pytest.importorskip, ("pandas", "polars", "duckdb"))
    columns = {"n": [1, 2, 3], "s": ["a", None, "a long string, beyond a view's own bytes"]}
    frame = pd.DataFrame(columns, index=[7, 5, 6])
    for table in frame, pl.DataFrame(columns), duckdb.from_arrow(pa.table(columns)):
        assert plain(pa.table(rf.asarray(table))) == columns
    t = rf.asarray(pl.DataFrame(columns))
    kept = t[t["n"] > 1]
    assert pl.DataFrame(kept).to_dict(as_series=False) == {k: v[1:] for k, v in columns.items()}
    assert duckdb.sql("select sum(n), count(s) from kept").fetchall() == [(5, 1)]
    assert pl.Series(pickle.loads(pickle.dumps(kept))["n"] * 2).to_list() == [4, 6]
    assert pa.table({"s": rf.asarray(frame["s"])})["s"].to_pylist() == columns["s"]
    large = rf.asarray(pd.Series([2**60 + 1, None], dtype="Int64"))
    assert large.fill_null(0).tolist() == [2**60 + 1, 0]
    pd.DataFrame({"bins": pd.interval_range(0, 2)}).to_parquet("bins.parquet")
    assert rf.open("bins.parquet")["bins"]["right"].tolist() == [1, 2]
    assert rf.asarray(pa.array([[1], [2, 3]])).sum(axis=1).tolist() == [1, 5]
    with pytest.raises(OSError, match="column 's' has a null"):
        pa.chunked_array(t["s"] == "a")


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.filterwarnings("ignore:The data type")
def test_binary_keeps_its_bytes_in_other_formats(version):
    zarr = pytest.importorskip("zarr")
    blobs = [b"\xffa\0b", b"c\0\0", b"\0", b""]
    t = saved(blob=blobs, name=[b"a", "é".encode(), b"", b"c"])
    assert [t["blob"][i] for i in range(-4, 0)] == blobs
    with rf.create("out.zarr", zarr_format=version) as out:
        out["blob"], out["name"] = t["blob"], t["name"].asstr()
    assert zarr.open("out.zarr")["blob"][:].tolist() == blobs
    assert zarr.open("out.zarr")["name"][:].tolist() == ["a", "é", "", "c"]
    assert rf.open(["out.zarr"] * 2)["blob"].compute().tolist() == blobs * 2
    with rf.create("out.npy") as out:
        out[...] = t["blob"]
    assert np.load("out.npy").tolist() == np.array(blobs).tolist()


def test_a_string_that_hdf5_would_cut_is_refused(tmp_path):
    t = saved(text=["a\0b", "c"], n=[1, 2])
    np.save("in.npy", np.array(["a\0b", "c"]))
    for strings in t["text"], t, rf.open("in.npy"):
        with pytest.raises(ValueError, match="NUL"), rf.create("out.h5") as out:
            out["x"] = strings
    assert not list(tmp_path.glob("*out*"))


def test_a_column_may_have_an_empty_name():
    rows = saved(**{"": [1, 2], "f0": ["a", "b"]}).compute()
    assert rows.dtype.names == ("", "f0")
    assert rows.tolist() == [(1, "a"), (2, "b")]


def test_binary_keys_are_sought_whole():
    keys = [b"a\0bc", b"a\0bd", b"abc\0"]
    x = saved(key=pa.array(keys, pa.binary(4)))["key"]
    for sought in x[1:2], np.array(keys[1:2]):
        assert rf.isin(x, sought).tolist() == [False, True, False]
