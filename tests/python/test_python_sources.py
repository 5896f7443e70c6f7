"""rf.asarray: NumPy's arrays in any layout, DLPack on the host, and whatever can be sliced."""

import gc
import mmap
import threading
import weakref

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

rf = pytest.importorskip("riffle")

pytestmark = pytest.mark.quick

ROWS = 3000
BASE = np.random.default_rng(0).integers(0, 1000, (ROWS, 6, 4))
PICKS = np.random.default_rng(1).integers(0, 700, 50)


def unaligned(a):
    moved = np.ndarray(a.shape, a.dtype, np.empty(a.nbytes + 1, np.uint8), 1)
    moved[...] = a
    return moved


def packed_field(a):
    records = np.zeros(len(a), [("flag", "u1"), ("x", a.dtype, a.shape[1:])])
    records["x"] = a
    return records["x"]


LAYOUTS = {
    "dense": lambda a: a,
    "fortran": np.asfortranarray,
    "transposed": lambda a: np.ascontiguousarray(a.transpose(2, 0, 1)).transpose(1, 2, 0),
    "backwards": lambda a: a[::-1, :, ::-1],
    "steps": lambda a: a[1::3, ::2, 1:],
    "column": lambda a: a[:, 2, 1],
    "broadcast": lambda a: np.broadcast_to(a[:1, :, :1], a.shape),
    "windows": lambda a: np.lib.stride_tricks.sliding_window_view(a[:, 0, 0], 5),
    "unaligned": unaligned,
    "field": packed_field,
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "swapped steps": lambda a: a.astype(a.dtype.newbyteorder())[::-2, 1:4],
}
USES = [
    lambda x: x,
    lambda x: x[5:-7:3],
    lambda x: x[::-1],
    lambda x: x[PICKS],
    lambda x: x.reshape(-1)[3:],
    lambda x: x.T,
    lambda x: x[np.arange(x.shape[0]) % 500 == 3],
    lambda x: x.max(axis=0),
]


def check_uses(x, a):
    for use, got in zip(USES, rf.compute(*(use(x) for use in USES)), strict=True):
        assert_array_equal(got, use(a).astype(a.dtype.newbyteorder("=")), strict=True)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_is_shared(layout, dtype):
    base = BASE.astype(dtype)
    a = LAYOUTS[layout](base)
    x = rf.asarray(a, copy=False)
    with rf.configure(batch_rows=257):
        check_uses(x, a)
    (a if a.flags.writeable else base)[...] = 7
    assert x.max().compute() == 7


def test_rows_too_wide_for_a_batch():
    a = np.arange(3 * 1_100_000, dtype="f4").reshape(-1, 3).T
    assert_array_equal((rf.asarray(a) + 1).compute(), a + 1)


@pytest.mark.parametrize("make", [rf.asarray, rf.array])
def test_odd_arrays(make):
    for a in np.array(2.5, "f4"), np.array(3, ">i2"), np.empty((0, 3)), np.empty((4, 0), "i1")[::2]:
        assert_array_equal(np.asarray(make(a)), a.astype(a.dtype.newbyteorder("=")), strict=True)
    loose = np.array([0, 1, 2, 255], "u1").view(bool)
    assert make(loose).sum().compute() == make(loose[::-1]).sum().compute() == 3
    for a in np.zeros(3, complex), np.zeros(3, np.longdouble), object():
        with pytest.raises(TypeError):
            make(a)
    with pytest.raises(ValueError, match="at most 8 axes"):
        make(np.zeros((1,) * 9))


@pytest.mark.parametrize("make", [rf.asarray, rf.array, lambda a: rf.asarray(a).persist()])
def test_strings_and_records(make):
    records = np.array([(1, b"ab", 0.5), (2, b"c", 1.5)], [("n", "u1"), ("s", "S2"), ("x", "f8")])
    for a in records, records["s"], records[0, ...], np.array(["2001-02-03"], "M8[us]"):
        assert_array_equal(np.asarray(make(a)), a, strict=True)


