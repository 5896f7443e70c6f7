"""Times one peer after its imports and a warm-up, and prints the seconds of each run as JSON."""

import argparse
import importlib
import json
import time
from pathlib import Path

from peers import PEERS

ENOUGH_SECONDS = 4.0  # a slow peer runs once


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("device", choices=["cpu", "cuda"])
    for name in "warm_up", "source", "output":
        parser.add_argument(name, type=Path)
    parser.add_argument("repeats", type=int, help="at most")
    options = parser.parse_args()
    peer = PEERS[options.peer]
    module = importlib.import_module(f"peers.{peer.module}")
    world = module.WORLD if peer.on_all_ranks else None
    leads = world is None or world.rank == 0

    def timed(source: Path) -> float:
        if leads:
            options.output.unlink(missing_ok=True)
        if world:
            world.Barrier()
        start = time.perf_counter()
        getattr(module, peer.function)(source, options.output, options.device)
        seconds = time.perf_counter() - start
        return float(max(world.allgather(seconds))) if world else seconds

    timed(options.warm_up)
    runs: list[float] = []
    while len(runs) < options.repeats and sum(runs) < ENOUGH_SECONDS:
        runs.append(timed(options.source))
    if leads:
        print(json.dumps(runs))


main()
