"""Random jobs on times. Each statement makes times of its numbers, and gives numbers again."""

from random_statements import Vocabulary


def _times(array, kind, unit):
    ticks = f"where({{{array}}} == 1, -2**63, {{{array}}}.astype(int16).astype(int64))"
    return [f'{ticks}.astype("{kind}8[{{{unit}}}]")']


TIME_FIELDS = {
    "t": _times("a", "M", "unit"),
    "u": _times("b", "M", "other_unit"),
    "listed": _times("list", "M", "other_unit"),
    "span": _times("a", "m", "unit"),
    "d": _times("b", "m", "other_unit"),
    "target": ["Y", "M", "W", "D", "m", "ms", "90s"],
    "unit": ["D", "h", "s", "us", "5m"],
    "other_unit": ["D", "m", "s", "ms"],
    "order": ["<", "<=", "==", "!=", ">", ">="],
    "pick": ["minimum", "maximum", "fmin", "fmax"],
}

TIMES = Vocabulary(
    sources=["wild", "tame", "small", "digit", "int16", "matrix"],
    on_the_same_rows=[
        '{t}.astype("M8[{target}]").astype(int64)',
        "{t} {order} {u}",
        "({t} + {d}).astype(int64)",
        "({t} - {u}).astype(int64)",
        "({span} // {n} - abs({d}) * {n}).astype(int64)",
        "({span} % {d}).astype(int64)",
        "{span} // {d}",
        "{span} / {d}",
        "{pick}({t}, {u}).astype(int64)",
        "isnat(where({a} > {b}, {t}, {u}))",
        "argsort({t}, axis={axis})",
        "searchsorted(sort({listed}), {t})",
        "cumsum({span}, axis={axis}).astype(int64)",
    ],
    on_new_rows=[
        "unique({t}).astype(int64)",
        "diff({t}, axis=0).astype(int64)",
        "concatenate([{t}[{mask}], {u}]).astype(int64)",
    ],
    reductions=[
        "min({t}, axis={axes}).astype(int64)",
        "max({t}, axis={axes}).astype(int64)",
        "sum({span}, axis={axes}).astype(int64)",
    ],
)
