#!/usr/bin/env python3
"""Measures the peak resident memory of jobs/standardize.rf on data far larger than its budget.

The kernel reports the figure when the process ends. Every row passes the cut, so the rows kept
between passes must go to scratch. Exits with 1 if the peak is not under the budget + 100 MiB.

    bench/memory.py --riffle build/riffle --rows 2^27
"""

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
    standardize_command,
    temporary_folder,
)

MIB = 2**20
ALLOWANCE_MIB = 100
KEPT_BYTES_PER_ROW = 4  # the radius, at the least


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


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^27")
    parser.add_argument("--budget", type=int, default=128, help="in MiB; default: %(default)s")
    options = parser.parse_args()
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


if __name__ == "__main__":
    main()
