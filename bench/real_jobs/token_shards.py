"""Tokenized documents, without their copies, packed to a fixed length and shuffled."""

from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np

PATH = "jobs/token_shards.rf"
TEST_ROWS = 400
BENCH_ROWS = 400_000

LENGTH = 1024


def write_input(path: Path, rows: int) -> None:
    """Lengths are log-normal, as on the web, and one document in seven is a copy."""
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(5.5, 1.2, rows).astype(np.int64)
    copies = np.flatnonzero(rng.random(rows) < 1 / 7)
    originals = rng.choice(np.setdiff1d(np.arange(rows), copies), len(copies))
    lengths[copies] = lengths[originals]
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    tokens = rng.integers(0, 50257, offsets[-1], np.uint16)
    for copy, original in zip(copies, originals, strict=True):
        tokens[offsets[copy] : offsets[copy + 1]] = tokens[
            offsets[original] : offsets[original + 1]
        ]
    with h5py.File(path, "w") as f:
        f["tokens"], f["offsets"] = tokens, offsets


def plain(source: Path, output: Path) -> None:
    """Copies whole documents, which is faster than a mask of the tokens."""
    import xxhash

    with h5py.File(source, "r") as f:
        tokens, offsets = f["tokens"][:], f["offsets"][:]
    documents = [tokens[start:end] for start, end in pairwise(offsets.tolist())]
    hashes = np.fromiter(map(xxhash.xxh64_intdigest, documents), np.uint64, len(documents))
    first = np.sort(np.unique(hashes, return_index=True)[1])
    lengths = np.diff(offsets)[first]
    kept = first[(lengths >= 32) & (lengths <= 16384)]
    joined = np.concatenate([documents[i] for i in kept.tolist()])
    count = len(joined) // LENGTH
    order = np.random.default_rng(0).permutation(count)
    with h5py.File(output, "w") as f:
        f["tokens"] = joined[: count * LENGTH].reshape(count, LENGTH)[order]
        f["sequence"], f["document"] = order, kept


def check(ours: Path, theirs: Path) -> None:
    """The two shuffles differ, so each is undone."""
    with h5py.File(ours, "r") as mine, h5py.File(theirs, "r") as other:
        np.testing.assert_array_equal(mine["document"], other["document"])
        order = mine["sequence"][:]
        np.testing.assert_array_equal(np.sort(order), np.arange(len(other["sequence"])))
        assert np.mean(np.diff(order) == 1) < 0.1, "the sequences are not shuffled"
        places = np.argsort(other["sequence"][:])[order]
        assert np.array_equal(mine["tokens"][:], other["tokens"][:][places])
