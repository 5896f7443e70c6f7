"""Rows too wide for a batch. The values are small whole numbers, so NumPy's sums are exact too."""

import h5py
import numpy as np
import pytest

from harness import is_sanitized
from setups import Setup, as_params

PRIME, ROUND = 2_097_169, 2_100_000  # both just over the widest row that is handled whole
MEMORY = 64 << 20


def values(shape, dtype):
    """With a long period, and so compressible, that shares no factor with any length here."""
    period = np.random.default_rng(1).integers(0, 200, 1009).astype(dtype)
    return np.resize(period, shape)


def check(riffle, setup, inputs, expressions, create=""):
    """Writes each expression, and compares it with NumPy's. Returns the result."""
    expressions = [part.strip() for line in expressions.splitlines() for part in line.split(";")]
    expressions = list(filter(None, expressions))
    job = f'src, out = open("in.h5"), create("out.h5"{create})\n'
    job += "".join(f'{name} = src["{name}"]\n' for name in inputs)
    job += "".join(f'out["{i}"] = {text}\n' for i, text in enumerate(expressions))
    result = setup.run(riffle, job, "--memory", MEMORY).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        for i, text in enumerate(expressions):
            expected, found = np.asarray(eval(text, vars(np) | inputs)), file[str(i)][()]
            assert (found.shape, found.dtype) == (expected.shape, expected.dtype), text
            assert np.array_equal(found, expected), text
    return result


def store(riffle, storage=None, **arrays):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array, **(storage or {}) if array.ndim > 1 else {})
    return arrays


TWO_AXES = """
    x + 1; x // column; x ^ vector; x - min(x, axis=0); x // max(x, axis=1, keepdims=True)
    sum(x); sum(x, axis=1); mean(x, axis=1); argmax(x, axis=1); count_nonzero(x > 7)
    max(x, axis=0); (sum(x, axis=0) % 256).astype(uint8); mean(x.astype(float32), axis=0)
    x[1:, 5:-3]; x[::-2, ::-1]; x[:, 7::1000]; x[2]; x[1, -2]; x[:, [5, 0]]; x[[2, 0], 1:]
    x[x[:, 0] != x[1, 0]]; max(x[sum(x, axis=1) != sum(x[1])], axis=0); x[x > 198]
    vector[None, :]; stack([vector, vector + 1]); concatenate([x[:1], x[2:]], axis=1)
    x.reshape(-1, 3); x.T; vstack([x[2:], x[:1]])[:, 1:]; diff(x[:1], axis=1)
"""


@pytest.mark.parametrize(
    "setup", as_params(Setup(ranks=3), Setup(2, "cuda", threads=2), Setup(device="cuda"))
)
def test_two_axes(riffle, setup):
    x = values((3, PRIME), "u1")
    inputs = store(riffle, x=x, column=np.array([[1], [2], [3]], "u1"), vector=x[0, ::-1])
    check(riffle, setup, inputs, TWO_AXES)


THREE_AXES = """
    x - min(x, axis=1, keepdims=True); max(x, axis=0); max(x, axis=(0, 1)); sum(x, axis=(0, 2))
    sum(x, axis=(1, 2)); max(x, axis=2); min(x, axis=(0, 1), where=x > 50, initial=255)
    x[::-1, 1:, :-1]; x[1]; x[:, 1]; x[..., -1]; swapaxes(x, 0, 1)
"""


@pytest.mark.parametrize(
    ("shape", "chunks"),
    [
        ((2, 2, 1_050_001), (2, 2, 30_000)),
        ((2, 1500, 1401), (1, 200, 300)),
        ((2, 700_001, 3), None),
    ],
)
def test_three_axes(riffle, shape, chunks):
    storage = chunks and {"chunks": chunks, "compression": "lzf"}
    check(riffle, Setup(threads=2), store(riffle, storage, x=values(shape, "u1")), THREE_AXES)


@pytest.mark.parametrize(
    ("chunks", "create"),
    [
        ((2, 70_001), ""),
        ((2, 70_001), ', compression="lzf"'),
        ((1, 300_000), ', compression="lzf", shards=2'),
        (None, ", shards=2"),
    ],
)
def test_storage(riffle, chunks, create):
    storage = chunks and {"chunks": chunks, "compression": "lzf"}
    inputs = store(riffle, storage, x=values((3, PRIME), "u1"))
    check(riffle, Setup(ranks=2), inputs, "x + 1; x[x[:, 0] != x[1, 0]]; sum(x, axis=1)", create)


