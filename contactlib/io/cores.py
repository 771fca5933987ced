"""How many cores this process may use, and how many of those nothing else is using."""

import math
import os
import time
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

import psutil

from contactlib.io.cgroups import groups

_QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])  # in each version of cgroups
_SHORTEST, _LONGEST = 0.1, 10  # seconds over which the load is measured; the system counts in hundredths


@cache
def quota() -> float:
    """The cores' worth of time that a container (Binder) or a service (JupyterHub) is allowed."""
    limits = [math.inf]
    for group, files in product(groups("cpu"), _QUOTA_FILES):
        with suppress(OSError, ValueError):  # no such file, or "max"
            allowed, period = map(int, " ".join((group / file).read_text() for file in files).split())
            limits += [allowed / period] * (allowed > 0)
    return min(limits)


class _Look(NamedTuple):
    time: float
    process: int
    cores: int
    others: float  # the seconds that all other processes have run on them


def _look() -> _Look:
    cores = psutil.cpu_times(percpu=True)
    if hasattr(os, "sched_getaffinity"):
        cores = [cores[k] for k in os.sched_getaffinity(0) if k < len(cores)] or cores
    busy = sum(core.user + core.system + getattr(core, "nice", 0) for core in cores)
    return _Look(time.monotonic(), os.getpid(), len(cores), busy - time.process_time())


class _Load:
    def __init__(self) -> None:
        self.last, self.idle = _look(), math.inf

    def idle_cores(self, wait: bool) -> float:
        """How many of our cores others have left alone since the last look. If that was long ago, ``wait`` for news."""
        if (wait and time.monotonic() - self.last.time > _LONGEST) or self.last.process != os.getpid():
            self.last = _look()
            time.sleep(_SHORTEST)
        elif time.monotonic() - self.last.time < _SHORTEST:
            return self.idle
        then, now = self.last, _look()
        self.last, self.idle = now, now.cores - (now.others - then.others) / (now.time - then.time)
        return self.idle


idle_cores = _Load().idle_cores
