"""The shipped jobs that move rows, against what one would write in plain NumPy.
They run as if their input did not fit in memory; test_jobs.py runs them as it does."""

import numpy as np
import pytest

from harness import JOBS, read_datasets
from setups import Setup
from shipped_jobs import prepare


def run(riffle, name, **more):
    """Returns the input's path, the parameters and the result."""
    params = prepare(name, riffle.folder) | more
    setup = Setup(batch_rows=400, spill=True, table_bytes=128)
    return params["input"], params, setup.run(riffle, JOBS / f"{name}.rf", params=params).ok()


def test_jets(riffle):
    pytest.importorskip("hdf5plugin")
    path, params, result = run(riffle, "jets")
    source, out = read_datasets(path), result.datasets()
    jets, tracks = out["/jets"], out["/tracks"]
    for name in source["/jets"].dtype.names:
        assert np.array_equal(jets[name], source["/jets"][name][jets["event"]])
    assert tracks.tobytes() == source["/tracks"][jets["event"]].tobytes()
    assert np.array_equal(np.array([5, 4, 0])[jets["label"]], jets["flavour"])
    assert abs(np.corrcoef(jets["event"], np.arange(len(jets)))[0, 1]) < 0.15

    def spectrum(table, flavour):
        own = table[table["flavour"] == flavour]
        return np.histogram2d(own["pt"], abs(own["eta"]), params["bins"], [(20, 250), (0, 2.5)])[0]

    target = spectrum(source["/jets"], 5)
    assert result.printed["per_flavour"] == [target.sum()] * 3
    for flavour in [5, 4, 0]:
        assert np.array_equal(spectrum(jets, flavour), target)
    assert out["/norm/jets/pt/mean"] == pytest.approx(jets["pt"].mean(dtype="f8"), rel=1e-6)
    assert out["/norm/tracks/z0/std"] == pytest.approx(
        np.nanstd(tracks["z0"], dtype="f8"), rel=1e-6
    )


def test_single_cells_open_in_anndata(riffle):
    anndata = pytest.importorskip("anndata")
    path, params, _ = run(riffle, "single_cells")
    source, out = anndata.read_h5ad(path), anndata.read_h5ad(riffle.folder / "out.h5")
    counts = source.X.toarray().astype(np.float64)
    cells = (counts > 0).sum(axis=1) >= params["min_genes"]
    genes = (counts[cells] > 0).sum(axis=0) >= params["min_cells"]
    assert 0 < cells.mean() < 1 and 0 < genes.mean() < 1
    counts = counts[cells][:, genes]
    expected = np.log1p(counts * 1e4 / counts.sum(axis=1, keepdims=True))
    assert out.X.toarray() == pytest.approx(expected, rel=1e-6)
    assert out.obs.equals(source.obs[cells]) and out.var.equals(source.var[genes])


def test_embeddings(riffle):
    path, _, _ = run(riffle, "embeddings", shards=3)
    vectors = read_datasets(path)["/embeddings"].astype(np.float64)
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    seen = []
    for name, tenths in [("train", 8), ("validation", 1), ("test", 1)]:
        part = read_datasets(riffle.folder / f"out.{name}.h5")
        rows = [int(word.removeprefix(b"doc")) for word in part["/ids"]]
        assert (len(rows), part["/embeddings"].dtype) == (len(unit) * tenths // 10, np.float16)
        np.testing.assert_allclose(part["/embeddings"], unit[rows], atol=3e-4)
        assert len(list(riffle.folder.glob(f"out.{name}*.h5"))) == 1 + 3
        seen += rows
    assert seen != sorted(seen) == list(range(len(unit)))


def test_detector_hits(riffle):
    path, _, result = run(riffle, "detector_hits")
    source, out = read_datasets(path), result.datasets()
    frames, cell = source["/frames"], source["/cell"]
    lit = (frames > 45).sum(axis=(1, 2))
    threshold = np.array([lit[cell == c].mean() + 3 * lit[cell == c].std() for c in range(7)])
    hits = np.flatnonzero(lit > threshold[cell])
    assert len(hits) >= len(frames) // 60
    assert np.array_equal(out["/hits/frame"], hits)
    assert np.array_equal(out["/hits/data"], frames[hits])
    assert out["/powder"] == pytest.approx(frames[hits].sum(axis=0, dtype="f8"), rel=1e-12)
    assert np.array_equal(out["/brightest"], frames[np.argsort(-lit, kind="stable")[:10]])


def test_speech_frames(riffle):
    path, params, result = run(riffle, "speech_frames")
    source, out = read_datasets(path), result.datasets()
    features, embeddings = source["/features"], source["/embeddings"].astype(np.float64)
    frame, state = np.rint(source["/schedule"][params["start"] :][:512]).astype(int).T
    padded = np.pad(features, [(5, 5), (0, 0)], mode="edge")
    assert np.array_equal(out["/minibatch"], [padded[at : at + 11].ravel() for at in frame])
    steps = np.zeros_like(embeddings)
    np.add.at(steps, state, 0.05 * (features[frame] - 0.1 * embeddings[state]))
    assert out["/embeddings"] == pytest.approx(embeddings + steps, rel=1e-6, abs=1e-9)
