"""Where Linux keeps the limits that a container (Binder) or a service (JupyterHub) sets on this process."""

from pathlib import Path

_ROOT, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def groups(controller: str) -> list[Path]:
    """The folders of this process's group and of all above it, in both versions of cgroups. Some may not exist."""
    folders = [_ROOT, _ROOT / controller]  # a container's own, whether or not the process is listed in them
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # version 2 names none, and has one tree for all
            tree, own = _ROOT / controller if controllers else _ROOT, Path(path.lstrip("/"))
            folders += [tree / group for group in (own, *own.parents)[:-1]]
    return folders
