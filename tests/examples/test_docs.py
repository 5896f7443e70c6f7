"""The manual is true: its examples run, its links lead somewhere, and its lists are whole.

A `python` block is a job. In the tutorial and the walkthrough it opens with its file's name, and
elsewhere it may use the names in GIVEN. A `python recipe` block defines an algorithm, and is not
run. A `console` block in those two is commands and what they print, where `...` matches anything.
"""

import ast
import doctest
import re
import shlex
import shutil

import h5py
import numpy as np
import pytest

from harness import JOBS, ROOT
from manual import DOCS, FENCED, PAGES, blocks, write_inputs
from setups import Setup, check_job

TUTORIAL, WALKTHROUGH = DOCS / "tutorial.md", DOCS / "walkthrough.md"

GIVEN = """
src, out = open("in.h5"), create("given.h5")
x, y, a, b, e, label, train = [src[k][:] for k in ["x", "y", "a", "b", "e", "label", "train"]]
t2m, month, frames, signal = [src[k][:] for k in ["t2m", "month", "frames", "signal"]]
data, indptr, picked = [src[k][:] for k in ["data", "indptr", "picked"]]
"""
NOT_ARRAYS = {"src", "out", "rng", "g"}


def with_results(example):
    """The example as a whole job, which also writes every array that it gives a name."""
    assignments = [each for each in ast.parse(example).body if isinstance(each, ast.Assign)]
    targets = [node for each in assignments for to in each.targets for node in ast.walk(to)]
    stored = [node for node in targets if isinstance(getattr(node, "ctx", None), ast.Store)]
    names = {node.id for node in stored if isinstance(node, ast.Name)} - NOT_ARRAYS
    writes = [f'named["/ulp4/{name}"] = {name}' for name in sorted(names)]
    return "\n".join([GIVEN, example, 'named = create("named.h5")', *writes])


EXAMPLES = [
    pytest.param(example, id=f"{page.stem}-{number}")
    for page in PAGES
    if page not in (TUTORIAL, WALKTHROUGH)
    for number, example in enumerate(blocks(page, "python"), 1)
]


@pytest.mark.parametrize("example", EXAMPLES)
def test_example_agrees_with_the_oracle(riffle, example):
    write_inputs(riffle)
    files = {"input": "in.h5", "output": "out.h5"}
    params = {name: path for name, path in files.items() if f'param("{name}")' in example}
    check_job(riffle, with_results(example), [Setup()], params)


def type_in(riffle, line):
    """Runs `[VARIABLE=value ...] riffle ...` on the CPU."""
    words = shlex.split(line)
    program = words.index("riffle")
    env = {"RIFFLE_DEVICE": "cpu"} if words[program + 1] != "submit" else {"RIFFLE_MPI": "pmix"}
    env |= dict(word.split("=") for word in words[:program])
    return riffle.command(*words[program + 1 :], env=env)


def follow(riffle, page):
    """Runs the page's commands, checks what they print, and returns the last one's result."""
    shutil.copy(JOBS / "particles.rf", riffle.folder)
    for job in blocks(page, "python"):
        (riffle.folder / job.split()[1]).write_text(job)

    for step in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.M)[1:]:
        line, shown = step.split("\n", 1)
        result = type_in(riffle, line)
        printed = result.stdout + result.stderr
        matches = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert matches, f"{line}\nprinted\n{printed}"
    return result


def test_tutorial_prints_what_it_shows(riffle):
    result = follow(riffle, TUTORIAL)
    resumed, whole = result.datasets("again.h5"), result.datasets("split.h5")
    np.testing.assert_equal(resumed, whole)
    with h5py.File(riffle.folder / "particles.h5") as file:
        shuffled = np.concatenate([whole["/train/energy"], whole["/test/energy"]])
        np.testing.assert_equal(np.sort(shuffled), np.sort(file["/particles/energy"]))


def test_walkthrough_prints_what_it_shows(riffle):
    follow(riffle, WALKTHROUGH)
    (kernel,) = blocks(WALKTHROUGH, "c")
    emitted = type_in(riffle, "riffle explain centre.rf --emit cuda").ok().stdout
    assert kernel.replace(" ", "") in emitted.replace(" ", "")


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """Each relative link, as (path, anchor)."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def code_spans():
    return [(page, span) for page in PAGES for span in re.findall(r"`([^`\n]*)`", prose(page))]


def project_paths():
    folders = "bench", "cmake", "examples", "include", "packaging", "python", "src", "tests"
    return [path for folder in folders for path in (ROOT / folder).rglob("*")]


def test_source_files_that_are_named_exist():
    """A page may leave out the start of a path, as it does for src."""
    parts = [path.relative_to(ROOT).parts for path in project_paths()]
    endings = {"/".join(each[start:]) for each in parts for start in range(len(each))}
    layers = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
    folders = "|".join(["src", "tests", "bench", "python", *layers])
    is_source = re.compile(rf"[\w/]+\.(c|h|cu|cuh|py|sh)|({folders})/[\w/.]+").fullmatch
    named = [(page.name, span.rstrip("/")) for page, span in code_spans() if is_source(span)]
    assert ("mechanisms.md", "kernels/backend.h") in named
    assert not [(page, path) for page, path in named if path not in endings]


def test_c_names_that_are_named_exist():
    name = re.compile(r"\b(?:rf|RF)_\w+")
    sources = [path for path in project_paths() if path.suffix in (".c", ".h", ".cuh")]
    defined = {word for path in sources for word in name.findall(path.read_text())}
    named = {word for _, span in code_spans() for word in name.findall(span)}
    assert "rf_run" in named
    assert not named - defined


def test_index_lists_every_page_and_job():
    index = DOCS / "README.md"
    listed = {index, *(path for path, _ in links(index))}
    assert not {*DOCS.glob("*.md"), *JOBS.glob("*.rf")} - listed


def test_language_page_names_every_function():
    sources = "".join(path.read_text() for path in (ROOT / "src/lang").rglob("*.c"))
    tables = re.findall(r"const rf_function \w+\[\] = \{\n(.*?)^\};", sources, re.M | re.S)
    functions = set(re.findall(r'^    \{"(\w+)",', "".join(tables), re.M))
    for_programs = set(re.findall(r'^    \{"(\w+)",[^}]*RF_FOR_PROGRAMS', "".join(tables), re.M))
    assert "cumsum" in functions and "leaf" in for_programs
    for page, names in ("language.md", functions - for_programs), ("c-api.md", for_programs):
        code = " ".join(re.findall(r"`([^`\n]*)`", prose(DOCS / page)))
        assert not names - set(re.findall(r"\w+", code))


def test_help_the_manual_and_the_man_page_agree(riffle):
    helped = riffle.command("--help").ok().stdout
    manual = (DOCS / "command-line.md").read_text()
    man_page = (ROOT / "packaging/riffle.1.in").read_text().replace("\\-", "-")

    options = set(re.findall(r"^  (--[a-z-]+)", helped, re.M))
    assert "--memory" in options
    assert options == set(re.findall(r"^\| `(--[a-z-]+)", manual, re.M))
    assert options == set(re.findall(r"^\.TP\n\.B\w? (--[a-z-]+)", man_page, re.M))

    commands = set(re.findall(r"^  riffle ([a-z]+) .*\[options\]", helped, re.M))
    assert commands == set(re.findall(r"^riffle ([a-z]+) .*\[options\]", manual, re.M))
    assert commands == set(re.findall(r"^\.TP\n\.B ([a-z]+)$", man_page, re.M))
