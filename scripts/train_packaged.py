"""Train the packaged networks from the corpus in ``CONTACTLIB_DATA``, and put their weights into the package.

    python scripts/train_packaged.py MODEL... [--work DIR]

Each run is kept in the work folder, and resumes. A run that another starts from is made first.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import contactlib as cl
from contactlib.experiments.arms import short_validation
from contactlib.io.locations import WEIGHTS
from contactlib.prediction.checkpoints import load_checkpoint, save_network
from contactlib.training.recalibration import recalibrate

_LAST = {"learning_rate": 0.002, "weight_decay": 0.1, "dropout": 0.1}
_PAPER = {"layers": 50, "width": 64, "normalisation": "protein", "crop": 160, "final_crop": 256, "max_length": 256}
RUNS: dict[str, dict[str, Any]] = {
    "shallow": {"recipe": "shallow"},
    "paper": {"recipe": "paper", "epochs": 9, "optimizer": "muon", "learning_rate": 0.002, "weight_decay": 0.1}
    | _PAPER,
    "raptorx-1": {"recipe": "raptorx"},
    "raptorx-2": {"recipe": "raptorx", "start_from": "raptorx-1", "learning_rate": 0.0015, "seed": 1},
    "raptorx": {"recipe": "raptorx", "start_from": "raptorx-2", "epochs": 8, "subsampled": 0.5, "seed": 2} | _LAST,
    "esm": {"recipe": "esm", "start_from": "raptorx", "epochs": 6, "subsampled": 0.3} | _LAST,
    "esm-small": {"recipe": "esm-small", "start_from": "raptorx", "epochs": 2, "subsampled": 0.3, "dropout": 0.1},
}
LANGUAGE_RUNS = ("esm", "esm-small")


def language_chains() -> list[cl.Protein]:
    """The training chains of 60 to 256 residues, since ESM-2 is slow on longer ones, in random order."""
    chains = [protein for protein in cl.read_corpus("train") if 60 <= protein.alignment.length <= 256]
    return [chains[k] for k in np.random.default_rng(0).permutation(len(chains))]


def train(name: str, work: Path) -> Path:
    """The folder of the finished run."""
    options = RUNS[name] | {"cache_dir": work / "features"}
    if "start_from" in options:
        options["start_from"] = train(options["start_from"], work)
    chains = language_chains() if name in LANGUAGE_RUNS else cl.read_corpus("train")
    cl.train(chains, short_validation(), work / name, **options)
    return work / name


def package(model: str, folder: Path, work: Path) -> None:
    network, notes, _ = load_checkpoint(folder)
    if model != "shallow":
        chains = short_validation() if model in LANGUAGE_RUNS else cl.read_corpus("validation")
        notes["calibration"] = recalibrate(network, chains, work / "features")
    if model == "paper":  # the largest: in 16 bits, all the weights stay under 25 MB
        network.half()
    save_network(WEIGHTS / f"{model}.safetensors", network, notes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", choices=[name for name in RUNS if not name[-1].isdigit()])
    parser.add_argument("--work", type=Path, default=Path("runs"))
    arguments = parser.parse_args()
    for model_name in arguments.models:
        package(model_name, train(model_name, arguments.work), arguments.work)
