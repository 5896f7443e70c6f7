"""Stored numbers that stand for different things stay apart, and the others keep their meaning."""

import re

import h5py
import numpy as np
import pytest

from setups import Setup

STORED = np.int16([[1, 2], [3, -9], [5, 6]])
PACKED = {"scale_factor": 0.5, "add_offset": 10.0, "_FillValue": np.int16(-9)}
OPENING = 'src, out = open("in?.h5"), create("out.h5")\na, b = src.files\nd = src["d"]\n'
DAYS = "days since 2000-01-01"
FLAGS = {"flag_values": np.int16([1, 2]), "flag_meanings": "land sea"}


def write_parts(riffle, *attribute_sets, stored=STORED):
    for i, attributes in enumerate(attribute_sets):
        with h5py.File(riffle.write(f"in{i}.h5", d=stored), "a") as file:
            file["d"].attrs.update(attributes)


def run(riffle, lines, *options):
    return riffle.run(OPENING + lines, "--overwrite", *options)


def attributes(result, name):
    return {key: value for (owner, key), value in result.attributes().items() if owner == name}


@pytest.mark.quick
@pytest.mark.parametrize(
    "line",
    [
        "print(v=d)",
        "print(v=(d[::2] * 2).T.max())",
        "print(v=len(arange(3)[d[:3, 0] > 1]))",
        "print(v=zeros((1, int(max(d.astype(float64))))))",
        'out["v"] = sort(d.ravel())',
        'out["v"] = record(d=d)',
        'out["/"] = src',
        'out.attrs["v"] = f"{sum(d)}"',
        "assert all(d != 0)",
        'print(v=concatenate([f["d"][1:] for f in src.files]))',
        'print(v=append(a["d"], open("in1.h5")["d"].T))',
        'print(v=stack([a["d"], b["d"]], axis=2))',
        'print(v=hstack([a["d"], zeros((3, 1)), b["d"]]))',
        'print(v=concatenate([concatenate([a["d"], a["d"]]), b["d"]]))',
        'print(v=array([f["d"][0, 0] for f in src.files]))',
        'print(v=mean([[a["d"]], [b["d"]]], axis=0))',
        "print(v=d.astype(int16))",
        'print(v=concatenate([f["d"].astype(float32)[1:].T for f in src.files]))',
        'print(v=stack([asarray(a["d"], float64), float64(b["d"][:])]))',
    ],
)
def test_no_use_mixes_differently_packed_files(riffle, line):
    write_parts(riffle, PACKED, PACKED | {"scale_factor": 2.0})
    run(riffle, line).fails(1, "scale_factor of /d differs between in0.h5 and in1.h5", "unpack(d)")


def test_what_needs_no_stored_number_and_the_advice_work(riffle):
    write_parts(riffle, PACKED, PACKED | {"scale_factor": 2.0})
    job = """unused = mean(d)
print(shape=zeros_like(d[1:]).shape, dtype=d[:].dtype, one=sum(b["d"]))
print(bare=sum(d.astype(d.dtype)), values=nansum(unpack(d[:])))
print(parts=nansum(concatenate([unpack(f["d"]) for f in src.files])))
print(bare_parts=sum(stack([f["d"].astype(d.dtype) for f in src.files])))"""
    assert run(riffle, job).ok().printed == {
        **{"shape": [5, 2], "dtype": "int16", "one": 8, "bare": 16, "bare_parts": 16},
        **{"values": 17 * 2.5 + 100, "parts": 17 * 2.5 + 100},
    }


def test_every_rank_refuses(riffle):
    write_parts(riffle, {}, {}, PACKED)
    Setup(ranks=2).run(riffle, 'print(v=sum(open("in?.h5")["d"]))').fails(1, "in0.h5 and in2.h5")


@pytest.mark.parametrize(
    ("first", "second", "phrase", "unpacks"),
    [
        ({}, {"add_offset": 1}, "add_offset", True),
        ({"_Unsigned": "true"}, {}, "_Unsigned", True),
        ({"_FillValue": -9}, {"_FillValue": 5}, "_FillValue", True),
        ({}, {"missing_value": -9}, "missing_value", True),
        ({"units": DAYS}, {"units": "days since 2001-01-01"}, "decode_time(d)", False),
        ({"units": DAYS}, {}, "units", False),
        ({"units": DAYS}, {"units": DAYS, "calendar": "noleap"}, "calendar", False),
        ({"units": "K"}, {"units": "degC"}, "units", False),
        (FLAGS, FLAGS | {"flag_meanings": "sea land"}, "flag_meanings", False),
        (FLAGS, FLAGS | {"flag_values": [1, 3]}, "flag_values", False),
        ({"conversion": 1e-3}, {"conversion": 1e-6}, "conversion", False),
    ],
)
def test_kinds_of_difference(riffle, first, second, phrase, unpacks):
    write_parts(riffle, first, second)
    run(riffle, "print(v=sum(d))").fails(1, phrase, "in0.h5 and in1.h5")
    run(riffle, 'print(v=vstack([a["d"], b["d"]]))').fails(1, phrase)
    assert run(riffle, "print(v=nansum(unpack(d)))").code == (0 if unpacks else 1)


