"""Reading one dataset: every type, chunk shape and filter, and damage to them."""

import ctypes
import struct
import zlib

import h5py
import numpy as np
import pytest

from random_datasets import hdf5plugin, leaves_of, write_random_file
from setups import Setup, as_params, cuda_setup
from wrappers import after, in_shell

quick = pytest.mark.quick
NO_PLUGINS = {"HDF5_PLUGIN_PRELOAD": "::"}
ROWS = np.arange(3000 * 6, dtype=np.int32).reshape(3000, 6)
SUM_X = 'print(total=sum(open("in.h5")["x"]))'
COPY_X = 'create("out.h5", compression=None)["x"] = open("in.h5")["x"][...]'
FILTERS = {"gzip": {"compression": 1, "shuffle": True}, "lzf": {"compression": "lzf"}}
FILTER_NAMES = [*FILTERS] + [
    pytest.param(name, marks=pytest.mark.skipif(not hdf5plugin, reason="needs hdf5plugin"))
    for name in ["zstd", "lz4", "blosc", "bitshuffle"]
]
if hdf5plugin:
    FILTERS |= {
        "zstd": hdf5plugin.Zstd(),
        "lz4": hdf5plugin.LZ4(1000),
        "blosc": hdf5plugin.Blosc(),
        "bitshuffle": hdf5plugin.Bitshuffle(),
    }


def new_input(riffle, **options):
    return h5py.File(riffle.folder / "in.h5", "w", **options)


def assert_leaves_read_as_h5py(riffle, setup=None, rows=(slice(None),), path="in.h5", names=None):
    """Copies each leaf of each dataset by itself. The datasets take turns at the slices."""
    lines, expected = [f"src, out = open({str(path)!r}), create('out.h5')"], []
    with h5py.File(riffle.folder / path) as file:
        for i, name in enumerate(names or file):
            part = rows[i % len(rows)]
            index = f"{part.start}:{part.stop}:{part.step}" if file[name].shape else "..."
            values = np.asarray(file[name][()], file[name].dtype.base)
            for members, leaf in leaves_of(values[part] if file[name].shape else values):
                source = f"src[{name!r}]" + "".join(f"[{member!r}]" for member in members)
                lines.append(f"out['{len(expected)}'] = {source}[{index}]")
                expected.append((lines[-1], leaf))
    run = (setup or Setup(threads=2)).run(riffle, "\n".join(lines), "--overwrite", env=NO_PLUGINS)
    copies = run.ok().datasets()
    for i, (line, leaf) in enumerate(expected):
        copy = copies[f"/{i}"]
        assert copy.shape == leaf.shape, line
        if leaf.dtype.kind in "SO":
            assert copy.tolist() == leaf.tolist(), line
        elif leaf.dtype.itemsize > 8:
            np.testing.assert_array_equal(copy.astype("f8"), leaf.astype("f8"), err_msg=line)
        else:
            assert copy.dtype.str[1:] == leaf.dtype.str[1:], line
            np.testing.assert_array_equal(copy, leaf, err_msg=line)


def bytes_read(riffle, job, *options):
    """What the job printed, and its reads as a share of the input's size."""
    # The kernel adds a finished child's reads to its parent's count.
    wrapper = in_shell('"$@" && grep rchar /proc/$$/io >&2')
    result = riffle.run(job, *options, wrapper=wrapper).ok()
    return result.printed, int(result.stderr.split()[-1]) / (riffle.folder / "in.h5").stat().st_size


class TestRandomDatasets:
    SLICES = (slice(None), slice(3, None), slice(1, -1, 2), slice(None), slice(2, None, 70))

    @pytest.mark.parametrize("seed", [pytest.param(n, marks=[quick] * (n < 3)) for n in range(12)])
    def test_on_threads(self, riffle, seed):
        write_random_file(riffle.folder / "in.h5", seed, 40)
        setup = Setup(threads=4, batch_rows=[None, 50, 333, 1000][seed % 4])
        assert_leaves_read_as_h5py(riffle, setup, self.SLICES)

    @pytest.mark.parametrize(
        "setup", as_params(Setup(3, threads=2, batch_rows=211), cuda_setup(), cuda_setup(2))
    )
    def test_on_ranks_and_devices(self, riffle, setup):
        write_random_file(riffle.folder / "in.h5", 101, 8)
        assert_leaves_read_as_h5py(riffle, setup, self.SLICES)


