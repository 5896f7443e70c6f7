"""The shipped statistics jobs, against results reached another way than their own text."""

import h5py
import numpy as np
import pytest

from harness import JOBS, read_datasets
from shipped_jobs import prepare


def run_shipped(riffle, name, *options, **params):
    params = prepare(name, riffle.folder) | params
    return riffle.run(JOBS / f"{name}.rf", *options, params=params).ok()


def test_normalized_features_are_standard_over_the_valid_training_rows(riffle):
    result = run_shipped(riffle, "normalize_features")
    source, output = read_datasets(riffle.folder / "features.h5"), result.datasets()
    valid = np.isfinite(source["/features"]) & ~source["/masked"]
    z = np.ma.array(output["/features"].astype(np.float64), mask=~valid)[source["/train"]]
    assert z.mean(axis=0)[[0, 1, 4]].tolist() == pytest.approx([0, 0, 0], abs=1e-7)
    assert z.std(axis=0)[[0, 1, 4]].tolist() == pytest.approx([1, 1, 1], rel=1e-7)
    assert not output["/features"][~valid].any()
    assert not output["/features"][:, 2:4].any()
    assert result.printed["useless_features"] == 2


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_monthly_means_are_those_of_xarray(riffle, engine):
    xarray = pytest.importorskip("xarray")
    pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
    prepare("monthly_means", riffle.folder)
    parts = []
    for number, path in enumerate(sorted(riffle.folder.glob("weather.*.nc"))):
        parts.append(xarray.load_dataset(path, engine=engine))
        parts[-1].to_netcdf(riffle.folder / f"real.{number}.nc", engine=engine)
    run_shipped(riffle, "monthly_means", input="real.*.nc")

    got = xarray.load_dataset(riffle.folder / "out.h5", engine=engine)
    wanted = (
        xarray.concat(parts, "time")["t2m"].resample(time="MS").mean().dropna("time", how="all")
    )
    assert got["t2m"].dims == ("time", "lat", "lon")
    assert got["t2m"].attrs == {"units": "K", "cell_methods": "time: mean"}
    assert got["lat"].equals(wanted["lat"])
    months = [data["time"].values.astype("M8[M]").tolist() for data in (got, wanted)]
    assert months[0] == months[1]
    assert got["t2m"].values == pytest.approx(wanted.values, rel=1e-7, nan_ok=True)
    assert got["steps"].values[:3].tolist() == [22, 31, 29]


@pytest.mark.parametrize("kind", [0, 1])
def test_density_is_the_sum_of_periodic_tents_and_takes_one_pass(riffle, kind):
    result = run_shipped(riffle, "density_grid", type=kind, cells=5)
    wanted = np.zeros((5, 5, 5))
    for path in riffle.folder.glob("snapshot.*.hdf5"):
        with h5py.File(path) as file:
            if group := file.get(f"PartType{kind}"):
                apart = np.abs(group["Coordinates"][:][..., None] - (np.arange(5) + 0.5) * 5)
                tents = np.maximum(1 - np.minimum(apart, 25 - apart) / 5, 0).swapaxes(0, 1)
                mass = group["Masses"][:] if kind == 0 else np.full(len(apart), 0.3)
                wanted += np.einsum("p,pi,pj,pk->ijk", mass, *tents) / 5**3
    assert result.datasets()["/density"] == pytest.approx(wanted, rel=1e-12)
    assert len(result.report["passes"]) == 1
