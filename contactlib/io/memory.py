"""How much memory this process may still take."""

from pathlib import Path
from typing import NamedTuple

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
# For each version of cgroups: the file of the limit, and the line of memory.stat that leaves out cached files.
_VERSIONS = {"memory.max": "anon", "memory/memory.limit_in_bytes": "total_rss"}


class Container(NamedTuple):
    """Bytes that a container (Binder) allows, and those that this process and all the others in it hold."""

    limit: int
    own: int
    others: int


def container_memory() -> Container | None:
    """None where no limit can be read."""
    for name, line in _VERSIONS.items():
        if (path := _CGROUPS / name).exists() and (limit := path.read_text().strip()).isdigit():
            used, statistics = psutil.Process().memory_info(), path.with_name("memory.stat")
            words = statistics.read_text().split() if statistics.exists() else []  # some sandboxes keep none
            held, own = dict(zip(words[::2], words[1::2], strict=True)).get(line, 0), used.rss - used.shared
            return Container(int(limit), own, max(int(held) - own, 0))
    return None


def free_memory() -> int:
    """Bytes left under the tightest of the machine's memory, a container's limit and ``ulimit -v``."""
    process, room = psutil.Process(), [psutil.virtual_memory().available]
    if container := container_memory():
        room.append(container.limit - container.own - container.others)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - process.memory_info().vms)
    return max(min(room), 0)
