"""Just enough of riffle.h, through ctypes, to write a job's expressions in Python."""

import ctypes as c
import sys

import numpy as np

from harness import BUILD, ROOT

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
HOST, DEVICE = 0, 1
TEXT = 4  # of riffle_kind
READ = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_int64, c.c_int64, c.c_void_p)


class Array(c.Structure):
    _fields_ = [
        ("data", c.c_void_p),
        ("dtype", c.c_int),
        ("ndim", c.c_int),
        ("shape", c.c_int64 * 8),
        ("memory", c.c_int),
    ]

    @classmethod
    def of(cls, array):
        """For an array of NumPy or CuPy."""
        on_host = isinstance(array, np.ndarray)
        address = array.ctypes.data if on_host else array.data.ptr
        dtype = [np.dtype(code) for code in DTYPES].index(array.dtype)
        return cls(address, dtype, array.ndim, array.shape, HOST if on_host else DEVICE)

    def layout(self):
        return tuple(self.shape[: self.ndim]), np.dtype(DTYPES[self.dtype])


ALLOCATE = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.POINTER(Array))


class Target(c.Structure):
    _fields_ = [
        ("value", c.c_void_p),
        ("array", Array),
        ("capacity", c.c_int64),
        ("allocate", ALLOCATE),
        ("write", c.c_void_p),
        ("user", c.c_void_p),
        ("own_rows", c.c_bool),
        ("first_row", c.c_int64),
    ]


class Batch(c.Structure):
    _fields_ = [("first_row", c.c_int64), ("rows", c.c_int64), ("arrays", c.POINTER(Array))]


def run_python(riffle, *arguments, **launch):
    """Runs a Python program that may import this module, and requires it to succeed."""
    env = {"PYTHONPATH": ":".join([str(ROOT / "tests/support"), *sys.path]), "RIFFLE_BUILD": BUILD}
    return riffle.command(*arguments, program=sys.executable, env=env, **launch).ok()


class Failure(Exception):
    pass


class Context:
    def __init__(self, **options):
        self.library = c.CDLL(str(BUILD / "libriffle.so"))
        self.library.riffle_error.restype = c.c_char_p
        self.handle = self.pointer("context_new")
        self.kept = []
        for name, value in options.items():
            self.do("set_option", self.handle, name.replace("_", "-"), str(value))

    def _call(self, name, restype, arguments):
        function = getattr(self.library, f"riffle_{name}")
        function.restype = restype
        return function(*(a.encode() if isinstance(a, str) else a for a in arguments))

    def do(self, name, *arguments):
        if self._call(name, c.c_int, arguments):
            raise Failure(self.library.riffle_error().decode())

    def pointer(self, name, *arguments):
        if not (address := self._call(name, c.c_void_p, arguments)):
            raise Failure(self.library.riffle_error().decode())
        return c.c_void_p(address)

    def make(self, name, *arguments):
        return Value(self, self.pointer(name, self.handle, *arguments))

    def value(self, x):
        if isinstance(x, Value):
            return x
        if isinstance(x, (tuple, list)):
            return self.make(type(x).__name__, *self.values(x))
        if isinstance(x, slice):
            return self.make("slice", *map(self.value, (x.start, x.stop, x.step)))
        if x is None or x is ...:
            return self.make("none" if x is None else "ellipsis")
        if type(x) is int and x >= 2**63:
            return self.make("uint", c.c_uint64(x))
        kinds = {bool: c.c_bool, int: c.c_int64, float: c.c_double}
        return (
            self.make("text", x)
            if isinstance(x, str)
            else self.make(type(x).__name__, kinds[type(x)](x))
        )

    def values(self, items, keywords=()):
        """A count and an array."""
        values = [self.value(item) for item in items]
        values += [self.make("keyword", name, self.value(keywords[name])) for name in keywords]
        return len(values), (c.c_void_p * len(values))(*(v._as_parameter_ for v in values))

    def function(self, name):
        return lambda *args, **keywords: self.make("call", name, *self.values(args, keywords))

    def wrap(self, array, kind="wrap"):
        self.kept.append(array)
        return self.make(kind, c.byref(Array.of(array)), None, None)

    def wrap_reader(self, array):
        def read(_, first, rows, to):
            c.memmove(to, array[first:].ctypes.data, array[first : first + rows].nbytes)
            return 0

        self.kept.append(READ(read))
        return self.make("wrap_reader", c.byref(Array.of(array)), self.kept[-1], None, None)

    def compute(self, values, xp=np, own_rows=False):
        """For each value, its first row and an array of the module `xp`."""
        arrays = {}

        @ALLOCATE
        def allocate(number, layout):
            arrays[number] = xp.empty(*layout.contents.layout())
            return Array.of(arrays[number]).data

        targets = (Target * len(values))()
        for number, (target, value) in enumerate(zip(targets, values, strict=True), 1):
            target.value, target.allocate, target.user = value._as_parameter_, allocate, number
            target.array.memory, target.own_rows = HOST if xp is np else DEVICE, own_rows
        self.do("compute", self.handle, len(values), targets)
        return [(target.first_row, arrays[target.user]) for target in targets]

    def stream(self, value, xp=np):
        """Yields each batch's first row and a copy of its rows."""
        memory = HOST if xp is np else DEVICE
        stream, batch = (
            self.pointer("stream_open", self.handle, memory, *self.values([value])),
            Batch(),
        )
        while self.do("stream_next", stream, c.byref(batch)) or batch.arrays:
            rows = xp.empty(*batch.arrays[0].layout())
            if xp is np:
                c.memmove(rows.ctypes.data, batch.arrays[0].data, rows.nbytes)
            elif rows.nbytes:
                xp.cuda.runtime.memcpy(rows.data.ptr, batch.arrays[0].data, rows.nbytes, 3)
                xp.cuda.runtime.deviceSynchronize()
            yield batch.first_row, rows
        self._call("stream_close", None, [stream])

    def close(self):
        self._call("context_free", None, [self.handle])