@quick
class TestTypes:
    def test_every_padding_of_a_fixed_string(self, riffle):
        stored = np.array([b"ab  ", b"a\0cd", b" b c", b"    "])
        with new_input(riffle) as file:
            for padding in [h5py.h5t.STR_NULLTERM, h5py.h5t.STR_NULLPAD, h5py.h5t.STR_SPACEPAD]:
                string = h5py.h5t.C_S1.copy()
                string.set_size(4)
                string.set_strpad(padding)
                dataset = h5py.h5d.create(
                    file.id, b"%d" % padding, string, h5py.h5s.create_simple((4,))
                )
                dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, stored, string)
        words = ["ab", "a", " b c", "", "ab  "]
        job = "\n".join(
            f'print(p{p}w{i}=open("in.h5")["{p}"][:] == {word!r})'
            for p in range(3)
            for i, word in enumerate(words)
        )
        with h5py.File(riffle.folder / "in.h5") as file:
            expected = {
                f"p{p}w{i}": (file[str(p)][:] == word.encode()).tolist()
                for p in range(3)
                for i, word in enumerate(words)
            }
        assert riffle.run(job).ok().printed == expected

    def test_converted_members_that_are_out_of_order(self, riffle):
        dtype = {"names": ["a", "b", "c"], "formats": ["i2", "g", ">i8"], "offsets": [32, 16, 0]}
        with new_input(riffle) as file:
            file["x"] = np.array([(i, i / 4, -i) for i in range(99)], dtype)
        assert_leaves_read_as_h5py(riffle, Setup(batch_rows=10))

    def test_members_beside_those_that_cannot_be_read(self, riffle):
        others = {"opaque": "V3", "reference": h5py.ref_dtype, "ragged": h5py.vlen_dtype("i4")}
        with new_input(riffle) as file:
            for name, other in others.items():
                dtype = [("a", "i2"), ("other", other), ("b", ">f4")]
                dataset = file.create_dataset(name, (9,), dtype, compression="gzip")
                dataset["b"] = np.arange(9)
        job = "\n".join(f'print({name}=sum(open("in.h5")["{name}"]["b"]))' for name in others)
        assert riffle.run(job).ok().printed == dict.fromkeys(others, 36)
        result = riffle.run('print(x=sum(open("in.h5")["reference"]["other"]))')
        assert result.code != 0
        assert "holds references" in result.stderr

    def test_strings_that_were_never_written(self, riffle):
        with new_input(riffle) as file:
            text = h5py.string_dtype()
            file.create_dataset("none", (9,), text)
            file.create_dataset("some", (9,), text, chunks=(2,))[3] = "written"
        assert_leaves_read_as_h5py(riffle)

    def test_a_scalar_of_an_array_type(self, riffle):
        with new_input(riffle) as file:
            matrix = h5py.h5t.array_create(h5py.h5t.STD_I32LE, (5, 6))
            dataset = h5py.h5d.create(file.id, b"x", matrix, h5py.h5s.create(h5py.h5s.SCALAR))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, ROWS[:5], matrix)
        result = riffle.run('print(rows=open("in.h5")["x"][1::2])').ok()
        assert result.printed == {"rows": ROWS[1:5:2].tolist()}

    def test_a_type_that_needs_a_newer_library(self, riffle):
        with new_input(riffle, libver="latest") as file:
            file["x"] = ROWS
            file["flags"] = ROWS % 2 == 0
        assert riffle.run(SUM_X).ok().printed == {"total": ROWS.sum()}
        result = riffle.run(SUM_X.replace('"x"', '"flags"'))
        if result.code == 0:
            assert result.printed == {"total": ROWS.size // 2}
        else:
            result.fails(1, "/flags in in.h5", "newer libhdf5")


class TestChunks:
    @quick
    @pytest.mark.parametrize("chunk_rows", [1000, 5], ids=["few", "many"])
    def test_filters_that_a_chunk_skipped(self, riffle, chunk_rows):
        with new_input(riffle) as file:
            x = file.create_dataset("x", data=ROWS, chunks=(chunk_rows, 6), **FILTERS["gzip"])
            chunks = ROWS.reshape(-1, chunk_rows * 6)
            x.id.write_direct_chunk((0, 0), chunks[0].tobytes(), 0b11)
            x.id.write_direct_chunk((chunk_rows, 0), zlib.compress(chunks[1].tobytes()), 0b01)
            shuffled = chunks[2].view("u1").reshape(-1, 4).T.tobytes()
            x.id.write_direct_chunk((2 * chunk_rows, 0), shuffled, 0b10)
        np.testing.assert_array_equal(riffle.run(COPY_X).ok().datasets()["/x"], ROWS)

    @quick
    @pytest.mark.parametrize("chunks", [(700, 4), (7, 4)], ids=["few", "many"])
    def test_edge_chunks_left_unfiltered(self, riffle, chunks):
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_chunk(chunks)
        creation.set_deflate(1)
        leave_edges_unfiltered(creation)
        with new_input(riffle, libver=("v110", "v110")) as file:
            space = h5py.h5s.create_simple(ROWS.shape)
            x = h5py.h5d.create(file.id, b"x", h5py.h5t.NATIVE_INT32, space, creation)
            x.write(h5py.h5s.ALL, h5py.h5s.ALL, ROWS)
            assert len(x.read_direct_chunk((0, 4))[1]) == np.prod(chunks) * 4
        assert_leaves_read_as_h5py(riffle)

    def test_a_hundred_thousand_chunks(self, riffle):
        with new_input(riffle) as file:
            file.create_dataset("x", data=np.arange(200_000), chunks=(2,), shuffle=True)
        # Asking for each chunk's address in turn would take a minute.
        assert riffle.run(SUM_X, timeout=20).ok().printed == {"total": sum(range(200_000))}

    def test_a_huge_shape_with_few_chunks_written(self, riffle):
        with new_input(riffle) as file:
            x = file.create_dataset("x", (2**50,), "i8", chunks=(10,), compression=1, fillvalue=7)
            x[2**49] = 1
        result = riffle.run('print(x=open("in.h5")["x"][2**49 - 20 : 2**49 + 21 : 20])').ok()
        assert result.printed == {"x": [7, 1, 7]}

    @pytest.mark.parametrize("chunks", [(1_500_000, 6), (400_000, 2), (30_001, 6)])
    def test_threads_decode_each_chunk_once(self, riffle, chunks):
        values = np.random.default_rng(0).integers(0, 2**16, (1_500_000, 6), "i4")
        with new_input(riffle) as file:
            file.create_dataset("x", data=values, chunks=chunks, shuffle=True)
        printed, share = bytes_read(riffle, SUM_X, "--batch-rows", 17_000, "--threads", 4)
        assert printed == {"total": values.sum()}
        assert share < 1.2

    def test_all_the_fields_share_one_decoding(self, riffle):
        values = np.ones(500_000, "i8,f4,u2,i8")
        with new_input(riffle) as file:
            file.create_dataset("x", data=values, chunks=(10_000,), shuffle=True)
        job = 'x = open("in.h5")["x"]\nprint(total=sum(x["f0"][:] + x["f2"][:] + x["f3"][:]))'
        printed, share = bytes_read(riffle, job)
        assert printed == {"total": 1_500_000}
        assert share < 1.2

    def test_a_stride_reads_only_the_chunks_that_it_touches(self, riffle):
        with new_input(riffle) as file:
            file.create_dataset("x", data=np.arange(2_000_000), chunks=(10_000,), shuffle=True)
        printed, share = bytes_read(riffle, SUM_X.replace('"x"]', '"x"][::100000]'))
        assert printed == {"total": sum(range(0, 2_000_000, 100_000))}
        assert share < 0.2

    def test_many_threads_fit_large_chunks_into_little_memory(self, riffle):
        with new_input(riffle) as file:
            file.create_dataset("x", data=np.ones(2**24, "i4"), chunks=(2**19,), compression="lzf")
        result = riffle.run(SUM_X, "--threads", 16, "--memory", "80M").ok()
        assert result.printed == {"total": 2**24}

    def test_more_datasets_than_descriptors(self, riffle):
        riffle.write("in.h5", **{f"x{i}": [i, i] for i in range(150)})
        job = 'f = open("in.h5")\nprint(x=' + " + ".join(f'f["x{i}"][:]' for i in range(150)) + ")"
        assert riffle.run(job, wrapper=after("ulimit -n 64")).ok().printed == {"x": [11175] * 2}

    @quick
    @pytest.mark.parametrize("name", FILTER_NAMES)
    def test_what_libhdf5_reads_needs_no_plugin(self, riffle, name):
        with new_input(riffle) as file:
            file.create_dataset("x", data=(ROWS // 99).astype("g"), **FILTERS[name])
        assert_leaves_read_as_h5py(riffle)


def leave_edges_unfiltered(creation):
    """h5py lacks H5Pset_chunk_opts, but the library that it has loaded does not."""
    library = ctypes.CDLL(h5py.h5p.__file__)
    assert library.H5Pset_chunk_opts(ctypes.c_int64(creation.id), 2) == 0


@quick
class TestDamage:
    @staticmethod
    def assert_refused(riffle, *phrases):
        result = riffle.run(COPY_X, "--threads", 3, "--batch-rows", 300)
        result.fails(1, "/x in in.h5", *phrases)
        assert {path.name for path in riffle.folder.iterdir()} == {"in.h5", "job.rf"}

    @pytest.mark.parametrize("name", FILTER_NAMES)
    @pytest.mark.parametrize("harm", ["cut", "stub", "noise", "shorter", "longer"])
    def test_a_chunk_that_does_not_decode(self, riffle, name, harm):
        with new_input(riffle) as file:
            x = file.create_dataset("x", data=ROWS // 99, chunks=(500, 6), **FILTERS[name])
            rows = {"shorter": 400, "longer": 600}.get(harm, 500)
            other = file.create_dataset("y", data=ROWS // 99, chunks=(rows, 6), **FILTERS[name])
            _, chunk = other.id.read_direct_chunk((0, 0))
            harmed = {"cut": chunk[:-9], "stub": chunk[:3], "noise": b"\xff" * len(chunk)}
            x.id.write_direct_chunk((2000, 0), harmed.get(harm, chunk))
        self.assert_refused(riffle, "chunk at row 2000 is damaged")

    @pytest.mark.parametrize("chunk_rows", [500, 5], ids=["few", "many"])
    def test_one_flipped_bit_under_a_checksum(self, riffle, chunk_rows):
        with new_input(riffle) as file:
            x = file.create_dataset("x", data=ROWS, chunks=(chunk_rows, 6), fletcher32=True)
            _, chunk = x.id.read_direct_chunk((1500, 0))
            x.id.write_direct_chunk((1500, 0), bytes([chunk[0] ^ 4]) + chunk[1:])
        self.assert_refused(riffle, "row 1500", "checksum")

    @pytest.mark.parametrize("options", [{}, FILTERS["gzip"]], ids=["plain", "gzip"])
    def test_a_chunk_past_the_end_of_the_file(self, riffle, options):
        with new_input(riffle, libver="earliest") as file:
            x = file.create_dataset("x", data=ROWS, chunks=(500, 6), **options)
            address = struct.pack("<Q", x.id.get_chunk_info(3).byte_offset)
        path = riffle.folder / "in.h5"
        whole = path.read_bytes()
        path.write_bytes(whole.replace(address, struct.pack("<Q", len(whole) - 9), 1))
        self.assert_refused(riffle, "truncated")

    def test_a_damaged_index(self, riffle):
        with new_input(riffle, libver="earliest") as file:
            file.create_dataset("x", data=ROWS, chunks=(500, 6), compression=1)
        path = riffle.folder / "in.h5"
        path.write_bytes(path.read_bytes().replace(b"TREE\1", b"EERT\1"))
        self.assert_refused(riffle)

    def test_a_stranger_in_the_working_folder_is_no_source(self, riffle):
        riffle.write("part.h5", x=ROWS)
        (riffle.folder / "moved").mkdir()
        layout = h5py.VirtualLayout(ROWS.shape, ROWS.dtype)
        layout[:] = h5py.VirtualSource("part.h5", "x", ROWS.shape)
        with h5py.File(riffle.folder / "moved/in.h5", "w") as file:
            file.create_virtual_dataset("x", layout)
        job = SUM_X.replace("in.h5", "moved/in.h5")
        riffle.run(job).fails(1, "moved/part.h5")
        assert riffle.run(job, env={"HDF5_VDS_PREFIX": "."}).ok().printed == {"total": ROWS.sum()}


# libhdf5's own, up to scale-offset; then lzf, blosc, lz4, bitshuffle and zstd.
KNOWN_FILTERS = {*range(1, 7), 32000, 32001, 32004, 32008, 32015}


def classify(dataset):
    """Riffle must read it (known), or name its filter (plugin); or h5py has no values (other)."""
    try:
        creation = dataset.id.get_create_plist()
        if {creation.get_filter(i)[0] for i in range(creation.get_nfilters())} - KNOWN_FILTERS:
            return "plugin"
        if dataset.shape is None:
            return "other"
        for _, leaf in leaves_of(np.asarray(dataset[()], dataset.dtype.base)):
            if leaf.dtype.kind not in "biufS" and not all(isinstance(x, bytes) for x in leaf.flat):
                return "other"
    except (OSError, TypeError, ValueError):
        return "other"
    return "known"


def test_every_dataset_of_the_corpus(riffle, corpus):
    compared = 0
    for path in filter(h5py.is_hdf5, sorted(corpus.iterdir())):
        with h5py.File(path) as file:
            names = []
            file.visit(names.append)
            kinds = {n: classify(file[n]) for n in names if isinstance(file[n], h5py.Dataset)}
        if known := [name for name, kind in kinds.items() if kind == "known"]:
            assert_leaves_read_as_h5py(riffle, path=path, names=known)
            compared += len(known)
        for name in [name for name, kind in kinds.items() if kind == "plugin"]:
            job = f"print(x=sum(open({str(path)!r})[{name!r}]))"
            riffle.run(job, env=NO_PLUGINS).fails(1, name, "lacks its filter")
    assert compared > 300
