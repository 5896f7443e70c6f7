"""The tiled kernels of matrix products, against exact arithmetic."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from compare import assert_no_differences, dataset_differences
from resuming import PRODUCTS, Reference, manifest, rewrite_manifest, stop, stored_plan, write_input
from setups import Outcome, Setup, as_params, check_same_bits

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

PLAIN = Setup(threads=2)
ON_CPU = [
    Setup(threads=3, batch_rows=37, portable=True, rewrites=False, table_bytes=2500),
    Setup(ranks=3, batch_rows=700, spill=True, table_bytes=1000),
]
ON_GPU = [Setup(1, "cuda", 4), Setup(1, "cuda", 4, batch_rows=700, table_bytes=1000)]
ELSEWHERE = pytest.mark.parametrize(
    "others",
    [pytest.param(ON_CPU, id="cpu"), pytest.param(ON_GPU, id="cuda", marks=pytest.mark.gpu)],
)


def job_of(riffle, expressions, **arrays):
    riffle.write("in.h5", **arrays)
    lines = ['src, out = open("in.h5"), create("out.h5")']
    lines += [f'{name} = src["{name}"][:]' for name in arrays]
    lines += [f'out["{number}"] = {text}' for number, text in enumerate(expressions)]
    return "\n".join(lines)


def results_of(riffle, job, others):
    """In order, once every setup and AVX2 have given the same bits."""
    first, _ = check_same_bits(riffle, job, ["out.h5"], [PLAIN, *others])
    narrower = Outcome(PLAIN.run(riffle, job, env={"RIFFLE_ISA": "avx2"}), ["out.h5"], False)
    assert_no_differences(dataset_differences(narrower.datasets, first.datasets), "AVX2")
    return [first.datasets[f"out.h5/{number}"] for number in range(len(first.datasets))]


# Across rows.


def hard_columns(rng, rows, width):
    """Ordinary columns, among those that need more bins, or that no bin can take."""
    x = rng.standard_normal((rows, width))
    some = rng.integers(0, rows, (4, 5))
    x[:, 0] = np.nextafter(2, 0)  # fills every bin as far as it can be
    x[:, 1] = -x[:, 0] * rng.choice([1, 2.0**-18, 2.0**-19], rows, p=[0.8, 0.195, 0.005])
    x[:, 2] += 1e9
    x[some[0], 3] *= 1e-30
    x[some[0], 4] = 5e-324
    x[some[1], 5] = 1e130
    x[some[2, 0], 6], x[some[3, 0], 7], x[some[3], 8] = np.nan, np.inf, -np.inf
    x[:, 9] *= rng.random(rows) < 0.1
    x[:, 10] = 0
    x[:, 11] *= 1e-170
    x[:, -2] *= 2.0 ** rng.integers(-62, 0, rows)
    x[:, -1] *= 10.0 ** rng.integers(-40, 40, rows)
    return x


def exact_sums(a, b):
    """Of the products as float64 rounds them."""

    def total(terms):
        is_finite = np.isfinite(terms)
        return math.fsum(terms.tolist()) if is_finite.all() else terms[~is_finite].sum()

    return np.array([[total(u * v) for v in b.T.astype("f8")] for u in a.T.astype("f8")])


@ELSEWHERE
def test_sums_across_rows_are_exact(riffle, others):
    rng = np.random.default_rng(0)
    x, y = hard_columns(rng, 4500, 35), hard_columns(rng, 4500, 14)
    x[2250:, 12:33], y[2250:] = -x[:2250, 12:33], y[:2250]  # nearly all cancels
    x[0, 12:33] *= 1 + 2.0**-40
    wide, single = rng.standard_normal((150, 131)), rng.standard_normal((4500, 9), "f4")
    kept = single[:, 0] > 0.5
    expected = {
        "x.T @ x": exact_sums(x, x),
        "x.T @ y": exact_sums(x, y),
        "single.T @ y": exact_sums(single, y),
        "wide.T @ wide": exact_sums(wide, wide),
        "wide[:, :3].T @ wide": exact_sums(wide[:, :3], wide),
        "y[single[:, 0] > 0.5].T @ single[single[:, 0] > 0.5]": exact_sums(y[kept], single[kept]),
        "y[single[:, 0] > 9].T @ y[single[:, 0] > 9]": np.zeros((14, 14)),
        'einsum("ni,nj->ji", single, y)': exact_sums(y, single),
    }
    fused = "sum(single.astype(float64)[:, :, None] * single[:, None], axis=0, dtype=float32)"
    job = job_of(
        riffle, [*expected, "single.T @ single", fused], x=x, y=y, wide=wide, single=single
    )
    *results, narrow, narrow_fused = results_of(riffle, job, others)
    for (text, wanted), got in zip(expected.items(), results, strict=True):
        np.testing.assert_array_equal(got, wanted, text, strict=True)
    np.testing.assert_array_equal(narrow, narrow_fused, strict=True)


@pytest.mark.parametrize("setup", as_params(PLAIN, Setup(2, table_bytes=1000), ON_GPU[0]))
def test_more_cells_than_memory(riffle, setup):
    x = np.random.default_rng(1).integers(-999, 999, (40, 1500)).astype("f4")
    job = job_of(riffle, ["x.astype(float64).T @ x", "x[:, :700].T @ (x / 3 > 0)"], x=x)
    budget = ["--device-memory" if setup.device == "cuda" else "--memory", "48M"]
    got = setup.run(riffle, job, *budget).ok().datasets()
    np.testing.assert_array_equal(got["/0"], x.astype("f8").T @ x, strict=True)
    np.testing.assert_array_equal(got["/1"], x[:, :700].T @ (x > 0), strict=True)


@ELSEWHERE
def test_covariance_with_large_offsets(riffle, others):
    rng = np.random.default_rng(2)
    whole = rng.integers(-1000, 1000, (999, 40)) + rng.integers(-(2**50), 2**50, 40)
    job = job_of(riffle, ["cov(x, rowvar=False)", "corrcoef(x.T)"], x=whole.astype("f8"))
    covariance, correlation = results_of(riffle, job, others)
    n, deviations = len(whole), whole - whole[0]
    sums = deviations.sum(axis=0)
    exact = (n * deviations.T @ deviations - np.outer(sums, sums)) / (n * (n - 1))
    spreads = np.outer(*[np.sqrt(exact.diagonal())] * 2)
    assert (covariance == covariance.T).all() and (correlation.diagonal() == 1).all()
    assert (abs(covariance - exact) <= 2.0**-51 * spreads).all()
    np.testing.assert_allclose(correlation, exact / spreads, rtol=0, atol=2.0**-51)


# Within rows.


def in_documented_order(u, v):
    """Runs of fused multiply-adds, whose sums meet pairwise."""
    length = 16 if len(u) <= 16 else min(max(len(u) // 128, 1) * 4, 32)
    sums = [0.0] * -(-len(u) // length)
    for k, (a, b) in enumerate(zip(u.tolist(), v.tolist(), strict=True)):
        sums[k // length] = float(Fraction(a) * Fraction(b) + Fraction(sums[k // length]))
    while len(sums) > 1:
        sums = [sum(sums[i : i + 2]) for i in range(0, len(sums), 2)]
    return sums[0]


@ELSEWHERE
def test_the_order_within_rows(riffle, others):
    rng = np.random.default_rng(3)
    sizes = [(101, 3, 33), (13, 16, 130), (260, 17, 5), (70, 131, 64), (25, 768, 19), (3, 2311, 2)]
    arrays, expressions = {}, []
    for i, (rows, terms, columns) in enumerate(sizes):
        arrays[f"a{i}"] = rng.standard_normal((rows, terms)).astype("f4" if i % 3 == 2 else "f8")
        arrays[f"b{i}"] = rng.standard_normal((terms, columns))
        arrays[f"t{i}"] = arrays[f"b{i}"].T
        expressions += [f"a{i} @ b{i}", f"a{i} @ t{i}.T"]
    results = results_of(riffle, job_of(riffle, expressions, **arrays), others)
    for i, (got, transposed) in enumerate(zip(results[::2], results[1::2], strict=True)):
        a, b = arrays[f"a{i}"], arrays[f"b{i}"]
        np.testing.assert_array_equal(got, transposed)
        np.testing.assert_allclose(got, a @ b, rtol=0, atol=1e-12, strict=True)
        for row, column in (0, 0), (-1, -1), (len(a) // 2, 1):
            assert got[row, column] == in_documented_order(a[row], b[:, column]), sizes[i]


def test_long_sums_over_wide_rows_are_exact(riffle):
    x, w = np.random.default_rng(6).standard_normal((3, 70_001)), np.ones((70_001, 30), "i1")
    job = job_of(riffle, ["x @ w", "x[:1] @ w"], x=x, w=w)
    exact = np.outer([math.fsum(row) for row in x.tolist()], np.ones(30))
    got = PLAIN.run(riffle, job).ok().datasets()
    assert (got["/0"] == exact).all() and (got["/1"] == exact[:1]).all()


@pytest.mark.parametrize("offset", [0, 1e6])
def test_tiles_are_no_less_accurate_than_a_sum_of_products(riffle, offset):
    rng = np.random.default_rng(4)
    x = np.round((rng.standard_normal((40, 1500)) + offset) * 2**32)
    w = np.round(rng.standard_normal((30, 1500)) * 2**50)
    counts = [8, 20, 64, 130, 768, 1500]
    forms = "x[:, :{0}] @ w[:, :{0}].T", "sum(x[:, None, :{0}] * w[:, :{0}], axis=2)"
    job = job_of(riffle, [form.format(n) for n in counts for form in forms], x=x, w=w)
    results = iter(results_of(riffle, job, []))
    whole = np.frompyfunc(int, 1, 1)
    for n in counts:
        exact = whole(x[:, :n]) @ whole(w[:, :n]).T
        tiled, summed = (np.linalg.norm((whole(next(results)) - exact).astype("f8")) for _ in forms)
        assert 0 < tiled <= 1.05 * summed, n


FORMS = [
    "x @ w",
    "x.astype(float16) @ w.astype(float16)",
    "x.astype(int64) @ w",
    "x.astype(int16) @ w.astype(int32)",
    "x.astype(int8).astype(int32).T @ x.astype(int16)",
    "(x.astype(int64) << 50).T @ (x > 0) + (x.astype(int64) << 50)[:21] @ (x[:21] > 0)",
    "(x > 3) @ (w > 3)",
    "(x > 4).T @ (x > 4)",
    "x[x[:, 0] > 0] @ w",
    "x @ w[:, w[0] > -3]",
    "x[:, :20] @ x[x[:, 0] > 2, :20].T",
    "(x @ w)[5:40:3]",
    "(x @ w)[[7, 2, 2]]",
    "(x @ w) @ w.T - max(x @ w)",
    "x[:0] @ w",
    "x[:1] @ x.T",
    "odd @ w",
    "odd.astype(float32) @ w",
    "w.T @ odd.T",
    "stacks @ w",
    "stacks @ stacks.mT",
    "stacks.mT @ stacks",
    "stacks[:1] @ stacks.mT",
    "stacks @ stacks[:1].mT",
    "w.T @ stacks.mT",
    "heads @ stacks[:3].mT",
    "heads[:, :, :1] @ stacks[:3].mT",
    "heads @ stacks[:, None].mT",
    "tensordot(heads, stacks[:3], ([1, 3], [0, 2]))",
    "tensordot(heads, stacks, (0, 0))",
    "dot(stacks, stacks[:2].mT)",
    "inner(heads, x[:9])",
    'einsum("...k,kj", heads, w)',
    'einsum("bhqd,bhkd->bhqk", heads, heads)',
    'einsum("bhqd,hkd->bkqh", heads, stacks[:3])',
    'einsum("nqd,nqe->de", stacks, stacks)',
    'einsum("nd,ne", x[x[:, 0] > 0], x[x[:, 0] > 0] + 1)',
]


def random_einsum(rng):
    """Each letter has a length of its own."""
    lengths = dict(zip("abcde", rng.sample([2, 5, 8, 9, 13, 17], 5), strict=True))
    terms = ["".join(rng.sample("abcde", rng.randint(2, 4))) for _ in range(2)]
    shared = sorted(set(terms[0]) & set(terms[1]))
    result = sorted(
        set("".join(terms)) - set(rng.sample(shared, min(len(shared), 2))[: rng.randint(1, 2)])
    )
    rng.shuffle(result)
    shapes = [[lengths[letter] for letter in term] for term in terms]
    operands = [f"pool[:{math.prod(shape)}].reshape({shape})" for shape in shapes]
    return f'einsum("{",".join(terms)}->{"".join(result)}", {", ".join(operands)})'


@ELSEWHERE
def test_shapes_and_dtypes(riffle, others):
    """The values are whole, so every order of adding gives the same sum."""
    rng = np.random.default_rng(5)
    shapes = {"x": (77, 21), "w": (21, 35), "stacks": (10, 17, 21), "heads": (10, 3, 5, 21)}
    shapes["pool"] = 20_000
    arrays = {name: rng.integers(-5, 6, shape).astype("f4") for name, shape in shapes.items()}
    odd = arrays["odd"] = arrays["x"].astype("f8")
    odd[1, 20], odd[2, 0], odd[3, :2], odd[4] = np.nan, np.inf, (np.inf, -np.inf), -0.0
    forms = FORMS
    if others is ON_CPU:  # on a GPU, each would compile kernels of its own
        forms = forms + [random_einsum(random.Random(seed)) for seed in range(60)]
    results = results_of(riffle, job_of(riffle, forms, **arrays), others)
    for text, got in zip(forms, results, strict=True):
        wanted = eval(text, {**vars(np), **arrays})
        np.testing.assert_array_equal(got, wanted, text, strict=True)
        assert not np.signbit(got[np.isnan(got)]).any(), text


MISTAKES = {
    "x @ x.T": "144 overflows int8",
    "x.T @ x": "144 overflows int8",
    "cross(x, x)": "vectors of 2 or 3 elements, but axis 1 of (9, 9) has 9",
    "inner(x, x[:, :2])": "inner() sums over axis 1 of the shape (9, 9) and axis 1 of (9, 2)",
    "vdot(x, x[0])": "vdot() sums over axis 0 of the shape (81,) and axis 0 of (9,)",
}


@pytest.mark.parametrize("text", MISTAKES)
def test_mistakes(riffle, text):
    result = riffle.run(job_of(riffle, [text], x=np.full((9, 9), 4, "i1")))
    assert result.code and MISTAKES[text] in result.stderr, str(result)


def test_wide_rows(riffle):
    whole = "(arange({}) % 7 - 3).astype(float32).reshape({})"
    shapes = [
        [(2, 70_000, 32), (32, 2)],
        [(2, 3), (3, 2_100_000)],
        [(1, 600, 4, 900), (1, 600, 900, 2)],
        [(3, 1500), (1500, 1500)],
        [(6, 2_100_001), (2_100_001, 6)],
    ]
    forms = [" @ ".join(whole.format(math.prod(s), s) for s in pair) for pair in shapes]
    got = PLAIN.run(riffle, job_of(riffle, forms)).ok().datasets()
    for number, text in enumerate(forms):
        np.testing.assert_array_equal(got[f"/{number}"], eval(text, dict(vars(np))), strict=True)


def test_resuming(riffle):
    write_input(riffle)
    reference, words = Reference(riffle, PRODUCTS), set()
    setups = [Setup(batch_rows=2500), Setup(2, batch_rows=1700)]
    while (result := stop(riffle, PRODUCTS, 2, setups[0])).code == 75:
        words.update(stored_plan(manifest(riffle)).split())
        setups.reverse()
    reference.check(result)
    assert {"product", "pair", "triangle"} <= words


def test_an_older_run_keeps_its_products(riffle):
    """Editions 1 and 2 of the lowering multiplied and summed as an expression does."""
    write_input(riffle)
    job = f"{PRODUCTS}if sum(key) < 0: raise ValueError"
    summed = job.replace("table @ matrix", "sum(table[:, None] * matrix.T, axis=2)")
    older, present = Reference(riffle, summed), Reference(riffle, job)
    assert dataset_differences(older.datasets, present.datasets)
    stop(riffle, job, 1).fails(75)
    rewrite_manifest(riffle, "^lowering 3", "lowering 2")
    older.check(stop(riffle, job, 0))
