"""The kinds of HDF5 file that Riffle reads, the files that it writes, and faults in both."""

import os
import shutil
import stat
import struct
import time

import h5py
import numpy as np
import pytest

from harness import is_sanitized
from wrappers import AS_PLAIN_USER, after, in_shell, with_private_mounts

quick = pytest.mark.quick
NUMBERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
COPY_X = 'create("out.h5")["x"] = open("in.h5")["x"][...]'
ROWS = np.arange(3000 * 6, dtype=np.int32).reshape(3000, 6)


def new_input(riffle, name="in.h5", **options):
    return h5py.File(riffle.folder / name, "w", **options)


def copy_job(path, names):
    """Writes the numbers as a job sees them. Without astype, a copy would keep the stored type."""
    lines = [f"src, out = open({str(path)!r}), create('out.h5')"]
    for i, name in enumerate(names):
        lines.append(f"out['{i}'] = src[{name!r}][...].astype(src[{name!r}].dtype)")
    return "\n".join(lines)


def assert_same(found, expected, name):
    """In dtype, shape and bits, but for byte order and which NaN."""
    expected = np.asarray(expected)
    dtype = np.dtype("f8" if expected.dtype.itemsize > 8 else expected.dtype.str[1:])
    assert (found.dtype, found.shape) == (dtype, expected.shape), name
    np.testing.assert_array_equal(found, expected.astype(dtype), err_msg=name)
    if dtype.kind == "f":
        assert (np.signbit(found) == np.signbit(expected))[~np.isnan(found)].all(), name


def assert_reads_as_h5py(riffle, *options, path="in.h5", names=None, **launch):
    with h5py.File(riffle.folder / path) as file:
        expected = {name: file[name][()] for name in names or file}
    job = copy_job(path, expected)
    copies = riffle.run(job, "--overwrite", *options, **launch).ok().datasets()
    for i, (name, array) in enumerate(expected.items()):
        assert_same(copies[f"/{i}"], array, name)


def create_typed(file, name, stored_type, values):
    """A dataset of a type that NumPy lacks."""
    space = h5py.h5s.create_simple(values.shape)
    dataset = h5py.h5d.create(file.id, name.encode(), stored_type, space)
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, values)


def create_view(file, name, sources, rows_each):
    layout = h5py.VirtualLayout((len(sources) * rows_each, 6), ROWS.dtype)
    for i, source in enumerate(sources):
        layout[i * rows_each : (i + 1) * rows_each] = h5py.VirtualSource(
            source, "rows", (rows_each, 6)
        )
    file.create_virtual_dataset(name, layout, fillvalue=-1)


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {"job.rf"}


