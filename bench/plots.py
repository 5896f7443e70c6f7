#!/usr/bin/env python3
"""Draws the plots of docs/performance.md from what bench/reproduce.py has saved.

A plot whose benchmarks are in none of the files is left out.

    bench/plots.py build/results/results.json --out docs/plots
"""

import argparse
import json
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from common import INPUT_BYTES_PER_ROW

Results = dict[str, Any]
RIFFLE, PEER, FLOOR = "#0072b2", "#a0a7ad", "#d55e00"
ALGORITHM_COLOURS = ["#999999", "#e69f00", "#cc79a7", "#009e73", "#56b4e9", "#d55e00", "#000000"]
STORAGE = {"contiguous": "contiguous", "compressed": "shuffle + gzip"}
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",  # text stays text, which keeps the files small
    "svg.hashsalt": "riffle",
}


def with_figures(results: Results, *names: str) -> list[Any]:
    return [results[name] for name in names if results.get(name, {}).get("figures")]


def hardware(result: Any, with_gpu: bool) -> str:
    machine = result["machine"]
    return " and ".join([*machine["gpus"][:with_gpu], f"{machine['cores']} cores"])


def new_figure(width: float, height: float, rows: int, columns: int) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def draw_times(axes: Any, figures: Any) -> None:
    rows = [row for row in figures["times"] if row["seconds"] and not row["failed"]]
    bars = [row for row in rows if row["kind"] in ("riffle", "peer")]
    times = {row["name"]: statistics.median(row["seconds"]) for row in bars}
    base = times[bars[0]["name"]]
    names = sorted(times, key=times.__getitem__)
    is_ours = [name.startswith("Riffle") for name in names]
    drawn = axes.barh(
        names, [times[n] for n in names], 0.7, color=[RIFFLE if o else PEER for o in is_ours]
    )
    labels = [
        f"{times[name]:.3g} s" + f"  ({times[name] / base:.1f}×)" * (not ours)
        for name, ours in zip(names, is_ours, strict=True)
    ]
    axes.bar_label(drawn, labels, padding=4)
    for floor in (row["seconds"][0] for row in rows if row["kind"] == "floor"):
        label = f"floor, {floor:.3g} s: start-up,\nand bare reads and writes"
        axes.axvline(floor, color=FLOOR, linestyle="--", linewidth=1, label=label)
        axes.legend(loc="upper right")
    axes.invert_yaxis()
    axes.set_xlim(0, 1.25 * max(times.values()))
    axes.tick_params(axis="y", length=0)
    size = figures["rows"] * INPUT_BYTES_PER_ROW / 1e9
    title = f"{figures['rows']:,} rows ({size:.3g} GB), {STORAGE[figures['storage']]}"
    axes.set_title(title, loc="left")


def end_to_end(results: Results) -> Figure | None:
    found = with_figures(results, "example", "example-compressed")
    if not found:
        return None
    figure, grid = new_figure(7.5, 0.6 + 2.1 * len(found), len(found), 1)
    for axes, result in zip(grid.flat, found, strict=True):
        draw_times(axes, result["figures"])
    grid[-1, 0].set_xlabel("seconds; shorter is better")
    on_gpu = found[0]["figures"]["device"] == "cuda"
    figure.suptitle(f"jobs/standardize.rf from file to file, on {hardware(found[0], on_gpu)}")
    return figure


def count_axis(axes: Any, counts: list[int], label: str) -> None:
    axes.set_xscale("log", base=2)
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.set_xlabel(label)
    axes.grid(color="0.92")


def draw_algorithm(by_size: Any, by_block: Any, rows: list[dict[str, str]], style: Any) -> None:
    speeds = {
        (int(row["elements"]), int(row["block"])): int(row["elements"]) / float(row["ms"]) / 1e6
        for row in rows
    }
    sizes = sorted({size for size, _ in speeds})
    best = [max(speed for (n, _), speed in speeds.items() if n == size) for size in sizes]
    by_size.plot(sizes, best, label=rows[0]["rung"], **style)
    blocks = sorted(block for size, block in speeds if size == sizes[-1])
    if len(blocks) > 1:
        by_block.plot(blocks, [speeds[sizes[-1], block] for block in blocks], **style)
    else:
        by_block.axhline(best[-1], color=style["color"], linestyle=":")


