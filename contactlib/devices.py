"""Where tensors live, and whether there is room for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from contactlib.io.memory import free_memory
from contactlib.types import ContactlibError

Device = str | torch.device


def pick_device(device: Device = "auto") -> torch.device:
    """``auto`` is CUDA when a kernel runs on it, else the CPU. Apple's ``mps`` is by request."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() and _works("cuda") else "cpu")
    if str(device).startswith("mps") and torch.__version__ < "2.10":  # torch's version compares as a version
        raise ContactlibError(f"mps needs torch 2.10 or later, not {torch.__version__}: upgrade it, or use cpu")
    if not _works(device):
        raise ContactlibError(f"device {device!r} is not available here: use auto, cpu, cuda or mps")
    return torch.device(device)


@cache
def _works(device: Device) -> bool:
    """A GPU that is too old for this build of torch can be seen, and even allocated on, but it runs nothing."""
    try:
        return (torch.ones(1, device=device) + 1).item() == 2
    except (RuntimeError, AssertionError, ImportError):
        return False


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
    if device.type == "cuda":  # what torch has reserved and is not using counts as free
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = torch.cuda.mem_get_info(device)[0] + unused
    else:
        free = free_memory()
    if n_bytes > free:
        raise ContactlibError(
            f"{what} would take {n_bytes / 1e9:.1f} GB of memory and {free / 1e9:.1f} GB is free: "
            "split the chain into domains, or use a larger machine"
        )


@contextmanager
def within_memory() -> Iterator[None]:
    """A GPU that runs out all the same gives a one-line error, so that the rest of a batch goes on."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ContactlibError("the GPU ran out of memory: use the device cpu, or a smaller input or batch") from error
