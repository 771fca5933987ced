"""Where tensors live, and whether there is room for them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from contactlib.io.memory import free_memory
from contactlib.types.errors import ContactlibError

Device = str | torch.device


def pick_device(device: Device = "auto") -> torch.device:
    """``auto`` is CUDA when it is there, else the CPU. Apple's ``mps`` is by request."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        chosen = torch.device(device)
        torch.empty(1, device=chosen)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ContactlibError(f"device {device!r} is not available here: use auto, cpu, cuda or mps") from error
    return chosen


def fast_dtype(device: torch.device) -> torch.dtype:
    """The type to train in: a 16-bit one only where the hardware multiplies it faster than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Draw torch's random numbers on ``device`` from a seed, and leave the caller's as they were."""
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [device], device_type=device.type):
        (torch.default_generator if on_cpu else torch.get_device_module(device)).manual_seed(seed)
        yield


def check_memory(n_bytes: float, what: str, device: torch.device) -> None:
    """Refuse work that cannot fit, before it starts."""
    free = torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else free_memory()
    if n_bytes > free:
        raise ContactlibError(
            f"{what} would take {n_bytes / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free: "
            "split the chain into domains, or use a larger machine"
        )
