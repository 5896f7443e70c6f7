"""What outputs take over from inputs: attributes, references, links and dimension scales."""

import h5py
import numpy as np
import pytest
from test_writing import assert_dumps

from setups import Setup, as_params

quick = pytest.mark.quick
PRELUDE = 'src, out = open("in.h5"), create("out.h5")\n'


def scales_of(dataset):
    return [[scale.name for scale in axis.values()] for axis in dataset.dims]


@quick
def test_attributes_of_any_type_come_along(riffle):
    attributes = {
        "big": np.array([[1, 2], [3, 4]], ">i2"),
        "CLASS": np.bytes_("TABLE"),
        "texts": ["a", "größe"],
        "pair": np.array((1, 2.5), [("a", "i1"), ("b", "f8")]),
        "complex": 1 + 2j,
        "empty": h5py.Empty("f4"),
        "large": np.arange(20000),
    }
    with h5py.File(riffle.folder / "in.h5", "w", libver=("v108", "v108")) as file:
        file["x"] = np.arange(10)
        file["x"].attrs.update(attributes | {"units": "m", "riffle_job": "old"})
    job = 'x = src["x"]\nout["y"], out["z"] = x[x[:] > 3], x[:] + 1\nout["y"].attrs["units"] = "km"'
    riffle.run(PRELUDE + job).ok()
    with h5py.File(riffle.folder / "in.h5") as source, h5py.File(riffle.folder / "out.h5") as file:
        old, new = source["x"].attrs, file["y"].attrs
        assert set(new) == {*attributes, "units"} and new["units"] == "km" and not file["z"].attrs
        for name in attributes:
            assert new.get_id(name).get_type() == old.get_id(name).get_type()
            assert np.array_equal(new[name], old[name])


@pytest.mark.parametrize("setup", as_params(Setup(), Setup(ranks=2, batch_rows=3)))
def test_a_group_is_copied_with_its_links_and_references(riffle, setup):
    riffle.write("other.h5", far=[1, 2])
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["outside"], file["g/x"], file["g/sub/y"] = [0], np.arange(10), np.ones(4)
        group, x, y = file["g"], file["g/x"], file["g/sub/y"]
        group["soft"], group["external"] = h5py.SoftLink("x"), h5py.ExternalLink("other.h5", "/far")
        group["broken"], group["sub/loop"] = h5py.ExternalLink("absent.h5", "/x"), group
        group["type"], group["title"], group["waves"] = np.dtype(">i4"), "a title", [1j, 2]
        group.create_group("bare").attrs["n"] = 3
        group["waves"].attrs["of"] = x.ref
        group.create_dataset("cells", data=[y.ref, file["outside"].ref], dtype=h5py.ref_dtype)
        x.attrs["pairs"] = np.array([(y.ref, 1)], [("to", h5py.ref_dtype), ("n", "i4")])
        x.attrs["lost"], x.attrs["region"] = file["outside"].ref, y.regionref[:2]
    job = PRELUDE + 'out["a"], out["b"] = src["g"], src["g"]\nout["names"] = ["one", "twö"]'
    result = riffle.run(job, "--batch-rows", 3, ranks=setup.ranks).ok()
    assert len([line for line in result.stderr.splitlines() if "'lost'" in line]) == 2
    assert "/outside" in result.stderr and "'region'" in result.stderr
    with h5py.File(riffle.folder / "out.h5") as file:
        assert file["names"].asstr()[()].tolist() == ["one", "twö"]
        for name in "/a", "/b":
            group = file[name]
            assert group.get("soft", getlink=True).path == "x"
            assert group.get("broken", getlink=True).filename == "absent.h5"
            assert group["external"][()].tolist() == [1, 2] and group["sub/loop"] == group
            assert group["type"].dtype == ">i4" and group["title"][()] == b"a title"
            assert group["bare"].attrs["n"] == 3 and group["waves"][()].tolist() == [1j, 2]
            assert file[group["waves"].attrs["of"]].name == f"{name}/x"
            assert file[group["cells"][0]].name == f"{name}/sub/y" and not group["cells"][1]
            assert list(group["x"].attrs) == ["pairs"]
            assert file[group["x"].attrs["pairs"][0]["to"]].name == f"{name}/sub/y"


@pytest.fixture(params=["h5netcdf", "netcdf4"])
def open_netcdf(request):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip({"netcdf4": "netCDF4"}.get(request.param, request.param))

    def load(path, **options):
        if request.param == "netcdf4":
            options.pop("phony_dims", None)
        return xarray.load_dataset(path, engine=request.param, **options)

    return load


def write_netcdf(riffle):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    temp = np.arange(60.0).reshape(12, 5)
    dataset = xarray.Dataset(
        {
            "temp": (("time", "lat"), temp, {"units": "K"}),
            "edges": (("lat", "side"), np.ones((5, 2))),
            "log": ("entry", np.arange(3)),
        },
        {"time": np.arange(12) * 10, "lat": np.linspace(-60, 60, 5)},
        {"title": "weather"},
    )
    dataset.to_netcdf(riffle.folder / "in.h5", engine="h5netcdf", unlimited_dims=["time"])
    return dataset


