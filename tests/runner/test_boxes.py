"""An index on any axis reads only the chunks that it touches, and each of those once."""

import math

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup

SETUPS = as_params(
    Setup(threads=3),
    Setup(ranks=3, threads=2),
    Setup(threads=2, batch_rows=7),
    Setup(device="cuda", threads=2),
    cuda_setup(2),
)
START = 'src, out = open("in.h5"), create("out.h5")\n'


def random_entry(rng, length):
    """For a later axis."""
    kind = rng.choice(["all", "int", "slice", "slice"])
    if kind == "int":
        return str(rng.integers(-length, length))
    first, last = sorted(rng.integers(0, length, 2))
    step = rng.choice([1, 1, 2, 7, length])
    if kind == "all":
        return ":"
    return f"{first}:{last + 1}:{step}" if rng.random() < 0.7 else f"{last}::-{step}"


def random_list(rng, length, count):
    return f"array({rng.integers(-length, length, count).tolist()})"


def random_index(rng, shape):
    """Text for a job, in which `t` is the row numbers as a dataset and `k` is 3 as one."""
    entries = [random_entry(rng, length) for length in shape]
    rows = rng.choice(["as it is", "mask", "list", "sorted"], p=[0.55, 0.15, 0.15, 0.15])
    columns = rng.choice(["as they are", "list", "data", "mask", "points"], p=[0.4, *[0.15] * 4])
    axis, count = rng.integers(1, len(shape)), rng.choice([1, 3, 40])
    if columns in ("list", "points"):
        entries[axis] = random_list(rng, shape[axis], count)
    if columns == "points":
        other = rng.choice([k for k in range(len(shape)) if k != axis])
        entries[other] = random_list(rng, shape[other], count)
    if columns == "data":
        entries[axis] = f"(arange({count}) * k[0] * 5 + 1) % {shape[axis]}"
    if columns == "mask":
        entries[axis] = f"arange({shape[axis]}) % {rng.integers(2, 12)} == k[0] - 3"
    picks = {
        "mask": f"(t % 23 == 5) & (t < {rng.integers(6, shape[0])})",
        "list": random_list(rng, shape[0], 3),
        "sorted": f"t[t % 29 == {rng.integers(0, 20)}]",
    }
    if rows == "as it is" or (columns == "points" and other == 0):
        return f"[{', '.join(entries)}]"
    if columns == "as they are" and rng.random() < 0.5:
        return f"[{', '.join([picks[rows], *entries[1:]])}]"
    return f"[{picks[rows]}][{', '.join([':', *entries[1:]])}]"


