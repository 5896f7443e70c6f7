"""The manual's pages, their blocks of code, and the files that those read."""

import re

import numpy as np

from harness import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.M | re.S)


def blocks(page, kind):
    return [text for its_kind, text in FENCED.findall(page.read_text()) if its_kind == kind]


def write_inputs(riffle):
    rng, rows = np.random.default_rng(0), 240

    def floats(*row):
        return rng.normal(size=(rows, *row)).astype("f4")

    vertex = [("u", "f4"), ("v", "f4")]
    fields = [("id", "i8"), ("tag", "S4"), ("vertex", vertex), ("energy", "f4")]
    events = np.zeros(rows, [*fields, ("x", "f8"), ("y", "f8")])
    events["id"], events["tag"], events["vertex"]["u"] = np.arange(rows), b"mu", floats()
    events["energy"], events["x"], events["y"] = 5 + floats(), floats(), floats()
    indptr = np.cumsum([0, *rng.integers(0, 5, rows)])
    arrays = {"x": floats(3) + floats(1), "y": floats(3), "a": floats(2, 3), "b": floats(2, 3)}
    arrays |= {"e": floats(), "label": np.arange(rows) % 10, "train": floats() > 0}
    arrays |= {"t2m": floats(2, 3), "month": np.arange(rows) % 12}
    arrays |= {"frames": floats(4), "signal": 3 + floats(), "picked": rng.integers(0, rows, 20)}
    arrays |= {"data": rng.uniform(1, 2, indptr[-1]), "indptr": indptr, "events": events}
    arrays |= {"particles/pos": floats(3), "particles/energy": floats()}
    arrays |= {"table/age": floats(), "table/raw_age": floats(), "table/pos": floats(3)}
    arrays |= {"time": np.arange(rows), "lat": np.arange(3.0), "temp": floats(3)}
    riffle.write("in.h5", **arrays)

    for name in "era.h5", "era.2023.nc", "era.2024.nc":
        riffle.write(name, t2m=floats(12, 15))

    parts = ["runs/snap.0.h5", "runs/snap.1.h5", "a.h5", "more/b.h5"]
    for part in parts:
        (riffle.folder / part).parent.mkdir(exist_ok=True)
        riffle.write(part, **{"particles/pos": floats(3)})
    (riffle.folder / "runs.txt").write_text("\n".join(parts))
