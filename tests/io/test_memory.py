"""The memory that a container leaves, from files like the kernel's."""

import sys

import pytest

from contactlib.io import memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has cgroups")
GB = 10**9


@pytest.fixture(autouse=True)
def membership(cgroup):
    cgroup("own", "4:memory:/users/ada\n1:cpu:/other\n0::/users/ada")


@pytest.mark.parametrize(
    ("limit", "statistics", "lines"),
    [
        ("memory.max", "memory.stat", f"anon {49 * GB}\nfile {GB}"),
        ("memory/memory.limit_in_bytes", "memory/memory.stat", f"rss 1\ntotal_cache {GB}\ntotal_rss {49 * GB}"),
    ],
)
def test_other_processes_count_and_cached_files_do_not(cgroup, limit, statistics, lines):
    cgroup(limit, 49 * GB + 1_000)
    cgroup(statistics, lines)
    assert memory.free_memory() == 1_000


def test_without_statistics_only_this_process_counts(cgroup):
    cgroup("memory/memory.limit_in_bytes", 50 * GB)
    limit, own, others = memory.container_memory()
    assert (limit, others) == (50 * GB, 0) and own > 10**7


def test_no_limit(cgroup):
    cgroup("memory.max", "max")
    assert memory.container_memory() is None


@pytest.mark.parametrize(
    ("tree", "limit", "line"), [("", "memory.max", "anon"), ("memory/", "memory.limit_in_bytes", "total_rss")]
)
@pytest.mark.parametrize(("all_hold", "room"), [(50 * GB, 2_000), (99 * GB - 1_000, 1_000)])
def test_a_user_has_what_the_fullest_group_above_them_leaves(cgroup, tree, limit, line, all_hold, room):
    groups = {"users/ada": (49 * GB + 2_000, 49 * GB), "users": (99 * GB, all_hold), "other": (1, 1)}
    for group, (allowed, held) in groups.items():
        cgroup(f"{tree}{group}/{limit}", allowed)
        cgroup(f"{tree}{group}/memory.stat", f"{line} {held}")
    assert memory.free_memory() == room
