"""Scans with reset=, beyond cases/segmented_scans.rf: hard sums, overflow and wrong flags."""

import numpy as np
import pytest

from inputs import Input
from setups import Setup, as_params, check_job, cuda_setup

OPEN = 'src, out = open("in.h5"), create("out.h5")\n'
SETUPS = as_params(Setup(ranks=3, batch_rows=7), Setup(device="cuda", batch_rows=150))


@pytest.mark.parametrize("setup", SETUPS)
def test_hard_sums_do_not_leak_past_a_reset(riffle, setup):
    names = "spread", "cancelling", "overflowing", "ties", "infinities"
    job = OPEN + 'flags = (src["unit"] < 0.03).astype(uint8) * 2\n'
    job += "".join(f'out["{name}"] = cumsum(src["{name}"], reset=flags)\n' for name in names)
    job += 'out["exclusive"] = cumsum(src["infinities"], 0, exclusive=True, reset=flags)\n'
    Input(700, "float64", 2).write(riffle.folder / "in.h5", job)
    check_job(riffle, job, [Setup(), setup])


@pytest.mark.parametrize("setup", [*SETUPS, *as_params(Setup(), cuda_setup(2, rows=450))])
def test_overflow_is_judged_within_a_segment(riffle, setup):
    """Three terms overflow, and an exclusive sum of three rows shows two at most."""
    row = np.arange(450)
    riffle.write("in.h5", row=row, i8=np.full(450, -(2**62)), i1=np.full(450, 60, "i1"))
    start = OPEN + 'row, i8, i1 = src["row"], src["i8"], src["i1"]\n'
    fitting = """
out["pairs"] = cumsum(i8, reset=row % 2 == 0)
out["i8"] = cumsum(i8, reset=row % 3 == 0, exclusive=True)
out["i1"] = cumsum(i1, dtype=int8, reset=row % 3 == 0, exclusive=True)
out["u8"] = cumsum(i8.astype(uint64), reset=row % 2 == 0, exclusive=True)
"""
    check_job(riffle, start + fitting, [setup])
    (riffle.folder / "out.h5").unlink(missing_ok=True)
    # Row 105 starts a batch of 7, and row 150 one of 150.
    long = 105 if setup.device == "cpu" else 150
    for call, at in [
        ("i8, reset=(row % 2 == 0) & (row != 150)", 150),
        (f"i8, reset=(row % 3 == 0) & (row != {long}), exclusive=True", long),
        (f"i1, dtype=int8, reset=(row % 3 == 0) & (row != {long}), exclusive=True", long),
    ]:
        setup.run(riffle, f'{start}out["y"] = cumsum({call})').fails(1, "overflows", f"row {at};")


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        ("cumsum(x, axis=1, reset=x[:, 0] > 0)", "axis=0"),
        ("cummax(x, reset=x > 0)", "one flag for each row"),
        ("cumsum(x, reset=True)", "one flag for each row"),
        ("cumsum(x, reset=[True, False])", "length"),
    ],
)
def test_wrong_flags(riffle, call, phrase):
    result = riffle.run(f"x = ones((5, 3))\nprint(y={call})")
    assert result.code != 0 and phrase in result.stderr, str(result)
