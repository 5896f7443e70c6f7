"""Measures how the time of a job grows with the number of values that its planning needs.

Each value is a size that the data decide, and takes one pass over 100 rows. The values are either
independent, or a chain in which each is computed from the one before. Time should grow in
proportion to their number.

    bench/run.py overhead.planning --riffle build/riffle
"""

import json
import sys
from functools import partial
from pathlib import Path

from common import make_parser, require, run, temporary_folder
from common.timing import Timing, measure, show, show_heading, verdict

INPUT = 'create(param("output"))["x"] = arange(100)\n'
JOB = """x = open(param("input"))["x"]
value, total = 0, 0
for i in range(param("values", 0)):
    value = {}
    total += len(range(value))
print(total=total)
"""
# Each kind's expression, and the value that it has in turn i.
KINDS = {
    "independent": ("max(x + i)", lambda i: 99 + i),
    "chained": ("max(x + value)", lambda i: 99 * (i + 1)),
}
MOST_GROWTH = 1.5  # of the time for each value, from the fewest values to the most


def time_job(command: list[str], kind: str, count: int, report: Path, repeats: int) -> Timing:
    command = [*command, f"values={count}"]
    total = json.loads(run([*command, "--report", str(report)]))["total"]
    passes = len(json.loads(report.read_text())["passes"])
    require(total == sum(map(KINDS[kind][1], range(count))), f"{count} {kind} values gave {total}")
    require(passes == count, f"{count} {kind} values took {passes} passes")
    return measure(f"{count:,} {kind} values", partial(run, command), None, repeats)


def main() -> None:
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument(
        "--values", type=int, nargs="+", default=[512, 1024, 2048, 4096], help="how many, rising"
    )
    parser.add_argument("--repeats", type=int, default=5, help="default: %(default)s")
    options = parser.parse_args()

    all_linear = True
    show_heading("/ fewest")
    with temporary_folder(options.dir) as folder:
        job, source, report = folder / "job.rf", folder / "in.h5", folder / "report.json"
        riffle = [options.riffle, "run", str(job), "--device", "cpu", "--quiet", "--json"]
        job.write_text(INPUT)
        run([*riffle, f"output={source}"])
        for kind, (expression, _) in KINDS.items():
            job.write_text(JOB.format(expression))
            timings = [
                time_job([*riffle, f"input={source}"], kind, count, report, options.repeats)
                for count in options.values
            ]
            each = [t.median / count for t, count in zip(timings, options.values, strict=True)]
            for timing, seconds in zip(timings, each, strict=True):
                show(timing, timings[0], f"{seconds * 1e6:.0f} us for each")
            is_linear = each[-1] <= MOST_GROWTH * each[0]
            print(verdict("linear growth", is_linear))
            all_linear &= is_linear
    sys.exit(0 if all_linear else 1)
