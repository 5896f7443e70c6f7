"""What the end-to-end benchmarks share: their options, their folder and their input."""

import argparse
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

JOBS = Path(__file__).resolve().parent.parent / "jobs"
INPUT_BYTES_PER_ROW = 16
CHUNK_ROWS = 2**17


def row_count(text: str) -> int:
    """Reads 1000000 or 2^20."""
    base, _, exponent = text.partition("^")
    rows = int(int(base) ** int(exponent or 1))
    if rows < 1000:
        raise argparse.ArgumentTypeError("use at least 1000 rows")
    return rows


def make_parser(description: str | None, default_rows: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--riffle", default="build/riffle", help="default: %(default)s")
    if default_rows:
        parser.add_argument(
            "--rows", type=row_count, default=default_rows, help="default: %(default)s"
        )
    parser.add_argument("--dir", type=Path, help="where temporary files go; default: $TMPDIR")
    return parser


@contextmanager
def temporary_folder(parent: Path | None) -> Iterator[Path]:
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="riffle-bench-", dir=parent) as folder:
        yield Path(folder)


def run(command: Sequence[str], env: Mapping[str, str] | None = None) -> str:
    """Returns what the command printed. Ends the benchmark if it fails."""
    try:
        result = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if result.returncode != 0:
        sys.exit(f"exit status {result.returncode} from {shlex.join(command)}")
    return result.stdout


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"wrong answer: {complaint}")


def make_particles(riffle: str, rows: int, path: Path) -> Path:
    """Leaves the file in the page cache, and synced, so that no write-back disturbs a timing."""
    job = str(JOBS / "particles.rf")
    run([riffle, "run", job, f"rows={rows}", f"output={path}", "--device", "cpu", "--quiet"])
    return path


def compress_command(riffle: str, source: Path, output: Path, *options: str) -> list[str]:
    job = [str(Path(__file__).with_name("compress.rf")), f"input={source}", f"output={output}"]
    return [riffle, "run", *job, f"chunk_rows={CHUNK_ROWS}", *options, "--device", "cpu", "--quiet"]


def standardize_command(riffle: str, source: Path, output: Path, *options: str) -> list[str]:
    job = [str(JOBS / "standardize.rf"), f"input={source}", f"output={output}"]
    return [riffle, "run", *job, *options, "--no-sync", "--quiet", "--json"]
