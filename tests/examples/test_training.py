"""examples/training resumes on another world as if it had never stopped."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest

from harness import ROOT

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
EXAMPLE = ROOT / "examples/training"


def python(folder, *arguments):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def train(folder, world, checkpoint, *options):
    """Each step's number, epoch, loss, rows and checksum."""
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    launcher = [*launcher, "--nproc-per-node", world] if world > 1 else []
    printed = python(folder, *launcher, EXAMPLE / "train.py", "points.h5", checkpoint, *options)
    return [line.split()[1::2] for line in printed.splitlines() if line.startswith("step ")]


@pytest.mark.parametrize(
    ("world", "device"), [(3, "cpu"), pytest.param(1, "cuda", marks=pytest.mark.gpu)]
)
def test_resumes_on_another_world(tmp_path, world, device):
    python(tmp_path, EXAMPLE / "make_data.py", "points.h5")
    unbroken = np.array(train(tmp_path, 1, "unbroken.pt"), float)
    first = train(tmp_path, 2, "model.pt", "--stop-at", 50)
    resumed = np.array(first + train(tmp_path, world, "model.pt", "--device", device), float)
    assert len(first) == 50 and unbroken[-1, 1] == 2
    np.testing.assert_array_equal(resumed[:, [0, 1, 3, 4]], unbroken[:, [0, 1, 3, 4]])
    np.testing.assert_allclose(resumed[:, 2], unbroken[:, 2], atol=2e-3)
    assert unbroken[-10:, 2].mean() < unbroken[0, 2] / 2
