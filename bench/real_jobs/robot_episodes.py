"""A row is an episode: a group with four short datasets."""

from pathlib import Path

import h5py
import numpy as np

from real_jobs import assert_same_datasets

PATH = "jobs/robot_episodes.rf"
TEST_ROWS, BENCH_ROWS = 120, 2000


def write_input(path: Path, rows: int) -> None:
    rng = np.random.default_rng(rows)
    with h5py.File(path, "w") as file:
        for number in range(rows):
            demo, steps = file.create_group(f"data/demo_{number}"), rng.integers(50, 400)
            demo.attrs["success"] = int(rng.random() < 0.9)
            moving = rng.random((steps, 1)) < 0.8
            demo["actions"] = rng.uniform(-1, 1, (steps, 7)).astype(np.float32) * moving
            demo["rewards"] = rng.random(steps, np.float32)
            demo["obs/joint_pos"] = rng.standard_normal((steps, 7), np.float32)
            demo["obs/eef_pos"] = rng.random((steps, 3), np.float32)
        train = rng.permutation(rows)[: rows * 9 // 10]
        file["mask/train"] = np.array([f"demo_{number}" for number in train], "S")


def plain(source: Path, output: Path) -> None:
    with h5py.File(source, "r") as src, h5py.File(output, "w") as out:
        data = src["data"]
        demos = [data[name] for name in src["mask/train"].asstr()[:]]
        demos = [demo for demo in demos if demo.attrs["success"]]
        actions, rewards, joints, grippers = (
            [demo[name][:] for demo in demos]
            for name in ("actions", "rewards", "obs/joint_pos", "obs/eef_pos")
        )
        action = np.concatenate(actions)
        episode = np.repeat(np.arange(len(demos)), [len(part) for part in actions])
        moves = np.abs(action).max(axis=1) > 0.05
        state = np.concatenate([np.concatenate(joints), np.concatenate(grippers)], axis=1)[moves]
        mean = state.mean(axis=0, dtype=np.float64).astype(np.float32)
        std = state.std(axis=0, dtype=np.float64).astype(np.float32)
        out["state"], out["action"] = (state - mean) / std, action[moves]
        out["episode"], out["state_mean"], out["state_std"] = episode[moves], mean, std
        out["episode_return"] = np.bincount(episode, np.concatenate(rewards), len(demos))


def check(ours: Path, theirs: Path) -> None:
    assert_same_datasets(ours, theirs, rtol=1e-6, atol=1e-6)
