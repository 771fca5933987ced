import math
from types import SimpleNamespace

import pytest

from contactlib.io import cores

V1 = {"own": "2:cpu,cpuacct:/docker/1", "cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, math.inf),
        ({"own": "0::/", "cpu.max": "max 100000"}, math.inf),
        ({"own": "0::/", "cpu.max": "150000 100000"}, 1.5),
        ({"cpu.max": "150000 100000"}, 1.5),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 0.5),
        ({"own": "0::/users/ada", "users/ada/cpu.max": "400000 100000", "users/cpu.max": "200000 100000"}, 2),
        ({"cpu/cpu.cfs_quota_us": "50000", **V1}, 0.5),
        ({"cpu/docker/cpu.cfs_quota_us": "50000", "cpu/docker/cpu.cfs_period_us": "25000", **V1}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1", **V1}, math.inf),
    ],
)
def test_the_quota_is_the_tightest_above_this_process(files, expected, cgroup):
    for name, text in files.items():
        cgroup(name, text)
    assert cores.quota.__wrapped__() == expected


def test_only_the_recent_work_of_others_counts_as_load(monkeypatch):
    machine = SimpleNamespace(now=0.0, own=0.0, user=0.0, system=0.0)  # four cores that share the work evenly

    def run(seconds, own=0, others=0):
        machine.now += seconds
        machine.own += seconds * own
        machine.user += seconds * (own + others) / 4

    clock = SimpleNamespace(monotonic=lambda: machine.now, process_time=lambda: machine.own, sleep=run)
    monkeypatch.setattr(cores, "time", clock)
    monkeypatch.setattr(cores.psutil, "cpu_times", lambda percpu: [machine] * 4)
    monkeypatch.setattr(cores.os, "sched_getaffinity", lambda _: range(4), raising=False)
    load = cores._Load()
    for seconds, own, others, idle in ((1, 4, 0, 4), (1, 1, 3, 1), (0.01, 0, 0, 1), (600, 0, 4, 4)):
        run(seconds, own, others)
        assert load.idle_cores(wait=True) == pytest.approx(idle)
