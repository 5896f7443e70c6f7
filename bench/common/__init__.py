"""What the Python benchmarks share: their options, their folder and their input."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

JOBS = Path(__file__).resolve().parents[2] / "jobs"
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


def add_launcher_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--launcher", default="mpirun -n {ranks}", help="starts ranks; default: %(default)s"
    )


def launched(launcher: str, ranks: int, command: Sequence[str]) -> list[str]:
    return [*shlex.split(launcher.replace("{ranks}", str(ranks))), *command]


def cores() -> int:
    return len(os.sched_getaffinity(0))


def use_cores(count: int | None) -> None:
    """Confines this process and its children to the first few, or with None to all."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


def find_package_beside(riffle: str) -> None:
    """Makes `import riffle` give the package built with that program, here and in children."""
    package = str(Path(riffle).resolve().with_name("python"))
    sys.path.insert(0, package)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [package, os.getenv("PYTHONPATH")]))


def gpu_names() -> list[str]:
    """Of those that this process may use."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    result = subprocess.run(query, capture_output=True, text=True, check=False)
    names = result.stdout.splitlines() if result.returncode == 0 else []
    visible = os.getenv("CUDA_VISIBLE_DEVICES")
    return names if visible is None else names[: len(visible.replace(",", " ").split())]


def environment(folder: Path) -> dict[str, str]:
    """An empty kernel cache, and an Open MPI that starts a rank for each core, even as root."""
    open_mpi = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    return open_mpi | dict(os.environ) | {"RIFFLE_CACHE": str(folder / "kernel-cache")}


def save(path: Path | None, figures: object) -> None:
    if path:
        path.write_text(json.dumps(figures, indent=1) + "\n")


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


def require(holds: bool, message: str) -> None:
    if not holds:
        sys.exit(f"wrong answer: {message}")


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
