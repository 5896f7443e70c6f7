"""The jobs in cases/, and the inputs that they run on.

A case opens param("input") and creates param("output"). Comments may say what it takes:

    # dtypes: floats int32      dtypes, or `floats`, `integers`, `all`; the default is float32
    # widths: 3 0 17            row widths; the default is 1-D
    # least rows: 1
    # spills: yes               it cannot be done without keeping an array between passes

Starting a process is slow, so a trial repeats the case for many inputs within one job.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from inputs import DTYPES, FLOATS, INTEGERS, Input

DTYPE_GROUPS = {"floats": FLOATS, "integers": INTEGERS, "all": DTYPES}


@dataclass(frozen=True)
class Sizes:
    name: str
    rows: tuple
    batch_rows: int
    most_elements: int  # fewer rows are used where they are wide

    def __str__(self):
        return self.name


# Tiles hold 1024 elements on the CPU, and up to 8192 on the GPU.
TINY = Sizes("tiny", (0, 1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33), 1, 30_000)
EDGE_ROWS = (8193, 1024, 4095, 8192, 1023, 2049, 8191, 1025, 4096, 255, 256, 257)
EDGES = Sizes("edges", EDGE_ROWS, 333, 50_000)
LARGE = Sizes("large", (300_007,), 17_001, 400_000)
ONE_EDGE = Sizes("one-edge", (8193,), 333, 50_000)


class Case:
    def __init__(self, path):
        self.name, self.text = path.stem, path.read_text()
        dtypes = self._setting("dtypes", "float32")
        self.dtypes = [dtype for word in dtypes for dtype in DTYPE_GROUPS.get(word, [word])]
        self.widths = [int(word) for word in self._setting("widths", "")] or [None]
        self.least_rows = int(*self._setting("least rows", "0"))
        self.spills = self._setting("spills", "no") == ["yes"]

    def __str__(self):
        return self.name

    def _setting(self, name, default):
        found = re.search(rf"^# {name}: (.*)$", self.text, re.MULTILINE)
        return (found[1] if found else default).split()

    def inputs(self, sizes):
        """Dtypes and widths take turns over the sizes."""
        row_counts = [rows for rows in sizes.rows if rows >= self.least_rows]
        for turn, rows in enumerate(row_counts):
            width = self.widths[turn % len(self.widths)]
            if rows * (width or 1) > sizes.most_elements:
                rows = sizes.most_elements // width + turn
            yield Input(rows, self.dtypes[turn % len(self.dtypes)], width)

    def trial(self, folder, sizes):
        """Writes the inputs. Returns the job's text and the names of its outputs."""
        parts, outputs = [], []
        for source in self.inputs(sizes):
            path = source.write(folder / f"in_{source.name}.h5", self.text)
            outputs.append(f"out_{source.name}.h5")
            text = self.text.replace('param("input")', f'"{path.name}"')
            parts.append(text.replace('param("output")', f'"{outputs[-1]}"'))
        return "\n".join(parts), outputs


FOLDER = Path(__file__).parents[1] / "numpy/cases"
CASES = {path.stem: Case(path) for path in sorted(FOLDER.glob("*.rf"))}
