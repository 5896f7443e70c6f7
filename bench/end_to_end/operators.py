"""Reductions, medians, draws, gathers and scatters, beside NumPy or CuPy.

On the CPU, both sides read their input from a file and write their result to one. Riffle is timed
as a whole process, and NumPy without its start. On a GPU, only the work on resident data is timed:
Riffle takes its input as one batch, and its time is the `compute` stage of its report.
"""

import argparse
import importlib
import json
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from common import make_parser, require, run, temporary_folder
from common.timing import measure, verdict

ROW = 128  # float32, so 512 bytes


@dataclass(frozen=True)
class Input:
    """Standard-normal float32, or with `below`, int32 from 0 up to that."""

    shape: tuple[int, ...]
    below: int = 0


@dataclass(frozen=True)
class Case:
    name: str
    inputs: Mapping[str, Input]
    expression: str
    peer: Callable[..., Any]  # takes the array module, and the inputs by name
    targets: Mapping[str, float]  # by device; a case runs only where it has one
    is_random: bool = False
    lines: tuple[str, ...] = ()  # of the job, before the expression


def product(name: str, shape: tuple[int, ...], axis: int | tuple[int, ...]) -> Case:
    return Case(
        f"sum(a * b, axis={axis}), {name}",
        {"a": Input(shape), "b": Input(shape)},
        f"sum(a * b, axis={axis})",
        lambda xp, a, b: xp.sum(a * b, axis=axis),
        {"cuda": 1.5, "cpu": 2},
    )


def grouped(n: int, groups: int) -> list[Case]:
    inputs = {"a": Input((n,)), "key": Input((n,), groups)}
    return [
        Case(
            f"sum, {groups:,} groups",
            inputs,
            f"sum(a, by=key, groups={groups})",
            lambda xp, a, key: xp.bincount(key, weights=a, minlength=groups),
            {"cuda": 0.5},
        ),
        Case(
            f"mean, {groups:,} groups",
            inputs,
            f"mean(a, by=key, groups={groups})",
            lambda xp, a, key: xp.bincount(key, a, groups) / xp.bincount(key, None, groups),
            {"cpu": 2},
        ),
    ]


def added(xp: Any, base: Any, index: Any, rows: Any) -> Any:
    result = base.copy()
    xp.add.at(result, index, rows)
    return result


def standardized(xp: Any, pos: Any, e: Any) -> Any:
    keep = (e > 1) & xp.isfinite(e)
    r = xp.sqrt(xp.sum(pos * pos, axis=1))[keep]
    xp.cumsum(e[keep])
    xp.histogram(r, bins=64, range=(0, 5))
    return (r - r.mean()) / r.std()


def example(n: int) -> Case:
    return Case(
        "the example job's kernels",
        {"pos": Input((n, 3)), "e": Input((n,))},
        "(r - mean(r)) / std(r)",
        standardized,
        {"cuda": 4},
        lines=(
            "keep = (e > 1) & isfinite(e)",
            "r = sqrt(sum(pos * pos, axis=1))[keep]",
            "out['cum_e'], out['hist'] = cumsum(e[keep]), histogram(r, bins=64, range=(0, 5))[0]",
        ),
    )


