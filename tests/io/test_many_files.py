"""Files joined along axis 0: naming them, their disagreements, thousands of them, and ranks."""

import ctypes
import os
import shutil
from contextlib import contextmanager

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup
from wrappers import AS_PLAIN_USER, after, in_shell

quick = pytest.mark.quick
PRINT_X = 'print(x=open(param("input"))["x"][:])'
ONE_FILE_HINT = "src.files[0]"


def new_file(riffle, name, **options):
    return h5py.File(riffle.folder / name, "w", **options)


def numbered(riffle, *names):
    """Each file's x holds its place among `names`."""
    for place, name in enumerate(names):
        (riffle.folder / name).parent.mkdir(parents=True, exist_ok=True)
        riffle.write(name, x=[place])


def places(riffle, pattern, **launch):
    return riffle.run(PRINT_X, params={"input": pattern}, **launch).ok().printed["x"]


def on_other_ranks(command):
    return in_shell(f'if [ "$OMPI_COMM_WORLD_RANK" != 0 ]; then {command}; fi; exec "$@"')


@contextmanager
def counting_opens(path):
    """Yields a function that says how often any process has opened the file since."""
    opened, closed, event_bytes = 0x20, 0x10, 16  # closes keep inotify from merging opens
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init1(os.O_NONBLOCK)
    if watcher < 0:
        pytest.skip("no inotify")
    try:
        assert libc.inotify_add_watch(watcher, bytes(path), opened | closed) >= 0
        yield lambda: len(os.read(watcher, 1 << 20)) // event_bytes // 2
    finally:
        os.close(watcher)


@quick
class TestNaming:
    def test_a_glob_is_in_natural_order(self, riffle):
        numbered(riffle, "r2/s1.h5", "r2/s9.h5", "r2/s10.h5", "r10/s009.h5", "r10/s010.h5")
        assert places(riffle, "r*/s*.h5") == [0, 1, 2, 3, 4]

    def test_a_list_keeps_its_order_and_its_repeats(self, riffle):
        numbered(riffle, "a1.h5", "a2.h5", "b.h5")
        job = 'print(x=open(["b.h5", "a?.h5", "b.h5"])["x"][:])'
        assert riffle.run(job).ok().printed == {"x": [2, 0, 1, 2]}

    def test_a_name_that_exists_is_no_pattern(self, riffle):
        numbered(riffle, "a[1].h5", "a1.h5", "@b.h5")
        assert places(riffle, "a[1].h5") == [0]
        assert places(riffle, "a[12].h5") == [1]
        assert places(riffle, "@b.h5") == [2]

    def test_folders_and_unfinished_outputs_never_match(self, riffle):
        numbered(riffle, "d/.a.h5", "d/.b.h5.0123.partial", "d/.c/a.h5")
        assert places(riffle, "d/.*") == [0]

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    @pytest.mark.parametrize("newline", ["\n", "\r\n"])
    def test_a_list_file_as_editors_save_it(self, riffle, encoding, newline):
        names = ["é.h5", "my run #1.h5", "sub/a2.h5", "sub/a10.h5", "q.h5", "last.h5"]
        numbered(riffle, *(f"[x]/{name}" for name in names), "far.h5", "é.h5")
        lines = ["é.h5  ", "", "# runs", " \t", "  my run #1.h5", "sub/a*.h5\t# two", '"q.h5"']
        text = newline.join([*lines, str(riffle.folder / "far.h5"), "last.h5"])
        (riffle.folder / "[x]/list.txt").write_bytes(text.encode(encoding))
        assert places(riffle, "@[x]/list.txt") == [0, 1, 2, 3, 4, 6, 5]

    @pytest.mark.parametrize(
        ("pattern", "message"),
        [
            ("d/snpa.*.h5", "no file matches d/snpa.*.h5; did you mean d/snap.*.h5?"),
            ("e/*.h5", "there is no folder e/"),
            ("d/*", "cannot open d/typo.txt: it is not an HDF5 file"),
            ("locked/*.h5", "a folder on the way cannot be read"),
            ("@d/tpyo.txt", "did you mean d/typo.txt?"),
            ("@d/typo.txt", "d/typo.txt, line 3: cannot open d/snap.11.h5"),
            ("@d/snap.1.h5", "not a list of paths"),
            ("@empty.txt", "names no files"),
            ("@d", "Is a directory"),
        ],
    )
    def test_what_is_not_there(self, riffle, pattern, message):
        numbered(riffle, "d/snap.1.h5", "d/snap.20.h5")
        (riffle.folder / "d/typo.txt").write_bytes(b"snap.1.h5\r\n\r\nsnap.11.h5\r\n")
        (riffle.folder / "empty.txt").write_text("# none\n")
        (riffle.folder / "locked").mkdir(0)
        result = riffle.run(PRINT_X, params={"input": pattern}, wrapper=AS_PLAIN_USER)
        result.fails(1, "job.rf:1:", message)

    @pytest.mark.parametrize("output", ["a2.h5", "alias.h5", "list", "linked.h5"])
    def test_no_input_is_an_output(self, riffle, output):
        numbered(riffle, "a1.h5", "a2.h5", "linked.h5")
        riffle.write("a3.h5", x=h5py.ExternalLink("linked.h5", "/x"))
        os.link(riffle.folder / "a2.h5", riffle.folder / "alias.h5")
        (riffle.folder / "list").write_text("a*[0-9].h5")
        job = f'create("{output}")["y"] = open("@list")["x"][:]'
        riffle.run(job, "--overwrite", "--limit-rows", 1).fails(2, output, "also an input")


