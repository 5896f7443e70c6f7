"""The files in jobs/, each with parameters to test it on."""

import numpy as np
import pytest

from harness import CORPUS, JOBS, write_datasets
from moving_inputs import write_detector_frames, write_embeddings, write_jets, write_speech
from statistics_inputs import write_features, write_snapshot, write_weather

TENX, TITANIC = "tenx_filtered_feature_bc_matrix.h5", "vaex_titanic.hdf5"
PYTABLES = "pytables_ex-noattr.h5"
PARTICLES = 20_011


def write_classes(folder, rows):
    """One class is rare, and one label is unused. `x` is the row's number."""
    label = np.random.default_rng(rows).permutation(np.repeat([0, 1, 3], [rows - 100, 7, 93]))
    return write_datasets(folder / "classes.h5", x=np.arange(rows), label=label)


# name: (input or its writer, the longest dataset that it reads or makes, further parameters)
SHIPPED = {
    "balanced_sample": (write_classes, 1000, {"per_class": 40, "replace": True}),
    "density_grid": (write_snapshot, 3000, {"type": 0, "cells": 12}),
    "detector_hits": (write_detector_frames, 700, {}),
    "embeddings": (write_embeddings, 1500, {}),
    "jets": (write_jets, 2000, {"bins": 3}),
    "monthly_means": (write_weather, 300, {}),
    "normalize_features": (write_features, 3000, {}),
    "particles": (None, PARTICLES, {"rows": PARTICLES, "seed": 5}),
    "single_cells": ("anndata_adata.h5ad", 600, {"min_genes": 7, "min_cells": 9}),
    "speech_frames": (write_speech, 1500, {"start": 5}),
    "standardize": ("particles.h5", PARTICLES, {"cut": 0.25}),
    "table_select": (
        PYTABLES,
        60,
        {"table": "/detector/table", "field": "pressure", "least": 20.0},
    ),
    "tenx_counts": (TENX, 23_866, {"min_count": 3}),
    "tenx_genes": (TENX, 23_866, {"prefix": "C"}),
    "tenx_sample": (TENX, 23_866, {"entries": 500}),
    "titanic_fares": (TITANIC, 1309, {}),
    "titanic_split": (TITANIC, 1309, {"seed": 3}),
}


def write_particles(path, rows):
    rng = np.random.default_rng(rows)
    energy = rng.standard_normal(rows, np.float32)
    energy[5::1000], energy[6::1000] = np.nan, np.inf
    position = rng.standard_normal((rows, 3), np.float32)
    return write_datasets(path, **{"particles/pos": position, "particles/energy": energy})


def prepare(name, folder):
    """Returns the job's parameters. Skips the test if its input is a real file that is absent."""
    source, rows, params = SHIPPED[name]
    if "lz4" in (JOBS / f"{name}.rf").read_text():
        pytest.importorskip("hdf5plugin")  # for h5py to read the output
    if source == "particles.h5":
        params = params | {"input": write_particles(folder / source, rows)}
    elif callable(source):
        params = params | {"input": source(folder, rows)}
    elif source:
        if not (CORPUS / source).exists():
            pytest.skip("no corpus of real files: set RIFFLE_CORPUS")
        params = params | {"input": CORPUS / source}
    return params | {"output": "out.h5"}
