"""rf.batches gives the right rows by every route, and reads no more than it must."""

import collections
import json
import random

import h5py
import numpy as np
import pytest

import riffle as rf
from epochs import check_epoch, expected_rows, traffic

ROWS = 3001
LAYOUTS = {
    "contiguous": {},
    "chunks": {"chunks": (50, 256)},
    "columns": {"chunks": (500, 4)},
    "gzip_rows": {"chunks": (1, 256), "compression": "gzip"},
    "gzip": {"chunks": (64, 256), "compression": "gzip", "shuffle": True},
    "scaled": {"chunks": (64, 256), "scaleoffset": 0},
}


@pytest.fixture(autouse=True)
def small_machine():
    """The small budgets here would not hold the chunks of many threads."""
    with rf.configure(device="cpu", threads=2):
        yield


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 1 << 20, (ROWS, 256), np.int32)
    return {
        **dict.fromkeys(LAYOUTS, x),
        "label": rng.integers(0, 10, ROWS),
        "tokens": rng.integers(0, 50000, ROWS * 200 + 7).astype(">u2"),
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("batches")
    with h5py.File(folder / "all.h5", "w") as file:
        for name, array in data.items():
            file.create_dataset(name, data=array, **LAYOUTS.get(name, {}))
    for number in range(7):
        with h5py.File(folder / f"part{number}.h5", "w") as file:
            for name in ("contiguous", "tokens"):
                file[name] = np.array_split(data[name], 7)[number]
    return folder


@pytest.fixture
def file(folder):
    return rf.open(folder / "all.h5")


def some_settings(seed, rows):
    draw = random.Random(seed)
    yield 256, {}
    yield 256, {"seed": 1}
    for trial in range(8):
        size, world = draw.choice([3, 100, 257, rows, 5000]), draw.choice([1, 2, 3, 7])
        size = max(size, rows // 200)
        yield (
            size,
            {
                "seed": draw.randrange(2**64) if trial % 2 else None,
                "epoch": draw.randrange(3),
                "start": draw.choice([0, 1, rows // size // 2, rows // size, rows // size + 2]),
                "rank": draw.randrange(world),
                "world": world,
                "drop_last": draw.random() < 0.3,
            },
        )


# Each is given NumPy or Riffle, the rows, and the labels.
EXPRESSIONS = {
    "plain": lambda xp, x, y: (x, y),
    "computed": lambda xp, x, y: (x.astype("f8") / 255 - y[:, None], x.max(axis=1), x[:, 3:9]),
    "with a statistic": lambda xp, x, y: (x - x.min(axis=0), y == y.max()),
    "filtered": lambda xp, x, y: (x[y > 2] * 2, (x * 0.5)[y > 2], y[y > 2]),
    "filtered twice": lambda xp, x, y: (x[y > 2][y[y > 2] < 8], xp.arange(ROWS)[(y > 2) & (y < 8)]),
    "filtered and not": lambda xp, x, y: (x[xp.arange(ROWS) % 2 == 1], y[:1500], xp.arange(1500)),
    "sliced": lambda xp, x, y: (x[100:2100:2], x[:1000], x[::-1][:1000], xp.ones((1000, 2))),
    "scanned": lambda xp, x, y: (x + xp.cumsum(y)[:, None], x[:, :0]),
    "moved": lambda xp, x, y: (x[xp.argsort(y, kind="stable")], x[y], x[xp.arange(ROWS) // 2]),
    "joined": lambda xp, x, y: (xp.concatenate([x[:1000], x[2000:]]), x[:2001].reshape(-1, 16, 16)),
    "none left": lambda xp, x, y: (x[y > 10], y[y > 10]),
}


@pytest.mark.parametrize("layout", ["contiguous", "gzip", "memory"])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expressions(file, data, layout, expression):
    x, y = data["contiguous"], data["label"]
    sources = (
        (rf.asarray(x), rf.asarray(y)) if layout == "memory" else (file[layout], file["label"])
    )
    lazy, arrays = EXPRESSIONS[expression](rf, *sources), EXPRESSIONS[expression](np, x, y)
    for size, settings in some_settings(layout + expression, max(len(arrays[0]), 1)):
        check_epoch(lazy, arrays, size, **settings)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", [{"memory": "2M", "threads": 3}, {"batch_rows": 77}], ids=str)
def test_layouts_and_budgets(file, data, layout, options):
    with rf.configure(**options):
        for settings in ({"seed": 5}, {"seed": 5, "rank": 1, "world": 3}, {"seed": 5, "start": 29}):
            check_epoch((file[layout],), (data[layout],), 101, **settings)


@pytest.mark.parametrize("where", ["all.h5", "part*.h5", "memory"])
def test_reshaped_tokens_and_many_files(folder, data, where):
    tokens, x = data["tokens"].astype("u2"), data["contiguous"]
    if where == "memory":
        lazy_tokens, lazy_x = rf.asarray(tokens), rf.asarray(x)
    else:
        lazy_tokens, lazy_x = (rf.open(folder / where)[name] for name in ("tokens", "contiguous"))

    def cut(tokens, x):
        lines = tokens[7:].reshape(-1, 200)
        return lines[:, :-1], lines[:, 1:].astype("i8"), x

    for size, settings in some_settings(where, ROWS):
        check_epoch(cut(lazy_tokens, lazy_x), cut(tokens, x), size, **settings)


def test_rows_too_wide_for_an_ordinary_pass(tmp_path):
    x = np.random.default_rng(1).integers(0, 256, (5, 3, 1 << 20), np.uint8)
    with h5py.File(tmp_path / "wide.h5", "w") as file:
        file["x"] = x
        file.create_dataset("z", data=x, chunks=(5, 1, 1 << 18), compression="lzf")
    file = rf.open(tmp_path / "wide.h5")
    for settings in ({"seed": 0}, {"seed": 0, "rank": 1, "world": 2}, {"world": 2}):
        check_epoch((file["x"] + 1, file["z"]), (x + 1, x), 3, **settings)


def test_structures(data):
    x, y = data["contiguous"][:10], data["label"][:10]
    pair = collections.namedtuple("pair", "x y")
    assert isinstance(next(rf.batches(rf.asarray(x), 4)), np.ndarray)
    batch = next(rf.batches({"a": pair(x, y), 2: [y, (y,)]}, 4))
    assert list(batch) == ["a", 2] and type(batch["a"]) is pair
    assert type(batch[2]) is list and type(batch[2][1]) is tuple
    np.testing.assert_array_equal(batch["a"].x, x[:4])
    assert not np.shares_memory(batch[2][0], batch[2][1][0])


def test_strings_and_records(tmp_path):
    table = np.zeros(500, [("id", "i4"), ("name", "S5"), ("pixels", "f4", (10, 20))])
    table["id"] = table["name"] = table["pixels"][:, 3, 4] = np.arange(500)
    texts = np.array([b"x" * (row % 9) for row in range(500)], object)
    with h5py.File(tmp_path / "table.h5", "w") as file:
        file["table"] = table
        file.create_dataset("texts", data=texts, dtype=h5py.string_dtype())
    file = rf.open(tmp_path / "table.h5")
    for size, settings in some_settings(0, 500):
        check_epoch((file["table"], file["texts"]), (table, texts), size, **settings)


def test_strings_of_uneven_length():
    """Padding these would take 9 GB."""
    texts = np.array([f"{row}é" * (row % 3) for row in range(3000)], object)
    texts[[7, -2]] = "long" * 750_000, "end" * 400
    d, odd = rf.asarray(texts), np.arange(3000) % 2 == 1
    for size, settings in some_settings(1, 1000):
        check_epoch((d.reshape(-1, 3),), (texts.reshape(-1, 3),), size, **settings)
    first = rf.batches(d[odd], 500, seed=3, rank=1, world=3)
    next(first)
    second = rf.batches(d[odd], 500, seed=3, rank=1, world=3)
    second.load_state_dict(first.state_dict())
    assert next(second).tolist() == next(first).tolist()
    d[-1] = "other"
    with pytest.raises(ValueError, match="other data"):
        rf.batches(d[odd], 500, seed=3).load_state_dict(first.state_dict())


def test_every_rank_gets_every_batch_even_if_its_part_is_empty():
    parts = [list(rf.batches(rf.arange(9), 4, rank=rank, world=3)) for rank in range(3)]
    assert [[batch.tolist() for batch in part] for part in parts] == [
        [[0, 1], [4, 5], [8]],
        [[2], [6], []],
        [[3], [7], []],
    ]


def test_kept_batches_are_the_callers(file, data):
    with rf.configure(memory="2M"):
        kept = []
        for number, batch in enumerate(rf.batches(file["contiguous"], 50)):
            batch += 1
            if number % 3 == 0:
                kept.append(batch)
    for batch, rows in zip(kept, expected_rows(ROWS, 50)[::3], strict=True):
        np.testing.assert_array_equal(batch, data["contiguous"][rows] + 1)


@pytest.mark.parametrize(
    ("layout", "settings", "share"),
    [
        ("contiguous", {"seed": 0}, 1),
        ("contiguous", {"seed": 0, "rank": 2, "world": 4}, 1 / 4),
        ("contiguous", {"rank": 2, "world": 4}, 1 / 4),
        ("chunks", {"seed": 0, "start": 6}, 1 / 4),
        ("gzip_rows", {"seed": 0, "start": 4, "world": 2}, 1 / 4),
        ("gzip", {"start": 6}, 1 / 4),
    ],
)
@pytest.mark.parametrize("filters", [False, True])
def test_reads_only_its_share(file, data, layout, settings, share, filters):
    x, size = file[layout] * 0.5, 376
    if filters:
        x, size = x[file["label"] > 0], 340
        share *= 0.9
    with rf.configure(memory="4M"), traffic() as moved:
        collections.deque(rf.batches(x, size, **settings), 0)
    assert moved["read"] < (share + 0.15) * data[layout].nbytes and moved["written"] < 4096


def test_the_first_batch_does_not_wait_for_all_the_rows(file, data):
    arrays = file["contiguous"], file["label"]
    with rf.configure(memory="1M"), traffic() as moved, rf.batches(arrays, 10, 0) as iterator:
        next(iterator)
    assert moved["read"] < data["contiguous"].nbytes / 4


@pytest.mark.parametrize("world", [1, 4])
def test_gzip_is_read_once_and_only_the_narrow_share_is_spilled(
    file, folder, data, world, monkeypatch
):
    with h5py.File(folder / "all.h5") as opened:
        stored = opened["gzip"].id.get_storage_size()
    monkeypatch.setenv("RIFFLE_STORE_MEMORY", "0")
    with traffic() as moved:
        collections.deque(rf.batches(file["gzip"].astype("f8"), 100, seed=0, world=world), 0)
    share = data["gzip"].nbytes / world
    assert share < moved["written"] < 1.1 * share
    assert stored < moved["read"] - moved["written"] < 1.1 * stored


def test_resumes_on_another_world(file, data):
    arrays = {"x": file["gzip"][file["label"] > 1], "y": file["label"][file["label"] > 1]}
    whole = [batch["x"] for batch in rf.batches(arrays, 100, seed=3, epoch=2)]
    first = [rf.batches(arrays, 100, seed=3, epoch=2, rank=rank, world=2) for rank in range(2)]
    seen = [np.concatenate([next(part)["x"] for part in first]) for _ in range(5)]
    state = json.loads(json.dumps(first[0].state_dict()))
    assert state == first[1].state_dict()

    keep = data["label"] > 1
    same = {"y": data["label"][keep], "x": data["gzip"][keep]}
    second = [rf.batches(same, 100, seed=3, rank=rank, world=3) for rank in range(3)]
    for part in second:
        next(part)
        part.load_state_dict(state)
        assert len(part) == len(whole) - 5
    seen += [np.concatenate([p["x"] for p in parts]) for parts in zip(*second, strict=True)]
    np.testing.assert_array_equal(np.concatenate(seen), np.concatenate(whole))

    first[0].load_state_dict(second[0].state_dict())
    assert len(first[0]) == 0 and list(first[0]) == []
    first[0].set_epoch(2)
    np.testing.assert_array_equal(next(first[0])["x"], whole[0][:50])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"size": 9}, "size=10"),
        ({"seed": None}, "seed=1"),
        ({"drop_last": True}, "drop_last=False"),
        ({"arrays": np.arange(99)}, "rows=100"),
        ({"arrays": np.arange(100) + 1}, "other data"),
        ({"arrays": np.arange(100, dtype="u8")}, "other data"),
        ({"arrays": (np.arange(100),)}, "other data"),
    ],
)
def test_refuses_the_state_of_other_batches(change, words):
    given = {"arrays": np.arange(100), "size": 10, "seed": 1}
    state = rf.batches(**given).state_dict()
    with pytest.raises(ValueError, match=words):
        rf.batches(**given | change).load_state_dict(state)


def test_takes_a_state_of_format_1():
    iterator = rf.batches(np.arange(100), 10, seed=1)
    state = {"format": 1, "size": 10, "seed": 1, "drop_last": False, "rows": 100}
    iterator.load_state_dict(state | {"data": "e2f7429f", "epoch": 4, "start": 9})
    assert [batch.tolist() for batch in iterator] == [[30, 58, 19, 45, 40, 63, 20, 89, 96, 28]]
    with pytest.raises(ValueError, match="not a state"):
        iterator.load_state_dict(state)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"size": 0}, ValueError, "at least 1"),
        ({"size": 2.0}, TypeError, "size must be an integer"),
        ({"start": -1}, ValueError, "start cannot be negative"),
        ({"seed": 2**64}, ValueError, "over 64 bits"),
        ({"rank": 2, "world": 2}, ValueError, "from 0 to 1"),
        ({"world": 0}, ValueError, "world must be at least 1"),
        ({"device": "tpu"}, ValueError, "a device is"),
        ({"arrays": {}}, ValueError, "at least one array"),
        ({"arrays": np.float32(1)}, ValueError, "scalar"),
        ({"arrays": (np.arange(5), np.arange(6))}, ValueError, "5 and 6 rows"),
    ],
)
def test_mistakes_raise_at_the_call(arguments, error, words):
    with pytest.raises(error, match=words):
        rf.batches(**{"arrays": np.arange(5), "size": 2} | arguments)


def test_huge_settings():
    assert [b.tolist() for b in rf.batches(np.arange(3), 2**63 - 1, rank=1, world=2)] == [[2]]
    assert list(rf.batches(np.arange(3), 2**62, start=2**62, seed=0)) == []
    first = next(rf.batches(rf.arange(2**40), 4, seed=0, start=2**37))
    np.testing.assert_array_equal(first, rf.default_rng([0, 0]).permutation(2**40)[2**39 :][:4])
