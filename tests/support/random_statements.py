"""What random jobs are made of: expressions whose results must equal the oracle's bit for bit.

{a} and {b} are arrays with the same rows and as many axes, {column} is a 1-D array on those rows,
{other} is any array with as many axes, and {list} is any 1-D array. {scalar} is a literal or an
earlier reduction, and {n} is a small positive integer. {axis} and {axes} are among a's, and
{later} is one after the first. The other fields are in FIELDS. Each keeps one value in a statement.
"""

from dataclasses import dataclass

import random_everyday
import random_joins
import random_products
from inputs import DTYPES

FIELDS = {
    "dtype": DTYPES,
    "mask": [
        "({column} > {scalar})",
        "({column} <= mean({column}))",
        "({column} != 0)",
        "(arange(len({column})) % {n} == 0)",
    ],
    "key": [  # in [0, {groups})
        "({column}.astype(int64) % {groups})",
        "(arange(len({a})) * {groups} // maximum(len({a}), 1))",
        "minimum(cumsum({mask}), {groups} - 1)",
        "default_rng({n}).integers(0, {groups}, len({a}))",
    ],
    "groups": ["1", "3", "40", "700", "(len({list}) // 2 + 1)"],
    "grouped": ["by={key}, groups={groups}", "by={key}"],
    "index": [  # of rows of {a}
        "({list}.astype(int64) % len({a}))",
        "(-1 - {list}.astype(int64) % len({a}))",
        "sort({list}.astype(int64) % len({a}))",
        "(arange(len({a}) * 2) // 3)",
        "default_rng({n}).integers(0, len({a}), {n} * 9)",
        "default_rng({n}).permutation(len({a}))",
        "default_rng({n}).permutation(len({a}))[len({a}) // 3:]",
        "default_rng({n}).sample(len({a}), {n} * 20, replace=True)",
        "argsort({column})",
        "argsort({column})[::-{n}]",
        "flatnonzero({mask})",
        "topk({column}, minimum({n}, len({a})))",
        "array([0, -1, 0])",
    ],
    "counts": ["({column}.astype(int64) % 3)", "{mask}.astype(int32)", "2"],
    "weights": ["({column}.astype(int64) % 4 + 0.5)", "({mask} * 2.0)"],
    "total": ["sum", "mean", "std", "nansum", "nanmean", "nanvar", "count_nonzero", "any"],
    "extreme": ["min", "max", "nanmin", "nanmax", "argmin", "argmax"],
    "quantile": ["quantile", "nanquantile"],
    "q": ["0.3", "1", "[0.1, 0.5]"],
    "method": ['"lower"', '"nearest"', '"higher"'],
    "scan": ["cumsum", "cummin", "cummax"],
    "flag": ["True", "False"],
    **random_joins.FIELDS,
}


@dataclass(frozen=True)
class Vocabulary:
    sources: list
    on_the_same_rows: list
    on_new_rows: list
    reductions: list


STREAMING = Vocabulary(
    sources=["wild", "tame", "small", "normal", "unit", "digit", "coin", "runs", "vectors"],
    on_the_same_rows=[
        *("{a} " + sign + " {b}" for sign in ("+", "-", "*", "/", "//", "%", "&", "^", "<")),
        *("{a} " + sign + " {scalar}" for sign in ("+", "-", "*", "/", ">=")),
        "minimum({a}, {b})",
        "maximum({a}, {scalar})",
        "where({a} > {scalar}, {a}, {b})",
        "sqrt(abs({a}))",
        "floor({a})",
        "fmod({a}, {b})",
        "fmax({a}, {b})",
        "isclose({a}, {b})",
        "cumulative_sum({a}, axis=0, include_initial=True)[1:]",
        "nan_to_num({a})",
        "{a}.astype({dtype})",
        "cumsum({a}, axis=0)",
        "cumsum({a}, axis=0, exclusive=True)",
        "cummin({a}, axis=0)",
        "cummax({a}, axis=0)",
        "{a} - mean({a}, axis=0)",
        "arange(len({a}))",
        "default_rng({n}).random(len({a}))",
        "default_rng({n}).sample(len({a}), len({a}) // {n})",
        "stack([{a}, {b}], axis=1)",
        "{a} * {column}.reshape(-1, *[1] * ({a}.ndim - 1))",
        "{a}[:, -1]",
        "max({a}, axis={later})",
        'src["table"][{a}.astype(int64) % 10]',
    ],
    on_new_rows=[
        *["{a}[{mask}]"] * 3,
        "flatnonzero({mask})",
        "{a}[{n}:]",
        "{a}[:-{n}:{n}]",
        "{a}[len({a}) // 3:]",
        "diff({a}, axis=0)",
        "{a}[:len({other})] + {other}[:len({a})]",
        "{a}.reshape(-1)",
        "sum({a}, axis=0, keepdims=True)",
        "histogram({a}.astype(float64), 2 * {n}, range=(-{n}, {n}))[0]",
    ],
    reductions=[f"{name}({{a}})" for name in ("sum", "mean", "std", "min", "max", "count_nonzero")],
)

