"""Principal component analysis of a table that need not fit in memory.

python pca.py features.h5 reduced.h5
"""

import sys

import numpy as np

import riffle as rf

COMPONENTS = 32

source, output = sys.argv[1:]
x = rf.open(source)["x"][:].astype(np.float64)
mean, covariance = rf.compute(np.mean(x, axis=0), np.cov(x, rowvar=False))

variances, axes = np.linalg.eigh(covariance)  # small, so NumPy does it
variances, axes = variances[::-1][:COMPONENTS], axes[:, ::-1][:, :COMPONENTS]
axes *= np.sign(axes[abs(axes).argmax(axis=0), range(axes.shape[1])])  # either sign would do

with rf.create(output) as out:
    out["scores"] = (x @ axes - mean @ axes).astype(np.float32)
    out["mean"], out["components"], out["variances"] = mean, axes.T, variances
