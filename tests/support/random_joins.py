"""Joins for random jobs, in the terms of random_statements.py. One side is short wherever rows can
multiply."""

FIELDS = {
    "keys": [
        "{column}, {list}[:{n} * 9]",
        "{column}, unique({list})",
        "{column}[:{n} * 9], {list}",
        "({mask}, {column}), ({list}[:20] > 0, {list}[:20])",
    ],
    "how": ['"inner"', '"left"', '"right"', '"outer"', '"semi"', '"anti"'],
    "direction": ['"backward"', '"forward"', '"nearest"'],
}
ON_THE_SAME_ROWS = [
    'take({other}, join({column}, unique({list}), "left")[1], 0, mode="fill", fill_value=1)',
    'join({column}.astype(float32), {list}.astype(float64), "asof", {n}, {direction}, {flag})[1]',
    'join(({mask}, {column}), ({mask}[::2], {column}[::2]), "asof", direction={direction})[1]',
]
ON_NEW_ROWS = [
    "stack(join({keys}, how={how}), axis=1)",
    "{a}[join({keys})[0]]",
    'take({a}, join({keys}, how={how})[0], axis=0, mode="fill", fill_value=0)',
]
