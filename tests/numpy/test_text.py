"""Functions of strings, padded and of uneven length, against NumPy."""

import h5py
import numpy as np
import pytest

import resuming
from setups import Setup, as_params, cuda_setup

ROWS = 240
PIECES = ["a", "aa", "ab", "B", " ", "\t", "-", "é", "ß", "Σ", "İ", "ǅ", "ŉ", "\u2003", "𐐀", "'"]

# `d` and `e` are strings, `grid` has two axes, and `k` holds small integers.
MOVING = """
d[:]; d[k > 0]; d[5:200:3]; d[::-1]; d[k * 7]; d[:0]; d[k > 99]; d[k > 0][3:40]; grid[:, 1]
grid[k[:80] > 0]; ravel(grid); reshape(d, (-1, 4)); concatenate([d, e[k > 0], short, d[:3]])
stack([d, e], axis=1); roll(d, 5); tile(d[:20], 2); repeat(d, 2); take(grid, [5, 0, 200])
where(k > 0, d, e); where(k > 0, "none", d); where(k[:3] > 0, grid, "")
select([k > 3, k > 0], [d, "some"], e)
np.lib.stride_tricks.sliding_window_view(d, 2)
"""
COMPARING = """
d == e; d != "aa"; d == d[7]; d < e; d >= "ab"; grid <= d[:3]; isin(d, ["a", "", "é"]); isin(d, e)
isin(grid, [d[7], d[9]]); sort(d); argsort(d, kind="stable"); sort(grid, axis=0); unique(d)
unique(grid); unique(d, return_inverse=True)[1]; unique_counts(d[k > 0]).counts; lexsort((k, d))
intersect1d(d, e); searchsorted(sort(d), e); unique(d[:0])
"""
SEARCHING = """
strings.str_len(d); strings.str_len(grid); strings.find(d, "a"); strings.find(d, "é", 1, -1)
strings.find(d, "", k); strings.rfind(d, "aa", -5); strings.count(d, "aa"); strings.count(d, "")
strings.find(d, short, k, 9); strings.startswith(d, "a"); strings.endswith(d, "é")
strings.startswith(d, short, k); strings.endswith(grid, "a", 0, -1); strings.str_len(d[k > 99])
strings.find(d, e, k); strings.count(short, e); strings.startswith(grid, e[5:8])
"""
CHANGING = """
strings.lower(d); strings.upper(d); strings.upper(plain)
strings.lower(grid); strings.strip(d); strings.rstrip(grid, "a")
strings.lstrip(d, "aé ")
strings.rstrip(d[k > 0], short[k > 0]); strings.replace(d, "aa", "b"); strings.upper(d[:9])
strings.replace(d, "a", "<é>", 2); strings.replace(d, "", "."); strings.replace(d, short, "", k)
strings.replace(e, short, d, 1); strings.strip(short, e); strings.replace(short, "a", d[7])
d + e; d + "/x"; "é" + grid; strings.add(short, d); unique(strings.lower(strings.strip(d)))
"""


def expressions(*texts):
    return [part.strip() for text in texts for part in text.replace("\n", ";").split(";") if part]


def random_strings(rng, count, most):
    return ["".join(rng.choice(PIECES, rng.integers(most + 1))) for _ in range(count)]


def make_columns(is_uneven):
    rng = np.random.default_rng(5)
    d, e = random_strings(rng, ROWS, 4), random_strings(rng, ROWS, 3)
    if is_uneven:  # long ones that are equal, differ late, or start with each other
        long = "".join(rng.choice(PIECES, 1500))
        d[7:15] = [long, long + "a", long[:-1], long, long[:40], " " + long, long[:700], long[:41]]
        e[5:10] = [long, long[:99], long, long + "b", long[:700]]
    plain = [s.encode("ascii", "replace").decode() + "@Z`z{" for s in d]
    return {"d": d, "e": e, "short": random_strings(rng, ROWS, 1), "plain": plain}, rng.integers(
        -3, 6, ROWS
    )