class TestJoining:
    ROWS = np.arange(500 * 3, dtype="i4").reshape(500, 3)
    STORAGE = [  # (rows, byte order, options)
        (100, "<", {}),
        (0, "<", {}),
        (1, ">", {}),
        (199, ">", {"chunks": (16, 2), "compression": "gzip", "shuffle": True}),
        (77, "<", {"chunks": (7, 3)}),
        (123, "<", {"scaleoffset": 0}),
    ]

    def write(self, riffle):
        start = 0
        for i, (rows, order, options) in enumerate(self.STORAGE):
            with new_file(riffle, f"in{i}.h5") as file:
                data = self.ROWS[start : start + rows].astype(order + "i4")
                file.create_dataset("x", data=data, **options)
                file["keep"] = data[:, 0] % 170 < 9
            start += rows

    @pytest.mark.parametrize(
        "setup",
        [
            pytest.param(Setup(threads=3, batch_rows=37), id="cpu1", marks=quick),
            *as_params(Setup(ranks=3, batch_rows=29), cuda_setup(), cuda_setup(2, 500)),
        ],
    )
    def test_rows_across_files_that_are_stored_differently(self, riffle, setup):
        self.write(riffle)
        selections = [":", "100:101", "99:301", "3::7", "::100", "1::300", "5::2**62", "keep"]
        lines = ['src, out = open("in*.h5"), create("out.h5")', 'keep = src["keep"][:]']
        lines += [f'out["{i}"] = src["x"][{rows}]' for i, rows in enumerate(selections)]
        found = setup.run(riffle, "\n".join(lines)).ok().datasets()
        names = {"np": np, "keep": self.ROWS[:, 0] % 170 < 9}
        for i, rows in enumerate(selections):
            np.testing.assert_array_equal(found[f"/{i}"], self.ROWS[eval(f"np.s_[{rows}]", names)])

    @pytest.mark.parametrize("limit", [1, 100, 150, 9999])
    def test_limit_rows(self, riffle, limit):
        self.write(riffle)
        job = """src = open("in*.h5")
print(x=src["x"][:], shape=src["x"].shape, single=len(src.files[3]["x"]))"""
        printed = riffle.run(job, "--limit-rows", limit).ok().printed
        rows = self.ROWS[:limit]
        assert printed == {"x": rows.tolist(), "shape": [len(rows), 3], "single": min(limit, 199)}

    @quick
    @pytest.mark.parametrize("ranks", [1, 3])
    def test_records_and_strings_that_are_laid_out_differently(self, riffle, ranks):
        colors = {"RED": 1, "GREEN": 2}
        types = [
            np.dtype(
                [("n", "<i2"), ("a", "S2"), ("b", "S6"), ("c", h5py.enum_dtype(colors, "<i2"))]
            ),
            np.dtype(
                [
                    ("n", ">i2"),
                    ("a", "S5"),
                    ("b", "S1"),
                    ("c", h5py.enum_dtype(colors | {"BLUE": 3}, ">i2")),
                ],
                align=True,
            ),
        ]
        rows = [(1, b"ab", b"sixsix", 2), (2, b"five5", b"z", 3)]
        names = [np.array([b"fixed"], "S9"), np.array(["", "a longer one"], h5py.string_dtype())]
        for i in range(2):
            riffle.write(f"in{i}.h5", t=np.array(rows[i : i + 1], types[i]), s=names[i])
        job = 'src, out = open("in*.h5"), create("out.h5")\nout["t"], out["s"] = src["t"], src["s"]'
        found = riffle.run(job, ranks=ranks).ok().datasets()
        assert found["/t"].tolist() == rows
        assert h5py.check_enum_dtype(found["/t"].dtype["c"]) == colors | {"BLUE": 3}
        assert found["/s"].tolist() == [b"fixed", b"", b"a longer one"]

    @quick
    def test_links(self, riffle):
        (riffle.folder / "d").mkdir()
        riffle.write("d/store.h5", **{"g/x": [3, 4]})
        riffle.write("d/in1.h5", real=[1, 2], x=h5py.SoftLink("real"))
        riffle.write("d/in2.h5", g=h5py.ExternalLink("store.h5", "/g"), x=h5py.SoftLink("/g/x"))
        assert places(riffle, "d/in*.h5") == [1, 2, 3, 4]


