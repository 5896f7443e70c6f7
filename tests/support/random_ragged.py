"""Ragged arrays, for random jobs. See random_statements.py."""

from dataclasses import replace

from random_statements import STREAMING

# The second has few rows, and one of them may hold nearly all the values.
_LENGTHS = ["bincount({key})", "bincount(minimum({column}.astype(int64) % 40, {n}), minlength=7)"]


def _in_each_way(*templates):
    """RA, RB and RC stand for the values of {a}, {b} and {column}, cut into the same rows."""
    for template in templates:
        for lengths in _LENGTHS:
            text = template.replace("LENGTHS", lengths)
            for name, field in ("RA", "{a}"), ("RB", "{b}"), ("RC", "{column}"):
                text = text.replace(name, f"ragged({field}, lengths={lengths})")
            yield text


RAGGED = replace(
    STREAMING,
    on_the_same_rows=[
        *STREAMING.on_the_same_rows[::6],
        *_in_each_way(
            "(RC * LENGTHS).values",
            "where(RA > RB, RA, {scalar}).values",
            "{scan}(RA, axis=1).values",
            "sort(RC, axis=1).values",
            "RA[argsort(RC, axis=1)].values",
            "RA[:, ::-1].values",
            "RA[argsort(LENGTHS)].values",
        ),
    ],
    on_new_rows=[
        *STREAMING.on_new_rows[::4],
        *_in_each_way(
            "{total}(RA, axis=1)",
            "{extreme}(RA[LENGTHS > 0], axis=1)",
            "RA[RC > {scalar}].offsets",
            "RA[LENGTHS % {n} == 0].values",
            "RA[{n}::{n}, -{n}:].values",
            "RA[LENGTHS > {n}, {n}]",
            "RA[:, 1:{n}].pad({n})",
            "concatenate([RA, RB[:, :{n}]], axis=1).values",
            "concatenate([RA[::-1], RB]).lengths",
            "hash64(RA, seed={n})",
        ),
    ],
    reductions=[*STREAMING.reductions, *_in_each_way("{total}(RA)")],
)
