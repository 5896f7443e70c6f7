"""Jobs with every kind of state, and ways to stop and resume them."""

import itertools
import re
import zlib

import h5py
import numpy as np

from background import unfinished
from compare import assert_no_differences, dataset_differences
from setups import Setup

ROWS = 6000
SAVING = "--checkpoint", "saved"
OPENING = 'src, out = open("in.h5"), create("out.h5")\nx, key = src["x"][:], src["key"][:]\n'

STREAMS = f"""{OPENING}
keep = x > -0.5
r = sqrt(sum(src["pos"][:] ** 2, axis=1))[keep]
out["z"], out["walk"] = (r - mean(r)) / std(r), cumsum(x[keep])
out["steps"], out["record"] = cumsum((key - 40).astype(int32), dtype=int32), cummax(x)
out["restarts"] = cumsum(src["pos"], axis=0, reset=key == 3)
out["hist"], out["edges"] = histogram(r, bins=int(max(key)) + 1)
out["looked_up"], out["spread"] = (x * 2)[key], var(src["pos"], axis=0)
out["columns"] = zeros((ROWS, int(count_nonzero(key == 5)) % 3 + 1)) + argmax(x)
out["few"] = default_rng(1).sample(len(x), 900, by=key % 8, groups=8)
out.create_dataset("packed", data=src["pos"][keep], chunks=(700, 2), compression="gzip")
out["names"], out["table"] = src["names"][keep], record(x=x, key=key)
parts = create("parts.h5", shards=3)
parts["flat"], parts["small"] = x[keep], arange(10)
parts.create_dataset("packed", data=key, chunks=(450,), compression="lzf")
print(kept=count_nonzero(keep), total=sum(x), first=(x + 1)[:3])
""".replace("ROWS", str(ROWS))

MOVES = f"""{OPENING}
order = default_rng(2).permutation(len(x))
out["shuffled"], out["by_key"], out["sorted"] = src["pos"][order], x[argsort(key)], sort(x)
out["gathered"], out["windows"] = (x * 3)[key * 59], window(cumsum(x), 2, 1)
out["joined"], out["folded"] = concatenate([x[::-1], diff(x)]), (x + 1).reshape(-1, 8)
out["values"], out["counts"] = unique(key, return_counts=True)
out["scattered"] = add_rows(x, key * 7, x)
print(middle=median(x))
"""

# With the two above, it has every kind of node.
WITHIN_ROWS = f"""{OPENING}
pos, table = src["pos"][:], arange(100 * 40).reshape(100, 40) * max(key)
out["running"], out["ordered"] = cumsum(pos, axis=1), sort(pos, axis=1)
out["middle"], out["beside"] = median(pos, axis=1), concatenate([pos, pos[:, ::-2]], axis=1)
out["placed"], out["picked"] = searchsorted([-1.0, 0.25, 1.5], x), max(table[key], axis=1)
out["listed"], out["lowest"] = src["pos"][arange(3000) * 3 // 2], argsort(pos, axis=1)
out["both"] = concatenate([cumsum(key), cummax(key)[5:]])
out["flat"] = sum(cumsum(pos, axis=0).ravel())
out["squares"] = [var(key), var(key.astype(int16)), var(key > 9), var(x), var(pos)]
"""

# Planning finds the median, so that with rewrites the last plan has no passes for it.
REWRITTEN = f"""{OPENING}
middle = median(x)
out["columns"] = zeros((len(x), int(abs(middle) * 1000) % 3 + 1)) + middle
out["walk"], out["spread"] = cumsum(x - middle), (x - middle) / std(x - middle)
"""

WIDE = """x = (arange(3 * 2_100_001) % 251).astype(uint8).reshape(3, -1)
out = create("out.h5")
out["plain"], out["sums"], out["most"] = x + 1, sum(x, axis=1), max(x, axis=0)
out.create_dataset("tiled", data=x, chunks=(2, 300_000), compression="lzf")
"""

CELLS = """i = open("in.h5")["i"][:]
x, out = sin(i) * 10.0 ** (i % 30), create("out.h5")
out["scattered"], out["ascending"] = (
    sum(x, by=i * 7919 % 30_000, groups=30_000), mean(x, by=i * 2 // 3, groups=80_000))
out["walk"] = cumsum(x)
"""

JOINS = f"""{OPENING}
i, j = join(key, arange(90)[::-1] * 2)
out["distinct"] = src["pos"][i] * j[:, None]
i, j = join((key, x > 0), (key[:150], x[:150] > 1), how="outer")
out["names"], out["i"] = take(src["names"][:150], j, mode="fill"), i
out["latest"] = join((key, x), (key[::7], x[::7]), how="asof", tolerance=0.5)[1]
"""

