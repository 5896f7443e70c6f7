"""Each rank's own rows, in and out, and arrays that are persisted across ranks."""

import pytest

from harness import AS_SEPARATE_HOSTS
from launchers import run_script

SCRIPT = """
    device = os.environ["RIFFLE_DEVICE"]
    xp = __import__("cupy") if device == "cuda" else np
    whole = np.random.default_rng(0).random((200_000, 3))
    ends = [0, 150_000, 150_000, 200_000]
    mine = xp.array(whole[ends[rf.rank()] : ends[rf.rank() + 1]])
    x = rf.asarray(mine, own_rows=True)
    assert x.shape == whole.shape

    want = whole[whole[:, 0] > 0.5]
    with rf.configure(batch_rows=30_000):
        kept = x[x[:, 0] > 0.5].persist()
    mine[...] = 0
    assert float(x.max()) == 0 and float(kept.max()) == want.max()

    picks = np.array([90_000, 5, 40_000])
    for use in lambda y: y, lambda y: y[::-3], lambda y: y[picks], lambda y: np.sort(y[:, 1]):
        assert np.array_equal(use(kept).compute(), use(want))
    (share,) = rf.compute(kept, device=device, own_rows=True)
    assert np.array_equal(np.asarray(share), np.array_split(want, 3)[rf.rank()])
    assert np.array_equal(rf.asarray(share, own_rows=True).compute(), want)

    column = rf.asarray(np.full((rf.rank() + 1, 2), rf.rank())[:, 0], own_rows=True)
    backwards = rf.asarray(xp.asarray(whole)[::-1])
    assert column.tolist() == [0, 1, 1, 2, 2, 2]
    assert np.array_equal(backwards.compute(), whole[::-1])

    class FailsOnOne:
        shape, dtype = (100_000,), np.dtype("f4")

        def __getitem__(self, key):
            if rf.rank() == 1:
                raise KeyError("gone")
            return np.ones(key.stop - key.start, "f4")

    try:
        rf.asarray(FailsOnOne()).sum().compute()
    except (KeyError, OSError) as error:
        say(rf.rank(), type(error).__name__, len(kept) == len(want))
"""


@pytest.mark.parametrize(
    ("device", "collectives"),
    [
        ("cpu", "mpi"),
        pytest.param("cuda", "mpi", marks=pytest.mark.gpu),
        pytest.param("cuda", "nccl", marks=pytest.mark.gpu),
    ],
)
def test_own_rows_and_persist(riffle, device, collectives):
    pytest.importorskip("cupy" if device == "cuda" else "riffle")
    env = {"RIFFLE_DEVICE": device, "RIFFLE_COLLECTIVES": collectives}
    inside = AS_SEPARATE_HOSTS if collectives == "nccl" else ()
    printed = run_script(riffle, SCRIPT, 3, env=env, inside=inside).ok().stdout.splitlines()
    assert sorted(printed) == ["0 OSError True", "1 KeyError True", "2 OSError True"]