# NumPy's quantiles choose between the zeros at will, and adding 0 hides that.
MOVING = Vocabulary(
    sources=[*STREAMING.sources, "blocks"],
    on_the_same_rows=[
        *STREAMING.on_the_same_rows[::2],
        *random_joins.ON_THE_SAME_ROWS,
        *random_products.ON_THE_SAME_ROWS,
        *random_everyday.ON_THE_SAME_ROWS,
        "{scan}({a}, axis=0, reset={mask})",
        "{extreme}({a}, axis={later})",
        "sum({a}.astype(int32), axis={later}, where={a} != {b})",
        "{quantile}({a} * 1, 0.4, axis={later}, method={method}) + 0",
        "{total}({a}, by={key}, groups={groups})[{key}]",
        "sort({a}, axis={axis})",
        "argsort({a}, axis={axis})",
        "lexsort(({column}, {mask}))",
        "unique({column}, return_inverse=True)[1]",
        "{a}[argsort({column})]",
        "default_rng({n}).permutation({a})",
        "default_rng({n}).sample(len({a}), {n}, by={key}, groups={groups})",
        "default_rng({n}).sample(len({a}), minimum({n}, len({a})), weights={weights} + 1)",
        "searchsorted(sort({list}), {a})",
        "isin({a}, {list})",
        "put_rows({a}, {index}, {b}[{index}][::-1].astype({a}.dtype))",
        "put_rows({a}, {index}, True)",
        "add_rows({a}, {index}, {a}[{index}])",
        "add_rows(zeros(len({a}), int64), {index}, 1)",
        "update_rows({a}.astype(float32), {index}, {a}[{index}].astype(float32), 0.5, 0.25)",
        "{a}[::-1]",
        "flip({a}, {axis})",
        "roll({a}, {n}, axis={axis})",
        "window({a}, {n} // 2, 1)",
        "concatenate([{a}, {b}], axis={later})",
        "swapaxes({a}, {later}, -1)",
        "take_along_axis({a}, argsort({b}, axis={axis}), {axis})",
        "diff({a}, axis=0, prepend={b}[:1])",
    ],
    on_new_rows=[
        *STREAMING.on_new_rows,
        *random_joins.ON_NEW_ROWS,
        *random_products.ON_NEW_ROWS,
        *random_everyday.ON_NEW_ROWS,
        *["{a}[{index}]"] * 6,
        "{a}[stack([{index}, {index}[::-1]], axis=1)]",
        "{a}[{a} > {scalar}]",
        "{total}({a}, {grouped})",
        "{total}({a}, {grouped}, where={a} != {b})",
        "{extreme}({a}, {grouped}, initial=0)",
        "sum({a}, by={key}, groups={groups}, initial=sum({a} * 2, by={key}, groups={groups}))",
        "{quantile}({a} * 1.0, {q}, by={key}, groups=({groups}), method={method}) + 0",
        "bincount({key})",
        "bincount({key}, weights={column}, minlength={n})",
        "histogram2d({column} * 1.0, {key}, bins=(2, {n}), range=((-4, 4), (0, 8)))[0]",
        "default_rng({n}).sample(len({a}), {n}, by={key}, groups={groups}, replace=True)",
        "default_rng({n}).sample(len({a}), {n} * 9, weights={weights} + 1, replace=True)",
        "default_rng({n}).choice({a}, len({a}) // 2, replace={flag})",
        "unique({a}) + 0",
        "unique({a}, return_counts=True)[1]",
        "unique({a}, return_index=True)[1]",
        "intersect1d({a}.astype(int32), {list}.astype(int32))",
        "repeat({a}, {counts}, axis=0)",
        "concatenate([{a}, {other}])",
        "concatenate([{a}[{mask}], {b}[:{n}], {a}[~{mask}]])",
        "{a}[:len({a}) // {n} * {n}].reshape(-1, {n})",
        "{a}[::-{n}]",
        "{a}[len({a}) // 2::-1]",
        "tile({a}, 2)",
        "{a}[:{n}].T",
        "stack([{a}, {b}]).ravel()",
    ],
    reductions=[
        "{total}({a}, axis={axes}, keepdims={flag})",
        "{total}({a}, axis={axes}, where={a} > {scalar})",
        "{extreme}({a}, axis=0)",
        "{extreme}({a}, where={a} != {b}, initial=0)",
        "sum({a}, initial=sum({a}, where={a} > {scalar}))",
        "{quantile}({a} * 1.0, {q}, axis={axes}, method={method}) + 0",
        "median({a}.astype(int32))",
        "len({a})",
        "{a}[len({a}) // 2]",
        *random_products.REDUCTIONS,
        *random_everyday.REDUCTIONS,
    ],
)