def as_lists(x):
    x = np.asarray(x)
    if x.dtype.kind not in "SUO":
        return x.tolist()
    encode = np.vectorize(lambda s: s.encode() if isinstance(s, str) else bytes(s), [object])
    return encode(x).tolist()


def expect(expression, names, is_text):
    if not is_text:
        parts = expression.split('"')
        quoted = (
            p if i % 2 == 0 else repr(p if p == "stable" else p.encode())
            for i, p in enumerate(parts)
        )
        expression = "".join(quoted)
    return eval(expression, vars(np) | {"np": np} | names)


def check(riffle, setup, tried, stored, is_uneven):
    columns, k = make_columns(is_uneven)
    is_text = stored == "text"
    # NumPy cuts a result to its operand's dtype, so text has room to grow.
    names = {
        name: np.array(x, f"U{3 * max(map(len, x))}") if is_text else np.strings.encode(x)
        for name, x in columns.items()
    }
    names["grid"] = names["d"].reshape(-1, 3)
    dtype = {"text": h5py.string_dtype(), "bytes": h5py.string_dtype("ascii"), "fixed": None}[
        stored
    ]
    riffle.write("in.h5", k=k, **{name: np.array(as_lists(x), dtype) for name, x in names.items()})
    job = 'src, out = open("in.h5"), create("out.h5")\n'
    job += "".join(f'{name} = src["{name}"][:]\n' for name in [*names, "k"])
    job += "".join(f'out["{i}"] = {expression}\n' for i, expression in enumerate(tried))
    setup.run(riffle, job).ok()
    with h5py.File(riffle.folder / "out.h5") as out:
        for i, expression in enumerate(tried):
            found, expected = out[str(i)][()], expect(expression, names | {"k": k}, is_text)
            assert found.shape == expected.shape, expression
            assert as_lists(found) == as_lists(expected), expression
            if stored == "fixed" or expected.dtype.kind not in "SU":
                assert found.dtype == expected.dtype, expression


TIGHT = Setup(ranks=2, batch_rows=901, spill=True, table_bytes=512)


@pytest.mark.parametrize("setup", as_params(Setup(threads=2), TIGHT))
@pytest.mark.parametrize(
    "tried",
    [(MOVING, COMPARING), (SEARCHING, CHANGING)],
    ids=["moving-comparing", "searching-changing"],
)
def test_uneven_text(riffle, setup, tried):
    check(riffle, setup, expressions(*tried), "text", is_uneven=True)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("tried", "is_uneven"),
    [
        (SEARCHING, False),
        (CHANGING, False),
        ('d[k * 7]; strings.upper(d); strings.find(d, "é", 1, -1)', True),
        ("unique(d); d + e", True),
    ],
    ids=["searching", "changing", "size classes", "keys"],
)
def test_on_gpu(riffle, tried, is_uneven):
    """Each size class has kernels of its own, so few expressions are tried on uneven strings."""
    check(riffle, cuda_setup(), expressions(tried), "text", is_uneven)


@pytest.mark.parametrize("stored", ["text", "fixed"])
def test_short_strings(riffle, stored):
    tried = expressions(SEARCHING, CHANGING, COMPARING, MOVING)
    check(riffle, Setup(), tried, stored, is_uneven=False)


def test_uneven_bytes(riffle):
    check(riffle, Setup(), expressions(SEARCHING, CHANGING), "bytes", is_uneven=True)


def test_fixed_strings_too_wide_to_be_keys(riffle):
    check(riffle, Setup(), expressions(COMPARING)[::2], "fixed", is_uneven=True)


def test_resuming(riffle):
    resuming.write_input(riffle)
    legs = [(41, Setup(batch_rows=40_000)), (53, Setup(ranks=2, batch_rows=19_000, spill=True))]
    assert len(resuming.run_in_relays(riffle, resuming.TEXT, legs)) > 1
