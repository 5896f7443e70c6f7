"""NumPy's everyday functions for random jobs. Values that tie or round are made integers."""

_WHOLE = "{a}.astype(int64)"
_COLUMN = "{column}.astype(int32)"

ON_THE_SAME_ROWS = [
    f"choose({_WHOLE}, [{{a}}, {{b}}, {{b}}], mode='wrap')",
    f"piecewise({_COLUMN}, [{{mask}}], [lambda v: v // 3, {{n}}])",
    f"gcd({_WHOLE}, {{n}} * 6)",
    f"bitwise_xor.accumulate({_WHOLE}, axis={{axis}})",
    "ldexp({a}, {b}.astype(int8))",
    "modf({a})[0]",
    f"c_[{_COLUMN}, {{mask}}]",
    f"unravel_index({_COLUMN} % 12, (3, 4))[1]",
]
ON_NEW_ROWS = [
    "compress({mask}, {a}, axis=0)",
    "extract({b} > {scalar}, {a})",
    "r_[{a}, {b}[{mask}]]",
    "rot90({a}[:{n}], {n})",
    "diagonal({a}, {n} - 3)",
    "resize({a}, {n} * 7)",
    "packbits({a} > {scalar}, axis={axis})",
    f"setxor1d({_COLUMN}, {{list}}.astype(int32))",
    f"insert({_COLUMN}, flatnonzero({{mask}}), 7)",
    f"trim_zeros({_COLUMN})",
]
REDUCTIONS = [
    f"bitwise_or.reduce({_WHOLE}, axis={{axes}})",
    "logical_xor.reduce({a}, axis={axes})",
    f"partition({_COLUMN}, len({{a}}) // 3)[len({{a}}) // 3]",
]
