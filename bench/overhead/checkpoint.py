"""Measures what checkpoints cost a job that reduces, and how much a resume repeats.

The input is generated, so only the checkpoints touch the disk. A short trial chooses the rows so
that a run lasts about --seconds. Runs with and without checkpoints take turns. Their difference may
be less than the noise, so one more saves 100 times as often. The last is watched for two saves,
killed, and resumed: the most that a kill can lose is the longest time between saves.

    bench/run.py overhead.checkpoint --riffle build/riffle --every 60 --seconds 200
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from common import make_parser, require, run, temporary_folder
from common.timing import Timing, show, show_heading, verdict

JOB = """n = param("rows", 0)
x = default_rng(1).normal(size=n)
out = create(param("output"))
out["peaks"] = max(x, by=arange(n) % 100_000, groups=100_000, initial=-inf)
print(mean=mean(x), std=std(x), least=min(x))
"""
MOST_COST = 0.03
MORE_OFTEN = 100


def timed(command: Sequence[str]) -> tuple[float, str]:
    start = time.perf_counter()
    printed = run(command)
    return time.perf_counter() - start, printed


def choose_rows(command: Sequence[str], seconds: float) -> int:
    rows = 2**22
    while (taken := timed([*command, f"rows={rows}"])[0]) < min(5, seconds / 2):
        rows *= 4
    return int(rows * seconds / taken)


def saved_rows(folder: Path) -> int:
    try:
        found = re.search(r"^space (\d+)", (folder / "riffle.manifest").read_text(), re.M)
    except FileNotFoundError:
        return 0
    return int(found[1]) if found else 0


def kill_after_two_saves(command: Sequence[str], folder: Path) -> float:
    """Returns the longest that the run went without a save."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        saves = {0: time.perf_counter()}
        while len(saves) < 3:
            if process.poll() is not None:
                sys.exit("the run ended before its second save: raise --seconds")
            saves.setdefault(saved_rows(folder), time.perf_counter())
            time.sleep(0.005)
        process.kill()
    return max(later - earlier for earlier, later in pairwise(saves.values()))


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--every", type=float, default=60, help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=200, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--device", default="cpu", help="default: %(default)s")
    options = parser.parse_args()

    with temporary_folder(options.dir) as folder:
        (folder / "job.rf").write_text(JOB)
        plain = [options.riffle, "run", str(folder / "job.rf"), f"output={folder / 'out.h5'}"]
        plain += ["--device", options.device, "--overwrite", "--quiet", "--json"]
        rows = choose_rows(plain, options.seconds)
        plain.append(f"rows={rows}")
        saving = [*plain, "--checkpoint", str(folder / "saved"), "--checkpoint-every"]
        usual, often = [*saving, str(options.every)], [*saving, str(options.every / MORE_OFTEN)]

        turns = [(timed(plain), timed(usual)) for _ in range(options.repeats)]
        frequent = timed(often)
        longest = kill_after_two_saves(usual, folder / "saved")
        rows_saved = saved_rows(folder / "saved")
        resumed = timed([*usual, "--report", str(folder / "report.json")])
        passes = json.loads((folder / "report.json").read_text())["passes"]

    runs = [*(one for turn in turns for one in turn), frequent, resumed]
    require(len({printed for _, printed in runs}) == 1, "the runs printed different values")
    base = Timing("no checkpoints", [turn[0][0] for turn in turns])
    saved = Timing(f"a checkpoint every {options.every:g} s", [turn[1][0] for turn in turns])
    is_cheap = saved.median < (1 + MOST_COST) * base.median
    rows_resumed = passes[0]["ranks"][0]["rows"]
    require(rows_resumed == rows - rows_saved, f"the resume went over {rows_resumed:,} rows")

    print(f"mean, std, min and 100,000 maxima of {rows:,} draws on {options.device}")
    show_heading("/ none")
    show(base)
    show(saved, base, verdict("under 1.03x", is_cheap))
    show(Timing(f"a checkpoint every {options.every / MORE_OFTEN:g} s", [frequent[0]]), base)
    print(f"killed with {rows_saved:,} rows saved; the resume did the rest in {resumed[0]:.1f} s")
    is_timely = longest <= options.every
    print(f"longest without a save: {longest:.2f} s ", verdict("at most one interval", is_timely))
    sys.exit(0 if is_cheap and is_timely else 1)