def test_nothing_remembered_outlives_a_change():
    a = np.arange(10)
    x = rf.asarray(a)
    total, kept, shaped = x.sum(), x[x > 4], rf.zeros((2, x.max()))
    assert (int(total), len(kept), shaped.shape) == (45, 5, (2, 9))
    a += 2
    assert shaped.shape == rf.zeros((2, x.max())).shape == (2, 11)
    assert (int(total), len(kept)) == (65, 7)


@pytest.mark.parametrize("size", [10, 100_000])
def test_copies_and_operands_keep_their_values(size):
    a = np.ones(size)
    made = [rf.array(a), rf.asarray(a, "f4"), rf.zeros(size) + a, a + rf.zeros(size)]
    a[...] = 2
    assert rf.compute(*(x.sum() for x in made)) == (size,) * len(made)


def test_copy_false_refuses_to_copy():
    x = rf.arange(3)
    assert rf.asarray(x, copy=False) is x
    for a, dtype in ([1, 2], None), (np.arange(3), "f4"), (x, "f4"):
        with pytest.raises(ValueError, match="copy"):
            rf.asarray(a, dtype, copy=False)


def test_a_mask_is_not_lost():
    a = np.ma.array([1.0, 2.0, 3.0])
    x = rf.asarray(a)
    assert float(x.sum()) == 6
    a[1] = np.ma.masked
    for use in x.compute, lambda: rf.asarray(a), lambda: rf.array([a, a]), lambda: rf.ones(3) + a:
        with pytest.raises(TypeError, match="masked"):
            use()


def test_an_array_lives_as_long_as_it_is_needed():
    a = np.arange(5.0)
    alive, y = weakref.ref(a), rf.asarray(a) * 2
    del a
    assert float(y.sum()) == 20
    del y
    gc.collect()
    assert alive() is None


class TestMemoryThatGoes:
    def test_resized_array(self):
        a = np.zeros(1 << 20)
        x = rf.asarray(a[::2])
        a.resize(10, refcheck=False)
        with pytest.raises(ValueError, match="resized or freed"):
            x.sum().compute()

    def test_resized_buffer(self):
        buffer = bytearray(1 << 22)
        x = rf.asarray(np.ndarray(len(buffer), "u1", buffer))
        try:
            buffer.clear()
        except BufferError:
            pytest.skip("this NumPy holds the buffer")
        with pytest.raises(ValueError, match="resized or freed"):
            x.sum().compute()

    @pytest.fixture
    def mapped(self, tmp_path):
        np.ones(30_000).tofile(tmp_path / "a.bin")
        return np.memmap(tmp_path / "a.bin", "f8", "r", offset=80_000)

    def test_closed_memmap(self, mapped):
        x = rf.asarray(mapped[::-1])
        assert float(x.sum()) == 20_000
        mapped._mmap.close()
        for use in x.compute, lambda: rf.asarray(mapped), lambda: rf.array(mapped):
            with pytest.raises(ValueError, match="closed"):
                use()

    def test_truncated_memmap(self, mapped):
        x, head = rf.asarray(mapped), rf.asarray(mapped[:100])
        with open(mapped.filename, "r+b") as file:
            file.truncate(240_000 - 8)
        with pytest.raises(OSError, match="cut to 239992 bytes"):
            x.sum().compute()
        assert float(head.sum()) == 100

    def test_a_mapping_cannot_be_closed_under_a_pass(self):
        mapping = mmap.mmap(-1, 800)
        x = rf.asarray(np.ndarray(100, "f8", mapping))
        closing = Rows(np.ones(100), lambda rows: mapping.close())
        with pytest.raises(BufferError):
            (x + rf.asarray(closing)).compute()
        mapping.close()


class Exporter:
    """An array that has only DLPack."""

    def __init__(self, a, is_old=False):
        self.a, self.is_old = a, is_old

    def __dlpack__(self, **keywords):
        if self.is_old and keywords:
            raise TypeError("no keywords")
        return self.a.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.a.__dlpack_device__()


