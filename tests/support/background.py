"""Runs that go on while a test does something to them."""

import contextlib
import os
import select
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wrappers import in_shell


def wait_for(condition, what, seconds=90):
    """Returns the condition's first true value. `what` may be a function that gives the text."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {what() if callable(what) else what}"
        time.sleep(0.02)
    return value


def unfinished(folder):
    """The names of lock files and temporary outputs."""
    return sorted(path.name for path in Path(folder).glob(".*.partial"))


class Background:
    """`with Background(riffle, setup, job) as run:`. Its ranks are killed if they outlive that."""

    def __init__(self, riffle, setup, job, *options, env=None, wrapper=()):
        self.riffle, self.setup, self.handles = riffle, setup, {}
        self.private = tempfile.TemporaryDirectory()
        note = f'echo $$ >"{self.private.name}/${{OMPI_COMM_WORLD_RANK:-0}}"; exec "$@"'
        # A shell starts its background jobs, such as this test suite, with SIGINT ignored.
        wrapper = [*in_shell(note), "env", "--default-signal", *wrapper]
        self.threads = ThreadPoolExecutor(1)
        self.future = self.threads.submit(
            setup.run, riffle, job, *options, env=env, wrapper=wrapper
        )

    def __enter__(self):
        for rank in range(self.setup.ranks):
            path = Path(self.private.name) / str(rank)
            process = self.wait_for(lambda path=path: path.exists() and path.read_text())
            self.handles[rank] = int(process), os.pidfd_open(int(process))
        return self

    def __exit__(self, *_):
        for rank, (_, handle) in self.handles.items():
            self.signal(signal.SIGKILL, rank)
            os.close(handle)
        self.threads.shutdown()
        self.private.cleanup()

    def wait_for(self, condition):
        def holds():
            ended = self.future.done()
            value = condition()
            assert value or not ended, f"it ended too soon: {self.future.result()}"
            return value

        return wait_for(holds, "the run got no further")

    def wait_for_output(self):
        self.wait_for(lambda: len(unfinished(self.riffle.folder)) >= 2)

    def proc(self, name, rank=0):
        return Path(f"/proc/{self.handles[rank][0]}/{name}")

    def signal(self, number, *ranks):
        for rank in ranks or self.handles:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(self.handles[rank][1], number)

    def result(self):
        """Once every rank is gone."""
        result = self.future.result()
        for rank, (_, handle) in self.handles.items():
            assert select.select([handle], [], [], 30)[0], f"rank {rank} outlives {result}"
        return result
