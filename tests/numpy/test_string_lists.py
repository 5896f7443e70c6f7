"""The strings of an array, used one by one while a job is planned."""

import h5py
import numpy as np
import pytest

NAMES = [f"episode_{i:05d}_{'µ' * (i % 7)}" for i in range(20_000)]


@pytest.mark.parametrize("ranks", [1, 2])
def test_many_names_take_few_passes(riffle, ranks):
    riffle.write(
        "in.h5",
        names=np.array(NAMES, h5py.string_dtype()),
        grid=np.array(NAMES[:1500], h5py.string_dtype()).reshape(500, 3),
    )
    job = """
src = open("in.h5")
d = src["names"]
looped = [name for name in d]
late = d[strings.endswith(d, "µµ")]
print(looped=looped, listed=d.tolist(), grid=src["grid"].tolist())
print(picked=[d[i] for i in range(-1, -20000, -997)], late=[late[0], late[-1]])
print(found=sum(isin(d, d[100:5100])), one=src["grid"][499, 2], has=looped[-1] in d.tolist())
"""
    result = riffle.run(job, ranks=ranks).ok()
    late = [name for name in NAMES if name.endswith("µµ")]
    assert result.printed == {
        "looped": NAMES,
        "listed": NAMES,
        "grid": np.reshape(NAMES[:1500], (500, 3)).tolist(),
        "picked": NAMES[:-20000:-997],
        "late": [late[0], late[-1]],
        "found": 5000,
        "one": NAMES[1499],
        "has": True,
    }
    assert len(result.report["passes"]) < 20
