"""join() and take(mode="fill"), on Python's own numbers, which compare exactly."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np

from .files import encoded


def _values(key):
    """None stands for NaN and NaT."""
    key = np.asarray(key)
    if key.dtype.kind in "OSUT":
        return np.asarray(encoded(key)).tolist()
    if key.dtype.kind in "Mm":
        ticks = key.astype(f"{key.dtype.kind}8[ns]").view(np.int64).tolist()
        return [None if t == -(2**63) else t for t in ticks]
    return [value if value == value else None for value in key.tolist()]


def _columns(side):
    if isinstance(side, tuple):
        return [column for key in side for column in _columns(key)]
    side = np.asarray(side)
    return _columns(tuple(side[name] for name in side.dtype.names)) if side.dtype.names else [side]


def _rows(side):
    return list(zip(*map(_values, _columns(side)), strict=True))


def _equal_pairs(left, right, how):
    rows_of = defaultdict(list)
    for j, key in enumerate(right):
        rows_of[key].append(j)
    pairs = []
    for i, key in enumerate(left):
        partners = rows_of.get(key, [])
        if not partners and how in ("left", "outer", "anti"):
            pairs.append((i, len(right)))
        if how != "anti":
            pairs += [(i, j) for j in (partners[:1] if how == "semi" else partners)]
    if how in ("right", "outer"):
        present = set(left)
        pairs += [(len(left), j) for j, key in enumerate(right) if key not in present]
    return pairs


def _asof_pairs(left, right, as_distance, tolerance, direction, exact):
    lines = defaultdict(list)
    for j, (*by, time) in enumerate(right):
        if time is not None:
            lines[tuple(by)].append((time, j))
    for line in lines.values():
        line.sort()
    pairs = []
    for i, (*by, time) in enumerate(left):
        line = lines[tuple(by)] if time is not None else []
        before = (bisect_right if exact else bisect_left)(line, time, key=lambda row: row[0])
        after = (bisect_left if exact else bisect_right)(line, time, key=lambda row: row[0])
        near = line[before - 1 : before] if direction != "forward" else []
        near += line[after : after + 1] if direction != "backward" else []
        near = [(0 if t == time else as_distance(abs(t - time)), j) for t, j in near]
        near = [row for row in near if tolerance is None or row[0] <= as_distance(tolerance)]
        pairs.append((i, min(near, key=lambda row: row[0])[1] if near else len(right)))
    return pairs


def join(left, right, how="inner", tolerance=None, direction="backward", allow_exact_matches=True):
    if how == "asof":
        times = [_columns(side)[-1].dtype for side in (left, right)]
        is_real = any(dtype.kind == "f" for dtype in times)
        as_distance = np.result_type(*times, np.float32).type if is_real else lambda d: d
        if tolerance is not None:
            tolerance = _values([tolerance])[0]
        with np.errstate(over="ignore"):
            pairs = _asof_pairs(
                _rows(left), _rows(right), as_distance, tolerance, direction, allow_exact_matches
            )
    else:
        pairs = _equal_pairs(_rows(left), _rows(right), how)
    i, j = np.array(pairs, np.int64).reshape(-1, 2).T
    return i.copy(), j.copy()


def take_or_fill(x, indices, axis, fill_value):
    """For numbers and strings."""
    x, indices = np.asarray(x), np.asarray(indices)
    if x.dtype.kind in "OSUT":
        fill = np.asarray(fill_value or "").astype("S" if x.dtype.kind == "S" else x.dtype)
    else:
        fill = np.asarray(np.nan if fill_value is None else fill_value)
        if x.dtype.kind == "f" or fill % 1 == 0:
            fill = fill.astype(x.dtype)
    length = x.shape[axis]
    fills = np.broadcast_to(fill, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))
    inside = (indices >= -length) & (indices < length)
    places = np.where(inside, indices.astype(np.int64) % max(length, 1), length)
    return np.take(np.concatenate([x, fills], axis), places, axis)


JOINS = {"join": join}
