"""A model, not a measurement: the passes of jobs/standardize.rf on 8 to 1,024 ranks.

Every rank has as many rows as the measured one, and the same cores and device to itself. A round
then costs what it did, or what a shared file system needs for all ranks' bytes if that is more,
plus its collectives and its work for each rank. Nothing of those two is taken to overlap.
Starting up, slow ranks and a congested network are left out.
"""

import math
from dataclasses import dataclass
from typing import Any

RANKS = [2**power for power in range(3, 11)]
GATHERS_PER_ROUND = 3  # at most: the filter's counts, the scan's totals and the status
COLLECTIVES_PER_PASS = 20  # agreeing, sizing batches and merging sums


@dataclass(frozen=True)
class Assumptions:
    hop_seconds: float
    storage_bytes_per_second: float
    call_seconds: float = 30e-6  # to launch a collective, and to stage its words
    seconds_per_rank: float = 0.2e-6  # in each round, to work out where every rank's batch lies


@dataclass(frozen=True)
class PassCost:
    """On one rank, as measured."""

    rounds: int
    round_seconds: float
    round_read_bytes: float
    round_written_bytes: float


def costs_in(report: dict[str, Any]) -> list[PassCost]:
    """From a --report."""
    costs = []
    for one in report["passes"]:
        rank = one["ranks"][0]
        rounds, stages = max(rank["rounds"], 1), rank["stages"]
        seconds = rank["seconds"] - stages["compile"]["seconds"] - stages["collective"]["seconds"]
        read, written = (stages[name]["bytes"] / rounds for name in ("read", "write"))
        costs.append(PassCost(rounds, seconds / rounds, read, written))
    return costs


def overhead_seconds(cost: PassCost, assumed: Assumptions, ranks: int) -> float:
    collective = assumed.call_seconds + 2 * math.log2(ranks) * assumed.hop_seconds  # up and down
    each_round = GATHERS_PER_ROUND * collective + ranks * assumed.seconds_per_rank
    return cost.rounds * each_round + COLLECTIVES_PER_PASS * collective


def project(costs: list[PassCost], assumed: Assumptions) -> list[dict[str, float]]:
    """Input bytes a second, where each rank reads as fast as it did, and on shared storage."""
    points = []
    for ranks in RANKS:
        read = ranks * sum(c.rounds * c.round_read_bytes for c in costs)
        overhead = sum(overhead_seconds(c, assumed, ranks) for c in costs)
        alone = sum(c.rounds * c.round_seconds for c in costs)
        share = assumed.storage_bytes_per_second / ranks
        sharing = sum(
            c.rounds * max(c.round_seconds, (c.round_read_bytes + c.round_written_bytes) / share)
            for c in costs
        )
        points.append(
            {
                "ranks": ranks,
                "ideal": read / alone,
                "own_storage": read / (alone + overhead),
                "shared_storage": read / (sharing + overhead),
            }
        )
    return points


def show(costs: list[PassCost], assumed: Assumptions, unit: str) -> None:
    print("\nA MODEL, not a measurement. Measured for one rank:")
    for number, cost in enumerate(costs, 1):
        print(
            f"  pass {number}: {cost.rounds} rounds of {cost.round_seconds * 1e3:.3f} ms, which"
            f" read {cost.round_read_bytes / 1e6:.1f} MB"
            f" and write {cost.round_written_bytes / 1e6:.1f} MB"
        )
    print(
        f"Assumed: collectives of {assumed.call_seconds * 1e6:g} us + {assumed.hop_seconds * 1e6:g}"
        f" us a hop, {assumed.seconds_per_rank * 1e6:g} us a round for each rank, and shared"
        f" storage of {assumed.storage_bytes_per_second / 1e9:g} GB/s."
    )
    print(f"{unit:>9}{'GB/s, own storage':>20}{'of ideal':>10}{'GB/s, shared':>15}")
    for point in project(costs, assumed):
        own, shared = point["own_storage"], point["shared_storage"]
        print(
            f"{point['ranks']:>9}{own / 1e9:>20,.0f}{own / point['ideal']:>10.0%}"
            f"{shared / 1e9:>15,.0f}"
        )
