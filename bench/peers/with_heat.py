"""Heat in one process, on whole arrays. It filters before any arithmetic, and sums in float64."""

from pathlib import Path

import heat as ht

from peers import BINS, CUT, ENERGY, POS, RANGE


def standardize(source: Path, output: Path, device: str) -> None:
    ht.use_device("gpu" if device == "cuda" else "cpu")
    pos, e = (ht.load_hdf5(str(source), name, ht.float32, split=0) for name in (POS, ENERGY))
    keep = (e > CUT) & ht.isfinite(e)
    pos, e = pos[keep], e[keep]
    r = ht.sqrt(ht.sum(pos * pos, axis=1)).astype(ht.float64)
    arrays = {
        "z": ((r - ht.mean(r)) / ht.std(r)).astype(ht.float32),
        "cum_e": ht.cumsum(e.astype(ht.float64), 0).astype(ht.float32),
        "hist": ht.histc(r, BINS, *RANGE).astype(ht.int64),
        "edges": ht.linspace(*RANGE, BINS + 1),
    }
    for index, (name, array) in enumerate(arrays.items()):
        ht.save_hdf5(array, str(output), name, mode="a" if index else "w")