@quick
class TestTypes:
    @pytest.mark.parametrize("chunks", [None, (100, 2)])
    @pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
    def test_numbers_in_both_byte_orders(self, riffle, chunks, device):
        noise = np.random.default_rng(0).bytes(333 * 3 * 8)
        with new_input(riffle) as file:
            for code in (order + code for code in NUMBERS for order in "<>"):
                values = np.frombuffer(noise, code, 333 * 3).reshape(333, 3)
                file.create_dataset(code, data=values, chunks=chunks)
            file.create_dataset("bool", data=ROWS % 3 == 0, chunks=chunks)
            file["one two three"] = np.array([1, 2, 3], ">i4")
        assert_reads_as_h5py(riffle, device=device)

    def test_scalars_and_empty_shapes(self, riffle):
        with new_input(riffle) as file:
            for code in [*NUMBERS, "?", ">f8"]:
                for shape in [(), (0,), (0, 3), (3, 0)]:
                    file[f"{code} {shape}"] = np.ones(shape, code)
        assert_reads_as_h5py(riffle)

    def test_enums_bit_fields_arrays_and_long_doubles(self, riffle):
        with new_input(riffle) as file:
            for base in ["u1", ">i2", "i8"]:
                file[base] = np.array([7, 0, 7], h5py.enum_dtype({"OFF": 0, "ON": 7}, base))
            create_typed(file, "bits", h5py.h5t.STD_B8LE, np.array([0, 1, 255], "u1"))
            matrices = file.create_dataset("matrices", (5,), np.dtype((">f4", (2, 3))))
            matrices[...] = ROWS[:5].reshape(5, 2, 3)
            file["long"] = np.arange(5, dtype=np.longdouble) / 3
        assert_reads_as_h5py(riffle)

    def test_unusual_precisions(self, riffle):
        twelve_bits = h5py.h5t.STD_I16BE.copy()
        twelve_bits.set_precision(12)
        twelve_bits.set_offset(3)
        three_bytes = h5py.h5t.STD_U32LE.copy()
        three_bytes.set_size(3)
        bfloat16 = h5py.h5t.IEEE_F32LE.copy()
        bfloat16.set_fields(15, 7, 8, 0, 7)
        bfloat16.set_size(2)
        cases = {
            "a": (twelve_bits, np.array([-2048, -1, 2047], "i2")),
            "b": (three_bytes, np.array([0, 1, 2**24 - 1], "u4")),
            "c": (bfloat16, np.array([-1.5, 2.0**100, np.inf], "f4")),
        }
        with new_input(riffle) as file:
            for name, (stored_type, values) in cases.items():
                create_typed(file, name, stored_type, values)
        copies = riffle.run(copy_job("in.h5", cases)).ok().datasets()
        for i, (name, (_, values)) in enumerate(cases.items()):
            assert_same(copies[f"/{i}"], values, name)

    def test_any_nonzero_byte_of_a_bool_is_one(self, riffle):
        riffle.write("in.h5", x=np.array([0, 2, 255, 1], "u1").view(bool))
        result = riffle.run('print(total=sum(open("in.h5")["x"][:].astype(int32)))').ok()
        assert result.printed == {"total": 3}

    @pytest.mark.parametrize(
        ("value", "cause"),
        [
            (np.zeros(2, "V3"), "opaque"),
            (h5py.Empty("f4"), "null dataspace"),
            (np.zeros((1,) * 9), "8 axes"),
        ],
    )
    def test_others_are_refused_by_name(self, riffle, value, cause):
        riffle.write("in.h5", x=value)
        riffle.run(COPY_X).fails(1, "/x in in.h5", cause)


class TestStorage:
    @staticmethod
    def write_every_layout(riffle, **options):
        for part, name in enumerate(["a.h5", "b.h5", "100%.h5"]):
            with new_input(riffle, name) as file:
                rows = ROWS[1000 * part : 1000 * (part + 1)]
                file.create_dataset("rows", data=rows, compression="gzip" if part else None)
        with new_input(riffle, **options) as file:
            file["contiguous"] = ROWS
            file.create_dataset("chunked", data=ROWS, chunks=(7, 4), maxshape=(None, 6))
            file.create_dataset("tiny chunks", data=ROWS, chunks=(1, 3))
            file.create_dataset("gzip", data=ROWS, compression=4, shuffle=True, fletcher32=True)
            file.create_dataset("scaled", data=ROWS, scaleoffset=0)
            file.create_dataset("external", data=ROWS, external=riffle.folder / "rows.raw")
            file.create_dataset("never written", ROWS.shape, "f8", fillvalue=2.5)
            file.create_dataset("no fill", ROWS.shape, "f8", chunks=(9, 6), fill_time="never")
            file.create_dataset("holes", ROWS.shape, "i4", chunks=(9, 6), fillvalue=-3)[50:99] = 1
            compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            compact.set_layout(h5py.h5d.COMPACT)
            file.create_dataset("compact", data=ROWS.astype(">i2"), dcpl=compact)
            file["soft link"] = h5py.SoftLink("/contiguous")
            file["external link"] = h5py.ExternalLink("a.h5", "/rows")
            create_view(file, "virtual", ["a.h5", "b.h5", "100%%.h5"], 1000)
            return list(file)

    @quick
    @pytest.mark.parametrize("userblock_size", [0, 512])
    def test_every_layout(self, riffle, userblock_size):
        self.write_every_layout(riffle, userblock_size=userblock_size)
        assert_reads_as_h5py(riffle, "--threads", 3, "--batch-rows", 700)

    def test_every_layout_on_several_ranks(self, riffle):
        self.write_every_layout(riffle)
        assert_reads_as_h5py(riffle, "--batch-rows", 211, ranks=3)

    @quick
    @pytest.mark.parametrize("rows", ["1::2", "5:2900:7", "3::171", "::172", "9::999", "4::2**62"])
    def test_strided_reads(self, riffle, rows):
        names = self.write_every_layout(riffle)
        job = copy_job("in.h5", names).replace("[...]", f"[{rows}]")
        copies = riffle.run(job).ok().datasets()
        with h5py.File(riffle.folder / "in.h5") as file:
            for i, name in enumerate(names):
                assert_same(copies[f"/{i}"], file[name][()][eval(f"np.s_[{rows}]")], name)

    def test_small_batches_decode_each_chunk_once(self, riffle):
        values = np.random.default_rng(0).integers(0, 2**16, (400_000, 6), "i4")
        with new_input(riffle) as file:
            file.create_dataset("x", data=values, chunks=(200_000, 2), compression=1)
        # The kernel adds a finished child's reads to its parent's count.
        wrapper = in_shell('"$@" && grep rchar /proc/$$/io >&2')
        job = 'print(total=sum(open("in.h5")["x"]))'
        result = riffle.run(job, "--batch-rows", 5000, "--threads", 1, wrapper=wrapper).ok()
        assert result.printed == {"total": values.sum()}
        assert int(result.stderr.split()[-1]) < 1.2 * (riffle.folder / "in.h5").stat().st_size

    @pytest.mark.parametrize("source", ["a.h5", "100%.h5", "rows.raw"])
    def test_a_file_that_an_input_draws_on_is_no_output(self, riffle, source):
        self.write_every_layout(riffle)
        before = (riffle.folder / source).read_bytes()
        name = "external" if source == "rows.raw" else "virtual"
        job = copy_job("in.h5", [name]).replace("out.h5", source)
        riffle.run(job, "--overwrite").fails(2, source, "input")
        assert (riffle.folder / source).read_bytes() == before

    @quick
    @pytest.mark.parametrize(
        ("name", "lost"), [("virtual", "b.h5"), ("external", "rows.raw"), ("external link", "a.h5")]
    )
    def test_a_missing_source_is_named(self, riffle, name, lost):
        self.write_every_layout(riffle)
        (riffle.folder / lost).unlink()
        riffle.run(copy_job("in.h5", [name])).fails(1, f"/{name} in in.h5", lost)


