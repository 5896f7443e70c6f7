"""configure, run, explain and progress."""

import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest

import riffle as rf

# It goes on until a line is typed, so that no test depends on the machine's speed.
SLOW = """
import signal, sys, threading, riffle as rf
threading.Thread(target=lambda: (input(), signal.raise_signal(signal.SIGINT))).start()
try:
    rf.sin(rf.arange(10**15)).sum().compute()
except KeyboardInterrupt:
    print("stopped", file=sys.stderr)
"""


@pytest.fixture
def job(tmp_path):
    path = tmp_path / "job.rf"
    path.write_text("""
n = param("n", 3)
assert n < 100, "too many"
print(x=arange(n, dtype=float32)[:, None], total=sum(arange(n)), flag=param("flag", False))
print(name=param("name", None), items=[1, "a", None, [2.5]], rate=param("rate", 1.0))
""")
    return path


@pytest.mark.quick
def test_run_gives_what_the_job_prints(job):
    printed = rf.run(job, n=np.int8(4), flag=True, name=job, rate=np.float32(0.1))
    x = printed.pop("x")
    assert x.dtype == np.float32 and x.tolist() == [[0], [1], [2], [3]] and x.flags.writeable
    assert printed == {
        "total": 6,
        "flag": True,
        "name": str(job),
        "items": [1, "a", None, [2.5]],
        "rate": float(np.float32(0.1)),
    }
    assert rf.run(job, name=None)["name"] is None
    with pytest.raises(AssertionError, match=r"job.rf:3:.*too many"):
        rf.run(job, n=100)
    with pytest.raises(ValueError, match="unknown"):
        rf.run(job, unknown=1)
    with pytest.raises(TypeError, match="'n'"):
        rf.run(job, n=[1])


def settings_of(job):
    report = job.with_suffix(".json")
    with rf.configure(report=report, overwrite=True):
        rf.run(job)
    rank = json.loads(report.read_text())["ranks"][0]
    return rank["threads"], rank["memory_budget"]


def test_a_block_restores_the_options(job, monkeypatch):
    before = settings_of(job)
    with rf.configure(threads=3, memory="64M"):
        with pytest.raises(ZeroDivisionError), rf.configure(memory=1e8):
            assert settings_of(job) == (3, 10**8)
            raise ZeroDivisionError
        with pytest.raises(ValueError, match="memory.*lots"):
            rf.configure(threads=1, memory="lots")
        assert settings_of(job) == (3, 64 << 20)
        with monkeypatch.context() as patch:
            patch.setenv("RIFFLE_THREADS", "5")
            rf.configure(threads=None)
            assert settings_of(job) == (5, 64 << 20)
    assert settings_of(job) == before
    with pytest.raises(TypeError, match="thread"):
        rf.configure(thread=1)
    with pytest.raises(TypeError, match="progress"):
        rf.configure(progress="yes")


@pytest.mark.quick
def test_explain_reads_no_rows(tmp_path):
    x = rf.sin(rf.arange(10**15))
    plan = rf.explain(x - x.mean(), x.std())
    assert "pass 2" in plan and "pass 3" not in plan
    assert plan.count("return   a result: float64") == 1 and "keep" not in plan
    assert repr(plan) == plan
    with rf.create(tmp_path / "out.h5") as out:
        out["first"] = x[:1000]
        assert "/first" in rf.explain(out)
        out.discard()
    assert not list(tmp_path.iterdir())


@pytest.mark.quick
def test_progress_goes_to_a_function():
    steps = []
    x = rf.sin(rf.arange(10**6))
    with rf.configure(progress=steps.append):
        abs(x - x.mean()).max().compute()
    assert steps[0][:4] == (1, 2, 0, 10**6) and steps[-1][:4] == (2, 2, 10**6, 10**6)
    assert steps[-1].text.startswith("pass 2 of 2: 100% of 1000000 rows")


def test_a_terminal_shows_a_bar_and_clears_it():
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-c", SLOW], stdin=subprocess.PIPE, stderr=theirs, env=environment
    ) as script:
        shown = b""
        while shown.count(b"\rpass 1 of 1 [---") < 2:
            shown += os.read(ours, 4096)
        script.communicate(b"\n")
    while b"stopped" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert shown.endswith(b"        \rstopped\r\n")


def test_a_log_gets_lines():
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SLOW], text=True, **pipes) as script:
        line = script.stderr.readline()
        script.communicate("\n")
    assert line.startswith(f"riffle: pass 1 of 1: 0% of {10**15} rows")


def test_a_notebook_shows_a_bar_and_can_be_interrupted():
    pytest.importorskip("ipykernel")
    from jupyter_client.manager import start_new_kernel

    manager, client = start_new_kernel()
    try:
        cell = "import riffle as rf; x = rf.sin(rf.arange(10**15)); x.sum().compute()"
        client.execute(cell, stop_on_error=False)  # or the kernel may drop the next request
        shown = []
        while (message := client.get_iopub_msg(timeout=60))["msg_type"] != "error":
            if "display_data" in message["msg_type"]:
                shown.append(message["content"]["data"]["text/html"])
                if len(shown) == 2:
                    manager.interrupt_kernel()
        assert message["content"]["ename"] == "KeyboardInterrupt"
        assert shown[0].startswith("<progress") and shown[-1] == ""
        client.get_shell_msg(timeout=60)
        reply = client.execute_interactive("", user_expressions={"x": "x", "n": "int(x[0])"})
        results = reply["content"]["user_expressions"]
        assert "<table>" in results["x"]["data"]["text/html"]
        assert results["n"]["data"]["text/plain"] == "0"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
