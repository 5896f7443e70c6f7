"""Random programs of views, assignments and reads, which run alike in NumPy, jobs and Python.

A program is made while it is run in NumPy, so each statement suits the arrays that it meets. Its
numbers are small integers, so every sum is exact.
"""

import numpy as np

SHAPES = [(7,), (1,), (0,), (6, 4), (1, 5), (5, 1), (0, 3), (4, 0), (5, 3, 4), (3, 2, 3, 2), ()]
DTYPES = ["int64", "float32", "float64", "int32"]


class Program:
    """`lines` use the arrays `given` as src[name], and leave `names` to be looked at."""

    def __init__(self, seed, steps=8, unsure_views=False):
        self.rng, self.prefix = np.random.default_rng(seed), f"p{seed}_"
        self.lines, self.given, self.names = [], {}, []
        self.variables = {"np": np, "src": self.given}
        self.unsure_views = unsure_views
        self.new_array()
        while len(self.lines) < steps:
            self.pick([self.view, self.assign, self.assign, self.augment, self.call])()

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def chance(self, probability):
        return self.rng.random() < probability

    def value_of(self, text):
        return eval(text, self.variables)

    def run(self, line):
        """Adds the line, unless NumPy refuses it."""
        try:
            exec(line, self.variables)
        except (ValueError, IndexError, TypeError):
            return False
        self.lines.append(line)
        return True

    def bind(self, text):
        name = f"{self.prefix}{len(self.lines)}"
        if self.run(f"{name} = {text}") and isinstance(self.variables[name], np.ndarray):
            self.names.append(name)

    def array(self, values):
        """As a dataset, or as a list in the program."""
        if not values.ndim or (values.size and self.chance(0.3)):
            return f"np.array({values.tolist()}, np.{values.dtype})"
        name = f"{self.prefix}in{len(self.given)}"
        self.given[name] = values
        return f"src['{name}'][...].copy()"

    def numbers(self, shape, dtype="int64"):
        return self.array(np.asarray(self.rng.integers(-9, 10, shape), dtype))

    def new_array(self):
        shape, dtype = self.pick(SHAPES), self.pick(DTYPES)
        text = self.numbers(shape, dtype)
        if shape and self.chance(0.25):  # of a length that the data decide
            text += f"[{self.array(self.rng.random(shape[0]) < 0.8)}]"
        self.bind(self.pick([text, text, f"{text} + 1" if shape else text]))

    def some_array(self):
        name = self.pick(self.names)
        return name, self.variables[name]

    # Indices.

    def slice(self, length):
        def bound():
            return self.pick(["", self.rng.integers(-length - 1, length + 2)])

        return f"{bound()}:{bound()}:{self.pick(['', '', '', 2, 3, -1, -2])}"

    def positions(self, length, shape):
        return self.array(self.rng.integers(-length, length, shape))

    def mask(self, shape):
        """A length of 1 broadcasts only if it is known, so the data never make one."""
        mask = self.rng.random(shape) < 0.5
        return self.array(mask & (mask.sum() > 1))

    def index(self, name, x, basic=False):
        if not basic and x.ndim and self.chance(0.25):
            return self.pick(self.idioms(name, x))
        entries, axis = [], 0
        picked = self.pick([(3,), (1,), (2, 2), (0,), (9,)])
        while axis < x.ndim and self.chance(0.85):
            length, taken = x.shape[axis], 1
            kind = self.pick(["slice", "slice", "all", "int"] + ([] if basic else ["list", "mask"]))
            if kind == "slice" or not length:
                entries.append(self.slice(length))
            elif kind == "mask":
                taken = self.rng.integers(1, x.ndim - axis + 1)
                entries.append(self.mask(x.shape[axis : axis + taken]))
            elif kind == "list":
                entries.append(self.positions(length, picked[self.chance(0.2) :] or (1,)))
            else:
                entries.append(":" if kind == "all" else str(self.rng.integers(-length, length)))
            axis += taken
        for extra in ["None", "..."] + ([] if basic else [self.pick(["True", "False"])]):
            if self.chance(0.12):
                entries.insert(self.rng.integers(len(entries) + 1), extra)
        return ", ".join(entries) or self.pick(["...", "()"])

    @staticmethod
    def idioms(name, x):
        found = [f"{name} > 0", f"np.nonzero({name} < 0)"]
        if x.ndim > 1 and x.shape[1]:
            first = f"{name}[:{', 0' * (x.ndim - 1)}]"
            found += [f"{first} > 0", f"np.flatnonzero({first} < 3), -1"]
            found += [f"np.arange(len({name})), {first}.astype(np.int64) % {x.shape[1]}"]
        return found

    def target(self):
        """A name, an index into it, and a value that fits there."""
        while True:
            name, x = self.some_array()
            index = self.index(name, x)
            try:
                shape = np.shape(self.value_of(f"{name}[{index}]"))
            except IndexError:
                continue
            fewer = tuple(1 if self.chance(0.3) else n for n in shape[self.rng.integers(3) :])
            values = [str(self.rng.integers(-9, 10)), f"{name}[{index}] + 3", f"{name}.sum() % 5"]
            values += [self.numbers(shape), self.numbers(fewer, x.dtype)]
            values += [other for other in self.names if self.variables[other].shape == shape]
            return name, index, self.pick(values)

    # Statements.

    def view(self):
        name, x = self.some_array()
        order = tuple(self.rng.permutation(x.ndim).tolist())
        ways = [f"{name}[{self.index(name, x, basic=True)}]"] * 5 + [name, f"{name}.copy()"]
        ways += [f"{name}.T", f"np.transpose({name}, {order})", f"np.asarray({name})"]
        ways += [f"np.flip({name}, -1)", f"np.expand_dims({name}, -1)", f"{name}.squeeze()"]
        if self.unsure_views:
            ways += [f"{name} + 1", f"{name}.astype(np.float64)", f"{name} * {name}.T.T"]
            ways += [f"{name}.ravel()", f"{name}.reshape({x.shape[::-1]})"] * 2
        self.bind(self.pick(ways))

    def assign(self):
        name, index, value = self.target()
        self.run(f"{name}[{index}] = {value}")

    def augment(self):
        name, index, value = self.target()
        self.run(self.pick([f"{name}[{index}] += {value}"] * 3 + [f"{name} -= 2"]))

    def call(self):
        name, index, value = self.target()
        x = self.variables[name]
        calls = [f"{name}.fill(4)", f"{name}.sort(0)", f"np.putmask({name}, {name} > 1, [1, 2, 3])"]
        calls += [f"np.copyto({name}, {self.numbers(x.shape[1:])}, where={name} < 0)"]
        calls += [f"np.fill_diagonal({name}, {self.pick([7, [1, 2]])}, {self.chance(0.5)})"]
        calls += [f"np.put({name}, {self.positions(max(x.size, 1), 3)}, [5, 6])"] * bool(x.size)
        # NumPy reads past the end of a value of one axis that it must broadcast for ufunc.at.
        whole = f"np.zeros({np.shape(self.value_of(f'{name}[{index}]'))}, np.int8) + ({value})"
        if ":" not in index.replace("[:", "") and "None" not in index and self.chance(0.7):
            ufunc = self.pick(["add", "subtract", "maximum", "minimum"])
            entries = f"({index},)" if index != "()" and "nonzero(" not in index[:11] else index
            calls = [f"np.{ufunc}.at({name}, {entries}, ({whole}).astype(np.{x.dtype}))"]
        self.run(self.pick(calls))
