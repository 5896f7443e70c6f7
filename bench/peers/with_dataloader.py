"""Shuffled batches of an HDF5 file from PyTorch's DataLoader, written for speed.

Each worker opens the file once, and reads a whole batch straight into shared memory, so nothing is
collated or copied on the way. The small labels are loaded before the workers fork.
"""

import math
import multiprocessing
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from torch.utils.data import DataLoader

from peers import Array

# One read for each row, or one read of the batch's sorted rows, which are then put in order.
METHODS = "row by row", "sorted"


class Images:
    def __init__(self, path: Path, method: str, workers: int) -> None:
        self.path, self.method = path, method
        self.all_ready = multiprocessing.get_context("fork").Barrier(workers + 1)
        with h5py.File(path, "r") as file:
            self.labels = file["label"][()]

    def open(self, worker: int) -> None:
        self.images = h5py.File(self.path, "r", rdcc_nbytes=64 << 20, rdcc_nslots=10007)["image"]
        self.all_ready.wait()

    def __getitem__(self, rows: Array) -> tuple[torch.Tensor, Array]:
        images, shape = self.images, (len(rows), *self.images.shape[1:])
        storage = torch.UntypedStorage._new_shared(math.prod(shape))  # as default_collate does
        batch = torch.empty(0, dtype=torch.uint8).set_(storage).view(shape)
        out = batch.numpy()
        if self.method == "sorted":
            places = np.argsort(rows)
            out[places] = images[rows[places]]
        else:
            for place, row in enumerate(rows.tolist()):
                out[place] = images[row]
        return batch, self.labels[rows]


def _as_it_is(batch: Any) -> Any:
    return batch


def started(path: Path, order: Sequence[Array], method: str, workers: int) -> Iterator[Any]:
    """Returns once all the workers are up, and before any has read a row."""
    images = Images(path, method, workers)
    with warnings.catch_warnings(action="ignore"):  # of more workers than cores
        loader = DataLoader(
            images,
            batch_size=None,
            sampler=order,
            num_workers=workers,
            collate_fn=_as_it_is,
            worker_init_fn=images.open,
            multiprocessing_context="fork",
        )
        batches: Iterator[Any] = iter(loader)
    images.all_ready.wait()
    return batches
