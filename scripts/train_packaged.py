"""Train the packaged networks from the corpus in ``CONTACTLIB_DATA``, and put their weights into the package.

    python scripts/train_packaged.py MODEL... [--work DIR] [--only features|training]

Each run is kept in the work folder, and resumes. `esm` and `esm-small` start from `raptorx`, which is trained first.
Once the features are there, ``--only training`` also runs under ``torchrun``.
"""

from __future__ import annotations

import argparse
from functools import cache
from pathlib import Path
from typing import Any

import torch
from cache_features import cache_alignments, cache_readings, share_out

import contactlib as cl
from contactlib.experiments.arms import short_validation
from contactlib.io.locations import WEIGHTS
from contactlib.network.language_features import Reduction
from contactlib.prediction.checkpoints import MODEL_FILE, load_checkpoint, save_network
from contactlib.training.distributed import rank
from contactlib.training.recalibration import recalibrate
from contactlib.training.recipes import RECIPES
from contactlib.training.runs import REDUCTION_CHAINS, first_network

_PAPER = {"layers": 50, "width": 56, "normalisation": "protein", "crop": 96, "final_crop": 192, "max_length": 256}
_LONG = {"batch_size": 16, "weight_decay": 0.1, "dropout": 0.1, "samples": 4, "crop": 128}
_LANGUAGE = _LONG | {"learning_rate": 0.003, "subsampled": 0.3, "ragged": 0.1, "query_only": 0.15, "seed": 1}
RUNS: dict[str, cl.Recipe] = {
    "shallow": RECIPES["shallow"],
    "paper": RECIPES["paper"].changed(**_PAPER, epochs=7, optimizer="muon", learning_rate=0.002, weight_decay=0.07),
    "raptorx": RECIPES["raptorx"].changed(**_LONG, epochs=36, learning_rate=0.004, subsampled=0.55, ragged=0.1),
    "esm": RECIPES["esm"].changed(**_LANGUAGE, epochs=12, language_lost=0.2),
    "esm-small": RECIPES["esm-small"].changed(**_LANGUAGE, epochs=10),
}
chains = cache(cl.read_corpus)


def reduction(model: str, work: Path) -> Reduction:
    """What a run of no steps fits to the language model. The readings are cached through it."""
    folder = work / f"{model}-reduction"

    def fit(*_: Any) -> None:
        cl.train(chains("train")[:REDUCTION_CHAINS], (), folder, RUNS[model], max_steps=0, progress=False)

    if not (folder / MODEL_FILE).exists():
        share_out(fit, 1, ["auto"])
    return load_checkpoint(folder)[0].language.reduction


def features(model: str, work: Path) -> None:
    recipe, data = RUNS[model], (chains("train"), chains("validation"))
    if recipe.architecture.language_model:
        cache_readings(*data, recipe, reduction(model, work), work / "features")
    cache_alignments(*data, recipe, work / "features")


def train(model: str, work: Path) -> Path:
    """The folder of the finished run. Its history follows every fourth of validation's short chains."""
    recipe, start = RUNS[model], None
    if recipe.architecture.language_model:
        network, start = first_network(recipe, train("raptorx", work), None), work / f"{model}-start.safetensors"
        network.language.reduction = reduction(model, work)
        save_network(start, network, {})
    options = {"start_from": start, "cache_dir": work / "features"}
    compiled = model == "paper" and torch.cuda.is_available()
    cl.train(chains("train"), short_validation()[::4], work / model, recipe, compiled=compiled, **options)
    return work / model


def package(model: str, folder: Path, work: Path) -> None:
    network, notes, _ = load_checkpoint(folder)
    if model != "shallow":
        notes["calibration"] = recalibrate(network, chains("validation"), work / "features")
        for weight in network.parameters():  # half the size; a language model's reduction keeps its 32 bits
            weight.data = weight.data.half()
    save_network(WEIGHTS / f"{model}.safetensors", network, notes)


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", choices=RUNS)
    parser.add_argument("--work", type=Path, default=Path("runs"))
    parser.add_argument("--only", choices=("features", "training"), help="one stage, to run others beside it")
    arguments = parser.parse_args(words)
    for name in arguments.models * (arguments.only != "training"):  # before this process uses the GPU
        features(name, arguments.work)
    for name in arguments.models * (arguments.only != "features"):
        folder = train(name, arguments.work)
        if rank() == 0:
            package(name, folder, arguments.work)


if __name__ == "__main__":
    main()
