"""Arrays of CuPy, PyTorch and JAX go in and come out on the GPU, with their streams honoured."""

import gc
import json
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal

rf = pytest.importorskip("riffle")
cp = pytest.importorskip("cupy")

pytestmark = pytest.mark.gpu

SLOWLY = """
extern "C" __global__ void copy_slowly(const float *from, float *to, int n) {
    for (long long start = clock64(); clock64() - start < 400000000;) {}
    for (int i = threadIdx.x; i < n; i += blockDim.x) to[i] = from[i];
}"""
BASE = np.random.default_rng(0).integers(0, 100, (100_000, 6, 4))
PICKS = np.random.default_rng(1).integers(0, 700, 50)
LAYOUTS = {
    "dense": lambda xp, a: a,
    "shifted": lambda xp, a: a.reshape(-1)[1:],
    "fortran": lambda xp, a: xp.asfortranarray(a),
    "backwards": lambda xp, a: a[::-1, :, ::-1],
    "steps": lambda xp, a: a[1::3, ::2, 1:],
    "broadcast": lambda xp, a: xp.broadcast_to(a[:1, :, :1], a.shape),
}
USES = [lambda x: x, lambda x: x[-7:5:-3], lambda x: x[PICKS], lambda x: x.reshape(-1)[3:]]


def copy_slowly(source, target, stream):
    with stream:
        cp.RawKernel(SLOWLY, "copy_slowly")((1,), (256,), (source, target, source.size))


@pytest.mark.parametrize("dtype", ["?", "f2", "f4", "i8"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout(layout, dtype):
    want = LAYOUTS[layout](np, BASE.astype(dtype))
    x = rf.asarray(LAYOUTS[layout](cp, cp.asarray(BASE.astype(dtype))))
    assert x.device == "cuda:0"
    with rf.configure(batch_rows=30_000):
        results = rf.compute(*(use(x) for use in USES), device="cuda")
    for use, got in zip(USES, results, strict=True):
        assert_array_equal(cp.asarray(got).get(), use(want), strict=True)


def test_rearrangements_and_odd_shapes():
    a = BASE[:, :, 0].astype("f4")
    x = rf.asarray(cp.asarray(a))
    for use in np.transpose, lambda y: np.roll(y, 5), lambda y: np.tile(y, (2, 1)), np.diff:
        assert_array_equal(cp.asarray(use(x)).get(), use(a))
    for odd in np.array(2.5), np.zeros((0, 3)):
        assert_array_equal(cp.from_dlpack(rf.asarray(cp.asarray(odd)) + 1).get(), odd + 1)
    assert float(x.max().compute(device="cuda")) == a.max()


def test_no_row_touches_the_host(tmp_path):
    profiler = pytest.importorskip("torch.profiler")
    a = cp.arange(1 << 24, dtype="f4").reshape(-1, 4)[:, :3]
    x = rf.asarray(a)
    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
        doubled, kept = cp.asarray(x.T * 2), cp.from_dlpack(x[x[:, 0] > 9].persist())
    assert (doubled == a.T * 2).all() and (kept == a[3:]).all()
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    copies = [(e["name"], e["args"]["bytes"]) for e in events if e.get("cat") == "gpu_memcpy"]
    assert copies and sum(size for name, size in copies if "DtoD" not in name) < 1 << 16


def test_torch():
    torch = pytest.importorskip("torch")
    t = torch.arange(12_000.0, device="cuda").reshape(-1, 4).T
    y = rf.asarray(t) + 1
    t *= 2
    for got in (
        torch.from_dlpack(y),
        torch.as_tensor(y),
        torch.as_tensor(y.compute(device=t.device)),
    ):
        assert got.is_cuda and torch.equal(got, t + 1)
    assert torch.from_dlpack(rf.arange(3).to_device("cuda")).is_cuda
    assert torch.equal(torch.from_dlpack(rf.asarray(t.cpu())), t.cpu())
    with pytest.raises(TypeError, match="bfloat16"):
        rf.asarray(t.bfloat16())
    t.untyped_storage().resize_(0)
    with pytest.raises((ValueError, RuntimeError, BufferError)):
        y.compute()


def test_jax():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy")
    a = jnp.arange(5000.0) ** 2
    y = rf.asarray(a) + 1
    assert (jnp.from_dlpack(y) == a + 1).all()
    a.delete()
    with pytest.raises((ValueError, RuntimeError, BufferError)):
        y.compute()


def test_waits_for_kernels_enqueued_after_wrapping():
    a, ones = cp.zeros(1 << 16, "f4"), cp.ones(1 << 16, "f4")
    total = rf.asarray(a).sum()
    assert float(total) == 0
    stream = cp.cuda.Stream(non_blocking=True)
    copy_slowly(ones, a, stream)
    assert not stream.done and float(total) == a.size


def test_memory_is_not_reused_under_a_consumers_kernel():
    x = rf.asarray(cp.ones(1 << 20, "f4"))
    later = rf.asarray(np.full(1 << 20, 2, "f4"))
    seen, stream = cp.zeros(1 << 20, "f4"), cp.cuda.Stream(non_blocking=True)
    later.compute(device="cuda")
    rf.empty_cache()
    with stream:
        result = cp.from_dlpack(x)
    address = result.data.ptr
    copy_slowly(result, seen, stream)
    del result
    gc.collect()
    assert cp.asarray(later).data.ptr == address
    stream.synchronize()
    assert (seen == 1).all()


def test_copies_keep_their_values():
    a = cp.ones(100_000)
    made = [rf.array(a), rf.zeros(a.size) + a, rf.asarray(a).persist()]
    a[...] = 2
    assert rf.compute(*(x.sum() for x in made)) == (a.size,) * len(made)


@pytest.mark.parametrize("budgets", [{}, {"device_memory": "24M", "memory": "40M"}])
def test_persist(budgets):
    a = cp.random.default_rng(0).random((1 << 21, 4))
    x, want = rf.asarray(a), a[a[:, 0] > 0.3].get()
    with rf.configure(batch_rows=50_000, **budgets):
        kept = x[x[:, 0] > 0.3].persist()
    many = np.random.default_rng(0).integers(0, len(want), 10_000)
    for use in *USES, lambda y: y[many]:
        assert_array_equal(cp.asarray(use(kept)).get(), use(want))


def test_a_result_too_large_for_the_gpu():
    with pytest.raises(MemoryError, match="write it"):
        rf.arange(10**12).compute(device="cuda")
    assert int(rf.arange(10**6).sum()) == 10**6 * (10**6 - 1) // 2
