"""Times an action, and prints it as a row of a table."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def measure(name: str, action: Callable[[], object], output: Path | None, repeats: int) -> Timing:
    seconds = []
    for _ in range(repeats):
        if output:
            output.unlink(missing_ok=True)
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return Timing(name, seconds)


def show_heading(ratio: str = "/ Riffle") -> None:
    print(f"{'':<42}{'median s':>9}{'range':>16}{ratio:>11}")


def show(timing: Timing, base: Timing | None = None, note: str = "") -> None:
    if not timing.seconds:
        print(f"{timing.name:<80}{note}", flush=True)
        return
    ratio = f"{timing.median / base.median:.2f}x" if base else ""
    spread = f"{min(timing.seconds):.3f}-{max(timing.seconds):.3f}" * (len(timing.seconds) > 1)
    line = f"{timing.name:<42}{timing.median:>9.3f}{spread:>16}{ratio:>11}  {note}"
    print(line.rstrip(), flush=True)


def verdict(target: str, met: bool) -> str:
    return f"target {target}: {'met' if met else 'MISSED'}"
