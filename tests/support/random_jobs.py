"""Seeded random jobs. A statement is tried under NumPy, and dropped if it fails there."""

import os
import random
from dataclasses import dataclass

import numpy as np

from inputs import DTYPES, Input
from oracle.job import execute, namespace
from random_statements import FIELDS
from random_text import TEXT_FIELDS
from random_times import TIME_FIELDS

FIRST_SEED = int(os.environ.get("RIFFLE_FUZZ_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("RIFFLE_FUZZ_COUNT", 30)))

ROW_COUNTS = [0, 1, 2, 7, 33, 100, 257, 1023, 1024, 1025, 3000, 8193]
MOST_ELEMENTS, WIDEST_ROW = 70_000, 24


@dataclass
class Array:
    name: str
    rows: int  # equal for arrays that are on the same rows
    ndim: int


class _Fields(dict):
    """Chooses each field when a template first asks for it. IndexError if there is no choice."""

    def __init__(self, rng, choices):
        self.rng, self.choices = rng, choices

    def __missing__(self, name):
        self[name] = str(self.rng.choice(self.choices[name])).format_map(self)
        return self[name]


class _Writer:
    def __init__(self, rng, source, vocabulary):
        self.rng, self.vocabulary, self.lines = rng, vocabulary, []
        self.arrays, self.scalars = [], ["0", "1", "3", "0.5", "-2.25"]
        columns = {name: source.column(name) for name in [*vocabulary.sources, "table"]}
        self.names = namespace() | {"src": columns}
        for name in rng.sample(vocabulary.sources, 4):
            self._try(f'src["{name}"]', rows=0)

    def _try(self, expression, rows):
        name = f"v{len(self.lines)}"
        line = f"{name} = {expression}"
        try:
            execute(line, self.names)
        except (ArithmeticError, IndexError, TypeError, ValueError):
            return
        value = np.asarray(self.names[name])
        if value.ndim > 3 or value.size > MOST_ELEMENTS or np.prod(value.shape[1:]) > WIDEST_ROW:
            return
        self.lines.append(line)
        if value.ndim:
            self.arrays.append(Array(name, rows, value.ndim))
        else:
            self.scalars.append(name)

    def _choices(self, a):
        # Partners have as many axes: NumPy would line a 1-D array up with a 2-D one's columns.
        beside = [array for array in self.arrays if array.rows == a.rows]
        return (
            FIELDS
            | TIME_FIELDS
            | TEXT_FIELDS
            | {
                "a": [a.name],
                "b": [array.name for array in beside if array.ndim == a.ndim],
                "column": [array.name for array in beside if array.ndim == 1],
                "other": [array.name for array in self.arrays if array.ndim == a.ndim],
                "list": [array.name for array in self.arrays if array.ndim == 1],
                "scalar": self.scalars,
                "n": range(1, 6),
                "axis": range(a.ndim),
                "later": range(1, a.ndim),
                "axes": [None, 0, *((0, axis) for axis in range(1, a.ndim))],
            }
        )

    def add_statement(self):
        choose, words = self.rng.choice, self.vocabulary
        a = choose(self.arrays + self.arrays[-2:] * 3)  # favours long chains
        kind = choose([words.on_the_same_rows] * 5 + [words.on_new_rows] * 4 + [words.reductions])
        try:
            expression = choose(kind).format_map(_Fields(self.rng, self._choices(a)))
        except IndexError:
            return
        self._try(expression, a.rows if kind is words.on_the_same_rows else len(self.lines))


def write_random_job(folder, seed, vocabulary, statements):
    """Writes in.h5. Returns a job that makes out.h5 from it, and the number of input rows."""
    rng = random.Random(seed)
    source = Input(rng.choice(ROW_COUNTS), rng.choice(DTYPES))
    writer = _Writer(rng, source, vocabulary)
    while len(writer.lines) < statements:
        writer.add_statement()
    stored = [i for i in range(statements) if rng.random() < 0.5 or i >= statements - 3]
    lines = ['src, out = open("in.h5"), create("out.h5")', *writer.lines]
    job = "\n".join([*lines, *(f'out["v{i}"] = v{i}' for i in stored), ""])
    source.write(folder / "in.h5", job)
    return job, source.rows
