"""Trains a classifier on rf.batches. It can stop, and go on with another number of processes.

    python make_data.py points.h5
    torchrun --standalone --nproc-per-node 2 train.py points.h5 model.pt --stop-at 50
    torchrun --standalone --nproc-per-node 3 train.py points.h5 model.pt

Each step prints its loss and a checksum of its rows' numbers, which are those of an unbroken run.
"""

import argparse
import os
from pathlib import Path

import torch
import torch.distributed as dist

import riffle as rf


def open_batches(path: Path, rank: int, world: int, device: torch.device) -> rf.Batches:
    file = rf.open(path)
    x, label = file["x"], file["label"]
    known = label >= 0
    arrays = {
        "x": ((x - x.mean(axis=0)) / x.std(axis=0))[known],
        "label": label[known],
        "row": rf.flatnonzero(known),
    }
    return rf.batches(arrays, 512, seed=0, rank=rank, world=world, device=device)


def add_up(tensor: torch.Tensor) -> torch.Tensor:
    """Over all processes."""
    if dist.is_initialized():
        dist.all_reduce(tensor)
    return tensor


def take_step(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, batch: dict[str, torch.Tensor]
) -> str:
    """The ranks' parts may be unequal or empty, so the loss is a sum over the global batch."""
    row = batch["row"]
    count, checksum = add_up(torch.stack([row.new_tensor(len(row)), (row * row).sum()])).tolist()
    scores = model(batch["x"])
    loss = torch.nn.functional.cross_entropy(scores, batch["label"], reduction="sum") / count
    optimizer.zero_grad()
    loss.backward()
    for parameter in model.parameters():
        add_up(parameter.grad)
    optimizer.step()
    return f"loss {add_up(loss.detach()).item():.5f} rows {count} checksum {checksum}"


def train(options: argparse.Namespace, rank: int, world: int, device: torch.device) -> None:
    torch.manual_seed(0)
    layers = torch.nn.Linear(64, 32), torch.nn.ReLU(), torch.nn.Linear(32, 10)
    model = torch.nn.Sequential(*layers).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9)
    batches = open_batches(options.data, rank, world, device)
    parts = {"model": model, "optimizer": optimizer, "batches": batches}
    step, epoch = 0, 0
    if options.checkpoint.exists():
        saved = torch.load(options.checkpoint, map_location=device)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        step, epoch = saved["step"], saved["batches"]["epoch"]

    while epoch < options.epochs and step < options.stop_at:
        for batch in batches:
            tensors = {name: torch.from_dlpack(array) for name, array in batch.items()}
            news = take_step(model, optimizer, tensors)
            step += 1
            if rank == 0:
                print(f"step {step} epoch {epoch} {news}")
            if step == options.stop_at:
                break
        else:
            epoch += 1
            batches.set_epoch(epoch)

    if rank == 0:
        unfinished = options.checkpoint.with_suffix(".part")
        torch.save({name: p.state_dict() for name, p in parts.items()} | {"step": step}, unfinished)
        unfinished.replace(options.checkpoint)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("checkpoint", type=Path, help="resumed if it exists, and then replaced")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--stop-at", type=int, default=2**63, metavar="STEP")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    options = parser.parse_args()

    rank, world = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
    device = torch.device(options.device)
    if options.device == "cuda":
        device = torch.device("cuda", int(os.getenv("LOCAL_RANK", "0")))
        torch.cuda.set_device(device)
    if world > 1:
        dist.init_process_group("nccl" if options.device == "cuda" else "gloo")
    train(options, rank, world, device)
    if world > 1:
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
