"""Random rows of each kind that can be appended. RIFFLE_TEST_SEEDS=100 tries more cases."""

import os

import h5py
import numpy as np

SEEDS = range(int(os.environ.get("RIFFLE_TEST_SEEDS", "2")))
RECORD = np.dtype([("a", ">i4"), ("b", "f8", (2,)), ("c", "S3")])
KINDS = ["f8", "f4", "f2", "i4", ">i2", "u8", "?", "S5", "text", "M8[s]", RECORD]


def random_rows(rng, kind, shape):
    numbers = rng.integers(0, 1000, shape)
    if kind == "text":
        texts = ["é" * (n % 7) + "x" * n * (n > 970) for n in numbers.ravel().tolist()]
        return np.array(texts, h5py.string_dtype()).reshape(shape)
    if kind != RECORD:
        return (numbers % 2 if kind == "?" else numbers).astype(kind)
    rows = np.zeros(shape, kind)
    rows["a"], rows["b"], rows["c"] = numbers, rng.normal(size=(*shape, 2)), numbers
    return rows