@quick
class TestBadInputs:
    @pytest.mark.parametrize(
        ("path", "message"),
        [
            ("data/rnu7.h5", "no such file; did you mean data/run7.h5?"),
            ("dat/run7.h5", "there is no folder dat/"),
            ("data", "it is a directory"),
            ("text.h5", "not an HDF5 file"),
            ("empty.h5", "not an HDF5 file"),
            ("half.h5", "truncated"),
            ("pipe.h5", "pipe"),
            ("broken.h5", "link to no file"),
            ("secret.h5", "Permission denied"),
        ],
    )
    def test_files(self, riffle, path, message):
        folder = riffle.folder
        (folder / "data").mkdir()
        whole = riffle.write("data/run7.h5", x=ROWS).read_bytes()
        (folder / "half.h5").write_bytes(whole[: len(whole) // 2])
        (folder / "text.h5").write_text("x,y\n" * 999)
        (folder / "empty.h5").touch()
        (folder / "broken.h5").symlink_to("nowhere")
        os.mkfifo(folder / "pipe.h5")
        riffle.write("secret.h5", x=ROWS).chmod(0)
        result = riffle.run(COPY_X.replace("in.h5", path), wrapper=AS_PLAIN_USER)
        result.fails(1, f"cannot open {path}: ", message)

    @pytest.mark.parametrize(
        ("expression", "message"),
        [
            ('src["/run/Enrgy"]', "did you mean /run/energy?"),
            ('src["/rum/energy"]', "did you mean /run/energy?"),
            ('src["energy"]', "did you mean /run/energy?"),
            ('src["/run/momentum"]', "the group /run/ holds energy, lost"),
            ('src["/run/energy/x"]', "/run/energy is not a group"),
            ('src["/run/lost"]', "link to /gone"),
            ('src["run"].attrs["Unit"]', "did you mean 'units'?"),
            ('src.attrs["units"]', "it has none"),
        ],
    )
    def test_names(self, riffle, expression, message):
        with new_input(riffle) as file:
            file["run/energy"] = [1.0]
            file["run/lost"] = h5py.SoftLink("/gone")
            file["run"].attrs["units"] = "GeV"
        riffle.run(f'src = open("in.h5")\nprint(x={expression})').fails(1, "job.rf:2:", message)

    def test_a_missing_filter_is_named(self, riffle):
        with new_input(riffle) as file:
            x = file.create_dataset("x", (9,), "u1", compression=307, allow_unknown_filter=True)
            x.id.write_direct_chunk((0,), b"BZh")
        result = riffle.run(COPY_X, env={"HDF5_PLUGIN_PRELOAD": "::"})
        result.fails(1, "/x in in.h5", "bzip2", "HDF5_PLUGIN_PATH")

    @pytest.mark.parametrize("options", [{"compression": "gzip"}, {"fletcher32": True}])
    def test_a_damaged_chunk(self, riffle, options):
        with new_input(riffle) as file:
            dataset = file.create_dataset("x", data=ROWS, chunks=(500, 6), **options)
            offset = dataset.id.get_chunk_info(4).byte_offset
        with open(riffle.folder / "in.h5", "r+b") as raw:
            raw.seek(offset + 20)
            raw.write(b"damage")
        riffle.run(COPY_X, "--threads", 3, "--batch-rows", 500).fails(1, "/x in in.h5", "damaged")
        assert names_in(riffle.folder) == {"in.h5"}

    def test_rows_that_lie_past_the_end_of_the_file(self, riffle):
        with new_input(riffle, libver="earliest") as file:
            offset = file.create_dataset("x", data=ROWS).id.get_offset()
        path, extent = riffle.folder / "in.h5", struct.Struct("<QQ")
        moved = extent.pack(offset + 4096, ROWS.nbytes)
        path.write_bytes(path.read_bytes().replace(extent.pack(offset, ROWS.nbytes), moved))
        riffle.run(COPY_X).fails(1, "/x in in.h5")


@quick
class TestAttributes:
    def test_reading(self, riffle):
        cases = {  # name: (stored, printed)
            "text": ("µm", "µm"),
            "fixed": (np.bytes_("GeV"), "GeV"),
            "blank": (h5py.Empty("S1"), ""),
            "latin": (np.bytes_(b"\xb5m"), "\ufffdm"),
            "texts": (["a", "", "ü"], ["a", "", "ü"]),
            "fixed_texts": (np.array([b"ab", b"c"]), ["ab", "c"]),
            "big_endian": (np.array([[1, 2], [3, 4]], ">i2"), [[1, 2], [3, 4]]),
            "half": (np.float16(1.5), 1.5),
            "flag": (np.True_, True),
        }
        with new_input(riffle) as file:
            file.create_group("g").attrs.update({name: case[0] for name, case in cases.items()})
        lines = [f'print({name}=open("in.h5")["g"].attrs["{name}"])' for name in cases]
        printed = riffle.run("\n".join(lines)).ok().printed
        assert printed == {name: case[1] for name, case in cases.items()}

    def test_writing(self, riffle):
        job = """out = create("out.h5")
out["a/b/x"] = arange(3)
out.attrs["title"] = "draft"
out.attrs["title"] = "Größe"
out["a"].attrs["axes"] = ["x", "ü"]
out["a/b/x"].attrs["flag"] = True
out["a/b/x"].attrs["half"] = float16(1.5)
out["a/b/x"].attrs["large"] = arange(100000)
"""
        job += "#" * (2**20 - len(job.encode()))
        found = riffle.run(job).ok().attributes()
        assert found["/", "title"] == "Größe"
        assert found["/", "riffle_job"] == job
        assert found["/a", "axes"].tolist() == ["x", "ü"]
        for name, value in {"flag": True, "half": np.float16(1.5), "large": range(100000)}.items():
            assert_same(found["/a/b/x", name], value, name)


class TestOutputs:
    JOB = 'out = create("out.h5")\nout["g/small"] = arange(3)\nout["g/large"] = arange(300001)'

    def test_equal_runs_give_equal_files(self, riffle):
        riffle.run(self.JOB).ok()
        first = (riffle.folder / "out.h5").read_bytes()
        time.sleep(1.1)  # HDF5's timestamps count seconds
        riffle.run(self.JOB, "--overwrite").ok()
        assert (riffle.folder / "out.h5").read_bytes() == first

    @quick
    def test_large_datasets_start_on_a_page(self, riffle):
        riffle.run(self.JOB).ok()
        with h5py.File(riffle.folder / "out.h5") as file:
            assert file["g/large"].id.get_offset() % 4096 == 0

    @pytest.mark.parametrize(("umask", "mode"), [("002", 0o664), ("077", 0o600)])
    def test_the_mode_follows_the_umask(self, riffle, umask, mode):
        riffle.run(self.JOB, wrapper=after(f"umask {umask}")).ok()
        assert stat.S_IMODE((riffle.folder / "out.h5").stat().st_mode) == mode

    @quick
    def test_a_symbolic_link_is_written_through(self, riffle):
        (riffle.folder / "store").mkdir()
        (riffle.folder / "store/latest.h5").symlink_to("real.h5")
        (riffle.folder / "out.h5").symlink_to("store/latest.h5")
        riffle.run(self.JOB).ok()
        riffle.run(self.JOB).fails(1, "--overwrite")
        result = riffle.run('create("out.h5")["again"] = 1', "--overwrite").ok()
        assert set(result.datasets("store/real.h5")) == {"/again"}
        assert (riffle.folder / "out.h5").is_symlink()
        assert names_in(riffle.folder / "store") == {"latest.h5", "real.h5"}

    def test_the_longest_name(self, riffle):
        name = "n" * 255
        assert "/g/small" in riffle.run(self.JOB.replace("out.h5", name)).ok().datasets(name)

    @quick
    @pytest.mark.parametrize(
        ("path", "message"),
        [
            ("locked", "directory"),
            ("locked/out.h5", "not writable"),
            ("absent/out.h5", "folder does not exist"),
            ("pipe", "not a plain file"),
            ("loop", "symbolic links"),
            ("n" * 256, "too long"),
        ],
        ids=lambda value: value[:20],
    )
    def test_a_path_that_cannot_be_one(self, riffle, path, message):
        (riffle.folder / "locked").mkdir(0o555)
        (riffle.folder / "loop").symlink_to("loop")
        os.mkfifo(riffle.folder / "pipe")
        result = riffle.run(self.JOB.replace("out.h5", path), "--overwrite", wrapper=AS_PLAIN_USER)
        result.fails(1, f"cannot write {path}: ", message)
        assert names_in(riffle.folder) == {"locked", "loop", "pipe"}

    @quick
    @pytest.mark.parametrize("blocks", [0, 1, 9, 1000])
    def test_a_limit_on_file_size(self, riffle, blocks):
        before = riffle.write("out.h5", earlier=[1]).read_bytes()
        result = riffle.run(self.JOB, "--overwrite", wrapper=after(f"ulimit -f {blocks}"))
        result.fails(1, "out.h5", "File too large")
        assert len(result.stderr.splitlines()) <= 3
        assert names_in(riffle.folder) == {"out.h5"}
        assert (riffle.folder / "out.h5").read_bytes() == before

    @quick
    @pytest.mark.parametrize(
        "job", [JOB, 'create("out.h5").attrs["a"] = arange(300001)'], ids=["rows", "attribute"]
    )
    def test_a_full_disk(self, riffle, job):
        (riffle.folder / "disk").mkdir()
        wrapper = with_private_mounts(after("mount -t tmpfs -o size=1m tmpfs disk"))
        wrapper += in_shell('"$@"; code=$?; ls -A disk; exit $code')
        result = riffle.run(job.replace("out.h5", "disk/out.h5"), wrapper=wrapper)
        result.fails(1, "disk/out.h5", "No space left")
        assert result.stdout == "", "a file was left on the disk"

    @quick
    def test_an_output_larger_than_the_disk_fails_before_it_is_computed(self, riffle):
        result = riffle.run('create("out.h5")["x"] = arange(2**55)', timeout=20)
        result.fails(1, "256.0 PiB", "No space left")
        assert names_in(riffle.folder) == set()

    def test_one_transfer_of_more_than_linux_moves_in_a_call(self, riffle):
        if is_sanitized() or shutil.disk_usage(riffle.folder).free < 8 << 30:
            pytest.skip("needs 8 GiB of disk and a fast build")
        if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") < 15 << 30:
            pytest.skip("needs 16 GiB of memory")
        rows = 2**28 + 1000
        whole = ["--batch-rows", rows, "--threads", 1, "--memory", "24G", "--no-sync"]
        try:
            written = riffle.run(f'create("out.h5")["x"] = arange({rows})', *whole).ok()
            job = f'print(wrong=count_nonzero(open("out.h5")["x"][:] != arange({rows})))'
            read = riffle.run(job, *whole).ok()
        finally:
            (riffle.folder / "out.h5").unlink(missing_ok=True)
        assert read.printed == {"wrong": 0}
        for result in (written, read):
            assert result.report["passes"][0]["ranks"][0]["rounds"] == 1
