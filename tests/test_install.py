"""What `make` asks pip for on each kind of machine."""

import platform
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

PINNED = "--constraint constraints.txt --editable .[test]"


@pytest.fixture
def install(monkeypatch):
    def run(system, machine="x86_64", macos="", gpu=False, failing=()):
        calls = []

        def pretend(command, **_):
            if "pip" in command:
                calls.append(" ".join(command[4:]))
            return subprocess.CompletedProcess(command, int(any(word in command for word in failing)))

        monkeypatch.delenv("CUDA", raising=False)
        monkeypatch.setattr(subprocess, "run", pretend)
        monkeypatch.setattr(shutil, "which", lambda _: gpu)
        monkeypatch.setattr(platform, "system", lambda: system)
        monkeypatch.setattr(platform, "machine", lambda: machine)
        monkeypatch.setattr(platform, "mac_ver", lambda: (macos,))
        runpy.run_path(str(Path(__file__).parents[1] / "scripts/install.py"), run_name="__main__")
        return calls

    return run


def test_linux_takes_cuda_only_with_a_gpu(install):
    assert install("Linux", gpu=True) == [PINNED]
    local, index, rest = install("Linux", failing=["--no-index"])
    assert local.endswith("+cpu --no-index") and "+cpu --index-url" in index and rest == PINNED
    with pytest.raises(SystemExit, match="CUDA=1"):
        install("Linux", failing=["--no-deps"])


def test_macs(install):
    assert install("Darwin", "arm64", "14.5") == [PINNED]
    assert install("Darwin", "arm64", "13.6") == ["--editable .[test]"]
    with pytest.raises(SystemExit, match=r"Intel Macs.*conda"):
        install("Darwin", "x86_64", "14.5")