@quick
class TestDisagreements:
    @pytest.mark.parametrize(
        ("first", "other", "phrases"),
        [
            (np.zeros(2, "f4"), np.zeros(2, "f8"), ["float32", "float64"]),
            (np.zeros(2, "i1"), np.zeros(2, "S1"), ["int8", "strings"]),
            (np.zeros((2, 3)), np.zeros((5, 4)), ["(2, 3)", "(5, 4)"]),
            (np.zeros(2), 1.0, ["(2,)", "()"]),
            (np.zeros(2, "i4,f4"), np.zeros(2, "i4,f8"), ["field 'f1'", "float64"]),
            (np.zeros(2, "i4,f4"), np.zeros(2, "i4,f4,f4"), ["'f2'"]),
            (np.zeros(2, "i4,3f4"), np.zeros(2, "i4,2f4"), ["field 'f1'", "(3,)", "(2,)"]),
            (
                np.zeros(2, h5py.enum_dtype({"A": 0, "B": 1})),
                np.zeros(2, h5py.enum_dtype({"A": 1, "B": 0})),
                ["enum"],
            ),
            (np.zeros(2), h5py.SoftLink("/"), ["a dataset", "a group"]),
            (h5py.SoftLink("/"), np.zeros(2), ["a dataset", "a group"]),
        ],
    )
    @pytest.mark.parametrize(
        "use", ['print(n=len(src["g/x"]))', 'create("out.h5")["g"] = src["g"]']
    )
    def test_both_files_are_named(self, riffle, first, other, phrases, use):
        for name, value in {"a.h5": first, "b.h5": first, "c.h5": other}.items():
            riffle.write(name, **{"g/x": value})
        riffle.run(f'src = open("?.h5")\n{use}').fails(1, "/g/x in a.h5", "c.h5", *phrases)

    def test_a_dataset_that_some_files_lack(self, riffle):
        riffle.write("a.h5", y=[0])
        riffle.write("b.h5", x=[1], y=[0])
        riffle.write("c.h5", w=[0])
        riffle.write("d.h5", x=[2, 3])
        riffle.run(PRINT_X, params={"input": "?.h5"}).fails(1, "/x in b.h5", "a.h5", '"skip"')
        job = """src = open("?.h5")
print(has="x" in src, keys=list(src.keys()), x=open("?.h5", missing="skip")["x"][:])"""
        assert riffle.run(job).ok().printed == {"has": True, "keys": list("yxw"), "x": [1, 2, 3]}
        riffle.run('print(z=open("?.h5", missing="skip")["z"][:])').fails(1, "has no /z")

    def test_a_broken_link_is_never_skipped(self, riffle):
        riffle.write("a.h5", x=[1])
        riffle.write("b.h5", x=h5py.ExternalLink("gone.h5", "/x"))
        job = 'print(x=open("?.h5", missing="skip")["x"][:])'
        riffle.run(job).fails(1, "/x in b.h5", "gone.h5")

    def test_attributes_and_scalars(self, riffle):
        for i, (order, text) in enumerate([("<", "m"), (">", np.bytes_("m"))]):
            with new_file(riffle, f"in{i}.h5") as file:
                values = {"same": np.array(np.nan, order + "f4"), "unit": text, "time": 10 + i}
                values |= {"late": 7} if i else {}
                file.attrs.update(values)
                file.update(values)
        for spelling in ['{}.attrs["{}"]', '{}["{}"][()]']:
            start = 'src, some = open("in*.h5"), open("in*.h5", missing="skip")\n'
            asked = [("src", "same"), ("src", "unit"), ("src.files[1]", "time"), ("some", "late")]
            job = "".join(f"print({name}={spelling.format(f, name)})\n" for f, name in asked)
            printed = riffle.run(start + job).ok().printed
            assert np.isnan(printed.pop("same"))
            assert printed == {"unit": "m", "time": 11, "late": 7}
            result = riffle.run(start + f"print(x={spelling.format('src', 'time')})")
            result.fails(1, "time", "in0.h5", "in1.h5", ONE_FILE_HINT)
            result = riffle.run(start + f"print(x={spelling.format('src', 'late')})")
            result.fails(1, "late", "in0.h5", "in1.h5")

    def test_attributes_of_nested_strings_and_sequences(self, riffle):
        with new_file(riffle, "in.h5") as file:
            file.attrs["table"] = np.array([[b"a", b"b"], [b"c", b"dd"]])
            ragged = np.array([np.arange(2), np.arange(3)], object)
            file.attrs.create("ragged", ragged, dtype=h5py.vlen_dtype("i4"))
            file.attrs["record"] = np.zeros((), "i4,f4")
        job = 'a = open("in.h5").attrs\nprint(table=a["table"], ragged=a["ragged"])'
        printed = riffle.run(job).ok().printed
        assert printed == {"table": [["a", "b"], ["c", "dd"]], "ragged": [[0, 1], [0, 1, 2]]}
        riffle.run(job + '\nprint(r=a["record"])').fails(1, "'record' of / in in.h5", "compound")


