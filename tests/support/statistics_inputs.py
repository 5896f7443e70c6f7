"""Inputs for the shipped jobs that compute statistics. Each returns what input= should be."""

import h5py
import numpy as np

from harness import write_datasets


def write_features(folder, rows):
    """Feature 1 has a large offset, 2 is constant and 3 is never valid."""
    rng = np.random.default_rng(rows)
    features = rng.normal([0, 1e6, 7, 0, -3], [1, 1, 0, 1, 1e-3], (rows, 5)).astype(np.float32)
    features[rng.random(features.shape) < 0.1] = np.nan
    features[::97, 0], features[:, 3] = np.inf, np.nan
    masked = rng.random(features.shape) < 0.05
    features[masked] = -9999
    train = rng.random(rows) < 0.8
    return write_datasets(folder / "features.h5", features=features, masked=masked, train=train)


def write_weather(folder, rows):
    """Three netCDF files of daily steps. Months run across files, and some are absent."""
    rng, steps = np.random.default_rng(rows), rows // 3
    parts = [
        ("days since 2019-12-10", np.arange(steps) + 0.5, 0.01, 280.0),
        ("hours since 2019-12-10", (np.arange(steps) + steps) * 24.0, 0.002, 270.0),
        ("seconds since 2023-02-27 06:00", np.arange(steps) * 86400.0, 0.05, 250.0),
    ]
    for number, (units, times, scale, offset) in enumerate(parts):
        packed = rng.integers(-3000, 3000, (steps, 3, 4), np.int16)
        packed[rng.random(packed.shape) < 0.1] = packed[:, 0, 0] = -32767
        with h5py.File(folder / f"weather.{number}.nc", "w") as file:
            variable = file.create_dataset("t2m", data=packed, chunks=(7, 3, 4), compression="gzip")
            variable.attrs.update(scale_factor=scale, add_offset=offset, units="K")
            variable.attrs["_FillValue"] = np.int16(-32767)
            coordinates = {"time": times, "lat": [-30.0, 0, 30], "lon": [0.0, 90, 180, 270]}
            for axis, (name, values) in enumerate(coordinates.items()):
                file.create_dataset(name, data=values).make_scale(name)
                variable.dims[axis].attach_scale(file[name])
            file["time"].attrs["units"] = units
    return "weather.*.nc"


def write_snapshot(folder, rows):
    """Type 0 has its own masses and type 1 a common one. Each is absent from some files."""
    rng = np.random.default_rng(rows)
    for number, kinds in enumerate([[0], [0, 1], [], [1], [0, 1]]):
        with h5py.File(folder / f"snapshot.{number}.hdf5", "w") as file:
            header = file.create_group("Header").attrs
            header.update(BoxSize=25.0, MassTable=[0, 0.3], NumPart_ThisFile=[number, len(kinds)])
            for kind in kinds:
                position = rng.uniform(0, 25, (rows // 3, 3)).astype(np.float32)
                position[:2] = [[0, 0, 0], [25, 25, 25]]
                file[f"PartType{kind}/Coordinates"] = position
                if kind == 0:
                    file["PartType0/Masses"] = rng.lognormal(0, 3, rows // 3).astype(np.float32)
    return "snapshot.*.hdf5"
