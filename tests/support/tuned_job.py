"""A job with every form of GPU kernel, and the settings of --tune under which tests try it."""

import numpy as np

EVERY_FORM = """
f, out, rng = open("in.h5"), create("out.h5"), default_rng(3)
x, k, rows = f["x"][:], f["k"][:], f["rows"][:]
out["normal"] = rng.standard_normal(len(x), dtype=float32) + x
out["column_sums"] = sum(rng.random((len(x), 3)), axis=0)
out["kept"] = x[x > 0]
out["kept_wide"] = exp(x.astype(float64))[k > 0]
out["counts"] = cumsum(k)
out["totals"] = cumsum(x)
out["restarted"] = cumsum(x, reset=k == 0)
out["row_sums"] = sum(rows, axis=1)
out["row_scans"] = cumsum(rows, axis=1)
out["medians"] = median(rows, axis=1)
out["bins"] = histogram(x, bins=10000, range=(-4, 4))[0]
print(spread=var(x.astype(float64)), top=max(x))
"""

# It needs the most registers and shared memory.
LARGEST = "block_size=1024,items_per_thread=64,rng_threads=16777216,rng_min_per_thread=1"
SETTINGS = [
    LARGEST,
    "block_size=32,items_per_thread=4,rng_threads=1",
    "block_size=128,items_per_thread=64,rng_min_per_thread=1048576",
    "block_size=352,items_per_thread=20,rng_threads=1000,rng_min_per_thread=7",
    "block_size=512,items_per_thread=8,rng_threads=33",
]


def write_input(riffle, count=70_001):
    """More rows than a local pass takes."""
    rng = np.random.default_rng(0)
    riffle.write(
        "in.h5",
        x=rng.standard_normal(count, np.float32),
        k=rng.integers(-9, 9, count, np.int32),
        rows=rng.standard_normal((count, 33), np.float32),
    )
