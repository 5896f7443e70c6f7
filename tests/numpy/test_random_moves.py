"""Random chains of sorts, shuffles, gathers, slices and filters agree with the oracle."""

import random

import h5py
import numpy as np
import pytest

from random_jobs import SEEDS
from setups import Setup, check_job

START = """src, out = open("in.h5"), create("out.h5")
rng = default_rng(1)
def key(v):
    return v if v.ndim == 1 else v[:, 0]
def spread(v, count):
    return arange(count) * 7919 % len(v)
v0, v1, v2 = src["flat"][:], src["wide"][:], src["chunked"][:]
"""
# Each leaves at least one row of {v}. {w} is another array.
MOVES = [
    "{v}[rng.permutation(len({v}))]",
    "{v}[rng.permutation(len({v}))[len({v}) // 3 :]]",
    "{v}[rng.permutation(len({v}))[::-2]]",
    "{v}[argsort(key({v}) % {k})]",
    "{v}[argsort(key({v}) * 0.5)[len({v}) // 2 :: {k}]]",
    "{v}[argsort(key({v}))[: {k}]]",
    "{v}[key({w}) % len({v})]",
    "{v}[sort(key({w}) % len({v}))]",
    "{v}[spread({v}, {k} * 40)]",
    "{v}[arange(len({v}) * 2) // 2]",
    "repeat({v}, key({v}) % 2 + 1, axis=0)",
    "{v}[key({v}) % 3 == max(key({v}) % 3)]",
    "{v}[::-1]",
    "{v}[len({v}) // 4 :: 2]",
    "{v} - min({v})",
    "{v} + {v}[rng.permutation(len({v}))]",
    "cumsum({v} % 5, axis=0)",
    "concatenate([{v}, {v}[: {k}]])",
]


def write_random_job(folder, seed):
    choose, rng = random.Random(seed), np.random.default_rng(seed)
    rows = choose.choice([1, 2, 70, 900, 3000])
    with h5py.File(folder / "in.h5", "w") as file:
        file["flat"] = rng.integers(0, 1000, rows)
        file["wide"] = rng.integers(0, 1000, (rows, 9))
        chunked = rng.integers(0, 1000, (rows + 50, 2))
        file.create_dataset("chunked", data=chunked, chunks=(37, 1), compression="gzip")
    job = START
    for made in range(3, 23):
        v, w = (f"v{choose.randrange(made)}" for _ in range(2))
        job += f"v{made} = {choose.choice(MOVES).format(v=v, w=w, k=choose.randint(1, 9))}\n"
        if choose.random() < 0.5 or made == 22:
            job += f'out["v{made}"] = v{made}\n'
    return job


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2 + 1])
def test_random_moves(riffle, seed):
    choose = random.Random(seed)
    setup = Setup(
        ranks=choose.choice([1, 1, 2, 3]),
        threads=choose.choice([1, 3]),
        batch_rows=choose.choice([None, 61, 400]),
        spill=choose.random() < 0.5,
        table_bytes=choose.choice([None, 1, 5000]),
    )
    check_job(riffle, write_random_job(riffle.folder, seed), [setup])
