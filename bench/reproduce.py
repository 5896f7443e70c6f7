#!/usr/bin/env python3
"""Runs every benchmark of docs/performance.md that this machine can, and draws the plots.

It leaves results.json and the plots in --out. The results have the machine, and each benchmark's
command, printed table and figures. Those of benchmarks that are not run again stay. If one fails
the rest still run, and this exits with 1. With a GPU it needs 35 GB of disk and 64 GB of memory.

    bench/reproduce.py
    bench/reproduce.py --only example example-compressed
    bench/reproduce.py --small
"""

import argparse
import csv
import importlib.metadata
import importlib.util
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import cores, gpu_names, make_parser, run, save, temporary_folder

HERE = Path(__file__).resolve().parent
PACKAGES = (
    "numpy",
    "h5py",
    "mpi4py",
    "dask",
    "heat",
    "torch",
    "cupy",
    "duckdb",
    "polars",
    "pyarrow",
    "tensorstore",
    "xarray",
    "zarr",
)


@dataclass(frozen=True)
class Step:
    program: str  # a name for run.py, or a program beside riffle
    arguments: str = ""
    small: str = ""  # more arguments, for --small
    needs_gpu: bool = False
    saves: str = ""  # "json" or "csv", if it has that option


def steps_for(has_gpu: bool) -> dict[str, Step]:
    def example(arguments: str) -> Step:
        return Step("end_to_end.example", arguments, "--rows 2^21 --repeats 1", saves="json")

    def ranks(arguments: str, needs_gpu: bool = False) -> Step:
        return Step(
            "scaling.ranks",
            arguments,
            "--rows 2^22 --files 50 --repeats 1",
            needs_gpu,
            saves="json",
        )

    on_gpu = "--device cuda --rows"
    return {
        "example": example(f"{on_gpu} 2^30" if has_gpu else "--rows 2^26"),
        "example-compressed": example(
            f"--compressed {on_gpu} 2^30" if has_gpu else "--compressed --rows 2^24"
        ),
        "example-2-cores": example("--rows 2^26 --cores 2 --peers numpy-tuned numpy"),
        "in-memory": Step(
            "end_to_end.in_memory", "--cores 2", "--rows 2^21 --repeats 1", saves="json"
        ),
        "in-memory-gpu": Step(
            "end_to_end.in_memory", f"{on_gpu} 2^28", "--rows 2^21 --repeats 1", True, "json"
        ),
        "products": Step("end_to_end.products", "--cores 2", "--rows 2^10 --repeats 1"),
        "products-gpu": Step(
            "end_to_end.products", f"{on_gpu} 2^20", "--rows 2^12 --repeats 1", True
        ),
        "rolling": Step("end_to_end.rolling", "--cores 2", "--rows 2^16 --repeats 1", saves="json"),
        "parquet": Step("end_to_end.parquet", small="--rows 2^16 --repeats 1", saves="json"),
        "rolling-gpu": Step(
            "end_to_end.rolling", f"{on_gpu} 2^26", "--rows 2^16 --repeats 1", True, "json"
        ),
        "kernels": Step("bench_kernels", needs_gpu=True, saves="csv"),
        "ladders": Step("bench_ladder", needs_gpu=True, saves="csv"),
        "ranks": ranks("--rows 2^28" if cores() >= 8 else "--rows 2^26"),
        "ranks-gpu": ranks(f"{on_gpu} 2^28 --weak", needs_gpu=True),
        "operators": Step("end_to_end.operators", small="--rows 2^20 --repeats 1"),
        "operators-gpu": Step(
            "end_to_end.operators", f"{on_gpu} 2^28", "--rows 2^20 --repeats 1", True
        ),
        "shuffle": Step(
            "end_to_end.shuffle", small="--only within --rows 2^16 --keys 2^18 --repeats 1"
        ),
        "long-string": Step("end_to_end.long_string", small="--rows 1000 --repeats 1"),
        "jobs": Step("end_to_end.jobs", "--cores 2", "--scale 0.02 --repeats 1"),
        "db-benchmark": Step(
            "end_to_end.db_benchmark",
            "--device cuda cpu" if has_gpu else "--rows 10^7",
            "--rows 10^6 --repeats 1",
            saves="json",
        ),
        "batches": Step("end_to_end.batches", small="--rows 2^14 --repeats 1 --seconds 0.2"),
        "write-gzip": Step("end_to_end.write_gzip", small="--rows 2^19 --repeats 1"),
        "rechunk": Step("end_to_end.rechunk", small="--frames 40 --repeats 1"),
        "zarr": Step("end_to_end.zarr_stores", small="--frames 64 --repeats 1"),
        "memory": Step("scaling.memory", small="--rows 2^25 --budget 16"),
        "tall-chunks": Step(
            "scaling.tall_chunks", small="--budget 16 --times 1000 --chunk 1000 10 10 --repeats 1"
        ),
        "small-boxes": Step("scaling.small_boxes", small="--shape 400 60 80 --repeats 3"),
        "memory-generated": Step("scaling.memory", "--generated --rows 2^30", "--rows 2^22"),
        "checkpoint": Step(
            "overhead.checkpoint",
            "--every 10 --seconds 32 --repeats 5",
            "--every 1 --seconds 4 --repeats 1",
        ),
        "planning": Step("overhead.planning", small="--values 32 64 --repeats 1"),
        "python": Step("overhead.python", f"{on_gpu} 2^30" * has_gpu, "--rows 2^21 --repeats 1"),
        "small-computations": Step("bench_small_computations"),
        "many-datasets": Step(
            "scaling.many_datasets", "--grow-python", "--datasets 200 --repeats 1"
        ),
        "chunks-and-files": Step(
            "scaling.chunks_and_files", small="--chunks 200 --files 10 --repeats 1"
        ),
    }


