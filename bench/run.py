#!/usr/bin/env python3
"""Runs one of the Python benchmarks, with its own options. With no arguments, lists them.

bench/run.py end_to_end.example --rows 2^26
bench/run.py scaling.ranks --help
"""

import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
GROUPS = "end_to_end", "scaling", "overhead"


def benchmarks() -> list[str]:
    """The modules that have a main function. None is imported, as each needs its own packages."""
    return [
        f"{group}.{path.stem}"
        for group in GROUPS
        for path in sorted((HERE / group).glob("*.py"))
        if "\ndef main(" in path.read_text()
    ]


def main() -> None:
    names = benchmarks()
    if len(sys.argv) < 2 or sys.argv[1] not in names:
        sys.exit("\n  ".join(["usage: bench/run.py NAME [OPTIONS], where NAME is one of", *names]))
    name = sys.argv.pop(1)
    sys.argv[0] += f" {name}"
    importlib.import_module(name).main()


if __name__ == "__main__":
    main()
