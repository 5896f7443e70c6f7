"""Other GPUs, and NCCL's failures to start, with stand-in libraries and the real NVRTC.

The stand-in driver runs no kernel. The tests marked `gpu` put the real one beneath it.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from compare import assert_no_differences, dataset_differences
from harness import BUILD
from stand_in_cards import (
    CARDS,
    KIB,
    LIBRARIES,
    TINY_CARD,
    StandIn,
    by_rank,
    nvrtc_architectures,
)
from tuned_job import EVERY_FORM, LARGEST, write_input

H100, P100, T4 = CARDS["H100"], CARDS["P100"], CARDS["T4"]
SORT = 'x = open("in.h5")["x"][:]\ncreate("sorted.h5")["x"] = sort(x)'
FILTER = '\ncreate("out.h5")["x"] = x[x > 0]'  # its instructions differ between architectures
# These take the most shared memory.
DEMANDING = f"""{SORT}
x, out = x.astype(float64), create("out.h5")
out["sorted"], out["kept"], out["totals"] = sort(x), x[x > 0], cumsum(x)
out["bins"] = bincount(open("in.h5")["k"][:] + 9, minlength=10_000)
"""
SMALL = 'x = open("in.h5")["x"][:]\ncreate("out.h5")["y"] = cumsum(x[x > 0] * 3 - 1)'
OWN_CARDS = {"CARD_PLACE": "1 1"}, {"CARD_PLACE": "2 2"}


@pytest.fixture
def stand_in(request, riffle, tmp_path_factory):
    nvrtc_architectures()
    write_input(riffle)
    real = request.node.get_closest_marker("gpu") is not None
    return StandIn(tmp_path_factory.mktemp("lib"), real=real)


def notices(result):
    return re.findall(r"^riffle: note: (.*)", result.stderr, re.M)


def assert_same_as_on_the_cpu(riffle, job, result):
    paths = re.findall(r'create\("(.*?)"\)', job)
    found = [result.datasets(path) for path in paths]
    on_cpu = riffle.run(job, "--overwrite").ok()
    for path, datasets in zip(paths, found, strict=True):
        assert_no_differences(dataset_differences(datasets, on_cpu.datasets(path)), "the CPU")
    assert result.stdout == on_cpu.stdout


class TestKernels:
    @pytest.mark.parametrize("name", CARDS)
    def test_each_card_gets_kernels_that_it_accepts_or_the_cpu(self, riffle, stand_in, name):
        card, known = CARDS[name], nvrtc_architectures()
        result = riffle.run(SORT + FILTER, device="auto", env=stand_in.env(card)).ok()
        if card.architecture < max(70, known[0]):
            (notice,) = notices(result)
            assert "too old" in notice and f"capability {card.architecture / 10}" in notice
            assert result.report["backend"] == "cpu"
            assert_same_as_on_the_cpu(riffle, SORT + FILTER, result)
            return
        target = max(each for each in known if each <= card.architecture)
        kind = "cubin" if target == card.architecture else "ptx"
        assert stand_in.images() == {(kind, target, 0)} and not notices(result)
        largest = max(shared for _, shared in stand_in.launches())
        assert largest > min(card.opt_in_shared, 97 * KIB) - 6 * KIB, "the sort's tile is small"

    @pytest.mark.parametrize("card", [CARDS["V100"], T4, TINY_CARD], ids=["V100", "T4", "tiny"])
    def test_the_largest_kernels_fit(self, riffle, stand_in, card):
        """Where NVRTC has dropped the card, its limits go with the oldest architecture left."""
        card = card._replace(architecture=max(card.architecture, nvrtc_architectures()[0]))
        riffle.run(DEMANDING, "--tune", LARGEST, device="cuda", env=stand_in.env(card)).ok()
        assert max(threads for threads, _ in stand_in.launches()) == card.threads

    def test_the_stand_in_refuses_a_sort_that_cannot_fit(self, riffle, stand_in):
        env = stand_in.env(H100._replace(opt_in_shared=8 * KIB))
        riffle.run(SORT, device="cuda", env=env).fails(1, "shared memory: the card refuses")

    def test_cached_kernels_need_no_compiler(self, riffle, stand_in):
        riffle.run(SORT, device="cuda", env=stand_in.env(H100)).ok()
        env = stand_in.env(H100) | {"LD_DEBUG": "libs"}
        loading = riffle.run(SORT, "--overwrite", device="cuda", env=env).ok().stderr
        assert "libcuda" in loading and "libnvrtc" not in loading and stand_in.images()

    def test_builtins_come_from_beside_nvrtc(self, riffle, stand_in, tmp_path_factory):
        nvrtc, elsewhere = Path(os.environ["RIFFLE_NVRTC"]).resolve(), tmp_path_factory.mktemp("cu")
        builtins = sorted(nvrtc.parent.glob("libnvrtc-builtins.so.*"))[0]
        for library in nvrtc, builtins:
            shutil.copy(library, elsewhere)
        (stand_in.folder / ".".join(nvrtc.name.split(".")[:3])).symlink_to(elsewhere / nvrtc.name)
        result = riffle.command("doctor", env=stand_in.env(H100) | {"LD_DEBUG": "libs"})
        shutil.rmtree(elsewhere)
        loaded = re.findall(r"calling init: (.*libnvrtc-builtins.*)", result.stderr)
        assert loaded == [str(elsewhere / builtins.name)] and stand_in.images()


class TestOldCards:
    def test_asking_for_one_is_an_error(self, riffle, stand_in):
        env = stand_in.env(P100)
        riffle.run(SMALL, device="cuda", env=env).fails(1, "too old", "6.0", "--device cpu")
        riffle.command("tune", env=env).fails(1, "too old")
        assert not (riffle.folder / "out.h5").exists()

    def test_one_keeps_all_ranks_on_the_cpu(self, riffle, stand_in):
        wrapper = by_rank({}, {"CARD_ARCHITECTURES": 60, "CARD_PLACE": "2 2"})
        result = riffle.run(SMALL, device="auto", ranks=2, env=stand_in.env(H100), wrapper=wrapper)
        assert result.ok().report["backend"] == "cpu" and "too old" in notices(result)[0]
        assert_same_as_on_the_cpu(riffle, SMALL, result)

    def test_one_beside_a_newer_card_is_passed_over(self, riffle, stand_in):
        env = stand_in.env(H100) | {"CARD_ARCHITECTURES": "60 90"}
        riffle.run(SORT, device="auto", env=env).ok()
        assert stand_in.images() == {("cubin", 90, 1)}


class TestDoctor:
    def test_an_old_card_is_a_problem(self, riffle, stand_in):
        shown = riffle.command("doctor", env=stand_in.env(P100)).fails(1).stdout
        assert re.search(r"^problem: rank 0 .* too old.* 6\.0", shown, re.M)

    def test_a_kernel_that_does_nothing_is_a_problem(self, riffle, stand_in):
        shown = riffle.command("doctor", env=stand_in.env(H100)).fails(1).stdout
        assert "problem: a test kernel on the GPU gave 0," in shown and "CUDA works" not in shown
        assert stand_in.images() == {("cubin", 90, 0)} and stand_in.launches()


class TestCollectives:
    START, SUM = "ncclCommInitRank", "ncclAllReduce"
    FAILURES = {
        "no id": ({"NCCL_FAILS_IN": "ncclGetUniqueId"}, {}),
        "all in the start": ({"NCCL_FAILS_IN": START}, {"NCCL_FAILS_IN": START}),
        "one in the start": ({"NCCL_HANGS_IN": START}, {"NCCL_FAILS_IN": START}),
        "one in connecting": ({"NCCL_FAILS_IN": SUM}, {"NCCL_HANGS_IN": SUM}),
        "one in the sum": ({}, {"NCCL_FAILS_IN": "ncclCommGetAsyncError"}),
    }

    @pytest.fixture
    def launch(self, riffle, stand_in):
        if not (LIBRARIES / "libidle_nccl.so").exists():
            pytest.skip("this build has no NCCL")

        def run(first, second, *options):
            wrapper = by_rank(OWN_CARDS[0] | first, OWN_CARDS[1] | second)
            how = {"ranks": 2, "env": stand_in.env(H100), "wrapper": wrapper}
            return riffle.run("print(a=1)", *options, device="cuda", **how)

        return run

    def test_whole_cards_take_nccl(self, launch):
        result = launch({}, {}).ok()
        assert result.report["collectives"] == "nccl" and not notices(result)

    def test_mig_slices_of_one_card_take_mpi(self, launch):
        result = launch({}, {"CARD_PLACE": "2 1"}).ok()
        assert result.report["collectives"] == "mpi" and "MIG" in notices(result)[0]

    @pytest.mark.parametrize("name", FAILURES)
    def test_mpi_takes_over_from_an_nccl_that_fails(self, launch, name):
        result = launch(*self.FAILURES[name]).ok()
        (notice,) = notices(result)
        assert result.report["collectives"] == "mpi" and "told to fail" in notice

    def test_and_from_one_that_never_starts(self, launch):
        result = launch({}, {"NCCL_HANGS_IN": self.START}, "--timeout=3").ok()
        assert result.report["collectives"] == "mpi" and "not started" in notices(result)[0]

    def test_unless_nccl_was_asked_for(self, launch):
        result = launch(*self.FAILURES["one in the start"], "--collectives=nccl")
        result.fails(1, "NCCL failed", "(rank 1 on")


@pytest.mark.gpu
class TestOnTheRealCard:
    """An architecture that NVRTC does not know gets PTX, which the driver compiles for any card."""

    AS_PTX = {
        "T4": T4._replace(architecture=76),
        "V100": CARDS["V100"]._replace(architecture=76),
        "tiny": TINY_CARD._replace(architecture=76),
    }

    @pytest.mark.parametrize("tuning", [[], ["--tune", LARGEST]], ids=["plain", "largest"])
    @pytest.mark.parametrize("name", AS_PTX)
    def test_small_kernels_give_the_same_bits(self, riffle, stand_in, name, tuning):
        job = EVERY_FORM + DEMANDING.replace("out.h5", "more.h5")
        env, options = stand_in.env(self.AS_PTX[name]), [*tuning, "--device-memory=2G"]
        result = riffle.run(job, *options, device="cuda", env=env).ok()
        assert stand_in.images() == {("ptx", 75, 0)}
        assert_same_as_on_the_cpu(riffle, job, result)

    @pytest.mark.parametrize("name", AS_PTX)
    def test_sort_gather_and_scatter(self, stand_in, kernel_cache, name):
        env = os.environ | stand_in.env(self.AS_PTX[name]) | {"RIFFLE_CACHE": str(kernel_cache)}
        subprocess.run([BUILD / "tests/unit/test_reorder", "cuda"], env=env, check=True)
        assert stand_in.launches()

    def test_doctor_runs_its_kernel(self, riffle, stand_in):
        for env in {}, stand_in.env(self.AS_PTX["T4"]):
            assert "CUDA works" in riffle.command("doctor", env=env).ok().stdout

    APART = {"NCCL_HOSTID": "one"}, {"NCCL_HOSTID": "two"}
    FAILURES = {
        "all refuse one GPU": ({}, {}),
        "one has no network": ({}, {"NCCL_SOCKET_IFNAME": "absent"}),
        "no connection": (APART[0] | {"NCCL_ALGO": "Ring"}, APART[1] | {"NCCL_ALGO": "Tree"}),
        "an endless sum": (APART[0] | {"NCCL_PROTO": "LL"}, APART[1] | {"NCCL_PROTO": "Simple"}),
    }

    @pytest.mark.parametrize("name", FAILURES)
    def test_mpi_takes_over_from_nccl(self, riffle, stand_in, name):
        settings = self.FAILURES[name]
        wrapper = by_rank(*(card | own for card, own in zip(OWN_CARDS, settings, strict=True)))
        env = stand_in.env(self.AS_PTX["T4"]) | {"NCCL_SOCKET_IFNAME": "lo"}
        how = {"ranks": 2, "env": env, "wrapper": wrapper}
        options = "--device-memory=2G", "--batch-rows=9000", "--timeout=10"
        result = riffle.run(SMALL, *options, device="cuda", **how).ok()
        assert (result.report["backend"], result.report["collectives"]) == ("cuda", "mpi")
        assert re.search("NCCL (failed|has not started)", notices(result)[0])
        assert_same_as_on_the_cpu(riffle, SMALL, result)
        shown = riffle.command("doctor", "--timeout=10", **how).ok().stdout
        assert "advice: NCCL does not start" in shown