def test_rows_whose_chunks_outgrow_memory_are_decoded_once(riffle):
    inputs = store(riffle, {"chunks": (1, ROUND), "compression": "lzf"}, x=values((5, ROUND), "u1"))
    result = check(riffle, Setup(spill=True), inputs, "max(max(x, axis=0) - min(x, axis=0))")
    assert result.stage_bytes("read") == inputs["x"].nbytes


def test_a_reduction_over_axis_0_goes_straight_to_its_file(riffle):
    inputs = store(riffle, x=values((3, ROUND), "u1"))
    result = check(riffle, Setup(spill=True), inputs, "min(x, axis=0); max(sum(x, axis=0))")
    assert result.stage_bytes("scratch_write") == 0


def test_groups(riffle):
    x = store(riffle, x=values((3, PRIME), "u1"))["x"]
    job = 'create("out.h5")["y"] = max(open("in.h5")["x"], by=[1, 0, 1], groups=2)'
    found = Setup(ranks=2).run(riffle, job, "--memory", MEMORY).ok().datasets()["/y"]
    assert np.array_equal(found, [x[1], x[::2].max(axis=0)])


def test_given_chunks_and_records(riffle):
    x = store(riffle, x=values((3, ROUND), "u1"))["x"]
    job = """
x, out = open("in.h5")["x"], create("out.h5")
out.create_dataset("tall", data=x, chunks=(2, 1001), compression="lzf")
out["pairs"] = record(low=x[1:], high=x[:-1].astype(int16))
"""
    Setup(threads=2).run(riffle, job, "--memory", MEMORY).ok()
    with h5py.File(riffle.folder / "out.h5") as file:
        assert file["tall"].chunks == (2, 1001)
        assert np.array_equal(file["tall"], x)
        assert np.array_equal(file["pairs"]["low"], x[1:])
        assert np.array_equal(file["pairs"]["high"], x[:-1])


def test_draws_and_exact_sums(riffle):
    job = f"""
wide, flat = default_rng(3).random((2, {PRIME})), default_rng(3).random(2 * {PRIME})
rows = where(arange({PRIME}) % 3 == 2, 1.0, 1e30 * (1 - arange({PRIME}) % 3 * 2))[None, :-1]
print(differ=count_nonzero(wide != flat.reshape(2, -1)), ones=sum(rows, axis=1),
      same=sum(wide, axis=1)[1] == sum(flat[{PRIME}:]))
"""
    printed = Setup(threads=2).run(riffle, job, "--memory", MEMORY).ok().printed
    assert printed == {"differ": 0, "ones": [PRIME // 3], "same": True}


def test_all_ranks_share_one_row_within_the_budget(riffle):
    width = 60_000_000
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.create_dataset("x", (1, width), "f4", fillvalue=2)
    job = 'x = open("in.h5")["x"]\nprint(total=sum(x / sum(x, axis=1, keepdims=True) > 0))'
    result = Setup(ranks=3).run(riffle, job, "--memory", "16M").ok()
    assert result.printed == {"total": width}
    for one in result.report["passes"]:
        read = [rank["stages"]["read"]["bytes"] for rank in one["ranks"]]
        assert min(read) > width or not max(read)
    if not is_sanitized():
        assert (
            max(rank["peak_resident_bytes"] for rank in result.report["ranks"]) < (16 + 100) << 20
        )


def test_a_failed_check_names_the_row_of_the_job(riffle):
    x = np.zeros((3, ROUND), "u1")
    x[2, 12345] = 9
    store(riffle, x=x)
    job = 'print(top=max(array([4, 5])[open("in.h5")["x"]]))'
    riffle.run(job, "--memory", MEMORY).fails(1, "index 9 is out of range", "at row 2")


def test_what_needs_a_whole_row_names_the_memory(riffle):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.create_dataset("x", (2, 50_000_000), "f4")
    job = 'create("out.h5")["y"] = cumsum(open("in.h5")["x"], axis=0)'
    riffle.run(job, "--memory", MEMORY).fails(1, "--memory")
    assert not (riffle.folder / "out.h5").exists()
