"""Runs a job once for each call that can fail, and judges how every run ends.

The program is riffle_faulty: faults/fault.h has its kinds of fault.
"""

import os
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from compare import dataset_differences, value_differences
from harness import BUILD, Riffle, read_attributes, read_datasets
from wrappers import in_shell

FAULTY = in_shell(f'exec "{BUILD / "riffle_faulty"}" "${{@:2}}"')
EVERY_CALL = os.environ.get("RIFFLE_SWEEP") == "all"
SEED = os.environ.get("RIFFLE_SWEEP_SEED", "0")
CHECKPOINT_FILE = re.compile(r".*/riffle(\.manifest|-.*\.saved)")
STOPPED = 75
SUPPRESSIONS = Path(__file__).parents[1] / "resilience/faults/leaks.supp"
LEAKS_IN_LIBHDF5 = {"LSAN_OPTIONS": f"suppressions='{SUPPRESSIONS}':print_suppressions=0"}
NO_MEMORY = r"memory"
# kind: what the message must say, or None if the run must succeed
CAUSES = {
    "memory": NO_MEMORY,
    "exhausted": NO_MEMORY,
    "arena": NO_MEMORY,
    "error": r"Input/output error",
    "full": r"No space left on device",
    "short": None,
    "interrupted": None,
}


@dataclass(frozen=True)
class Fault:
    kind: str
    ranks: int = 1
    rank: int = 0  # that it strikes

    def __str__(self):
        return self.kind + (f"-rank{self.rank}of{self.ranks}" if self.ranks > 1 else "")


def files_under(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


@dataclass
class Sweep:
    """Every run starts in a copy of `riffle.folder`, which holds job.rf and what it needs."""

    riffle: Riffle
    fault: Fault
    options: list
    env: dict = field(default_factory=dict)

    def run(self, folder, at):
        """Returns the result, and the calls that were struck: with `at` 0, all that could be."""
        log = folder.with_suffix(".log")
        settings = {"KIND": self.fault.kind, "AT": at, "RANK": self.fault.rank, "LOG": log}
        result = Riffle(folder, self.riffle.cache).command(
            *["run", "job.rf", "--device", "cpu", "--json", "--quiet", *self.options],
            ranks=self.fault.ranks,
            env=self.env
            | LEAKS_IN_LIBHDF5
            | {f"FAULT_{name}": value for name, value in settings.items()},
            wrapper=FAULTY,
            timeout=60,
        )
        calls = log.read_text().splitlines()
        log.unlink()
        return result, calls

    def fresh_folder(self, at):
        return shutil.copytree(self.riffle.folder, Path(f"{self.riffle.folder}-{at}"))

    def check_success(self, result):
        assert result.stdout == self.right.stdout, "it printed other values"
        self.check_outputs(result)

    def check_outputs(self, result):
        found = files_under(result.folder)
        if self.fault.kind == "error":  # a run unsure of its lock file removes no checkpoint
            found = {name: found[name] for name in found if not CHECKPOINT_FILE.fullmatch(name)}
        assert found.keys() == self.after.keys(), f"it left {sorted(found)}"
        for name in (name for name in found if found[name] != self.after[name]):
            mine, right = result.folder / name, self.right.folder / name
            differences = dataset_differences(read_datasets(mine), read_datasets(right))
            differences += value_differences(read_attributes(mine), read_attributes(right))
            assert not differences, f"{name} is wrong: {differences}"

    def check_failure(self, result):
        cause = CAUSES[self.fault.kind]
        assert cause, "it should have carried on"
        assert result.code == 1 and result.stdout == "", "it did not fail cleanly"
        assert result.stderr.count("error:") == 1, "it did not give one message"
        assert re.search(cause, result.stderr), "the message does not name the cause"
        assert "HDF5" not in result.stderr, "libhdf5 spoke"
        if "complete and in place" in result.stderr:  # only the printing failed
            return self.check_outputs(result)
        self.check_unfinished(result)

    def check_unfinished(self, result):
        found = files_under(result.folder)
        changed = [name for name in found | self.before if found.get(name) != self.before.get(name)]
        changed = [name for name in changed if not CHECKPOINT_FILE.fullmatch(name)]
        assert not changed, f"it changed {changed}"
        if "--checkpoint" in self.options:
            self.check_success(self.resume(result))

    def resume(self, result):
        return Sweep(self.riffle, Fault("none"), self.options).run(result.folder, 0)[0].ok()

    def try_call(self, at):
        """Returns the exit code, or what was wrong. The folder of a bad run is kept."""
        folder, result, struck = self.fresh_folder(at), None, []
        try:
            result, struck = self.run(folder, at)
            checks = {0: self.check_success, STOPPED: self.check_unfinished}
            checks.get(result.code, self.check_failure)(result)
        except (AssertionError, OSError) as wrong:
            return f"FAULT_AT={at} {struck}: {wrong}\n{result}"
        shutil.rmtree(folder)
        return result.code

    def check(self, sample):
        """Strikes `sample` of the calls, or all if so asked."""
        self.before = files_under(self.riffle.folder)
        self.right, calls = self.run(self.fresh_folder(0), 0)
        if self.right.code == STOPPED:
            self.right = self.resume(self.right)
        self.after = files_under(self.right.ok().folder)
        assert calls, "there is nothing to strike"
        chosen = range(1, len(calls) + 1)
        if not EVERY_CALL:
            chosen = random.Random(f"{SEED} {self.fault}").sample(chosen, min(sample, len(calls)))
            if self.fault.ranks == 1:  # cleaning up makes few calls, so a sample would miss it
                chosen = sorted({*chosen, len(calls)})
        with ThreadPoolExecutor(2 if self.fault.ranks == 1 else 3) as threads:  # MPI sleeps a lot
            endings = list(threads.map(self.try_call, chosen))
        wrong = [ending for ending in endings if isinstance(ending, str)]
        print(f"{self.fault}: {len(endings)} of {len(calls)} calls, {endings.count(1)} fatal")
        assert not wrong, f"{len(wrong)} of {len(endings)} runs ended badly:\n" + "\n".join(wrong)
