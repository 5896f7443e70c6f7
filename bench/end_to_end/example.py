"""Times jobs/standardize.rf beside its peers and the machine's floor, and checks every answer.

Riffle is timed as a whole process, and each peer after its imports and a warm-up. Input is in the
page cache and no output is synced. The floor is Riffle's time on a tiny input, plus the time that
the machine takes merely to read (and inflate) the input and to write the output. A peer that lacks
a package is skipped. One that fails or gives another answer makes this exit with 1, at the end.

    bench/run.py end_to_end.example --rows 2^30 --device cuda
    bench/run.py end_to_end.example --rows 2^28 --device cuda --compressed --peers mpi cupy
    bench/run.py end_to_end.example --rows 2^26 --cores 2
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from common import (
    INPUT_BYTES_PER_ROW,
    add_launcher_option,
    compress_command,
    cores,
    environment,
    launched,
    make_parser,
    make_particles,
    run,
    save,
    standardize_command,
    temporary_folder,
    use_cores,
)
from common.answers import other_bits, other_values
from common.timing import Timing, measure, show, show_heading, verdict
from end_to_end import ceilings
from peers import PEERS, Peer

DEFAULT_PEERS = {
    "cuda": ["mpi", "dask", "heat", "cupy-tuned", "cupy"],
    "cpu": ["mpi", "dask", "heat", "numpy-tuned", "numpy"],
}
TINY_ROWS, WARM_UP_ROWS = 1000, 2**18
TINY_TARGET_SECONDS = {"cpu": 0.03, "cuda": 0.5}
FLOOR_TARGET, NUMPY_TARGET_ON_2_CORES = 1.3, 8.0
PEER_TIMEOUT_SECONDS = 300


@dataclass
class Row:
    kind: str  # riffle, cold, tiny, floor or peer
    name: str
    seconds: list[float] = field(default_factory=list)
    note: str = ""
    failed: bool = False

    @property
    def timing(self) -> Timing:
        return Timing(self.name, self.seconds)


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.env = options, environment(folder)
        self.storage = "compressed" if options.compressed else "contiguous"
        self.source = make_particles(options.riffle, options.rows, folder / "particles.h5")
        if options.compressed:
            plain, self.source = self.source, folder / "compressed.h5"
            run(compress_command(options.riffle, plain, self.source))
            plain.unlink()
        self.tiny = make_particles(options.riffle, TINY_ROWS, folder / "tiny.h5")
        self.warm_up = make_particles(options.riffle, WARM_UP_ROWS, folder / "warm-up.h5")
        self.output, self.answer = folder / "out.h5", folder / "riffle.h5"
        self.rows: list[Row] = []
        self.ceilings: dict[str, float] = {}

    def figures(self) -> dict[str, Any]:
        return {
            "rows": self.options.rows,
            "storage": self.storage,
            "device": self.options.device,
            "cores": cores(),
            "ceilings": self.ceilings,
            "times": [asdict(row) for row in self.rows],
        }

    def add(self, row: Row, base: Row | None = None) -> Row:
        """Saves as it goes, so that a run that is cut short leaves what it has measured."""
        self.rows.append(row)
        save(self.options.json, self.figures())
        show(row.timing, base.timing if base else None, row.note)
        return row

    def time_riffle(self, source: Path, device: str, repeats: int) -> list[float]:
        command = standardize_command(self.options.riffle, source, self.output, "--device", device)
        return measure("", lambda: run(command, self.env), self.output, repeats).seconds

    def add_riffle(self) -> Row:
        device, repeats = self.options.device, self.options.repeats
        if device == "cuda":
            cold = self.time_riffle(self.source, device, 1)
            self.add(Row("cold", "Riffle, cuda, empty kernel cache", cold))
        seconds = self.time_riffle(self.source, device, repeats)
        riffle = self.add(Row("riffle", f"Riffle, {device}", seconds))
        self.output.rename(self.answer)
        if device == "cuda":
            seconds = self.time_riffle(self.source, "cpu", repeats)
            wrong = other_bits(self.answer, self.output)
            note = f"WRONG: {wrong}" if wrong else "same bits"
            self.add(Row("riffle", "Riffle, cpu", seconds, note, bool(wrong)), riffle)
        return riffle

    def add_tiny_job(self, device: str) -> float:
        self.time_riffle(self.tiny, device, 1)
        seconds = self.time_riffle(self.tiny, device, self.options.repeats)
        row = Row("tiny", f"Riffle, {device}, {TINY_ROWS:,} rows", seconds)
        limit = TINY_TARGET_SECONDS[device]
        row.note = verdict(f"under {limit:g} s", row.timing.median < limit)
        return self.add(row).timing.median

    def add_floor(self, riffle: Row, start_up: float) -> None:
        if not self.options.compressed:
            reading = ceilings.read_seconds(self.source)
        elif library := ceilings.load_libdeflate(self.options.riffle):
            reading = ceilings.inflate_seconds(self.source, library)
        else:
            self.add(Row("floor", "Floor", note="skipped: no shared libdeflate"))
            return
        self.output.unlink(missing_ok=True)
        written = self.answer.stat().st_size
        writing = ceilings.write_seconds(self.output, written)
        read_rate = self.options.rows * INPUT_BYTES_PER_ROW / reading / 1e9
        self.ceilings = {"start_up": start_up, "reading": reading, "writing": writing}
        floor = start_up + reading + writing
        ratio = riffle.timing.median / floor
        note = f"Riffle takes {ratio:.2f}x"
        if self.options.device == "cuda":
            note += "; " + verdict(f"within {FLOOR_TARGET:g}x", ratio <= FLOOR_TARGET)
        self.add(Row("floor", "Floor", [floor], note), riffle)
        print(
            f"  start-up {start_up:.3f} + reading {reading:.3f} ({read_rate:.1f} GB/s)"
            f" + writing {writing:.3f} ({written / writing / 1e9:.1f} GB/s)"
        )

    def target_for(self, key: str) -> float | None:
        if self.options.device == "cuda":
            return PEERS[key].targets.get(self.storage)
        applies = key == "numpy" and cores() == 2 and not self.options.compressed
        return NUMPY_TARGET_ON_2_CORES if applies else None

    def time_peer(self, key: str, peer: Peer, device: str) -> list[float]:
        paths = [str(path.resolve()) for path in (self.warm_up, self.source, self.output)]
        command = [sys.executable, "-m", "peers", key, device, *paths, str(self.options.repeats)]
        if peer.on_all_ranks:
            command = launched(self.options.launcher, cores(), command)
        search = [
            str(Path(__file__).resolve().parents[1]),
            *filter(None, [os.getenv("PYTHONPATH")]),
        ]
        printed = subprocess.check_output(
            command,
            env=self.env | {"PYTHONPATH": os.pathsep.join(search)},
            text=True,
            timeout=PEER_TIMEOUT_SECONDS,
        )
        return list(json.loads(printed.splitlines()[-1]))

    def try_peer(self, key: str, riffle: Row) -> Row:
        peer = PEERS[key]
        device = "cpu" if "numpy" in peer.packages else self.options.device
        row = Row("peer", peer.title.format(cores=cores(), device=device))
        missing = [name for name in peer.packages if not importlib.util.find_spec(name)]
        if missing or (peer.needs_gpu and device != "cuda"):
            row.note = f"skipped: needs {' and '.join(missing) or '--device cuda'}"
            return row
        try:
            row.seconds = self.time_peer(key, peer, device)
            wrong = other_values(self.answer, self.output, peer.sums_in_float32)
        except (subprocess.SubprocessError, OSError, ValueError) as error:
            row.note, row.failed = f"FAILED: {error}", True
            return row
        if wrong:
            row.note, row.failed = f"WRONG: {wrong}", True
        elif target := self.target_for(key):
            row.note = verdict(f"{target:g}x", row.timing.median >= target * riffle.timing.median)
        return row


def compare(options: argparse.Namespace, folder: Path) -> bool:
    """Whether every answer was right."""
    bench = Benchmark(options, folder)
    size = options.rows * INPUT_BYTES_PER_ROW / 1e9
    print(f"standardize.rf on {options.rows:,} rows ({size:.2f} GB), {cores()} cores")
    if options.compressed:
        print(f"stored with shuffle + gzip 1 in {bench.source.stat().st_size / 1e9:.2f} GB")
    show_heading()
    riffle = bench.add_riffle()
    start_up = {device: bench.add_tiny_job(device) for device in sorted({"cpu", options.device})}
    bench.add_floor(riffle, start_up[options.device])
    for key in DEFAULT_PEERS[options.device] if options.peers is None else options.peers:
        bench.add(bench.try_peer(key, riffle), riffle)
    return not any(row.failed for row in bench.rows)


def main() -> None:
    parser = make_parser(__doc__, default_rows="2^26")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--compressed", action="store_true", help="input in shuffle + gzip 1")
    parser.add_argument("--peers", nargs="*", choices=PEERS, help="default: those for the device")
    parser.add_argument("--cores", type=int, help="use only this many")
    parser.add_argument(
        "--repeats", type=int, default=5, help="fewer for slow peers; default: %(default)s"
    )
    parser.add_argument("--json", type=Path, help="save the figures there")
    add_launcher_option(parser)
    options = parser.parse_args()
    if options.repeats < 1 or (options.cores is not None and options.cores < 1):
        parser.error("repeats and cores must be at least 1")
    use_cores(options.cores)
    with temporary_folder(options.dir) as folder:
        if not compare(options, folder):
            sys.exit("a run failed or gave a wrong answer")
