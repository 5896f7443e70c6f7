"""Moving windows, hashes and views of bytes, for random jobs. See random_statements.py."""

from random_statements import STREAMING, Vocabulary

_WINDOWS = [
    "{a}, {n}",
    "{a}, {n} * 9, min_periods={n} - 1, center={flag}",
    "{a}, len({other}) + 2, min_periods=2, center={flag}",
]
_STATISTICS = "sum()", "mean()", "var(ddof=0)", "std()", "min()", "max()", "count()"

# A NaN that NumPy computes has other bytes, so only integers are taken as bytes. Their sums of
# products do not depend on the order either.
WINDOWS = Vocabulary(
    sources=STREAMING.sources,
    on_the_same_rows=[
        *(f"rolling({window}).{statistic}" for window in _WINDOWS for statistic in _STATISTICS),
        *STREAMING.on_the_same_rows[::4],
        "gradient({a} * 1, {n}, axis={axis}, edge_order=1 + {n} % 2)",
        "hash64({a}.astype(int16), seed={n})",
        "{a}.astype(int32).view(uint32)",
    ],
    on_new_rows=[
        *STREAMING.on_new_rows,
        *["sliding_window_view({a}, {n}, axis={axis})"] * 2,
        "convolve({column}.astype(int64), {list}[:{n}].astype(int8))",
        "correlate({list}[:{n} * 9].astype(int32), {column}.astype(int16), 'same')",
        "convolve({column}.astype(int64), {list}.astype(int64), 'valid')",
        "{a}.astype(int32).view(uint8)",
        "{a}.astype(int16).view(uint32)",
    ],
    reductions=STREAMING.reductions,
)
