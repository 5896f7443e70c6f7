"""--trace, and the stage that a run names as its limit."""

import json
import re
import subprocess
from collections import defaultdict

import h5py
import numpy as np
import pytest

from setups import Setup, as_params, cuda_setup

ROWS = 200_000
JOB = """
x = open("in.h5")[param("name", "x")][:]
create("out.h5").create_dataset("y", data=sort(x), compression="gzip")
"""
SUM = "print(total=sum(arange(100000)))"


def write_compressed(riffle, values, name="x", **storage):
    with h5py.File(riffle.folder / "in.h5", "w") as file:
        file.create_dataset(name, data=values, compression="gzip", **storage)


class Trace:
    """Times are whole nanoseconds, as a viewer takes them."""

    def __init__(self, result):
        events = json.loads((result.ok().folder / "trace.json").read_text())["traceEvents"]
        self.names = {
            event.get("tid", event["pid"]): event["args"]["name"]
            for event in events
            if event["ph"] == "M"
        }
        self.spans = [event for event in events if event["ph"] == "X"]
        for span in self.spans:
            span["began"] = round(1000 * span["ts"])
            span["ended"] = span["began"] + round(1000 * span["dur"])

    def of(self, name, rank=None):
        named = (span for span in self.spans if re.fullmatch(name, span["name"]))
        return [span for span in named if rank is None or span["pid"] == rank + 1]

    def check_nesting(self):
        """A viewer drops a span that straddles the end of another on its track."""
        open_until = defaultdict(list)
        for span in sorted(self.spans, key=lambda span: (span["began"], -span["ended"])):
            assert span["pid"] in self.names and span["tid"] in self.names
            ends = open_until[span["tid"]]
            while ends and ends[-1] <= span["began"]:
                ends.pop()
            assert 0 <= span["began"] <= span["ended"] <= min(ends, default=span["ended"]), span
            ends.append(span["ended"])


@pytest.mark.parametrize(
    "setup",
    as_params(
        Setup(threads=3, batch_rows=20_000, spill=True),
        Setup(ranks=3, threads=2, batch_rows=9_000, spill=True),
        cuda_setup(2, ROWS, spill=True),
    ),
)
def test_the_trace_has_every_stage_and_the_reports_bytes(riffle, setup):
    name = 'a "b"\\é'
    write_compressed(riffle, np.random.default_rng(0).random(ROWS), name, chunks=(1000,))
    result = setup.run(riffle, JOB, "--trace", "trace.json", params={"name": name})
    trace = Trace(result)
    trace.check_nesting()
    assert result.stage_bytes("decode") >= 8 * ROWS
    for stage in result.report["passes"][0]["ranks"][0]["stages"]:
        traced = sum(span.get("args", {}).get("bytes", 0) for span in trace.of(stage))
        assert traced == result.stage_bytes(stage), stage
    wanted = {"read", "decode", "kernel", "scratch", "encode"}
    wanted |= {"collective"} if setup.ranks > 1 else set()
    wanted |= {"copy"} if setup.device == "cuda" else set()
    for rank in range(setup.ranks):
        assert trace.names[rank + 1].startswith(f"rank {rank} on ")
        assert wanted <= {span["cat"] for span in trace.of(".*", rank)}
        passes = [span["name"] for span in trace.of("pass .*", rank)]
        assert passes == [f"pass 1: reads /{name}", "pass 2: writes /y"]
    assert trace.of("write")


def test_other_threads_show_their_part_in_kernels(riffle):
    job = "print(total=sum(sin(arange(2**24))))"
    trace = Trace(riffle.run(job, "--threads", 2, "--trace", "trace.json"))
    trace.check_nesting()
    threads = {trace.names[span["tid"]] for span in trace.of("compute")}
    assert threads == {"thread 0 (driver)", "thread 1"}


def test_clocks_that_differ_are_aligned(riffle):
    script = 'exec unshare --time --monotonic $((OMPI_COMM_WORLD_RANK * 90000)) "$@"'
    wrapper = ["sh", "-c", script, "sh"]
    if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this system allows no private clocks")
    result = riffle.run(SUM, "--trace", "trace.json", ranks=2, wrapper=wrapper)
    (first,), (second,) = (Trace(result).of("pass 1", rank) for rank in (0, 1))
    assert abs(first["ended"] - second["ended"]) < 1e9 * result.report["seconds"]


def test_a_long_run_is_sampled_from_start_to_end_in_bounded_memory(riffle):
    job, options = 'print(total=sum(arange(param("rows", 0))))', ["--batch-rows", 1, "--threads", 1]
    plain = riffle.run(job, *options, params={"rows": 70_000}).ok()
    result = riffle.run(job, *options, "--trace", "trace.json", params={"rows": 400_000})
    trace = Trace(result)
    assert "too long to trace whole" in result.stderr
    assert 1000 < len(trace.spans) <= 2**18
    (whole,) = trace.of("pass 1")
    starts = [span["began"] for span in trace.of("compute")]
    assert max(starts) - min(starts) > (whole["ended"] - whole["began"]) / 4
    peaks = [run.report["ranks"][0]["peak_resident_bytes"] for run in (plain, result)]
    assert peaks[1] - peaks[0] < 20 << 20


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_trace_that_cannot_be_written_is_an_error(riffle, ranks):
    riffle.run(SUM, "--trace", "/dev/full", ranks=ranks).fails(1, "the trace /dev/full: No space")


@pytest.mark.quick
def test_the_trace_and_the_report_are_two_files(riffle):
    result = riffle.run(SUM, "--report", "a.json", "--trace", "./a.json")
    result.fails(2, "--trace ./a.json would replace the report")


class TestLimit:
    """In each job one stage has over ten times the work of all the others."""

    @staticmethod
    def check(result, stage):
        assert result.ok().report["passes"][-1]["limited_by"] == stage
        assert f"; limited by {stage} (" in result.stderr
        for share in result.report["passes"][-1]["ranks"]:
            waited = sum(each["waited"] for each in share["stages"].values())
            assert waited <= share["seconds"] + 1e-4

    def test_compute(self, riffle):
        job = "print(total=sum(sin(exp(cos(arange(2**24))))))"
        self.check(riffle.run(job, "--threads", 3), "compute")

    def test_decode(self, riffle):
        """The stored bytes are few, and one row of each chunk is used."""
        ramp = np.arange(2**21, dtype=np.uint8)
        with h5py.File(riffle.folder / "in.h5", "w") as file:
            storage = {"chunks": ramp.shape, "compression": "gzip", "fletcher32": True}
            x = file.create_dataset("x", (400 * len(ramp),), ramp.dtype, **storage)
            x[: len(ramp)] = ramp
            _, chunk = x.id.read_direct_chunk((0,))
            for start in range(len(ramp), len(x), len(ramp)):
                x.id.write_direct_chunk((start,), chunk)
        job = 'print(total=sum(open("in.h5")["x"][:: 2**21]))'
        self.check(riffle.run(job, "--threads", 3), "decode")

    @pytest.mark.parametrize("ranks", [1, 2])
    def test_encode(self, riffle, ranks):
        """With two ranks there is one chunk, so one of them only waits in collectives."""
        job = f"""
x = default_rng(0).integers(0, 4, 2**20, dtype=uint8)
create("out.h5").create_dataset(
    "x", data=x, chunks=({2**20 if ranks > 1 else 2**17},), compression="gzip", compression_opts=9
)"""
        self.check(riffle.run(job, "--threads", 2, "--no-sync", ranks=ranks), "encode")
