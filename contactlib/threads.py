"""Sharing the CPU's cores, with ourselves and with whoever else is on the machine.

torch splits each operation between its threads, and each waits for the slowest. If one of them has no core, all is
several times slower than on one thread. And the split changes the rounding. So where the work comes in fixed pieces,
each piece has one thread, and they run `side_by_side`. Elsewhere torch gets only the cores that are spare.
"""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import torch

from contactlib.io.cores import idle_cores, quota
from contactlib.types import ContactlibError

S = TypeVar("S")
T = TypeVar("T")
_MOST_WORKERS = 8  # they take turns at Python, so more would wait for each other
_workers: ContextVar[ThreadPoolExecutor | None] = ContextVar("workers", default=None)


def allowed_cores() -> int:
    """torch's number of threads, within a container's quota. A number from the environment is kept to exactly."""
    return _at_most(quota())


def spare_cores(wait: bool = True) -> int:
    """The `allowed_cores`, less those that other processes are using."""
    return _at_most(min(quota(), idle_cores(wait))) if allowed_cores() > 1 else 1


def _at_most(cores: float) -> int:
    if os.environ.get("OMP_NUM_THREADS") or os.environ.get("MKL_NUM_THREADS"):
        return torch.get_num_threads()
    return max(1, int(min(torch.get_num_threads(), cores + 0.3)))


@contextmanager
def torch_threads(count: int | None = None) -> Iterator[None]:
    """Give torch this many threads, by default the `spare_cores`, for the length of the block."""
    before, count = torch.get_num_threads(), count or spare_cores()
    if count != before:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if torch.get_num_threads() == count != before:  # unless the user has set a number since
            torch.set_num_threads(before)


@contextmanager
def one_thread_a_piece() -> Iterator[None]:
    """In this block no operation is split, so the result is the same with any number of cores and under any load."""
    if (count := min(spare_cores(wait=False), _MOST_WORKERS)) == 1:  # too many would cost little
        with torch_threads(1):
            yield
        return
    with torch_threads(1):
        token = _workers.set(pool := ThreadPoolExecutor(count, "contactlib", torch.set_num_threads, (1,)))
        try:
            yield
        finally:
            _workers.reset(token)
            pool.shutdown(wait=False, cancel_futures=True)


def side_by_side(work: Callable[[S], T], pieces: Iterable[S], device: torch.device) -> list[T]:
    """The result of each piece, in order. On the CPU and within `one_thread_a_piece`, several are worked on at once."""
    pieces, pool = list(pieces), _workers.get()
    if pool is None or device.type != "cpu" or len(pieces) < 2:
        return list(map(work, pieces))
    return list(pool.map(torch.inference_mode()(work) if torch.is_inference_mode_enabled() else work, pieces))


def end_with_parent(_: int) -> None:
    """Call this in a worker process. If its parent is killed, it would else wait for ever to hand over a result."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def workers_watched() -> Iterator[None]:
    """A worker's death gives a one-line error. torch raises it from a signal, so it can come anywhere in the block."""
    try:
        yield
    except RuntimeError as error:
        if not str(error).startswith("DataLoader worker"):
            raise
        raise ContactlibError(
            "a worker process was killed, perhaps for want of memory: what was saved is kept, and with"
            " OMP_NUM_THREADS=1 less is needed"
        ) from error
