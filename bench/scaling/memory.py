"""Measures the peak resident memory of jobs/standardize.rf on data far larger than its budget.

The kernel reports the figure when the process ends. Every row passes the cut, so the rows kept
between passes must go to scratch. Exits with 1 if the peak is not under the budget + 100 MiB.
With --generated, it compares the peaks of a job on that many generated rows and on 8 times more.

    bench/run.py scaling.memory --riffle build/riffle --rows 2^27
    bench/run.py scaling.memory --riffle build/riffle --generated --rows 2^30
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence

from common import (
    INPUT_BYTES_PER_ROW,
    make_parser,
    make_particles,
    require,
    standardize_command,
    temporary_folder,
)
from common.timing import verdict

MIB = 2**20
ALLOWANCE_MIB = 100
KEPT_BYTES_PER_ROW = 4  # the radius, at the least
MORE_ROWS, SAME_WITHIN_MIB = 8, 4
GENERATED_JOB = """i = arange(param("rows", 0))
kept = i[i % 4 == 0]
print(last=max(cumsum(kept % 8 + 1)), mean=mean(kept))
"""


def run_measured(command: Sequence[str]) -> tuple[str, float]:
    """What it printed, and its peak in MiB. That counts this process's, so import little here."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        sys.exit(f"exit status {process.returncode} from {shlex.join(command)}")
    return printed, usage.ru_maxrss / 1024


def compare_generated(options: argparse.Namespace) -> None:
    peaks = []
    with temporary_folder(options.dir) as folder:
        job = folder / "job.rf"
        job.write_text(GENERATED_JOB)
        for rows in options.rows, MORE_ROWS * options.rows:
            flags = f"rows={rows}", "--device", "cpu", "--quiet", "--json"
            printed, peak = run_measured([options.riffle, "run", str(job), *flags])
            kept = len(range(0, rows, 4))
            expected = {"last": kept + 4 * (kept // 2), "mean": 2 * (kept - 1)}
            require(json.loads(printed) == expected, f"{printed} on {rows} rows")
            print(f"{rows:>14,} generated rows: {peak:.1f} MiB resident at the peak", flush=True)
            peaks.append(peak)
    print(verdict(f"the same within {SAME_WITHIN_MIB} MiB", peaks[1] <= peaks[0] + SAME_WITHIN_MIB))


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^27")
    parser.add_argument("--budget", type=int, default=128, help="in MiB; default: %(default)s")
    parser.add_argument("--generated", action="store_true", help="see above")
    options = parser.parse_args()
    if options.generated:
        compare_generated(options)
        return
    limit = options.budget + ALLOWANCE_MIB
    kept_mib = options.rows * KEPT_BYTES_PER_ROW / MIB
    if kept_mib <= limit:
        parser.error(f"the kept rows would fit in {limit} MiB, which proves nothing: add rows")

    with temporary_folder(options.dir) as folder:
        source = make_particles(options.riffle, options.rows, folder / "particles.h5")
        flags = "--device", "cpu", "--memory", f"{options.budget}M", "--scratch", str(folder)
        printed, peak = run_measured(
            standardize_command(options.riffle, source, folder / "out.h5", "cut=-100.0", *flags)
        )
    if json.loads(printed)["kept"] != options.rows:
        sys.exit(f"wrong answer: {options.rows} rows should be kept, but Riffle says {printed}")

    print(f"standardize.rf on {options.rows:,} rows, all kept, with --memory {options.budget}M")
    print(f"input          {options.rows * INPUT_BYTES_PER_ROW / MIB:7.0f} MiB")
    print(f"kept radii     {kept_mib:7.0f} MiB")
    print(f"peak resident  {peak:7.0f} MiB  target under {limit}:", end=" ")
    print("met" if peak < limit else "MISSED")
    sys.exit(0 if peak < limit else 1)
