"""Runs one libFuzzer target for some seconds of CPU time. `./dev fuzz` builds it and calls this.

Seeds, the corpus that grows from them and any finding stay in BUILD/fuzz/TARGET.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import header_seeds
import seeds

# target: (its seeds, its dictionary, the longest input)
TARGETS = {
    "chunk": (seeds.chunks, list, 4096),
    "chunk_index": (header_seeds.chunk_indexes, header_seeds.index_words, 16384),
    "npy": (header_seeds.npy, header_seeds.npy_words, 1024),
    "netcdf3": (header_seeds.netcdf3, list, 1024),
    "job": (seeds.jobs, seeds.job_words, 2048),
    "checkpoint": (seeds.manifests, seeds.manifest_words, 1024),
    "plan": (seeds.jobs, seeds.plan_words, 16384),
    "zarr": (seeds.zarr_arrays, seeds.zarr_words, 4096),
}


def prepare(folder, inputs, words):
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(inputs()):
        (folder / "corpus" / f"seed{index}").write_bytes(seed)
    (folder / "words").write_text("".join(f"{word}\n" for word in words()))
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in [*words(), "\0"])
    (folder / "dictionary").write_text("".join(f'"{entry}"\n' for entry in entries))


def fuzz(program, folder, longest, seconds):
    """Returns the exit code and the executions. libFuzzer's own limit is of wall time."""

    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 30, 1 << 30))  # riffle's is large too

    options = [f"-max_len={longest}", f"-max_total_time={seconds}", "-timeout=120"]
    options += ["-dict=dictionary", "-print_final_stats=1", "-rss_limit_mb=4096"]
    options += ["-entropic_scale_per_exec_time=1"]
    environment = {"ASAN_OPTIONS": "malloc_context_size=4:quarantine_size_mb=16"} | os.environ
    with open(folder / "log", "w") as log:
        command = [program, *options, "corpus"]
        code = subprocess.call(command, cwd=folder, stderr=log, preexec_fn=limit, env=environment)
    said = (folder / "log").read_text(errors="replace")
    if code:
        print(said[-6000:], file=sys.stderr)
    return code, sum(map(int, re.findall(r"number_of_executed_units: (\d+)", said)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("seconds", type=int)
    arguments = parser.parse_args()
    build, target = arguments.build.resolve(), arguments.target
    inputs, words, longest = TARGETS[target]
    folder = build / "fuzz" / target
    prepare(folder, inputs, words)

    def used():
        return os.times().children_user + os.times().children_system

    start, code, executions = used(), 0, 0
    while not code and (left := arguments.seconds - (used() - start)) > 0:
        code, more = fuzz(build / f"fuzz_{target}", folder, longest, int(left) + 1)
        executions += more
    verdict = f"a finding in {folder}" if code else "no findings"
    print(f"{target}: {executions:,} executions in {used() - start:.0f} s of CPU time, {verdict}")
    return code


if __name__ == "__main__":
    sys.exit(main())
