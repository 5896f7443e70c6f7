"""Inputs for the shipped jobs that move rows. Each writer returns its file's path."""

import numpy as np

from harness import write_datasets


def write_jets(folder, rows):
    """Each flavour has its own spectrum, and one of them is not asked for."""
    rng = np.random.default_rng(rows)
    jets = np.zeros(rows, [("pt", "f4"), ("eta", "f4"), ("flavour", "i4"), ("event", "i8")])
    jets["flavour"] = rng.choice([0, 4, 5, 15], rows, p=[0.45, 0.3, 0.2, 0.05])
    jets["pt"] = 10 + rng.exponential(90 + 15 * jets["flavour"])
    jets["eta"], jets["event"] = rng.normal(0, 1.6, rows), np.arange(rows)
    tracks = np.zeros((rows, 40), [("d0", "f2"), ("z0", "f4"), ("hits", "u1"), ("valid", "?")])
    tracks["valid"] = np.arange(40) < rng.integers(1, 41, (rows, 1))
    tracks["hits"] = rng.integers(0, 12, tracks.shape) * tracks["valid"]
    for name in ["d0", "z0"]:
        tracks[name] = np.where(tracks["valid"], rng.normal(size=tracks.shape), np.nan)
    return write_datasets(folder / "jets.h5", jets=jets, tracks=tracks)


def write_embeddings(folder, rows):
    vectors = np.random.default_rng(rows).normal(size=(rows, 48)).astype(np.float32)
    vectors[7] = 0
    ids = np.array([f"doc{row}" for row in range(rows)], "S")
    return write_datasets(folder / "vectors.h5", embeddings=vectors, ids=ids)


def write_detector_frames(folder, rows):
    """Every 50th frame is a hit. The cells differ by more than a hit adds."""
    rng = np.random.default_rng(rows)
    cell = (np.arange(rows) % 7).astype(np.uint16)
    frames = rng.normal(15 + 5 * cell[:, None, None], 10, (rows, 16, 24)).astype(np.float32)
    frames[::50, 4:12, 6:18] += 100
    return write_datasets(folder / "run.h5", frames=frames, cell=cell)


def write_speech(folder, rows):
    rng = np.random.default_rng(rows)
    schedule = np.stack([rng.permutation(rows), rng.integers(0, 60, rows)], axis=1)
    schedule[5:7, 0] = 0, rows - 1
    return write_datasets(
        folder / "speech.h5",
        features=rng.normal(size=(rows, 13)).astype(np.float32),
        embeddings=rng.normal(size=(90, 13)).astype(np.float32),
        schedule=(schedule + rng.uniform(-0.01, 0.01, schedule.shape)).astype(np.float32),
    )