def ladder(results: Results, name: str) -> Figure | None:
    table = results.get("ladders", {}).get("figures") or []
    rows = [row for row in table if row["problem"] == name]
    if not rows:
        return None
    figure, grid = new_figure(9, 4, 1, 2)
    by_size, by_block = grid.flat
    for index, algorithm in enumerate(dict.fromkeys(row["rung"] for row in rows)):
        other = ALGORITHM_COLOURS[index % len(ALGORITHM_COLOURS)]
        colour = RIFFLE if "riffle" in algorithm.lower() else other
        style = {"color": colour, "marker": "osD^v<>"[index % 7], "markersize": 3}
        draw_algorithm(by_size, by_block, [row for row in rows if row["rung"] == algorithm], style)
    by_size.set_xscale("log", base=2)
    by_size.set(yscale="log", xlabel="elements", ylabel="billion elements a second")
    by_size.set_title("At the best block size", loc="left")
    by_size.grid(color="0.92")
    by_block.set_yscale("log")
    by_block.set_title("At the largest size; dotted lines have no choice", loc="left")
    count_axis(by_block, sorted({int(row["block"]) for row in rows} - {0}), "threads in a block")
    figure.legend(loc="outside lower center", ncols=4)
    figure.suptitle(f"{name.capitalize()} on {hardware(results['ladders'], True)}")
    return figure


def draw_measured(axes: Any, result: Any) -> None:
    figures = result["figures"]
    points = figures["measured"]
    ranks = [point["ranks"] for point in points]
    for key, label, colour in ("passes_seconds", "passes", RIFFLE), ("seconds", "process", FLOOR):
        rates = [point["rows"] * INPUT_BYTES_PER_ROW / point[key] / 1e9 for point in points]
        axes.plot(ranks, rates, "o-", color=colour, label=label)
        if key == "passes_seconds":
            ideal = [rates[0] * count / ranks[0] for count in ranks]
            axes.plot(ranks, ideal, ":", color=PEER, label="ideal")
    count_axis(axes, ranks, figures["unit"])
    axes.set_title(f"Measured on {hardware(result, figures['unit'] == 'GPUs')}", loc="left")


def draw_model(axes: Any, figures: Any) -> None:
    points = figures["model"]["points"]
    ranks = [point["ranks"] for point in points]
    storage = figures["model"]["assumed"]["storage_bytes_per_second"] / 1e9
    for key, label, line, colour in (
        ("own_storage", "each reads as fast as measured", "--", RIFFLE),
        ("shared_storage", f"all share {storage:,g} GB/s of storage", "--", FLOOR),
        ("ideal", "ideal", ":", PEER),
    ):
        axes.plot(ranks, [point[key] / 1e9 for point in points], line, color=colour, label=label)
    count_axis(axes, ranks, figures["unit"])
    axes.set_title("A MODEL, not measured: passes, same rows for each", loc="left")


def scaling(results: Results) -> Figure | None:
    found = with_figures(results, "ranks", "ranks-gpu")
    if not found:
        return None
    measured = [result for result in found if len(result["figures"]["measured"]) > 1]
    figure, grid = new_figure(4.5 * (len(measured) + 1), 3.6, 1, len(measured) + 1)
    for axes, result in zip(grid.flat, measured, strict=False):
        draw_measured(axes, result)
    draw_model(grid[0, -1], found[-1]["figures"])
    for axes in grid.flat:
        axes.set(yscale="log", ylabel="input, GB/s")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.minorticks_off()
        axes.legend(loc="upper left")
    figure.suptitle("jobs/standardize.rf on more ranks")
    return figure


PLOTS: dict[str, Callable[[Results], Figure | None]] = {
    "end-to-end": end_to_end,
    "scan": lambda results: ladder(results, "scan"),
    "compaction": lambda results: ladder(results, "compaction"),
    "scaling": scaling,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path, nargs="+", help="later files override earlier ones")
    parser.add_argument("--out", type=Path, help="default: beside the first file")
    parser.add_argument("--format", choices=["svg", "png"], default="svg")
    options = parser.parse_args()
    results: Results = {}
    for path in options.results:
        saved = json.loads(path.read_text())
        results |= {name: result for name, result in saved.items() if "printed" in result}
    folder = options.out or options.results[0].parent
    folder.mkdir(parents=True, exist_ok=True)
    rcParams.update(STYLE)
    for name, draw in PLOTS.items():
        if figure := draw(results):
            path = folder / f"{name}.{options.format}"
            figure.savefig(path, dpi=110, metadata={"Date": None})
            print(path)


if __name__ == "__main__":
    main()
