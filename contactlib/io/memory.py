"""How much memory this process may still take."""

from itertools import product
from typing import NamedTuple

import psutil

from contactlib.io.cgroups import groups

# For each version of cgroups: the file of the limit, and the line of memory.stat that leaves out cached files.
_VERSIONS = {"memory.max": "anon", "memory.limit_in_bytes": "total_rss"}


class Container(NamedTuple):
    """Bytes that a container or a service allows, and those that this process and all the others in it hold."""

    limit: int
    own: int
    others: int

    @property
    def room(self) -> int:
        """Bytes that none of them holds."""
        return self.limit - self.own - self.others


def container_memory() -> Container | None:
    """Under the limit that leaves the least room. None where no limit can be read."""
    found, used = [], psutil.Process().memory_info()
    for group, (name, line) in product(groups("memory"), _VERSIONS.items()):
        if (path := group / name).exists() and (limit := path.read_text().strip()).isdigit():
            statistics = path.with_name("memory.stat")
            words = statistics.read_text().split() if statistics.exists() else []  # some sandboxes keep none
            held, own = dict(zip(words[::2], words[1::2], strict=True)).get(line, 0), used.rss - used.shared
            found.append(Container(int(limit), own, max(int(held) - own, 0)))
    return min(found, key=lambda container: container.room, default=None)


def free_memory() -> int:
    """Bytes left under the tightest of the machine's memory, a container's limit and ``ulimit -v``."""
    process, room = psutil.Process(), [psutil.virtual_memory().available]
    if container := container_memory():
        room.append(container.room)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - process.memory_info().vms)
    return max(min(room), 0)
