"""A log of impressions, as features for a click model."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from . import assert_same_datasets

PATH = "jobs/click_logs.rf"
TEST_ROWS = 40_000
BENCH_ROWS = 4_000_000

LEAST, VALID_PERCENT = 5, 10


def write_input(path: Path, rows: int) -> None:
    """As in Criteo's logs, categories are hashes with skewed frequencies, and counts have gaps."""
    rng = np.random.default_rng(0)

    def skewed(values: NDArray[Any]) -> NDArray[Any]:
        return values[(len(values) ** rng.random(rows)).astype(np.int64) - 1]

    def ids(count: int) -> NDArray[np.int64]:
        return rng.choice(2**62, count, replace=False)

    def hexadecimal(count: int) -> NDArray[np.bytes_]:
        return np.frombuffer(rng.bytes(4 * count).hex().encode(), "S8")

    ads = ids(rows // 200)
    with h5py.File(path, "w") as f:
        f["log/clicked"] = rng.random(rows) < 0.03
        f["log/user"], f["log/ad"] = rng.choice(ids(rows // 10), rows), skewed(ads)
        f["log/categories/site"] = skewed(hexadecimal(rows // 40))
        f["log/categories/country"] = skewed(hexadecimal(200))
        f["log/categories/page"] = skewed(ids(rows // 20))
        f["log/categories/device"] = skewed(np.arange(30, dtype=np.int32))
        for name in "views", "visits", "days":
            counts = rng.geometric(0.05, rows).astype(np.float32) - 2
            f[f"log/counts/{name}"] = np.where(rng.random(rows) < 0.2, np.nan, counts)
        known = rng.permutation(ads)[len(ads) // 20 :]
        f["ads/id"], f["ads/bid"] = known, rng.random(len(known), np.float32)
        f["ads/advertiser"] = rng.integers(0, 1000, len(known), np.int32)


def xxh64(ids: NDArray[np.int64]) -> NDArray[np.uint64]:
    """Of each one's 8 bytes. The xxhash package would take a call for each."""
    p1, p2, p3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
    p4, p5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
    h: NDArray[Any] = ids.view(np.uint64) * p2
    h = (h << 31 | h >> 33) * p1 ^ p5 + 8
    h = (h << 27 | h >> 37) * p1 + p4
    h = (h ^ h >> 33) * p2
    h = (h ^ h >> 29) * p3
    return np.asarray(h ^ h >> 32)


def plain(source: Path, output: Path) -> None:
    import pandas as pd

    with h5py.File(source, "r") as f, h5py.File(output, "w") as out:
        log, ads = f["log"], f["ads"]
        features = {"clicked": log["clicked"][:]}
        for name, dataset in log["categories"].items():
            column = dataset[:]
            # Eight bytes sort as a big-endian number does, which is much quicker to look up.
            words = column.view(">u8").astype(np.uint64) if column.dtype == "S8" else column
            index, keys = pd.factorize(words, sort=True)
            is_common = np.bincount(index) >= LEAST
            features[name] = np.where(is_common, np.cumsum(is_common), 0).astype(np.int32)[index]
            keys = keys.astype(">u8").view("S8") if column.dtype == "S8" else keys
            out[f"vocabulary/{name}"] = keys[is_common]
        for name, dataset in log["counts"].items():
            column = dataset[:]
            is_missing = np.isnan(column)
            column[is_missing] = column[~is_missing].mean(dtype=np.float64)
            features[name] = np.log1p(np.maximum(column, 0))
        ad = pd.Index(ads["id"][:]).get_indexer(log["ad"][:])
        features["advertiser"] = np.append(ads["advertiser"], np.int32(-1))[ad]
        features["bid"] = np.append(ads["bid"], np.float32(0))[ad]
        is_valid = xxh64(log["user"][:]) % 100 < VALID_PERCENT
        for part, rows in ("train", np.flatnonzero(~is_valid)), ("valid", np.flatnonzero(is_valid)):
            for name, column in features.items():
                out[f"{part}/{name}"] = column[rows]


def check(ours: Path, theirs: Path) -> None:
    assert_same_datasets(ours, theirs, rtol=1e-6)
