"""The folders of src depend on each other in one direction, as src/layers.txt lists them."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT

SRC = ROOT / "src"
SOURCES = sorted(path for path in SRC.rglob("*") if path.suffix in (".c", ".h", ".cuh"))


def read_layers():
    """Each folder, with the folders that it may use."""
    allowed = {}
    for line in (SRC / "layers.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        folder, _, only = line.partition(":")
        allowed[folder] = {folder} | {
            earlier
            for earlier in allowed
            if not only or any(f"{earlier}/".startswith(f"{name}/") for name in only.split())
        }
    return allowed


LAYERS = read_layers()


def folder_of(path):
    return path.parent.relative_to(SRC).as_posix()


def test_every_folder_is_listed():
    assert {folder_of(path) for path in SOURCES} == set(LAYERS)


@pytest.mark.parametrize("folder", LAYERS)
def test_includes(folder):
    wrong = [
        f"{path.name} includes {header}"
        for path in SOURCES
        if folder_of(path) == folder
        for header in re.findall(r'#include "(.+/.+)"', path.read_text())
        if folder_of(SRC / header) not in LAYERS[folder]
    ]
    assert not wrong, "\n".join(wrong)


@pytest.fixture(scope="module")
def symbols():
    """The file that defines each symbol, and each (file, symbol) that is used from elsewhere."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        if Path(entry["file"]) in SOURCES:
            output = re.search(r" -o (\S+)", entry["command"])[1]
            objects[str(Path(entry["directory"], output))] = Path(entry["file"])
    listing = subprocess.run(["nm", "-gAP", *objects], text=True, capture_output=True, check=True)
    defined, used = {}, []
    for name, symbol, kind in re.findall(r"^(.+): (\S+) (\w)", listing.stdout, re.MULTILINE):
        if kind == "U":
            used.append((objects[name], symbol))
        else:
            defined[symbol] = objects[name]
    return defined, [(path, symbol) for path, symbol in used if symbol in defined]


@pytest.mark.parametrize("folder", LAYERS)
def test_calls(folder, symbols):
    """A declaration in a lower header would get a call past the check of includes."""
    defined, used = symbols
    wrong = [
        f"{path.name} uses {symbol} of {defined[symbol].relative_to(SRC)}"
        for path, symbol in used
        if folder_of(path) == folder
        and folder_of(defined[symbol]) not in LAYERS[folder]
        and not (folder == "cli" and symbol.startswith("riffle_"))
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    "knowledge",
    [
        r"\b(hid_t|herr_t|hsize_t|H5[A-Z]{1,2}_?[a-zA-Z]\w+ ?\(|hdf5\.h>)",
        r"\bH5[A-Z]{1,2}_\w+",
        r"\b(320[0-2]\d|rf_hdf5_filter|rf_filter_(to|from)_hdf5|rf_codec_of_hdf5)\b",
    ],
    ids=["calls", "constants", "filter numbers"],
)
def test_only_its_own_folder_knows_libhdf5(knowledge):
    knowing = [path for path in SOURCES if re.search(knowledge, path.read_text())]
    assert knowing
    assert [path for path in knowing if not folder_of(path).startswith("io/hdf5")] == []


def test_a_type_has_one_meaning():
    """Otherwise no file could include both headers."""
    homes = {}
    for path in SOURCES:
        for name in re.findall(
            r"^(?:typedef [^(\n]*)?\} (rf_\w+);", path.read_text(), re.MULTILINE
        ):
            homes.setdefault(name, []).append(str(path.relative_to(SRC)))
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
