"""The jobs of bench/real_jobs agree with their plain versions, and have the same bits anywhere."""

import os
import subprocess
import sys

import pytest

import real_jobs
from compare import assert_no_differences, dataset_differences
from harness import PROGRAM, ROOT, read_datasets
from setups import Setup, cuda_setup

pytest.importorskip("pandas")
pytest.importorskip("xxhash")
JOB_FILES = [name for name in real_jobs.NAMES if real_jobs.load(name).PATH.endswith(".rf")]


def prepare(name, folder):
    job = real_jobs.load(name)
    job.write_input(folder / "in.h5", job.TEST_ROWS)
    job.plain(folder / "in.h5", folder / "plain.h5")
    return job


def check(riffle, job, setups):
    outputs = []
    for number, setup in enumerate(setups):
        params = {"input": "in.h5", "output": f"out{number}.h5"}
        setup.run(riffle, ROOT / job.PATH, params=params).ok()
        outputs.append(read_datasets(riffle.folder / params["output"]))
        assert_no_differences(dataset_differences(outputs[-1], outputs[0]), f"{setups[0]}, {setup}")
    job.check(riffle.folder / "out0.h5", riffle.folder / "plain.h5")


@pytest.mark.parametrize("name", JOB_FILES)
def test_on_cpu(riffle, name):
    job = prepare(name, riffle.folder)
    small = Setup(ranks=3, batch_rows=job.TEST_ROWS // 7 + 1, spill=True, table_bytes=128)
    check(riffle, job, [Setup(threads=2), small])


@pytest.mark.gpu
@pytest.mark.parametrize("name", JOB_FILES)
def test_on_gpu_alone_and_over_nccl(riffle, name):
    check(riffle, prepare(name, riffle.folder), [Setup(), cuda_setup(), cuda_setup(2)])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", sorted(set(real_jobs.NAMES) - set(JOB_FILES)))
def test_script(tmp_path, name, device):
    job = prepare(name, tmp_path)
    command = real_jobs.command(job, str(PROGRAM), tmp_path / "in.h5", tmp_path / "out.h5")
    subprocess.run(command, env=os.environ | {"RIFFLE_DEVICE": device}, check=True, timeout=120)
    job.check(tmp_path / "out.h5", tmp_path / "plain.h5")


def test_the_benchmark_of_a_script_finds_the_package_beside_the_program(tmp_path):
    command = [sys.executable, ROOT / "bench/run.py", "end_to_end.jobs", "--riffle", PROGRAM]
    command += ["--only", "pca", "--scale", "0", "--repeats", "1", "--dir", tmp_path]
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    assert "3,000 rows" in subprocess.check_output(command, env=env, text=True, timeout=120)
