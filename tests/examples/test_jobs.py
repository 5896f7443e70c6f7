"""The shipped jobs agree with NumPy, and between back ends."""

import numpy as np
import pytest

import real_jobs
from harness import JOBS, read_datasets
from setups import Setup, check_job, cpu_setups, cuda_setup
from shipped_jobs import SHIPPED, prepare


def test_every_shipped_job_is_covered():
    assert {path.stem for path in JOBS.glob("*.rf")} - set(real_jobs.NAMES) == set(SHIPPED)


@pytest.mark.parametrize("name", SHIPPED)
def test_on_cpu(riffle, name):
    setups = cpu_setups(batch_rows=SHIPPED[name][1] // 30)
    check_job(riffle, JOBS / f"{name}.rf", setups, prepare(name, riffle.folder))


@pytest.mark.gpu
@pytest.mark.parametrize("name", SHIPPED)
def test_on_gpu_alone_and_over_nccl(riffle, name):
    ranks = 4 if name == "standardize" else 2
    setups = [Setup(), cuda_setup(), cuda_setup(ranks, rows=SHIPPED[name][1])]
    check_job(riffle, JOBS / f"{name}.rf", setups, prepare(name, riffle.folder))


@pytest.mark.quick
def test_generated_particles_standardize_as_in_plain_numpy(riffle):
    riffle.run(JOBS / "particles.rf", params={"rows": 50_000, "output": "in.h5"}).ok()
    result = riffle.run(JOBS / "standardize.rf", params={"input": "in.h5", "output": "out.h5"}).ok()

    source, output = read_datasets(riffle.folder / "in.h5"), result.datasets()
    position, energy = source["/particles/pos"], source["/particles/energy"]
    assert (position.dtype, position.shape) == (np.float32, (50_000, 3))
    assert (energy.dtype, energy.shape) == (np.float32, (50_000,))
    r = np.linalg.norm(position.astype(np.float64), axis=1)[energy > 1]
    assert result.printed == {"kept": len(r), "mean_r": pytest.approx(r.mean(), rel=1e-6)}
    assert output["/z"] == pytest.approx((r - r.mean()) / r.std(), abs=1e-5)
    assert output["/cum_e"] == pytest.approx(np.cumsum(energy[energy > 1], dtype="f8"), rel=1e-7)


def test_output_records_how_it_was_made(riffle):
    job, params = JOBS / "standardize.rf", prepare("standardize", riffle.folder)
    result = riffle.run(job, params=params).ok()
    record = {name: value for (owner, name), value in result.attributes().items() if owner == "/"}
    assert set(record) == {"riffle_job", "riffle_parameters", "riffle_version", "riffle_format"}
    assert record["riffle_job"] == job.read_text()
    assert riffle.command("--version").ok().stdout == f"riffle {record['riffle_version']}\n"
    given = {f"{name}={value}" for name, value in params.items()}
    assert set(record["riffle_parameters"]) == given