class TestRanks:
    @quick
    def test_each_examines_its_share_of_the_files(self, riffle):
        """Rank 0 gets copies of the others' files that libhdf5 cannot open."""
        (riffle.folder / "copies").mkdir()
        rows = np.arange(6000).reshape(6, 1000)
        for i, part in enumerate(rows):
            with new_file(riffle, f"in{i}.h5") as file:
                file.create_dataset("g/x", data=part, compression="gzip" if i % 2 else None)
                file["g/x"].attrs["scale"], file["g/scalar"] = 2, 5
            whole = (riffle.folder / f"in{i}.h5").read_bytes()
            (riffle.folder / f"copies/in{i}.h5").write_bytes(
                whole if i < 2 else bytes(512) + whole[512:]
            )
        job = riffle.folder / "job.rf"
        job.write_text("""g = open("*.h5")["g"]
print(total=sum(g["x"]) * g["x"].attrs["scale"] + g["scalar"][()], names=list(g.keys()))""")
        wrapper = in_shell('if [ "$OMPI_COMM_WORLD_RANK" = 0 ]; then cd copies; fi; exec "$@"')
        with counting_opens(riffle.folder / "in3.h5") as opens:
            riffle.explain(job, ranks=3, wrapper=wrapper).ok()
            assert opens() <= 3  # for its format, by libhdf5, and to read the scalar
        printed = riffle.run(job, ranks=3, wrapper=wrapper).ok().printed
        assert printed == {"total": 2 * rows.sum() + 5, "names": ["scalar", "x"]}

    def test_the_first_reads_the_metadata_that_others_cannot(self, riffle):
        """They get copies that libhdf5 cannot open, with the rows where they were."""
        (riffle.folder / "copies").mkdir()
        rows = np.arange(4000).reshape(4, 1000)
        for i, part in enumerate(rows):
            with new_file(riffle, f"in{i}.h5") as file:
                file.create_dataset("x", data=part, compression="gzip" if i % 2 else None)
                file.attrs["large"], file["scalar"] = np.arange(500), 5
            whole = (riffle.folder / f"in{i}.h5").read_bytes()
            (riffle.folder / f"copies/other{i}.h5").touch()
            (riffle.folder / f"copies/in{i}.h5").write_bytes(bytes(512) + whole[512:])
        job = riffle.folder / "job.rf"
        job.write_text("""src = open("*.h5")
print(total=sum(src["x"]), large=sum(src.attrs["large"]), scalar=src["scalar"][()])""")
        result = riffle.run(job, "--batch-rows", 300, ranks=3, wrapper=on_other_ranks("cd copies"))
        assert result.ok().printed == {"total": rows.sum(), "large": 124750, "scalar": 5}
        assert all(rank["stages"]["read"]["bytes"] for rank in result.report["passes"][0]["ranks"])

    @pytest.mark.parametrize("asked", ['src.attrs["a"]', 'sum(src["s"][:] == "a")'])
    def test_one_fails_by_itself_while_the_others_ask(self, riffle, asked):
        with new_file(riffle, "in.h5") as file:
            file.attrs["a"], file["s"] = 1, ["a", "b"]
        job = f"""src = open("in.h5")
n = len(src["s"]) // param("divisor", 1)
print(x={asked})"""
        wrapper = on_other_ranks('set -- "$@" divisor=0')
        riffle.run(job, ranks=2, wrapper=wrapper, timeout=30).fails(2, "job.rf:2:", "zero")

    def test_a_disagreement_is_reported_once(self, riffle):
        riffle.write("a.h5", x=[1])
        riffle.write("b.h5", x=[1.0])
        result = riffle.run(PRINT_X, params={"input": "?.h5"}, ranks=3).fails(1, "a.h5", "b.h5")
        assert result.stderr.count("error:") == 1


