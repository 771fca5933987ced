"""Run every check: ruff, mypy, the tests, and each notebook under nbval."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
CHECKS = (
    "ruff check .",
    "ruff format --check .",
    "mypy",
    "pytest tests contactlib notebooks --numprocesses 2 --dist loadgroup"
    " --nbval-lax --nbval-current-env --nbval-sanitize-with tests/course/nbval.cfg",
)

if __name__ == "__main__":
    # The notebooks' kernel is this Python, whatever else is on the PATH.
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    environment["OMP_NUM_THREADS"] = "1"  # two processes share the tests
    for check in CHECKS:
        print(f"$ {check}", flush=True)
        if status := subprocess.call([sys.executable, "-m", *check.split()], cwd=ROOT, env=environment):
            sys.exit(status)
