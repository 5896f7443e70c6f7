"""libriffle inside another program: guest.c and contexts.c, and what the library exports."""

import json
import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT
from stand_in_cards import CARDS, LIBRARIES, StandIn, by_rank, nvrtc_architectures

GUEST, CONTEXTS = BUILD / "tests/api/guest", BUILD / "tests/api/contexts"


def symbols(path, which):
    listing = subprocess.check_output(["nm", "-DP", f"--{which}-only", path], text=True)
    return {line.split()[0] for line in listing.splitlines()}


def assert_silent(result):
    assert result.ok().stdout + result.stderr == ""


def test_it_exports_just_what_its_headers_declare():
    headers = "".join(path.read_text() for path in (ROOT / "include").glob("*.h"))
    declarations = re.findall(r"^(?!static|typedef)\w[\w *]*\b(riffle_\w+)\(", headers, re.M)
    assert symbols(BUILD / "libriffle.so", "defined") == set(declarations)
    assert "riffle_run_command" in symbols(BUILD / "tests/api/api_program", "undefined")


def test_it_cannot_print_exit_or_handle_signals():
    used = {name.split("@")[0] for name in symbols(BUILD / "libriffle.so", "undefined")}
    forbidden = "stdout stderr printf puts perror exit _exit signal sigaction raise setlocale"
    assert "malloc" in used and not used & set(forbidden.split())


@pytest.mark.quick
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_process_stays_as_it_was(riffle, device):
    assert_silent(riffle.command(device, program=GUEST))


def test_a_decimal_comma_changes_nothing(riffle):
    command = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", riffle.folder / "comma"]
    if not shutil.which("localedef") or subprocess.run(command, check=False).returncode:
        pytest.skip("localedef cannot make a German locale")
    env = {"LOCPATH": riffle.folder, "LC_ALL": "comma", "LSAN_OPTIONS": "detect_leaks=0"}
    assert_silent(riffle.command("comma", program=GUEST, env=env))


@pytest.mark.quick
def test_contexts(riffle):
    assert_silent(riffle.command(program=CONTEXTS))
    events = json.loads((riffle.folder / "trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events].count("plan") == 1, "other contexts are in it"
    assert json.loads((riffle.folder / "report.json").read_text())["backend"] == "cpu"


def test_contexts_on_a_program_s_ranks(riffle):
    assert_silent(riffle.command("mpi", program=CONTEXTS, ranks=3))


@pytest.fixture
def stand_in(tmp_path_factory):
    nvrtc_architectures()
    return StandIn(tmp_path_factory.mktemp("lib"))


def test_kernels_are_loaded_once(riffle, stand_in):
    def loads_and_launches():
        log = stand_in.log.read_text()
        return log.count("cubin"), log.count("launch")

    riffle.run(
        'create("out.h5")["x"] = arange(100_000) % 7',
        device="cuda",
        env=stand_in.env(CARDS["H100"]),
    ).ok()
    loads, launches = loads_and_launches()
    assert_silent(riffle.command("repeat", program=CONTEXTS, env=stand_in.env(CARDS["H100"])))
    assert loads and loads_and_launches() == (loads, 3 * launches)


def test_a_failing_collective_leaves_the_program_alive(riffle, stand_in):
    if not (LIBRARIES / "libidle_nccl.so").exists():
        pytest.skip("this build has no NCCL")
    wrapper = by_rank({"CARD_PLACE": "1 1"}, {"CARD_PLACE": "2 2"})
    how = {"ranks": 2, "env": stand_in.env(CARDS["H100"]), "wrapper": wrapper}
    assert_silent(riffle.command("mpi", "cuda", "failing-nccl", program=CONTEXTS, **how))
