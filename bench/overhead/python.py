"""Measures what Python adds to the engine.

The example runs as a script and as a job file, in turns: first each in a new process, and then both
in this one. A new script is timed whole, and also without its imports and the interpreter's start
and exit, which an otherwise empty script takes. Then come the import of the package, one lazy
operation, and small computations.

    bench/run.py overhead.python --riffle build/riffle --rows 2^28
"""

import importlib
import io
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np

from common import (
    JOBS,
    environment,
    find_package_beside,
    make_parser,
    make_particles,
    require,
    run,
    standardize_command,
    temporary_folder,
)
from common.answers import other_bits
from common.timing import Timing, measure, show, show_heading, verdict

SCRIPT = JOBS.parent / "examples/python/standardize.py"
IMPORT = (
    "import numpy, time; t = time.perf_counter(); import riffle; print(time.perf_counter() - t)"
)
MOST_RATIO = 1.05
CALLS = 10_000


def time_new_processes(
    riffle: str, source: Path, device: str, env: dict[str, str], repeats: int
) -> bool:
    folder = source.parent
    by_job, by_script = folder / "job.h5", folder / "script.h5"
    env = env | {"RIFFLE_DEVICE": device, "RIFFLE_NO_SYNC": "1", "RIFFLE_QUIET": "1"}
    commands = {
        "job": (standardize_command(riffle, source, by_job), by_job),
        "script": ([sys.executable, str(SCRIPT), str(source), str(by_script)], by_script),
        "empty": ([sys.executable, "-c", "import numpy, riffle"], None),
    }

    def once(name: str) -> float:
        command, output = commands[name]
        return measure(name, lambda: run(command, env), output, 1).median

    turns = [{name: once(name) for name in commands} for _ in range(1 + repeats)][1:]
    difference = other_bits(by_job, by_script)
    require(not difference, difference)
    job = Timing("the job file, in a new process", [turn["job"] for turn in turns])
    whole = Timing("the script, whole", [turn["script"] for turn in turns])
    net = Timing("less an empty script", [turn["script"] - turn["empty"] for turn in turns])
    is_met = net.median <= MOST_RATIO * job.median
    show(job)
    show(whole, job)
    show(net, job, verdict("within 5%", is_met))
    return is_met


def time_live_process(source: Path, device: str, repeats: int) -> bool:
    rf = importlib.import_module("riffle")
    rf.configure(device=device, no_sync=True, progress=False)
    output = source.with_name("live.h5")
    sys.argv = ["", str(source), str(output)]
    ways = {
        "job": partial(rf.run, JOBS / "standardize.rf", input=source, output=output),
        "script": partial(runpy.run_path, str(SCRIPT)),
    }

    def once(name: str) -> float:
        source.touch()  # so that no result of the last turn is remembered
        time.sleep(0.1)  # nor would one of this turn be, while the file is brand new
        with redirect_stdout(io.StringIO()):
            return measure(name, ways[name], output, 1).median

    turns = [{name: once(name) for name in ways} for _ in range(1 + repeats)][1:]
    difference = other_bits(source.with_name("job.h5"), output)
    require(not difference, difference)
    job = Timing("the job file, in this process", [turn["job"] for turn in turns])
    script = Timing("the script, in this process", [turn["script"] for turn in turns])
    is_met = script.median <= MOST_RATIO * job.median
    show(job)
    show(script, job, verdict("within 5%", is_met))
    return is_met


def report(name: str, seconds: list[float], most: float) -> bool:
    median = statistics.median(seconds)
    target = verdict(f"{most * 1e6:,.0f} us", median <= most)
    print(f"{name:<52}{median * 1e6:>10,.1f} us  {target}")
    return median <= most


def each_of(action: Callable[[int], object]) -> list[float]:
    seconds = []
    for number in range(CALLS):
        start = time.perf_counter()
        action(number)
        seconds.append(time.perf_counter() - start)
    return seconds


def time_calls(folder: Path) -> bool:
    rf = importlib.import_module("riffle")
    rf.configure(device="cpu")
    data = np.arange(1000.0)
    with rf.create(folder / "small.h5") as out:
        out["x"] = data
    x, stored = rf.asarray(data), rf.open(folder / "small.h5")["x"]

    def mean_of(array: np.ndarray, number: int) -> None:
        """No two are alike, so none is remembered."""
        mean = float(array[array > number / CALLS].mean())
        require(mean == 500, f"a mean of {mean}")

    met = [
        report("x + i, lazily", each_of(lambda i: x + i), 30e-6),
        report("np.maximum(x, i), lazily", each_of(lambda i: np.maximum(x, i)), 30e-6),
        report(
            "a filter and a mean of 1,000 rows in memory", each_of(lambda i: mean_of(x, i)), 1e-3
        ),
        report("the same from a file", each_of(lambda i: mean_of(stored, i)), 1e-3),
    ]
    return all(met)


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^28")
    parser.add_argument("--device", default="cpu", help="of the example; default: %(default)s")
    parser.add_argument("--repeats", type=int, default=7, help="default: %(default)s")
    options = parser.parse_args()
    find_package_beside(options.riffle)
    with temporary_folder(options.dir) as folder:
        env = environment(folder) | {"PYTHONDONTWRITEBYTECODE": ""}
        source = make_particles(options.riffle, options.rows, folder / "in.h5")
        print(f"the example on {options.rows:,} rows, on {options.device}")
        show_heading("/ job")
        met = [
            time_new_processes(options.riffle, source, options.device, env, options.repeats),
            time_live_process(source, options.device, options.repeats),
        ]
        imports = [float(run([sys.executable, "-c", IMPORT], env)) for _ in range(options.repeats)]
        met += [report("import riffle, after NumPy", imports, 60e-3), time_calls(folder)]
    sys.exit(0 if all(met) else 1)