class Value:
    def __init__(self, context, handle):
        self.context, self._as_parameter_ = context, handle

    def axes(self):
        layout = Array()
        self.context.do("layout_of", self.context.handle, self, c.byref(layout))
        return layout.ndim

    def __getitem__(self, index):
        return self.context.make("index", self, self.context.value(index))

    def __setitem__(self, index, value):
        rf = self.context
        rf.do("assign", rf.handle, self, rf.value(index), rf.value(value))

    def __getattr__(self, name):
        make, values = self.context.make, self.context.values
        try:
            return make("attribute", self, name)
        except Failure as failure:
            if "is a function" not in str(failure):
                raise
        return lambda *args, **keywords: make("call_method", self, name, *values(args, keywords))

    def _convert(self, function, result):
        self.context.do(function, self.context.handle, self, c.byref(result))
        return result.value

    def __index__(self):
        return self._convert("to_int", c.c_int64())

    def __bool__(self):
        return bool(int(self.context.function("bool")(self)))

    def __str__(self):
        return self._convert("to_text", c.c_char_p()).decode()

    def __iter__(self):
        items = self.context.function("list")(self)
        for i in range(int(self.context.function("len")(items))):
            item = items[i]
            yield str(item) if item._convert("kind_of", c.c_int()) == TEXT else item

    def __neg__(self):
        return self.context.make("unary", "-", self)

    def __pos__(self):
        return self.context.make("unary", "+", self)

    def __invert__(self):
        return self.context.make("unary", "~", self)


def _operator(symbol, order):
    def apply(self, other):
        left, right = (self, self.context.value(other))[::order]
        return self.context.make("binary", left, symbol, right)

    return apply


_NAMES = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift lt le gt ge eq ne"
_SYMBOLS = "+ - * / // % ** @ & | ^ << >> < <= > >= == !="
for _name, _symbol in zip(_NAMES.split(), _SYMBOLS.split(), strict=True):
    setattr(Value, f"__{_name}__", _operator(_symbol, 1))
    setattr(Value, f"__r{_name}__", _operator(_symbol, -1))
