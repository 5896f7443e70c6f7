"""A short job can ask for endless work or memory. It is refused at a limit that docs/language.md
states, well before the system's own limits, which would give a signal or "out of memory"."""

import numpy as np
import pytest

from harness import is_sanitized
from wrappers import after

PRELUDE = """src, out, rng = open("in.h5"), create("out.h5"), default_rng(1)
x, k, m = src["x"], src["k"], src["m"]
"""
FOREVER = "for i in range(10**15):"
# the limit: jobs that run into it
WHILE_PLANNING = {
    "2,000,000 steps": [
        f"{FOREVER} pass",
        "a = [0]\nfor i in a: a.append(i)",
        "0.5 in range(10**15)",
        "{i: j for i in range(10**6) for j in range(10**6)}",
    ],
    "1048576 items": ["list(range(10**15))", "[0] * 10**15", "'a' * 10**15"],
    "1 MiB": ["s = 'a'\nfor i in range(99): s += s", "s = 'a' * 10**6\ns.replace('a', s)"],
    "at most 10000": ["f'{1:>999999999999}'", "f'{1.5:.999999999f}'"],
    "too large in all": [
        "a = list(range(10**5))\nfor i in a: -1 in a",
        "a = [0]\nfor i in range(99): a = [a, a]\nprint(a=a)",
        "concatenate([x] * 10**6)",
    ],
    "limit of 200": ["a = [0]\nfor i in range(999): a = zip(a)\nlist(a)"],
    "127 bits": ["9**9**9", "1 << 10**15"],
    "100,000 graph nodes": [
        f"{FOREVER} x = x * x",
        f"{FOREVER} x = concatenate([x, x])",
        "diff(x, n=10**15)",
        "for i in range(90000): x = sin(x)\nx[::2][k]",
    ],
    "10,000,000 operations": [f"{FOREVER} x = concatenate([x, x[:1]])"],
    "400,000,000 visits": ["for i in range(24000): x = x - mean(x)\nout['y'] = x"],
    "4,096 values": [f"{FOREVER} zeros((1, max(arange(3)) + i))"],
    "1 GiB": ["quantile(m, linspace(0, 1, 10**9), axis=1)"],
    "8 dimensions": ["zeros((1,) * 1000)", "a = [0]\nfor i in range(99): a = [a, a]\narray(a)"],
    "is too large": [
        "arange(2**63 - 1)",
        "full((2**40, 2**40), 1)",
        "tile(x, 2**62)",
        "x.reshape(2**62, 2**62, -1)",
        "histogramdd([x] * 8, 10**4)",
    ],
    "cannot make an array": ["arange(0, 1e300, 1e-300)", "repeat(x, 2**62)"],
    "2^40 elements": ["tile(m, (10**6,) * 3)", "quantile(x, linspace(0, 1, 10**12))"],
    "2^30 rows": ["window(x, 10**10, 0)"],
    "below 2^31": ["histogram(x, 10**10)"],
    "groups are too many": ["sum(m, by=k, groups=2**62)"],
    "4,096 fields": ["record(**{f'f{i}': x for i in range(10**5)})"],
    "from 1 to 4096": ["create('many.h5', shards=10**9)"],
}
WHILE_RUNNING = {
    "cannot reserve": [
        "out['y'] = arange(10**18)",
        "out['y'] = repeat(x, 10**15)",
        "out['y'] = tile(m, (1, 10**10))",
        "out['y'] = rng.permutation(10**18)",
        "out['y'] = outer(arange(10**9), arange(10**9))",
    ],
    "--memory": ["print(a=zeros(10**12))", "out['y'] = histogram2d(x, x, 10**9)[0]"],
    "whole rows": ["print(a=zeros((1, 10**12)))"],
    "groups are too many": ["out['y'] = bincount(k * 10**15)"],
    "256 TiB": ["out['y'] = bincount(k, minlength=10**15)"],
}
# These are within the limits, and the planner recurses as deep as they are long.
LONG_CHAINS = [
    "for i in range(30000): x = cumsum(x)",
    "for i in range(2000): x = x[x > i]",
    "for i in range(2000): x = x[k] + 1",
    "for i in range(1000): x = sort(x) + 1",
    "for i in range(1000): x = put_rows(x, k, x)",
    "for i in range(2000): x = window(x, 1, 1).sum(axis=1)",
    "for i in range(10000): m = m[:, ::-1] + m\nx = m",
]


@pytest.fixture
def capped(riffle):
    """2 GiB of address space, which the sanitizers cannot live in, and a minute of CPU time."""
    riffle.write("in.h5", x=np.arange(100.0), k=np.arange(100) % 7, m=np.ones((100, 3)))
    limits = "true" if is_sanitized() else f"ulimit -v {2 << 20} -t 60 -f {1 << 16}"
    return {"wrapper": after(limits), "env": {"RIFFLE_THREADS": 1, "RIFFLE_MEMORY": "256M"}}


def cases(code, limits):
    return [(code, limit, job) for limit, jobs in limits.items() for job in jobs]


@pytest.mark.parametrize(
    ("code", "limit", "job"), cases(2, WHILE_PLANNING) + cases(1, WHILE_RUNNING)
)
def test_a_limit_is_named(riffle, capped, code, limit, job):
    riffle.run(PRELUDE + job, **capped).fails(code, limit)


@pytest.mark.parametrize("job", LONG_CHAINS)
def test_a_long_chain_is_planned(riffle, capped, job):
    riffle.explain(f"{PRELUDE}{job}\nout['y'] = x", **capped).ok()


def test_a_value_that_planning_needs_is_computed_once(riffle, capped):
    job = "widths = [zeros((1, max(k))).shape[1] for i in range(5000)]\nprint(total=sum(widths))"
    result = riffle.run(PRELUDE + job, **capped).ok()
    assert result.printed == {"total": 30_000} and len(result.report["passes"]) == 1
