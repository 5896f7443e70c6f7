"""Seeded random jobs, made of operations whose results must equal the oracle's bit for bit.

Each candidate statement is tried under NumPy, and dropped if it fails there.
"""

import os
import random
from dataclasses import dataclass

import numpy as np
from inputs import DTYPES, Input
from oracle.job import execute, namespace

FIRST_SEED = int(os.environ.get("RIFFLE_FUZZ_SEED", 0))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("RIFFLE_FUZZ_COUNT", 30)))

SOURCES = ["wild", "tame", "small", "normal", "unit", "digit", "coin", "runs", "vectors"]
ROW_COUNTS = [0, 1, 2, 7, 33, 100, 257, 1023, 1024, 1025, 3000, 8193]

# {a} and {b} are arrays on the same rows, {mask} is a 1-D condition on them, {other} is any array,
# {scalar} is a literal or an earlier reduction, and {n} is a small positive integer.
ON_THE_SAME_ROWS = [
    *("{a} " + operator + " {b}" for operator in ("+", "-", "*", "/", "//", "%", "&", "^", "<")),
    *("{a} " + operator + " {scalar}" for operator in ("+", "-", "*", "/", ">=")),
    "minimum({a}, {b})",
    "maximum({a}, {scalar})",
    "where({mask}, {a}, {b})",
    "sqrt(abs({a}))",
    "floor({a})",
    "nan_to_num({a})",
    "{a}.astype({dtype})",
    "cumsum({a}, axis=0)",
    "cumsum({a}, axis=0, exclusive=True)",
    "cummin({a}, axis=0)",
    "cummax({a}, axis=0)",
    "{a} - mean({a}, axis=0)",
    "arange(len({a}))",
    "default_rng({n}).random(len({a}))",
    "default_rng({n}).sample(len({a}), len({a}) // {n})",
    "stack([{a}, {b}], axis=1)",
    "{a} * {b}[:, None]",
    "{a}[:, -1]",
    "max({a}, axis=1)",
    'src["table"][{a}.astype(int64) % 10]',
]
ON_NEW_ROWS = [
    "{a}[{mask}]",
    "{a}[{mask}]",
    "{a}[{mask}]",
    "flatnonzero({mask})",
    "{a}[{n}:]",
    "{a}[:-{n}:{n}]",
    "{a}[len({a}) // 3:]",
    "diff({a}, axis=0)",
    "{a}[:len({other})] + {other}[:len({a})]",
    "{a}.reshape(-1)",
    "sum({a}, axis=0, keepdims=True)",
    "histogram({a}.astype(float64), 2 * {n}, range=(-{n}, {n}))[0]",
]
REDUCTIONS = [f"{name}({{a}})" for name in ("sum", "mean", "std", "min", "max", "count_nonzero")]
MASKS = ["({b} > {scalar})", "({b} <= mean({b}))", "({b} != 0)", "(arange(len({b})) % {n} == 0)"]


@dataclass
class Array:
    name: str
    rows: int  # equal for arrays that are on the same rows
    ndim: int


class _Writer:
    def __init__(self, rng, source):
        self.rng, self.lines = rng, []
        self.arrays, self.scalars = [], ["0", "1", "3", "0.5", "-2.25"]
        self.names = namespace() | {"src": {n: source.column(n) for n in [*SOURCES, "table"]}}
        for name in rng.sample(SOURCES, 4):
            self._try(f'src["{name}"]', rows=0)

    def _try(self, expression, rows):
        name = f"v{len(self.lines)}"
        line = f"{name} = {expression}"
        try:
            execute(line, self.names)
        except (ArithmeticError, IndexError, TypeError, ValueError):
            return
        value = np.asarray(self.names[name])
        if value.ndim > 2 or (value.ndim == 2 and value.shape[1] > 8):
            return
        self.lines.append(line)
        if value.ndim:
            self.arrays.append(Array(name, rows, value.ndim))
        else:
            self.scalars.append(name)

    def add_statement(self):
        choose = self.rng.choice
        a = choose(self.arrays + self.arrays[-2:] * 3)  # favours long chains
        beside = [array for array in self.arrays if array.rows == a.rows]
        kind = choose([ON_THE_SAME_ROWS] * 6 + [ON_NEW_ROWS] * 3 + [REDUCTIONS])
        template = choose(kind)
        # Partners have as many axes: NumPy would line a 1-D array up with a 2-D one's columns.
        ndim = 1 if "None" in template else a.ndim
        partners = [array.name for array in beside if array.ndim == ndim]
        columns = [array.name for array in beside if array.ndim == 1]
        if not partners or not columns or (a.ndim == 2 and "where" in template):
            return
        if a.ndim == 1 and "None" in template:
            return
        fields = {"n": self.rng.randint(1, 5), "scalar": choose(self.scalars)}
        fields["mask"] = choose(MASKS).format(b=choose(columns), **fields)
        fields["other"] = choose([array.name for array in self.arrays if array.ndim == a.ndim])
        expression = template.format(a=a.name, b=choose(partners), dtype=choose(DTYPES), **fields)
        self._try(expression, a.rows if kind is ON_THE_SAME_ROWS else len(self.lines))


def write_random_job(folder, seed, statements=24):
    """Writes in.h5. Returns a job that makes out.h5 from it, and the number of input rows."""
    rng = random.Random(seed)
    source = Input(rng.choice(ROW_COUNTS), rng.choice(DTYPES))
    writer = _Writer(rng, source)
    while len(writer.lines) < statements:
        writer.add_statement()
    stored = [i for i in range(statements) if rng.random() < 0.5 or i >= statements - 3]
    lines = ['src, out = open("in.h5"), create("out.h5")', *writer.lines]
    job = "\n".join([*lines, *(f'out["v{i}"] = v{i}' for i in stored), ""])
    source.write(folder / "in.h5", job)
    return job, source.rows