class Case:
    """A dataset with random chunks, and a random index into it."""

    def __init__(self, rng, name):
        self.name, ndim = name, rng.integers(2, 5)
        self.shape = (rng.integers(30, 90), *rng.integers(4, [0, 0, 300, 30, 12][ndim], ndim - 1))
        self.chunks = tuple(rng.choice([1, 2, 3, 5, 8, n // 2, n]).clip(1, n) for n in self.shape)
        self.dtype = np.dtype(rng.choice(["u1", "<i2", ">i4", "<f4", ">f8"]))
        self.data = rng.integers(0, 100, self.shape).astype(self.dtype)
        self.index = random_index(rng, self.shape)
        self.work = rng.choice(["x", "x", "(x[...] + x[...])", "maximum(x[...], 40)"])

    def write(self, file, **storage):
        file.create_dataset(self.name, data=self.data, **({"chunks": self.chunks} | storage))
        file[f"t_{self.name}"] = np.arange(self.shape[0])

    def job(self):
        names = f'x, t, k = src["{self.name}"], src["t_{self.name}"][:], src["k"][:]\n'
        return f'{names}out["{self.name}"] = {self.work}{self.index}\n'

    def evaluate(self, work, x):
        names = {"x": x, "t": np.arange(self.shape[0]), "k": np.array([3])}
        return np.asarray(eval(work + self.index, vars(np) | names))

    def touched_bytes(self):
        grid = [math.ceil(n / c) for n, c in zip(self.shape, self.chunks, strict=True)]
        places = np.indices(self.shape) // np.reshape(self.chunks, (-1, *[1] * len(grid)))
        touched = np.unique(self.evaluate("x", np.ravel_multi_index(places, grid)))
        return len(touched) * math.prod(self.chunks) * self.dtype.itemsize

    def __str__(self):
        return f"{self.work}{self.index} of {self.shape} {self.dtype} in chunks of {self.chunks}"


def check_values(riffle, setup, cases, storages):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["k"] = [3]
        for number, case in enumerate(cases):
            case.write(file, **storages[number % len(storages)])
    result = setup.run(riffle, START + "".join(case.job() for case in cases)).ok()
    written = result.datasets()
    for case in cases:
        got, expected = written[f"/{case.name}"], case.evaluate(case.work, case.data)
        assert got.shape == expected.shape, str(case)
        np.testing.assert_array_equal(got, expected, str(case))
    return result


@pytest.mark.quick
@pytest.mark.parametrize("setup", SETUPS)
def test_random_indices_in_any_storage(riffle, setup):
    rng = np.random.default_rng(SETUPS.index(next(p for p in SETUPS if p.values[0] == setup)))
    storages = [
        {"compression": "gzip"},
        {},
        {"chunks": None},
        {"compression": "lzf", "shuffle": True, "maxshape": None},
    ]
    check_values(
        riffle, setup, [Case(rng, f"x{n}") for n in range(12 if setup.ranks > 1 else 40)], storages
    )


@pytest.mark.quick
def test_random_indices_decode_the_chunks_that_they_touch_once(riffle):
    rng = np.random.default_rng(7)
    cases = [Case(rng, f"x{n}") for n in range(40)]
    result = check_values(riffle, Setup(threads=3), cases, [{"compression": "gzip"}])
    touched = sum(case.touched_bytes() for case in cases)
    # Points that touch nearly all of a small dataset are taken from the whole.
    assert touched <= result.stage_bytes("decode") <= 1.001 * touched


@pytest.mark.parametrize("chunks", [(8760, 10, 10), (1, 721, 1440), (24, 100, 100)])
@pytest.mark.parametrize("path", ["in.h5", "in.zarr"])
def test_a_few_places_of_a_huge_dataset_that_is_mostly_unwritten(riffle, path, chunks):
    options = {"shape": (87_600, 721, 1440), "dtype": "f4", "chunks": chunks}
    if path == "in.zarr":
        group = pytest.importorskip("zarr").open_group(riffle.folder / path, mode="w")
        group.create_array("x", fill_value=2, **options)[5, 100, 200] = 9
    else:
        with h5py.File(riffle.folder / path, "w") as file:
            file.create_dataset("x", fillvalue=2, compression="lzf", **options)[5, 100, 200] = 9
    sums = {
        "x[5, 100, 200]": 9,
        "x[[5], [100], [200]]": 9,
        "(x - 2)[:2000, 100, 200]": 7,
        "(x - 2)[[80_000, 5]][:, 99:102, 200]": 7,
        "(x - 2)[:50, [700, 100, 3], [9, 200, 9]]": 7,
        "(x - 2)[arange(len(x)) % 9000 == 5][:, 100:103, arange(1440) // 2 == 100]": 7,
        "(x - 2)[5 :: 9000 + int64(x[6, 0, 0]), 100, 200]": 7,
    }
    for text, total in sums.items():
        job = f'x = open("{path}")["x"][:]\nprint(v=sum({text}))'
        result = Setup().run(riffle, job, "--memory", "64M", timeout=10).ok()
        assert result.printed == {"v": total}, text
        assert result.stage_bytes("decode") == 4 * math.prod(chunks), text
        assert result.stage_bytes("read") < 1 << 20, text