@pytest.mark.parametrize(
    ("first", "second", "copies"),
    [
        ({"long_name": "a", "offset": 0}, {"long_name": "b", "offset": 3}, True),
        ({"scale_factor": np.float32(0.5), "add_offset": 0}, {"scale_factor": [0.5]}, True),
        ({"units": DAYS}, {"units": "day since 2000-1-1 0:0:0", "calendar": "gregorian"}, True),
        (FLAGS, {"flag_values": [2, 1], "flag_meanings": "sea  land"}, True),
        (FLAGS, {"flag_values": [1, 2, 3], "flag_meanings": "land sea ice"}, False),
        ({"_FillValue": -9}, {"missing_value": -9}, False),
        ({"valid_max": 3}, {"valid_max": 6}, False),
        ({"units": "K"}, {}, False),
    ],
)
def test_differences_that_change_no_value(riffle, first, second, copies):
    write_parts(riffle, first, second)
    job = 'print(v=sum(d) + sum(append(a["d"], b["d"])))'
    assert run(riffle, job).ok().printed == {"v": 32}
    assert run(riffle, 'out["d"] = d').code == (0 if copies else 1)


def test_files_without_rows_have_no_say(riffle):
    write_parts(riffle, PACKED, {}, {}, stored=STORED[:0])
    write_parts(riffle, PACKED)
    riffle.write("in2.h5", other=[1])
    assert riffle.run('print(v=sum(open("in?.h5", missing="skip")["d"]))').ok().printed == {"v": 8}


def test_scalars_and_static_variables(riffle):
    write_parts(riffle, {"units": DAYS}, {"units": "days since 2001-01-01"}, stored=0)
    run(riffle, "print(v=d)").fails(1, "units of /d differs", "src.files[0]")
    run(riffle, 'print(v=array([a["d"], b["d"]]))').fails(1, "decode_time(d)")
    netcdf = pytest.importorskip("netCDF4")
    for i in range(2):
        with netcdf.Dataset(riffle.folder / f"in{i}.h5", "w") as file:
            file.createDimension("time", None)
            file.createDimension("x", 3)
            file.createVariable("time", "f8", "time")[:] = [i]
            file.createVariable("d", "i2", "x")[:] = [1, 2, 3]
            file["d"].scale_factor = i + 1.0
    run(riffle, "print(v=unpack(d))").fails(2, "src.files[0]")
    run(riffle, 'out["/"] = src').fails(1, "scale_factor of /d differs", "src.files[0]")


def test_different_variables_may_lie_side_by_side(riffle):
    with h5py.File(riffle.write("in.h5", u=STORED[:, 0], v=STORED[:, 1]), "a") as file:
        file["u"].attrs.update(PACKED, units="m/s")
        file["v"].attrs.update(PACKED, units="m/s", scale_factor=3.0)
    opening = 'src = open("in.h5")\nu, v = src["u"], src["v"]\n'
    result = riffle.run(opening + 'create("out.h5")["w"] = column_stack([u, v])').ok()
    np.testing.assert_equal(result.datasets()["/w"], STORED)
    assert attributes(result, "/w") == {"_FillValue": -9}
    riffle.run(opening + "print(w=unpack(vstack([u, v])))").fails(2, "unpack() to each part")
    riffle.run(opening + "print(w=concatenate([u, v]))").fails(1, "/u in in.h5 and of /v in in.h5")


REARRANGED = [
    *["x.reshape(-1, 3)", "x[1:].ravel()[::2]", "x.flatten()", "x.T", "swapaxes(x, 0, 1)"],
    *["moveaxis(x, 0, 1)", "squeeze(expand_dims(x, 1))", "concatenate([x, y[::-1]])"],
    *["append(x, y)", "stack([x, y]).T.ravel()", "hstack([x, y])", "array([x, y])"],
    *["concatenate([x, y], dtype=float64)", "tile(concatenate([x, y]), 2)", "x[0, 1]"],
]


