"""Writes a small data set for train.py: python make_data.py points.h5"""

import sys

import riffle as rf

ROWS, FEATURES, CLASSES = 20_000, 64, 10

rng = rf.default_rng(0)
label = rng.integers(0, CLASSES, ROWS)
centres = rng.normal(size=(CLASSES, FEATURES))
with rf.create(sys.argv[1]) as out:
    out["x"] = (100 + 10 * centres[label] + 30 * rng.normal(size=(ROWS, FEATURES))).astype("f4")
    out["label"] = rf.where(rng.random(ROWS) < 0.1, -1, label)  # some rows have none
