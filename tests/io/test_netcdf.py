"""Which dimension netCDF files are joined along, and the variables that lack it."""

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.quick
LAT = [10.0, 20.0, 30.0]


def open_netcdf(path, mode="r"):
    """Imported late: ahead of hdf5plugin, netCDF4 gives h5py filters that do not work there."""
    return pytest.importorskip("netCDF4").Dataset(path, mode)


def write(riffle, number, variables, unlimited=(), **storage):
    """`variables` is like {"u time lat": values}. A dimension lies in its first user's group."""
    with open_netcdf(riffle.folder / f"{number}.nc", "w") as file:
        for words, values in variables.items():
            path, *axes = words.split()
            folder, _, name = path.rpartition("/")
            group, values = file.createGroup(folder) if folder else file, np.asarray(values)
            for axis, length in zip(axes, values.shape, strict=True):
                if axis not in group.dimensions and axis not in file.dimensions:
                    group.createDimension(axis, None if axis in unlimited else length)
            if values.dtype.kind == "U":
                group.createVariable(name, str, axes)[:] = values.astype(object)
            else:
                group.createVariable(name, values.dtype, axes, **storage)[:] = values


def write_all(riffle, variables_of, unlimited=(), count=3):
    for i in range(count):  # how they are stored is no part of the values
        write(riffle, i, variables_of(i), unlimited, zlib=i == 1, fill_value=False)


def read(riffle, name, **launch):
    return riffle.run(f'print(v=open("?.nc")["{name}"][:])', **launch)


def assert_roles(riffle, variables_of, unlimited=(), joined=""):
    """The variables named in `joined` follow each other, and the others are taken once."""
    write_all(riffle, variables_of, unlimited)
    right = {}
    for words, values in variables_of(0).items():
        name = words.split()[0]
        parts = [variables_of(i)[words] for i in range(3)] if name in joined.split() else [values]
        right[name] = np.concatenate(parts).tolist()
    job = f'print(v=[open("?.nc")[name][:] for name in {list(right)!r}])'
    assert dict(zip(right, riffle.run(job).ok().printed["v"], strict=True)) == right


def model_output(i):
    return {
        "time time": [2 * i, 2 * i + 1],
        "lat lat": LAT,
        "u time lat lon": np.full((2, 3, 2), i),
        "bounds time two": np.zeros((2, 2)),
        "mask lat lon": np.eye(3, 2),
        "names lat": ["south", "", "north"],
        "depth depth": [5, 50],
        "weights k": [0.25, 0.75],
    }


@pytest.mark.parametrize("unlimited", [[], ["time"], ["time", "lat"]])
def test_the_grid_is_taken_once(riffle, unlimited):
    assert_roles(riffle, model_output, unlimited, joined="time u bounds")


@pytest.mark.parametrize(
    ("variables_of", "unlimited", "joined"),
    [
        (lambda i: {"x obs": [1, 2], "y obs band": np.eye(2), "b band": [3, 4]}, [], "x y"),
        (lambda i: {"t t": [1], "y t band": [[i, 0]], "band band": [3, 4]}, [], "t y"),
        (lambda i: {"x hits": [i, 2], "e events": [1] * (i + 1)}, [], "x e"),
        (lambda i: {"x hits": [1], "e events": [1]}, ["hits", "events"], "x e"),
        (lambda i: {"log/t t": [0], "data/x obs": [i], "grid/z z": [1]}, ["t"], "log/t data/x"),
        (lambda i: {"lat lat": LAT, "run/u time lat": [LAT]}, ["time"], "run/u"),
        (lambda i: {"y y": [1], "v y x": [[i]], "x x": [2], "span two": [i, 9]}, [], "y v span"),
    ],
    ids=[
        "one table",
        "equal times",
        "two tables",
        "two unlimited",
        "groups",
        "outer grid",
        "images",
    ],
)
def test_choosing_the_dimension(riffle, variables_of, unlimited, joined):
    assert_roles(riffle, variables_of, unlimited, joined)


def test_the_rows_of_a_ragged_array_follow_it(riffle):
    write_all(riffle, lambda i: {"z obs": [i] * 3, "size profile": [1, 2]}, ["obs"], count=2)
    for i in range(2):
        with open_netcdf(riffle.folder / f"{i}.nc", "a") as file:
            file["size"].sample_dimension = "obs"
    assert read(riffle, "size").ok().printed["v"] == [1, 2, 1, 2]


