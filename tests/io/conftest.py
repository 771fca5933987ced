import pytest

from contactlib.io import cgroups


@pytest.fixture
def cgroup(tmp_path, monkeypatch):
    """Write a file in the kernel's place. ``own`` lists the groups that this process is in."""
    monkeypatch.setattr(cgroups, "_ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "_MEMBERSHIP", tmp_path / "own")

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    return write
