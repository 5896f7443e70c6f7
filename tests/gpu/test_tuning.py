"""--tune and `riffle tune`. No setting changes a result."""

import re

import numpy as np
import pytest

from setups import Outcome, Setup, cuda_setup
from tuned_job import EVERY_FORM, LARGEST, SETTINGS, write_input

SUM = "print(total=sum(arange(100000)))"
DRAW = "print(total=sum(default_rng(1).random(100000)))"
SMALL_SWEEP = ["--batch-rows", 20_000, "--device-memory", "2G"]


def shapes(result):
    """The block size and the items for each thread of every kernel in the emitted source."""
    found = re.findall(r"THREADS = (\d+), ITEMS = (\d+), PACKS = (\d+)", result.ok().stdout)
    return {(int(threads), int(items) * int(packs)) for threads, items, packs in found}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("block_size", "takes KEY=VALUE"),
        ("block_size=256,", "takes KEY=VALUE"),
        ("blocksize=256", "did you mean block_size?"),
        ("speed=11", "the keys are block_size, items_per_thread, rng_threads, rng_min_per_thread"),
        *(
            (f"block_size={value}", f"a multiple of 32 from 32 to 1024, not '{value}'")
            for value in ["0", "100", "2048", "-64", "", "64k", "4294967552"]
        ),
        ("items_per_thread=6", "a multiple of 4 from 4 to 64"),
        ("rng_threads=0", "a whole number from 1 to 16777216"),
        ("rng_min_per_thread=1e3", "a whole number"),
    ],
)
def test_a_wrong_setting(riffle, setting, message):
    riffle.run(SUM, "--tune", setting).fails(2, "--tune", message)


@pytest.mark.quick
def test_settings_add_up_and_the_last_wins(riffle):
    def emitted(*settings, variable=""):
        options = [f"--tune={setting}" for setting in settings]
        job = "print(total=sum(arange(100000, dtype=int32)))"
        return riffle.explain(job, "--emit", "cuda", *options, env={"RIFFLE_TUNE": variable})

    assert shapes(emitted("block_size=64", "items_per_thread=8", "block_size=96")) == {(96, 8)}
    variable = "block_size=512,items_per_thread=4"
    assert shapes(emitted(variable=variable)) == {(512, 4)}
    assert shapes(emitted("block_size=128", variable=variable)) == {(128, 4)}
    emitted(variable="block_size=1").fails(2, "RIFFLE_TUNE block_size takes")


@pytest.mark.quick
def test_every_kernel_takes_the_block_size(riffle):
    write_input(riffle)
    result = riffle.explain(EVERY_FORM, "--emit", "cuda", "--tune", LARGEST)
    assert {threads for threads, _ in shapes(result)} == {1024, 256}
    assert len(re.findall(r"\bTHREADS = 256", result.stdout)) == 1  # the float scan's, at its most
    forms = set(re.findall(r"step\d+\(.* \{ rf_(\w+)_kernel<", result.stdout))
    assert forms >= {
        *("map", "compact", "row_reduce", "chained_scan", "scan_runs", "row_scan", "row_select")
    }


@pytest.mark.quick
def test_the_cpu_says_that_it_takes_no_notice(riffle):
    result = riffle.run(DRAW, "--tune", "rng_threads=3").ok()
    assert result.stderr.count("--tune has no effect on the CPU") == 1
    assert result.report["ranks"][0]["tuning"] == {}
    assert result.stdout == riffle.run(DRAW).ok().stdout


@pytest.mark.quick
def test_tune_needs_one_process_and_a_gpu(riffle):
    result = riffle.command("tune", env={"CUDA_VISIBLE_DEVICES": ""})
    assert result.fails(1, "there is no GPU to tune").stdout == ""
    riffle.command("tune", ranks=2).fails(2, "as one process")
    riffle.command("tune", "job.rf").fails(2, "only options")


@pytest.mark.gpu
@pytest.mark.parametrize("setting", SETTINGS)
def test_no_setting_changes_a_result(riffle, setting):
    write_input(riffle)
    on_cpu = Outcome(Setup().run(riffle, EVERY_FORM), ["out.h5"], False)
    result = cuda_setup(rows=50_000).run(riffle, EVERY_FORM, "--tune", setting)
    on_gpu = Outcome(result, ["out.h5"], False)
    asked = {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", setting)}
    assert asked.items() <= result.report["ranks"][0]["tuning"]["draw"].items()
    assert result.stdout == on_cpu.result.stdout
    for name, expected in on_cpu.datasets.items():
        assert np.array_equal(on_gpu.datasets[name].view("u1"), expected.view("u1")), name


@pytest.mark.gpu
def test_runs_use_what_tune_remembers(riffle):
    env = {"RIFFLE_CACHE": riffle.folder / "cache"}

    def tuning(*options):
        result = cuda_setup().run(riffle, DRAW, *options, env=env).ok()
        return result.report["ranks"][0]["tuning"], result.stderr

    defaults, said = tuning()
    assert said == ""
    held = "block_size=192,items_per_thread=8"
    table = riffle.command("tune", "--tune", held, *SMALL_SWEEP, env=env).ok().stdout
    chosen = re.findall(r"^(\w+) +192 +8 +(\S+) +(\S+) .* chosen$", table, re.M)
    assert [row[0] for row in chosen] == ["map", "compact", "scan", "draw", "draw"]
    (path,) = env["RIFFLE_CACHE"].glob("*.tuning")
    assert str(path) in table
    remembered, _ = tuning()
    assert remembered["scan"] == {"block_size": 192, "items_per_thread": 8}
    assert str(remembered["draw"].get("rng_threads", "-")) == chosen[-1][1]
    assert tuning("--tune", "block_size=64")[0]["map"] == {"block_size": 64, "items_per_thread": 8}

    good = path.read_text()
    for text, flaw in [
        (good[:-9], "damaged"),
        (good + "\0", "damaged"),
        (good.replace("scan block_size=192", "scan block_size=193"), "damaged"),
        (good.replace("tuning 1", "tuning 12"), "another version"),
        (good.replace("gpu ", "gpu Other "), "another GPU"),
        ("", "not written by riffle tune"),
    ]:
        path.write_text(text)
        used, said = tuning()
        assert used == defaults and re.fullmatch(f"riffle: note: ignoring .*{flaw}.*\n", said)


@pytest.mark.gpu
def test_the_whole_sweep(riffle):
    env = {"RIFFLE_CACHE": riffle.folder / "cache"}
    table = riffle.command("tune", *SMALL_SWEEP, env=env, timeout=300).ok().stdout
    for family in "map", "compact", "scan", "draw":
        assert {"128", "256", "512", "1024"} <= set(re.findall(rf"^{family} +(\d+)", table, re.M))
