"""After new weights: fit the confidence of models, record the tables that rest on them, and refresh the notebooks.

    python scripts/remake.py [--work DIR]

It needs the corpus in ``CONTACTLIB_DATA``, and resumes. Then read the lessons and the docs against the new numbers.
"""

import argparse
import subprocess
import sys
from pathlib import Path

STEPS = ("accuracy", "calibrated", "rows", "lengths", "language", "case_studies", "folding")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", default="runs")
    work = ["--work", parser.parse_args().work]
    for script, *words in (["fit_confidence.py", *work], ["record.py", *STEPS, *work], ["course.py", "refresh"]):
        if status := subprocess.call([sys.executable, Path(__file__).with_name(script), *words]):
            sys.exit(status)
