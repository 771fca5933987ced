"""Compute the recorded results and the small shipped models, from the corpus in ``CONTACTLIB_DATA``.

    python scripts/record.py STEP... [--work DIR]

Tables go to ``contactlib/data/recorded``. Finished pieces stay in the work folder, under a hash of the code, the
weights and the corpus, so a step that is run again takes up where it stopped unless one of those has changed.
"""

import argparse
import shlex
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from recording import SEED, Tables, hardware, store, work_folder
from scoring_steps import (
    SOURCES,
    accuracy,
    calibrated,
    case_studies,
    folding,
    language,
    lengths,
    relatives,
    rows,
    training_chains,
)
from training_steps import RUNGS, averaging, depth, features, formulation, genetic, ladder

from contactlib.io.locations import RECORDED

STEPS: dict[str, Callable[..., Tables]] = {
    step.__name__: step
    for steps in (
        (training_chains, relatives, genetic, accuracy, calibrated, rows, lengths, language, case_studies, folding),
        (depth, formulation, ladder, features, averaging),
    )
    for step in steps
}
SEEDS = {"depth": 3, "formulation": 3, "ladder": 2}
BY_MODEL = SOURCES | {"ladder": {*RUNGS}}


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("steps", nargs="+", choices=STEPS)
    parser.add_argument("--work", type=Path, default=Path("runs"))
    parser.add_argument("--seeds", type=int, help=f"how many in all (default: {SEEDS})")
    parser.add_argument("--keep", type=int, default=0, help="how many of the table's seeds not to train again")
    parser.add_argument("--model", action="append", help=f"in {', '.join(BY_MODEL)}: renew only its rows (repeatable)")
    arguments = parser.parse_args(words)
    models = arguments.model or []
    for name, model in product(arguments.steps, models):
        if model not in BY_MODEL.get(name, ()):
            parser.error(f"--model {model} does not apply to {name}")
    for name in arguments.steps:
        command, keep = f"scripts/record.py {name}", arguments.keep if name in SEEDS else 0
        options: dict[str, Any] = {}
        if name in SEEDS:
            n_seeds = arguments.seeds or SEEDS[name]
            options["seeds"] = range(SEED + keep, SEED + n_seeds)
            command += f" --seeds {n_seeds}" * (n_seeds != SEEDS[name]) + f" --keep {keep}" * (keep > 0)
        if models:
            options["models"] = models
            command += "".join(f" --model {shlex.quote(model)}" for model in models)
        for title, table, source in STEPS[name](work_folder(arguments.work), **options):
            table = table.round(4).assign(command=command, seed=SEED, data=source, hardware=hardware())
            store(RECORDED / f"{title}.csv", table, keep, models)


if __name__ == "__main__":
    main()
