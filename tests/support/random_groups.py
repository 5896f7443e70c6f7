"""groupby() and work within groups, for random jobs. See random_statements.py."""

from dataclasses import replace

from random_statements import STREAMING

_GROUPINGS = [
    "groupby({column})",
    "groupby({key} * 10**15, {mask})",
    "groupby({column}.astype(int8), {key}.astype(float32))",
]


def _by_each(*templates):
    return [template.replace("GROUPS", g) for template in templates for g in _GROUPINGS]


GROUPS = replace(
    STREAMING,
    on_the_same_rows=STREAMING.on_the_same_rows[::3]
    + _by_each(
        "GROUPS.index",
        "cumcount(GROUPS)",
        "{scan}({a}, by=GROUPS)",
        "cumsum({a}, by=GROUPS, exclusive=True, reset={mask})",
        "{total}({a}, by=GROUPS)[GROUPS.index]",
        "default_rng({n}).sample(len({a}), 1, by=GROUPS)",
    ),
    on_new_rows=STREAMING.on_new_rows[::2]
    + _by_each(
        "GROUPS.keys[0]",
        "GROUPS.counts",
        "{total}({a}, by=GROUPS, where={a} != {b})",
        "{extreme}({a}, by=GROUPS)",
        "{quantile}({a} * 1.0, {q}, by=GROUPS, method={method}) + 0",
        "first({a}, by=GROUPS)",
        "last({a}, by=GROUPS)",
        "nunique({a}, by=GROUPS, where={mask})",
        "topk({a}, {n}, by=GROUPS)",
    ),
    reductions=[*STREAMING.reductions, "nunique({a})", "last({column}, where={mask})"],
)
