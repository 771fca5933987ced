"""Install the package into this Python, for `make`, with the build of PyTorch that suits the machine."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def pip(*words, **options):
    """Whether `pip install` succeeded. It shows its own progress."""
    return subprocess.run([sys.executable, "-m", "pip", "install", *words], cwd=ROOT, **options).returncode == 0


def has_nvidia_gpu():
    return bool(shutil.which("nvidia-smi")) and not subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode


def install_cpu_torch():
    """From a folder of wheels that pip is configured with, or else from PyTorch's own index."""
    pin = next(line for line in (ROOT / "constraints.txt").read_text().splitlines() if line.startswith("torch=="))
    wheel = ["--no-deps", pin + "+cpu"]
    print("No NVIDIA GPU found: installing PyTorch's CPU build.", flush=True)
    if not (pip(*wheel, "--no-index", capture_output=True) or pip(*wheel, "--index-url", CPU_INDEX)):
        sys.exit(f"No CPU build came from {CPU_INDEX}. Add CUDA=1 to the make command for PyPI's, of about 3 GB.")


def main():
    system, constraints = platform.system(), ["--constraint", "constraints.txt"]
    if tuple(map(int, platform.python_version_tuple()[:2])) < (3, 10):
        sys.exit("contactlib needs Python 3.10 or later. Delete .venv, and name one: make PYTHON=python3.12")
    if system == "Darwin" and platform.machine() == "x86_64":
        sys.exit(
            "PyTorch's wheels for Intel Macs end at 2.2, and contactlib needs 2.6. Use Colab or Binder, or try "
            "conda, as the README says. On Apple silicon, delete .venv and use an arm64 Python."
        )
    if system == "Darwin" and int(platform.mac_ver()[0].split(".")[0]) < 14:
        print("The pinned PyTorch needs macOS 14: installing the newest that runs here.", flush=True)
        constraints = []
    elif system == "Linux" and (os.environ.get("CUDA") == "1" or has_nvidia_gpu()):
        print("Installing PyTorch with CUDA, a download of about 3 GB.", flush=True)
    elif system == "Linux":
        install_cpu_torch()
    if not pip(*constraints, "--editable", ".[test]"):
        sys.exit("The installation failed: pip says why above.")


if __name__ == "__main__":
    main()
