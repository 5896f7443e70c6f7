"""Results: in NumPy, through DLPack, too large for memory, and persisted."""

import gc
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stand_in_cards import CARDS, StandIn
from wrappers import after, with_private_mounts

rf = pytest.importorskip("riffle")

pytestmark = pytest.mark.quick

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def run(riffle, script, **launch):
    prelude = "import numpy as np, pytest, riffle as rf\n"
    return riffle.command("-c", prelude + script, program=sys.executable, **launch).ok()


class Counted:
    """A source that counts the rows that are read."""

    def __init__(self, a):
        self.a, self.shape, self.dtype, self.rows_read = a, a.shape, a.dtype, 0

    def __getitem__(self, key):
        self.rows_read += len(self.a[key])
        return self.a[key]


class TestDLPack:
    @pytest.mark.parametrize("dtype", DTYPES)
    @pytest.mark.parametrize("shape", [(), (0,), (3, 0), (4, 3)])
    def test_to_numpy(self, dtype, shape):
        x = rf.ones(shape, dtype)
        for got in np.from_dlpack(x), np.asarray(x):
            assert_array_equal(got, np.ones(shape, dtype), strict=True)
            assert got.flags.writeable and got.dtype.type is np.dtype(dtype).type

    def test_keywords(self):
        x = rf.arange(3)
        assert x.__dlpack_device__() == (1, 0)
        assert '"dltensor"' in repr(x.__dlpack__())
        assert '"dltensor_versioned"' in repr(x.__dlpack__(max_version=(1, 3), dl_device=(1, 0)))
        assert np.from_dlpack(x, device="cpu", copy=True).tolist() == [0, 1, 2]
        with pytest.raises(ValueError, match="no stream"):
            x.__dlpack__(stream=1)
        for keywords in {"dl_device": (7, 0)}, {"dl_device": (2, 0), "copy": False}:
            with pytest.raises(BufferError):
                x.__dlpack__(**keywords)

    def test_devices(self):
        x = rf.arange(3)
        assert x.device == rf.Device("cpu") == "cpu" and x.to_device(x.device) is x
        for name in "gpu", "cuda:63":
            with pytest.raises(ValueError, match="device"):
                x.to_device(name)

    def test_on_a_second_gpu(self, riffle, tmp_path):
        """The stand-in runs no kernel, but a copy needs none."""
        script = """
class OnGpu:
    def __init__(self, a):
        self.a = a
        self.__cuda_array_interface__ = a.__array_interface__
a = np.arange(100_000.0)
x = rf.asarray(OnGpu(a))
assert (x + 1).device == x.persist().device == "cuda:1" and x.to_device("cpu").device == "cpu"
assert x.__dlpack_device__() == (2, 1)
on_gpu = x.persist().compute(device="cuda")
assert on_gpu.device == "cuda:1" and np.array_equal(np.asarray(on_gpu), a)
assert np.array_equal(np.from_dlpack(x, device="cpu"), a)
assert np.array_equal(rf.asarray(on_gpu).compute(), a)
assert x.compute(device="cuda:0").device == "cuda:0"
unaligned = np.ndarray((500, 200), "f8", np.frombuffer(b"-" + (-a).tobytes(), "u1"), 1)
assert np.array_equal(rf.asarray(OnGpu(unaligned)).reshape(400, 250).compute().ravel(), -a)
with rf.configure(device="cuda:0"), pytest.raises(RuntimeError, match="is on cuda:1"):
    x.compute()
with rf.configure(device="cpu"), pytest.raises(ValueError, match="runs on the CPU"):
    x.compute()
with rf.configure(device="cuda:2"), pytest.raises(RuntimeError, match="the last is cuda:1"):
    x.compute()
"""
        env = StandIn(tmp_path).env(CARDS["H100"])
        run(riffle, script, env=env | {"CARD_ARCHITECTURES": "90 90", "CARD_OF_MEMORY": "1"})


