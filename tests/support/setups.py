"""Ways to run one job that must all give the same bits, and the checks that they do."""

from dataclasses import dataclass

import pytest

import oracle
from compare import assert_no_differences, dataset_differences, value_differences

HOLD_REFERENCES = {"DIMENSION_LIST", "REFERENCE_LIST"}  # attributes that no two files share
# Small inputs stand for large ones, and many in one job would go in shared passes, on the host.
NEVER_SHARE, ALWAYS_SHARE = {"RIFFLE_MANY_DATASETS": 1 << 30}, {"RIFFLE_MANY_DATASETS": 1}


@dataclass(frozen=True)
class Setup:
    ranks: int = 1
    device: str = "cpu"  # several ranks on cuda use NCCL
    threads: int = 1
    batch_rows: int | None = None
    spill: bool = False  # every array kept between passes goes to scratch
    portable: bool = False  # no AVX
    table_bytes: int | None = None  # a larger array is treated as if it did not fit in memory
    rewrites: bool = True  # without them, the plain graph is planned
    shares: bool = False  # small arrays go in shared passes in every job; otherwise in none

    def __str__(self):
        batch = self.batch_rows and f"batch{self.batch_rows}"
        parts = [f"{self.device}{self.ranks}", batch, self.spill and "spill"]
        parts += [self.portable and "portable", self.table_bytes and f"tables{self.table_bytes}"]
        parts += [not self.rewrites and "norewrites", self.shares and "shares"]
        return "-".join(filter(None, parts))

    @property
    def collectives(self):
        return "none" if self.ranks == 1 else "nccl" if self.device == "cuda" else "mpi"

    def run(self, riffle, job, *options, env=None, **launch):
        options, env = (
            [*options, "--quiet", "--no-sync", "--threads", self.threads],
            dict(env or {}),
        )
        if self.collectives == "nccl":
            options += ["--collectives", "nccl"]
        if self.device == "cuda" and "--device-memory" not in options:
            options += ["--device-memory", "2G"]  # many tests share the GPU
        if self.batch_rows:
            options += ["--batch-rows", self.batch_rows]
        if self.spill:
            options += ["--scratch", riffle.folder]
            env["RIFFLE_STORE_MEMORY"] = 0
        if self.table_bytes:
            env["RIFFLE_TABLE_MEMORY"] = self.table_bytes
        if not self.rewrites:
            env["RIFFLE_REWRITES"] = 0
        env = (ALWAYS_SHARE if self.shares else NEVER_SHARE) | env
        if self.portable:
            env["RIFFLE_ISA"] = "portable"
        result = riffle.run(job, *options, device=self.device, ranks=self.ranks, env=env, **launch)
        if report := result.report:
            ran = report["backend"], report["collectives"], len(report["ranks"])
            assert ran == (self.device, self.collectives, self.ranks), str(result)
        return result


def cpu_setups(batch_rows):
    """The first is plain. The batches of the rest are of about `batch_rows`, and unaligned."""
    return [
        Setup(threads=2),
        Setup(threads=3, batch_rows=3 * batch_rows, portable=True, rewrites=False),
        Setup(ranks=2, threads=2, batch_rows=2 * batch_rows + 1, spill=True),
        Setup(ranks=3, batch_rows=batch_rows),
        Setup(ranks=5, batch_rows=batch_rows + 1, spill=True),
    ]


def cuda_setup(ranks=1, rows=None, spill=False):
    """With `rows`, that many take two rounds: NCCL is slow between ranks that share a GPU."""
    batch_rows = rows and rows // (2 * ranks - 1) + 1
    return Setup(ranks, "cuda", threads=2, batch_rows=batch_rows, spill=spill)


def as_params(*setups):
    """For pytest.mark.parametrize, with the `gpu` marker on those that need one."""
    marks = {"cpu": [], "cuda": [pytest.mark.gpu]}
    return [pytest.param(setup, id=str(setup), marks=marks[setup.device]) for setup in setups]


class Outcome:
    """What a successful run printed and wrote. Its files are read, then removed."""

    def __init__(self, result, outputs, with_attributes):
        self.result, self.printed = result.ok(), result.printed
        self.datasets, self.attributes = _contents(result, outputs, with_attributes)
        for path in outputs:
            (result.folder / path).unlink()


def _contents(source, outputs, with_attributes):
    datasets, attributes = {}, {}
    for path in outputs:
        datasets |= {path + name: data for name, data in source.datasets(path).items()}
        for (owner, name), value in source.attributes(path).items() if with_attributes else ():
            if not name.startswith("riffle_") and name not in HOLD_REFERENCES:
                attributes[f"{path}{owner}@{name}"] = value
    return datasets, attributes


def _sets_attributes(job):
    return ".attrs" in (job if isinstance(job, str) else job.read_text())


def check_same_bits(riffle, job, outputs, setups, params=None, **launch):
    """Runs the job in each setup and compares with the first. Returns that, and all results."""
    first, results = None, []
    for setup in setups:
        results.append(setup.run(riffle, job, params=params, **launch))
        outcome = Outcome(results[-1], outputs, _sets_attributes(job))
        first = first or outcome
        differences = dataset_differences(outcome.datasets, first.datasets)
        differences += value_differences(outcome.attributes, first.attributes)
        assert_no_differences(differences, f"{setups[0]} in {outcome.result}")
        assert outcome.result.stdout == first.result.stdout, str(outcome.result)
    return first, results


def check_job(riffle, job, setups, params=None):
    """Every setup gives the same bits, and those agree with the oracle. Returns the results."""
    expected = oracle.evaluate(job, riffle.folder, params)
    outcome, results = check_same_bits(riffle, job, expected.files, setups, params)
    datasets, attributes = _contents(expected, expected.files, _sets_attributes(job))
    assert datasets or expected.printed, "the job has no results to compare"
    differences = dataset_differences(outcome.datasets, datasets, from_oracle=True)
    differences += value_differences(outcome.attributes, attributes)
    differences += value_differences(outcome.printed, expected.printed)
    assert_no_differences(differences, f"the oracle in {outcome.result}")
    return results