class TestDLPack:
    @pytest.mark.parametrize("is_old", [False, True])
    @pytest.mark.parametrize("layout", ["dense", "fortran", "backwards", "steps"])
    def test_shares(self, layout, is_old):
        a = LAYOUTS[layout](BASE.astype("f4"))
        x, copy = rf.from_dlpack(Exporter(a, is_old)), rf.array(Exporter(a, is_old))
        before = a.copy()
        a += 1
        check_uses(x, a)
        assert_array_equal(copy.compute(), before)
        assert x.device == "cpu"

    def test_memory_that_has_moved(self):
        owner = Exporter(np.zeros(5))
        x = rf.asarray(owner)
        owner.a = np.zeros(9)
        with pytest.raises(ValueError, match="resized or freed"):
            x.compute()

    def test_refusals(self):
        with pytest.raises(TypeError, match="no dtype"):
            rf.from_dlpack(Exporter(np.zeros(3, complex)))
        with pytest.raises(AttributeError, match="__dlpack__"):
            rf.from_dlpack([1, 2])


class Rows:
    """An array that can only be sliced. `change` makes what a read gives."""

    def __init__(self, a, change=lambda rows: rows, chunks=None):
        self.a, self.change, self.chunks = a, change, chunks
        self.shape, self.dtype, self.reads, self.threads = a.shape, a.dtype, [], set()

    def __getitem__(self, key):
        self.reads.append(key)
        self.threads.add(threading.get_ident())
        return self.change(self.a[key])


