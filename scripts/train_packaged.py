"""Train the packaged networks from the corpus in ``CONTACTLIB_DATA``, and put their weights into the package.

    python scripts/train_packaged.py MODEL... [--work DIR]

Each run is kept in the work folder, and resumes. ``esm`` and ``esm-small`` start from that folder's ``raptorx``.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

import contactlib as cl
from contactlib.files.locations import WEIGHTS
from contactlib.workflows.checkpoints import load_checkpoint, save_network
from contactlib.workflows.recalibration import recalibrate

LANGUAGE_RUNS = {"esm": {"chains": 900, "epochs": 5}, "esm-small": {"chains": 1_500, "epochs": 2}}


def sample(count: int) -> list[cl.Protein]:
    """A random sample of the training chains of 60 to 256 residues: as many as two cores can put through ESM-2."""
    chains = [protein for protein in cl.read_corpus("train") if 60 <= protein.alignment.length <= 256]
    return [chains[k] for k in np.random.default_rng(0).permutation(len(chains))[:count]]


def validation() -> list[cl.Protein]:
    return [protein for protein in cl.read_corpus("validation") if protein.alignment.length <= 200]


def train(model: str, work: Path) -> Path:
    """The folder of the finished run."""
    options = {"validation": validation(), "output_dir": work / model, "recipe": model, "cache_dir": work / "features"}
    if run := LANGUAGE_RUNS.get(model):
        cl.train(sample(run["chains"]), **options, start_from=train("raptorx", work), epochs=run["epochs"])
    else:
        cl.train(cl.read_corpus("train"), **options)
    if model == "raptorx":
        options["output_dir"] = work / "raptorx-further"
        cl.train(cl.read_corpus("train"), **options, start_from=work / model, learning_rate=0.0015, seed=1)
    return options["output_dir"]


def package(model: str, folder: Path, work: Path) -> None:
    network, notes, _ = load_checkpoint(folder)
    if model != "shallow":
        chains = validation() if model in LANGUAGE_RUNS else cl.read_corpus("validation")  # ESM-2 is slow on long ones
        notes["calibration"] = recalibrate(network, chains, work / "features")
    save_network(WEIGHTS / f"{model}.safetensors", network, notes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", choices=("raptorx", "shallow", *LANGUAGE_RUNS))
    parser.add_argument("--work", type=Path, default=Path("runs"))
    arguments = parser.parse_args()
    for name in arguments.models:
        package(name, train(name, arguments.work), arguments.work)
