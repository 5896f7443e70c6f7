"""Times jobs/standardize.rf on 1, 2, 4 ... ranks, checks their bits, and models far more of them.

On the CPU each rank has one thread. With --device cuda each has a GPU, and --dir must be a folder
that all hosts see. "Passes" leaves out starting MPI, CUDA and NCCL. "Planning" is for the same job
on many tiny files, which it has to examine. A wrong answer exits with 1.

    bench/run.py scaling.ranks --rows 2^28
    bench/run.py scaling.ranks --rows 2^30 --device cuda --ranks 1 2 4 8 --weak
    bench/run.py scaling.ranks --rows 2^30 --device cuda --ranks 1 8 32 --weak --dir /scratch/me \\
        --launcher "srun --mpi=pmix -n {ranks}"
"""

import argparse
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from common import (
    add_launcher_option,
    cores,
    environment,
    gpu_names,
    launched,
    make_parser,
    make_particles,
    require,
    run,
    save,
    standardize_command,
    temporary_folder,
)
from common.answers import other_bits
from common.timing import measure
from scaling import ranks_model

MOST_CPU_RANKS, TINY_ROWS = 16, 1000
Report = dict[str, Any]


def default_ranks(device: str) -> list[int]:
    most = len(gpu_names()) if device == "cuda" else min(cores(), MOST_CPU_RANKS)
    return sorted({max(most, 1), *(2**power for power in range(most.bit_length()))})


def passes_seconds(report: Report) -> float:
    return float(sum(max(rank["seconds"] for rank in one["ranks"]) for one in report["passes"]))


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder, self.env = options, folder, environment(folder)
        self.output, self.answer = folder / "out.h5", folder / "answer.h5"
        self.source, self.source_rows = folder / "particles.h5", 0
        tiny = make_particles(options.riffle, TINY_ROWS, folder / "tiny.h5")
        for index in range(options.files):
            shutil.copy(tiny, folder / f"part{index}.h5")
        self.printed: set[str] = set()

    def planning_seconds(self, ranks: int) -> float:
        parts, trace = self.folder / "part*.h5", self.folder / "trace.json"
        flags = "--device", "cpu", "--threads", "1", "--overwrite", "--trace", str(trace)
        job = standardize_command(self.options.riffle, parts, self.folder / "joined.h5", *flags)
        self.printed.add(run(launched(self.options.launcher, ranks, job), self.env))
        require(len(self.printed) == 1, f"on many files, {self.printed}")
        events = json.loads(trace.read_text())["traceEvents"]
        return float(min(event["dur"] for event in events if event["name"] == "plan") / 1e6)

    def run_job(self, ranks: int) -> tuple[float, Report]:
        options, path = self.options, self.folder / "report.json"
        flags = ["--device", options.device, "--report", str(path)]
        if options.device == "cpu":
            flags += ["--threads", "1"]
        job = standardize_command(options.riffle, self.source, self.output, *flags)
        command = launched(options.launcher, ranks, job)
        seconds = measure("", lambda: run(command, self.env), self.output, 1).median
        report = json.loads(path.read_text())
        require(len(report["ranks"]) == ranks, f"the launcher did not join {ranks} ranks")
        return seconds, report

    def prepare(self, rows: int) -> None:
        """Makes the input, and one rank's answer. That also fills the kernel cache."""
        if rows == self.source_rows:
            return
        self.source.unlink(missing_ok=True)
        self.output.unlink(missing_ok=True)
        make_particles(self.options.riffle, rows, self.source)
        flags = "--device", self.options.device
        run(standardize_command(self.options.riffle, self.source, self.output, *flags), self.env)
        self.output.replace(self.answer)
        self.source_rows = rows

    def time(self, ranks: int) -> tuple[dict[str, Any], Report]:
        """The figures and the report of the median run."""
        self.prepare(self.options.rows * (ranks if self.options.weak else 1))
        runs = [self.run_job(ranks) for _ in range(self.options.repeats)]
        seconds, report = sorted(runs, key=lambda one: passes_seconds(one[1]))[len(runs) // 2]
        wrong = other_bits(self.answer, self.output)
        require(not wrong, f"between 1 and {ranks} ranks, {wrong}")
        leaders = [one["ranks"][0] for one in report["passes"]]
        return {
            "ranks": ranks,
            "rows": self.source_rows,
            "seconds": seconds,
            "passes_seconds": passes_seconds(report),
            "planning_seconds": self.planning_seconds(ranks),
            "rounds": sum(rank["rounds"] for rank in leaders),
            "collective_seconds": sum(rank["stages"]["collective"]["seconds"] for rank in leaders),
            "collectives": report["collectives"],
        }, report


def speed(point: dict[str, Any]) -> float:
    return float(point["rows"] / point["passes_seconds"])


def scale(options: argparse.Namespace, folder: Path) -> None:
    bench, unit = Benchmark(options, folder), "GPUs" if options.device == "cuda" else "CPU ranks"
    print(f"standardize.rf on {options.rows:,} rows{' for each rank' * options.weak}, measured")
    print(
        f"{unit:>9}{'process s':>11}{'passes s':>10}{'speed-up':>10}{'rounds':>8}"
        f"{f'planning {options.files:,} files':>22}  collectives"
    )
    points, reports = [], []
    for ranks in options.ranks:
        point, report = bench.time(ranks)
        points.append(point)
        reports.append(report)
        print(
            f"{ranks:>9}{point['seconds']:>11.3f}{point['passes_seconds']:>10.3f}"
            f"{speed(point) / speed(points[0]):>9.2f}x{point['rounds']:>8}"
            f"{point['planning_seconds']:>20.3f} s"
            f"  {point['collective_seconds']:.3f} s ({point['collectives']})",
            flush=True,
        )
    assumed = ranks_model.Assumptions(options.hop_us * 1e-6, options.storage_gbs * 1e9)
    costs = ranks_model.costs_in(reports[0])
    model = {
        "assumed": asdict(assumed),
        "measured_costs": [asdict(cost) for cost in costs],
        "points": ranks_model.project(costs, assumed),
    }
    ranks_model.show(costs, assumed, unit)
    save(options.json, {"unit": unit, "weak": options.weak, "measured": points, "model": model})


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^26")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--ranks", type=int, nargs="+", help="default: as this host allows")
    parser.add_argument("--weak", action="store_true", help="--rows is for each rank")
    parser.add_argument("--files", type=int, default=2000, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument(
        "--hop-us", type=float, default=5, help="the model's network latency; default: %(default)s"
    )
    parser.add_argument(
        "--storage-gbs",
        type=float,
        default=1000,
        help="the model's shared file system, in GB/s; default: %(default)s",
    )
    parser.add_argument("--json", type=Path, help="save the figures there")
    add_launcher_option(parser)
    options = parser.parse_args()
    options.ranks = sorted(set(options.ranks or default_ranks(options.device)))
    if (
        min(options.repeats, options.files, options.ranks[0], options.hop_us, options.storage_gbs)
        <= 0
    ):
        parser.error("counts, the latency and the bandwidth must be above 0")
    with temporary_folder(options.dir) as folder:
        scale(options, folder)
