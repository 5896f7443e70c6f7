"""jobs/standardize.rf as a script: standardizes the radii of the particles above an energy cut.

python standardize.py particles.h5 clean.h5
mpirun -n 8 python standardize.py 'snap.*.h5' clean.h5
"""

import sys

import numpy as np

import riffle as rf

src = rf.open(sys.argv[1])
pos, e = src["particles/pos"], src["particles/energy"]

keep = (e > 1.0) & np.isfinite(e)
r = np.sqrt(np.sum(pos * pos, axis=1))[keep]

with rf.create(sys.argv[2]) as out:
    out["z"] = (r - r.mean()) / r.std()
    out["cum_e"] = np.cumsum(e[keep])
    out["hist"], out["edges"] = np.histogram(r, bins=64, range=(0, 5))

print("kept {}, mean radius {:.7f}".format(*rf.compute(np.count_nonzero(keep), r.mean())))
