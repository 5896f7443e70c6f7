"""The samplers give their documented streams, and those have the right probabilities."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from harness import JOBS, read_datasets
from inputs import Input
from setups import Setup, as_params, check_job, cuda_setup
from shipped_jobs import write_classes

SCATTERED = Setup(ranks=3, batch_rows=401, spill=True, table_bytes=256)
WEIGHTS = [0.5, 0, 3, 1, 5.5]
TRIALS = 20_000

STREAMS = """
src, out, rng = open("in.h5"), create("out.h5"), default_rng(21)
key, coin, n = src["digit"][:], src["coin"], len(src["unit"])
w = where(src["runs"], 0, src["unit"])
extreme = abs(src["spread"])
for replace in [False, True]:
    out[f"{replace}/plain"] = rng.sample(n, 100, replace=replace)
    out[f"{replace}/weighted"] = rng.sample(n, n // 3, weights=w, replace=replace)
    out[f"{replace}/extreme"] = rng.sample(n, 50, weights=extreme, replace=replace)
    out[f"{replace}/groups"] = rng.sample(n, 30, by=key, groups=11, replace=replace)
    each = [5, 0, 1, 900, 70, 2, 2, 0, 33, 8]
    out[f"{replace}/each"] = rng.sample(n, each, weights=w, by=key, replace=replace)
    out[f"{replace}/many"] = rng.sample(n, 2, weights=extreme, by=arange(n) % 700, replace=replace)
    kept = key[coin]
    out[f"{replace}/kept"] = kept[rng.sample(len(kept), 9, by=kept, replace=replace)]
    out[f"{replace}/nothing"] = rng.sample(0, 4, by=key[:0], replace=replace)
    out[f"{replace}/choice"] = rng.choice(n, (20, 3), replace=replace)
    out[f"{replace}/rows"] = rng.choice(src["vectors"], 500, replace, w / sum(w))
    out[f"{replace}/one"] = rng.choice([4, 5, 6], replace=replace, p=[0.25, 0, 0.75])
"""


@pytest.mark.parametrize(
    "setup", as_params(SCATTERED, cuda_setup(), cuda_setup(2, 3001), cuda_setup(4, 3001))
)
def test_draws_follow_their_definition(riffle, setup):
    Input(3001, "float64").write(riffle.folder / "in.h5", STREAMS)
    check_job(riffle, STREAMS, [Setup(threads=2), setup])


@pytest.mark.quick
def test_streams_are_pinned(riffle):
    job = """
w, key, rng = arange(12), arange(12) % 3, default_rng(7)
print(plain=flatnonzero(rng.sample(12, 4)), weighted=flatnonzero(rng.sample(12, 4, weights=w)),
      groups=flatnonzero(rng.sample(12, 2, by=key, groups=3)),
      repeats=rng.sample(12, 6, replace=True),
      all=rng.sample(12, [1, 2, 3], weights=w, by=key, replace=True),
      choice=rng.choice(12, 5, p=w / 66), ordered=rng.choice(12, 5, replace=False, p=w / 66),
      shuffled=rng.choice(12, 5, replace=False), names=rng.choice(["a", "bc"], 4))
"""
    assert riffle.run(job).ok().printed == {
        "plain": [4, 5, 8, 10],
        "weighted": [4, 7, 8, 10],
        "groups": [0, 4, 7, 8, 9, 11],
        "repeats": [3, 7, 10, 10, 11, 11],
        "all": [7, 7, 9, 11, 11, 11],
        "choice": [2, 6, 9, 10, 7],
        "ordered": [8, 11, 7, 10, 9],
        "shuffled": [5, 10, 9, 4, 2],
        "names": ["bc", "a", "a", "a"],
    }


def assert_likely(observed, probabilities):
    """Only what is possible is seen, and chi-squared is within five standard deviations."""
    possible = {outcome: p for outcome, p in probabilities.items() if p > 0}
    assert set(observed) == set(possible) and math.isclose(sum(possible.values()), 1)
    trials, freedom = observed.total(), len(possible) - 1
    chi_squared = sum((observed[k] - trials * p) ** 2 / (trials * p) for k, p in possible.items())
    variance = 2 / (9 * freedom)  # of its cube root, which is close to normal
    assert (chi_squared / freedom) ** (1 / 3) - 1 + variance < 5 * math.sqrt(variance)


def sequence_odds(weights, k, replace):
    """The probability of each sequence of k draws."""
    odds = {}
    for rows in itertools.product(range(len(weights)), repeat=k):
        left, odds[rows] = list(weights), 1
        for row in rows:
            odds[rows] *= left[row] / sum(left)
            left[row] *= replace
    return odds


def set_odds(weights, k, replace):
    odds = Counter()
    for rows, p in sequence_odds(weights, k, replace).items():
        odds[tuple(sorted(rows))] += p
    return odds


def counted(draws):
    return Counter(map(tuple, np.asarray(draws).tolist()))


def test_each_sample_of_a_group_has_its_exact_probability(riffle):
    """Each group is one trial, with its weights at a scale of its own, from subnormal to huge."""
    scales = np.ldexp(1.0, np.arange(TRIALS) * 997 % 2090 - 1069)
    riffle.write("in.h5", w=np.outer(WEIGHTS, scales).ravel())
    job = f"""
out, rng, w, n = create("out.h5"), default_rng(3), open("in.h5")["w"], {5 * TRIALS}
key = arange(n) % {TRIALS}
for name, weights in {{"even": None, "weighted": w}}.items():
    out[name + "/False"] = flatnonzero(rng.sample(n, 3, weights, key, {TRIALS}))
    out[name + "/True"] = rng.sample(n, 3, weights, key, {TRIALS}, replace=True)
"""
    drawn = riffle.run(job).ok().datasets()
    for name, weights in ("even", [1] * 5), ("weighted", WEIGHTS):
        for replace in False, True:
            rows = drawn[f"/{name}/{replace}"]
            assert (np.diff(rows) >= 0).all() and (np.bincount(rows % TRIALS) == 3).all()
            by_trial = rows[np.argsort(rows % TRIALS, kind="stable")].reshape(-1, 3) // TRIALS
            assert_likely(counted(by_trial), set_odds(weights, 3, replace))


def test_each_choice_has_its_exact_probability(riffle):
    job = f"""
out, rng, p = create("out.h5"), default_rng(4), array({WEIGHTS}) / 10
out["even"], out["weighted"] = rng.choice(5, ({TRIALS}, 2)), rng.choice(5, ({TRIALS}, 2), p=p)
out["sorted"] = rng.sample(5, {TRIALS}, weights=p * 1e-310, replace=True)
print(ordered=[rng.choice(3, 2, replace=False, p=[0.5, 0.2, 0.3]) for _ in range(100)],
      masks=[flatnonzero(rng.sample(3, 2, weights=[5, 2, 3])) for _ in range(100)],
      shuffled=[rng.choice(3, 2, replace=False) for _ in range(100)])
"""
    result = riffle.run(job).ok()
    drawn, printed = result.datasets(), result.printed
    assert_likely(counted(drawn["/even"]), sequence_odds([1] * 5, 2, True))
    assert_likely(counted(drawn["/weighted"]), sequence_odds(WEIGHTS, 2, True))
    assert_likely(counted(drawn["/sorted"][:, None]), sequence_odds(WEIGHTS, 1, True))
    assert_likely(counted(printed["ordered"]), sequence_odds([5, 2, 3], 2, False))
    assert_likely(counted(printed["masks"]), set_odds([5, 2, 3], 2, False))
    assert_likely(counted(printed["shuffled"]), sequence_odds([1] * 3, 2, False))


def test_a_zero_weight_is_never_drawn_and_short_groups_warn_once(riffle):
    job = """rng, key = default_rng(0), array([0, 1, 1, 1, 3, 3])
print(mask=rng.sample(2, 2, weights=[0, 1]), rows=max(1 - rng.choice(2, 10_000, p=[0, 1])))
print(whole=rng.sample(6, 3, by=key, groups=4))
print(quiet=sum(rng.sample(6, [1, 2, 0, 2], by=key)))
"""
    result = riffle.run(job, ranks=2).ok()
    assert result.printed == {"mask": [False, True], "rows": 0, "whole": [True] * 6, "quiet": 5}
    warnings = [line for line in result.stderr.splitlines() if "warning" in line]
    assert len(warnings) == 2, result.stderr
    assert "job.rf:2" in warnings[0] and "only 1 have a non-zero weight" in warnings[0]
    assert "job.rf:3" in warnings[1] and "3 of 4 groups, first in group 0" in warnings[1]


def test_the_length_of_a_sample_takes_no_pass(riffle):
    riffle.write("in.h5", x=np.arange(100_000))
    start = 'x, out = open("in.h5")["x"], create("out.h5")\nm = default_rng(1).sample(len(x), 9)\n'
    passes = []
    for end in 'out["m"] = m', 'out["in"], out["rest"] = x[m], x[~m]':
        passes.append(len(riffle.run(start + end, "--overwrite").ok().report["passes"]))
    assert passes[0] == passes[1]


def test_n_and_k_may_exceed_the_memory(riffle):
    job = """
n, rng = 1_500_000, default_rng(8)
w, key = arange(n) % 4, arange(n) % 3
rows = rng.sample(n, n // 2, weights=w, by=key, groups=3, replace=True)
print(by_key=bincount(rows % 3), by_weight=bincount(rows % 4), falls=sum(diff(rows) < 0))
"""
    printed = riffle.run(job, "--memory", "16M", "--scratch", riffle.folder).ok().printed
    assert (printed["by_key"], printed["falls"]) == ([750_000] * 3, 0)
    observed = Counter({(w,): count for w, count in enumerate(printed["by_weight"]) if count})
    assert_likely(observed, sequence_odds([0, 1, 2, 3], 1, True))


@pytest.mark.parametrize(("params", "sizes"), [({}, [7] * 3), ({"per_class": 50}, [50, 7, 50])])
def test_the_balanced_job_evens_out_the_classes(riffle, params, sizes):
    params = params | {"input": write_classes(riffle.folder, 1000), "output": "out.h5"}
    label = read_datasets(params["input"])["/label"]
    result = riffle.run(JOBS / "balanced_sample.rf", params=params).ok()
    drawn = result.datasets()
    assert (drawn["/label"] == label[drawn["/x"]]).all()
    assert np.unique(drawn["/label"], return_counts=True)[1].tolist() == sizes
    assert ("warning" in result.stderr) == ("per_class" in params)


@pytest.mark.parametrize(
    ("call", "code", "phrases"),
    [
        ("sample(n, 2, weights=5 - row)", 1, ["not negative", "-1 at row 6"]),
        ("sample(n, 0, weights=where(row > 3, nan, 1), replace=True)", 1, ["nan at row 4"]),
        ("sample(n, 2, weights=1 / (row - 8) ** 2, by=row % 2)", 1, ["inf at row 8"]),
        ("sample(n, 2, weights=row * 0)", 1, ["every weight is zero", "row 9"]),
        ("sample(n, 2, row < 5, row // 5, replace=True)", 1, ["group 1", "zero", "row 5"]),
        ("sample(n, 2, by=row, groups=7)", 1, ["key 7", "row 7"]),
        ("sample(n, 2, by=row, groups=0)", 1, ["key 0", "row 0"]),
        ("sample(n, [1, -2], by=row % 2)", 1, ["k cannot be negative", "-2"]),
        ("sample(n, [1, 2], by=row % 2, groups=3)", 1, ["lengths do not match"]),
        ("sample(n + 1, 2, weights=row)", 1, ["lengths do not match"]),
        ("sample(n, [1, 2])", 2, ["k must be an integer"]),
        ("sample(0, 1, replace=True)", 2, ["1 of 0 rows"]),
        ("choice(n, 2, p=row)", 1, ["sum to 1", "45"]),
        ("choice(n, 11, replace=False)", 2, ["11 of 10"]),
        ("choice(n, 3, replace=False, p=(row < 2) / 2)", 1, ["only 2"]),
    ],
)
def test_mistakes_are_named(riffle, call, code, phrases):
    riffle.write("in.h5", row=np.arange(10))
    job = f'row, n = open("in.h5")["row"][:], 10\ncreate("out.h5")["y"] = default_rng(0).{call}'
    riffle.run(job).fails(code, *phrases)
    assert not (riffle.folder / "out.h5").exists()