class TestTooLarge:
    def test_before_any_pass(self):
        source = Counted(np.ones(10))
        x = rf.asarray(source)
        with pytest.raises(MemoryError, match="write it"):
            rf.compute(x.sum(), rf.arange(10**13) * x.mean())
        assert not source.rows_read

    def test_as_soon_as_a_filter_is_counted(self):
        source = Counted(np.arange(10.0**5))
        x = rf.asarray(source)
        wide = (x - rf.median(x))[x > 1, None] * rf.ones(10**8)
        with pytest.raises(MemoryError, match="write it"):
            wide.compute()
        assert source.rows_read == 10**5

    @pytest.mark.parametrize(
        ("mark", "files"),
        [
            (
                ":memory:",
                {
                    "memory/memory.limit_in_bytes": 1000 << 20,
                    "memory/memory.usage_in_bytes": 990 << 20,
                    "memory/memory.stat": f"total_rss 1\ntotal_inactive_file {90 << 20}",
                },
            ),
            (
                "0::",
                {
                    "memory.max": 1000 << 20,
                    "memory.current": 990 << 20,
                    "memory.stat": f"anon 1\ninactive_file {90 << 20}",
                },
            ),
        ],
    )
    def test_cgroups(self, riffle, mark, files):
        if mark not in Path("/proc/self/cgroup").read_text():
            pytest.skip("this system has the other version of cgroups")
        for name, text in files.items():
            path = riffle.folder / "cgroup" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        script = """
x = rf.ones(60 << 20, "u1")
assert x.compute().all()
with pytest.raises(MemoryError, match="in the 40"):
    rf.compute(x, x + 1)
"""
        wrapper = with_private_mounts(after("mount --bind cgroup /sys/fs/cgroup"))
        run(riffle, script, wrapper=wrapper, env={"RIFFLE_DEVICE": "cpu"})


def scratch_files(folder):
    links = (Path("/proc/self/fd") / name for name in os.listdir("/proc/self/fd"))
    return sum(link.exists() and str(link.readlink()).startswith(str(folder)) for link in links)


class TestPersist:
    def test_is_a_snapshot_that_is_computed_once(self):
        a = np.random.default_rng(0).random((50_000, 3))
        source, want = Counted(a), a[a[:, 0] > 0.5] * 2
        x = rf.asarray(source)
        with rf.configure(batch_rows=4000):
            kept, total = rf.persist(x[x[:, 0] > 0.5] * 2, x.max())
        assert source.rows_read == len(a) and float(total) == a.max()
        a[...] = 0
        picks = np.array([9, 20_000, 3, 9])
        for use in lambda y: y, lambda y: y[picks], lambda y: y[7::-2], lambda y: y.T, np.argsort:
            assert_array_equal(use(kept).compute(), use(want))
        assert kept.shape == want.shape and total.shape == () and source.rows_read == len(a)

    @pytest.mark.parametrize("shape", [(0,), (0, 2), (5, 0), (7,), (3, 1_100_001)])
    @pytest.mark.parametrize("dtype", ["?", "f4"])
    def test_shapes(self, shape, dtype):
        a = (np.arange(np.prod(shape)) % 3).reshape(shape).astype(dtype)
        kept = rf.asarray(a).persist()
        assert_array_equal(kept.compute(), a, strict=True)
        assert_array_equal(kept[1:].compute(), a[1:], strict=True)

    def test_all_share_the_budget_until_they_are_dropped(self, tmp_path):
        rows = 1 << 19
        with rf.configure(device="cpu", memory="24M", scratch=tmp_path):
            first = rf.arange(rows).persist()
            assert not scratch_files(tmp_path)
            more = [(first + step).persist() for step in range(4)]
            assert scratch_files(tmp_path)
            assert rf.compute(*(x.max() for x in more)) == tuple(range(rows - 1, rows + 3))
            last = more[-1] * 2
            del first, more
            assert int(last[0]) == 6
            del last
            gc.collect()
            assert not scratch_files(tmp_path)
            again = rf.arange(rows).persist()
            assert int(again[-1]) == rows - 1 and not scratch_files(tmp_path)

    def test_a_failure_keeps_nothing(self, tmp_path):
        x = rf.arange(1 << 22)
        with rf.configure(device="cpu", memory="16M", scratch=tmp_path), pytest.raises(IndexError):
            rf.arange(10)[x // 400_000].persist()
        assert not scratch_files(tmp_path)
