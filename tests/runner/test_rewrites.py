"""A value that planning needs is computed once, and the rewrite stage changes no result."""

import random
import re

import h5py
import numpy as np
import pytest

from random_jobs import SEEDS, write_random_job
from random_statements import MOVING, STREAMING
from resuming import run_in_relays, write_input
from setups import Setup, as_params, check_job, check_same_bits, cuda_setup

ROWS = 200_000
START = 'src, out = open("in.h5"), create("out.h5")\ne, k = src["e"], src["k"]\n'
PLAIN = Setup(rewrites=False)


@pytest.fixture
def with_input(riffle):
    rng = np.random.default_rng(5)
    riffle.write("in.h5", e=rng.uniform(0, 10, ROWS).astype("f4"), k=rng.integers(0, 40, ROWS))
    return riffle


def passes(result):
    return len(result.report["passes"])


@pytest.mark.parametrize("setup", as_params(Setup(), Setup(ranks=3), cuda_setup()))
@pytest.mark.parametrize(
    ("value", "own_passes"), [("median(e)", 3), ("mean(e)", 1), ("len(e[e > 9.9999])", 1)]
)
def test_a_value_takes_only_its_own_passes(with_input, value, own_passes, setup):
    job = f"""{START}m = {value}
out["a"], out["b"] = ones((3, int(m))), ones((2, int(m) + 1))
print(m=m)
"""
    plain, rewritten = check_job(with_input, job, [PLAIN, setup])
    assert (passes(plain), passes(rewritten)) == (3 * own_passes, own_passes)


def test_a_filter_of_known_length_is_written_in_one_pass(with_input):
    job = f"""{START}high = e[e > 5]
out["a"] = ones((1, int(mean(high))))
out["high"], out["numbered"] = high, arange(len(high)) * high
"""
    plain, rewritten = check_job(with_input, job, [PLAIN, Setup(batch_rows=7000)])
    assert (passes(plain), passes(rewritten)) == (3, 2)


@pytest.mark.parametrize(
    ("table", "own_passes"), [("bincount(k)", 2), ("histogram(e, 40, range=(0, 10))[0]", 1)]
)
def test_a_small_table_is_computed_once_for_all_its_entries(with_input, table, own_passes):
    job = f"{START}t = {table}\nout['t'] = t\nprint(n=[len(range(t[i])) for i in range(40)])"
    (result,) = check_job(with_input, job, [Setup(ranks=2)])
    assert passes(result) == own_passes


def test_each_value_of_a_chain_takes_one_pass(with_input):
    job = f"""{START}m, sizes = 0.0, []
for i in range(50):
    m = max(e.astype(float64) + m) / 2 + i
    sizes.append(len(range(int(m))))
print(sizes=sizes, m=m)
out["m"] = m
"""
    (result,) = check_job(with_input, job, [Setup()])
    assert passes(result) == 50


def test_a_known_nan_keeps_its_bits(riffle):
    bits = np.array([0x7FC00123, 0xFFA00001, 0x3F800000], np.uint32)
    riffle.write("in.h5", e=bits.view("f4"), k=np.arange(3))
    job = f"""{START}read, computed = e[1], e[0] * 2
out["a"] = ones((1, int(isnan(read)), int(isnan(computed))))
out["read"], out["computed"], out["chosen"] = read, computed, where(k > 0, read, e)
out["spread"], out["sums"] = full(3, computed), e + read
"""
    outcome, _ = check_same_bits(riffle, job, ["out.h5"], [Setup(), PLAIN])
    assert outcome.datasets["out.h5/chosen"].view("u4").tolist() == [bits[0], bits[1], bits[1]]


@pytest.mark.parametrize(
    ("statement", "phrase"),
    [
        ('assert top < 5, f"the top is {top}"', "the top is 39"),
        ('out["b"] = e[top * 10000]', "390000"),
        ('out["b"] = arange(10)[k + top]', "at row 0"),
        ('out["b"] = zeros(5 - top)', "-34"),
    ],
)
def test_a_check_of_a_known_value_fails_in_the_same_words(with_input, statement, phrase):
    job = f'{START}top = max(k)\nout["a"] = ones((1, top))\n{statement}\n'
    plain, rewritten = (setup.run(with_input, job) for setup in (PLAIN, Setup()))
    rewritten.fails(plain.code, phrase)
    assert plain.code != 0
    assert rewritten.stderr == plain.stderr
    assert not (with_input.folder / "out.h5").exists()


def test_a_warning_about_a_known_value_comes_once(with_input):
    job = f"""{START}rows = e[default_rng(1).sample(len(e), 50, weights=e * (e > 9.9999))]
out["a"], out["b"], out["rows"] = ones((1, len(rows))), ones((1, len(rows) + 1)), rows
"""
    result = with_input.run(job).ok()
    assert result.stderr.count("warning: sample() is to draw 50 rows") == 1
    with h5py.File(with_input.folder / "out.h5") as out:
        assert 0 < len(out["rows"]) == out["a"].shape[1] < 50


def test_a_plan_that_holds_known_values_is_resumed(riffle):
    write_input(riffle)
    job = """src, out = open("in.h5"), create("out.h5")
x, key = src["x"], src["key"]
high, counts = x[x > mean(x)], bincount(key)
out["a"] = zeros((1, len(high) % 3, counts[0] % 3))
out["high"], out["places"], out["common"] = high - mean(x), arange(len(high)), counts[key] > 60
"""
    positions = run_in_relays(riffle, job, [(4, Setup(batch_rows=1000))])
    assert any(plans == 3 and rows > 0 for plans, _, _, rows in positions), positions


def with_values_in_shapes(job, seed):
    """Makes planning need the length or an element of some of the job's values."""
    rng = random.Random(seed)
    questions = ["len(ravel({0}))", "sum(ravel({0})[:1] != 0)", "count_nonzero({0})"]
    names = re.findall(r"^(v\d+) =", job, re.MULTILINE)
    for name in rng.sample(names, len(names) // 2):
        job += f'out["by_{name}"] = zeros((1, {rng.choice(questions).format(name)} % 3))\n'
    return job


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3 + 1])
def test_random_jobs_give_the_same_bits_without_rewrites(riffle, seed):
    job, rows = write_random_job(riffle.folder, seed, *((MOVING, 12), (STREAMING, 20))[seed % 2])
    table_bytes = [None, None, 5000, 1][seed // 2 % 4]
    setups = [PLAIN, Setup(batch_rows=rows // 3 + 1, table_bytes=table_bytes)]
    check_same_bits(riffle, with_values_in_shapes(job, seed), ["out.h5"], setups)