PRODUCTS = f"""{OPENING}
table = (x[:, None] + arange(9)) * (key[:, None] % arange(2, 11))
matrix = arange(72).reshape(9, 8) / 7
out["projected"], out["covariance"] = table @ matrix, cov(table.T)
out["moments"] = table.T @ table[:, 2:]
"""

TEXT = f"""{OPENING}
names = where(key == 3, "long " * 200, src["names"])
out["upper"], out["distinct"] = strings.upper(names)[x > 0], unique(names + key.astype(str))
out["parsed"], out["table"] = x.astype(str).astype(float32), record(name=names, key=key)
print(name=names[77])
"""

WINDOWS = f"""{OPENING}
window, rows = rolling(x, 900, 3), ragged(key, lengths=full(len(key) // 40, 40))
out["std"], out["max"], out["smooth"] = window.std(), window.max(), convolve(x, [0.25, 0.5, 0.25])
out["hashes"], out["rows"] = hash64(src["pos"]), hash64(rows)
"""


def write_input(riffle):
    rng = np.random.default_rng(7)
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file["x"], file["key"] = rng.normal(size=ROWS), rng.integers(0, 100, ROWS)
        pos = rng.normal(size=(ROWS, 3)).astype("f4")
        file.create_dataset("pos", data=pos, chunks=(256, 3), compression="gzip")
        file["names"] = np.array([f"n{i}" * (i % 4) for i in range(ROWS)], h5py.string_dtype())


def outputs(riffle):
    return sorted(path for path in riffle.folder.glob("*.h5") if not path.name.startswith("in"))


def saved_files(riffle):
    return sorted((riffle.folder / "saved").iterdir())


def take_outputs(riffle, result):
    """All that a run has written, which is then removed."""
    found = {}
    for path in outputs(riffle):
        found |= {path.name + name: data for name, data in result.datasets(path).items()}
    for path in outputs(riffle):
        path.unlink()
    return found


class Reference:
    """What the job gives without checkpoints."""

    def __init__(self, riffle, job):
        self.riffle, self.result = riffle, Setup().run(riffle, job).ok()
        self.datasets = take_outputs(riffle, self.result)

    def check_files(self, result):
        found = take_outputs(self.riffle, result)
        assert_no_differences(dataset_differences(found, self.datasets), f"one run in {result}")

    def check(self, result):
        assert result.ok().stdout == self.result.stdout, str(result)
        assert result.stderr.count("warning") == self.result.stderr.count("warning"), str(result)
        self.check_files(result)
        assert not saved_files(self.riffle) and not unfinished(self.riffle.folder)


def stop(riffle, job, after, setup=None, *options, **launch):
    """Runs with a checkpoint, until that many rounds and ends of passes have gone by."""
    setup = setup or Setup(batch_rows=500)
    return setup.run(riffle, job, *SAVING, *options, env={"RIFFLE_STOP_AFTER": after}, **launch)


def manifest(riffle):
    return (riffle.folder / "saved/riffle.manifest").read_text()


def rewrite_manifest(riffle, pattern, replacement):
    """With a checksum that fits."""
    path = riffle.folder / "saved/riffle.manifest"
    body, count = re.subn(pattern, replacement, path.read_text().rsplit("end ", 1)[0], flags=re.M)
    assert count
    path.write_text(f"{body}end {zlib.crc32(body.encode())}\n")


def stored_plan(text):
    """The plan in a manifest's text."""
    start = re.search(r"^current (\d+):", text, re.M)
    return text[start.end() : start.end() + int(start[1])]


def replace_plan(riffle, plan):
    """With a length and a checksum that fit."""
    old = stored_plan(manifest(riffle))
    pattern = re.escape(f"current {len(old)}:{old}")
    rewrite_manifest(riffle, pattern, lambda _: f"current {len(plan)}:{plan}")


def position(riffle):
    """The plans begun, the pass, whether it is a repeat, and its rows so far."""
    text = manifest(riffle)
    place = re.search(r"^position \d+ (\d+) (\d)\n(?:space (\d+))?", text, re.M)
    return text.count("\nplan "), *(int(number or 0) for number in place.groups())


def run_in_relays(riffle, job, legs):
    """Each leg is the arguments of `stop`, and they repeat. Returns the positions stopped at."""
    reference, positions = Reference(riffle, job), []
    for leg in itertools.cycle(legs):
        result = stop(riffle, job, *leg)
        if result.code != 75:
            reference.check(result)
            return positions
        assert not outputs(riffle) and not unfinished(riffle.folder)
        positions.append(position(riffle))
        assert len(positions) < 80, "it gets nowhere"