def describe_machine(riffle: str) -> dict[str, Any]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    distributions = importlib.metadata.packages_distributions()
    return {
        "date": time.strftime("%Y-%m-%d"),
        "riffle": run([riffle, "--version"]).strip(),
        "system": platform.platform(),
        "cpu": model[1] if model else platform.machine(),
        "cores": cores(),
        "memory_bytes": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        "gpus": gpu_names(),
        "packages": {
            name: importlib.metadata.version(distributions[name][0])
            for name in PACKAGES
            if name in distributions
        },
    }


def read_figures(path: Path) -> Any:
    with path.open() as file:
        return list(csv.DictReader(file)) if path.suffix == ".csv" else json.load(file)


def run_step(step: Step, options: argparse.Namespace, has_gpu: bool) -> dict[str, Any]:
    is_script = "." in step.program
    program = HERE / "run.py" if is_script else Path(options.riffle).with_name(step.program)
    if step.needs_gpu and not has_gpu:
        return {"status": "skipped: no GPU"}
    if not program.exists():
        return {"status": f"skipped: no {program}; configure with -DRIFFLE_BENCH=ON"}
    arguments = shlex.split(f"{step.arguments} {step.small * options.small}")
    with temporary_folder(options.dir) as folder:
        command, figures = [str(program.resolve()), *arguments], folder / f"figures.{step.saves}"
        if is_script:
            command = [sys.executable, "-u", str(program), step.program, *arguments]
            command += ["--riffle", options.riffle, "--dir", str(folder)]
        if step.saves:
            command += [f"--{step.saves}", str(figures)]
        start, printed = time.perf_counter(), []
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, cwd=None if is_script else folder
        ) as process:
            for line in process.stdout or ():
                print(line, end="", flush=True)
                printed.append(line.rstrip())
        return {
            "status": f"failed: exit status {process.returncode}" if process.returncode else "done",
            "command": shlex.join(["bench/run.py"] * is_script + [step.program, *arguments]),
            "seconds": round(time.perf_counter() - start, 1),
            "printed": printed,
            "figures": read_figures(figures) if figures.exists() else None,
        }


def main() -> None:
    has_gpu = bool(gpu_names())
    steps = steps_for(has_gpu)
    parser = make_parser(__doc__, default_rows=None)
    parser.add_argument("--out", type=Path, default="build/results", help="default: %(default)s")
    parser.add_argument("--only", nargs="+", choices=steps, metavar="NAME", help=", ".join(steps))
    parser.add_argument("--small", action="store_true", help="a trial, whose figures mean little")
    options = parser.parse_args()
    machine, path = describe_machine(options.riffle), options.out / "results.json"
    options.out.mkdir(parents=True, exist_ok=True)
    results = json.loads(path.read_text()) if path.exists() else {}
    chosen = options.only or list(steps)
    for name in chosen:
        print(f"\n== {name}", flush=True)
        results[name] = run_step(steps[name], options, has_gpu) | {"machine": machine}
        save(path, results)

    print(f"\n== {path}")
    for name in chosen:
        missed = sum("MISSE" in line for line in results[name].get("printed", []))
        print(f"{name:<20}{results[name]['status']}" + f"; targets missed: {missed}" * bool(missed))
    if importlib.util.find_spec("matplotlib"):
        print(run([sys.executable, str(HERE / "plots.py"), str(path)]), end="")
    else:
        print("plots skipped: needs matplotlib")
    sys.exit(any(results[name]["status"].startswith("failed") for name in chosen))


if __name__ == "__main__":
    main()