def test_reshapes_and_joins_keep_the_attributes_that_agree(riffle):
    shared = PACKED | {"units": DAYS, "calendar": "noleap", "valid_max": np.int16(5)}
    write_parts(riffle, shared | {"long_name": "a"}, shared | {"long_name": "b"})
    job = 'x, y = a["d"], b["d"]\n' + "".join(
        f'z = {each}\nout["s{i}"], out["u{i}"], out["t{i}"] = z, unpack(z), decode_time(z).day\n'
        for i, each in enumerate(REARRANGED)
    )
    result = run(riffle, job + 'print(scale=out["s0"].attrs["scale_factor"])').ok()
    assert result.printed == {"scale": 0.5}
    values = np.where((STORED == -9) | (STORED > 5), np.nan, STORED * 0.5 + 10)
    found = result.datasets()
    for i, each in enumerate(REARRANGED):
        expected = eval(each, vars(np) | {"x": values, "y": values})
        np.testing.assert_equal(found[f"/u{i}"], expected, err_msg=each)
        np.testing.assert_equal(found[f"/t{i}"], np.nan_to_num(expected + 1) // 1, err_msg=each)
        kept = attributes(result, f"/s{i}")
        assert kept == shared, each
        assert kept["_FillValue"].dtype == kept["valid_max"].dtype == found[f"/s{i}"].dtype


def test_attributes_that_a_join_cannot_keep(riffle):
    write_parts(riffle, PACKED | {"valid_max": 3}, PACKED | {"valid_max": 5})
    job = """both = concatenate([a["d"], b["d"]])
out["both"], out["own"], out["computed"] = both, d.ravel(), append(a["d"], 1)
out["own"].attrs["add_offset"] = 1.0
print(v=nansum(unpack(both, valid_range=False)))"""
    result = run(riffle, job).ok()
    assert "/both is written without a valid_max" in result.stderr
    assert result.printed == {"v": 117}
    assert attributes(result, "/both") == PACKED
    assert attributes(result, "/own") == PACKED | {"add_offset": 1.0}
    assert not attributes(result, "/computed")
    run(riffle, 'print(v=unpack(append(a["d"], b["d"])))').fails(2, "unpack() to each part")


def follow_advice(riffle, expression):
    """What the example in the refusal of an expression gives."""
    opening = 'src = open("in?.h5")\n'
    said = riffle.run(f"{opening}print(v={expression})").fails(1, "in0.h5 and in1.h5").stderr
    example = re.search(r"concatenate\(\[.* for f in src\.files\]\)", said)[0]
    return np.ravel(riffle.run(f"{opening}print(v={example})").ok().printed["v"]).tolist()


def write_anndata(path, column):
    anndata = pytest.importorskip("anndata")
    with h5py.File(path, "w") as file:
        anndata.io.write_elem(file, "obs/k", column)


def write_old_anndata(path, column):
    with h5py.File(path, "w") as file:
        file["obs/k"], file["obs/__categories/k"] = column.codes, [*column.categories]
        file["obs/k"].attrs["categories"] = file["obs/__categories/k"].ref


def write_pandas(path, column, **options):
    pytest.importorskip("tables")
    frame = pytest.importorskip("pandas").DataFrame({"k": column, "x": 1.0})
    frame.to_hdf(path, key="obs", mode="w", format="table", **options)


CATEGORICAL = {
    "anndata": (write_anndata, '["obs/k/codes"]'),
    "old anndata": (write_old_anndata, '["obs/k"]'),
    "pandas": (write_pandas, '["obs/table"]["values_block_0"]'),
    "pandas column": (lambda *given: write_pandas(*given, data_columns=True), '["obs/table"]["k"]'),
}


@pytest.mark.parametrize("kind", CATEGORICAL)
def test_category_codes(riffle, kind):
    categorical = pytest.importorskip("pandas").Categorical
    write, codes = CATEGORICAL[kind]
    joined, parts = f"src{codes}", f"concatenate([f{codes} for f in src.files])"
    write(riffle.folder / "in0.h5", categorical(["b", None, "a"]))
    write(riffle.folder / "in1.h5", categorical(["a", "b"]))
    job = f'src = open("in?.h5")\nprint(v={joined}.ravel(), w={parts}.ravel())'
    assert riffle.run(job).ok().printed == dict.fromkeys("vw", [1, -1, 0, 0, 1])

    write(riffle.folder / "in1.h5", categorical(["c", "b"]))
    assert follow_advice(riffle, joined) == follow_advice(riffle, parts) == ["b", "", *"acb"]
    riffle.run('create("out.h5")["obs"] = open("in?.h5")["obs"]').fails(1, "categories")
    job = f'src = open("in?.h5")\nd = {joined}\nprint(v=d.astype(d.dtype).ravel())'
    assert riffle.run(job).ok().printed == {"v": [1, -1, 0, 1, 0]}
    if "pandas" in kind:
        job = 'out = create("out.h5")\nout["t"] = concatenate([f["obs/table"] for f in src.files])'
        riffle.run('src = open("in?.h5")\n' + job).fails(1, "categories")
        assert (
            riffle.run('print(v=sum(open("in?.h5")["obs/table"]["index"]))').ok().printed["v"] == 4
        )


def test_shared_categories_are_copied_once(riffle):
    categorical = pytest.importorskip("pandas").Categorical
    for i, values in enumerate(["aba", "ba"]):
        write_anndata(riffle.folder / f"in{i}.h5", categorical([*values]))
    riffle.run('create("out.h5")["obs"] = open("in?.h5")["obs"]').ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert [*pytest.importorskip("anndata").io.read_elem(file["obs/k"])] == [*"ababa"]


def test_levels_and_time_units_of_pandas(riffle):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("tables")
    for i, unit in enumerate(["ns", "s"]):
        times = np.array(["2020-01-01", "2021-01-01"], f"M8[{unit}]")
        frame = pandas.DataFrame({"t": times, "k": [i + 1, i], "j": 0})
        frame.to_hdf(riffle.folder / f"in{i}.h5", key="table", format="table", data_columns=True)
        frame.set_index(["k", "j"]).to_hdf(riffle.folder / f"in{i}.h5", key="fixed")
    assert follow_advice(riffle, 'src["fixed/axis1_label0"]') == [1, 0, 2, 1]
    for times in ['["table/table"]["t"]', '["fixed/block0_values"]']:
        riffle.run(f'print(v=open("in?.h5"){times})').fails(1, "the dtype of")


def test_enums_of_separate_files(riffle):
    for i, names in enumerate([{"a": 0, "b": 1}, {"a": 0, "b": 1, "c": 2}, {"b": 0, "a": 1}]):
        riffle.write(f"in{i}.h5", d=np.array([0, 1], h5py.enum_dtype(names, "i1")))
    job = 'print(v=concatenate([open(f"in{i}.h5")["d"] for i in range(param("files", 2))]))'
    assert riffle.run(job).ok().printed == {"v": [0, 1, 0, 1]}
    riffle.run(job, params={"files": 3}).fails(1, "enum names of /d differ")


@pytest.mark.parametrize(
    ("path", "matrix"),
    [
        ("corpus/anndata_adata.h5ad", "X"),
        ("corpus/tenx_filtered_feature_bc_matrix.h5", "matrix"),
        ("products/biom_rich.biom", "sample/matrix"),
    ],
)
def test_offsets_of_sparse_matrices(riffle, corpus, path, matrix):
    for i in range(2):
        (riffle.folder / f"in{i}.h5").symlink_to(corpus.parent / path)
    with h5py.File(corpus.parent / path) as file:
        lengths, total = np.diff(file[matrix]["indptr"]).tolist(), file[matrix]["indices"][:].sum()
    assert follow_advice(riffle, f'diff(src["{matrix}/indptr"])') == lengths * 2
    opening = f'm = open("in?.h5")["{matrix}"]\n'
    riffle.run(opening + 'create("out.h5")["m"] = m').fails(1, "indptr holds positions")
    assert riffle.run(opening + 'print(v=sum(m["indices"]))').ok().printed == {"v": 2 * total}


def test_other_positions_and_indices(riffle):
    for i, genes in enumerate(["ab", "ba"]):
        arrays = {"var/_index": [*genes], "units/spikes_index": np.uint8([2, 5])}
        arrays |= {"X/indices": [0, 1], "layers/t/indices": [0, 1], "frame_index": [1]}
        with h5py.File(riffle.write(f"in{i}.h5", **arrays), "a") as file:
            file["layers/t"].attrs["encoding-type"] = "csc_matrix"
            file["units/spikes_index"].attrs["neurodata_type"] = "VectorIndex"
    assert follow_advice(riffle, 'src["X/indices"]') == [*"abba"]
    parts = 'concatenate([f["units/spikes_index"] for f in src.files])'
    assert follow_advice(riffle, parts) == [2, 3, 2, 3]
    riffle.run('print(v=open("in?.h5")["layers/t/indices"])').fails(1, "holds positions")
    assert riffle.run('print(v=open("in?.h5")["frame_index"])').ok().printed == {"v": [1, 1]}