def test_a_filtered_netcdf_variable_keeps_its_coordinates(riffle, open_netcdf):
    source = write_netcdf(riffle)
    job = """keep = src["time"][:] % 30 > 0
out["temp"], out["time"], out["latitude"] = src["temp"][keep], src["time"][keep], src["lat"]
"""
    assert "loses" not in riffle.run(PRELUDE + job).ok().stderr
    wanted = source["temp"][source["time"] % 30 > 0].rename(lat="latitude")
    assert open_netcdf(riffle.folder / "out.h5")["temp"].identical(wanted)


def test_a_whole_netcdf_file_is_copied(riffle, open_netcdf):
    source = write_netcdf(riffle)
    riffle.run(PRELUDE + "for name, d in src.items():\n    out[name] = d").ok()
    assert open_netcdf(riffle.folder / "out.h5").equals(source)


def test_an_unlimited_dimension_without_a_variable_stays_one(riffle, open_netcdf):
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset(riffle.folder / "in.h5", "w") as file:
        file.createDimension("entry", None)
        file.createVariable("x", "i4", ["entry"])[:] = np.arange(6)
    riffle.run(PRELUDE + 'out["entry"], out["x"] = src["entry"], src["x"][2:]').ok()
    x = open_netcdf(riffle.folder / "out.h5")["x"]
    assert x.dims == ("entry",) and x.values.tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize("letters", ['out["letter"] = src["letter"]', ""])
def test_a_coordinate_of_characters_needs_both_its_dimensions(riffle, open_netcdf, letters):
    netcdf = pytest.importorskip("netCDF4")
    with netcdf.Dataset(riffle.folder / "in.h5", "w", format="NETCDF4_CLASSIC") as file:
        file.createDimension("site", 3)
        file.createDimension("letter", 2)
        names = np.array([b"ab", b"cd", b"ef"]).view("S1").reshape(3, 2)
        file.createVariable("site", "S1", ["site", "letter"])[:] = names
        file.createVariable("x", "i4", ["site"])[:] = [1, 2, 3]
    job = f'out["site"], out["x"] = src["site"][1:], src["x"][1:]\n{letters}'
    assert ("loses" in riffle.run(PRELUDE + job).ok().stderr) == (not letters)
    x = open_netcdf(riffle.folder / "out.h5", phony_dims="sort")["x"]
    assert x.values.tolist() == [2, 3]
    assert not letters or x["site"].values.tolist() == [b"cd", b"ef"]


def test_scales_that_no_longer_fit_are_dropped(riffle, open_netcdf):
    source = write_netcdf(riffle)
    job = 'out["temp"], out["time"], out["lat"] = src["temp"][:7], src["time"], src["lat"]'
    result = riffle.run(PRELUDE + job).ok()
    assert "/temp in out.h5 loses its dimension scales" in result.stderr
    assert not [name for _, name in result.attributes() if name.startswith("_Netcdf4")]
    temp = open_netcdf(riffle.folder / "out.h5", phony_dims="sort")["temp"]
    assert temp.attrs["units"] == "K" and (temp.values == source["temp"].values[:7]).all()


SCALES = """out = create("out.h5", compression="gzip", shards=param("shards", 1))
out["t"], out["x"] = arange(6) * 2, linspace(0, 1, 4)
out["u"], out["v"] = ones((6, 4)), arange(6) ** 2
out["t"].make_scale("t")
out["x"].make_scale("x")
out["u"].dims[0].attach_scale(out["t"])
out["u"].dims[1].attach_scale(out["x"])
out["v"].dims[0].attach_scale(out["t"])
"""


@pytest.mark.parametrize("shards", [1, 2])
def test_scales_that_a_job_makes_are_coordinates(riffle, open_netcdf, shards):
    riffle.run(SCALES, params={"shards": shards}).ok()
    assert_dumps(riffle.folder / "out.h5")
    u = open_netcdf(riffle.folder / "out.h5")["u"]
    assert u.dims == ("t", "x") and u["t"].values.tolist() == [0, 2, 4, 6, 8, 10]


@quick
def test_a_shard_has_only_the_scales_that_fit_it(riffle):
    riffle.run(SCALES, params={"shards": 2}).ok()
    with h5py.File(riffle.folder / "out.1-of-2.h5") as file:
        assert (scales_of(file["u"]), scales_of(file["v"])) == ([[], []], [["/t"]])


def test_a_filtered_h5ad_column_keeps_its_categories(riffle):
    anndata = pytest.importorskip("anndata")
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        obs = file.create_group("obs")
        obs.attrs.update({"encoding-type": "dataframe", "encoding-version": "0.1.0"})
        obs.attrs.update({"_index": "_index", "column-order": ["kind"]})
        obs["_index"], obs["kind"] = list("abcde"), np.array([2, 0, 1, 0, 2], "i1")
        obs["__categories/kind"] = ["B cell", "NK cell", "T cell"]
        obs["__categories/kind"].attrs["ordered"] = False
        obs["kind"].attrs["categories"] = obs["__categories/kind"].ref
    job = """obs = src["obs"]
keep = obs["kind"][:] > 0
out["obs/_index"], out["obs/kind"] = obs["_index"][keep], obs["kind"][keep]
out["obs/__categories"] = obs["__categories"]
out["obs"].attrs.update(obs.attrs)
"""
    riffle.run(PRELUDE + job).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        kinds = anndata.io.read_elem(file["obs"])["kind"].to_dict()
    assert kinds == {"a": "T cell", "c": "NK cell", "e": "T cell"}
