"""NumPy's everyday functions, in job files and from Python, against NumPy itself."""

import builtins

import numpy as np
import pytest

from everyday_expressions import CHANGES, EXPRESSIONS, INPUTS, SETUP
from plain_python import run_in_python
from setups import Setup, as_params

LOAD = "".join(f"{name} = src['{name}'][:]\n" for name in INPUTS)
PROGRAM = "\n".join(
    [
        SETUP,
        "found = {}",
        *(f"found[{text!r}] = {text}" for text in EXPRESSIONS),
        *(f"a, b = x.copy(), n.copy(); {text}; found[{text!r}] = a, b" for text in CHANGES),
    ]
)
EXACT = ("ldexp", "frexp", "modf", "spacing", "partition", "set", "union", "fm")
WRITE = """
for i, result in enumerate(found.values()):
    for j, part in enumerate(result if isinstance(result, (tuple, list)) else [result]):
        out[f"{i}/{j}"] = part
"""


@pytest.fixture(autouse=True)
def source(riffle):
    riffle.write("in.h5", **INPUTS)


def parts_of(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def difference(text, ours, numpys):
    ours, numpys = np.asarray(ours), np.asarray(numpys)
    if (ours.dtype, ours.shape) != (numpys.dtype, numpys.shape):
        return f"{ours.dtype}{ours.shape}, not {numpys.dtype}{numpys.shape}"
    if ours.dtype.kind != "f":
        return (ours != numpys).any() and f"{ours}, not {numpys}"
    # Sums are exact and math functions are Riffle's own, so the last few bits may differ.
    slack = 64 * float(np.finfo(ours.dtype).eps) * (not text.startswith(EXACT))
    scale = np.abs(numpys[np.abs(numpys) < 1e3]).max(initial=0)
    is_close = np.isclose(ours, numpys, slack, slack * scale, equal_nan=True)
    return not is_close.all() and f"{ours[~is_close]}, not {numpys[~is_close]}"


def assert_as_in_numpy(found, folder):
    problems = []
    for text, result in run_in_python(LOAD + PROGRAM, folder)["found"].items():
        for pair in zip(found[text], parts_of(result), strict=True):
            problems += [f"{text}: {problem}" for problem in [difference(text, *pair)] if problem]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize(
    "setup",
    as_params(Setup(), Setup(ranks=2, batch_rows=23, table_bytes=64)),
)
def test_job(riffle, setup):
    job = f"src, out = open('in.h5'), create('out.h5')\n{LOAD}{PROGRAM}{WRITE}"
    written, texts = setup.run(riffle, job).ok().datasets(), EXPRESSIONS + CHANGES
    found = {text: {} for text in texts}
    for path, array in written.items():
        i, j = map(int, path.split("/")[1:])
        found[texts[i]][j] = array
    found = {text: [parts[j] for j in sorted(parts)] for text, parts in found.items()}
    assert_as_in_numpy(found, riffle.folder)


def test_python(riffle, monkeypatch):
    rf = pytest.importorskip("riffle")
    monkeypatch.setattr(rf._fallback, "MOST_BYTES", -1)  # so NumPy can do none of it
    names = {name: getattr(np, name) for name in np.__all__ if not hasattr(builtins, name)}
    # These reach no protocol of NumPy's, or only with some arguments.
    for name in [
        "r_",
        "c_",
        "mgrid",
        "ogrid",
        "array",
        "ascontiguousarray",
        "linspace",
        "logspace",
    ]:
        names[name] = getattr(rf, name)
    names |= {"np": np} | {name: rf.array(data) for name, data in INPUTS.items()}
    exec(PROGRAM, names)
    found = {text: parts_of(result) for text, result in names["found"].items()}
    assert_as_in_numpy(found, riffle.folder)


def test_piecewise_of_one_time(riffle):
    job = "day = np.datetime64('2020-01-01')\nprint(piecewise(day, [True], [day + 1]))"
    assert riffle.run(job).ok().printed == {"print 1": "2020-01-02"}


def test_records_sort_by_the_named_fields_and_then_by_the_rest(riffle):
    table = np.zeros(37, [("a", "i8"), ("b", [("c", "S1"), ("d", "f8")]), ("e", "?")])
    table["a"], table["e"] = INPUTS["k"], INPUTS["n"][:, 0] > 0
    table["b"]["c"], table["b"]["d"] = np.resize(INPUTS["words"], 37), INPUTS["x"][:, 0]
    riffle.write("in.h5", t=table)
    job = """t, out = open('in.h5')['t'][:], create('out.h5')
out['all'], out['order'] = sort(t), argsort(t, order=['e', 'a'])
t.sort(order='e')
out['named'] = t"""
    written = riffle.run(job).ok().datasets()
    assert written["/all"].tolist() == np.sort(table).tolist()
    assert written["/order"].tolist() == np.argsort(table, order=["e", "a"]).tolist()
    assert written["/named"].tolist() == np.sort(table, order="e").tolist()


RECORDS = """
kind = np.dtype([("id", "i8"), ("at", float32, (2,)), ("inner", [("tag", "S2"), ("on", bool)])])
t = empty(len(k), dtype=kind)
t["id"], t["at"], t["inner"]["on"] = k, x[:, :2], mask
t["inner"]["tag"] = resize(words, len(k))
found = [t, zeros_like(t, shape=(2, 2)), zeros(3, t.dtype), zeros(2, "S3")]
found += [t[:36].reshape(6, 2, 3).swapaxes(0, 2)]
t[:4].reshape(2, 2).T[0]["id"] = 9
found += unique(t["inner"], True, True, True)
found += [isinstance(v, c) for v in (k[0], x[0, 0], 1, k) for c in (np.integer, np.number)]
"""


def test_records_are_made_from_a_dtype_and_filled(riffle):
    program = f"{LOAD}{SETUP}{RECORDS}"
    write = "for i, part in enumerate(found): out[str(i)] = part"
    job = f"src, out = open('in.h5'), create('out.h5')\n{program}{write}"
    written = riffle.run(job).ok().datasets()
    for i, expected in enumerate(run_in_python(program, riffle.folder)["found"]):
        np.testing.assert_array_equal(written[f"/{i}"], expected, strict=True)


REFUSALS = """choose(k, [1, 2]) -> the choice 2 is not among the 2
piecewise(k, [mask], [1, 2, 3]) -> needs 1 or 2 functions
compress([0] * 37 + [1], k) -> index 37 is out of range
add(x, 1, dtype=float32, casting='no') -> takes casting='no' only with out=
sort(record(a=k), kind='bogus') -> no sort of kind 'bogus'
quantile(v, [], weights=abs(v), method='inverted_cdf') -> q is one number or a list of them
place(x, mask, 1) -> a mask of the array's size
partition(v, 300) -> kth=300 is out of range
partition(x, [0, -6]) -> kth=-6 is out of range
unravel_index(k - 1, (2, 2)) -> index -1 is out of range for a shape of 4
ravel_multi_index((k, k), (3, 2)) -> index 2 is out of range for an axis of length 2
ravel_multi_index((1, 1), (2**40, 2**40)) -> do not fit in int64
ix_(x) -> must have one axis
diagonal(cube, 0, 1, -2) -> must differ
(diag(x).fill(0), x + 1) -> a diagonal is read-only
block([[k], k]) -> within as many lists
r_['r', k] -> does not say how to join
rot90(k) -> axis 1 is out of bounds
packbits(x) -> needs bools or integers
unpackbits(u[:1], count=-9) -> more than the 8 bits
geomspace(0, 1) -> cannot start or stop at zero
gcd(x, 2) -> needs integers
histogram(v, 'best') -> is not a rule for bins
histogram(v, 'auto', weights=v) -> cannot choose bins for values with weights
histogram(odd, 'auto') -> is not finite
less.reduce(x) -> gives what it takes
subtract.reduce(x, None) -> takes only one axis
subtract.reduce(none) -> needs initial=
power.accumulate(ones(2000)) -> at most 1024 along its axis
mod.at(k, k * 0 + zeros((2, 1), int), 2) -> at most 64, but one has 74
divide.at(n, k, 2) -> cannot cast float64 to int16
cumsum(k - 1, out=u[:37]) -> which does not fit the uint8 of out=
x.astype('f4', casting='safe') -> by the rule 'safe'
linalg.inv(x) -> needs square matrices
linalg.solve(x[:5] * 0, x[0]) -> the matrix is singular
linalg.cholesky(-x.T @ x) -> not positive definite
polyfit(k, x, 3) -> too few distinct points
quantile(x, 0.5, weights=x * x) -> only method="inverted_cdf" takes weights
apply_along_axis(sum, 1, ones((2000, 2))) -> at most 1024, and not 2000
modf.at(x, k) -> needs a function with one result
sqrt(x, out=n) -> sqrt() cannot cast float64 to int16
x.sum(0, out=x) -> gives the shape (5,), but out= has the shape (37, 5)
add(x, 1, out=(x, x)) -> one array for each result
add(x, 1, out=src['x']) -> cannot be changed
arange(2**21).tolist() -> at most 1048576 elements
np.random.rand(2) -> draws need a seed
np.random.RandomState(0).rand((2, 3)) -> each size by itself
default_rng(0).beta(1, k) -> b must be above 0, but is 0
default_rng(0).geometric(1.5) -> p must be above 0 and at most 1
default_rng(0).triangular(0, 2, 1) -> left <= mode <= right
default_rng(0).multinomial(1, [0.6, 0.6, 0]) -> cannot be above 1"""


@pytest.mark.parametrize("line", REFUSALS.splitlines())
def test_refusal(riffle, line):
    text, message = line.split(" -> ")
    result = riffle.run(f"src = open('in.h5')\n{LOAD}{SETUP}\nprint(result={text})")
    assert result.code in (1, 2) and message in result.stderr, str(result)