def cases(n: int) -> list[Case]:
    found = []
    for width in 3, 768, 10**6:
        found += [product(f"rows of {width:,}", (n // width, width), axis) for axis in (0, 1)]
    found += [product("rows of 32 x 96", (n // 3072, 32, 96), axis) for axis in ((0, 2), 1)]
    found += grouped(n, 1000) + grouped(n, 10**6)
    rows, table_rows = n // ROW, n // ROW // 8
    table, index = Input((table_rows, ROW)), Input((rows,), table_rows)
    return [
        example(n),
        *found,
        Case(
            "median",
            {"a": Input((n,))},
            "median(a)",
            lambda xp, a: xp.median(a),
            {"cuda": 3, "cpu": 2},
        ),
        Case(
            "normal float32 draws",
            {},
            f"default_rng(1).standard_normal({n}, dtype=float32)",
            lambda xp: xp.random.default_rng(1).standard_normal(n, dtype=xp.float32),
            {"cpu": 2},
            is_random=True,
        ),
        Case(
            "gather of 512-byte rows",
            {"base": table, "index": index},
            "base[index]",
            lambda xp, base, index: base[index],
            {"cuda": 1},
        ),
        Case(
            "scatter-add of 512-byte rows",
            {"base": table, "index": index, "rows": Input((rows, ROW))},
            "add_rows(base, index, rows)",
            added,
            {"cuda": 0.4},
        ),
    ]


def make_input(riffle: str, folder: Path, name: str, wanted: Input) -> Path:
    """One file for each name and kind, which cases share."""
    path = folder / f"{name}-{'x'.join(map(str, wanted.shape))}-{wanted.below}.h5"
    if not path.exists():
        for stale in folder.glob(f"{name}-*.h5"):
            stale.unlink()
        draw = f"standard_normal({wanted.shape}, dtype=float32)"
        if wanted.below:
            draw = f"integers(0, {wanted.below}, {wanted.shape}, dtype=int32)"
        job = folder / "input.rf"
        job.write_text(f"create(param('path'))['x'] = default_rng({list(name.encode())}).{draw}")
        run([riffle, "run", str(job), f"path={path}", "--device", "cpu", "--quiet", "--no-sync"])
    return path


def read(path: Path) -> Any:
    with h5py.File(path) as file:
        return file["x"][()]


def time_on_cpu(
    case: Case, paths: Mapping[str, Path], command: list[str], output: Path, repeats: int
) -> tuple[float, float, Any]:
    theirs = output.with_name("peer.h5")

    def peer() -> None:
        with h5py.File(theirs, "w") as file:
            file["x"] = case.peer(np, **{name: read(path) for name, path in paths.items()})

    ours = measure("", lambda: run(command), output, repeats)
    return ours.median, measure("", peer, theirs, repeats).median, read(theirs)


def time_on_gpu(
    case: Case, paths: Mapping[str, Path], command: list[str], output: Path, repeats: int
) -> tuple[float, float, Any]:
    report = output.with_name("report.json")
    ours = []
    for _ in range(repeats):
        run([*command, "--overwrite", "--batch-rows", str(2**30), "--report", str(report)])
        passes = json.loads(report.read_text())["passes"]
        ours.append(sum(each["ranks"][0]["stages"]["compute"]["seconds"] for each in passes))
    cupy = importlib.import_module("cupy")
    resident = {name: cupy.asarray(read(path)) for name, path in paths.items()}

    def peer() -> None:
        case.peer(cupy, **resident)
        cupy.cuda.Device().synchronize()

    expected = case.peer(cupy, **resident).get()
    theirs = measure("", peer, None, repeats).median
    cupy.get_default_memory_pool().free_all_blocks()
    return statistics.median(ours), theirs, expected


def check(case: Case, ours: Any, theirs: Any) -> None:
    """The peer's float32 sums drift, far down long columns, so this only catches a wrong job."""
    require(np.shape(ours) == np.shape(theirs), f"{case.name}: the shapes differ")
    if case.is_random:
        agrees = abs(ours.mean(dtype=np.float64)) < 0.01 and abs(ours.std() - theirs.std()) < 0.01
    else:
        agrees = np.nanmax(np.abs(ours - theirs)) <= 0.01 * np.nanmax(np.abs(theirs))
    require(bool(agrees), f"{case.name}: the values differ")


def compare(case: Case, options: argparse.Namespace, folder: Path) -> None:
    paths = {
        name: make_input(options.riffle, folder, name, wanted)
        for name, wanted in case.inputs.items()
    }
    job, output = folder / "job.rf", folder / "out.h5"
    lines = [f"{name} = open(param('{name}'))['x'][:]" for name in paths]
    lines += ["out = create(param('output'))", *case.lines, f"out['x'] = {case.expression}"]
    job.write_text("\n".join(lines))
    arguments = [f"{name}={path}" for name, path in {**paths, "output": output}.items()]
    command = [options.riffle, "run", str(job), *arguments, "--device", options.device]
    timer = time_on_gpu if options.device == "cuda" else time_on_cpu
    ours, theirs, expected = timer(
        case, paths, [*command, "--no-sync", "--quiet"], output, options.repeats
    )
    check(case, read(output), expected)
    target = case.targets[options.device]
    print(
        f"{case.name:<44}{1000 * ours:>10.2f}{1000 * theirs:>10.2f}{theirs / ours:>8.2f}x  "
        + verdict(f"{target}x", theirs / ours >= target),
        flush=True,
    )


def main() -> None:
    parser = make_parser(__doc__, "2^26")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="the cases whose names contain this")
    options = parser.parse_args()
    print(f"{f'{options.rows:,} elements':<44}{'Riffle ms':>10}{'peer ms':>10}{'speed':>9}")
    with temporary_folder(options.dir) as folder:
        for case in cases(options.rows):
            if options.device in case.targets and options.only in case.name:
                compare(case, options, folder)
