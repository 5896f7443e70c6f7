"""rf.batches with device="cuda", and with arrays that are on a GPU."""

import h5py
import numpy as np
import pytest

import riffle as rf
from epochs import check_epoch, expected_rows

pytestmark = pytest.mark.gpu

ROWS = 20011
SETTINGS = (
    {},
    {"start": 3, "rank": 1, "world": 2},
    {"seed": 1},
    {"seed": 1, "start": 2, "rank": 12, "world": 13},  # with an empty last part
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 256, (ROWS, 1001), np.uint8), rng.integers(0, 10, ROWS)
    path = tmp_path_factory.mktemp("batches") / "data.h5"
    with h5py.File(path, "w") as file:
        file["contiguous"], file["y"] = x, y
        file.create_dataset("gzip", data=x, chunks=(64, 1001), compression="lzf")
    return path, x, y


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("source", ["contiguous", "gzip", "host", "gpu", "persisted"])
def test_the_same_batches_on_a_gpu(data, torch, source):
    path, x, y = data
    lazy_x = {
        "host": lambda: rf.asarray(x),
        "gpu": lambda: rf.asarray(torch.from_numpy(x).cuda()),
        "persisted": lambda: rf.open(path)["gzip"].persist(),
    }.get(source, lambda: rf.open(path)[source])()
    lazy_y = rf.open(path)["y"]

    def by_torch(batch):
        tensor = torch.from_dlpack(batch)
        assert tensor.is_cuda
        return tensor.cpu().numpy()

    def filtered(x, y):
        return (x.astype("f4") * 0.5)[y > 2], y[y > 2]

    for settings in SETTINGS:
        check_epoch((lazy_x, lazy_y), (x, y), 1000, by_torch, "cuda", **settings)
    with rf.configure(device_memory="16M"):
        check_epoch(filtered(lazy_x, lazy_y), filtered(x, y), 500, by_torch, "cuda:0", seed=2)
    check_epoch((lazy_x, lazy_y), (x, y), 1000, seed=3)


def test_a_batch_is_not_reused_under_the_consumers_kernels(data, torch):
    path, x, _ = data
    sums = []
    with rf.configure(device_memory="8M"), torch.cuda.stream(torch.cuda.Stream()):
        for batch in rf.batches(rf.open(path)["contiguous"], 500, seed=0, device="cuda"):
            tensor = torch.from_dlpack(batch)
            torch.cuda._sleep(10_000_000)
            sums.append(tensor.sum(dim=1))
            del batch, tensor
    torch.cuda.synchronize()
    order = np.concatenate(expected_rows(ROWS, 500, seed=0))
    np.testing.assert_array_equal(torch.cat(sums).cpu().numpy(), x[order].sum(axis=1))


def test_only_numbers_go_to_a_gpu():
    with pytest.raises(TypeError, match=r"only numbers .* arrays\['names'\]"):
        rf.batches({"names": np.array([b"a", b"b"])}, 2, device="cuda")
