"""Matrix products for random jobs. Their factors are small and whole, so no order rounds."""

_WHOLE = "({a}.astype(int64) % 7 - 3)"
_TABLE = "({column}.astype(int64)[:, None] % arange(2, 8 + {n}))"
_MATRIX = "arange({a}.shape[{later}] * 22).reshape(-1, 22)"

ON_THE_SAME_ROWS = [
    f"{_TABLE}.astype(float32) @ (arange((6 + {{n}}) * 12) % 5 - 2.0).reshape(-1, 12)",
    f"tensordot({_WHOLE} * 0.5, {_MATRIX}, ({{later}}, 0))",
    f"cross({_TABLE}[:, :3], [1, {{n}}, -2])",
]
ON_NEW_ROWS = [
    f"({_TABLE} * 1.0).T @ {_TABLE}",
    f'einsum("ni,nj->ji", {_TABLE}[{{mask}}] * 0.25, {_TABLE}[{{mask}}] + 1)',
]
REDUCTIONS = [f"vdot({_WHOLE}, {_WHOLE} + 1)", f"trace({_TABLE}, {{n}} - 3)"]
