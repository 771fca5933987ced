"""Sharing work between the processes that ``torchrun`` starts. With one process, all of this does nothing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

import torch
import torch.distributed as dist

from contactlib.devices import Device, pick_device

T = TypeVar("T")
_GROUPS = count()


def rank() -> int:
    """This process's number."""
    return int(os.environ.get("RANK", 0))


def world_size() -> int:
    """How many processes there are."""
    return int(os.environ.get("WORLD_SIZE", 1))


def my_share(items: Sequence[T]) -> Sequence[T]:
    """The items that fall to this process: dealt out there and back, which evens the load of a sorted list."""
    turn = 2 * world_size()
    return [item for k, item in enumerate(items) if rank() in (k % turn, turn - 1 - k % turn)]


def my_device(device: Device) -> torch.device:
    """Each process on a machine takes a GPU of its own."""
    chosen = pick_device(device)
    if chosen.type == "cuda" and "LOCAL_RANK" in os.environ:
        chosen = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        torch.cuda.set_device(chosen)
    return chosen


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    """Connect the processes for the length of the block."""
    if world_size() == 1 or dist.is_initialized():
        yield
        return
    # torchrun's store outlives a group, so a later one needs keys of its own, or it would find stale addresses
    store = dist.PrefixStore(f"contactlib/{next(_GROUPS)}", next(dist.rendezvous("env://"))[0])
    backend = "nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, store=store, rank=rank(), world_size=world_size())
    try:
        yield
        dist.barrier()  # nobody leaves while another is still saving or reducing
    finally:
        dist.destroy_process_group()


def add_up(values: Sequence[float], device: torch.device) -> list[float]:
    """Each value, summed over the processes."""
    totals = torch.tensor(values, device=device)
    if world_size() > 1:
        dist.all_reduce(totals)
    return totals.tolist()