class TestSlicing:
    @pytest.mark.parametrize("chunks", [None, (64, 6, 4)])
    def test_reads_in_batches_on_the_callers_thread(self, chunks):
        a = BASE.astype(">f4")
        rows = Rows(a, chunks=chunks)
        x = rf.asarray(rows)
        assert not rows.reads
        with rf.configure(batch_rows=257):
            x.sum().compute()
            assert max(key.stop - key.start for key in rows.reads) <= 257
            check_uses(x, a)
        assert rows.threads == {threading.get_ident()}
        assert not chunks or all(key.start % 64 == 0 for key in rows.reads)

    def test_no_axes(self):
        assert rf.asarray(Rows(np.array(4.0))).compute() == 4

    @pytest.mark.parametrize("error", [KeyError("gone"), KeyboardInterrupt()])
    def test_its_exception_comes_out(self, error):
        def fail(rows):
            raise error

        rows = Rows(np.ones(500_000), fail)
        x = rf.asarray(rows)
        with pytest.raises(type(error)) as caught:
            x.sum().compute()
        assert caught.value is error and len(rows.reads) == 1
        rows.change = np.negative
        assert float(x.sum()) == -500_000

    @pytest.mark.parametrize(
        ("change", "error", "phrase"),
        [
            (lambda rows: rows[1:], ValueError, "have the shape"),
            (lambda rows: None, ValueError, "have the shape"),
            (lambda rows: rows.astype("f4"), TypeError, "have the dtype float32"),
            (lambda rows: np.ma.masked_equal(rows, 1), TypeError, "masked"),
            (lambda rows: rows * float(rf.arange(3).sum()), ValueError, "while it calls back"),
        ],
    )
    def test_wrong_rows(self, change, error, phrase):
        with pytest.raises(error, match=phrase):
            rf.asarray(Rows(np.ones(10), change)).compute()

    def test_h5py(self, tmp_path):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            data = file.create_dataset("a", data=BASE, compression="gzip", maxshape=(None, 6, 4))
            x = rf.asarray(data)
            check_uses(x, BASE)
            file["b"] = x + 1  # h5py holds its lock while it asks for the array
            assert_array_equal(file["b"], BASE + 1)
            data.resize(5, axis=0)
            with pytest.raises(ValueError, match="resized"):
                x.compute()
            y = rf.asarray(file["b"])
            file["names"] = ["a", "b"]
            with pytest.raises(TypeError, match="riffle.open"):
                rf.asarray(file["names"])
        with pytest.raises((ValueError, RuntimeError), match="(?i)identifier"):
            y.compute()

    def test_a_thread_that_holds_h5pys_lock_lends_it(self, tmp_path):
        is_reading, is_locked, sums = threading.Event(), threading.Event(), []

        def read_once_locked(rows):
            is_reading.set()
            is_locked.wait()
            return file["a"][...]

        def use_riffle(name):
            is_locked.set()
            return int(rf.arange(4).sum())

        with h5py.File(tmp_path / "a.h5", "w") as file:
            file["a"] = np.ones(10)
            x = rf.asarray(Rows(np.ones(10), read_once_locked))
            other = threading.Thread(target=lambda: sums.append(float(x.sum())))
            other.start()
            is_reading.wait()
            assert file.visit(use_riffle) == 6
            other.join()
        assert sums == [10]

    def test_zarr(self, tmp_path):
        zarr = pytest.importorskip("zarr")
        stored = zarr.open(
            tmp_path / "a.zarr", mode="w", shape=BASE.shape, chunks=(900, 6, 2), dtype="i8"
        )
        stored[...] = BASE
        check_uses(rf.asarray(stored), BASE)

    @pytest.fixture(params=["h5py", "zarr"])
    def opener(self, request, tmp_path):
        """Opens a stored array of four ones in a mode."""
        path = tmp_path / "stored"
        if request.param == "zarr":
            zarr = pytest.importorskip("zarr")
            zarr.open(path, mode="w", shape=(4,), dtype="f8")[...] = 1
            return lambda mode: zarr.open(path, mode=mode)
        with h5py.File(path, "w") as file:
            file["a"] = np.ones(4)
        return lambda mode: h5py.File(path, mode)["a"]

    def test_operands_and_outputs_have_the_value_at_their_line(self, opener, tmp_path):
        stored, table = opener("r+"), rf.zeros((3, 4))
        shared, total = rf.asarray(stored), rf.zeros(4)
        with rf.create(tmp_path / "out.h5") as out:
            for i in range(3):
                stored[...] = i
                out[f"plain{i}"], out[f"twice{i}"] = stored, shared * 2
                table[i], total = stored, total + stored
            stored[...] = -1
        assert (table[:, 0].tolist(), total[0], shared[0]) == ([0, 1, 2], 3, -1)
        with h5py.File(tmp_path / "out.h5") as file:
            for i in range(3):
                assert (file[f"plain{i}"][3], file[f"twice{i}"][3]) == (i, 2 * i)

    def test_a_read_only_one_is_not_copied(self, opener, tmp_path, monkeypatch):
        stored, reads = opener("r"), []
        read = type(stored).__getitem__
        monkeypatch.setattr(type(stored), "__getitem__", lambda *a: reads.append(a) or read(*a))
        with rf.create(tmp_path / "out.h5") as out:
            out["x"] = rf.ones(4) + stored
            assert not reads
        assert reads and rf.open(tmp_path / "out.h5")["x"].tolist() == [2] * 4

    @pytest.mark.parametrize("shape", [(), (0,), (0, 2), (2, 0)])
    def test_an_operand_without_rows(self, shape):
        assert (rf.ones(()) + Rows(np.ones(shape))).shape == shape

    def test_netcdf4(self, tmp_path):
        netcdf = pytest.importorskip("netCDF4")
        with netcdf.Dataset(tmp_path / "a.nc", "w") as file:
            file.createDimension("t", 4)
            packed = file.createVariable("packed", "i2", "t")
            packed.scale_factor = 0.5
            packed[:] = [1, 1.5, 2, 2.5]
            assert_array_equal(rf.asarray(packed).compute(), [1, 1.5, 2, 2.5])

    def test_xarray_and_pandas_are_unwrapped(self):
        xarray, a = pytest.importorskip("xarray"), np.arange(4.0)
        lazy, series = xarray.DataArray(rf.arange(4.0)), xarray.DataArray(a).to_series()
        for wrapper in xarray.DataArray(a), lazy, series[::-1][::-1]:
            assert_array_equal(rf.asarray(wrapper).compute(), a)
