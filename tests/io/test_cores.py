import math
from types import SimpleNamespace

import pytest

from contactlib.io import cores

V1 = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, math.inf),
        ({"cpu.max": "max 100000\n"}, math.inf),
        ({"cpu.max": "150000 100000\n"}, 1.5),
        ({"own": "0::/users/ada\n", "users/ada/cpu.max": "400000 100000\n", "users/cpu.max": "200000 100000\n"}, 2),
        ({"own": "2:cpu:/docker/1\n", "cpu/cpu.cfs_quota_us": "50000\n", **V1}, 0.5),
        ({"cpu/cpu.cfs_quota_us": "-1\n", **V1}, math.inf),
    ],
)
def test_the_quota_is_the_tightest_above_this_process(files, expected, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "_OWN_CGROUP", tmp_path / "own")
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
