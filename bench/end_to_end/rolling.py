"""Rolling means, standard deviations and maxima of an array in memory, beside pandas.

With --device cuda, Riffle's input and results stay on the GPU, as CuPy's arrays. A time is that of
the whole call. Each contestant has run once before, and they take turns.
"""

from functools import partial
from pathlib import Path

import numpy as np

from common import cores, find_package_beside, make_parser, require, save, use_cores
from common.timing import Timing, measure, show, show_heading, verdict
from peers import Array
from peers.with_arrays import library_for

SHORT, LONG = 10, 10_000
MOST_FOR_LONG = 1.5


def with_riffle(rf: Array, xp: Array, x: Array, what: str, window: int, device: str) -> Array:
    (result,) = rf.compute(getattr(rf.rolling(x, window), what)(), device=device)
    if xp is not np:
        xp.cuda.runtime.deviceSynchronize()
    return xp.asarray(result)


def with_pandas(series: Array, what: str, window: int) -> Array:
    return getattr(series.rolling(window), what)().to_numpy()


def main() -> None:
    parser = make_parser(__doc__, default_rows="10000000")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--cores", type=int, help="use only so many; default: all")
    parser.add_argument("--repeats", type=int, default=7, help="default: %(default)s")
    parser.add_argument("--json", type=Path, help="save the times here")
    options = parser.parse_args()
    use_cores(options.cores)
    find_package_beside(options.riffle)
    import pandas

    import riffle as rf

    xp = library_for(options.device)
    rf.configure(device=options.device)
    x = np.random.default_rng(0).standard_normal(options.rows)
    series, placed = pandas.Series(x), xp.asarray(x)
    print(f"{options.rows:,} rows of float64, {cores()} cores")
    show_heading()
    saved: dict[str, list[float]] = {}
    for what in ("mean", "std", "max"):
        medians = {}
        for window in (SHORT, LONG):
            actions = (
                partial(with_riffle, rf, xp, placed, what, window, options.device),
                partial(with_pandas, series, what, window),
            )
            got = actions[0]() if xp is np else actions[0]().get()
            agree = np.allclose(got, actions[1](), rtol=1e-7, atol=1e-9, equal_nan=True)
            require(agree, f"the {what} of {window} rows differs from that of pandas")
            ours, theirs = (
                Timing(f"{name}: {what} of {window:,}", []) for name in ("Riffle", "pandas")
            )
            for _ in range(options.repeats):
                for timing, action in zip((ours, theirs), actions, strict=True):
                    timing.seconds.extend(measure(timing.name, action, None, 1).seconds)
            medians[window] = ours.median
            growth = ours.median / medians[SHORT]
            note = f"; {growth:.2f}x that of {SHORT}; {verdict('1.5x', growth <= MOST_FOR_LONG)}"
            show(ours, ours, f"{ours.median * 1e3:.1f} ms{note if window == LONG else ''}")
            show(theirs, ours, verdict("1x", theirs.median >= ours.median))
            saved |= {ours.name: ours.seconds, theirs.name: theirs.seconds}
    save(options.json, saved)