@pytest.fixture(scope="module")
def thousands(tmp_path_factory):
    """2,000 files of 3 rows. Each x counts on from the last, and c is x compressed."""
    folder = tmp_path_factory.mktemp("thousands")
    for i in range(2000):
        with h5py.File(folder / f"part{i}.h5", "w") as file:
            file["x"] = np.arange(3 * i, 3 * i + 3)
            file["x"].attrs["add_offset"] = float(i)
            file.create_dataset(
                "c", data=file["x"], compression=1, scaleoffset=0 if i % 2 else None
            )
    for name, step in {"joined": 1, "spaced": 2}.items():
        layout = h5py.VirtualLayout((6000 * step,), "i8")
        for i in range(2000):
            source = h5py.VirtualSource(f"part{i}.h5", "x", (3,))
            layout[3 * i * step : 3 * (i + 1) * step : step] = source
        with h5py.File(folder / "views.h5", "a") as file:
            file.create_virtual_dataset(name, layout, fillvalue=-1)
    return folder


class TestThousands:
    @pytest.mark.parametrize(
        ("limit", "setup", "spaced_rows"),
        [(256, Setup(ranks=2, threads=2), 6000), (20, Setup(threads=16, batch_rows=500), 150)],
    )
    def test_under_a_limit_on_open_files(self, riffle, thousands, limit, setup, spaced_rows):
        job = f"""src, views = open("{thousands}/part*.h5"), open("{thousands}/views.h5")
out = create("out.h5")
out["c"], out["unpacked"] = src["c"][:], unpack(src["x"])
out["joined"], out["spaced"] = views["joined"][:], views["spaced"][: {2 * spaced_rows} : 2]"""
        found = setup.run(riffle, job, wrapper=after(f"ulimit -n {limit}")).ok().datasets()
        rows = np.arange(6000)
        np.testing.assert_array_equal(found["/c"], rows)
        np.testing.assert_array_equal(found["/unpacked"], rows + rows // 3)
        np.testing.assert_array_equal(found["/joined"], rows)
        np.testing.assert_array_equal(found["/spaced"], rows[:spaced_rows])

    def test_a_walk_of_many_datasets_seldom_reopens_a_file(self, riffle):
        with new_file(riffle, "in0.h5") as file:
            for i in range(100):
                file[f"g/{i:02}"] = [i]
                file[f"g/{i:02}"].attrs["scale"] = 2
        for i in range(1, 40):
            shutil.copy(riffle.folder / "in0.h5", riffle.folder / f"in{i}.h5")
        job = """g = open("in*.h5")["g"]
print(sums=[sum(d) * d.attrs["scale"] for d in g.values()])"""
        with counting_opens(riffle.folder / "in20.h5") as opens:
            riffle.explain(job, wrapper=after("ulimit -n 32")).ok()
            assert opens() < 16
        result = riffle.run(job, wrapper=after("ulimit -n 32")).ok()
        assert result.printed == {"sums": [80 * i for i in range(100)]}