@pytest.mark.parametrize("unlimited", [[], ["time"]])
def test_a_copy_is_a_netcdf_file(riffle, unlimited):
    write_all(riffle, model_output, unlimited)
    riffle.run('create("out.h5")["/"] = open("?.nc")', ranks=2).ok()
    with open_netcdf(riffle.folder / "out.h5") as file:
        lengths = {name: len(dimension) for name, dimension in file.dimensions.items()}
        assert lengths == {"time": 6, "lat": 3, "lon": 2, "two": 2, "depth": 2, "k": 2}
        assert file["u"].dimensions == ("time", "lat", "lon")
        assert file["u"][:, 0, 0].tolist() == [0, 0, 1, 1, 2, 2]
        assert file["lat"][:].tolist() == LAT


@pytest.mark.parametrize(
    ("words", "values", "phrase", "ranks"),
    [
        ("lat lat", LAT[::-1], "its values differ in 2.nc", 1),
        ("lat lat", [10.0, 20.0, 31.0], "its values differ in 2.nc", 3),
        ("names lat", ["south", "n", "orth"], "its values differ in 2.nc", 1),
        ("weights k", [0.5], "shape (2,) there and (1,) in 2.nc", 1),
        ("depth depth", [5.0, 50.0], "in 2.nc it holds float64", 1),
    ],
)
def test_files_that_disagree(riffle, words, values, phrase, ranks):
    write_all(riffle, lambda i: model_output(i) | ({words: values} if i == 2 else {}), ["time"])
    read(riffle, words.split()[0], ranks=ranks).fails(1, "0.nc", phrase)
    assert read(riffle, "time").ok().printed["v"] == list(range(6))


def test_a_large_variable_is_compared_to_its_end(riffle):
    grid = np.zeros((2, 300_000), "f4")
    for i, (nan, last) in enumerate([(np.nan, 0), (-np.nan, 0), (np.nan, 1)]):
        grid[0, 0], grid[-1, -1] = nan, last
        write(riffle, i, {"time time": [i], "grid y x": grid}, ["time"])
    job = 'print(n=count_nonzero(open(param("input"))["grid"]))'
    assert riffle.run(job, params={"input": "[01].nc"}).ok().printed == {"n": 1}
    riffle.run(job, params={"input": "?.nc"}).fails(1, "'time'", "differ in 2.nc")


@pytest.mark.parametrize("unlimited", [[], ["time"], ["time", "site"]])
def test_the_joined_dimension_on_a_later_axis(riffle, unlimited):
    write_all(
        riffle,
        lambda i: {"site site": [7, 8], "time time": [i], "v site time": [[i], [-i]]},
        unlimited,
    )
    advice = read(riffle, "v").fails(1, "'time' on axis 1").stderr.split("; write ")[1]
    job = (
        f'src = open("?.nc")\nprint(v={advice.splitlines()[0]}, s=src["site"][:], t=src["time"][:])'
    )
    right = {"v": [[0, 1, 2], [0, -1, -2]], "s": [7, 8], "t": [0, 1, 2]}
    assert riffle.run(job).ok().printed == right


@pytest.mark.parametrize(
    "variables_of",
    [
        lambda i: {"x a": [1], "y b": [i]},
        lambda i: {"x a": [1], "a a": [1], "b b": [2]},
        lambda i: {"x a b": [[i]], "y b a": [[i]]},
    ],
    ids=["no coordinate", "all equal", "no first axis"],
)
def test_doubt_is_refused(riffle, variables_of):
    write_all(riffle, variables_of)
    read(riffle, "x").fails(1, "which of their dimensions (a, b)", "src.files[0]")


def test_scales_alone_change_nothing(riffle):
    for i in range(2):
        with h5py.File(riffle.folder / f"{i}.nc", "w") as file:
            file["u"], file["time"], file["lat"] = [LAT], [i], LAT
            for axis, name in enumerate(["time", "lat"]):
                file[name].make_scale()
                file["u"].dims[axis].attach_scale(file[name])
    assert read(riffle, "lat").ok().printed["v"] == LAT * 2


def test_files_without_the_variable(riffle):
    write_all(riffle, lambda i: model_output(i) | ({"area lat": LAT} if i else {}), ["time"])
    read(riffle, "area").fails(1, "missing from 0.nc")
    assert riffle.run('print(v=open("?.nc", missing="skip")["area"][:])').ok().printed["v"] == LAT


def test_a_real_product(riffle, corpus):
    path = str(corpus.parent / "products/iris_A1B.nc")
    job = f"src = open({[path] * 2!r})\nprint(v=[src[name].shape for name in src], k=list(src))"
    printed = riffle.run(job).ok().printed
    shapes = dict(zip(printed["k"], printed["v"], strict=True))
    with open_netcdf(path) as file:
        for name, variable in file.variables.items():
            axes = zip(variable.dimensions, variable.shape, strict=True)
            assert shapes[name] == [n * (2 if axis == "time" else 1) for axis, n in axes], name
